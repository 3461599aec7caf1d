"""Whether the magnetometer's axes, and the gyroscope's unit and rate, are right.

Small turns fit a wrong offset well under wrong axes, so none is offered until this check has
cleared them. It sums the field's pairs, and `arrangements` judges those sums.
"""

from calib import _loaded
from calib.base import Stateful, const
from calib.imu import put_away
from calib.imu.movement import TURNING
from calib.numerics.regression import Sums
from calib.numerics.vectors import ZERO, minus, plus, squared

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.base import Slices
    from calib.imu.filter import Tracker
    from calib.numerics.vectors import Vector

_FEATURES = const(15)  # Each axis of the turn times each of x, y, z and 1; then the change.

# Weighting pairs. Tuned on the phone walks.
_USUAL_TURN = const(0.0225)  # rad². Pairs that turn much more are weighted down to it.
# A squared change for each radian is wild beyond this many times the usual one. That discounts the
# pairs after it, whose trust recovers by this factor each. Only a far wilder pair discounts itself,
# since choosing pairs by their change would bias k.
_WILD_CHANGE = const(1.8)
_RECOVERY = const(2.5)
_LEAST_TRUST = const(1e-4)
_HARMLESS_BIAS = const(0.013)  # rad/s. Pairs count for less while the bias has a larger error.
_USUAL_STEP = const(0.1)  # The share by which that usual value, a running median, moves for a pair.
_MEMORY = const(400)  # Pairs.
_MISTAKE_MEMORY = const(100)

# When to check.
_FIRST_CHECK = const(10)  # Pairs.
_CHECK_SHARE = const(6)  # The next check is when they have grown by one in these.
_UNRELATED_PAIRS = const(150)  # By then, a sound IMU has nearly always been cleared.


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
        return Sums(_FEATURES)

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
        fits = _loaded("calib.imu.arrangements").Fits(sums.information, self.pairs)
        yield from fits.solve()
        verdict = fits.verdict(self.is_mistaken(), self.turns, tracker.field.strength)
        # The filter has no strength if the gyroscope has hardly turned, but the pairs imply one.
        width = tracker.width() if tracker.field.strength else tracker.span.width(fits.strength())
        # Too small a unit makes the field seem strong, and so the movement narrow.
        unit_error = max(abs(fits.best.scale), 1)
        if verdict not in ("", "cleared") and not (width * unit_error >= 1 or self.is_mistaken()):
            verdict = None
        # A mistake stays named through a disturbance, which hides it.
        if verdict is not None and (verdict, self.verdict) != ("unknown axes", "mag_axes"):
            self.verdict, self.is_cleared = verdict, verdict == "cleared"
            self.best, self.scale = int(fits.best.number), fits.given.scale
        if not (self.verdict or self.is_cleared) and self.turns > _UNRELATED_PAIRS and width >= 1:
            self.verdict = "unrelated"
        if self.pairs > (_MEMORY if self.verdict in ("", "cleared") else _MISTAKE_MEMORY):
            sums.merge(sums, -0.5)
            self.pairs //= 2
        self._checked = self.pairs
        if fits.is_settled:
            self.sums = None
            put_away("arrangements")

    def is_mistaken(self) -> bool:
        return self.verdict not in ("", "cleared", "unrelated")
