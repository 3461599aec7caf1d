"""A gyroscope's bias, and how it changes with temperature, learnt at rest."""

from calib.numerics import EPSILON
from calib.numerics.linear import combine, difference, dot
from calib.numerics.scalars import check_positive, resolution
from calib.numerics.wrapping import NEAR_SEAM, WRAPPED, is_below_power_of_two
from calib.results.inertial import GyroResult
from calib.results.status import Status
from calib.sensors.base import Calibrator, check_start
from calib.sensors.bias_curve import BiasCurve, Rest
from calib.sensors.noise_floor import NoiseFloor
from calib.sensors.readings import is_reading
from calib.sensors.window import Window, WindowSummary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Variances here are summed over the three axes. The limits were tuned on simulated warm-ups
# and on the recorded temperature sweep.
_SHORTEST_WINDOW = 16  # Readings. Otherwise a window is one second.
_QUIET_WINDOWS = 3  # That agree, in one rest or several. The middle one is learnt from.
_THERMAL_SHARE = 0.002  # Of the squared bias: how far, squared, one °C may move it.
_ROUNDING = 16 * EPSILON  # Of a window's mean.
# Two steady means differ, squared, by under this share of the noise, plus this many times the
# variance of one. A rest may be as far from a known bias.
_STEADY_WANDER, _STEADY_CHANCE = 0.1, 14
_HYSTERESIS = 0.15  # Of the whole change of bias with temperature, from one rest to the next.
_PATIENCE = 60  # Seconds of steady rate before a new bias is believed.
_DRIFTING = 4  # Times that squared limit: how far such a rate may stray from its own mean.
_WIDEST_SENSOR = 60000  # Counts. No gyroscope's zero is above this.
_SPAN_OVER_START = 0.7  # Of its range of temperature: a curve with this much replaces `start`'s.
_PROGRESS_PER_QUIET_WINDOW, _PROGRESS_AT_ONE_TEMPERATURE = 0.1, 0.6


def _squared_gap(a: Rest, b: Rest) -> float:
    gap = difference(a.rate, b.rate)
    return dot(gap, gap)


def _span(result: GyroResult) -> float:
    low, _, high = result.temperatures
    return high - low


def _wrapped_axis(window: WindowSummary) -> "int | None":
    """An axis whose small negative counts were read as unsigned."""
    least = min(window.lowest)
    for axis in range(3) if least >= 0 else ():
        top = window.lowest[axis] + window.ranges[axis]
        if is_below_power_of_two(top) and (top > _WIDEST_SENSOR or least < NEAR_SEAM * top):
            return axis if top == int(top) else None
    return None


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
        self.noise = NoiseFloor(self.options["rate"])
        self.pending = Rest([0.0] * 3, 0.0)  # The last quiet window: trusted once the next agrees.
        self.latest = Rest([0.0] * 3, 0.0)  # The last window learnt from.
        self.suspect = Rest([0.0] * 3, 0.0)  # The mean of the unexpected ones.
        # Quiet windows that agree; those of them in a row; and those at an unexpected rate.
        self.quiet = self.in_a_row = self.unexpected = 0
        self.has_temperature = False
        self.temperature = 0.0  # Of the last window.
        self.wrapped_axis: int | None = None

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a window that was learnt from."""
        if moving:
            if self.window.count:
                self.window = Window()
            self.quiet = self.in_a_row = 0
            self.noise.interrupt()
            return False
        if not (is_reading(x, y, z) or self._is_true_zero(x, y, z)):
            return self._skip()
        self.window.add(x, y, z, temperature)
        if self.noise.trial:
            self.window.add_products()
        if self.window.count < self.window_length:
            return False
        summary, self.window = WindowSummary(self.window), Window()
        return self.learn_window(summary)

    def _is_true_zero(self, x: float, y: float, z: float) -> bool:
        """A coarse sensor with no bias reads zero, and so does a sleeping logger."""
        if x or y or z:
            return False
        if not self.window.count:
            return self.quiet > 0 and max(map(abs, self.pending.rate)) < self.noise.count
        gap = self.window.gap(0, 0, 0)
        return gap <= 2 * (self.noise.count or resolution(gap))

    def learn_window(self, window: WindowSummary) -> bool:
        """Learn from one window of readings. True if the last quiet one proved to be a rest."""
        previous, current = self.pending, Rest(window.means, self._temperature_of(window))
        before, self.temperature = Rest(current.rate, self.temperature), current.temperature
        # A ramp's variance is a twelfth of its squared height.
        variance, ramp = sum(window.variances), self._warming(before, current) / 12
        variance = max(variance - ramp, min(variance, window.step_variance))
        self.wrapped_axis, noise = _wrapped_axis(window), self.noise.variance or 0
        if self.wrapped_axis is not None or not self.noise.is_quiet(
            window, variance, self.curve.windows()
        ):
            self.in_a_row = 0
            return False
        if self.curve.bands and 2 * (self.noise.variance or 0) < noise:
            self._trade_up(current, noise)
        self.pending = current
        steady = self.quiet and self._is_near(current, previous)
        self.quiet = min(self.quiet + 1, _QUIET_WINDOWS) if steady else 1
        self.in_a_row = min(self.in_a_row + 1, self.quiet)
        if self.quiet < _QUIET_WINDOWS or self.noise.trial or not self._is_expected(previous):
            return False
        self.latest = previous
        self.curve.add(previous)
        self._request_solve()
        return True

    def _trade_up(self, calm: Rest, old_noise: float) -> None:
        """What passed for rest was vibration. A calm mean within it is the bias, but surer."""
        nearest = self.curve.nearest(calm.temperature)
        if _squared_gap(nearest, calm) < old_noise:
            self.curve.shift(difference(calm.rate, nearest.rate))

    def _temperature_of(self, window: WindowSummary) -> float:
        if window.temperature is None:
            return self.temperature
        if not self.has_temperature:
            self.has_temperature, self.temperature = True, window.temperature
            for rest in self.curve.bands + [self.pending, self.latest, self.suspect]:
                rest.temperature = window.temperature
        return window.temperature

    def _warming(self, known: Rest, other: Rest) -> float:
        """How far, squared, the change of temperature between two rests may have moved the bias."""
        per_degree = (self.noise.variance or 0) + _THERMAL_SHARE * dot(known.rate, known.rate)
        return (known.temperature - other.temperature) ** 2 * per_degree

    def _is_near(self, known: Rest, other: Rest, widening: float = 1) -> bool:
        noise = self.noise
        limit = _STEADY_WANDER * (noise.variance or 0) + dot(known.rate, known.rate) * _ROUNDING**2
        limit += _STEADY_CHANCE * noise.of_mean(self.window_length)
        return _squared_gap(known, other) <= widening * limit + self._warming(known, other)

    def _is_expected(self, rest: Rest) -> bool:
        """Whether a steady rate is near a bias known for its temperature, or has outlasted it."""
        if not self.curve.bands:
            return True
        predicted = nearest = self.curve.nearest(rest.temperature)
        if self.result:
            change = difference(*map(self.result.bias_at, (rest.temperature, nearest.temperature)))
            predicted = Rest(combine((1, 1), (nearest.rate, change)), nearest.temperature)
        # A bias is not the same while cooling as while warming, but it gets there gradually.
        share = 1 if self._is_near(self.latest, rest) else _HYSTERESIS
        is_lagging = _squared_gap(predicted, rest) < share * share * self.curve.squared_span()
        if is_lagging or self._is_near(predicted, rest) or self._is_near(nearest, rest):
            rest.scatter = _squared_gap(predicted, rest)
        elif self._has_lasted(rest):
            self.curve.shift(difference(rest.rate, predicted.rate))
        else:
            return False
        self.unexpected = 0
        return True

    def _has_lasted(self, rest: Rest) -> bool:
        if self.unexpected and self._is_near(self.suspect, rest, _DRIFTING):
            self.suspect.absorb(rest)
            self.unexpected += 1
        else:
            self.suspect, self.unexpected = rest.copy(), 1
        return bool(self.unexpected * self.window_length >= _PATIENCE * self.options["rate"])

    def solve(self) -> "GyroResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def _solve(self) -> None:
        if not self.curve.bands:
            return
        noise = self.noise
        result = self.curve.fit(
            self.latest.temperature,
            (noise.variance or 0) / 3,
            noise.of_mean(self.window_length) / 3,
            noise.rounding(),
        )
        start = self.options["start"]
        if start and _span(result) < _SPAN_OVER_START * _span(start):
            # The start's curve covers more temperatures, so these rests only set its level.
            temperature = self.latest.temperature if self.has_temperature else None
            result = start.moved_to(result.bias, result.bias_error, temperature)
        elif start:
            result = result.replaced(matrix=start.matrix, matrix_error=start.matrix_error)
        self.result = result

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        if self.wrapped_axis not in (None, 0, 1, 2):
            raise ValueError("wrapped_axis is out of range")

    def is_resting(self) -> bool:
        """Whether the last window was learnt from."""
        return self.in_a_row == _QUIET_WINDOWS and not (self.unexpected or self.noise.trial)

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """The corrected x, y, z; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    @property
    def status(self) -> Status:
        """The state is "none", "bias", or "full" once the bias follows temperature."""
        status = self._progress()
        if self.wrapped_axis is not None:
            status.message = WRAPPED % "xyz"[self.wrapped_axis]
        elif self.unexpected:
            status.disturbed = True
            status.message = (
                "The rate is steady, but is not the known bias. If the device is at rest, keep it "
                "so for a minute."
            )
        return status

    def _progress(self) -> Status:
        if self.result is None:
            progress = self.quiet * _PROGRESS_PER_QUIET_WINDOW
            return Status("none", progress, "Keep the device still for a few seconds.")
        if self.result.follows_temperature:
            return Status("full", 1.0, "Calibrated.")
        if self.has_temperature:
            message = (
                "Calibrated at one temperature. To learn how the bias changes with temperature, "
                "let the device rest while it is warmer or colder."
            )
            return Status("bias", _PROGRESS_AT_ONE_TEMPERATURE, message)
        return Status("bias", 1.0, "Calibrated.")
