"""The estimate, and the batch of new rows that is on trial before it.

A batch joins the estimate only if it agrees. Batches that disagree are kept as a rival, and a rival
that is sure, and saw wide movement, wins: all then starts again from cold, which takes seconds.
That serves for a magnet, a jump, a wrong `start` and a false rest alike. Offsets here are shares of
the field's strength, and biases are in rad/s.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.imu.field import BIAS, OFFSET, PARAMETERS, SCALE_SD, Field
from calib.numerics import dot, eigenvalues
from calib.numerics.regression import Estimate, Sums, covariance
from calib.numerics.vectors import ZERO, apply, minus, plus, squared, times, unit

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.base import Slices
    from calib.numerics.vectors import Matrix, Vector

# Standard deviations before any movement, from phones and common parts.
_IRON_SD = const(0.031)
_TWIST_SD = const(0.016)
_LAG_SD = const(0.08)
BIAS_SD = const(0.1)
_OFFSET_SD = const(2.5)  # About the first reading.
_UNKNOWN = const(1e9)  # In any unit.
_STRENGTH_OVER_CHANGE = const(1.4)  # A turn shows only the part of the field across its axis.
_MISJUDGED = const(2.5)  # Times that guess: a strength that shows it to have been useless.

_BATCH_SHARE = const(0.26)  # Of the estimate's age,
_LONGEST_BATCH = const(10)  # up to this many seconds.
_SHORTEST_BATCH = const(0.6)
_IDLE_BATCH = const(2.5)  # With no turn.
_BIAS_WANDER = const(1e-4)  # In the root of a second: 0.3 °/s in an hour, as with unknown warming.
_OFFSET_WANDER = const(4.5e-4)  # About 1 µT in an hour.
_OFFSET_DOUBT = const(0.021)  # Differences that never count.
_BIAS_DOUBT = const(0.001)
_SUSPECT = const(6)  # The χ² at which batches are watched,
_MOVED = const(14)  # believed if they saw wide movement,
_DISAGREES = const(25)  # otherwise held out,
_DOUBTED = const(30)  # and reported.
_REFUTED = const(2)  # A batch that fits the estimate this much better than the rival ends that.
_FAR = const(0.3)  # A change of offset,
_FAR_BIAS = const(0.25)  # or of bias, that is too far for the slopes, and so needs a cold start.
_LEARNING = const(0.8)  # A batch that leaves less of the offset's variance has taught something.
_UNEVEN_SHARE = const(0.15)
_UNEVEN = const(0.017)  # The field's change with the pose, which does not average out.
WIDE = const(0.15)  # The variance of the field's direction in movement that can be believed.
_WIDER = const(1.5)  # Or so many times that of the movement that the estimate rests on.
NARROW = const(0.0375)  # With less, the field's unevenness can pass for any offset.
# Seconds. A rival must outlast a batch, which may hold the edge of a disturbance.
_HEARING = const(19)
_FADING = const(0.23)  # The share that a variance grows by between batches,
_FADING_AGE = const(35)  # for this many seconds of turning.
_EARLY = const(11)  # Seconds of turning in which rows count for less, as their slopes are guesses.
_LEAST_LEFT = const(0.1)  # Of the squared residuals, by a rival's own fit.
_FEW_PAIRS = const(3)
# The share of the turning that a gyroscope's errors put across its axis.
_STRAY_TURNING = const(0.002)
_STRAY_BIAS = const(10)  # And more for each (rad/s)² that the bias is in doubt by.
_LEAST_SPREAD = const(1e-4)
# Seconds before a steady rate that is further from zero is taken for the bias.
_PATIENCE = const(60)
# A wide batch with so many times the estimate's errors has nothing to teach.
_OUTWEIGHED = const(5)
YOUNG = const(70)  # Seconds of turning in which every batch counts.


def _leave_open(sums: Sums, strength: float, bias_variance: float) -> None:
    """Turns about one axis say nothing of the offset along it, but their errors seem to."""
    rows = sums.information[OFFSET:]
    total = sum([row[-1] for row in rows]) / 2 or 1
    turning = [
        [(i == j) - rows[max(i, j)][OFFSET + min(i, j)] / total for j in range(3)] for i in range(3)
    ]
    axis = unit(apply(turning, max(turning, key=squared)))
    across = 1 - sqrt(squared(apply(turning, axis)))
    if (
        1 / strength / strength
        < across * total
        < (_STRAY_TURNING + _STRAY_BIAS * bias_variance) * total
    ):
        sums.loosen(OFFSET, (_OFFSET_SD * strength) ** 2, axis)


class Batch(Sums):
    """The rows of `seconds`, and how widely the field's direction ranged in its `pairs`.

    `misfit` is the weighted sum of their squared residuals.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.seconds, self.pairs, self.total, self.squares = 0.0, 0, ZERO, 0.0
        self.misfit, self.has_rested = 0.0, False

    def add(self, first: int, slopes: "Matrix", residual: "Vector", weight: float) -> None:
        super().add(first, slopes, residual, weight)
        self.misfit += weight * squared(residual)

    def note(self, field: "Vector") -> None:
        self.pairs, self.total = self.pairs + 1, plus(self.total, field, 1)
        self.squares += squared(field)

    def spread(self, change: "Vector" = ZERO) -> float:
        """The variance of the field's direction, if the offset were to change by so much."""
        mean = times(1 / (self.pairs or 1), self.total)
        variance = self.squares / (self.pairs or 1) - squared(mean)
        return max(variance / (variance + squared(minus(mean, change)) or 1), _LEAST_SPREAD)


class Rival(Batch):
    """What some batches alone say of the bias and the offset, as `changes` to the estimate."""

    SAVED = "seconds pairs total squares misfit surprise is_of_offset changes"

    def __init__(self) -> None:
        super().__init__(PARAMETERS - BIAS)
        self.surprise, self.is_of_offset, self.changes = 0.0, False, self.gradient[:]

    def take(self, batch: Batch, estimate: Estimate, strength: float) -> "Rival":
        self.merge(batch)
        self.seconds, self.pairs = self.seconds + batch.seconds, self.pairs + batch.pairs
        self.total, self.squares = plus(self.total, batch.total, 1), self.squares + batch.squares
        alone = Estimate([BIAS_SD] * 3 + [_OFFSET_SD * strength] * 3)
        alone.merge(self)
        for _ in alone.solve():
            pass
        # A moved offset passes for noise, and so would hide behind its own wide errors.
        self.misfit += batch.misfit
        left = 1 + dot(alone.values, self.gradient) / (self.misfit or 1)
        left = min(
            max(left * (self.pairs + _FEW_PAIRS) / (self.pairs or _LEAST_LEFT), _LEAST_LEFT), 1
        )
        self.changes, self.errors = alone.values, alone.errors
        doubts = [_BIAS_DOUBT] * 3 + [_OFFSET_DOUBT * strength] * 3
        parts = [
            change * change / (new * new * left + old * old + doubt * doubt)
            for change, new, old, doubt in zip(
                alone.values, alone.errors, estimate.errors[BIAS:], doubts
            )
        ]
        self.surprise, self.is_of_offset = sum(parts), sum(parts[3:]) > sum(parts[:3])
        return self

    def is_far(self, strength: float) -> bool:
        return squared(self.changes[3:]) > (_FAR * strength) ** 2


class Tracker(Stateful):
    """`age` is the seconds of turning since the cold start. `is_sure` once the offset has earned a
    result. `guess` is the field's strength as it was first taken to be. `offset_variances` and
    `bias_variances` are along their principal axes, rising.
    """

    SAVED = "estimate field rival age spread guess is_sure"

    def __init__(self, bias: "Vector" = ZERO, bias_sds: "Vector" = (BIAS_SD,) * 3) -> None:
        sds = [_IRON_SD] * 5 + [_TWIST_SD] * 3 + [_LAG_SD, SCALE_SD] + [_UNKNOWN] * 6
        self.estimate, self.field, self.batch = Estimate(sds), Field(), Batch(PARAMETERS)
        self.estimate.put(BIAS, bias, bias_sds)
        self.rival: Rival | None = None
        self.age, self.spread, self.is_sure, self.has_learnt = 0.0, WIDE, False, True
        self.guess, self.is_news, self.has_rested = 0.0, False, False
        self.after_loading()

    def new_rival(self) -> Rival:
        return Rival()

    def after_loading(self) -> None:
        self.field.use(self.estimate)
        self.bias = tuple(self.estimate.values[BIAS:OFFSET])

    def begin_field(self, before: "Vector", after: "Vector", turn: "Vector") -> None:
        """The first turn gives the field's rough strength, and so a scale for all else."""
        strength = _STRENGTH_OVER_CHANGE * sqrt(squared(minus(after, before)) / squared(turn))
        if strength:
            self.guess = strength = max(strength, self.guess)
            self.field.strength, self.age = strength, 0.0
            self.estimate.put(OFFSET, after, [_OFFSET_SD * strength] * 3)
            self.after_loading()

    def is_due(self) -> bool:
        return self.batch.seconds > max(
            min(_BATCH_SHARE * self.age, _LONGEST_BATCH),
            _SHORTEST_BATCH if self.batch.pairs else _IDLE_BATCH,
        )

    def is_doubted(self, of_offset: bool) -> bool:
        rival = self.rival
        return bool(rival and rival.is_of_offset == of_offset and rival.surprise > _DOUBTED)

    def wander(self, seconds: float, bias_variance: float) -> "Slices[None]":
        """Allow for drift. While it is young, early rows also fade, since their slopes were
        guesses.
        """
        fading = _FADING * (self.age < _FADING_AGE and self.batch.pairs > 0)
        bias_variance += _BIAS_WANDER * _BIAS_WANDER * seconds
        offset_variance = (_OFFSET_WANDER * self.field.strength) ** 2 * seconds
        for index in range(BIAS, PARAMETERS if offset_variance else OFFSET):
            variance = bias_variance if index < OFFSET else offset_variance
            self.estimate.loosen(index, variance + fading * self.estimate.errors[index] ** 2)
        yield

    def _restarted(self) -> "Tracker":
        """The bias is kept if rests have fixed it, and otherwise is only a place to start."""
        errors = self.estimate.errors[BIAS:OFFSET]
        return Tracker(
            self.bias, [BIAS_SD / 2] * 3 if max(errors) > _BIAS_DOUBT else [_BIAS_DOUBT] * 3
        )

    def _wins(self, rival: Rival) -> bool:
        if rival.is_of_offset:
            is_wide = rival.spread(rival.changes[3:]) > min(WIDE, _WIDER * self.spread + NARROW)
            return (
                is_wide and rival.surprise > _MOVED and rival.seconds > min(self.age / 4, _HEARING)
            )
        is_nearer_zero = squared(plus(self.bias, rival.changes, 1)) < squared(self.bias)
        patience = min(self.age, _PATIENCE) if rival.pairs > _FEW_PAIRS else _PATIENCE
        return rival.surprise > _DISAGREES and (is_nearer_zero or rival.seconds > patience)

    def try_batch(self) -> "Slices[Tracker]":
        """Judge the batch, and begin another. Returns itself, or a new one if a rival has won."""
        estimate, batch, strength = self.estimate, self.batch, self.field.strength or _UNKNOWN
        self.batch = Batch(PARAMETERS)
        # A `start` that the first movement does not bear out is no better than none.
        is_false_start = not self.spread and batch.pairs and self.field.uneven_for > 0
        if is_false_start or self.field.strength > _MISJUDGED * self.guess:
            fresh = self._restarted()  # The guess, or else the offset, is far out.
            fresh.guess = strength * (not self.is_sure)
            return fresh
        if batch.pairs:
            _leave_open(batch, strength, self.field.bias_variance)
        if self.is_sure and batch.pairs:  # The narrower the movement, the less its repeats add.
            uneven = min(_UNEVEN * _UNEVEN, _UNEVEN_SHARE * self.field.noise.usual)
            for index in range(OFFSET, PARAMETERS):
                batch.loosen(index, uneven * strength * strength / batch.spread())
            yield
        alone, rival = Rival().take(batch, estimate, strength), self.rival
        is_heard = batch.pairs > _FEW_PAIRS or not (rival and rival.is_of_offset)
        if rival and is_heard:
            gaps = zip(alone.changes, rival.changes, alone.errors)
            is_refuted = (
                sum([old * (old - 2 * new) / error / error for new, old, error in gaps]) > _REFUTED
            )
            # Earlier batches that agreed better must not water this one down.
            if is_refuted or rival.take(batch, estimate, strength).surprise < max(
                _SUSPECT, alone.surprise / 2
            ):
                rival = None
        if not rival and alone.surprise > _SUSPECT and (self.is_sure or not alone.is_of_offset):
            rival = alone
            if self.age > YOUNG and rival.is_far(strength):  # Its onset would pass for movement.
                rival.squares = squared(rival.total) / (rival.pairs or 1)
        self.rival = rival
        if rival and is_heard and self._wins(rival):
            changes = rival.changes
            is_weak = rival.is_of_offset and self.spread < NARROW  # Nothing of it is worth keeping.
            if is_weak or rival.is_far(strength) or squared(changes[:3]) > _FAR_BIAS**2:
                return (
                    self._restarted()
                    if rival.is_of_offset
                    else Tracker(plus(self.bias, changes, 1))
                )
            moved = squared(changes[3:] if rival.is_of_offset else changes[:3])
            for axis in range(3):
                estimate.loosen(axis + (OFFSET if rival.is_of_offset else BIAS), moved)
            rival.has_rested, batch, self.rival = batch.has_rested, rival, None
            self.age = min(self.age, YOUNG / 2)
            yield
        elif rival and rival.surprise > _DISAGREES and (self.is_sure or not batch.pairs):
            yield
            return self
        worth = 1 + (_OUTWEIGHED - 1) * min(1, batch.spread() / WIDE)
        teaches = any(
            new < worth * old for new, old in zip(alone.errors[3:], estimate.errors[OFFSET:])
        )
        if not teaches and batch.pairs > _FEW_PAIRS and self.age > YOUNG:
            for index in range(OFFSET, PARAMETERS):
                batch.loosen(index, strength * strength)
            yield
        before = squared(estimate.errors[OFFSET:])
        estimate.merge(batch, min((self.age + 1) / _EARLY, 1) if batch.pairs else 1)
        if batch.pairs:
            self.spread += (batch.spread() - self.spread) * min(
                batch.seconds / min(self.age + 1, _PATIENCE), 1
            )
            if not self.is_sure:
                _leave_open(estimate, strength, self.field.bias_variance)
        yield
        root = yield from estimate.solve()
        self.after_loading()
        self.is_news, self.has_rested = True, batch.has_rested
        self.has_learnt = squared(estimate.errors[OFFSET:]) < _LEARNING * before
        self.offset_variances = eigenvalues(covariance(root, OFFSET))
        self.bias_variances = eigenvalues(covariance(root, BIAS))
        return self
