"""`imu.mag`: hard and soft iron from turns that the gyroscope saw, and from any tumble.

The limits were tuned on half of the recorded walks. Errors are shares of the field's strength.
"""

from math import sqrt

from calib.numerics.rotation import ZERO, apply, minus, norm, squared
from calib.numerics.stateful import Stateful
from calib.results.status import Status
from calib.sensors.imu.field_pairs import OFFSET_SD, TURNING, FieldPair, FieldPairs
from calib.sensors.imu.field_watch import FieldWatch
from calib.sensors.imu.iron import iron_result, put_iron
from calib.sensors.imu.motion import FieldSample
from calib.sensors.imu.open_offset import OpenOffset
from calib.sensors.imu.parameters import BIAS, LAG, OFFSET, soft_iron
from calib.sensors.imu.wiring import Wiring
from calib.sensors.mag_status import DISTURBED, WRONG_FIELD
from calib.sensors.magnetometer import MagCalibrator, fits_field
from calib.sensors.survey import largest_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.axes import Axes
    from calib.numerics.kalman import Estimate
    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices
    from calib.results.shapes import ShapeResult
    from calib.sensors.imu.motion import Motion

# Learning begins after turns with this total of squared radians. Their changes show only the
# part of the field across each turn's axis, so its strength is about this many times more.
_FIRST_TURNS, _STRENGTH_OVER_CHANGE = 0.1, 1.3
# The offset's error at which there is a result: at first, and after this many pairs, when the
# guesses made on the way have stopped mattering.
_FIRST_ERROR, _LATER_ERROR, _LATER_PAIRS = 0.057, 0.095, 200
_WATCHED_ERROR = 0.3  # With less, the field's length is worth watching.
_FAR_BIAS = 0.15  # rad/s.
_FEWEST_PAIRS = 12
_CALM_NOISE = 0.09  # An early result is not taken from a field that changes more over a pair.
_CLEAR_JUMP = 2.5  # Errors.
_USABLE_ERROR = 0.12  # With more, after the offset has moved, the status is disturbed.
_FULL_ERROR = 0.016  # Of each entry of the matrix, for the state "full".
_LONGEST_LAG = 0.11  # Seconds. A longer one is not modelled well.
_START_DOUBT, _START_IRON_DOUBT = 0.05, 0.005  # How far each may have moved since `start`.
_TUMBLE_ERROR = 0.015  # An ellipsoid this good replaces the estimate,
_TUMBLE_GAP = 0.15  # unless that is sound and puts the centre this far away.
_KNOWN_SCALE = 0.12  # The error of the gyroscope's scale, for a first result.
_OLDEST_ANCHOR, _FURTHEST_ANCHOR = 1.5, 1.0  # Seconds, and radians.
_PROGRESS_WITH_OFFSET = 0.8


class ImuMagnetometer(Stateful):
    """Has `result`, `status` and `correct`, in the magnetometer's own axes.

    `tumble` is a `MagCalibrator` on the same readings. `anchor` is the reading that the
    next pair starts from.
    """

    def __init__(
        self, axes: "Axes", field: "float | None", counts: bool, start: "ShapeResult | None"
    ) -> None:
        self._axes, self._field, self._start = axes, field, start
        self.tumble = MagCalibrator(field, counts=counts, auto_solve=False)
        self.wiring = Wiring()
        self.seen = False  # Whether there is a magnetometer at all.
        self.wrong_field = self.lagging = False
        self._forget()

    def _forget(self) -> None:
        self.result = self._start
        self.pairs, self.watch = FieldPairs(), FieldWatch()
        self.anchor: FieldSample | None = None
        self.squared_turns = self.squared_changes = 0.0  # Before learning begins.
        self.first_bias: Vector | None = None  # The gyroscope's, as it was known then.
        self.error = OFFSET_SD  # Of the offset, leaving out any open direction.
        self.open = OpenOffset()
        self.suspects_jump = False
        self.tumbled = False  # Whether the estimate has been given a whole ellipsoid.
        self.offered = False  # Whether the estimate has earned a result.

    def restart(self, estimate: "Estimate") -> None:
        """Begin again, with a new estimate."""
        self._forget()
        if self._start:
            self._begin_from(self._start, estimate, _START_DOUBT, _START_IRON_DOUBT)

    def _begin_from(
        self, shape: "ShapeResult", estimate: "Estimate", doubt: float, iron_doubt: float
    ) -> None:
        put_iron(estimate, shape, self._axes, doubt, iron_doubt)
        self.pairs.strength = self.watch.strength = shape.radius
        self.pairs.start_afresh()
        self.tumbled = not shape.is_round

    def offset(self, estimate: "Estimate") -> "Vector | None":
        """None until learning begins."""
        return estimate.of(OFFSET) if self.pairs.strength else None

    def watch_field(self, estimate: "Estimate", reading: "Vector", seconds: float) -> None:
        """Take a step's last reading, in the gyroscope's frame."""
        if self.open.direction:
            self.open.hold(estimate, reading, self.pairs.strength)
        if self.result or self.error < _WATCHED_ERROR:
            if self.offered or not self.result:
                field = apply(soft_iron(estimate), minus(reading, estimate.of(OFFSET)))
            else:
                field = self.result.correct(*self._axes.undo(reading))
            self.watch.add(norm(field), seconds)

    def learn(
        self, estimate: "Estimate", motion: "Motion", end: "FieldSample | None", turning: bool
    ) -> "Slices[None]":
        """Take a step. `turning` is whether anything shows that its turn was no mere bias."""
        start = self.anchor
        self.keep_anchor(motion, end)
        if not (start and end and motion.is_whole):
            return
        if turning and self.wiring.sums:
            lag, own = estimate.values[LAG] * (not self.lagging), self._axes.undo
            turn = minus(end.turn_with(lag), start.turn_with(lag))
            self.wiring.add(turn, own(start.reading), own(end.reading))
        if self.wiring.is_mistaken():
            return
        if not self.pairs.strength and turning:
            self._find_strength(estimate, start, end)
        if self.pairs.strength:
            pair = FieldPair(estimate, start, end)
            if squared(pair.turn) > TURNING * TURNING:
                self.open.note_turn(pair.turn)
            if (yield from self.pairs.learn(estimate, pair)):
                self.error, self.suspects_jump = OFFSET_SD, self.offered

    def keep_anchor(self, motion: "Motion", sample: "FieldSample | None") -> None:
        """A slow magnetometer's anchor is carried through the steps that have no reading."""
        old = self.anchor
        if not sample and old and old.seconds > -_OLDEST_ANCHOR:
            sample = old if squared(old.turn) < _FURTHEST_ANCHOR * _FURTHEST_ANCHOR else None
        self.anchor = sample.seen_after(motion) if sample and motion.is_whole else None

    def _find_strength(self, estimate: "Estimate", start: FieldSample, end: FieldSample) -> None:
        """The first turns give the field's rough strength, and so a scale for all else."""
        squared_turn = squared(minus(end.turn, start.turn))
        if squared_turn > TURNING * TURNING:
            self.squared_turns += squared_turn
            self.squared_changes += squared(minus(end.reading, start.reading))
        if self.squared_turns > _FIRST_TURNS:
            strength = _STRENGTH_OVER_CHANGE * sqrt(self.squared_changes / self.squared_turns)
            self.pairs.strength, self.first_bias = strength, estimate.of(BIAS)
            estimate.put(OFFSET, end.reading, [OFFSET_SD * strength] * 3)

    def is_settled(self) -> bool:
        return self.offered and not self.suspects_jump and self.error < _LATER_ERROR

    def began_wrongly(self, estimate: "Estimate") -> bool:
        """Whether the first pairs rested on a bias so wrong that they must be forgotten."""
        if self.offered or not self.first_bias:
            return False
        return norm(minus(estimate.of(BIAS), self.first_bias)) > _FAR_BIAS

    def check_wiring(self) -> "Slices[None]":
        if self.wiring.is_due():
            open_direction = self._axes.undo(self.open.direction or ZERO)
            yield from self.wiring.check(self._axes, self.pairs.strength, open_direction)
            yield

    def solve(self, estimate: "Estimate", scale_error: float) -> None:
        """Bring `result` up to date, from an estimate `with_likely_scale`."""
        if not self.pairs.strength:
            return
        knows_scale = scale_error < _KNOWN_SCALE
        count, was_open = self.pairs.count, self.open.direction
        self.error = self.open.error(
            estimate, self.pairs.strength, count, _LATER_ERROR, self.offered
        )
        if was_open and not self.open.direction:
            self.wiring.doubt()  # Level turns cannot tell a mirrored vertical axis.
        elif self.open.direction and not was_open:
            self.watch = FieldWatch()  # From now on, only a part of the field is seen.
        self.lagging = abs(estimate.values[LAG]) > _LONGEST_LAG + estimate.errors((LAG,))[0]
        if self.lagging and self.offered:
            self.result, self.offered = self._start, False
        if self.wiring.cleared and not self.lagging:  # noqa: SIM102
            if self._is_still_sound(estimate) if self.offered else knows_scale and self._is_ready():
                self._offer(estimate)

    def _is_ready(self) -> bool:
        pairs = self.pairs
        share = min(pairs.count / _LATER_PAIRS, 1)
        is_calm = pairs.variance < _CALM_NOISE**2 or share == 1
        limit = _FIRST_ERROR + (_LATER_ERROR - _FIRST_ERROR) * share
        return pairs.count >= _FEWEST_PAIRS and is_calm and self.error < limit

    def _is_still_sound(self, estimate: "Estimate") -> bool:
        """After a suspected jump, the old result stands until it is disproved or matched."""
        if self.suspects_jump and self.result:
            gap = norm(minus(self._axes.apply(self.result.center), estimate.of(OFFSET)))
            is_disproved = gap > _CLEAR_JUMP * self.error * self.pairs.strength
            if self.error > (_USABLE_ERROR if is_disproved else _FIRST_ERROR):
                return False
        self.suspects_jump = False
        return self.error < _USABLE_ERROR

    def _offer(self, estimate: "Estimate") -> None:
        strength = self.watch.strength or self.pairs.strength
        self.open.widen(estimate, strength)
        found = iron_result(estimate, self.pairs, strength, self._axes, self.tumbled)
        # Across an open direction, only a part of the field is seen.
        self.wrong_field = bool(
            found and not self.open.direction and not fits_field(found, self._field)
        )
        if found and not self.wrong_field:
            self.result, self.offered = found, True

    def solve_tumble(self, estimate: "Estimate") -> "Slices[None]":
        old = self.tumble.result
        yield from self.tumble.solve_if_tumbled()
        shape = self.tumble.result
        if shape is None or shape is old or shape.is_round:
            return
        if not self.offered and (self.result is None or largest_error(shape) < _TUMBLE_ERROR):
            self.result = shape  # It needs no gyroscope, so it stands whatever is wrong with that.
        gap = norm(minus(self._axes.apply(shape.center), estimate.of(OFFSET)))
        is_contradicted = self.offered and gap > _TUMBLE_GAP * shape.radius
        if largest_error(shape) < _TUMBLE_ERROR and not is_contradicted:
            self._begin_from(shape, estimate, 0, 0)

    def correct(self, x: float, y: float, z: float) -> "tuple[float, ...]":
        """The corrected x, y, z in the sensor's own axes; unchanged while there is no result."""
        return self.result.correct(x, y, z) if self.result else (x, y, z)

    def problem(self) -> "str | None":
        """What stops it from learning, if anything does."""
        if self.wiring.problem:
            return self.wiring.message()
        if self.lagging:
            return (
                "The magnetometer lags the gyroscope by over %d ms: read them together, or "
                "filter them alike." % (1000 * _LONGEST_LAG)
            )
        return WRONG_FIELD if self.wrong_field else None

    @property
    def status(self) -> Status:
        """The state is "none", "offset", or "full" once the soft iron is known too."""
        result = self.result
        relearning = self.offered and self.error > _USABLE_ERROR
        disturbed = self.watch.disturbed_for > 0 or relearning
        if result is None:
            progress = _PROGRESS_WITH_OFFSET * min(_FIRST_ERROR / (self.error or 1), 1)
            message = "Walk about with the device, or turn and tilt it."
            if not self.seen:
                message = "No magnetometer readings have arrived."
            return Status("none", progress, self.problem() or message, disturbed)
        is_full = not result.is_round and max(map(max, result.matrix_error)) < _FULL_ERROR
        if relearning:
            message = "The offset has moved: keep moving, so that it can be learnt again."
        elif disturbed:
            message = DISTURBED
        elif self.open.direction:
            parts = list(map(abs, self._axes.undo(self.open.direction)))
            message = (
                "Calibrated for level use only: the offset along %s is not known. To learn it, "
                "tilt the device." % "xyz"[parts.index(max(parts))]
            )
        elif is_full:
            message = "Calibrated."
        else:
            message = "Calibrated. To refine the soft iron, turn the device every way."
        message = self.problem() or message
        if is_full:
            return Status("full", 1.0, message, disturbed)
        return Status("offset", _PROGRESS_WITH_OFFSET, message, disturbed)

    def restore(self, saved: "dict[str, Any]") -> None:
        saved["anchor"] = saved["anchor"] and FieldSample(**saved["anchor"])
        self.result = None
        super().restore(saved)
