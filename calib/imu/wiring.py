"""Whether the magnetometer's axes, and the gyroscope's unit and rate, are right.

Over a small turn θ, the field u changes by -k θ × (u - b), where k is one if the unit and the rate
are right. For each way that the axes could lie, that is a regression for k and the offset b, and
all 24 follow from one set of sums. Small turns fit a wrong offset well under wrong axes, so none is
offered until this check has cleared them. Gaps between fits are in variances of a residual.
"""

from collections import namedtuple
from math import sqrt

from calib.base import Stateful, const, float_array
from calib.imu.movement import TURNING
from calib.numerics import backward, cholesky, dot, forward
from calib.numerics.regression import Sums
from calib.numerics.vectors import ZERO, apply, minus, plus, squared
from calib.sensors.results import arrangement

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.imu.filter import Tracker
    from calib.numerics.vectors import Vector

# A pair's features are each axis of θ times each of x, y, z and 1; its change follows them.
_ONE = const(3)
_CHANGE = const(12)
_TINY = const(1e-30)

# Weighting pairs. Tuned on the phone walks.
_USUAL_TURN = const(0.0225)  # rad². Pairs that turn much more are weighted down to it.
# A squared change for each radian is wild beyond this many times the usual one. That discounts the
# pairs after it, whose trust recovers by this factor each. Only a far wilder pair discounts itself,
# since choosing pairs by their change would bias k.
_WILD_CHANGE = const(1.8)
_RECOVERY = const(2.5)
_LEAST_TRUST = const(1e-4)
_HARMLESS_BIAS = const(0.013)  # rad/s. Pairs count for less while the bias is in more doubt.
_USUAL_STEP = const(0.1)  # The share by which that usual value, a running median, moves for a pair.
_MEMORY = const(400)  # Pairs.
_MISTAKE_MEMORY = const(100)

# The verdict. Tuned on the phone walks and the other bodies, with right and wrong settings.
_RIDGE = const(0.0024)  # Of the total turning. Along an axis with none, b stays at the readings.
# Values of a residual that count as one: a field is uneven over many pairs.
_DEPENDENCE = const(4.5)
_FIRST_CHECK = const(10)  # Pairs.
_CHECK_SHARE = const(6)  # The next check is when they have grown by one in these.
_UNMODELLED = const(0.0004)  # The share of the change that soft iron and lag can explain wrongly.
_TIED_GAP = const(9)
_CLEAR_GAP = const(16)
_CLEAR_RATIO = const(1.3)
# Of the field: arrangements that tie must agree on the offset this well.
_TIED_OFFSET = const(0.15)
_EXPLAINED = const(0.7)  # The share of the change that a fit must explain for a close call,
_LEAST_EXPLAINED = const(0.5)  # and for any.
_CLEARED_SCALE = const(0.32)  # How far k may be from one, with its error added.
_LEAST_LEVERAGE = const(0.012)  # Of the change. With less, the turns cannot show k.
_PATIENT_PAIRS = const(15)  # Such turns are waited on for only so many pairs.
_SETTLED_SCALE = const(
    0.25
)  # How far k may be from one with twice its error, for the check to end.
_WRONG_SCALE = const(0.25)
_GROSS_SCALE = const(0.75)  # No uneven field puts k this far from one.
_WRONG_ERRORS = const(3.5)
_UNRELATED_PAIRS = const(150)  # By then, a sound IMU has nearly always been cleared.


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


class Wiring(Stateful):
    """`sums` is None once nothing is left to check. Their readings are measured from `origin`.

    `verdict` is "", "cleared", "unrelated", or a mistake: "mag_axes", "gyro_axes", "unknown axes"
    or "scale". It is given afresh at every check, so none is for ever. `best` is the arrangement
    that fits best.
    """

    SAVED = "is_cleared pairs turns origin usual sums"

    def __init__(self) -> None:
        self.sums: Sums | None = None
        self.is_cleared, self.verdict = False, ""
        self.pairs = self.turns = self._checked = 0
        self.origin, self.usual, self._trust = ZERO, 0.0, 1.0

    def new_sums(self) -> Sums:
        return Sums(_CHANGE + 3)

    def after_loading(self) -> None:
        if not self.sums:
            self.pairs = 0

    def add(self, turn: "Vector", before: "Vector", after: "Vector", bias_variance: float) -> None:
        change, size = minus(after, before), squared(turn) + _USUAL_TURN
        ratio = squared(change) / size
        if not ratio or (self.is_cleared and not self.sums):
            return
        if not self.sums:
            self.sums, self.origin = self.new_sums(), tuple(before)
        if squared(turn) > TURNING:  # A rest says nothing of what is usual.
            self.turns += 1
            step = 1 + max(_USUAL_STEP, 1 / self.turns)
            self.usual = (self.usual or ratio) * (step if ratio > self.usual else 1 / step)
        tameness = min(_WILD_CHANGE * (self.usual or ratio) / ratio, 1)
        trust = min(self._trust, (_WILD_CHANGE * tameness) ** 2)
        self._trust = max(min(_RECOVERY * self._trust, tameness * tameness), _LEAST_TRUST)
        middle = plus(minus(before, self.origin), change, 0.5) + (1,)
        self.sums.add_row(
            [a * b for a in turn for b in middle] + list(change),
            0,
            trust / size / (1 + bias_variance / _HARMLESS_BIAS**2),
        )
        self.pairs += 1

    def forget(self) -> None:
        """The offset has moved, so the sums no longer fit any one."""
        if self.sums:
            self.sums.merge(self.sums, -1)
            self.pairs = self.turns = self._checked = 0

    def check(self, tracker: "Tracker") -> "Slices[None]":
        """Give a verdict, if there are enough new pairs. Narrow movement blames nothing."""
        sums, fresh = self.sums, self.pairs - self._checked
        if not sums or self.pairs < _FIRST_CHECK or fresh < self._checked // _CHECK_SHARE:
            return
        products, ones = sums.information, range(_ONE, _CHANGE, 4)
        total = sum([products[i][i] for i in ones]) * (1 + _RIDGE) or 1
        # Σ |θ|² - θθ' is what the turns say of an offset.
        root = cholesky([[total * (i == j) - products[i][j] for j in ones if j <= i] for i in ones])
        fits = []
        for index in range(24):
            if index % 8 == 0:
                yield
            fits.append(_fit(products, index, root))
        given = Fit(*fits[0])
        order = sorted([(Fit(*fit).least, at) for at, fit in enumerate(fits)])
        fits = [fits[at] for _, at in order]
        best = Fit(*fits[0])
        verdict = self._judge(given, fits, tracker.field.strength, root)
        # The filter has no strength if the gyroscope has hardly turned, but the pairs imply one.
        implied = sqrt(sum([row[-1] for row in products[_CHANGE:]]) / total)
        width = tracker.width() if tracker.field.strength else tracker.span.width(implied or 1)
        # Too small a unit makes the field seem strong, and so the movement narrow.
        unit_error = max(abs(best.scale), 1)
        if verdict not in ("", "cleared") and not (width * unit_error >= 1 or self.is_mistaken()):
            verdict = None
        # A mistake stays named through a disturbance, which hides it.
        if verdict is not None and (verdict, self.verdict) != ("unknown axes", "mag_axes"):
            self.verdict, self.is_cleared = verdict, verdict == "cleared"
            self.best, self.scale = int(best.number), given.scale
        if not (self.verdict or self.is_cleared) and self.turns > _UNRELATED_PAIRS and width >= 1:
            self.verdict = "unrelated"
        if self.pairs > (_MEMORY if self.verdict in ("", "cleared") else _MISTAKE_MEMORY):
            sums.merge(sums, -0.5)
            self.pairs //= 2
        self._checked = self.pairs

    def _judge(
        self, given: Fit, fits: "list[Any]", strength: float, turning: "Any"
    ) -> "str | None":
        """`fits` are packed, the best first. None if the sums cannot say."""
        assert self.sums
        best, second, rows = Fit(*fits[0]), Fit(*fits[1]), self.sums.information
        total = rows[-1][-1] + rows[-2][-1] + rows[-3][-1]
        explained, scatter = 1 - best.least / total, best.least * _DEPENDENCE / 3 / self.pairs
        if explained < _LEAST_EXPLAINED:
            return None
        variance = scatter + _UNMODELLED * total
        if _has_wrong_axes(given, best, variance):
            return _axes_verdict(best, second, variance)
        off_scale, error = abs(given.scale - 1), sqrt(scatter / given.leverage)
        if off_scale > max(_WRONG_SCALE, _WRONG_ERRORS * sqrt(variance / given.leverage)):
            return "scale" if explained > _EXPLAINED or off_scale > _GROSS_SCALE else None
        if self.is_mistaken() and explained < _EXPLAINED:
            return None
        can_show_scale = given.leverage > _LEAST_LEVERAGE * total or self.turns < _PATIENT_PAIRS
        if can_show_scale and off_scale + error > _CLEARED_SCALE:
            return "" if self.is_mistaken() else None
        limit = given.misfit + _TIED_GAP * variance
        tied = [fit for fit in fits if Fit(*fit).misfit < limit and Fit(*fit) != given]
        if any(_is_apart(fit, given, turning, strength) for fit in tied):
            return None
        if not tied and off_scale + 2 * error < _SETTLED_SCALE:
            self.sums = None
        return "cleared"

    def is_mistaken(self) -> bool:
        return self.verdict not in ("", "cleared", "unrelated")
