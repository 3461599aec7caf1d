"""A gyroscope's bias in each band of temperature, and the curve through those bands."""

from math import floor, sqrt

from calib.numerics.factor import Factor
from calib.numerics.rotation import minus, plus_times
from calib.numerics.stateful import Stateful
from calib.results.inertial import GyroResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics.slices import Slices

_MOST_BANDS = 16
_MEMORY = 60.0  # Windows that a band averages; older ones fade.
_MEMORY_AFTER_A_SHIFT = 4.0  # Windows: the old rests then give the curve's shape, not its level.
_HALF_WEIGHT_WINDOWS = 2  # A band's weight in the curve is half its limit after this many.
_HIGHEST_DEGREE = 3
_BANDS_PER_DEGREE = 3
_SIGNIFICANT = 6  # Variances that the highest power must explain.
# A bias wanders, however long it is averaged: by about half the noise of a one-second mean.
_LEAST_WANDER = 0.25
_FOLLOWED = 0.25  # Of half the range seen: how far past each end the curve is followed.
_BANDS_IN_SLICE = 2  # With more, each axis is fitted in a slice of its own.


class Rest(Stateful):
    """The mean rate and temperature over some windows at rest.

    `scatter` is the mean square by which those windows missed what was expected, on three axes.
    """

    def __init__(
        self,
        rate: "Sequence[float]",
        temperature: float,
        windows: float = 1.0,
        scatter: float = 0.0,
    ) -> None:
        self.rate, self.temperature, self.windows, self.scatter = (
            rate,
            temperature,
            windows,
            scatter,
        )

    def absorb(self, other: "Rest") -> None:
        total = self.windows + other.windows
        share = other.windows / total
        self.rate = plus_times(self.rate, share, minus(other.rate, self.rate))
        self.temperature += (other.temperature - self.temperature) * share
        self.scatter += (other.scatter - self.scatter) * share
        self.windows = min(total, _MEMORY)

    def copy(self) -> "Rest":
        return Rest(self.rate, self.temperature, self.windows, self.scatter)


class BiasCurve(Stateful):
    """One `Rest` for each band of temperature, which counts once however long it lasts.

    The bands are `width` °C wide. That doubles when the range needs too many of them.
    """

    def __init__(self) -> None:
        self.bands: list[Rest] = []
        self.width = 1.0

    def windows(self) -> float:
        return sum([band.windows for band in self.bands])

    def nearest(self, temperature: float) -> Rest:
        return min(self.bands, key=lambda band: abs(band.temperature - temperature))

    def squared_span(self) -> float:
        return sum(
            [(max(axis) - min(axis)) ** 2 for axis in zip(*[one.rate for one in self.bands])]
        )

    def add(self, rest: Rest) -> float:
        """Returns the number of windows that its band now has."""
        place = floor(rest.temperature / self.width)
        for band in self.bands:
            if floor(band.temperature / self.width) == place:
                band.absorb(rest)
                return band.windows
        self.bands.append(rest.copy())
        if len(self.bands) > _MOST_BANDS:
            narrow, self.bands = self.bands, []
            self.width *= 2
            for band in narrow:
                self.add(band)
        return rest.windows

    def shift(self, change: "Sequence[float]") -> None:
        """A lasting change of bias moves the whole curve, and keeps its shape."""
        for band in self.bands:
            band.rate = [a + b for a, b in zip(band.rate, change)]
            band.windows, band.scatter = min(band.windows, _MEMORY_AFTER_A_SHIFT), 0.0

    def fit(
        self, temperature: float, noise: float, window_noise: float, rounding: float
    ) -> "Slices[GyroResult]":
        """The curve, with its bias at `temperature`.

        The variances are one axis's: of a reading, of a window's mean, and of whole counts.
        """
        seen = [band.temperature for band in self.bands]
        low, high = min(seen), max(seen)
        middle, unit = (low + high) / 2, (high - low) / 2 or 1.0
        if len(seen) >= _BANDS_PER_DEGREE:
            degree = min(_HIGHEST_DEGREE, len(seen) // _BANDS_PER_DEGREE)
        else:
            degree = int(high - low > 2 * self.width)
        coefficients, errors, misfit = [], [], 0.0
        wander = self.nearest(temperature).scatter / 3 - window_noise
        wander = max(wander, _LEAST_WANDER * window_noise) + rounding
        for axis in range(3):
            if len(seen) > _BANDS_IN_SLICE:
                yield
            factor, variance = self._fit_axis(axis, degree, middle, unit, window_noise)
            misfit += factor.residual_squares() / factor.pivot(0) / 3
            found = [value / unit**power for power, value in enumerate(factor.coefficients())]
            coefficients.append(tuple(found + [0.0] * (degree + 1 - len(found))))
            powers = [((temperature - middle) / unit) ** power for power in range(len(found))]
            errors.append(sqrt(variance * factor.leverage(powers) + wander))
        scatter = sum([band.scatter * band.windows for band in self.bands]) / self.windows() / 3
        beyond = _FOLLOWED * unit
        result = GyroResult(
            count=int(self.windows()),
            residual_sd=sqrt(noise + misfit + max(scatter - window_noise, 0)),
            bias=(),
            bias_error=tuple(errors),
            coefficients=tuple(coefficients),
            temperatures=(low - beyond, middle, high + beyond) if degree else (middle,) * 3,
        )
        result.bias = result.bias_at(temperature)
        return result

    def _fit_axis(
        self, axis: int, degree: int, middle: float, unit: float, window_variance: float
    ) -> "tuple[Factor, float]":
        """One axis's fit in (T - middle) / unit, and the variance of a band of weight one."""
        factor, expected = Factor(degree + 2), 0.0
        for band in self.bands:
            weight = band.windows / (band.windows + _HALF_WEIGHT_WINDOWS)
            t = (band.temperature - middle) / unit
            factor.update([t**power for power in range(degree + 1)] + [band.rate[axis]], weight)
            expected += weight * window_variance / band.windows / len(self.bands)
        spare = len(self.bands) - degree - 1
        variance = max(expected, factor.residual_squares() / spare if spare else 0)
        # Drop the highest powers while they explain no more than chance would.
        while degree and factor.explained_squares(degree) < _SIGNIFICANT * variance:
            degree -= 1
        return factor.subset(range(degree + 1)), variance

    def restore(self, saved: "dict[str, Any]") -> None:
        saved["bands"] = [Rest(**band) for band in saved["bands"]]
        super().restore(saved)
        if not self.width > 0 or any(band.windows < 1 for band in self.bands):
            raise ValueError("the bands of temperature are out of range")
