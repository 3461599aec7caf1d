"""An information filter: the Kalman filter in the form that adds measurements up.

Measurements gather in a batch, which is gated by its χ² against the estimate. Batches that disagree
build an alternative hypothesis, and one that lasts through wide movement wins. That serves for a
magnet, a jump, a wrong `start` and a false rest alike. Offsets here are shares of the field's
strength, and biases are in rad/s.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.imu.field import BIAS, OFFSET, PARAMETERS, SCALE, Field
from calib.imu.movement import Span
from calib.numerics import dot, eigenvalues
from calib.numerics.regression import Estimate, Sums, covariance
from calib.numerics.vectors import ZERO, apply, minus, plus, squared, unit

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Matrix, Vector

# The prior: standard deviations from phones and common parts.
_SOFT_IRON_SD = const(0.031)
_MISALIGNMENT_SD = const(0.016)  # Radians.
_LAG_SD = const(0.08)  # Seconds.
_SCALE_SD = const(0.016)
_BIAS_SD = const(0.1)
_OFFSET_SD = const(2.5)  # About the first reading.
_UNKNOWN = const(1e9)  # In any unit.
_STRENGTH_OVER_CHANGE = const(1.4)  # A turn shows only the part of the field across its axis.
_USUAL_SCALE = const(0.03)  # A scale beyond this belies its prior: the unit or the rate is off.
_MISJUDGED = const(2.5)  # A strength of so many times that first guess calls for a cold start.

# A batch's length, in seconds. Tuned on the phone walks.
_BATCH_SHARE = const(0.26)  # Of the estimate's age.
_LONGEST_BATCH = const(10)
_SHORTEST_BATCH = const(0.6)
_IDLE_BATCH = const(2.5)  # The shortest with no turn.

# Process noise. Early Jacobians are taken at a guess, so early measurements also fade. The fading
# was tuned on the phone walks.
_BIAS_WALK = const(1e-4)  # In the root of a second: 0.3 °/s in an hour, as with unknown warming.
_OFFSET_WALK = const(4.5e-4)  # In the root of a second: about 1 µT in an hour.
_FADING = const(0.23)  # The share that a variance grows by between batches.
_FADING_AGE = const(35)  # Seconds of turning for which it does.
_EARLY = const(11)  # Seconds of turning before a batch has its full weight.
YOUNG = const(70)  # Seconds of turning before the estimate is settled.

# The gate. Tuned on the phone walks and the simulated bad days.
_OFFSET_MARGIN = const(0.021)  # A difference of offset that never counts.
_BIAS_MARGIN = const(0.001)  # A difference of bias that never counts.
_SUSPECT = const(6)  # The χ² at which a batch begins an alternative.
_MOVED = const(14)  # The χ² at which wide movement is believed.
_DISAGREES = const(25)  # The χ² at which a batch is held out.
_CONTESTED = const(30)  # The χ² at which the user is told.
_REFUTED = const(2)  # The χ² by which a batch must favour the estimate, to end an alternative.
_FEW_PAIRS = const(3)  # A batch with no more says nothing of the offset.
_LEAST_LEFT = const(0.1)  # The least share of its misfit that an alternative counts as noise.
_WIDTH_FOR_NEAR = const(1.2)  # Of movement, to overturn an offset by as little as steel might.
_WIDTH_FOR_FAR = const(0.8)
_HEARING = const(19)  # Seconds. A new offset must outlast a batch with the edge of a disturbance.
_PATIENCE = const(60)  # Seconds before a steady rate that is further from zero is the bias.
_FAR_OFFSET = const(0.3)  # A change too far for the Jacobians, which needs a cold start.
_FAR_BIAS = const(0.25)

# What movement cannot show. Tuned on the gym's recordings and the simulated bad days.
NARROW_ERROR = const(0.25)  # How far off narrow movement can leave an offset.
_UNEVEN = const(0.044)  # What the field's change with the pose adds to a wide batch's offset.
_OUTWEIGHED = const(5)  # A wide batch with so many times the estimate's errors teaches nothing.
_LEARNING = const(0.8)  # A batch that leaves less of the offset's variance has taught something.
_STRAY_TURNING = const(0.002)  # The share of a turn that a gyroscope's errors put across its axis.
_STRAY_BIAS = const(10)  # What each (rad/s)² of the bias's variance adds to that.

# What the offset rests on.
NARROW_MOVEMENT = const(0)
START = const(1)
WIDE_MOVEMENT = const(2)

# The gate's verdicts.
_ACCEPT = const(0)
_HOLD_OUT = const(1)
_ALTERNATIVE_WINS = const(2)


def _free_unobservable_axis(sums: Sums, field: Field) -> None:
    """Turns about one axis say nothing of the offset along it, but their errors seem to."""
    rows, strength = sums.information[OFFSET:], field.strength
    total = sum([row[-1] for row in rows]) / 2 or 1
    turning = [
        [(i == j) - rows[max(i, j)][OFFSET + min(i, j)] / total for j in range(3)] for i in range(3)
    ]
    axis = unit(apply(turning, max(turning, key=squared)))
    across = 1 - sqrt(squared(apply(turning, axis)))
    stray = _STRAY_TURNING + _STRAY_BIAS * field.bias_variance
    if 1 / strength / strength / total < across < stray:
        sums.add_process_noise(OFFSET, (_OFFSET_SD * strength) ** 2, axis)


def _blur(sums: Sums, first: int, variance: float) -> None:
    """Add process noise to each axis of the bias or the offset."""
    for index in range(first, first + 3):
        sums.add_process_noise(index, variance)


class Batch(Sums):
    """The measurements of `seconds`, with `pairs` of the field that turned.

    `misfit` is the weighted sum of their squared residuals.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.seconds, self.pairs, self.misfit, self.has_rested = 0.0, 0, 0.0, False

    def add(self, first: int, jacobian: "Matrix", residual: "Vector", weight: float) -> None:
        super().add(first, jacobian, residual, weight)
        self.misfit += weight * squared(residual)


class Alternative(Batch):
    """What some batches alone say of the bias and the offset, as `changes` to the estimate."""

    SAVED = "seconds pairs misfit chi_square is_of_offset changes"

    def __init__(self) -> None:
        super().__init__(PARAMETERS - BIAS)
        self.chi_square, self.is_of_offset, self.changes = 0.0, False, self.gradient[:]

    def take(self, batch: Batch, estimate: Estimate, strength: float) -> None:
        self.merge(batch)
        self.seconds += batch.seconds
        self.pairs += batch.pairs
        self.misfit += batch.misfit
        alone = Estimate([_BIAS_SD] * 3 + [_OFFSET_SD * strength] * 3)
        alone.merge(self)
        for _ in alone.solve():
            pass
        self.changes, self.errors = alone.values, alone.errors
        # A moved offset passes for noise, and so would hide behind its own wide errors.
        left = 1 + dot(alone.values, self.gradient) / (self.misfit or 1)
        left *= (self.pairs + _FEW_PAIRS) / (self.pairs or _LEAST_LEFT)
        left = min(max(left, _LEAST_LEFT), 1)
        margins = [_BIAS_MARGIN] * 3 + [_OFFSET_MARGIN * strength] * 3
        parts = [
            change * change / (new * new * left + old * old + margin * margin)
            for change, new, old, margin in zip(
                alone.values, alone.errors, estimate.errors[BIAS:], margins
            )
        ]
        self.chi_square, self.is_of_offset = sum(parts), sum(parts[3:]) > sum(parts[:3])

    def is_refuted_by(self, other: "Alternative") -> bool:
        """Whether the other's measurements fit the estimate clearly better than these changes."""
        gaps = zip(other.changes, self.changes, other.errors)
        return sum([old * (old - 2 * new) / error / error for new, old, error in gaps]) > _REFUTED

    def is_far(self, strength: float) -> bool:
        return squared(self.changes[3:]) > (_FAR_OFFSET * strength) ** 2


class Tracker(Stateful):
    """The filter. `age` is the seconds of turning since its cold start.

    `basis` is what the offset rests on, and `is_sure` whether it has earned a result. `guess` is
    the field's strength as it was first taken to be. `offset_variances` and `bias_variances` are
    along their principal axes, rising.
    """

    SAVED = "estimate field alternative age basis guess is_sure span"

    def __init__(self, bias: "Vector" = ZERO, bias_sd: float = _BIAS_SD) -> None:
        sds = [_SOFT_IRON_SD] * 5 + [_MISALIGNMENT_SD] * 3 + [_LAG_SD, _SCALE_SD] + [_UNKNOWN] * 6
        self.estimate, self.field, self.batch = Estimate(sds), Field(), Batch(PARAMETERS)
        self.estimate.put(BIAS, bias, [bias_sd] * 3)
        self.alternative: Alternative | None = None
        self.span, self.basis = Span(), NARROW_MOVEMENT
        self.age = self.guess = 0.0
        self.is_sure = self.is_news = self.has_rested = False
        self.has_learnt, self.offset_variances = True, [_UNKNOWN] * 3
        self.after_loading()

    def new_alternative(self) -> Alternative:
        return Alternative()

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

    def width(self) -> float:
        """That of the recent movement. From 1 up, it is wide."""
        return self.span.width(min(self.field.strength, self.guess) or _UNKNOWN)

    def has_outgrown(self) -> bool:
        """Whether long narrow movement stands in the way: of wide movement, or of any result."""
        if self.basis != NARROW_MOVEMENT or self.age <= YOUNG or not self.field.strength:
            return False
        return self.width() >= 1 or (not self.is_sure and self.age > 2 * YOUNG)

    def is_due(self) -> bool:
        if self.is_sure and self.basis == NARROW_MOVEMENT and self.width() >= 1:
            return True  # The result has only been waiting for this.
        shortest = _SHORTEST_BATCH if self.batch.pairs else _IDLE_BATCH
        return self.batch.seconds > max(min(_BATCH_SHARE * self.age, _LONGEST_BATCH), shortest)

    def is_contested(self, of_offset: bool) -> bool:
        other = self.alternative
        return bool(other and other.is_of_offset == of_offset and other.chi_square > _CONTESTED)

    def scale_excess(self) -> float:
        """How far the gyroscope's scale is beyond that of a sensor with the right settings."""
        return max(abs(self.estimate.values[SCALE]) - _USUAL_SCALE, 0)

    def predict(self, seconds: float, bias_variance: float) -> None:
        """The time update: the bias and the offset each take a random walk."""
        estimate = self.estimate
        fading = _FADING if self.age < _FADING_AGE and self.batch.pairs else 0
        bias_variance += _BIAS_WALK * _BIAS_WALK * seconds
        offset_variance = (_OFFSET_WALK * self.field.strength) ** 2 * seconds
        for index in range(BIAS, PARAMETERS if offset_variance else OFFSET):
            variance = bias_variance if index < OFFSET else offset_variance
            estimate.add_process_noise(index, variance + fading * estimate.errors[index] ** 2)

    def try_batch(self) -> "Slices[Tracker]":
        """Gate the batch, and update with it. Returns itself, or a new filter to start again."""
        batch, self.batch = self.batch, Batch(PARAMETERS)
        if self._began_badly(batch):
            fresh = self._restarted()
            if not self.is_sure:
                fresh.guess = self.field.strength
            return fresh
        if self.has_outgrown():
            return self._restarted()
        self._allow_for_movement(batch)
        alone = Alternative()
        alone.take(batch, self.estimate, self.field.strength or _UNKNOWN)
        verdict = self._gate(batch, alone)
        if verdict == _HOLD_OUT:
            if batch.pairs:  # Gating a batch of rests alone is too little work for a slice.
                yield
            return self
        if verdict == _ALTERNATIVE_WINS:
            winner, self.alternative = self.alternative, None
            assert winner
            successor = self._give_way(winner)
            if successor is not self:
                return successor
            winner.has_rested, batch = batch.has_rested, winner
            yield
        elif self._is_outweighed(batch, alone):
            _blur(batch, OFFSET, self.field.strength**2)
            yield
        self._merge(batch)
        yield
        root = yield from self.estimate.solve()
        self.after_loading()
        if batch.pairs:
            yield
        self._note_variances(root, batch)
        return self

    def _began_badly(self, batch: Batch) -> bool:
        """Whether the first guess at the strength was far out, or movement belies a `start`."""
        if self.basis == START and batch.pairs and self.field.uneven_for > 0:
            return True
        return self.field.strength > _MISJUDGED * self.guess

    def _restarted(self) -> "Tracker":
        """The bias is kept if rests have fixed it, and otherwise is only a place to start."""
        is_fixed = max(self.estimate.errors[BIAS:OFFSET]) <= _BIAS_MARGIN
        return Tracker(self.bias, _BIAS_MARGIN if is_fixed else _BIAS_SD / 2)

    def _allow_for_movement(self, batch: Batch) -> None:
        if self.basis == NARROW_MOVEMENT and self.width() >= 1:
            self.basis = WIDE_MOVEMENT
        if not batch.pairs:
            return
        _free_unobservable_axis(batch, self.field)
        if self.is_sure:  # The narrower the movement, the less its repeats add.
            sd = min(_UNEVEN, sqrt(self.field.noise.usual)) * self.field.strength
            sd /= max(self.width(), _UNEVEN)
            _blur(batch, OFFSET, sd * sd)

    def _gate(self, batch: Batch, alone: Alternative) -> int:
        """Bring the alternative up to date with a batch, and give the verdict."""
        other = self.alternative
        # A batch with hardly a turn says nothing about an alternative offset.
        is_relevant = batch.pairs > _FEW_PAIRS or not (other and other.is_of_offset)
        if other and is_relevant and not self._survives(other, batch, alone):
            other = None
        other = self.alternative = other or self._new_hypothesis(alone)
        if other and is_relevant and self._wins(other):
            return _ALTERNATIVE_WINS
        if other and other.chi_square > _DISAGREES and (self.is_sure or not batch.pairs):
            return _HOLD_OUT
        return _ACCEPT

    def _survives(self, other: Alternative, batch: Batch, alone: Alternative) -> bool:
        """Give the alternative the batch, and say whether it still stands."""
        if other.is_refuted_by(alone):
            return False
        other.take(batch, self.estimate, self.field.strength or _UNKNOWN)
        # Earlier batches that agreed better must not water this one down.
        return other.chi_square >= max(_SUSPECT, alone.chi_square / 2)

    def _new_hypothesis(self, alone: Alternative) -> "Alternative | None":
        """A batch that disagrees begins one, unless it is with an offset that is still a guess."""
        if alone.chi_square <= _SUSPECT or (alone.is_of_offset and not self.is_sure):
            return None
        if alone.is_of_offset and self.basis == WIDE_MOVEMENT:
            self.span = Span()  # The jump itself would pass for wide movement.
        return alone

    def _wins(self, other: Alternative) -> bool:
        if other.is_of_offset:
            has_lasted = other.seconds > min(self.age / 4, _HEARING)
            # Steel that passes for a new offset also widens the span, and the field with it.
            field = minus(self.span.mean, plus(self.field.offset, other.changes[3:], 1))
            strength = max(sqrt(squared(field)), self.field.strength)
            needed = _WIDTH_FOR_FAR if other.is_far(strength) else _WIDTH_FOR_NEAR
            is_wide = self.span.width(strength) > needed or self.basis != WIDE_MOVEMENT
            return is_wide and has_lasted and other.chi_square > _MOVED
        is_nearer_zero = squared(plus(self.bias, other.changes, 1)) < squared(self.bias)
        patience = min(self.age, _PATIENCE) if other.pairs > _FEW_PAIRS else _PATIENCE
        return other.chi_square > _DISAGREES and (is_nearer_zero or other.seconds > patience)

    def _give_way(self, other: Alternative) -> "Tracker":
        """Make room for the alternative that has won: in a new filter, if it is far off."""
        is_far = other.is_far(self.field.strength or _UNKNOWN)
        is_far = is_far or squared(other.changes[:3]) > _FAR_BIAS * _FAR_BIAS
        if other.is_of_offset:
            if is_far or self.basis != WIDE_MOVEMENT:
                return self._restarted()
            _blur(self.estimate, OFFSET, squared(other.changes[3:]))
        elif is_far:
            return Tracker(plus(self.bias, other.changes, 1))
        else:
            _blur(self.estimate, BIAS, squared(other.changes[:3]))
        self.age = min(self.age, YOUNG / 2)
        return self

    def _is_outweighed(self, batch: Batch, alone: Alternative) -> bool:
        """Many weak batches share one error, and so must not add up against a settled offset."""
        if batch.pairs <= _FEW_PAIRS or self.age <= YOUNG:
            return False
        other = self.alternative
        if other and other.is_of_offset and self.width() < _WIDTH_FOR_NEAR:
            return True  # Movement too narrow to overturn the offset must not drag it either.
        worth = 1 + (_OUTWEIGHED - 1) * min(self.width(), 1) ** 2
        errors = zip(alone.errors[3:], self.estimate.errors[OFFSET:])
        return all(new >= worth * old for new, old in errors)

    def _merge(self, batch: Batch) -> None:
        """The measurement update: add the batch's information."""
        estimate = self.estimate
        estimate.merge(batch, min((self.age + 1) / _EARLY, 1) if batch.pairs else 1)
        if batch.pairs and self.basis == WIDE_MOVEMENT and self.scale_excess():
            estimate.add_process_noise(SCALE, min(self.scale_excess(), _USUAL_SCALE) ** 2)
        if batch.pairs and not self.is_sure:
            _free_unobservable_axis(estimate, self.field)
        if self.basis == START and self.width() >= 1:
            self.basis = WIDE_MOVEMENT

    def _note_variances(self, root: "list[Any]", batch: Batch) -> None:
        """From the Cholesky factor of a solve."""
        before = sum(self.offset_variances)
        self.offset_variances = eigenvalues(covariance(root, OFFSET))
        self.bias_variances = eigenvalues(covariance(root, BIAS))
        self.has_learnt = sum(self.offset_variances) < _LEARNING * before
        self.is_news, self.has_rested = True, batch.has_rested
