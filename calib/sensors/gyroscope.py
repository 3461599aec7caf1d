"""A gyroscope's bias, and its course with temperature, learnt at rest."""

from math import floor, sqrt

from calib.fits import Result
from calib.numerics import EPSILON, INFINITY
from calib.numerics.factor import Factor
from calib.sensors import window
from calib.sensors.base import Calibrator, Status, check_positive

_BINS = 16
_MEMORY = 60.0  # Windows that a temperature bin averages; older ones fade.
_PATIENCE = 60  # Windows of steady rate before a new bias is believed.


def _gap(a: "list[float]", b: "list[float]") -> float:
    """The squared distance between two rates."""
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2


class GyroResult(Result):
    """The bias, in the readings' unit. The correction subtracts it.

    `temperatures` is (low, reference, high). Each axis has `coefficients` for the rising
    powers of T - reference, with T held between low and high. `bias` is the one at the
    latest rest, and is used when no temperature is given.
    """

    bias: "tuple[float, ...]"
    bias_error: "tuple[float, ...]"
    coefficients: "tuple[tuple[float, ...], ...]"
    temperatures: "tuple[float, ...]"

    def bias_at(self, temperature: "float | None") -> "tuple[float, ...]":
        if temperature is None or not abs(temperature) < INFINITY:
            return self.bias
        low, reference, high = self.temperatures
        warmth = min(max(temperature, low), high) - reference
        return tuple(
            [sum(c * warmth**power for power, c in enumerate(axis)) for axis in self.coefficients]
        )

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        a, b, c = self.bias_at(temperature)
        return x - a, y - b, z - c


class GyroCalibrator(Calibrator):
    """Learns the bias whenever the readings scatter no more than the sensor's own noise.

    `rate` is in Hz; the readings may be in any unit. A gyroscope alone cannot tell a
    steady turn from a bias: pass `moving=True` when anything else knows of movement.
    Each range of temperature counts once, however long the device stays in it.
    """

    STATE = (
        "result solve_due skipped window bins width noise pending quiet doubt calmer "
        "latest has_temperature"
    )
    result: "GyroResult | None"

    def __init__(self, rate: float, auto_solve: bool = True) -> None:
        check_positive("rate", rate)
        super().__init__(rate=rate, auto_solve=auto_solve)
        self._length = max(16, round(rate))
        self.window = window.new_window()
        self.bins: list[list[float]] = []  # Each is the mean x, y, z, temperature, and windows.
        self.width = 1.0  # Of a bin; it doubles when the range needs more than _BINS.
        self.noise = -1.0  # The variance at rest, over all three axes; negative until known.
        self.pending = [0.0] * 4  # The last window's means: trusted once the next agrees.
        # Windows in a row that were quiet, unexpected, and far quieter than the noise.
        self.quiet = self.doubt = self.calmer = 0
        self.latest = [0.0] * 4  # The last window learnt from.
        self.has_temperature = False

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a window that was learnt from."""
        if moving:
            if self.window[0]:
                self.window = window.new_window()
            self.quiet = self.doubt = 0
            return False
        if not window.is_reading(x, y, z, temperature):
            return self._skip()
        window.add(self.window, (x, y, z), temperature)
        if self.window[0] < self._length:
            return False
        means, variances, steps, warmth = window.summary(self.window)
        self.window = window.new_window()
        if warmth is not None and not self.has_temperature:
            for cell in self.bins + [self.pending, self.latest]:
                cell[3] = warmth
            self.has_temperature = True
        middle = self.pending
        cell = self.pending = means + [middle[3] if warmth is None else warmth]
        # How far, squared, warming may have moved the bias since the last window.
        size = _gap(means, [0.0] * 3)
        creep = (cell[3] - middle[3]) ** 2 * (max(self.noise, 0) + 0.002 * size)
        variance = sum(variances)
        if not self._is_quiet(max(variance - creep / 12, min(variance, steps)), steps):
            self.quiet = self.doubt = 0
            return False
        blur = self.noise + size * (16 * EPSILON) ** 2
        steady = _gap(cell, middle) <= blur * (0.1 + 30 / self._length) + creep
        self.quiet = min(self.quiet + 1, 3) if steady else 1
        # Only a window with quiet on both sides is learnt from.
        if self.quiet < 3 or not self._is_expected(middle, blur):
            return False
        self.latest = middle
        self._keep(middle + [1.0])
        self._request_solve()
        return True

    def _is_quiet(self, variance: float, steps: float) -> bool:
        # Movement is smooth: its steps are small beside its scatter. Noise's are not.
        # With no scatter at all, a sensor that had some is stuck, or clipped on every axis.
        if steps < 0.15 * variance or variance == 0 < self.noise:
            return False
        self.calmer = self.calmer + 1 if 9 * variance < self.noise else 0
        if self.noise < 0 or self.calmer == 3:
            # What passed for rest until now was vibration.
            self.noise, self.bins, self.quiet, self.result = variance, [], 0, None
        if variance > 2.5 * self.noise:
            # The sensor itself may have grown noisier; an hour of this doubles the limit.
            self.noise = self.noise * 1.0002 or variance
            return False
        if not self.calmer:
            self.noise += (variance - self.noise) / 16
        return not self.calmer

    def _is_expected(self, cell: "list[float]", blur: float) -> bool:
        """Whether a steady rate is near a bias known for its temperature, or has outlasted it."""
        if not self.bins:
            return True
        near = min(self.bins, key=lambda other: abs(other[3] - cell[3]))
        known = list(self.result.bias_at(cell[3])) + near[3:4] if self.result else near
        for other in (self.latest, near, known):
            warming = (cell[3] - other[3]) ** 2 * (blur + 0.002 * _gap(other, [0.0] * 3))
            if _gap(cell, other) <= 4 * blur + warming:
                self.doubt = 0
                return True
        self.doubt += 1
        if self.doubt < min(_PATIENCE, sum(other[4] for other in self.bins)):
            return False
        # A lasting change of bias moves the whole curve, and keeps its shape.
        change = [a - b for a, b in zip(cell[:3], known)]
        for other in self.bins:
            other[:3] = [a + b for a, b in zip(other, change)]
            other[4] = min(other[4], 4.0)
        self.doubt = 0
        return True

    def _keep(self, cell: "list[float]") -> None:
        for other in self.bins:
            if floor(other[3] / self.width) == floor(cell[3] / self.width):
                total = other[4] + cell[4]
                for index in range(4):
                    other[index] += (cell[index] - other[index]) * cell[4] / total
                other[4] = min(total, _MEMORY)
                return
        self.bins.append(cell)
        if len(self.bins) > _BINS:
            cells, self.bins = self.bins, []
            self.width *= 2
            for cell in cells:
                self._keep(cell)

    def _solve(self) -> None:
        if not self.bins:
            return
        bins = self.bins
        low, high = (pick(cell[3] for cell in bins) for pick in (min, max))
        middle, unit = (low + high) / 2, (high - low) / 2 or 1.0
        degree = min(3, len(bins) // 3 if len(bins) > 2 else int(high - low > 2 * self.width))
        axes = [self._curve(axis, degree, middle, unit) for axis in range(3)]
        result = GyroResult(
            model="gyroscope",
            count=int(sum(cell[4] for cell in bins)),
            coefficients=tuple(tuple(axis[0]) for axis in axes),
            bias_error=tuple(axis[1] for axis in axes),
            temperatures=(low - unit / 4, middle, high + unit / 4) if degree else (middle,) * 3,
            residual_sd=sqrt(self.noise / 3),
        )
        result.bias = result.bias_at(self.latest[3])
        # Until the bias stands out from the noise, the raw reading is as good.
        if self.result or any(abs(a) > 4 * b for a, b in zip(result.bias, result.bias_error)):
            self.result = result

    def _curve(
        self, axis: int, degree: int, middle: float, unit: float
    ) -> "tuple[list[float], float]":
        """One axis's coefficients, and its error at the latest rest."""
        factor, scatter = Factor(degree + 2), 0.0
        for cell in self.bins:
            weight = cell[4] / (cell[4] + 2)
            warmth = (cell[3] - middle) / unit
            factor.update([warmth**power for power in range(degree + 1)] + [cell[axis]], weight)
            scatter += weight * self.noise / (3 * self._length * cell[4]) / len(self.bins)
        spare = len(self.bins) - degree - 1
        variance = max(scatter, factor.pivot(degree + 1) / spare if spare else 0)
        # Drop the highest powers while they explain no more than chance would.
        kept = degree
        while kept and factor.pivot(kept) * factor.row(kept)[-1] ** 2 < 6 * variance:
            kept -= 1
        lower = Factor(kept + 2)
        lower.absorb(factor, list(range(kept + 1)) + [degree + 1])
        coefficients = [value / unit**power for power, value in enumerate(lower.coefficients())]
        latest = [((self.latest[3] - middle) / unit) ** power for power in range(kept + 1)]
        return coefficients + [0.0] * (degree - kept), sqrt(variance * lower.leverage(latest))

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """x, y, z less the bias; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    @property
    def status(self) -> Status:
        """The state is "none", "bias", or "full" once the bias follows temperature."""
        if self.result is None:
            if self.bins:
                return Status(
                    "none", 0.3, "No bias stands out from the noise yet: keep the device still."
                )
            return Status("none", self.quiet / 10, "Keep the device still for a few seconds.")
        if len(self.result.coefficients[0]) > 1:
            return Status("full", 1.0, "Calibrated.", self.doubt > 0)
        if self.has_temperature:
            message = "Calibrated at one temperature. Rests at others would add its course."
            return Status("bias", 0.6, message, self.doubt > 0)
        return Status("bias", 1.0, "Calibrated.", self.doubt > 0)

    def restored(self) -> None:
        if not self.width > 0 or any(len(cell) != 5 or cell[4] < 1 for cell in self.bins):
            raise ValueError("its bins are wrong")
