"""A gyroscope's bias, and how it changes with temperature, learnt at rest."""

from math import sqrt

from calib.numerics import EPSILON
from calib.numerics.linear import difference, dot
from calib.numerics.scalars import check_positive
from calib.results.inertial import GyroResult
from calib.results.status import Status
from calib.sensors.base import Calibrator, check_start
from calib.sensors.bias_curve import BiasCurve, Rest
from calib.sensors.readings import is_reading, is_temperature
from calib.sensors.window import Window

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.sensors.window import WindowSummary

# Variances here are summed over the three axes. The limits were tuned on simulated warm-ups
# and on the recorded temperature sweep.
_SHORTEST_WINDOW = 16  # Readings. Otherwise a window is one second.
_QUIET_WINDOWS = 3  # In a row. The middle one is learnt from.
_LEAST_ROUGHNESS = 0.15  # The steps' variance over the scatter's: 1 for noise, near 0 for movement.
_NOISIER = 2.5  # Times the noise: a window with more variance is moving.
_FAR_CALMER = 9  # Times: after three windows this much calmer, the old noise was vibration.
_NOISE_MEMORY = 16  # Windows.
_NOISE_CREEP = 1.0002  # For each noisier window: an hour of them doubles the noise.
_THERMAL_SHARE = 0.002  # Of the squared bias: how far, squared, one °C may move it.
_ROUNDING = 16 * EPSILON  # Of a window's mean.
# Two steady means differ, squared, by under this share of the noise, plus this over the readings.
_STEADY_WANDER, _STEADY_CHANCE = 0.1, 30
_EXPECTED_GAP = 4  # Times the noise: how far, squared, a rest may be from a known bias.
_PATIENCE = 60  # Windows of steady rate before a new bias is believed.
_SPAN_OVER_START = 0.7  # Of its range of temperature: a curve with this much replaces `start`'s.
_PROGRESS_PER_QUIET_WINDOW, _PROGRESS_AT_ONE_TEMPERATURE = 0.1, 0.6


def _squared_gap(a: Rest, b: Rest) -> float:
    gap = difference(a.rate, b.rate)
    return dot(gap, gap)


def _span(result: GyroResult) -> float:
    low, _, high = result.temperatures
    return high - low


def _thermal_allowance(known: Rest, other: Rest, noise: float) -> float:
    """How far, squared, the change of temperature between two rests may have moved the bias."""
    per_degree = noise + _THERMAL_SHARE * dot(known.rate, known.rate)
    return (known.temperature - other.temperature) ** 2 * per_degree


class GyroCalibrator(Calibrator):
    """Learns the bias whenever the readings scatter no more than the sensor's own noise.

    `rate` is in Hz; the readings may be in any unit. A gyroscope alone cannot tell a
    steady turn from a bias: pass `moving=True` when anything else knows of movement.
    Each range of temperature counts once, however long the device stays in it.
    """

    result: "GyroResult | None"

    def __init__(
        self, rate: float, auto_solve: bool = True, start: "GyroResult | None" = None
    ) -> None:
        check_start(start, GyroResult, "a gyroscope")
        check_positive("rate", rate)
        self.window_length = max(_SHORTEST_WINDOW, round(rate))
        super().__init__(rate=rate, auto_solve=auto_solve, start=start)

    def reset(self) -> None:
        super().reset()
        self.window, self.curve = Window(), BiasCurve()
        self.noise: float | None = None  # The variance at rest.
        self.pending = Rest([0.0] * 3, 0.0)  # The last window: trusted once the next agrees.
        self.latest = Rest([0.0] * 3, 0.0)  # The last window learnt from.
        # Windows in a row that were quiet; steady at an unexpected rate; and far calmer than noise.
        self.quiet = self.unexpected = self.calmer = 0
        self.has_temperature = False

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a window that was learnt from."""
        if moving:
            if self.window.count:
                self.window = Window()
            self.quiet = self.unexpected = 0
            return False
        if not (is_reading(x, y, z) and is_temperature(temperature)):
            return self._skip()
        self.window.add(x, y, z, temperature)
        if self.window.count < self.window_length:
            return False
        summary, self.window = self.window.summary(), Window()
        return self.learn_window(summary)

    def learn_window(self, window: "WindowSummary") -> bool:
        """Learn from one window of readings. True if the one before it proved to be a rest."""
        previous, temperature = self.pending, window.temperature
        if temperature is not None and not self.has_temperature:
            for rest in self.curve.bands + [self.pending, self.latest]:
                rest.temperature = temperature
            self.has_temperature = True
        current = Rest(window.means, previous.temperature if temperature is None else temperature)
        self.pending = current
        warming = _thermal_allowance(current, previous, self.noise or 0)
        # A ramp's variance is a twelfth of its squared height.
        variance, steps = sum(window.variances), window.step_variance
        if not self._is_quiet(max(variance - warming / 12, min(variance, steps)), steps):
            self.quiet = self.unexpected = 0
            return False
        noise = (self.noise or 0) + dot(current.rate, current.rate) * _ROUNDING**2
        allowed = noise * (_STEADY_WANDER + _STEADY_CHANCE / self.window_length) + warming
        steady = _squared_gap(current, previous) <= allowed
        self.quiet = min(self.quiet + 1, _QUIET_WINDOWS) if steady else 1
        if self.quiet < _QUIET_WINDOWS or not self._is_expected(previous, noise):
            return False
        self.latest = previous
        self.curve.add(previous)
        self._request_solve()
        return True

    def _is_quiet(self, variance: float, steps: float) -> bool:
        """Whether a window scatters like the sensor's noise, which is learnt along the way."""
        # With no scatter at all, a sensor that had some is stuck, or clipped on every axis.
        if steps < _LEAST_ROUGHNESS * variance or (self.noise and not variance):
            return False
        self.calmer = self.calmer + 1 if _FAR_CALMER * variance < (self.noise or 0) else 0
        if self.noise is None or self.calmer == _QUIET_WINDOWS:
            # What passed for rest until now was vibration.
            self.noise, self.curve.bands, self.quiet = variance, [], 0
            self.result = self.options["start"]
        if variance > _NOISIER * self.noise:
            # The sensor itself may have grown noisier.
            self.noise = self.noise * _NOISE_CREEP or variance
            return False
        if not self.calmer:
            self.noise += (variance - self.noise) / _NOISE_MEMORY
        return not self.calmer

    def _is_expected(self, rest: Rest, noise: float) -> bool:
        """Whether a steady rate is near a bias known for its temperature, or has outlasted it."""
        if not self.curve.bands:
            return True
        predicted = nearest = self.curve.nearest(rest.temperature)
        if self.result:
            predicted = Rest(self.result.bias_at(rest.temperature), nearest.temperature)
        for known in (self.latest, nearest, predicted):
            allowed = _EXPECTED_GAP * noise + _thermal_allowance(known, rest, noise)
            if _squared_gap(rest, known) <= allowed:
                break
        else:
            self.unexpected += 1
            if self.unexpected < min(_PATIENCE, self.curve.windows()):
                return False
            self.curve.shift(difference(rest.rate, predicted.rate))
        self.unexpected = 0
        return True

    def solve(self) -> "GyroResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def _solve(self) -> None:
        if not self.curve.bands:
            return
        noise_sd = sqrt((self.noise or 0) / 3)
        result = self.curve.fit(self.latest.temperature, noise_sd, self.window_length)
        start = self.options["start"]
        if start and _span(result) < _SPAN_OVER_START * _span(start):
            # The start's curve covers more temperatures, so these rests only set its level.
            temperature = self.latest.temperature if self.has_temperature else None
            result = start.moved_to(result.bias, result.bias_error, temperature)
        elif start:
            result = result.replaced(matrix=start.matrix, matrix_error=start.matrix_error)
        self.result = result

    def is_resting(self) -> bool:
        """Whether the last window was learnt from."""
        return self.quiet == _QUIET_WINDOWS and not self.unexpected

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """The corrected x, y, z; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    @property
    def status(self) -> Status:
        """The state is "none", "bias", or "full" once the bias follows temperature."""
        if self.result is None:
            progress = self.quiet * _PROGRESS_PER_QUIET_WINDOW
            return Status("none", progress, "Keep the device still for a few seconds.")
        disturbed = self.unexpected > 0
        if self.result.follows_temperature:
            return Status("full", 1.0, "Calibrated.", disturbed)
        if self.has_temperature:
            message = (
                "Calibrated at one temperature. To learn how the bias changes with temperature, "
                "let the device rest while it is warmer or colder."
            )
            return Status("bias", _PROGRESS_AT_ONE_TEMPERATURE, message, disturbed)
        return Status("bias", 1.0, "Calibrated.", disturbed)
