"""Whether a window of a gyroscope's readings is only its noise, in whatever unit.

Variances here are summed over the three axes. The limits were tuned on simulated warm-ups and
on the recorded rests, and against the recorded walks.
"""

from math import pi

from calib.base import EPSILON, Stateful, const
from calib.sensors.whiteness import WhitenessTest

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.sensors.window import WindowSummary

# Roughness is the variance that the steps imply, over the scatter's. It is one for white noise,
# and near zero for movement.
_LEAST_ROUGHNESS = const(0.05)
_SLOWEST_NOISE = const(2.5)  # Hz. A sensor's own filter passes more than this.
_WHITE_ROUGHNESS = const(0.7)  # No walk is as rough as this.
_WHITE_HERTZ = const(23)  # Nor is one as rough as this over the rate in Hz.
_UNEVEN = const(60)  # Times: the most that one axis's noise may be of another's, in variance.
_FLICKER = const(0.75)  # Squared counts: the most that a last bit adds, on three axes.
# Counts. A larger reading that never changes is stuck, not just coarse.
_LARGEST_CONSTANT = const(64)
_FEWEST_INDEPENDENT = const(3)  # Readings in a window, however smooth it is.

# Following the noise.
_NOISIER = const(2.5)  # Times the noise: a window that is moving.
_FAR_CALMER = const(9)  # Times below the noise: a window that shows it was vibration.
_NOISE_MEMORY = const(16)  # Windows.
_MOST_GROWTH = const(25)  # Times: a sensor's noise can change with its settings, but by no more.
_FEWEST_TO_CHANGE = const(6)  # Windows in a row before a new noise is believed.
_MOST_TO_CHANGE = const(60)  # A greater noise may need this many.


def _is_rougher(window: "WindowSummary", variance: float, roughness: float) -> bool:
    """Readings that are polled faster than they come repeat, and a repeat is no step."""
    return window.step_variance * (window.count - 1) >= roughness * variance * window.changes


class NoiseFloor(Stateful):
    """The `variance` at rest, and the share of the readings that are `independent`.

    `count` is the smallest step seen, which is the size of a count if the sensor is coarse.
    The last so many windows were all `noisier`, or all far `calmer`. The `whiteness` test
    is None once the noise has proved to be the sensor's own.
    """

    SAVED = "variance independent count"

    def __init__(self, rate: float) -> None:
        self._least_roughness = min(_LEAST_ROUGHNESS, (2 * pi * _SLOWEST_NOISE / rate) ** 2 / 2)
        self._white_roughness = min(_WHITE_ROUGHNESS, _WHITE_HERTZ / rate)
        self.whiteness: WhitenessTest | None = WhitenessTest()
        self.variance = 0.0
        self.independent, self.count = 1.0, 0.0
        self.noisier = self.calmer = 0

    def of_mean(self, readings: int) -> float:
        """The variance of the mean of a window."""
        return self.variance / max(self.independent * readings, _FEWEST_INDEPENDENT)

    def rounding(self) -> float:
        """The variance that whole counts leave in one axis's mean, unless noise dithers them."""
        is_dithered = self.variance > (1 + _NOISIER / _NOISE_MEMORY) * self._flicker()
        return 0.0 if is_dithered else self.count * self.count / 12

    def _flicker(self) -> float:
        return _FLICKER * self.count * self.count

    def is_quiet(self, window: "WindowSummary", variance: float, evidence: float) -> bool:
        """Learn the noise along the way. `variance` is the window's, less what warming explains.

        `evidence` is the number of windows that the noise so far has vouched for.
        """
        if window.least_step:
            self.count = min(self.count or window.least_step, window.least_step)
        if self.whiteness:
            self.whiteness.loudest = max(self.whiteness.loudest, variance)
        is_alive = window.least_step or self._is_coarse(window.means)
        if not (is_alive and self._looks_like_noise(window, variance)):
            self.noisier = self.calmer = 0
            self.interrupt()
            return False
        is_white = _is_rougher(window, variance, self._white_roughness)
        self._learn(window, max(variance, self._flicker()), evidence)
        if (
            self.whiteness
            and not (self.noisier or self.calmer)
            and self.whiteness.passes(window, is_white)
        ):
            self.whiteness = None
        return not self.noisier

    def is_plain(self) -> bool:
        """Whether the noise is so well known, and so fine, that its size alone can show a rest."""
        return not (self.whiteness or self.noisier or self.calmer or self.rounding())

    def is_unchanged(self, window: "WindowSummary") -> bool:
        """Whether a window with no texture has the scatter of the rest before it."""
        known, variance = self.variance, sum(window.variances)
        if not (known < _FAR_CALMER * variance and variance < _NOISIER * known):
            return False
        self.variance = known + (variance - known) / _NOISE_MEMORY
        return all(window.variances)

    def interrupt(self) -> None:
        if self.whiteness:
            self.whiteness.interrupt()

    def _learn(self, window: "WindowSummary", variance: float, evidence: float) -> None:
        known = self.variance or variance
        self.noisier = self.noisier + 1 if variance > _NOISIER * known else 0
        self.calmer = self.calmer + 1 if _FAR_CALMER * variance < known else 0
        patience = min(max(evidence, _FEWEST_TO_CHANGE), _MOST_TO_CHANGE)
        is_new_level = self.calmer >= _FEWEST_TO_CHANGE or (
            self.noisier >= patience and variance < _MOST_GROWTH * known
        )
        if self.whiteness and (self.calmer or not self.variance):
            is_new_level = True  # Nothing has been proved yet, so the calmest window is the noise.
            self.whiteness.interrupt()
            self.whiteness.white = 0
        share = 0 if self.noisier or self.calmer else 1 / _NOISE_MEMORY
        if is_new_level or not self.variance:
            share, self.noisier, self.calmer = 1, 0, 0
        roughness = min(window.step_variance / variance, 1) if window.least_step else 1
        self.variance = known + (variance - known) * share
        self.independent += (roughness / (2 - roughness) - self.independent) * share
        if self.noisier:
            self.interrupt()

    def _is_coarse(self, constant: "list[float]") -> bool:
        """Whether readings that never change are a few whole counts, rather than stuck."""
        count = self.count or min(map(resolution, constant))
        if max(map(abs, constant)) > _LARGEST_CONSTANT * count:
            return False
        self.count = count
        # A sensor that had more noise than a flicker has stopped.
        return self.variance <= _NOISIER * self._flicker()

    def _has_stuck_axis(self, window: "WindowSummary") -> bool:
        """One that never changes, far from zero and from the others, as at the end of its range."""
        means, limit = window.means, _LARGEST_CONSTANT * self.count
        for axis in range(3):
            others = [0.0] + means[:axis] + means[axis + 1 :]
            if not window.ranges[axis] and min([abs(means[axis] - one) for one in others]) > limit:
                return True
        return False

    def _looks_like_noise(self, window: "WindowSummary", variance: float) -> bool:
        flicker = self._flicker()
        if self._has_stuck_axis(window):
            return False
        if variance <= _NOISIER * flicker:
            return True
        if not _is_rougher(window, variance, self._least_roughness):
            return False
        # An axis that reads exactly zero is one that the sensor lacks.
        axes = [axis for axis in range(3) if window.variances[axis] or window.means[axis]]
        variances = [max(window.variances[axis], flicker / 3) for axis in axes]
        return min(max(variances), variance) <= _UNEVEN * min(variances)


_STEPS_IN_ONE = const((1, 2, 4, 5, 8, 10, 16, 20, 100, 200, 1000))
_LARGEST_SLACK = const(0.05)  # Of a step, to tell it at all.


def resolution(value: float, rounding: float = 0.0) -> float:
    """The coarsest usual step, up to one, of which `value` is a whole number; or else zero."""
    for steps in _STEPS_IN_ONE:
        scaled, slack = value * steps, (rounding + 4 * EPSILON * abs(value)) * steps
        if slack < _LARGEST_SLACK and abs(scaled - round(scaled)) <= slack:
            return 1 / steps
    return 0.0
