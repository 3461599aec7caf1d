"""The exact posterior of a circle, by integrating over the centre with every point."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr

from calib.reference.samples import Array, clean, require
from calib.shapes.marginals import Marginal, Posterior
from calib.shapes.posterior import check_prior, no_such_radius

_CELLS = (160, 61)  # Along the arc's axis, and across it.


class _Tabulated(Marginal):
    def __init__(self, values: Array, masses: Array) -> None:
        order = np.argsort(values)
        self._values, masses = values[order], masses[order] / masses.sum()
        self._levels = np.cumsum(masses) - masses / 2
        self.mean = float(masses @ self._values)
        self.sd = float(np.sqrt(masses @ (self._values - self.mean) ** 2))

    def quantile(self, p: float) -> float:
        return float(np.interp(p, self._levels, self._values))


class ExactPosterior(Posterior):
    """Also has `near_center`: the centre, given that the arc bends the likelier way."""

    near_center: tuple[Marginal, ...]


class _Likelihood:
    def __init__(self, points: Array, limits: tuple[float, float], noise: float | None) -> None:
        self.points, self.limits, self.noise = points, limits, noise

    def below(self, radius: Array | float, mean: Array, sd: Array) -> Array:
        """Given a centre, the radius is Gaussian about the mean distance, or Student's."""
        z = (radius - mean) / sd
        return np.asarray(ndtr(z) if self.noise else stdtr(len(self.points) - 1, z))

    def at(self, centers: Array) -> tuple[Array, Array, Array]:
        """The log density without the radius's limits, the mean distance, and its error."""
        count, mean, square = len(self.points), np.empty(len(centers)), np.empty(len(centers))
        step = max(1, 1_000_000 // count)
        for start in range(0, len(centers), step):
            distances = np.abs(centers[start : start + step, None] - self.points)
            mean[start : start + step] = distances.mean(axis=1)
            square[start : start + step] = np.maximum(distances.var(axis=1), 1e-30)
        if self.noise:
            sd = np.full(len(mean), self.noise / np.sqrt(count))
            return -count * square / (2 * self.noise**2), mean, sd
        return -(count - 1) / 2 * np.log(square), mean, np.sqrt(square / (count - 1))

    def side(self, sign: int, reach: float) -> tuple[Array, Array, Array, Array]:
        """A polar grid, closed in on one half plane's mass: centres, log mass, mean, error."""
        box = np.array([[0, reach], [-np.pi / 2, np.pi / 2]])
        for _ in range(30):
            edges = [np.linspace(a, b, cells + 1) for (a, b), cells in zip(box, _CELLS)]
            middles = [(edge[1:] + edge[:-1]) / 2 for edge in edges]
            distance, angle = np.meshgrid(*middles, indexing="ij")
            centers = (sign * distance * np.exp(1j * angle)).ravel()
            level, mean, sd = self.at(centers)
            level += np.log(distance.ravel() * np.prod(np.diff(box)))
            # A cell spans a range of radii; a limit inside it takes a share of the cell.
            sd = np.hypot(sd, np.gradient(mean.reshape(_CELLS), axis=0).ravel() / np.sqrt(12))
            inside = self.below(self.limits[1], mean, sd) - self.below(self.limits[0], mean, sd)
            score = (level + np.log(np.maximum(inside, 1e-300))).reshape(_CELLS)
            closer = np.array([
                [edge[max(used.min() - 1, 0)], edge[min(used.max() + 2, len(edge) - 1)]]
                for edge, used in zip(edges, np.nonzero(score > score.max() - 14), strict=True)
            ])  # fmt: skip
            if np.all(np.diff(closer) > 0.7 * np.diff(box)):
                break
            box = closer
        return centers, level, mean, sd


def circle_posterior(
    points: ArrayLike, radius: tuple[float, float], noise: float | None = None
) -> ExactPosterior:
    """The posterior that `CircleFit.posterior` approximates, for rows of x, y."""
    check_prior(radius, noise)
    rows, _ = clean(points, None, 2)
    require(len(rows), 3 if noise else 5)
    origin = rows.mean(axis=0)
    # Complex numbers, turned so that the arc bends along the real axis.
    turn = complex(*np.linalg.svd(rows - origin, full_matrices=False)[2][-1])
    local = (rows - origin) @ [1, 1j] / turn
    spread = float(np.sqrt(np.mean(np.abs(local) ** 2)))
    model = _Likelihood(local, radius, noise)
    sides = [model.side(sign, radius[1] + spread + (noise or 0)) for sign in (1, -1)]
    centers, level, mean, sd = (np.concatenate(parts) for parts in zip(*sides, strict=True))
    inside = model.below(radius[1], mean, sd) - model.below(radius[0], mean, sd)
    score = level + np.log(np.maximum(inside, 1e-300))
    kept = (score > score.max() - 20) & (inside > 1e-12)
    if not kept.any():
        raise no_such_radius()
    centers, mean, sd, inside = centers[kept], mean[kept], sd[kept], inside[kept]
    mass = np.exp(score[kept] - score.max())
    mass /= mass.sum()

    low, high = max(radius[0], np.min(mean - 6 * sd)), min(radius[1], np.max(mean + 6 * sd))
    edges = np.linspace(low, high, 201)
    levels = model.below(edges[:, None], mean, sd) @ (mass / inside)
    ahead, behind = (float(mass[sign * centers.real > spread / 2].sum()) for sign in (1, -1))
    near = centers.real * (ahead - behind) >= 0
    placed = centers * turn + complex(*origin)
    axes, distances = (placed.real, placed.imag), np.abs(local - centers[np.argmax(mass)])
    return ExactPosterior(
        count=len(rows),
        radius=_Tabulated((edges[1:] + edges[:-1]) / 2, np.diff(levels)),
        center=tuple(_Tabulated(values, mass) for values in axes),
        near_center=tuple(_Tabulated(values[near], mass[near]) for values in axes),
        mirror=min(ahead, behind),
        residual_sd=float(np.std(distances, ddof=min(3, len(rows) - 1))),
    )
