"""Learns from an IMU's steps: it hands each to the parts that can use it, and solves their rows."""

from calib import _loaded
from calib.base import Stateful, const
from calib.imu.field import LAG, SCALE, TURNING, Sample
from calib.imu.gravity import Gravity
from calib.imu.parts import ImuGyroscope, ImuMagnetometer
from calib.imu.steps import Steps
from calib.imu.stillness import Stillness
from calib.imu.trial import NARROW, YOUNG, Tracker
from calib.numerics import dot
from calib.numerics.vectors import ZERO, cross, joined, minus, plus, squared, times, unit
from calib.sensors.gravity_fit import GravityFit
from calib.sensors.results import arranged, parse_axes

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Vector

_MOST_POSES = const(10)  # Of the accelerometer, on trial. More would not fit 2 KB of saved state.
# rad/s. With no turn this fast, the unit may be too small by a factor of 57.
_REAL_TURN = const(0.35)
_FIRST_TURN = const(0.004)  # rad², to begin learning of the field.
# An offset from narrow movement may be far out. If the strength then creeps by this share, the
# estimate is young again.
_CREEP = const(0.1)
_AGREEING_WINDOWS = const(3)  # Before a bias from gravity alone.
_STUCK_STEPS = const(15)  # Of movement, through which an axis keeps one value.
_NEVER_VARIED = const(-1 << 28)  # A count of those for an axis that may simply have no noise.

# These are in seconds.
_LONG_REST = const(10)  # By then a pose is well measured.
_WANDERING = const(9)  # Before it is worth allowing for drift.
_STALE = const(120)  # Before the errors must be widened for it, even with no new rows.
# Between batches, once they teach little. It doubles while that lasts.
_SHORTEST_DOZE = const(25.0)
_LONGEST_DOZE = const(400.0)
_AWAKE = const(9.0)  # Between dozes.
_ROUSING = const(10)  # What a second of disturbed movement takes off a doze.
_CLIPPED_MEMORY = const(30)


class Learner(Stateful):
    """While it is `dozing` or `resting`, for so many more seconds, steps are only watched.

    Once awake, `dozing` counts on below zero. `doze` is how long the last doze was, and `elapsed`
    how long the estimate has had to drift. `clipped` is the recent share of the time. `stuck` has
    the frozen axes of the gyroscope and the magnetometer, from 0 to 5. `is_changed` if the last
    step has changed the status.
    """

    SAVED = "tracker accel gyro mag gravity has_turned dozing doze"

    def __init__(self, options: "dict[str, Any]", gyro_unit: float) -> None:
        """`gyro_unit` is the rad/s of one unit of the gyroscope's readings."""
        start, gravity = options["start"], options["gravity"]
        accel = start and start.accel
        gravity = accel.radius if accel and gravity == 1 else gravity
        self.steps = Steps(options["rate"], gyro_unit, options["counts"])
        self.gravity = Gravity()
        self.tracker = Tracker()
        self.accel, self.stillness = GravityFit(gravity, accel, _MOST_POSES), Stillness(gravity)
        self.gyro = ImuGyroscope(gyro_unit)
        self.mag = ImuMagnetometer(parse_axes(options["mag_axes"]), options["field"])
        self.temperature: float | None = None
        self.dozing = self.doze = self.resting = self.elapsed = self.uptime = self.clipped = 0.0
        self.has_turned = self.is_changed = self._was_blind = False
        self._last_gyro, self._repeats = ZERO, [_NEVER_VARIED] * 6
        self._latest: Vector = ()
        self.stuck: list[int] = []
        if start:
            _loaded("calib.imu.start").begin_from(self, start)
        self.after_loading()

    def after_loading(self) -> None:
        steps, gyro, accel = self.steps, self.gyro, self.accel.result
        steps.bias = times(1 / steps.unit, self.tracker.bias)
        steps.center = accel.center if accel else ZERO
        if gyro.gains:
            steps.gains = gyro.gains.matrix()
        elif gyro.result and gyro.result.has_gains:
            steps.gains = [times(gyro.clock, row) for row in gyro.result.matrix]
        # Gains take the place of the scale, so that they are all that a result needs.
        scale = 0 if steps.gains else self.tracker.estimate.values[SCALE]
        steps.turn_unit = steps.unit / steps.rate * (1 + scale)

    def learn_step(self) -> bool:
        """True if the batch is due for its trial."""
        steps, tracker, still, gains = self.steps, self.tracker, self.stillness, self.gyro.gains
        seconds = steps.length / steps.rate
        shown = (tracker.field.uneven_for > 0, self.stuck, self.mag.seen)
        force = times(1 / steps.forces, steps.force) if steps.forces else None
        field = times(1 / steps.fields, (steps.mx, steps.my, steps.mz)) if steps.fields else None
        is_turning = squared(steps.turn) > TURNING
        self.clipped += (steps.is_clipped - self.clipped) * min(seconds / _CLIPPED_MEMORY, 1)
        self.elapsed, self.uptime = self.elapsed + seconds, self.uptime + seconds
        self.mag.seen = self.mag.seen or field is not None
        is_window = still.add(times(steps.unit / steps.length, steps.rates), force, field, seconds)
        self.resting = (self.resting - seconds) * (still.seconds > 0)
        self._was_blind = steps.is_blind or (self._was_blind and still.seconds > 0)
        if not (still.seconds or steps.is_blind):
            self._note_stuck_axes(is_turning)
        if field and tracker.field.strength and not self.stuck:
            follows = not still.seconds and not tracker.is_doubted(True)
            tracker.field.watch(arranged(self.mag.axes, steps.mag), seconds, follows)
        if steps.is_coarse:
            tracker.field.anchor = None
        else:
            self._learn_field(field)
            tracker.batch.seconds += seconds
        if not self.resting > 0 or gains:
            self._learn_gravity(force, seconds)
        if is_window:
            _loaded("calib.imu.resting").learn(self, self._was_blind)
            self._was_blind = False
        self.has_turned = self.has_turned or squared(steps.turn) > (_REAL_TURN * seconds) ** 2
        tracker.age += seconds * is_turning
        is_uneven = tracker.field.uneven_for > 0
        if self.dozing > 0 or not steps.is_coarse:
            self.dozing = max(
                self.dozing - seconds * (_ROUSING if is_uneven and not still.seconds else 1),
                -_AWAKE,
            )
        result = self.dozing > 0 and tracker.spread < NARROW and self.mag.result
        if result and abs(tracker.field.strength / result.radius - 1) > _CREEP:
            self.dozing = self.doze = tracker.age = 0.0
        is_idle = self.dozing > 0 and not (gains and gains.is_following())
        steps.clear(
            is_idle or self.resting > 0 or steps.is_blind,
            still.seconds > _LONG_REST or (is_idle and not still.seconds),
        )
        self.is_changed = shown != (is_uneven, self.stuck, self.mag.seen)
        return tracker.is_due() or self.elapsed > _STALE

    def _note_stuck_axes(self, is_turning: bool) -> None:
        steps, repeats, before = self.steps, self._repeats, self._latest
        latest = self._latest = steps.gyro + steps.mag
        same = [new == old for new, old in zip(latest, before or latest)]
        if before and is_turning and sum(same[3:]) > 1:  # No turn leaves two axes as they were.
            repeats[3:] = [max(count, 0) for count in repeats[3:]]
        for axis in range(6 if steps.has_mag else 3):
            repeats[axis] = (repeats[axis] + (axis < 3 or is_turning)) * same[axis]
        self.stuck = [axis for axis in range(6) if repeats[axis] > _STUCK_STEPS]
        if self.stuck and self.stuck[0] < 3:
            steps.is_whole = False

    def _learn_field(self, mean: "Vector | None") -> None:
        steps, tracker, field = self.steps, self.tracker, self.tracker.field
        speeding = times(steps.unit, minus(steps.gyro, self._last_gyro))
        self._last_gyro = steps.gyro
        lag = tracker.estimate.values[LAG]
        end = Sample(steps, arranged(self.mag.axes, mean), speeding, lag) if mean else None
        start = field.pair_with(end, steps)
        if self.stuck or not (start and end):
            return
        turn = joined(times(-1, start.turn), end.turn)
        self.mag.wiring.add(turn, start.reading, end.reading, field.bias_variance)
        if self.mag.wiring.is_mistaken():
            return
        if not field.strength and squared(turn) > _FIRST_TURN:
            tracker.begin_field(start.reading, end.reading, turn)
        if field.strength:
            mean = field.add(tracker.batch, start, end, turn)
            if squared(turn) > TURNING:
                tracker.batch.note(mean)

    def _learn_gravity(self, raw: "Vector | None", seconds: float) -> None:
        steps, gravity, accel, gains = self.steps, self.gravity, self.accel, self.gyro.gains
        if steps.is_too_fast:
            gravity.note_agreement(False)
        is_followed = not (steps.is_coarse and self.dozing > 0) or (gains and gains.is_following())
        if not (raw and steps.is_whole and is_followed):
            gravity.start_again()
            if gains:
                gains.start_from(None)
            return
        mean = accel.correct(raw[0], raw[1], raw[2], self.temperature)
        force = times(1 / accel.gravity, plus(mean, steps.swing, 1 / steps.forces))
        up, row, frame = gravity.up(), [], gravity.frame
        if up:
            up = unit(plus(up, cross(up, steps.turn), 0.5))
            row = accel.row(raw, up, self.temperature)
            row[-1] += accel.gravity - dot(mean, up)  # The window's length will take its place.
        is_over = gravity.add(force, steps.turn, seconds, self.tracker.bias, row)
        if gains:
            gains.follow(frame, gravity.frame, steps.turn, seconds)
        if is_over:
            gravity.close(
                self.tracker.batch, self.tracker.bias, self.tracker.field.bias_variance, accel
            )

    def try_batch(self) -> "Slices[None]":
        tracker, gyro, wiring = self.tracker, self.gyro, self.mag.wiring
        was_mistaken, batch = wiring.is_mistaken(), tracker.batch
        warming = gyro.warm(tracker, self.temperature)
        if self.is_stale() or warming:
            elapsed, self.elapsed = self.elapsed, 0.0
            yield from tracker.wander(elapsed, warming)
        self.tracker = yield from tracker.try_batch()
        if wiring.is_cleared and (self.tracker is not tracker or tracker.is_doubted(True)):
            wiring.forget()
        yield from wiring.check(tracker.field.strength)
        if wiring.is_mistaken() and not was_mistaken:  # What the pairs have taught is wrong.
            self.tracker, self.mag.result = Tracker(), None
        if self.stuck and self.tracker.field.strength and not self.tracker.is_sure:
            self.tracker = Tracker()  # Likewise.
            wiring.forget()
        if self.tracker is not tracker:
            self.doze = 0.0
            if gyro.curve:
                gyro.curve.shift(times(1 / gyro.unit, minus(self.tracker.bias, tracker.bias)))
        is_known = (
            self.tracker.age > YOUNG and gyro.result and (tracker.is_sure or not self.mag.seen)
        )
        if is_known and self.dozing <= -_AWAKE:
            if not (tracker.rival or tracker.has_learnt):
                self.doze = min(max(2 * self.doze, _SHORTEST_DOZE), _LONGEST_DOZE)
            self.dozing = self.doze
            if tracker.rival:  # Narrow movement will settle nothing soon.
                self.dozing = _SHORTEST_DOZE * (batch.spread() < NARROW and batch.pairs > 0)
        self.after_loading()

    def offer_results(self) -> "Slices[None]":
        tracker, gyro, mag = self.tracker, self.gyro, self.mag
        if gyro.gains and gyro.gains.is_due:
            yield from gyro.gains.solve()
        if tracker.is_news:
            tracker.is_news = False
            is_vouched = (
                mag.wiring.is_cleared
                if mag.seen and not self.stuck
                else self.gravity.noise.count >= _AGREEING_WINDOWS
            )
            yield from gyro.offer(
                tracker, is_vouched and self.has_turned and not self.is_mistaken(), self.steps
            )
            mag.offer(tracker)
        if self.accel.is_due:
            yield
            yield from self.accel.solve()
        if self.is_mistaken() and not self.accel.is_firm():  # Its windows turned wrongly.
            self.accel.forget_movement()
        self.after_loading()

    def is_stale(self) -> bool:
        return self.elapsed > _WANDERING

    def gravity_disagrees(self) -> bool:
        gains = self.gyro.gains
        return 2 * self.gravity.disagreement > 1 or bool(gains and gains.is_absurd())

    def is_mistaken(self) -> bool:
        return self.mag.wiring.is_mistaken() or self.gravity_disagrees()
