"""A gyroscope's bias, and how it changes with temperature, learnt at rest."""

from math import frexp

from calib import _loaded
from calib.base import EPSILON, FOREIGN_NUMBERS, check_positive, const, plain
from calib.calibrator import Calibrator, Status, check_result, is_finite
from calib.numerics.vectors import minus, plus, squared
from calib.sensors.bias_curve import SCATTER, TEMPERATURE, BiasCurve, absorb
from calib.sensors.noise_floor import NoiseFloor, resolution
from calib.sensors.results import GyroResult, correct_by_result
from calib.sensors.window import Window, WindowSummary
from calib.shapes import WRAPPED

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.sensors.bias_curve import Rest

# Variances here are summed over the three axes. The limits were tuned on simulated warm-ups
# and on the recorded temperature sweep.
_SHORTEST_WINDOW = const(16)  # Readings. Otherwise a window is one second.
_QUIET_WINDOWS = const(3)  # That agree, in one rest or several. The middle one is learnt from.
_CONFIRMING_RESTS = const(2)  # One may be a steady turn, but hardly two that agree.
_THERMAL_SHARE = const(0.002)  # Of the squared bias: how far, squared, one °C may move it.
_ROUNDING = 16 * EPSILON  # Of a window's mean.
# The squared gap between two steady means, or from a rest to a known bias, is under the sum of:
_INSTABILITY = const(0.1)  # This share of a reading's variance.
_STEADY_CHANCE = const(14)  # This many times a mean's variance.
_PATIENCE = const(60)  # Seconds of steady rate before a new bias is believed.
_SMALLER = const(1.5)  # Times a rate's square: a known bias that it replaces within seconds.
_DRIFTING = const(4)  # Times that squared limit: how far such a rate may stray from its own mean.
_WIDEST_SENSOR = const(60000)  # Counts. No gyroscope's zero is above this.
_NARROWEST_WORD = const(128)  # Counts: the smallest range that may wrap.
_NEAR_SEAM = const(0.03)  # The share of that range which is near its end.
_MOST_BANDS = const(16)
_PROGRESS_PER_QUIET_WINDOW = const(0.1)
_PROGRESS_AT_ONE_REST = const(0.5)
_PROGRESS_AT_ONE_TEMPERATURE = const(0.6)
_UNCHECKED = "A steady turn would look like this bias: to check, move the device and rest it again."


def _wrapped_axis(window: WindowSummary) -> "int | None":
    """An axis whose small negative counts were read as unsigned."""
    least = min(window.lowest)
    for axis in range(3) if least >= 0 else ():
        top = window.lowest[axis] + window.ranges[axis]
        is_below_power_of_two = top > _NARROWEST_WORD and frexp(top)[0] > 1 - _NEAR_SEAM
        if is_below_power_of_two and (top > _WIDEST_SENSOR or least < _NEAR_SEAM * top):
            return axis if top == int(top) else None
    return None


class GyroCalibrator(Calibrator):
    """Learns the bias whenever the readings scatter no more than the sensor's own noise.

    `rate` is in Hz; the readings may be in any unit. A gyroscope alone cannot tell a
    steady turn from a bias: pass `moving=True` when anything else knows of movement.
    Each range of temperature counts once, however long the device stays in it.
    """

    KIND = "GyroCalibrator"
    SAVED = "result skipped curve noise latest has_temperature temperature rests"
    first_format = 4

    result: "GyroResult | None"

    def __init__(
        self, rate: float, auto_solve: bool = True, start: "GyroResult | None" = None
    ) -> None:
        check_result(start, GyroResult, "a gyroscope")
        check_positive("rate", rate)
        self.window_length = max(_SHORTEST_WINDOW, round(rate))
        super().__init__(rate=rate, auto_solve=auto_solve, start=start)

    def reset(self) -> None:
        super().reset()
        self.window, self.curve = Window(textured=True), BiasCurve(_MOST_BANDS)
        self.noise = NoiseFloor(self.options["rate"])
        self.pending = [0.0] * 6  # The last quiet window: trusted once the next agrees.
        self.latest = [0.0] * 6  # The last window learnt from.
        self.suspect = [0.0] * 6  # The mean of the unexpected ones.
        # Quiet windows that agree; those of them in a row; and those at an unexpected rate.
        self.quiet = self.in_a_row = self.unexpected = 0
        self.rests = 0  # Separate ones that agree.
        self.has_temperature = False
        self.temperature = 0.0  # Of the last window.
        self.wrapped_axis: int | None = None

    def migrate(self, version: int, state: "Any") -> None:
        _loaded("calib.sensors.start").gyroscope(self, version, state)

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a window that was learnt from."""
        if FOREIGN_NUMBERS:
            x, y, z, temperature = plain(x), plain(y), plain(z), plain(temperature)
        learnt = False
        if moving:
            self.interrupt()
        elif is_finite(x, y, z) and (x or y or z or self._is_true_zero()):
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

    def vouch_for_rest(self) -> None:
        """Say that the device is not in a steady turn, so that one rest is enough."""
        self.rests = max(self.rests, _CONFIRMING_RESTS)
        self.solve_due = bool(self.curve.bands)

    def _end_rest(self) -> None:
        self.in_a_row = 0
        self.solve_due = self.solve_due or self.curve.unsolved > 0

    def _is_true_zero(self) -> bool:
        """A coarse sensor with no bias reads zero, and so does a sleeping logger."""
        if not self.window.count:
            return self.quiet > 0 and max(map(abs, self.pending[:3])) < self.noise.count
        gap = self.window.gap(0, 0, 0)
        return gap <= 2 * (self.noise.count or resolution(gap))

    def learn_window(self, window: WindowSummary) -> bool:
        """Learn from one window of readings. True if the last quiet one proved to be a rest."""
        current = window.means + [self._temperature_of(window), 1.0, 0.0]
        if self._is_quiet(window, current):
            learnt = self._learn_quiet(current)
        else:
            learnt = False
            self._end_rest()
        self.temperature = current[TEMPERATURE]
        # Texture is needed to find a rest, but not to see that it goes on.
        goes_on = self.is_resting() and self.noise.is_plain() and all(window.variances)
        self.window = Window(textured=not goes_on)
        return learnt

    def _is_quiet(self, window: WindowSummary, current: "Rest") -> bool:
        if not window.is_textured:
            return self.noise.is_unchanged(window)
        # A ramp's variance is a twelfth of its squared height.
        ramp = self._warming(current[:3] + [self.temperature], current) / 12
        variance = sum(window.variances)
        variance = max(variance - ramp, min(variance, window.step_variance))
        self.wrapped_axis, evidence = _wrapped_axis(window), self.curve.windows()
        return self.wrapped_axis is None and self.noise.is_quiet(window, variance, evidence)

    def _learn_quiet(self, current: "Rest") -> bool:
        previous, self.pending, was_resting = self.pending, current, self.is_resting()
        steady = self.quiet and self._is_near(current, previous)
        self.quiet = min(self.quiet + 1, _QUIET_WINDOWS) if steady else 1
        self.in_a_row = min(self.in_a_row + 1, self.quiet)
        if self.quiet < _QUIET_WINDOWS or self.noise.whiteness or not self._is_expected(previous):
            return False
        self.latest = previous
        self.curve.add(previous)
        if not was_resting:
            self.rests += 1
        is_newly_confirmed = not was_resting and self.rests == _CONFIRMING_RESTS
        self.solve_due = self.solve_due or self.curve.is_due or is_newly_confirmed
        return True

    def _temperature_of(self, window: WindowSummary) -> float:
        if window.temperature is None:
            return self.temperature
        if not self.has_temperature:
            self.has_temperature, self.temperature = True, window.temperature
            for rest in self.curve.bands + [self.pending, self.latest, self.suspect]:
                rest[TEMPERATURE] = window.temperature
        return window.temperature

    def _warming(self, known: "Rest", other: "Rest") -> float:
        """How far, squared, the change of temperature between two rests may have moved the bias."""
        if known[TEMPERATURE] == other[TEMPERATURE]:
            return 0.0
        per_degree = self.noise.variance + _THERMAL_SHARE * squared(known[:3])
        return float(known[TEMPERATURE] - other[TEMPERATURE]) ** 2 * per_degree

    def _is_near(self, known: "Rest", other: "Rest", widening: float = 1) -> bool:
        noise, gap = self.noise, squared(minus(known, other))
        limit = _INSTABILITY * noise.variance
        if gap <= limit:
            return True
        limit += _STEADY_CHANCE * noise.of_mean(self.window_length)
        limit += squared(known[:3]) * _ROUNDING * _ROUNDING
        return gap <= widening * limit + self._warming(known, other)

    def _is_expected(self, rest: "Rest") -> bool:
        """Whether a steady rate is near a bias known for its temperature, or has outlasted it."""
        if not self.curve.bands:
            return True
        predicted = nearest = self.curve.nearest(rest[TEMPERATURE])
        if self.result and self.result.follows_temperature:
            bias_at = self.result.bias_at
            change = minus(bias_at(rest[TEMPERATURE]), bias_at(nearest[TEMPERATURE]))
            predicted = plus(nearest, change, 1) + (nearest[TEMPERATURE],)
        gap = squared(minus(predicted, rest))
        if self._is_near(predicted, rest) or self._is_near(nearest, rest) or self._lags(rest, gap):
            rest[SCATTER] = gap
        elif self._has_lasted(rest):
            self.curve.shift(minus(rest, predicted))
            self.rests = 0
        else:
            return False
        self.unexpected = 0
        return True

    def _lags(self, rest: "Rest", squared_gap: float) -> bool:
        """A bias is not the same while cooling as while warming, but it gets there gradually."""
        spans = [max(axis) - min(axis) for axis in zip(*self.curve.bands)]
        return self._is_near(self.latest, rest) and squared_gap < squared(spans[:3])

    def _has_lasted(self, rest: "Rest") -> bool:
        if self.unexpected and self._is_near(self.suspect, rest, _DRIFTING):
            absorb(self.suspect, rest)
            self.unexpected += 1
        else:
            self.suspect, self.unexpected = rest[:], 1
        # A steady turn adds to a bias, so of two steady rates the far smaller is the bias.
        is_smaller = _SMALLER * squared(rest[:3]) < squared(self.latest[:3])
        patience = _QUIET_WINDOWS if is_smaller else _PATIENCE
        return bool(self.unexpected * self.window_length >= patience * self.options["rate"])

    def solve(self) -> "GyroResult | None":
        """Bring `result` up to date, and return it."""
        self._solved()
        return self.result

    def _solve(self) -> "Slices[None]":
        if not self.curve.bands:
            return
        noise = self.noise
        variances = noise.variance / 3, noise.of_mean(self.window_length) / 3, noise.rounding()
        start = self.options["start"]
        result = yield from self.curve.fit(start, self._celsius(), *variances)
        # One rest may be a steady turn, so all that it adds to a known bias may be wrong.
        if self.rests < _CONFIRMING_RESTS:
            change = minus(result.bias, start.bias_at(self._celsius())) if start else result.bias
            result.bias_error = plus(result.bias_error, list(map(abs, change)), 1)
        self.result = result

    def _celsius(self) -> "float | None":
        return self.latest[TEMPERATURE] if self.has_temperature else None

    def after_loading(self) -> None:
        check_result(self.result, GyroResult, "a gyroscope")
        if self.curve.bands:
            self.noise.whiteness = None

    def is_resting(self) -> bool:
        """Whether the last window was learnt from."""
        return self.in_a_row == _QUIET_WINDOWS and not (self.unexpected or self.noise.whiteness)

    correct = correct_by_result

    @property
    def status(self) -> Status:
        """The state is "none", "bias", or "full" once the bias follows temperature."""
        status = self._progress()
        is_unchecked = self.result and self.rests < _CONFIRMING_RESTS and not self.options["start"]
        if is_unchecked:
            status.ready, status.progress = False, _PROGRESS_AT_ONE_REST
        if self.wrapped_axis is not None:
            status.mistake, status.message = "wrapped", WRAPPED % "xyz"[self.wrapped_axis]
        elif self.unexpected:
            status.advise(
                "disturbed",
                "The rate is steady, but is not the known bias. If the device is at rest, keep it "
                "so for a minute.",
            )
        elif is_unchecked:
            status.advise("still", _UNCHECKED)
        return status

    def _progress(self) -> Status:
        if self.result is None:
            progress = self.quiet * _PROGRESS_PER_QUIET_WINDOW
            return Status(
                "none", progress, "Keep the device still for a few seconds.", need="still"
            )
        if self.result.follows_temperature:
            return Status("full", 1.0, "Calibrated.")
        if self.has_temperature:
            message = "To follow the bias with temperature, rest the device while warmer or colder."
            return Status("bias", _PROGRESS_AT_ONE_TEMPERATURE, message)
        return Status("bias", 1.0, "Calibrated.")
