"""The force, averaged for a few seconds in a frame that does not turn, is gravity.

A wearer's own accelerations cancel in that time. If its direction seems to drift from one window
to the next, the gyroscope has a bias; its length is a row for the accelerometer. Forces are in g.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.imu.field import BIAS, Noise
from calib.numerics.vectors import ZERO, apply, carried, cross, minus, plus, squared, times, unit
from calib.sensors.results import IDENTITY

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.numerics.regression import Sums
    from calib.numerics.vectors import Matrix, Vector
    from calib.sensors.gravity_fit import GravityFit

_WINDOW = const(3.1)  # Seconds.
_FIRST_NOISE = const(0.084)  # Radians.
_LEAST_NOISE = const(0.018)
_TAILS = const(4)  # Student's degrees of freedom.
_LENGTH_TOLERANCE = const(0.3)  # A mean further from 1 g is not gravity.
_HARDEST_SHAKING = const(9)  # The most that the force's mean square can be, even in a run.
_WILD = const(0.2)  # rad² from where the gyroscope puts it.
_MEMORY = const(6)  # Windows.
# A length's standard error: these shares of the RMS acceleration, and of the RMS rate in rad/s.
_SHAKE_SHARE = const(0.055)
_SPIN_SHARE = const(0.0015)


class Window(Stateful):
    """Integrals over `seconds`, in the frame that does not turn.

    They are of the `force`, and of that integral itself; and of the frame, which is the `exposure`:
    a bias δ turns the window's end by exposure · δ. The others are of the `bias` in use, of the
    force's and the rate's squares, and of the accelerometer's `row`.
    """

    def __init__(self) -> None:
        self.force = self.moment = self.bias = ZERO
        self.exposure: Matrix = [ZERO] * 3
        self.seconds = self.squares = self.spin = 0.0
        self.row: list[float] = []

    def mean(self, integral: "Vector") -> "Vector":
        return times(1 / self.seconds, integral)


class Gravity(Stateful):
    """`frame` takes the device's latest frame to the one that does not turn.

    `disagreement` is the recent share of windows in which gravity was not where the gyroscope put
    it. `is_wrong_size` is whether the last one's readings were far from 1 g.
    """

    SAVED = "noise"

    def __init__(self) -> None:
        self.noise = Noise(_FIRST_NOISE, _LEAST_NOISE, _TAILS)
        self.disagreement = 0.0
        self.is_wrong_size = False
        self.start_again()

    def start_again(self) -> None:
        """From the device's own frame, after a rest or a turn that was not followed."""
        self.frame: Matrix = IDENTITY
        self._window = Window()
        self._last: Window | None = None

    def up(self) -> "Vector | None":
        """Gravity in the device's frame, once a window has shown it."""
        if not self._last:
            return None
        return apply(list(zip(*self.frame)), unit(self._last.force))

    def add(
        self, force: "Vector", turn: "Vector", seconds: float, bias: "Vector", row: "list[float]"
    ) -> bool:
        """Take a step's mean force, in its first frame. True when the window is over."""
        window, (x, y, z) = self._window, self.frame
        before, window.force = window.force, plus(window.force, apply(self.frame, force), seconds)
        window.moment = plus(window.moment, plus(before, window.force, 1), seconds / 2)
        a, b, c = window.exposure
        window.exposure = plus(a, x, seconds), plus(b, y, seconds), plus(c, z, seconds)
        x, y = carried(x, turn), carried(y, turn)
        self.frame = x, y, cross(x, y)
        window.bias = plus(window.bias, bias, seconds)
        window.row = [a + seconds * b for a, b in zip(window.row or [0] * len(row), row)]
        window.squares += seconds * squared(force)
        window.spin += squared(turn) / seconds
        window.seconds += seconds
        return window.seconds > _WINDOW

    def note_agreement(self, agrees: bool) -> None:
        self.disagreement += ((not agrees) - self.disagreement) / _MEMORY

    def close(
        self, sums: "Sums", bias: "Vector", bias_variance: float, accel: "GravityFit"
    ) -> None:
        """End the window, and learn from it and the one before."""
        last, window = self._last, self._window
        self._last, self._window = window, Window()
        x, y, _ = self.frame  # Rounding must not build up in the frame.
        x, z = unit(x), unit(cross(x, y))
        self.frame = x, cross(z, x), z
        length = sqrt(squared(window.force)) / window.seconds
        squares = window.squares / window.seconds
        self.is_wrong_size = not (1 - _LENGTH_TOLERANCE) ** 2 < squares < _HARDEST_SHAKING
        if abs(length - 1) > _LENGTH_TOLERANCE:
            self._last = None
            if length < 1 and not self.is_wrong_size:  # Readings cancel if the frame turns wrongly.
                self.note_agreement(False)
        elif last:
            up, before = unit(window.force), unit(last.force)
            change, up = minus(up, before), times(0.5, plus(up, before, 1))
            self.note_agreement(squared(change) < _WILD)
            jacobian = []
            stale = plus(bias, plus(window.mean(window.bias), last.mean(last.bias), 1), -0.5)
            for axis, (a, b) in enumerate(zip(zip(*window.exposure), zip(*last.exposure))):
                jacobian.append(cross(up, times(0.5, plus(a, b, 1))))
                # As if with today's bias all along.
                change = plus(change, jacobian[-1], stale[axis])
            noise = self.noise.expected()
            chi_square = squared(change) / (noise + bias_variance * _WINDOW * _WINDOW)
            sums.add(BIAS, jacobian, change, self.noise.weight(chi_square) / noise)
            self.noise.note(chi_square)
            if window.row:
                self._learn_length(last, window, accel)

    def _learn_length(self, last: Window, window: Window, accel: "GravityFit") -> None:
        """Over both windows, with a weight that rises and falls, which cancels strides."""
        rising = plus(last.mean(last.force), last.moment, -1 / last.seconds / last.seconds)
        length = sqrt(squared(plus(rising, window.moment, 1 / window.seconds / window.seconds)))
        seconds = window.seconds + (last.seconds if last.row else 0)
        row = [(a + b) / seconds for a, b in zip(window.row, last.row or [0] * len(window.row))]
        row[-1] += (length - 1) * accel.gravity
        shake = abs(window.squares / window.seconds - length * length)
        spin = window.spin / window.seconds
        accel.learn_movement(
            row, _SHAKE_SHARE * _SHAKE_SHARE * shake + _SPIN_SHARE * _SPIN_SHARE * spin
        )
