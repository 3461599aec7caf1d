"""From a fitted y back to its x, as from a load cell's reading to the weight."""

from calib.base import EPSILON, FOREIGN_NUMBERS, INFINITY, FitError, const, evaluate

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

# A curve is followed this far each way, in t = (x - origin) * scale: twice to four times as far
# as the samples reach. It is searched for a turn in steps of this size.
_REACH, _STRIDE = 2, 1 / 32


def _derivative(coefficients: "Any") -> "list[float]":
    return [power * coefficients[power] for power in range(1, len(coefficients))]


def _is_among_samples(curve: "Any", t: float) -> bool:
    """A result does not keep its range, but its errors show it: they soar beyond the samples."""
    of_mean = abs(curve.error_terms[0][0])
    if not 0 < of_mean < INFINITY:
        return abs(t) < 1
    # Evenly spread samples give this ratio at their two ends.
    error = curve.predict_error(curve.origin[0] + t / curve.scales[0])
    return bool(error < (curve.degree + 1) * of_mean)


def _branch_end(curve: "Any", slopes: "list[float]", stride: float) -> float:
    """How far the curve keeps the direction that it has at its origin."""
    t = 0.0
    while abs(t) < _REACH:
        if not evaluate(slopes, t + stride) * slopes[0] > 0:
            if _is_among_samples(curve, t + stride):
                raise FitError(
                    "misfit",
                    "The curve turns near x = %.4g, so one y may have two x: fit a lower degree, "
                    "or only one side of that." % (curve.origin[0] + t / curve.scales[0]),
                )
            break
        t += stride
    return t


def _scaled_inverse(curve: "Any", y: "Any") -> "Any":
    """The t at which a polynomial is `y`, by bisection, with no branch for a column to trip on."""
    terms, slopes = curve.centered, _derivative(curve.centered)
    low, high = _branch_end(curve, slopes, -_STRIDE), _branch_end(curve, slopes, _STRIDE)
    t, step = (low + high) / 2, (high - low) / 2 * (1 if slopes[0] > 0 else -1)
    while abs(step) > EPSILON:
        step /= 2
        t = t + step * (2 * (evaluate(terms, t) < y) - 1)
    is_reached = (evaluate(terms, low) - y) * (evaluate(terms, high) - y) <= 0
    if FOREIGN_NUMBERS and hasattr(is_reached, "choose"):  # A whole column.
        return is_reached.choose((float("nan"), t))
    return t if is_reached else float("nan")


def curve_inverse(curve: "Any", y: "Any") -> "tuple[float, float]":
    """The x at which a polynomial is `y`, and its slope there."""
    t, scale = _scaled_inverse(curve, y), curve.scales[0]
    return curve.origin[0] + t / scale, evaluate(_derivative(curve.centered), t) * scale
