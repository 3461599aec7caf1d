"""Improving on an accelerometer's factory calibration, without losing the terms that it has."""

from calib.numerics import INFINITY
from calib.numerics.linear import as_tuples
from calib.numerics.rotation import IDENTITY, apply, inverse, minus, plus, plus_times, product

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.results.inertial import AccelResult

_CLEAR_CHANGE = 3  # Standard errors.
_UNCHECKED_ERROR = 0.002  # g: what is taken for the error of a fit with no pose to spare.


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
    undo = inverse(start.matrix)
    slope, center = apply(undo, later.temperature_slope), apply(undo, later.center)
    temperatures = start.temperatures if start.follows_temperature else later.temperatures
    (_, reference, _), (_, later_reference, _) = temperatures, later.temperatures
    center = plus_times(center, reference - later_reference, slope)
    return later.replaced(
        center=plus(start.center, center),
        matrix=as_tuples(product(later.matrix, start.matrix)),
        temperature_slope=plus(start.temperature_slope, slope),
        temperatures=temperatures,
        temperature_curve=start.temperature_curve,
    )
