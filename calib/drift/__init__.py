"""An error that wanders with time, and depends on something measured, such as speed or temperature.

`corrector` is `DriftCorrector`, and the file to read first. It hands each reference to a `tracker`,
which is a bank of the filters in `kalman`, and to a `challenger`. `sources` watches the raw values,
`result` works out the errors, and `start` begins from what was known before.

Here is the curve that corrects a reading: a tracker's blend, and how far in x it is followed.
"""

from calib.base import EPSILON, INFINITY, Stateful, const
from calib.polynomial import as_list, clamp

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.drift.tracker import Tracker

_LARGEST_AS_FLOAT = int(1 / EPSILON) // 8  # A float this large still has eighths.

# How far beyond the x that was seen a curve is followed, in spans of that x.
_MARGIN = const(0.1)  # A polynomial, and any line.
_REACH = const(1 / 64)  # A line, times the square of its slope's t value,
_FURTHEST = const(1e6)  # up to this.


def _moved(value: float, change: float) -> float:
    """An integer with more digits than a float keeps stays an integer."""
    if isinstance(value, int) and abs(value) > _LARGEST_AS_FLOAT:
        return value + round(change)
    return value + change


class Curve(Stateful):
    """The fields of a `DriftResult` that correcting needs. The others take far longer to make."""

    SAVED = "centered low high"

    def __init__(self, tracker: "Tracker") -> None:
        coefficients, significance = tracker.blend()
        if tracker.has_level:
            coefficients[0] = _moved(tracker.offset, coefficients[0])
        else:
            coefficients.insert(0, 0.0)
        self.centered, self.degree = coefficients, tracker.degree
        self.origin, self.scales = tracker.origin[:], tracker.scales[:]
        self.low, self.high = tracker.low[:], tracker.high[:]
        for index in range(len(self.low)):
            spans = _MARGIN
            if self.degree == 1:
                spans = clamp(_REACH * significance[tracker.has_level + index], _MARGIN, _FURTHEST)
            beyond = spans * (self.high[index] - self.low[index])
            self.low[index] = _moved(self.low[index], -beyond)
            self.high[index] = _moved(self.high[index], beyond)


def corrected(curve: "Any", x: "Any", measured: "Any") -> "Any":
    """`measured`, less the error that a `Curve` or a result expects at `x`."""
    xs = [x] if type(x) is float or type(x) is int else as_list(x)
    if len(xs) != len(curve.origin):
        raise ValueError("expected %d inputs, got %d" % (len(curve.origin), len(xs)))
    level, rest = curve.centered[0], _terms(curve, xs, 0)
    for index in range(1, len(xs)):
        rest = rest + _terms(curve, xs, index)
    is_large = isinstance(measured, int) and max(abs(measured), abs(level)) > _LARGEST_AS_FLOAT
    if is_large and abs(rest) < INFINITY:
        return measured - round(level) - round(level - round(level) + rest)
    return measured - level - rest


def _terms(curve: "Any", xs: "list[Any]", index: int) -> "Any":
    """The sum of one input's terms, by Horner's rule."""
    x = clamp(xs[index], curve.low[index], curve.high[index])
    x = (x - curve.origin[index]) * curve.scales[index]
    at = (index + 1) * curve.degree
    total = curve.centered[at] * x
    while at > index * curve.degree + 1:
        at -= 1
        total = (total + curve.centered[at]) * x
    return total
