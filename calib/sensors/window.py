"""The reduce half of the inertial calibrators: the mean and scatter of a run of readings."""

from math import sqrt

from calib.numerics.stateful import Stateful
from calib.sensors.readings import is_temperature


class AxisSums(Stateful):
    """The sums of one axis's offsets from its `first` reading, their squares, and its steps'.

    `lowest` and `highest` are offsets too.
    """

    def __init__(self) -> None:
        self.first = self.last = self.offsets = self.squares = self.squared_steps = 0.0
        self.lowest = self.highest = self.least_squared_step = 0.0

    def add(self, value: float) -> bool:
        """True if it differs from the last."""
        step = value - self.last
        self.last = value
        value -= self.first
        self.offsets += value
        self.squares += value * value
        if not step:
            return False
        step *= step
        self.squared_steps += step
        if step < self.least_squared_step or not self.least_squared_step:
            self.least_squared_step = step
        if value < self.lowest:
            self.lowest = value
        elif value > self.highest:
            self.highest = value
        return True


class Window(Stateful):
    """`count` readings, of which `temperatures` came with one and `changes` were no repeat."""

    def __init__(self) -> None:
        self.count = self.temperatures = self.changes = 0
        self.temperature_sum = self.xy = self.xz = self.yz = 0.0
        self.x, self.y, self.z = AxisSums(), AxisSums(), AxisSums()

    def add(self, x: float, y: float, z: float, temperature: "float | None") -> None:
        """A reading is of use without its temperature, so a bad one is only left out."""
        if self.count:
            self.changes += self.x.add(float(x)) | self.y.add(float(y)) | self.z.add(float(z))
        else:
            self.x.first = self.x.last = float(x)
            self.y.first = self.y.last = float(y)
            self.z.first = self.z.last = float(z)
        self.count += 1
        if temperature is not None and is_temperature(temperature):
            self.temperatures += 1
            self.temperature_sum += float(temperature)

    def add_products(self) -> None:
        """Add those of the last reading's offsets. Only the covariances need them."""
        x, y, z = self.x.last - self.x.first, self.y.last - self.y.first, self.z.last - self.z.first
        self.xy += x * y
        self.xz += x * z
        self.yz += y * z

    def gap(self, x: float, y: float, z: float) -> float:
        """The largest difference on any axis from the last reading."""
        return max(abs(x - self.x.last), abs(y - self.y.last), abs(z - self.z.last))


class WindowSummary:
    """Each axis's mean, variance, lowest reading and range, and any mean temperature.

    `step_variance` is the variance, over all three axes, that the steps between readings imply.
    For white noise it matches their scatter; for smooth movement it is far smaller.
    `least_step` is the smallest of those steps, or zero if the readings never change.
    `covariances` are those of xy, xz and yz.
    """

    def __init__(self, window: Window) -> None:
        count, axes = window.count, (window.x, window.y, window.z)
        self.count, self.changes = count, window.changes
        self.means = [axis.first + axis.offsets / count for axis in axes]
        self.variances = [
            max(axis.squares - axis.offsets * (axis.offsets / count), 0.0) / (count - 1)
            for axis in axes
        ]
        self.lowest = [axis.first + axis.lowest for axis in axes]
        self.ranges = [axis.highest - axis.lowest for axis in axes]
        self.step_variances = [axis.squared_steps / (2 * (count - 1)) for axis in axes]
        self.step_variance = sum(self.step_variances)
        x, y, z = [axis.offsets for axis in axes]
        self.covariances = [
            (total - product / count) / (count - 1)
            for total, product in ((window.xy, x * y), (window.xz, x * z), (window.yz, y * z))
        ]
        steps = [axis.least_squared_step for axis in axes if axis.least_squared_step]
        self.least_step = sqrt(min(steps)) if steps else 0.0
        self.temperature = (
            window.temperature_sum / window.temperatures if window.temperatures else None
        )
