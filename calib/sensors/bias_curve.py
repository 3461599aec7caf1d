"""A gyroscope's bias in each band of temperature, and the curve through those bands."""

from math import floor, sqrt

from calib.base import Stateful, const, evaluate, float_array
from calib.numerics import dot
from calib.numerics.vectors import plus
from calib.sensors.results import GyroResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Vector

    Rest = Any  # The mean x, y and z of some windows at rest, and then these:

TEMPERATURE = const(3)  # °C.
WINDOWS = const(4)
SCATTER = const(5)  # The mean square of their innovations, on three axes.

_MEMORY = const(60)  # Windows that a band averages; older ones fade.
_MEMORY_AFTER_A_SHIFT = const(4)  # The old rests then give the curve's shape, not its level.
_HALF_WEIGHT_WINDOWS = const(2)  # A band's weight in the curve is half its limit after this many.
_HIGHEST_DEGREE = const(3)
_BANDS_PER_DEGREE = const(3)
_SIGNIFICANT = const(6)  # Variances that the highest power must explain.
# Bias instability, which no averaging takes out, is about half the noise of a one-second mean.
_LEAST_INSTABILITY = const(0.25)
_FOLLOWED = const(0.25)  # Of half the range seen: how far past each end the curve is followed.
_SPAN_OVER_OLD = const(0.7)  # Of an old curve's range: a new one with less only moves its level.
_SOLVED_SHARE = const(0.25)  # Of a band's windows: this many new ones are worth a solve.


def absorb(rest: "Rest", other: "Rest") -> None:
    total = rest[WINDOWS] + other[WINDOWS]
    for at in (0, 1, 2, TEMPERATURE, SCATTER):
        rest[at] += (other[at] - rest[at]) * other[WINDOWS] / total
    rest[WINDOWS] = min(total, _MEMORY)


def _less(vector: "list[float]", factor: float, other: "list[float]") -> "list[float]":
    return [value - factor * its for value, its in zip(vector, other)]


def _orthonormal(places: "list[float]", weights: "list[float]", degree: int) -> "list[list[float]]":
    """Polynomials of rising degree, by Gram and Schmidt, so that each power's part stands alone.

    Each is its values at the places, times the roots of their weights, and then its coefficients.
    """
    basis: list[list[float]] = []
    for power in range(degree + 1):
        one = [place**power * sqrt(weight) for place, weight in zip(places, weights)]
        one += [float(at == power) for at in range(degree + 1)]
        for earlier in basis:
            one = _less(one, dot(one[: len(places)], earlier), earlier)
        size = sqrt(dot(one[: len(places)], one))
        basis.append([value / size for value in one])
    return basis


def _span(result: GyroResult) -> float:
    return result.temperatures[2] - result.temperatures[0]


def _blended(old: "GyroResult | None", new: GyroResult, temperature: "float | None") -> GyroResult:
    """An old curve that covers more temperatures stands, and the new one only sets its level."""
    if old and _span(new) < _SPAN_OVER_OLD * _span(old):
        return old.moved_to(new.bias, new.bias_error, temperature)
    return new.replaced(matrix=old.matrix, matrix_error=old.matrix_error) if old else new


class BiasCurve(Stateful):
    """One rest for each band of temperature, which counts once however long it lasts.

    The bands are `width` °C wide. That doubles when the range needs more than `most` of them.
    `is_due` once enough has come to be worth a new fit.
    """

    SAVED = "bands width"

    def __init__(self, most: int) -> None:
        self.bands: list[Rest] = []
        self.width, self.most, self.unsolved, self.is_due = 1.0, most, 0, False

    def after_loading(self) -> None:
        self.bands = [float_array(band) for band in self.bands]
        if not self.width > 0 or any(len(band) != 6 or band[WINDOWS] < 1 for band in self.bands):
            raise ValueError("the bands of temperature are out of range")

    def windows(self) -> float:
        return sum([band[WINDOWS] for band in self.bands])

    def nearest(self, temperature: float) -> "Rest":
        return min(self.bands, key=lambda band: abs(band[TEMPERATURE] - temperature))

    def add(self, rest: "Sequence[float]") -> None:
        place = floor(rest[TEMPERATURE] / self.width)
        for band in self.bands:
            if floor(band[TEMPERATURE] / self.width) == place:
                absorb(band, rest)
                break
        else:
            band = float_array(rest)
            self.bands.append(band)
        self.unsolved += 1
        self.is_due = self.is_due or self.unsolved >= _SOLVED_SHARE * band[WINDOWS]
        if len(self.bands) > self.most:
            narrow, self.bands = self.bands, []
            self.width *= 2
            for band in narrow:
                self.add(band)

    def shift(self, change: "Vector") -> None:
        """A lasting change of bias moves the whole curve, and keeps its shape."""
        for band in self.bands:
            band[0], band[1], band[2] = plus(band, change, 1)
            band[WINDOWS], band[SCATTER] = min(band[WINDOWS], _MEMORY_AFTER_A_SHIFT), 0

    def fit(
        self,
        old: "GyroResult | None",
        celsius: "float | None",
        noise: float,
        window_noise: float,
        rounding: float = 0,
    ) -> "Slices[GyroResult]":
        """The curve, with its bias at `celsius`, in place of an `old` one.

        The variances are one axis's: of a reading, of a window's mean, and of whole counts.
        """
        self.unsolved, self.is_due, temperature = 0, False, celsius or 0.0
        bands = [band[:] for band in self.bands]
        seen, windows = [band[TEMPERATURE] for band in bands], self.windows()
        low, high = min(seen), max(seen)
        middle, unit = (low + high) / 2, (high - low) / 2 or 1.0
        degree = min(_HIGHEST_DEGREE, len(seen) // _BANDS_PER_DEGREE) or int(
            high - low > 2 * self.width
        )
        instability = self.nearest(temperature)[SCATTER] / 3 - window_noise
        instability = max(instability, _LEAST_INSTABILITY * window_noise) + rounding
        weights = [band[WINDOWS] / (band[WINDOWS] + _HALF_WEIGHT_WINDOWS) for band in bands]
        basis = _orthonormal([(one - middle) / unit for one in seen], weights, degree)
        least = window_noise * (1 - sum(weights) / len(bands)) / _HALF_WEIGHT_WINDOWS
        coefficients, errors, misfit = [], [], 0.0
        for axis in range(3):
            if degree:
                yield
            left = [(band[axis] - bands[0][axis]) * sqrt(w) for band, w in zip(bands, weights)]
            parts = [dot(left, one) for one in basis]
            for part, one in zip(parts, basis):
                left = _less(left, part, one)
            squares = dot(left, left)
            variance = max(least, squares / max(len(bands) - degree - 1, 1))
            # Drop the highest powers while they explain no more than chance would.
            while len(parts) > 1 and parts[-1] ** 2 < _SIGNIFICANT * variance:
                squares += parts.pop() ** 2
            misfit += squares / sum(weights) / 3
            terms, leverage = [bands[0][axis]] + [0.0] * degree, 0.0
            for part, one in zip(parts, basis):
                terms = _less(terms, -part, one[len(bands) :])
                leverage += evaluate(one[len(bands) :], (temperature - middle) / unit) ** 2
            coefficients.append(tuple([value / unit**at for at, value in enumerate(terms)]))
            errors.append(sqrt(variance * leverage + instability))
        scatter = sum([band[SCATTER] * band[WINDOWS] for band in bands]) / windows / 3
        beyond = _FOLLOWED * unit
        result = GyroResult(
            count=int(windows),
            residual_sd=sqrt(noise + misfit + max(scatter - window_noise, 0)),
            bias=(),
            bias_error=tuple(errors),
            coefficients=tuple(coefficients),
            temperatures=(low - beyond, middle, high + beyond) if degree else (middle,) * 3,
        )
        result.bias = result.bias_at(temperature)
        return _blended(old, result, celsius)
