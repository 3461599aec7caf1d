"""The mean and scatter of a run of readings, for an accelerometer or a gyroscope alone.

The axes are written out, since every reading passes through here. Integer readings give integer
sums, and so a board allocates nothing for them while they are steady.
"""

from math import sqrt

from calib.base import Stateful, const

LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE = -1e9, 1e9  # No unit of temperature comes near them.
# An accelerometer's readings with no leap. Leaps that are any closer are movement.
BETWEEN_GLITCHES = const(2)


class Texture(Stateful):
    """What tells noise from movement: how a window's readings follow each other.

    Each axis has the sum of its squared `steps`, and its `low` and `high` offset from the first
    reading. `xy`, `xz` and `yz` are sums of the offsets' products. `changes` counts the readings
    that were no repeat.
    """

    def __init__(self) -> None:
        zero: float = 0
        self.changes = 0
        self.least_squared_step = self.steps_x = self.steps_y = self.steps_z = zero
        self.low_x = self.low_y = self.low_z = self.high_x = self.high_y = self.high_z = zero
        self.xy = self.xz = self.yz = zero

    def add_steps(self, x: float, y: float, z: float) -> None:
        if not (x or y or z):
            return
        x, y, z = x * x, y * y, z * z
        self.changes += 1
        self.steps_x += x
        self.steps_y += y
        self.steps_z += z
        least = self.least_squared_step or max(x, y, z)
        if x < least and x:
            least = x
        if y < least and y:
            least = y
        self.least_squared_step = z if z < least and z else least

    def add_offsets(self, x: float, y: float, z: float) -> None:
        self.xy += x * y
        self.xz += x * z
        self.yz += y * z
        if x < self.low_x:
            self.low_x = x
        elif x > self.high_x:
            self.high_x = x
        if y < self.low_y:
            self.low_y = y
        elif y > self.high_y:
            self.high_y = y
        if z < self.low_z:
            self.low_z = z
        elif z > self.high_z:
            self.high_z = z


class Window(Stateful):
    """`count` readings, of which `temperatures` came with one.

    Each axis has its `first` and `last` reading, and the `sum` and `squares` of its offsets from
    the first. The `texture` takes twice as long as all the rest, so it is kept only if asked for.
    """

    def __init__(self, textured: bool = False) -> None:
        zero: float = 0
        self.count = self.temperatures = 0
        self.first_x = self.first_y = self.first_z = self.last_x = self.last_y = self.last_z = zero
        self.sum_x = self.sum_y = self.sum_z = self.temperature_sum = zero
        self.squares_x = self.squares_y = self.squares_z = zero
        self.texture = Texture() if textured else None

    def add(self, x: float, y: float, z: float) -> None:
        if not self.count:
            self.first_x, self.first_y, self.first_z = x, y, z
        elif self.texture:
            self.texture.add_steps(x - self.last_x, y - self.last_y, z - self.last_z)
        self.count += 1
        self.last_x, self.last_y, self.last_z = x, y, z
        x -= self.first_x
        y -= self.first_y
        z -= self.first_z
        self.sum_x += x
        self.sum_y += y
        self.sum_z += z
        self.squares_x += x * x
        self.squares_y += y * y
        self.squares_z += z * z
        if self.texture:
            self.texture.add_offsets(x, y, z)

    def hold(self, x: float, y: float, z: float) -> None:
        """Add the last reading again, in place of this one."""
        self.add(self.last_x, self.last_y, self.last_z)
        self.last_x, self.last_y, self.last_z = x, y, z

    def add_temperature(self, celsius: float) -> None:
        """A reading is of use without its temperature, so a bad one is only left out."""
        if LOWEST_TEMPERATURE < celsius < HIGHEST_TEMPERATURE:
            self.temperatures += 1
            self.temperature_sum += celsius

    def gap(self, x: float, y: float, z: float) -> float:
        """The largest difference on any axis from the last reading."""
        return max(abs(x - self.last_x), abs(y - self.last_y), abs(z - self.last_z))


class WindowSummary:
    """Each axis's mean and variance, and any mean temperature.

    If the window `is_textured`, each axis also has its `lowest` reading and its range.
    `step_variance` is the variance, over all three axes, that the steps between readings imply.
    For white noise it matches their scatter; for smooth movement it is far smaller.
    `least_step` is the smallest of those steps, or zero if the readings never change.
    `covariances` are those of xy, xz and yz.
    """

    def __init__(self, window: Window) -> None:
        count = self.count = window.count
        x, y, z = window.sum_x / count, window.sum_y / count, window.sum_z / count
        self.means = [window.first_x + x, window.first_y + y, window.first_z + z]
        self.variances = [
            max(window.squares_x - window.sum_x * x, 0.0) / (count - 1),
            max(window.squares_y - window.sum_y * y, 0.0) / (count - 1),
            max(window.squares_z - window.sum_z * z, 0.0) / (count - 1),
        ]
        self.temperature = (
            window.temperature_sum / window.temperatures if window.temperatures else None
        )
        texture = window.texture
        self.is_textured = texture is not None
        if not texture:
            return
        self.changes, self.least_step = texture.changes, sqrt(texture.least_squared_step)
        self.lowest = [
            window.first_x + texture.low_x,
            window.first_y + texture.low_y,
            window.first_z + texture.low_z,
        ]
        self.ranges = [
            texture.high_x - texture.low_x,
            texture.high_y - texture.low_y,
            texture.high_z - texture.low_z,
        ]
        steps = texture.steps_x, texture.steps_y, texture.steps_z
        self.step_variances = [total / (2 * (count - 1)) for total in steps]
        self.step_variance = sum(self.step_variances)
        self.covariances = [
            (texture.xy - window.sum_x * y) / (count - 1),
            (texture.xz - window.sum_x * z) / (count - 1),
            (texture.yz - window.sum_y * z) / (count - 1),
        ]
