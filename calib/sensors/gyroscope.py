"""A gyroscope's bias, and how it changes with temperature, learnt at rest."""

from calib.numerics import EPSILON
from calib.numerics.rotation import minus, plus, squared
from calib.numerics.scalars import FOREIGN_NUMBERS, check_positive, plain, resolution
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

    from calib.numerics.slices import Slices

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
_SOLVED_SHARE = 0.25  # Of a band's windows: this many new ones are worth a solve.
_PROGRESS_PER_QUIET_WINDOW, _PROGRESS_AT_ONE_TEMPERATURE = 0.1, 0.6


def _squared_gap(a: Rest, b: Rest) -> float:
    return squared(minus(a.rate, b.rate))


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
        self.window, self.curve = Window(textured=True), BiasCurve()
        self.noise = NoiseFloor(self.options["rate"])
        self.pending = Rest([0.0] * 3, 0.0)  # The last quiet window: trusted once the next agrees.
        self.latest = Rest([0.0] * 3, 0.0)  # The last window learnt from.
        self.suspect = Rest([0.0] * 3, 0.0)  # The mean of the unexpected ones.
        # Quiet windows that agree; those of them in a row; and those at an unexpected rate.
        self.quiet = self.in_a_row = self.unexpected = 0
        self.unsolved = 0  # Windows learnt from since the last solve.
        self.has_temperature = False
        self.temperature = 0.0  # Of the last window.
        self.wrapped_axis: int | None = None

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a window that was learnt from."""
        if FOREIGN_NUMBERS:
            x, y, z, temperature = plain(x), plain(y), plain(z), plain(temperature)
        learnt = False
        if moving:
            self.interrupt()
        elif is_reading(x, y, z) or self._is_true_zero(x, y, z):
            window = self.window
            window.add(x, y, z)
            if temperature is not None:
                window.add_temperature(temperature)
            if window.count >= self.window_length:
                learnt = self.learn_window(WindowSummary(window))
        else:
            self._skip()
        if self.solve_due and self._auto_solve:
            self.step()
        return learnt

    def interrupt(self) -> None:
        """The device is moving."""
        if self.window.count or not self.window.texture:
            self.window = Window(textured=True)
        self.quiet = 0
        self._end_rest()
        self.noise.interrupt()

    def _end_rest(self) -> None:
        self.in_a_row = 0
        if self.unsolved:
            self._request_solve()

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
        current = Rest(window.means, self._temperature_of(window))
        if self._is_quiet(window, current):
            learnt = self._learn_quiet(current)
        else:
            learnt = False
            self._end_rest()
        self.temperature = current.temperature
        # Texture is needed to find a rest, but not to see that it goes on.
        goes_on = self.is_resting() and self.noise.is_plain() and all(window.variances)
        self.window = Window(textured=not goes_on)
        return learnt

    def _is_quiet(self, window: WindowSummary, current: Rest) -> bool:
        if not window.is_textured:
            return self.noise.is_unchanged(window)
        # A ramp's variance is a twelfth of its squared height.
        ramp = self._warming(Rest(current.rate, self.temperature), current) / 12
        variance = sum(window.variances)
        variance = max(variance - ramp, min(variance, window.step_variance))
        self.wrapped_axis, noise = _wrapped_axis(window), self.noise.variance or 0
        if self.wrapped_axis is not None or not self.noise.is_quiet(
            window, variance, self.curve.windows()
        ):
            return False
        if self.curve.bands and 2 * (self.noise.variance or 0) < noise:
            self._trade_up(current, noise)
        return True

    def _learn_quiet(self, current: Rest) -> bool:
        previous, self.pending = self.pending, current
        steady = self.quiet and self._is_near(current, previous)
        self.quiet = min(self.quiet + 1, _QUIET_WINDOWS) if steady else 1
        self.in_a_row = min(self.in_a_row + 1, self.quiet)
        if self.quiet < _QUIET_WINDOWS or self.noise.trial or not self._is_expected(previous):
            return False
        self.latest = previous
        self.unsolved += 1
        if self.unsolved >= _SOLVED_SHARE * self.curve.add(previous):
            self._request_solve()
        return True

    def _trade_up(self, calm: Rest, old_noise: float) -> None:
        """What passed for rest was vibration. A calm mean within it is the bias, but surer."""
        nearest = self.curve.nearest(calm.temperature)
        if _squared_gap(nearest, calm) < old_noise:
            self.curve.shift(minus(calm.rate, nearest.rate))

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
        if known.temperature == other.temperature:
            return 0.0
        per_degree = (self.noise.variance or 0) + _THERMAL_SHARE * squared(known.rate)
        return (known.temperature - other.temperature) ** 2 * per_degree

    def _is_near(self, known: Rest, other: Rest, widening: float = 1) -> bool:
        noise, gap = self.noise, _squared_gap(known, other)
        limit = _STEADY_WANDER * (noise.variance or 0)
        if gap <= limit:
            return True
        limit += _STEADY_CHANCE * noise.of_mean(self.window_length)
        limit += squared(known.rate) * _ROUNDING * _ROUNDING
        return gap <= widening * limit + self._warming(known, other)

    def _is_expected(self, rest: Rest) -> bool:
        """Whether a steady rate is near a bias known for its temperature, or has outlasted it."""
        if not self.curve.bands:
            return True
        predicted = nearest = self.curve.nearest(rest.temperature)
        if self.result and self.result.follows_temperature:
            bias_at = self.result.bias_at
            change = minus(bias_at(rest.temperature), bias_at(nearest.temperature))
            predicted = Rest(plus(nearest.rate, change), nearest.temperature)
        gap = _squared_gap(predicted, rest)
        if self._is_near(predicted, rest) or self._is_near(nearest, rest) or self._lags(rest, gap):
            rest.scatter = gap
        elif self._has_lasted(rest):
            self.curve.shift(minus(rest.rate, predicted.rate))
        else:
            return False
        self.unexpected = 0
        return True

    def _lags(self, rest: Rest, squared_gap: float) -> bool:
        """A bias is not the same while cooling as while warming, but it gets there gradually."""
        share = 1 if self._is_near(self.latest, rest) else _HYSTERESIS
        return squared_gap < share * share * self.curve.squared_span()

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

    def _solve(self) -> "Slices[None]":
        if not self.curve.bands:
            return
        noise, latest, self.unsolved = self.noise, self.latest.temperature, 0
        result = yield from self.curve.copy().fit(
            latest,
            (noise.variance or 0) / 3,
            noise.of_mean(self.window_length) / 3,
            noise.rounding(),
        )
        start = self.options["start"]
        if start and _span(result) < _SPAN_OVER_START * _span(start):
            # The start's curve covers more temperatures, so these rests only set its level.
            temperature = latest if self.has_temperature else None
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
