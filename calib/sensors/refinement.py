"""Improving on an accelerometer's factory calibration, without losing the terms that it has."""

from calib.base import INFINITY, const
from calib.numerics import dot
from calib.numerics.vectors import apply, cross, minus, plus, times
from calib.sensors.results import IDENTITY

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.sensors.results import AccelResult

_CLEAR_CHANGE = const(3)  # Standard errors.
_UNCHECKED_ERROR = const(0.002)  # g: what is taken for the error of a fit with no pose to spare.


def _is_improvement(start: "AccelResult", later: "AccelResult") -> bool:
    """Whether the later fit is surer than the start, or clearly shows it to be off."""
    error = max(later.center_error)
    if error < max(start.center_error):
        return True
    gains = [row[axis] for axis, row in enumerate(map(minus, later.matrix, IDENTITY))]
    change = max(max(map(abs, later.center)), max(map(abs, gains)) * later.radius)
    return change > _CLEAR_CHANGE * (error if error < INFINITY else _UNCHECKED_ERROR * later.radius)


def refined(start: "AccelResult", later: "AccelResult") -> "AccelResult":
    """One correction that does `start`, and then `later`, which was fitted to its output."""
    if not _is_improvement(start, later):
        return start
    a, b, c = start.matrix
    undo = [
        times(1 / dot(a, cross(b, c)), row) for row in zip(cross(b, c), cross(c, a), cross(a, b))
    ]
    slope, center = apply(undo, later.temperature_slope), apply(undo, later.center)
    temperatures = start.temperatures if start.follows_temperature else later.temperatures
    (_, reference, _), (_, later_reference, _) = temperatures, later.temperatures
    center = plus(center, slope, reference - later_reference)
    return later.replaced(
        center=plus(start.center, center, 1),
        matrix=tuple([apply(list(zip(a, b, c)), row) for row in later.matrix]),
        temperature_slope=plus(start.temperature_slope, slope, 1),
        temperatures=temperatures,
        temperature_curve=start.temperature_curve,
    )
