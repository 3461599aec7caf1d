"""An accelerometer's calibration, from the length of gravity. Lengths here are in g."""

from math import sqrt

from calib import _loaded
from calib.base import INFINITY, Stateful, const
from calib.calibrator import Status, check_result
from calib.numerics import dot
from calib.numerics.regression import student_weight
from calib.numerics.vectors import ZERO, plus, times
from calib.sensors.results import AccelResult, correct_by_result
from calib.sensors.sphere import CENTER, RADIUS, SLOPE, Sphere, clear_share, soft_iron_matrix

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Vector

# Standard deviations before any reading, from common parts.
_GAIN_SD = const(0.015)
_CROSS_SD = const(0.007)
_RADIUS_SD = const(0.018)
_OFFSET_SD = const(0.03)
_SLOPE_SD = const(0.001)  # For each °C.
_KNOWN_CROSS = const(0.003)  # With a larger error, the cross-axis terms are left out.
_LEAST_SPAN = const(2)  # °C. Poses closer than this are at one temperature.
_FOLLOWED = const(0.75)  # Of the span seen: how far from its middle the slope is followed.
_MOVING_ERROR = const(0.0059)  # What any movement adds to a length,
_LASTING_ERROR = const(0.0015)  # and what no averaging takes out.
_TAILS = const(4)  # Student's degrees of freedom.
_FAR_OFF = const(9)  # Variances.
_FEWEST_WINDOWS = const(4)
_WITHOUT_CROSS_TERMS = const(0.9)  # The progress.


class GravityFit(Stateful):
    """Has `result`, `status` and `correct`. It learns from `rests`, and from `windows` of movement.

    With a `start`, the sphere is fitted to what that leaves to correct. `temperatures` are the
    first, the lowest and the highest, in °C, or empty before there is one.
    """

    SAVED = "result sphere rests windows temperatures"

    def __init__(self, gravity: float, start: "AccelResult | None", most_poses: int) -> None:
        self.gravity, self.start, self.result = gravity, start, start
        self.sphere, self.windows, self._most_poses = self.new_sphere(), 0, most_poses
        self.rests: Any = None
        self.temperatures: list[float] | None = None
        self.is_due = False
        self._refined: Any = start and _loaded("calib.sensors.start").refined

    def new_sphere(self, widening: float = 1) -> Sphere:
        gravity = self.gravity
        sphere = Sphere([_GAIN_SD * widening] * 2 + [_CROSS_SD] * 3 + [_SLOPE_SD * gravity] * 7)
        sds = [_RADIUS_SD * widening * gravity] + [_OFFSET_SD * widening * gravity] * 3
        sphere.put(RADIUS, (gravity, 0, 0, 0), sds)
        return sphere

    def new_rests(self) -> "Any":
        return _loaded("calib.sensors.rests").Rests(self._most_poses)  # It may walk for long first.

    def new_temperatures(self) -> "list[float]":
        return [0.0] * 3

    def after_loading(self) -> None:
        check_result(self.result, AccelResult, "an accelerometer")

    def _above_first(self, celsius: "float | None") -> float:
        if celsius is None:
            return 0.0
        first, low, high = self.temperatures or (celsius,) * 3
        if not low < celsius < high:
            self.temperatures = [first, min(low, celsius), max(high, celsius)]
        return celsius - first

    def _from_start(self, reading: "Vector", celsius: "float | None") -> "Vector":
        start = self.start
        return start.correct(reading[0], reading[1], reading[2], celsius) if start else reading

    def learn_rest(self, reading: "Vector", celsius: "float | None") -> None:
        """Take the mean of about a second at rest."""
        if self.rests is None:
            self.rests = self.new_rests()
        if self.start:
            reading = self._from_start(reading, celsius)
        if self.rests.take(self, reading, self._above_first(celsius)):
            self.is_due = True

    def row(self, reading: "Vector", up: "Vector", celsius: "float | None") -> "list[float]":
        """For a reading's part along the unit `up`: the Jacobian, then the prior's residual."""
        sphere = self.sphere
        jacobian, residual = sphere.row(
            self._from_start(reading, celsius), self._above_first(celsius), up
        )
        return jacobian + [residual - dot(sphere.moved(), jacobian)]

    def learn_movement(self, row: "list[float]", variance: float) -> None:
        """Take the mean row of some seconds, as far as it adds to what movement has shown."""
        sphere, unit = self.sphere, self.gravity * self.gravity
        predicted = sphere.prediction_variance(row) / unit
        variance += _MOVING_ERROR * _MOVING_ERROR
        residual = (row[-1] + dot(sphere.moved(), row)) / self.gravity
        # `gravity` may be only a rough value.
        if not self.windows and residual * residual > _FAR_OFF * predicted:
            for index in range(RADIUS, SLOPE):
                sphere.older.add_process_noise(
                    index, unit * residual * residual / (1 if index == RADIUS else _FAR_OFF)
                )
            predicted += residual * residual
        weight = student_weight(residual * residual / (variance + predicted), 1, _TAILS) / variance
        weight *= 1 - _LASTING_ERROR * _LASTING_ERROR / predicted
        self.windows += 1
        self.is_due = self.is_due or weight > 0 or not self.result
        if weight > 0:
            sphere.older.add_row(row, row[-1], weight / unit)

    def forget_movement(self) -> None:
        if self.windows:
            self.sphere, self.windows, self.result = self.new_sphere(), 0, self.start

    def solve(self) -> "Slices[None]":
        self.is_due = False
        if self.rests and self.rests.recent:
            yield from self.rests.solve(self)
        else:
            yield from self.sphere.solve(self.sphere.older.copy())
        yield
        if self.is_firm() or self.windows >= _FEWEST_WINDOWS:
            self.result = self.fitted()
            if self.start:
                self.result = self._refined(self.start, self.result)

    def is_firm(self) -> bool:
        """Whether rests have fixed every offset and gain."""
        return bool(self.rests and self.rests.is_firm)

    def has_cross_terms(self) -> bool:
        return self.is_firm() and max(self.sphere.errors[2:RADIUS]) < _KNOWN_CROSS

    def _center_variance(self, sphere: Sphere, axis: int, temperature: float) -> float:
        jacobian = [0.0] * len(sphere.values)
        jacobian[CENTER + axis], jacobian[SLOPE + axis] = 1, temperature
        return sphere.prediction_variance(jacobian)

    def center_errors(self, sphere: Sphere) -> "tuple[float, ...]":
        """At the middle of the temperatures seen."""
        first, low, high = self.temperatures or ZERO
        middle = (low + high) / 2 - first
        return tuple([sqrt(self._center_variance(sphere, axis, middle)) for axis in range(3)])

    def _drop_unclear_slopes(self, values: "list[float]") -> None:
        """Each offset keeps its value at the temperature where it is best known."""
        for axis in range(3):
            slope, error = values[SLOPE + axis], self.sphere.errors[SLOPE + axis]
            colder, warmer = [self._center_variance(self.sphere, axis, by) for by in (-1, 1)]
            dropped = slope * (1 - clear_share(2 * (slope / error) ** 2))
            values[SLOPE + axis] -= dropped
            values[CENTER + axis] += dropped * (colder - warmer) / (4 * error * error)

    def fitted(self) -> AccelResult:
        values, rests = list(self.sphere.values), self.rests
        first, low, high = self.temperatures or ZERO
        middle = (low + high) / 2
        followed = _FOLLOWED * (high - low) if high - low > _LEAST_SPAN else 0.0
        if not self.has_cross_terms():
            values[2:RADIUS] = [0.0] * 3
        if high > low:
            self._drop_unclear_slopes(values)
        if not self.is_firm():
            values[RADIUS] -= self.gravity
            share = clear_share(self.sphere.evidence(values))
            values = [share * value for value in values]
            values[RADIUS] += self.gravity
        return AccelResult(
            count=self.windows + (rests.count() if rests else 0),
            residual_sd=rests.residual_sd(self.sphere) if rests else INFINITY,
            center=plus(values[CENTER:], values[SLOPE:], middle - first),
            center_error=self.center_errors(self.sphere),
            radius=float(self.gravity),
            matrix=tuple(
                [times(self.gravity / values[RADIUS], row) for row in soft_iron_matrix(values)]
            ),
            temperature_slope=tuple(values[SLOPE:]) if followed else ZERO,
            temperatures=(middle - followed, middle, middle + followed),
        )

    correct = correct_by_result

    @property
    def status(self) -> Status:
        """The state is "none", "gains" (offsets and gains) or "full" (cross-axis terms too)."""
        status = Status(
            "none", 0.0, "Rest the device for a few seconds in each of many poses.", need="poses"
        )
        if self.has_cross_terms() or (self.start and self.start.matrix[0][1]):
            status = Status("full", 1.0, "Calibrated.")
        elif self.result:
            advice = "To refine the accelerometer, rest the device in tilted poses."
            status = Status("gains", _WITHOUT_CROSS_TERMS, advice)
        if self.rests:
            self.rests.explain(self, status)
        return status
