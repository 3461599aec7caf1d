"""The reduce half of the inertial calibrators: the mean and scatter of a run of readings."""

from calib.numerics.stateful import Stateful


class WindowSummary:
    """Each axis's mean and variance, and the mean temperature if any was given.

    `step_variance` is the variance, over all three axes, that the steps between readings imply.
    For white noise it matches their scatter; for smooth movement it is far smaller.
    """

    def __init__(
        self,
        means: "list[float]",
        variances: "list[float]",
        step_variance: float,
        temperature: "float | None",
    ) -> None:
        self.means, self.variances = means, variances
        self.step_variance, self.temperature = step_variance, temperature


class AxisSums(Stateful):
    """The sums of one axis's offsets from its `first` reading, their squares, and its steps'."""

    def __init__(self) -> None:
        self.first = self.last = self.offsets = self.squares = self.squared_steps = 0.0

    def add(self, value: float) -> None:
        step = value - self.last
        self.last = value
        self.squared_steps += step * step
        value -= self.first
        self.offsets += value
        self.squares += value * value


class Window(Stateful):
    """`count` readings, of which `temperatures` came with a temperature."""

    def __init__(self) -> None:
        self.count = self.temperatures = 0
        self.temperature_sum = 0.0
        self.x, self.y, self.z = AxisSums(), AxisSums(), AxisSums()

    def add(self, x: float, y: float, z: float, temperature: "float | None") -> None:
        if self.count:
            self.x.add(float(x))
            self.y.add(float(y))
            self.z.add(float(z))
        else:
            self.x.first = self.x.last = float(x)
            self.y.first = self.y.last = float(y)
            self.z.first = self.z.last = float(z)
        self.count += 1
        if temperature is not None:
            self.temperatures += 1
            self.temperature_sum += float(temperature)

    def summary(self) -> WindowSummary:
        count, means, variances, steps = self.count, [], [], 0.0
        for axis in (self.x, self.y, self.z):
            mean = axis.offsets / count
            means.append(axis.first + mean)
            variances.append(max(axis.squares - count * mean * mean, 0.0) / (count - 1))
            steps += axis.squared_steps
        temperature = self.temperature_sum / self.temperatures if self.temperatures else None
        return WindowSummary(means, variances, steps / (2 * (count - 1)), temperature)
