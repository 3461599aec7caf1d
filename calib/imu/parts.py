"""`imu.gyro` and `imu.mag`: when the estimate has earned each a result, and its errors.

Rates are in rad/s, and offsets are shares of the field's strength.
"""

from math import sqrt

from calib import _loaded
from calib.base import INFINITY, Stateful, const
from calib.calibrator import check_result
from calib.imu.field import BIAS, LAG, OFFSET
from calib.imu.filter import NARROW_ERROR, NARROW_MOVEMENT
from calib.imu.wiring import Wiring
from calib.numerics.vectors import ZERO, minus, squared, times
from calib.sensors.results import GyroResult, arranged, correct_by_result
from calib.sensors.sphere import clear_share, ellipsoid_result, fits_field
from calib.shapes import ShapeResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.calibrator import Status
    from calib.imu.filter import Tracker
    from calib.imu.steps import Steps
    from calib.numerics.vectors import Matrix, Vector
    from calib.sensors.bias_curve import BiasCurve

    Axes = list[tuple[int, int]]

# The gyroscope's result. Tuned on the phone walks and the other bodies.
_OFFERED_BIAS = const(0.017)  # Its error, across all but the least known direction.
_MOVING_ERROR = const(0.005)  # What movement adds to a bias, and no averaging takes out.
_BIAS_LIKELIER = const(4)  # A gyroscope is seldom free of bias, so its evidence counts this much.
_MOST_BANDS = const(6)
_PER_DEGREE = const(1e-3)  # How far a bias may move for each °C, with no curve.

# The magnetometer's result. Tuned on the phone walks.
FEWEST_PAIRS = const(12)
_OFFERED_ERROR = const(0.08)  # The offset's, at which there is a result.
_RELENTING = const(0.5)  # The share by which that grows, as the early guesses stop mattering.
UNOBSERVABLE_ERROR = const(0.3)  # With more along one direction, the device only turns about that.
_UNOBSERVABLE_PAIRS = const(80)  # Before that is believed.
_LATER_PAIRS = const(200)  # Before the least known direction is no longer waited for.
# Part of the field's change goes with the movement, and never averages out. So this many pairs are
# worth half as many, up to the count that the estimate remembers.
_CORRELATED_PAIRS = const(550)
_REMEMBERED_PAIRS = const(2000)
LEAST_ERROR = const(0.004)  # What the model leaves out of any real sensor.
_SHEAR = const(0.03)  # The share of an unobservable error that soft iron spreads to other axes.
_HIDDEN_STRENGTH = const(3)  # How much stronger the field may be than the part that is seen.
_LONGEST_LAG = const(0.11)  # Seconds. A longer one is not modelled well.


def _evidence(values: "Vector", errors: "Vector") -> float:
    return sum([(value / error) ** 2 for value, error in zip(values, errors)])


class Shrinkage(Stateful):
    """The `share` of an estimate that goes into a result, so that a good sensor is left alone.

    Only a smaller `variance` can lower it, since time without evidence must not move a result.
    """

    SAVED = "share variance"

    def __init__(self) -> None:
        self.share = self.variance = 0.0

    def revise(self, share: float, errors: "Vector") -> float:
        if share >= self.share or squared(errors) < self.variance:
            self.share, self.variance = share, squared(errors)
        return self.share


class ImuGyroscope(Stateful):
    """Has `result`, `status` and `correct`.

    `rests` windows have shown the bias, and `noise` is a reading's scatter in them. `hidden` is the
    steady turn about each axis that they cannot rule out. The estimate's bias is that at
    `temperature`. `curve` and `gains` are made when there is something for them. `clock` is the
    part of the gains that is put down to the sampling rate, and left out of the result.
    """

    SAVED = "result rests noise hidden curve clock unfinished_gains shrinkage"

    status: "Status"

    def __init__(self, unit: float) -> None:
        """`unit` is the rad/s of one unit of the readings."""
        self.unit, self.rests, self.noise, self.hidden = unit, 0, 0.0, ZERO
        self.result: GyroResult | None = None
        self.curve: BiasCurve | None = None
        self.gains: Any = None
        self.temperature: float | None = None
        self.clock, self.shrinkage = 1.0, Shrinkage()

    def new_curve(self) -> "Any":
        return _loaded("calib.sensors.bias_curve").BiasCurve(_MOST_BANDS)

    def new_unfinished_gains(self) -> "Any":
        return _loaded("calib.imu.gains").Gains(self.result, self.clock)

    @property
    def unfinished_gains(self) -> "Any":
        """Once they are in the result, they begin again from that, and need not be saved."""
        return None if self.result and self.result.has_gains else self.gains

    @unfinished_gains.setter
    def unfinished_gains(self, gains: "Any") -> None:
        self.gains = gains

    def after_loading(self) -> None:
        check_result(self.result, GyroResult, "a gyroscope")

    def warm(self, tracker: "Tracker", celsius: "float | None") -> float:
        """Move the bias along its curve. Returns the variance of what that leaves unknown."""
        result, old, self.temperature = self.result, self.temperature, celsius
        if celsius is None or not result:
            return 0.0
        for axis, change in enumerate(minus(result.bias_at(celsius), result.bias_at(old))):
            tracker.estimate.values[BIAS + axis] += change * self.unit
        low, _, high = result.temperatures
        return 0.0 if old is None or low < celsius < high else (_PER_DEGREE * (celsius - old)) ** 2

    def offer(self, tracker: "Tracker", is_vouched: bool, steps: "Steps") -> "Slices[None]":
        """`is_vouched` is whether another sensor has borne out its turns."""
        result, (least, middle, _), celsius = self.result, tracker.bias_variances, self.temperature
        if not (
            (is_vouched or tracker.has_rested) and least + middle < _OFFERED_BIAS * _OFFERED_BIAS
        ):
            return
        bias, errors = tracker.bias, list(tracker.estimate.errors[BIAS:OFFSET])
        share = 1.0
        if not tracker.has_rested:
            errors = [error + min(2 * error, _MOVING_ERROR + error) for error in errors]
            share = clear_share(_evidence(bias, errors) * _BIAS_LIKELIER)
        bias = times(self.shrinkage.revise(share, errors), bias)
        errors = [
            error + min(hidden, abs(value))
            for error, hidden, value in zip(errors, self.hidden, bias)
        ]
        if not result:
            result = GyroResult(
                count=0,
                residual_sd=INFINITY,
                bias=ZERO,
                bias_error=ZERO,
                coefficients=((0.0,),) * 3,
                temperatures=(celsius or 0.0,) * 3,
            )
        if self.curve and self.curve.is_due:
            noise = self.noise * self.noise
            result = yield from self.curve.fit(result, celsius, noise, noise / steps.rate)
        result = result.moved_to(times(1 / self.unit, bias), times(1 / self.unit, errors), celsius)
        result.count, result.residual_sd = self.rests, self.noise or result.residual_sd
        if self.gains:
            self.clock = self.gains.put_into(result, steps.is_timed) or self.clock
        self.result = result

    correct = correct_by_result


def in_frame(axes: "Axes", matrix: "Matrix") -> "tuple[tuple[float, ...], ...]":
    """A symmetric matrix that acts in the sensor's axes, as it acts in the frame."""
    return tuple([arranged(axes, row) for row in zip(*[arranged(axes, row) for row in matrix])])


def sizes(values: "Vector") -> "tuple[float, ...]":
    return tuple(map(abs, values))


class ImuMagnetometer(Stateful):
    """Has `result`, `status` and `correct`, in the magnetometer's own axes.

    `seen` is whether there is one at all. `obstacle` is "lag" or "field" while that bars a result.
    """

    SAVED = "result seen wiring shrinkage"

    status: "Status"

    def __init__(self, axes: "Axes", field: "float | None") -> None:
        self.axes, self._field, self.seen = axes, field, False
        self.result: ShapeResult | None = None
        self.wiring, self.shrinkage = Wiring(), Shrinkage()
        self.obstacle, self.progress = "", 0.0

    def after_loading(self) -> None:
        check_result(self.result, ShapeResult, "a magnetometer")

    def offer(self, tracker: "Tracker") -> None:
        field = tracker.field
        if not field.strength:
            return
        variances = times(1 / field.strength / field.strength, tracker.offset_variances)
        widening = sqrt(1 + min(field.noise.count, _REMEMBERED_PAIRS) / _CORRELATED_PAIRS)
        if not self._is_earned(tracker, variances, widening):
            return
        # Across an unobservable direction only a part of the field is seen, however strong it is.
        is_partial = variances[2] > UNOBSERVABLE_ERROR * UNOBSERVABLE_ERROR
        if not (is_partial or fits_field(field.strength, self._field)):
            self.obstacle = "field"
            return
        if not tracker.is_sure:
            self.shrinkage = Shrinkage()
        self.result = self._fitted(tracker, sqrt(variances[2]), widening)
        if is_partial:
            tracker.guess = _HIDDEN_STRENGTH * field.strength
        elif not tracker.is_sure:
            tracker.guess = field.strength
        field.is_stale, tracker.is_sure = is_partial, True

    def _is_earned(self, tracker: "Tracker", variances: "Vector", widening: float) -> bool:
        pairs, estimate = tracker.field.noise.count, tracker.estimate
        least, middle, most = variances
        is_unobservable = pairs > _LATER_PAIRS or (
            pairs > _UNOBSERVABLE_PAIRS and widening * sqrt(most) > UNOBSERVABLE_ERROR
        )
        error = sqrt(least + middle + (0 if is_unobservable else most))
        error /= 1 + _RELENTING * min(pairs / _UNOBSERVABLE_PAIRS, 1)
        self.progress = min(_OFFERED_ERROR / error, 1)
        is_late = abs(estimate.values[LAG]) > _LONGEST_LAG + estimate.errors[LAG]
        self.obstacle = "lag" if is_late and tracker.basis != NARROW_MOVEMENT else ""
        is_close = pairs >= FEWEST_PAIRS and error < _OFFERED_ERROR
        return self.wiring.is_cleared and not is_late and (tracker.is_sure or is_close)

    def _fitted(self, tracker: "Tracker", worst_error: float, widening: float) -> ShapeResult:
        field, values, errors = tracker.field, tracker.estimate.values, tracker.estimate.errors
        strength = field.strength
        # Soft iron carries a share of the field along an unobservable direction into the others.
        lasting = LEAST_ERROR + _SHEAR * min(worst_error, 1)
        center_error = [widening * error + lasting * strength for error in errors[OFFSET:]]
        share = clear_share(_evidence(field.offset, center_error))
        share = self.shrinkage.revise(share, center_error)
        # What may be wrong with the model widens the error, but is no reason to prefer zero.
        lasting = tracker.scale_excess() / 2
        if tracker.basis == NARROW_MOVEMENT:
            lasting += NARROW_ERROR
        center_error = [error + lasting * strength for error in center_error]
        iron_share = clear_share(_evidence(values[:5], errors) / widening**2)
        result = ellipsoid_result(
            field.noise.count,
            sqrt(field.noise.usual) * strength,
            strength,
            times(share, field.offset),
            center_error,
            [max(share, iron_share) * value for value in values[:5]],
            errors,
        )
        own = self.axes[:]  # From the frame back to the sensor's axes.
        for at, (place, sign) in enumerate(self.axes):
            own[place] = at, sign
        result.center, result.matrix = arranged(own, result.center), in_frame(own, result.matrix)
        result.center_error = sizes(arranged(own, center_error))
        result.matrix_error = tuple(map(sizes, in_frame(own, result.matrix_error)))
        return result

    def correct(self, x: float, y: float, z: float) -> "tuple[float, ...]":
        """The corrected x, y, z in the sensor's own axes; unchanged while there is no result."""
        return self.result.correct(x, y, z) if self.result else (x, y, z)
