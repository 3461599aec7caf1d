"""What an accelerometer's calibrator tells its user. Lengths are in g."""

from calib.results.status import Status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Matrix

_ENOUGH_SPAN, _TOO_MUCH_SPAN = 1.5, 3.2  # An axis that has pointed up and down spans 2.
_ENOUGH_POSES = 8
_FULL_SPANS = 7  # Over the three axes: a little more than they can reach.
_PROGRESS_WITHOUT_RESULT, _PROGRESS_WITH_GAINS = 0.85, 0.9
_WRONG_SIZE = 1.4  # Times `gravity`, either way.
_GROSS_MISS, GROSS_POSES = 0.05, 2  # So many poses in a row with such a miss are a disturbance.


def without_result(points: "Matrix", size: float, gravity: float) -> Status:
    """For the poses so far, and the `size` of the last calm readings."""
    spans = [max(values) - min(values) for values in zip(*points)] or [0.0]
    is_covered = min(spans) > _ENOUGH_SPAN and len(points) > _ENOUGH_POSES
    message = "Rest the device for a few seconds in each of many poses."
    if is_covered or max(spans) > _TOO_MUCH_SPAN:
        message = "The poses do not lie at 1 g: check `gravity`, and rest on a steady surface."
    elif len(points) > 1:
        message = "Rest the device with its %s axis up, then down." % "xyz"[spans.index(min(spans))]
    if not (1 / _WRONG_SIZE < size < _WRONG_SIZE or max(spans) > _ENOUGH_SPAN):
        length = size * gravity
        message += " The readings are %.3g long: if that is 1 g, pass it as `gravity`." % length
    return Status("none", min(sum(spans) / _FULL_SPANS, _PROGRESS_WITHOUT_RESULT), message)


def with_result(lengths: "list[float]", disturbed: bool, is_checked: bool, is_full: bool) -> Status:
    """`lengths` are those of the last `GROSS_POSES` poses, once corrected."""
    message = "Calibrated."
    if sum(abs(length - 1) > _GROSS_MISS for length in lengths) == GROSS_POSES:
        disturbed = True
        message = (
            "The readings at rest are now %.2g times 1 g. If the sensor's range was changed, "
            "start again with the new `gravity`." % lengths[-1]
        )
    elif disturbed:
        message = "The latest poses disagree: rest the device in many poses, out of any vehicle."
    elif not is_checked:
        message = (
            "Unchecked: so few poses fit perfectly even if one was moving. Rest the device in "
            "a few more, tilted."
        )
    elif not is_full:
        message = "Calibrated. To add the cross-axis terms, rest the device in tilted poses."
    if is_full:
        return Status("full", 1.0, message, disturbed)
    return Status("gains", _PROGRESS_WITH_GAINS, message, disturbed)
