"""How well each arrangement of the magnetometer's axes follows the gyroscope.

Over a small turn θ, the field in the gyroscope's frame changes by -k θ × (u - b), where k is
one if the unit and the rate are right. For each way that the axes could lie, that is a regression
for k and the offset b, and all 24 follow from one set of sums.
"""

from array import array
from math import sqrt

from calib.numerics import INFINITY, const
from calib.numerics.axes import right_handed_axes
from calib.numerics.linear import compose, eigen
from calib.numerics.rotation import apply, inner, minus, norm, plus, squared, times
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.axes import Axes
    from calib.numerics.rotation import Matrix, Vector
    from calib.numerics.slices import Slices

# A pair's features are each axis of θ times each of x, y, z and 1; its change follows them.
_ONE = const(3)
_PER_AXIS = const(4)
_CHANGE = const(12)
_SIZE = const(15)
_ROW_STARTS = bytes(row * (row + 1) // 2 for row in range(_SIZE + 1))  # In a lower triangle.

_USUAL_TURN = 0.15  # Radians. Pairs that turn much more are weighted down to it.
# A squared change for each radian is wild beyond this many times the usual one. That discounts
# the pairs after it, whose trust recovers by this factor each. Only a far wilder pair discounts
# itself, since choosing pairs by their change would bias k.
_WILD_CHANGE, _RECOVERY, _FAR_WILDER = 3, 2.5, 3
_LEAST_TRUST = 1e-4
_USUAL_STEP = 0.1  # The share by which that usual value, a running median, moves for each pair.
_MEMORY, _KEPT = 440, 0.82  # Pairs; and the share of them that is kept when there are more.
_RIDGE = 0.003  # Of the total turning. Along an axis with none, the offset stays at the readings.
_DEPENDENCE = 4  # Values of a residual that count as one: the field is uneven over several pairs.
_FITS_IN_SLICE = const(8)


class WiringSums(Stateful):
    """The lower triangle of the products of features and changes, over `count` pairs.

    Readings are in the magnetometer's own axes, from `origin`, in units of `unit`.
    """

    def __init__(self) -> None:
        self.products = array("f", bytes(4 * _ROW_STARTS[_SIZE]))
        self.origin: Vector | None = None
        self.unit = self.usual = self.count = 0.0
        self.trust = 1.0

    def add(self, turn: "Vector", before: "Vector", after: "Vector") -> None:
        size = squared(turn) + _USUAL_TURN * _USUAL_TURN
        if self.origin is None:
            if not squared(minus(after, before)):
                return
            self.origin, self.unit, self.usual = before, norm(minus(after, before)), 1 / size
        change = times(1 / self.unit, minus(after, before))
        middle = times(1 / self.unit, minus(times(0.5, plus(before, after)), self.origin))
        ratio = squared(change) / size
        step = 1 + max(_USUAL_STEP, 1 / (self.count + 1))
        self.usual *= step if ratio > self.usual else 1 / step
        tameness = _WILD_CHANGE * self.usual / ratio if ratio else 1.0
        trust = min(self.trust, (_FAR_WILDER * tameness) ** 2)
        self.trust = max(min(1.0, _RECOVERY * self.trust, tameness**2), _LEAST_TRUST)
        row = [angle * value for angle in turn for value in list(middle) + [1.0]] + list(change)
        products, weight, at = self.products, trust / size, 0
        for i, value in enumerate(row):
            value *= weight
            for other in row[: i + 1]:
                products[at] += value * other
                at += 1
        self.count += 1
        if self.count > _MEMORY:  # Forgetting now and then is less work than fading.
            self.count *= _KEPT
            for at in range(len(products)):
                products[at] *= _KEPT

    def product(self, i: int, j: int) -> float:
        return self.products[_ROW_STARTS[i] + j if i > j else _ROW_STARTS[j] + i]

    def total_change(self) -> float:
        return sum([self.product(_CHANGE + axis, _CHANGE + axis) for axis in range(3)])

    def inverse_turning(self) -> "Matrix":
        """The inverse of the sum of |θ|² - θθ', which is what the turns say of an offset."""
        ones = [_PER_AXIS * axis + _ONE for axis in range(3)]
        values, vectors = eigen([[self.product(i, j) for j in ones] for i in ones])
        total = sum(values) or 1.0
        return compose([total * (1 + _RIDGE) - value for value in values], vectors, -1)


class WiringFit:
    """The regression for one arrangement of the axes.

    With k = 1 it leaves the squares `misfit`, at the `offset` in the sensor's own axes. With k at
    its best, `scale`, it leaves `least_misfit`; `leverage` is what the sums say of k.
    """

    def __init__(self, sums: WiringSums, axes: "Axes", inverse_turning: "Matrix") -> None:
        self.axes = axes
        # Sums of products of the change d, of the prediction p = u × θ, and of the slopes θ × b.
        dp = pp = 0.0
        db, pb = [0.0] * 3, [0.0] * 3
        for a in range(3):
            b, c = (a + 1) % 3, (a + 2) % 3
            change, sign = _CHANGE + axes.order[a], axes.signs[a]
            prediction = (
                (_PER_AXIS * c + axes.order[b], axes.signs[b]),
                (_PER_AXIS * b + axes.order[c], -axes.signs[c]),
            )
            slopes = ((c, _PER_AXIS * b + _ONE, 1), (b, _PER_AXIS * c + _ONE, -1))
            for i, left in prediction:
                dp += sign * left * sums.product(change, i)
                for j, right in prediction:
                    pp += left * right * sums.product(i, j)
            for axis, j, right in slopes:
                db[axis] += sign * right * sums.product(change, j)
                for i, left in prediction:
                    pb[axis] += left * right * sums.product(i, j)
        # Take the offset out, which leaves a regression on one column.
        for_change, for_prediction = apply(inverse_turning, db), apply(inverse_turning, pb)
        dd = sums.total_change() - inner(db, for_change)
        dp -= inner(db, for_prediction)
        self.leverage = max(pp - inner(pb, for_prediction), 0.0)
        self.misfit = max(dd - 2 * dp + self.leverage, 0.0)
        self.scale = max(dp / self.leverage, 0.0) if self.leverage else 0.0
        self.least_misfit = max(dd - self.scale * dp, 0.0)
        self.offset = axes.undo(minus(for_change, for_prediction))

    def scale_error(self, variance: float) -> float:
        return sqrt(variance / self.leverage) if self.leverage else INFINITY


class WiringSurvey:
    """Every arrangement's fit. `given` is the user's, and `best` leaves the least with any k.

    `variance` is that of one independent residual, and `explained` the share of the change that
    the best accounts for.
    """

    def __init__(self, sums: WiringSums, given: "Axes") -> None:
        self._sums = sums.copy()
        # A gyroscope cannot tell an arrangement from its negative.
        self._axes = given if given.is_right_handed() else given.negative()

    def take(self) -> "Slices[WiringSurvey]":
        sums, inverse_turning = self._sums, self._sums.inverse_turning()
        self.fits: list[WiringFit] = []
        for axes in right_handed_axes():
            if len(self.fits) % _FITS_IN_SLICE == 0:
                yield
            self.fits.append(WiringFit(sums, axes, inverse_turning))
            if axes.is_same(self._axes):
                self.given = self.fits[-1]
        self.best = min(self.fits, key=lambda fit: fit.least_misfit)
        self.variance = self.best.least_misfit * _DEPENDENCE / (3 * sums.count)
        self.explained = 1 - self.best.least_misfit / (sums.total_change() or 1)
        return self
