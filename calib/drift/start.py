"""A tracker begins from a known result, or from the state of an earlier release."""

from calib.base import INFINITY, const
from calib.polynomial import clamp

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.drift.result import DriftResult
    from calib.drift.tracker import Tracker

_WIDEST = const(2)  # In an input's own unit: no reference was further from the origin.
_WHOLE = const(1000)  # A reach over which whole numbers are fine enough.


def _points(result: "DriftResult") -> "list[list[float]]":
    """Just enough places to fix the curve: along each input in turn, with the others at rest."""
    middle, points = list(map(clamp, result.origin, result.low, result.high)), []
    for index, origin in enumerate(result.origin):
        errors = result.errors[1 + index * result.degree :][: result.degree]
        known = len([error for error in errors if error < INFINITY])
        reach = _WIDEST / result.scales[index]
        low = max(result.low[index] - origin, -reach)
        high = min(result.high[index] - origin, reach)
        for step in range(known + 1 if known else 0):
            distance = low + (high - low) * step / known
            # A timestamp stays an integer.
            x = origin + (
                round(distance) if isinstance(origin, int) and reach > _WHOLE else distance
            )
            points.append(middle[:index] + [x] + middle[index + 1 :])
    # The first place is the tracker's origin.
    return [middle] + points


def begin_from(tracker: "Tracker", result: "DriftResult") -> None:
    """As if it had had references along that curve.

    Each place counts for as many references as the result's error there is worth.
    """
    noise = result.residual_sd**2 if result.residual_sd < INFINITY else 0.0
    points, count = _points(result), max(int(result.count), 1)
    for xs in points:
        variance = result.predict_error(xs) ** 2
        weight = min(noise / variance, count) if noise and 0 < variance < INFINITY else count
        tracker.assume(xs, result.predict(xs), weight * len(result.centered) / len(points))
    has_noise = result.residual_sd < INFINITY
    tracker.assume_noise(noise, max(int(result.degrees_of_freedom), 1) if has_noise else 0, count)


def _take_sums(tracker: "Tracker", sums: "Any", low: "Any", high: "Any") -> None:
    """Their factor has the tracker's own form: each row is a sample, and its pivot the weight."""
    origin, tracker.offset, scales, (cells, _) = sums[2:6]
    tracker.origin, tracker.scales = list(origin), list(scales)
    tracker.low, tracker.high = list(low), list(high)
    size, at = len(origin) * tracker.degree + 2, 0
    for index in range(size - 1):
        sample = [0.0] * index + [1.0] + list(cells[at + 1 : at + size - index])
        for one in tracker.filters:
            one.update(sample[not tracker.has_level :], cells[at])
        at += size - index


def migrate(drift: "Any", version: int, state: "Any") -> None:
    """Fill a new corrector in from formats 1 to 3, which held one regression and no tracker.

    References that were held back as wild do not carry over.
    """
    from calib.state.results import result_from

    if version == 1:
        result, _, skipped, held, variance, spare, _, _, low, high, _, sums = state
        count, _, origin, scales, factor = sums
        sums = [count, 0, origin[:-1], origin[-1], scales, factor]
    elif version == 2:
        result, _, skipped, sums, (variance, spare), _, _, _, held, _, _, low, high, _ = state
        held = [list(inputs) + [error] for inputs, error in held]
    else:
        result, skipped, (sums, variance, spare), _, held, _, low, high, _ = state
    result, tracker = result and result_from(result), drift.new_tracker()
    if result and (result.errors[0] < INFINITY or not (sums[0] or held)):
        begin_from(tracker, result)
    elif sums[0]:  # They did not yet determine a curve.
        _take_sums(tracker, sums, low, high)
        tracker.assume_noise(variance, int(spare), sums[0])
    else:  # Too few had come to agree.
        for reference in held:
            xs, error = list(reference[:-1]), reference[-1]
            tracker.learn(xs, error, drift.resolution.note(error, 0))
    drift.tracker, drift.result, drift.skipped = tracker, result, skipped
