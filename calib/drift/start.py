"""A tracker begins from a known result, as if it had had references along that curve."""

from calib.numerics import INFINITY, const
from calib.numerics.scalars import clamp

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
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
    """Each place counts for as many references as the result's error there is worth."""
    noise = result.residual_sd**2 if result.residual_sd < INFINITY else 0.0
    points, count = _points(result), max(int(result.count), 1)
    for xs in points:
        variance = result.predict_error(xs) ** 2
        weight = min(noise / variance, count) if noise and 0 < variance < INFINITY else count
        tracker.assume(xs, result.predict(xs), weight * len(result.centered) / len(points))
    has_noise = result.residual_sd < INFINITY
    tracker.assume_noise(noise, max(int(result.degrees_of_freedom), 1) if has_noise else 0, count)
