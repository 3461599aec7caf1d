"""How well each of the 24 ways that a magnetometer's axes could lie explains the wiring's sums.

Over a small turn θ, the field u changes by -k θ × (u - b), where k is one if the unit and the rate
are right. For each arrangement, that is a regression for k and the offset b. Gaps between fits are
in variances of a residual.
"""

from collections import namedtuple
from math import sqrt

from calib.base import const, float_array
from calib.numerics import backward, cholesky, dot, forward
from calib.numerics.vectors import apply, minus, squared
from calib.sensors.results import arrangement

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices

# A pair's features are each axis of θ times each of x, y, z and 1; its change follows them.
_ONE = const(3)
_CHANGE = const(12)
_TINY = const(1e-30)

# The verdict. Tuned on the phone walks and the other bodies, with right and wrong settings.
_RIDGE = const(0.0024)  # Of the total turning. Along an axis with none, b stays at the readings.
# Values of a residual that count as one: a field is uneven over many pairs.
_DEPENDENCE = const(4.5)
_TIED_GAP = const(9)
_CLEAR_GAP = const(16)
_CLEAR_RATIO = const(1.3)
# Of the field: arrangements that tie must agree on the offset this well.
_TIED_OFFSET = const(0.15)
_EXPLAINED = const(0.7)  # The share of the change that a fit must explain for a close call.
_LEAST_EXPLAINED = const(0.5)  # The share for any verdict at all.
_LEAST_LEVERAGE = const(0.012)  # Of the change. With less, the turns cannot show k.
_PATIENT_PAIRS = const(15)  # Such turns are waited on for only so many pairs.
_CLEARED_SCALE = const(0.32)  # How far k may be from one, with its error added.
_SETTLED_SCALE = const(0.25)  # The same with twice its error, for the check to end.
_WRONG_SCALE = const(0.25)
_GROSS_SCALE = const(0.75)  # No uneven field puts k this far from one.
_WRONG_ERRORS = const(3.5)


# The regression for the arrangement with this `number`. With k = 1 it gives the offset x, y, z,
# and leaves the squares `misfit`. With k at its best, `scale`, it leaves `least`.
# `leverage` is what the sums say of k.
Fit = namedtuple("Fit", "x y z misfit least scale leverage number")


def _fit(products: "Any", index: int, turning: "list[list[float]]") -> "Any":
    """A `Fit` packed into an array, since a board has no room for 24 unpacked."""
    axes = arrangement(index)

    def product(i: int, j: int) -> float:
        return products[i][j] if i > j else products[j][i]  # type: ignore[no-any-return]

    # Sums of products of the change d, of the prediction p = u × θ, and of the Jacobian θ × b.
    dd = dp = pp = 0.0
    db, pb = [0.0] * 3, [0.0] * 3
    for a in range(3):
        b, c, change, sign = (a + 1) % 3, (a + 2) % 3, _CHANGE + axes[a][0], axes[a][1]
        prediction = (4 * c + axes[b][0], axes[b][1]), (4 * b + axes[c][0], -axes[c][1])
        dd += product(change, change)
        db[c] += sign * product(change, 4 * b + _ONE)
        db[b] -= sign * product(change, 4 * c + _ONE)
        for i, left in prediction:
            dp += sign * left * product(change, i)
            pb[c] += left * product(i, 4 * b + _ONE)
            pb[b] -= left * product(i, 4 * c + _ONE)
            for j, right in prediction:
                pp += left * right * product(i, j)
    # Taking the offset out leaves a regression on one column.
    db, pb = forward(turning, db), forward(turning, pb)
    dd, dp, leverage = dd - dot(db, db), dp - dot(db, pb), abs(pp - dot(pb, pb)) or _TINY
    offset = [0.0] * 3
    for (place, sign), value in zip(axes, backward(turning, minus(db, pb))):
        offset[place] = sign * value
    least = abs(dd - dp * dp / leverage)
    return float_array(offset + [dd - 2 * dp + leverage, least, dp / leverage, leverage, index])


def _has_wrong_axes(given: Fit, best: Fit, variance: float) -> bool:
    """Whether another arrangement fits clearly better, or the field turns backwards."""
    if given.least > max(best.least + _CLEAR_GAP * variance, _CLEAR_RATIO * best.least):
        return True
    error = sqrt(variance / given.leverage)
    return bool(given.scale < min(-_WRONG_SCALE, 1 - _WRONG_ERRORS * error))


def _axes_verdict(best: Fit, second: Fit, variance: float) -> str:
    if second.least < best.least + _TIED_GAP * variance:
        return "unknown axes"
    return "mag_axes" if best.scale > 0 else "gyro_axes"


def _is_apart(fit: Fit, other: Fit, turning: "Any", strength: float) -> bool:
    """Whether two fits' offsets differ, as far as the turns show an offset at all."""
    (a,), (b, c), (d, e, f) = turning
    limit = (_TIED_OFFSET * strength) ** 2 * (a * a + b * b + c * c + squared((d, e, f))) / 3
    gap = apply(((a, b, d), (0, c, e), (0, 0, f)), minus(fit, other))
    return bool(squared(gap) >= limit)


class Fits:
    """From the `products` of so many `pairs`: the `given` arrangement's fit, and the `best`.

    It `is_settled` once a verdict has left nothing more to check.
    """

    def __init__(self, products: "Any", pairs: int) -> None:
        self._products, self._pairs, self.is_settled = products, pairs, False
        ones = range(_ONE, _CHANGE, 4)
        total = self._turned = sum([products[i][i] for i in ones]) * (1 + _RIDGE) or 1
        self._changed = sum([row[-1] for row in products[_CHANGE:]])
        # Σ |θ|² - θθ' is what the turns say of an offset.
        self._turning = cholesky(
            [[total * (i == j) - products[i][j] for j in ones if j <= i] for i in ones]
        )

    def solve(self) -> "Slices[None]":
        packed = []
        for index in range(24):
            if index % 8 == 0:
                yield
            packed.append(_fit(self._products, index, self._turning))
        order = sorted([(Fit(*fit).least, at) for at, fit in enumerate(packed)])
        self._packed, self.given = packed, Fit(*packed[0])
        self.best, self._second = [Fit(*packed[at]) for _, at in order[:2]]

    def strength(self) -> float:
        """The field's, if the gyroscope's unit is right."""
        return sqrt(self._changed / self._turned) or 1

    def verdict(self, was_mistaken: bool, turns: int, strength: float) -> "str | None":
        """As `Wiring` names them, or None if the sums cannot say. So many pairs had `turns`."""
        given, best, total = self.given, self.best, self._changed
        explained, variance = 1 - best.least / total, best.least * _DEPENDENCE / 3 / self._pairs
        if explained < _LEAST_EXPLAINED:
            return None
        if _has_wrong_axes(given, best, variance):
            return _axes_verdict(best, self._second, variance)
        off_scale, error = abs(given.scale - 1), sqrt(variance / given.leverage)
        if off_scale > max(_WRONG_SCALE, _WRONG_ERRORS * error):
            return "scale" if explained > _EXPLAINED or off_scale > _GROSS_SCALE else None
        if was_mistaken and explained < _EXPLAINED:
            return None
        can_show_scale = given.leverage > _LEAST_LEVERAGE * total or turns < _PATIENT_PAIRS
        if can_show_scale and off_scale + error > _CLEARED_SCALE:
            return "" if was_mistaken else None
        limit = given.misfit + _TIED_GAP * variance
        tied = [fit for fit in self._packed if Fit(*fit).misfit < limit and Fit(*fit) != given]
        if any(_is_apart(fit, given, self._turning, strength) for fit in tied):
            return None
        self.is_settled = not tied and off_scale + 2 * error < _SETTLED_SCALE
        return "cleared"
