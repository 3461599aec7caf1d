"""Telling a sensor's filtered noise from a walk, which can be just as smooth and as steady.

Over several seconds, a sensor's axes are unrelated, and alike in size and in smoothness. A
body's are not. The limits were tuned on all the recorded walks, of which one in 42 still passes.
"""

from calib.base import Stateful, const
from calib.numerics.vectors import ZERO, plus

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.numerics.vectors import Vector
    from calib.sensors.window import WindowSummary

_WHITE_WINDOWS = const(3)  # That pass the test. They may be of different rests.
_SMOOTH_WINDOWS = const(6)  # In one run, that pass it if the noise is filtered.
# Windows. Each run that comes to nothing makes the next one longer, up to this.
_LONGEST_RUN = const(16)
_UNEVEN, _UNEVEN_ROUGHNESS = 4, 1.6  # Times, between two axes' variances; and their roughnesses.
_RELATED = const(0.09)  # The sum of the three squared correlations, over a run.
_SHAKEN, _SHAKEN_BY_CHANCE = 0.4, 8  # The same in one window; plus this over its readings.
_CONTRAST = const(5000)  # Times, in variance. What is this much calmer than movement is no walk.


class WhitenessTest(Stateful):
    """Fading sums over a run of `smooth` quiet windows; and a count of the `white` ones.

    `needed` is the length of run that will do, and `loudest` the most variance of any window.
    """

    def __init__(self) -> None:
        self.white, self.smooth, self.needed = 0, 0, _SMOOTH_WINDOWS
        self.loudest = 0.0
        self.variances = self.step_variances = self.covariances = ZERO

    def interrupt(self) -> None:
        if self.smooth > 1:
            self.needed = min(self.needed + 2, _LONGEST_RUN)
        self.smooth = 0

    def passes(self, window: "WindowSummary", is_white: bool) -> bool:
        """Take a quiet window, and say whether the noise has now proved itself."""
        limit = _SHAKEN + _SHAKEN_BY_CHANCE / (window.changes or 1)
        is_plain = is_white and _relation(window.variances, window.covariances) < limit
        is_plain = is_plain or _CONTRAST * sum(window.variances) < self.loudest
        self.white = max(self.white + (1 if is_plain else -1), 0)
        kept = 1.0 if self.smooth else 0.0
        if self.smooth >= _LONGEST_RUN:
            kept -= 1 / _LONGEST_RUN
        self.smooth = min(self.smooth + 1, _LONGEST_RUN)
        self.variances = plus(window.variances, self.variances, kept)
        self.step_variances = plus(window.step_variances, self.step_variances, kept)
        self.covariances = plus(window.covariances, self.covariances, kept)
        return self.white >= _WHITE_WINDOWS or (self.smooth >= self.needed and self._is_noise())

    def _is_noise(self) -> bool:
        sizes = [variance for variance in self.variances if variance]
        roughnesses = [a / b for a, b in zip(self.step_variances, self.variances) if b]
        return (
            len(sizes) > 0
            and max(sizes) < _UNEVEN * min(sizes)
            and max(roughnesses) < _UNEVEN_ROUGHNESS * min(roughnesses)
            and _relation(self.variances, self.covariances) < _RELATED
        )


def _relation(variances: "Vector", covariances: "Vector") -> float:
    """The sum of the three squared correlations between the axes."""
    total = 0.0
    for (i, j), covariance in zip(((0, 1), (0, 2), (1, 2)), covariances):
        if variances[i] and variances[j]:
            total += covariance / variances[i] * covariance / variances[j]
    return total
