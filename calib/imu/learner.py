"""Learns from an IMU's steps: it hands each to the parts that can use it, and runs the filter."""

from calib import _loaded
from calib.base import Stateful, const
from calib.imu.field import LAG, SCALE, Sample
from calib.imu.filter import NARROW_MOVEMENT, YOUNG, Tracker
from calib.imu.gravity import Gravity
from calib.imu.movement import ACCEL, GYRO, MAG, TURNING, Stillness, Stuck
from calib.imu.parts import ImuGyroscope, ImuMagnetometer
from calib.imu.steps import Steps
from calib.numerics import dot
from calib.numerics.vectors import ZERO, cross, joined, minus, plus, squared, times, unit
from calib.sensors.gravity_fit import GravityFit
from calib.sensors.results import arranged, parse_axes

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Vector

_MOST_POSES = const(10)  # Of the accelerometer. More would not fit 2 KB of saved state.
# rad/s. With no turn this fast, the unit may be too small by a factor of 57.
_REAL_TURN = const(0.35)
_FIRST_TURN = const(0.004)  # rad², to begin learning of the field.
_WRONG_SCALE = const(0.11)  # Beyond the usual. No sensor's gain or clock is so far off.
_AGREEING_WINDOWS = const(3)  # Before a bias from gravity alone.
_CLIPPED_MEMORY = const(30)  # Seconds.

# The duty cycle, in seconds. A pause in learning doubles for as long as batches teach little.
_LONG_REST = const(10)  # By then a pose is well measured.
_DRIFTING = const(9)  # Before a time update is worth its work.
_STALE = const(120)  # Before the errors must be widened, even with no new measurement.
_SHORTEST_PAUSE = const(25.0)
_LONGEST_PAUSE = const(400.0)
_AWAKE = const(9.0)  # Between pauses.
_WIDER = const(1.5)  # Movement so many times wider ends a pause, if all so far was narrow.
_ROUSING = const(10)  # What a second of disturbed movement takes off a pause.


class Learner(Stateful):
    """While it is `paused` or `resting`, for so many more seconds, steps are only watched.

    `pause` is how long the last pause was, `awake` the time since, and `elapsed` how long the
    estimate has had to drift. `clipped` is the recent share of the time. `is_changed` if the last
    step has changed the status.
    """

    SAVED = "tracker accel gyro mag gravity has_turned paused pause awake"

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
        self.paused = self.pause = self.awake = self.resting = 0.0
        self.elapsed = self.uptime = self.clipped = 0.0
        self.has_turned = self.is_changed = self._was_blind = False
        self._waking_width, self.stuck = 1.0, Stuck()
        self._last_gyro: Vector | None = None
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
        """True if the batch is due for the filter."""
        steps, tracker, shown = self.steps, self.tracker, self._shown()
        seconds = steps.length / steps.rate
        force = times(1 / steps.forces, steps.force) if steps.forces else None
        field = times(1 / steps.fields, (steps.mx, steps.my, steps.mz)) if steps.fields else None
        is_window = self._watch_movement(force, field, seconds)
        if GYRO in self.stuck.silenced:
            steps.is_whole = False
        if ACCEL in self.stuck.silenced:
            force = None
        if field and MAG not in self.stuck.silenced:
            self._watch_field(field, seconds)
        if steps.is_coarse:
            tracker.field.anchor = None
        else:
            self._learn_field(field)
            tracker.batch.seconds += seconds
        if not self.resting or self.gyro.gains:
            self._learn_gravity(force, seconds)
        if is_window:
            _loaded("calib.imu.resting").learn(self, self._was_blind)
            self._was_blind = False
        self._count_time(seconds)
        self._begin_step()
        self.is_changed = shown != self._shown()
        return tracker.is_due() or self.elapsed > _STALE

    def _shown(self) -> "tuple[Any, ...]":
        """What a step can change of the status."""
        return self.tracker.field.uneven_for > 0, self.stuck.axes, self.mag.seen

    def _watch_movement(
        self, force: "Vector | None", field: "Vector | None", seconds: float
    ) -> bool:
        """True if a quiet window is over."""
        steps, still = self.steps, self.stillness
        self.clipped += (steps.is_clipped - self.clipped) * min(seconds / _CLIPPED_MEMORY, 1)
        self.mag.seen = self.mag.seen or field is not None
        self.has_turned = self.has_turned or squared(steps.turn) > (_REAL_TURN * seconds) ** 2
        self.stuck.add(steps, still.seconds > 0)
        if GYRO in self.stuck.silenced or ACCEL in self.stuck.silenced:
            force = None  # A stuck sensor would look still.
        is_window = still.add(times(steps.unit / steps.length, steps.rates), force, field, seconds)
        if still.seconds:
            self.resting = max(self.resting - seconds, 0.0)
            self._was_blind = self._was_blind or steps.is_blind
        else:
            self.resting, self._was_blind = 0.0, steps.is_blind
        return is_window

    def _watch_field(self, mean: "Vector", seconds: float) -> None:
        steps, tracker, is_moving = self.steps, self.tracker, not self.stillness.seconds
        if is_moving:
            tracker.span.add(arranged(self.mag.axes, mean), seconds)
        if tracker.field.strength:
            follows = is_moving and not tracker.is_contested(of_offset=True)
            tracker.field.watch(arranged(self.mag.axes, steps.mag), seconds, follows)

    def _count_time(self, seconds: float) -> None:
        tracker = self.tracker
        self.elapsed += seconds
        self.uptime += seconds
        if squared(self.steps.turn) > TURNING:
            tracker.age += seconds
        if not self.paused:
            if not self.steps.is_coarse:
                self.awake += seconds
        elif tracker.basis == NARROW_MOVEMENT and tracker.width() > min(self._waking_width, 1):
            self.paused = 0.0
        else:
            is_roused = tracker.field.uneven_for > 0 and not self.stillness.seconds
            self.paused = max(self.paused - seconds * (_ROUSING if is_roused else 1), 0.0)

    def _is_idle(self) -> bool:
        """Whether no turn need be followed."""
        return self.paused > 0 and not (self.gyro.gains and self.gyro.gains.is_following())

    def _begin_step(self) -> None:
        is_idle, still_for = self._is_idle(), self.stillness.seconds
        self._last_gyro = self.steps.gyro
        self.steps.clear(
            is_coarse=is_idle or self.resting > 0 or self.steps.is_blind,
            is_idle=still_for > _LONG_REST or (is_idle and not still_for),
        )

    def _learn_field(self, mean: "Vector | None") -> None:
        steps, tracker, field = self.steps, self.tracker, self.tracker.field
        speeding = times(steps.unit, minus(steps.gyro, self._last_gyro or steps.gyro))
        lag = tracker.estimate.values[LAG]
        end = Sample(steps, arranged(self.mag.axes, mean), speeding, lag) if mean else None
        start = field.pair_with(end, steps)
        if MAG in self.stuck.silenced or not (start and end):
            return
        turn = joined(times(-1, start.turn), end.turn)
        self.mag.wiring.add(turn, start.reading, end.reading, field.bias_variance)
        if self.mag.wiring.is_mistaken():
            return
        if not field.strength and squared(turn) > _FIRST_TURN:
            tracker.begin_field(start.reading, end.reading, turn)
        if field.strength:
            field.add(tracker.batch, start, end, turn)
            if squared(turn) > TURNING:
                tracker.batch.pairs += 1

    def _learn_gravity(self, raw: "Vector | None", seconds: float) -> None:
        steps, gravity, accel, gains = self.steps, self.gravity, self.accel, self.gyro.gains
        if steps.is_too_fast:
            gravity.note_agreement(False)
        if not (raw and steps.is_whole) or (steps.is_coarse and self._is_idle()):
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
        """One round of the filter, and then of the check on the settings."""
        old, gyro = self.tracker, self.gyro
        has_turned = old.batch.pairs > 0
        warming = gyro.warm(old, self.temperature)
        if self.is_stale() or warming:
            old.predict(self.elapsed, warming)
            self.elapsed = 0.0
            yield
        self.tracker = yield from old.try_batch()
        yield from self._check_wiring(old)
        if self.tracker is not old:
            self.pause = 0.0
            if gyro.curve:
                gyro.curve.shift(times(1 / gyro.unit, minus(self.tracker.bias, old.bias)))
        self._consider_pausing(has_turned)
        self.after_loading()

    def _check_wiring(self, old: Tracker) -> "Slices[None]":
        """A new mistake, or a stuck sensor before any result, undoes what the field has taught."""
        tracker, wiring = self.tracker, self.mag.wiring
        was_mistaken, has_restarted = wiring.is_mistaken(), tracker is not old
        has_moved = has_restarted or tracker.is_contested(of_offset=True)
        if (wiring.is_cleared and has_moved) or old.has_outgrown():
            wiring.forget()
        yield from wiring.check(tracker)
        is_stuck = self.stuck.axes and self.stuck.axes[0] < ACCEL
        if wiring.is_mistaken() and not was_mistaken:
            self.tracker, self.mag.result = Tracker(), None
        elif is_stuck and old.field.strength and not old.is_sure:
            self.tracker = Tracker()
            wiring.forget()

    def _consider_pausing(self, has_turned: bool) -> None:
        tracker = self.tracker
        is_known = self.gyro.result and (tracker.is_sure or not self.mag.seen)
        if not (is_known and tracker.age > YOUNG and self.awake >= _AWAKE):
            return
        self._waking_width = _WIDER * tracker.width()
        if not tracker.alternative:
            if not tracker.has_learnt:
                self.pause = min(max(2 * self.pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            self.paused, self.awake = self.pause, 0.0
        elif has_turned and tracker.alternative.seconds > _AWAKE * 2 and tracker.width() < 0.5:
            # Narrow movement will settle nothing soon.
            self.paused, self.awake = _SHORTEST_PAUSE, 0.0

    def offer_results(self) -> "Slices[None]":
        tracker, gyro, mag = self.tracker, self.gyro, self.mag
        if gyro.gains and gyro.gains.is_due:
            yield from gyro.gains.solve()
        if tracker.is_news:
            tracker.is_news = False
            is_vouched = (
                mag.wiring.is_cleared
                if mag.seen and MAG not in self.stuck.silenced
                else self.gravity.noise.count >= _AGREEING_WINDOWS
            )
            yield from gyro.offer(
                tracker, is_vouched and self.has_turned and not self.is_mistaken(), self.steps
            )
            if mag.result or not self.scale_is_wrong():
                mag.offer(tracker)
        if self.accel.is_due:
            yield
            yield from self.accel.solve()
        if self.is_mistaken() and not self.accel.is_firm():  # Its windows turned wrongly.
            self.accel.forget_movement()
        self.after_loading()

    def is_stale(self) -> bool:
        return self.elapsed > _DRIFTING

    def gravity_disagrees(self) -> bool:
        gains = self.gyro.gains
        return 2 * self.gravity.disagreement > 1 or bool(gains and gains.is_absurd())

    def scale_is_wrong(self) -> bool:
        return self.tracker.basis != NARROW_MOVEMENT and self.tracker.scale_excess() > _WRONG_SCALE

    def is_mistaken(self) -> bool:
        return self.mag.wiring.is_mistaken() or self.gravity_disagrees() or self.scale_is_wrong()
