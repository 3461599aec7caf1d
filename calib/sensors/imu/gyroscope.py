"""`imu.gyro`: the bias at rest and while moving, and the gains from turns between rests.

Rates are in rad/s. The limits were tuned on half of the recorded walks.
"""

from math import sqrt

from calib.numerics import INFINITY
from calib.numerics.linear import as_tuples, dot, eigen
from calib.numerics.rotation import IDENTITY, ZERO, minus, norm, plus_times, squared, times
from calib.numerics.stateful import Stateful
from calib.results.inertial import GyroResult
from calib.results.status import Status
from calib.sensors.gyroscope import GyroCalibrator
from calib.sensors.imu import gravity_pairs
from calib.sensors.imu.parameters import BIAS, BIAS_SD, SCALE
from calib.sensors.imu.shift import ShiftDetector
from calib.sensors.imu.turn_gains import TurnGains

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.kalman import Estimate
    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices
    from calib.sensors.imu.motion import Motion

_WANDER = 1e-4  # In the root of a second: 0.3 °/s in an hour, as with unknown warming.
_PER_DEGREE, _TEMPERATURE_STEP = 1e-3, 0.5  # For each °C with no curve; and the °C that count.
_START_DOUBT = 0.01  # How far a bias may be from `start`'s, as it is from one power-on to the next.
_REST_WANDER = 1e-4  # Between one window at rest and the next.
_REST_TAILS = 100  # Student's degrees of freedom: a rest is no outlier.
_FAR_ERRORS = 5  # A rest this many errors from the estimate replaces it.
# What movement adds to any estimate, and no averaging takes out; and more, as a share of the rate.
_MOVING_ERROR, _MOVING_ERROR_SHARE, _SPEED_MEMORY = 0.005, 0.003, 10  # The last is in seconds.
# Gravity alone finds the bias about the vertical from slight tilts, whose errors go with the
# movement. This many windows are worth half as many, up to the count that is remembered.
_CORRELATED_WINDOWS, _REMEMBERED = 4, 60
_USUAL_BIAS = 0.05  # Such an estimate is drawn towards what was known, as for a bias of this size.
_OFFERED_ERROR = 0.012  # Across all but the least known direction.
_OPEN_ERROR = 0.02  # With more, an axis is named as not known.
_REAL_TURN = 0.35  # With no turn this fast, the unit may be too small by a factor of 57.
_WRONG_SCALE, _WRONG_SCALE_ERRORS = 0.3, 3  # A scale off by more than their sum is a mistake.

# A bias that jumps is noticed by gravity alone, since a disturbed field looks just like one.
_SHIFT_KEPT = 0.9  # Of the evidence, for each window.
_SHIFT_CHI_SQUARED, _LEAST_SHIFT = 14, 0.04

_GRAVITY_NOISE, _GRAVITY_TAILS = 0.02, 2.5  # Radians at least, and Student's degrees of freedom.
_GRAVITY_CAP = 4  # Variances: the most that one window counts as, in the noise.
_GRAVITY_MEMORY = 6  # Windows, or turns between rests.
# Where the field has settled the bias, gravity's own errors would only disturb it. It is then
# learnt from only while the bias's variance, in (rad/s)², is over this share of its own.
_GRAVITY_LEVERAGE = 0.1
_WILD_GRAVITY = 0.45  # Radians from where the gyroscope puts it.
_AGREEING_WINDOWS = 3  # Before a bias from gravity alone.
_CLIPPED_MEMORY, _OFTEN_CLIPPED = 30, 0.1  # Seconds, and the share of them.
_PROGRESS_WITH_BIAS = 0.8


class ImuGyroscope(Stateful):
    """Has `result`, `status` and `correct`. `rests` is a `GyroCalibrator` on the same readings.

    `disagreement` is the recent share of gravity's directions that were far from where the
    gyroscope put them, and `gravity_variance` their usual squared miss. `clipped` is the recent
    share of the time at the end of the range, and `speed` the recent rate while moving.
    """

    def __init__(self, rate: float, unit: float, start: "GyroResult | None") -> None:
        """`unit` is the rad/s of one unit of the readings."""
        self._unit = unit
        self.rests = GyroCalibrator(rate, auto_solve=False, start=start)
        self.result = start
        self.gains = TurnGains()
        if start and start.has_gains:
            self.gains.put(start.matrix, start.matrix_error)
        self.temperature: float | None = None  # At which the estimate's bias holds.
        self.has_turned = False
        self.clipped = self.speed = 0.0
        self._forget()

    def _forget(self) -> None:
        self.gravity, self.shifts = gravity_pairs.GravityWindows(), ShiftDetector(BIAS)
        self.windows = 0  # Of gravity, that were learnt from.
        self.disagreement = self.gravity_variance = 0.0
        self.wrong_scale = False
        self.offered = False  # Whether movement has earned a result.

    def restart(self, estimate: "Estimate") -> None:
        """Begin again, with a new estimate, from what the rests have shown."""
        self._forget()
        known = self.result = self.rests.result
        if known:
            bias = times(self._unit, known.bias_at(self.temperature))
            estimate.put(BIAS, bias, [_START_DOUBT] * 3)

    def bias_error(self, estimate: "Estimate") -> "float | None":
        return sqrt(abs(estimate.variance(BIAS)) / 3) if self.result else None

    def is_resting(self) -> bool:
        return self.rests.is_resting()

    def learn_rest(self, estimate: "Estimate") -> float:
        """Take the window that `rests` has just learnt. Returns how far the bias moved."""
        rests, unit = self.rests, self._unit
        rate = times(unit, rests.latest.rate)
        miss = minus(rate, estimate.of(BIAS))
        variance = rests.noise.of_mean(rests.window_length) / 3 * unit * unit + _REST_WANDER**2
        if squared(miss) > _FAR_ERRORS**2 * (estimate.variance(BIAS) / 3 + variance):
            estimate.put(BIAS, rate, [sqrt(variance)] * 3)
        elif rests.solve_due:  # As a rest goes on, that is ever less often.
            estimate.update(miss, dict(zip(BIAS, IDENTITY)), variance, _REST_TAILS)
        return norm(miss)

    def wander(self, estimate: "Estimate", motion: "Motion", celsius: "float | None") -> None:
        """Let the bias move with time, and with temperature."""
        variance, old = _WANDER * _WANDER * motion.seconds, self.temperature
        if celsius is not None and (old is None or abs(celsius - old) > _TEMPERATURE_STEP):
            self.temperature, curve = celsius, self.rests.result
            if curve and curve.follows_temperature:
                change = minus(curve.bias_at(celsius), curve.bias_at(old))
                estimate.shift(BIAS, times(self._unit, change))
            if old is not None and not (curve and curve.covers(celsius)):
                variance += (_PER_DEGREE * (celsius - old)) ** 2
        estimate.loosen(BIAS, variance, BIAS_SD * BIAS_SD)
        self.clipped += (motion.clipped - self.clipped) * motion.seconds / _CLIPPED_MEMORY
        if motion.moved:
            speed = sqrt(motion.squared_angle) / motion.seconds
            self.has_turned = self.has_turned or speed > _REAL_TURN
            self.speed += (speed - self.speed) * motion.seconds / _SPEED_MEMORY

    def learn_gravity(
        self, estimate: "Estimate", motion: "Motion", has_field: bool
    ) -> "Slices[None]":
        if not motion.is_whole:
            self.gravity = gravity_pairs.GravityWindows()
            return
        gravity = self.gravity
        if not (gravity.seconds or gravity.previous):
            gravity.bias = estimate.of(BIAS)
        gravity.add(motion)
        gravity.follow(estimate.of(BIAS))
        if not gravity.is_complete():
            return
        moved, scattered, pair = gravity.moved, gravity.is_scattered(), gravity.close()
        if scattered or pair:
            self.note_agreement(bool(pair and norm(pair.change) < _WILD_GRAVITY))
        if pair and moved:
            yield from self._learn_pair(estimate, pair, has_field)
            gravity.follow(estimate.of(BIAS))

    def _learn_pair(
        self, estimate: "Estimate", pair: gravity_pairs.GravityPair, has_field: bool
    ) -> "Slices[None]":
        variance = max(_GRAVITY_NOISE * _GRAVITY_NOISE, self.gravity_variance)
        residual = pair.residual(estimate.values[SCALE])
        surprise = squared(residual) / variance
        if not has_field or estimate.variance(BIAS) > _GRAVITY_LEVERAGE * variance:
            yield
            surprise, _ = estimate.update(residual, pair.slopes, variance, _GRAVITY_TAILS)
        seen = variance * min(surprise / 2, _GRAVITY_CAP)  # A direction has two dimensions.
        self.gravity_variance += (seen - self.gravity_variance) / _GRAVITY_MEMORY
        self.windows += 1
        self.shifts.add(residual, [pair.slopes[index] for index in BIAS], variance, _SHIFT_KEPT)
        self.shifts.reopen_if_moved(estimate, _SHIFT_CHI_SQUARED, _LEAST_SHIFT)

    def note_agreement(self, agrees: bool) -> None:
        self.disagreement += ((not agrees) - self.disagreement) / _GRAVITY_MEMORY

    def is_mistaken(self) -> bool:
        """Whether gravity shows that the gyroscope's unit, rate or axes are wrong."""
        return 2 * self.disagreement > 1 or self.wrong_scale or self.gains.is_absurd()

    def solve(
        self, estimate: "Estimate", likely: "Estimate", has_field: bool, is_checked: bool
    ) -> None:
        """Bring `result` up to date, from the estimate as it is and `with_likely_scale`.

        `is_checked` is whether the field vouches for the unit.
        """
        result = self.rests.result
        limit = _WRONG_SCALE + _WRONG_SCALE_ERRORS * estimate.errors((SCALE,))[0]
        self.wrong_scale = not has_field and abs(estimate.values[SCALE]) > limit
        is_vouched = (
            is_checked if has_field else self.has_turned and self.windows >= _AGREEING_WINDOWS
        )
        if self.is_mistaken() or not is_vouched:
            self.offered = False
        elif not self.offered:
            least, middle, _ = eigen(estimate.block(BIAS))[0]
            self.offered = least + middle < _OFFERED_ERROR**2
        if self.offered and not (result and self.is_resting()):
            result = self._moving_result(likely, result, has_field)
        if result and self.gains.is_determined():
            matrix, errors = as_tuples(self.gains.matrix()), as_tuples(self.gains.errors())
            result = result.replaced(matrix=matrix, matrix_error=errors)
        self.result = result

    def _from_gravity_alone(self, estimate: "Estimate", known: "Vector") -> "tuple[Vector, Vector]":
        """The bias and its errors, with little trust in the direction that is least known."""
        widening = 1 + min(self.windows, _REMEMBERED) / _CORRELATED_WINDOWS
        variances, directions = eigen(estimate.block(BIAS))
        bias, doubt = estimate.of(BIAS), min(widening * abs(variances[-1]), BIAS_SD * BIAS_SD)
        along = dot(directions[-1], minus(bias, known)) * doubt / (doubt + _USUAL_BIAS**2)
        errors = [
            sqrt(min(widening * error * error, BIAS_SD * BIAS_SD) + (along * part) ** 2)
            for error, part in zip(estimate.errors(BIAS), directions[-1])
        ]
        return plus_times(bias, -along, directions[-1]), errors

    def _moving_result(
        self, estimate: "Estimate", at_rest: "GyroResult | None", has_field: bool
    ) -> GyroResult:
        unit, known = self._unit, at_rest.bias_at(self.temperature) if at_rest else ZERO
        bias: Vector = estimate.of(BIAS)
        errors: Vector = estimate.errors(BIAS)
        if not has_field:
            bias, errors = self._from_gravity_alone(estimate, times(unit, known))
        bias, errors = times(1 / unit, bias), times(1 / unit, errors)
        floor = (_MOVING_ERROR + _MOVING_ERROR_SHARE * self.speed) / unit
        if at_rest is None:
            return GyroResult(
                count=self.windows,
                residual_sd=INFINITY,
                bias=tuple(bias),
                bias_error=tuple(sqrt(error * error + floor * floor) for error in errors),
                coefficients=tuple((value,) for value in bias),
                temperatures=(self.temperature or 0.0,) * 3,
            )
        # A rest is far surer than movement, so a change that movement could fake is left out.
        change = minus(bias, known)
        believed = squared(change) / (squared(change) + 3 * floor * floor)
        return at_rest.moved_to(
            [value + believed * part for value, part in zip(known, change)],
            [
                sqrt(error * error + min(abs(part), floor) ** 2)
                for error, part in zip(errors, change)
            ],
            self.temperature,
        )

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """The corrected x, y, z; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    def problem(self) -> "str | None":
        """What stops it from learning, or spoils its readings, if anything does."""
        if self.is_mistaken():
            return (
                "Gravity does not turn as the gyroscope says: check gyro_unit and rate, and that "
                "the accelerometer has the gyroscope's axes."
            )
        if self.clipped > _OFTEN_CLIPPED:
            return "The gyroscope is often clipped at the end of its range: choose a wider range."
        return None

    @property
    def status(self) -> Status:
        """The state is "none", "bias", or "full" once it follows temperature or has its gains."""
        result, problem = self.result, self.problem()
        if result is None:
            message = "Keep the device still for a few seconds, or walk about with it."
            if not self.has_turned:
                message += " If it is turning already, check gyro_unit."
            rests = self.rests.status
            if self.rests.wrapped_axis is not None:
                message = rests.message
            return Status("none", rests.progress, problem or message)
        status = self.rests.status
        # A bias that has moved is followed here, while the rests still wait to believe it.
        if self.rests.result is None or (self.offered and status.disturbed):
            status = Status("bias", 1.0, "Calibrated.")
        worst = max(result.bias_error)
        if self.offered and worst * self._unit > _OPEN_ERROR:
            status.progress = _PROGRESS_WITH_BIAS
            status.message = (
                "Calibrated, but for the bias about %s. To learn that, tilt the device or keep "
                "it still." % "xyz"[result.bias_error.index(worst)]
            )
        if result.has_gains:
            status.state = "full"
        status.message = problem or status.message
        return status
