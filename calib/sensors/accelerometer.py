"""Offset and gain of an accelerometer, from the still moments of everyday wear."""

from math import sqrt

from calib import _loaded
from calib.base import FOREIGN_NUMBERS, check_positive, const, plain
from calib.calibrator import Calibrator, Status, check_result, is_finite
from calib.numerics.vectors import squared
from calib.sensors.gravity_fit import GravityFit
from calib.sensors.results import AccelResult, correct_by_result
from calib.sensors.window import BETWEEN_GLITCHES, Window, WindowSummary

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices

_SHORTEST_WINDOW = const(5)  # Readings. Otherwise a window is one second.
STILL = const(0.02)  # g: the most that an axis may scatter at rest.
_GLITCH = const(0.15)  # g from the reading before.
_MOST_POSES = const(24)  # That are still at the gate.
_WRONG_SIZE = const(1.4)  # Times `gravity`, either way.


class AccelCalibrator(Calibrator):
    """Fits offset and gain to gravity. `rate` is in Hz; `gravity` is about 1 g, as it reads.

    Corrected readings at rest are `gravity` long. Temperature terms (per °C) and
    cross-axis terms join the fit once the poses determine them.
    """

    KIND = "AccelCalibrator"
    SAVED = "skipped fit"

    result: "AccelResult | None"

    def __init__(
        self,
        rate: float,
        gravity: float = 1.0,
        auto_solve: bool = True,
        start: "AccelResult | None" = None,
    ) -> None:
        check_result(start, AccelResult, "an accelerometer")
        if start and gravity == 1:
            gravity = start.radius
        check_positive("rate", rate)
        check_positive("gravity", gravity)
        self.window_length = max(_SHORTEST_WINDOW, round(rate))
        self.glitch, self.still = _GLITCH * gravity, STILL * gravity
        super().__init__(rate=rate, gravity=gravity, auto_solve=auto_solve, start=start)

    def reset(self) -> None:
        super().reset()
        self.fit = GravityFit(self.options["gravity"], self.result, _MOST_POSES)
        self.fit.rests, self.window = self.fit.new_rests(), Window()
        self.since_leap = 0  # Readings.
        self._size = 1.0  # Of the last calm readings, in g.

    def after_loading(self) -> None:
        self.result = self.fit.result

    def take_over(self, old: "Any", changed: "list[str]") -> bool:
        return not ("gravity" in changed or "start" in changed) and super().take_over(old, changed)

    def migrate(self, version: int, state: "Any") -> None:
        _loaded("calib.sensors.start").accelerometer(self.fit, version, state)
        self.skipped = state[2]

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a second at rest.

        Pass `moving=True` when anything else, such as a gyroscope, knows of movement.
        """
        if FOREIGN_NUMBERS:
            x, y, z, temperature = plain(x), plain(y), plain(z), plain(temperature)
        if moving:
            self.window = Window()
        elif (x or y or z) and is_finite(x, y, z):
            self._add(x, y, z)
            if temperature is not None:
                self.window.add_temperature(temperature)
            if self.window.count >= self.window_length:
                summary, self.window = WindowSummary(self.window), Window()
                return self.learn_window(summary)  # That is a slice's work.
        else:
            self._skip()
        if self.solve_due and self._auto_solve:
            self.step()
        return False

    def _add(self, x: float, y: float, z: float) -> None:
        """A leap counts as the reading before, unless there was one just now: that is movement."""
        window = self.window
        if window.count and window.gap(x, y, z) > self.glitch:
            is_alone, self.since_leap = self.since_leap >= BETWEEN_GLITCHES, 0
            if is_alone:
                window.hold(x, y, z)
                return
        elif self.since_leap < BETWEEN_GLITCHES:
            self.since_leap += 1
        window.add(x, y, z)

    def learn_window(self, window: WindowSummary) -> bool:
        """Learn from one window of readings. True if it was at rest."""
        fit, variance = self.fit, max(window.variances) / STILL / STILL
        if not self.result and variance < squared(window.means):
            self._size = sqrt(squared(window.means)) / fit.gravity
        is_rest = variance < fit.gravity * fit.gravity and not self._is_clipped(window)
        if is_rest:
            fit.learn_rest(window.means, window.temperature)
        self.solve_due = self.solve_due or fit.is_due
        return is_rest

    def _is_clipped(self, window: WindowSummary) -> bool:
        """One dead axis among noisy ones, with no pose beyond it, is at the end of its range."""
        if window.variances.count(0) != 1:
            return False
        axis, rests = window.variances.index(0), self.fit.rests
        others = [pose[axis] for pose in rests.recent] if rests else []
        return not (others and min(others) < window.means[axis] < max(others))

    def solve(self) -> "AccelResult | None":
        """Bring `result` up to date, and return it."""
        self._solved()
        return self.result

    def _solve(self) -> "Slices[None]":
        yield from self.fit.solve()
        self.after_loading()

    correct = correct_by_result

    @property
    def status(self) -> Status:
        """The state is "none", "gains" (offsets and gains) or "full" (cross-axis terms too)."""
        status, size = self.fit.status, self._size
        if not (self.result or 1 / _WRONG_SIZE < size < _WRONG_SIZE or 2 * status.progress > 1):
            length, status.mistake = size * self.fit.gravity, "gravity"
            status.message += (
                " The readings are %.3g long: if that is 1 g, pass it as `gravity`." % length
            )
        return status
