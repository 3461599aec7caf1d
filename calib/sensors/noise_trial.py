"""Telling a sensor's filtered noise from a walk, which can be just as smooth and as steady.

Over several seconds, a sensor's axes are unrelated, and alike in size and in smoothness. A
body's are not. The limits were set so that no recorded walk passes.
"""

from calib.numerics.linear import combine
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.sensors.window import WindowSummary

_WHITE_WINDOWS, _SMOOTH_WINDOWS = 3, 6  # The first may be of different rests.
_LONGEST_RUN = 16  # Windows. Each run that comes to nothing makes the next one longer, up to this.
_UNEVEN, _UNEVEN_ROUGHNESS = 4, 1.6  # Times, between two axes' variances; and their roughnesses.
_RELATED = 0.3  # The root of the sum of the three squared correlations.


class NoiseTrial(Stateful):
    """Fading sums over a run of `smooth` quiet windows; and a count of the `white` ones.

    `needed` is the length of run that will do.
    """

    def __init__(self) -> None:
        self.white, self.smooth, self.needed = 0, 0, _SMOOTH_WINDOWS
        self.variances, self.step_variances, self.covariances = [0.0] * 3, [0.0] * 3, [0.0] * 3

    def interrupt(self) -> None:
        if self.smooth > 1:
            self.needed = min(self.needed + 2, _LONGEST_RUN)
        self.smooth = 0

    def passes(self, window: "WindowSummary", is_white: bool) -> bool:
        """Take a quiet window, and say whether the noise has now proved itself."""
        self.white = max(self.white + (1 if is_white else -1), 0)
        kept = 0 if not self.smooth else 1 - (self.smooth >= _LONGEST_RUN) / _LONGEST_RUN
        self.smooth = min(self.smooth + 1, _LONGEST_RUN)
        self.variances = combine((kept, 1), (self.variances, window.variances))
        self.step_variances = combine((kept, 1), (self.step_variances, window.step_variances))
        self.covariances = combine((kept, 1), (self.covariances, window.covariances))
        return self.white >= _WHITE_WINDOWS or (self.smooth >= self.needed and self._is_noise())

    def _is_noise(self) -> bool:
        variances = self.variances
        axes = [axis for axis in range(3) if variances[axis]]
        sizes = [variances[axis] for axis in axes]
        roughnesses = [self.step_variances[axis] / variances[axis] for axis in axes]
        related = 0.0
        for (i, j), covariance in zip(((0, 1), (0, 2), (1, 2)), self.covariances):
            if i in axes and j in axes:
                related += covariance / variances[i] * covariance / variances[j]
        return (
            len(axes) > 0
            and max(sizes) < _UNEVEN * min(sizes)
            and max(roughnesses) < _UNEVEN_ROUGHNESS * min(roughnesses)
            and related < _RELATED * _RELATED
        )
