"""A gyroscope's bias, and its course with temperature, learnt at rest."""

from math import floor, sqrt

from calib.fits import Result
from calib.numerics import EPSILON, INFINITY
from calib.numerics.factor import Factor
from calib.sensors import window
from calib.sensors.base import Calibrator, Status, check_positive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BINS = 16
_MEMORY = 60.0  # Windows that a temperature bin averages; older ones fade.
_PATIENCE = 60  # Windows of steady rate before a new bias is believed.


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
        return tuple([sum(c * warmth**power for power, c in enumerate(axis)) for axis in self.coefficients])

    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "tuple[float, ...]":
        a, b, c = self.bias_at(temperature)
        return x - a, y - b, z - c


class GyroCalibrator(Calibrator):
    """Learns the bias whenever the readings scatter no more than the sensor's own noise.

    `rate` is in Hz; the readings may be in any unit. A gyroscope alone cannot tell a
    steady turn from a bias: pass `moving=True` when anything else knows of movement.
    Each range of temperature counts once, however long the device stays in it.
    """

    STATE = "result solve_due skipped window bins width noise pending quiet doubt warmth"
    result: "GyroResult | None"

    def __init__(self, rate: float, auto_solve: bool = True) -> None:
        check_positive("rate", rate)
        super().__init__(rate=rate, auto_solve=auto_solve)
        self._length = max(16, round(rate))
        self.window = window.new_window()
        self.bins: list[list[float]] = []  # Each is the mean x, y, z, temperature, and windows.
        self.width = 1.0  # Of a bin; it doubles when the range needs more than _BINS.
        self.noise = -1.0  # The variance at rest, over all three axes; negative until known.
        self.pending = [0.0] * 4  # The last quiet window: trusted once the next agrees.
        self.quiet = self.doubt = 0
        self.warmth = [0.0, 0.0]  # Whether a temperature was ever given, and the latest at rest.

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
        if not self._is_quiet(variances, steps):
            self.quiet = self.doubt = 0
            return False
        if warmth is not None and not self.warmth[0]:
            for cell in self.bins:
                cell[3] = warmth
            self.warmth[0], self.pending[3] = 1.0, warmth
        middle, self.pending = self.pending, means + [self.warmth[1] if warmth is None else warmth]
        allowed = self._allowance(means)
        steady = sum((a - b) ** 2 for a, b in zip(means, middle)) <= allowed * (0.1 + 30 / self._length)
        self.quiet = min(self.quiet + 1, 3) if steady else 1
        # Only a window with quiet on both sides is learnt from.
        if self.quiet < 3 or not self._is_expected(middle, allowed):
            return False
        self.warmth[1] = middle[3]
        self._keep(middle + [1.0])
        self._request_solve()
        return True

    def _allowance(self, means: "list[float]") -> float:
        return self.noise + sum((16 * EPSILON * mean) ** 2 for mean in means)

    def _is_quiet(self, variances: "list[float]", steps: float) -> bool:
        variance = sum(variances)
        # Movement is smooth: its steps are small beside its scatter. Noise's are not.
        if steps < 0.15 * variance:
            return False
        if variance == 0 < self.noise:
            return False  # Stuck, or clipped on every axis.
        if self.noise < 0 or 0 < 9 * variance < self.noise:
            # What passed for rest until now was vibration.
            self.noise, self.bins, self.quiet = variance, [], 0
        if variance > 2.5 * self.noise:
            # The sensor itself may have grown noisier; hours of this will let it in.
            self.noise = self.noise * 1.0002 if self.noise else variance * EPSILON
            return False
        self.noise += (variance - self.noise) / (4 if variance < self.noise / 2 else 32)
        return True

    def _is_expected(self, cell: "list[float]", allowed: float) -> bool:
        """Whether a steady rate is near the bias known for about that temperature, or has outlasted it."""
        if self.bins:
            near = min(self.bins, key=lambda other: abs(other[3] - cell[3]))
            known = self.result.bias_at(cell[3]) if self.result else near
            gap = min(sum((a - b) ** 2 for a, b in zip(cell[:3], other)) for other in (near, known))
            if gap > allowed * 4 * (1 + abs(near[3] - cell[3]) / self.width) ** 2:
                self.doubt += 1
                if self.doubt < min(_PATIENCE, sum(other[4] for other in self.bins)):
                    return False
                if abs(near[3] - cell[3]) < 2 * self.width:
                    # A change of bias moves the whole curve, and keeps its shape.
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
            for cell in cells:  # noqa: PLR1704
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
            temperatures=(low - unit / 2, middle, high + unit / 2) if degree else (middle,) * 3,
            residual_sd=sqrt(self.noise / 3),
        )
        result.bias = result.bias_at(self.warmth[1])
        # Until the bias stands out from the noise, the raw reading is as good.
        if self.result or any(abs(a) > 4 * b for a, b in zip(result.bias, result.bias_error)):
            self.result = result

    def _curve(self, axis: int, degree: int, middle: float, unit: float) -> "tuple[list[float], float]":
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
        latest = [((self.warmth[1] - middle) / unit) ** power for power in range(kept + 1)]
        return coefficients + [0.0] * (degree - kept), sqrt(variance * lower.leverage(latest))

    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "tuple[float, ...]":
        """x, y, z less the bias; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    @property
    def status(self) -> Status:
        """The state is "none", "bias", or "full" once the bias follows temperature."""
        if self.result is None:
            if self.bins:
                return Status("none", 0.3, "No bias stands out from the noise yet: keep the device still.")
            return Status("none", self.quiet / 10, "Keep the device still for a few seconds.")
        if len(self.result.coefficients[0]) > 1:
            return Status("full", 1.0, "Calibrated.", self.doubt > 0)
        if self.warmth[0]:
            message = "Calibrated at one temperature. Rests at others would add its course."
            return Status("bias", 0.6, message, self.doubt > 0)
        return Status("bias", 1.0, "Calibrated.", self.doubt > 0)

    def restored(self) -> None:
        if not self.width > 0 or any(len(cell) != 5 or cell[4] < 1 for cell in self.bins):
            raise ValueError("its bins are wrong")
