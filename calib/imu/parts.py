"""`imu.gyro` and `imu.mag`: when the estimate has earned each a result, and its errors.

Rates are in rad/s, and offsets are shares of the field's strength.
"""

from math import sqrt

from calib import _loaded
from calib.base import INFINITY, Stateful, const
from calib.calibrator import check_result
from calib.imu.field import BIAS, LAG, OFFSET
from calib.imu.wiring import Wiring
from calib.numerics.vectors import ZERO, minus, times
from calib.sensors.results import GyroResult, arranged
from calib.sensors.sphere import clear_share, fits_field, iron_result
from calib.shapes import ShapeResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.calibrator import Status
    from calib.imu.steps import Steps
    from calib.imu.trial import Tracker
    from calib.imu.wiring import Axes
    from calib.numerics.vectors import Matrix, Vector
    from calib.sensors.bias_curve import BiasCurve

_OFFERED_BIAS = const(0.017)  # Its error, across all but the least known direction.
_MOVING_ERROR = const(0.005)  # What movement adds to a bias, and no averaging takes out.
_BIAS_LIKELIER = const(4)  # A gyroscope is seldom free of bias, so its evidence counts this much.
_MOST_BANDS = const(6)
_PER_DEGREE = const(1e-3)  # How far a bias may move for each °C, with no curve.

FEWEST_PAIRS = const(12)
_OFFERED_ERROR = const(0.08)  # The offset's, at which there is a result.
_RELENTING = const(0.5)  # The share by which that grows, as the early guesses stop mattering.
OPEN_ERROR = const(0.3)  # With more along one direction, the device only turns about that.
_OPEN_PAIRS = const(80)  # Before that is believed,
_LATER_PAIRS = const(200)  # and before the least known direction is no longer waited for.
# Part of the field's change goes with the movement, and never averages out. So this many pairs are
# worth half as many, up to the count that the estimate remembers.
_CORRELATED_PAIRS = const(550)
_REMEMBERED_PAIRS = const(2000)
LEAST_ERROR = const(0.004)  # What the model leaves out of any real sensor.
_SHEAR = const(0.03)
_CALM = const(0.07)  # With more noise than this, a first result waits for those pairs too.
# A sensor with no offset has been calibrated, and seldom has soft iron.
_IRON_UNLIKELIER = const(3)
_LONGEST_LAG = const(0.11)  # Seconds. A longer one is not modelled well.


def _evidence(values: "Vector", errors: "Vector") -> float:
    return sum([(value / error) ** 2 for value, error in zip(values, errors)])


class ImuGyroscope(Stateful):
    """Has `result`, `status` and `correct`.

    `rests` windows have shown the bias, and `noise` is a reading's scatter in them. `hidden` is the
    steady turn about each axis that they cannot rule out. The estimate's bias is that at
    `temperature`. `curve` and `gains` are made when there is something for them. `clock` is the
    part of the gains that is put down to the sampling rate, and left out of the result.
    """

    SAVED = "result rests noise hidden curve clock unfinished_gains"

    status: "Status"

    def __init__(self, unit: float) -> None:
        """`unit` is the rad/s of one unit of the readings."""
        self.unit, self.rests, self.noise, self.hidden = unit, 0, 0.0, ZERO
        self.result: GyroResult | None = None
        self.curve: BiasCurve | None = None
        self.gains: Any = None
        self.temperature: float | None = None
        self.clock = 1.0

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
        if not tracker.has_rested:
            errors = [error + min(2 * error, _MOVING_ERROR + error) for error in errors]
            bias = times(clear_share(_evidence(bias, errors) * _BIAS_LIKELIER), bias)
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

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """The corrected x, y, z; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)


def in_frame(axes: "Axes", matrix: "Matrix") -> "tuple[tuple[float, ...], ...]":
    """A symmetric matrix that acts in the sensor's axes, as it acts in the frame."""
    return tuple([arranged(axes, row) for row in zip(*[arranged(axes, row) for row in matrix])])


def sizes(values: "Vector") -> "tuple[float, ...]":
    return tuple(map(abs, values))


class ImuMagnetometer(Stateful):
    """Has `result`, `status` and `correct`, in the magnetometer's own axes.

    `seen` is whether there is one at all. `obstacle` is "lag" or "field" while that bars a result.
    """

    SAVED = "result seen wiring"

    status: "Status"

    def __init__(self, axes: "Axes", field: "float | None") -> None:
        self.axes, self._field, self.seen = axes, field, False
        self.result: ShapeResult | None = None
        self.wiring, self.obstacle, self.progress = Wiring(), "", 0.0

    def after_loading(self) -> None:
        check_result(self.result, ShapeResult, "a magnetometer")

    def offer(self, tracker: "Tracker") -> None:
        field, values, errors = tracker.field, tracker.estimate.values, tracker.estimate.errors
        strength, pairs = field.strength, field.noise.count
        if not strength:
            return
        widening = sqrt(1 + min(pairs, _REMEMBERED_PAIRS) / _CORRELATED_PAIRS)
        least, middle, most = times(1 / strength / strength, tracker.offset_variances)
        is_open = pairs > _OPEN_PAIRS and (
            widening * sqrt(most) > OPEN_ERROR or pairs > _LATER_PAIRS
        )
        error = sqrt(least + middle + most * (not is_open))
        error /= 1 + _RELENTING * min(pairs / _OPEN_PAIRS, 1)
        self.progress = min(_OFFERED_ERROR / error, 1)
        self.obstacle = "lag" if abs(values[LAG]) > _LONGEST_LAG + errors[LAG] else ""
        is_calm = field.noise.usual < _CALM * _CALM or pairs > _LATER_PAIRS
        is_ready = tracker.is_sure or (is_calm and pairs >= FEWEST_PAIRS and error < _OFFERED_ERROR)
        if self.obstacle or not (self.wiring.is_cleared and is_ready):
            return
        # Across an open direction, only a part of the field is seen, and the rest may be far more.
        if most < OPEN_ERROR * OPEN_ERROR and not fits_field(strength, self._field):
            self.obstacle = "field"
            return
        # Soft iron carries a share of the field along an open direction into the others.
        lasting = LEAST_ERROR + self.wiring.doubt / 2 + _SHEAR * min(sqrt(most), 1)
        center_error = [widening * error + lasting * strength for error in errors[OFFSET:]]
        share = clear_share(_evidence(field.offset, center_error))
        iron_share = clear_share(_evidence(values[:5], errors) / widening**2 / _IRON_UNLIKELIER)
        stretch = [max(share, iron_share) * value for value in values[:5]]
        result = iron_result(
            pairs,
            sqrt(field.noise.usual) * strength,
            strength,
            times(share, field.offset),
            center_error,
            stretch,
            errors,
        )
        own = self.axes[:]  # From the frame back to the sensor's axes.
        for at, (place, sign) in enumerate(self.axes):
            own[place] = at, sign
        result.center, result.matrix = arranged(own, result.center), in_frame(own, result.matrix)
        result.center_error = sizes(arranged(own, center_error))
        result.matrix_error = tuple(map(sizes, in_frame(own, result.matrix_error)))
        field.is_stale = most > OPEN_ERROR * OPEN_ERROR
        if field.is_stale or not tracker.is_sure:
            tracker.guess = strength * (1 + 2 * field.is_stale)  # An open axis hides part of it.
        self.result, tracker.is_sure = result, True

    def correct(self, x: float, y: float, z: float) -> "tuple[float, ...]":
        """The corrected x, y, z in the sensor's own axes; unchanged while there is no result."""
        return self.result.correct(x, y, z) if self.result else (x, y, z)
