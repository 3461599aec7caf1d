"""Recursive least squares that discounts outliers: a Kalman filter with Student's t for noise."""

from array import array
from math import sqrt

from calib.numerics import SINGLE_PRECISION
from calib.numerics.linear import cholesky, dot
from calib.numerics.rotation import squared
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics.linear import Matrix
    from calib.numerics.rotation import Vector

    # For each parameter that a measurement depends on: how its three values change with it.
    Slopes = dict[int, Sequence[float]]

# Of a prediction's variance. A surer measurement would shrink the covariance by more than a
# board's floats can subtract.
_LEAST_NOISE = 1e-4


class Estimate(Stateful):
    """The `values` of some parameters, and their `covariance`."""

    def __init__(self, sds: "Sequence[float]") -> None:
        """Each starts at zero, with its own standard deviation."""
        self.values = [0.0] * len(sds)
        self.covariance = [array("f" if SINGLE_PRECISION else "d", self.values) for _ in sds]
        for index, sd in enumerate(sds):
            self.covariance[index][index] = sd * sd

    def of(self, indices: "Sequence[int]") -> "list[float]":
        """Of parameters that lie together."""
        return self.values[indices[0] : indices[-1] + 1]

    def block(self, indices: "Sequence[int]") -> "Matrix":
        return [[self.covariance[i][j] for j in indices] for i in indices]

    def variance(self, indices: "Sequence[int]") -> float:
        """The total of these parameters' variances."""
        total = 0.0
        for index in indices:
            total += self.covariance[index][index]
        return total

    def errors(self, indices: "Sequence[int]") -> "list[float]":
        return [sqrt(max(self.covariance[index][index], 0)) for index in indices]

    def put(self, indices: "Sequence[int]", values: "Sequence[float]", sds: "Any") -> None:
        """Replace what is known of some parameters with independent values."""
        for index, value, sd in zip(indices, values, sds):
            for other, row in enumerate(self.covariance):
                row[index] = self.covariance[index][other] = 0.0
            self.values[index], self.covariance[index][index] = value, sd * sd

    def shift(self, indices: "Sequence[int]", changes: "Sequence[float]") -> None:
        for index, change in zip(indices, changes):
            self.values[index] += change

    def loosen(self, indices: "Sequence[int]", variance: float, most: float) -> None:
        """Let some parameters wander by this variance, while theirs is under `most`."""
        for index in indices:
            if self.covariance[index][index] < most:
                self.covariance[index][index] += variance

    def loosen_along(self, indices: "Sequence[int]", error: "Sequence[float]") -> None:
        """Add one error, which is shared by these parameters."""
        for i, a in zip(indices, error):
            for j, b in zip(indices, error):
                self.covariance[i][j] += a * b

    def update(
        self, residual: "Sequence[float]", slopes: "Slopes", noise: float, tails: float
    ) -> "tuple[float, float]":
        """Learn from three measured values that are `residual` from their prediction.

        `noise` is the variance of each. `tails` is Student's degrees of freedom: the fewer,
        the more an outlier is discounted. Returns the squared surprise, in standard deviations,
        and the leverage: the prediction's variance over the noise's, on all three values.
        """
        used = sorted(slopes.items())
        covariances = [_weighted_sum(used, row) for row in self.covariance]  # With each value.
        xx = yx = yy = zx = zy = zz = 0.0
        for index, (x, y, z) in used:
            a, b, c = covariances[index]
            xx, yx, yy = xx + x * a, yx + y * a, yy + y * b
            zx, zy, zz = zx + z * a, zy + z * b, zz + z * c
        predicted, total = [[xx], [yx, yy], [zx, zy, zz]], xx + yy + zz
        least = _LEAST_NOISE * total
        surprise = squared(_whitened(_root(predicted, max(noise, least)), residual))
        root = _root(predicted, max(noise * (tails + surprise) / (tails + 3), least))
        self._absorb(_whitened(root, residual), [_whitened(root, part) for part in covariances])
        return surprise, total / noise

    def _absorb(self, whitened: "Vector", gains: "list[Vector]") -> None:
        covariance = self.covariance
        for i, (x, y, z) in enumerate(gains):
            self.values[i] += x * whitened[0] + y * whitened[1] + z * whitened[2]
            row = covariance[i]
            for j in range(i + 1):
                a, b, c = gains[j]
                covariance[j][i] = row[j] = row[j] - (x * a + y * b + z * c)

    def narrow(self, slopes: "Sequence[float]", precision: float, most: float) -> float:
        """Shrink the covariance as one measured value would, for a third of the work of `update`.

        Returns its leverage, and does nothing if that is over `most`.
        """
        covariance = self.covariance
        gains = [dot(slopes, row) for row in covariance]
        leverage = precision * dot(slopes, gains)
        if 0 < leverage <= most:
            share = precision / (1 + leverage)
            for i, row in enumerate(covariance):
                change = share * gains[i]
                for j in range(i + 1):
                    covariance[j][i] = row[j] = row[j] - change * gains[j]
        return leverage

    def follow(self, gradient: "Sequence[float]") -> None:
        """Move the values by the gradient of some measurements' log likelihood."""
        for index, row in enumerate(self.covariance):
            self.values[index] += dot(gradient, row)

    def given_zero(
        self, index: int, variance: float, chance: float, groups: "Sequence[Sequence[int]]"
    ) -> "Estimate":
        """A copy that knows that, with this chance, one parameter is zero to within `variance`.

        It is for reading: only the covariances within each of `groups` are brought up to date.
        """
        twin, column = self.copy(), self.covariance[index]
        total = column[index] + variance
        change = -self.values[index] / total
        twin.values = [value + chance * change * part for value, part in zip(self.values, column)]
        # The spread between the two possibilities adds to the variance of their mixture.
        share = chance * ((1 - chance) * change * change - 1 / total)
        for group in groups:
            for i in group:
                for j in group:
                    twin.covariance[i][j] += share * column[i] * column[j]
        return twin

    def restore(self, saved: "dict[str, Any]") -> None:
        size, rows = len(self.values), saved.pop("covariance")
        super().restore(saved)
        if len(rows) != size or any(len(row) != size for row in rows):
            raise ValueError("covariance has the wrong size")
        for target, row in zip(self.covariance, rows):
            for index, value in enumerate(row):
                target[index] = value


def _weighted_sum(slopes: "list[tuple[int, Vector]]", weights: "Sequence[float]") -> "Vector":
    x = y = z = 0.0
    for index, (a, b, c) in slopes:
        weight = weights[index]
        x, y, z = x + a * weight, y + b * weight, z + c * weight
    return x, y, z


def _whitened(root: "Matrix", values: "Vector") -> "Vector":
    """Three values, made independent and of variance one."""
    (xx,), (yx, yy), (zx, zy, zz) = root
    x = values[0] / xx
    y = (values[1] - yx * x) / yy
    return x, y, (values[2] - zx * x - zy * y) / zz


def _root(lower: "Matrix", noise: float) -> "Matrix":
    """The Cholesky factor of a covariance plus white noise."""
    unit = 1 / noise  # `cholesky` wants entries of order one or more.
    scaled = [[value * unit for value in row] for row in lower]
    for row in scaled:
        row[-1] = max(row[-1], 0) + 1
    factor = cholesky(scaled + [[0.0] * (len(lower) + 1)])[: len(lower)]
    if len(factor) < len(lower) or not factor[-1][-1] > 0:
        # Rounding has spoilt the covariance between the values; their own variances will do.
        factor = [[0.0] * (len(row) - 1) + [sqrt(row[-1])] for row in scaled]
    sd = sqrt(noise)
    return [[value * sd for value in row] for row in factor]
