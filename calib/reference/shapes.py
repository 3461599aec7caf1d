"""Shape fits over whole arrays: the algebraic ones, and the geometric one.

The geometric fit minimises the squared shortest distances to the surface, which is
maximum likelihood for equal, independent Gaussian noise on each axis.
"""

from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from calib.base import FitError
from calib.reference.algebraic import algebraic, symmetric_basis
from calib.reference.samples import Array, clean, nested, require
from calib.shapes import CircleResult, EllipseResult, EllipsoidResult, ShapeResult, SphereResult

Shape = TypeVar("Shape", bound=ShapeResult)


class _Surface:
    """The points centre + S u for unit vectors u. Parameters: the centre, then S in `basis`."""

    def __init__(self, points: Array, weights: Array, kind: str, radius: float | None) -> None:
        self.points, self.root, self.size = points, np.sqrt(weights), points.shape[1]
        self.basis = symmetric_basis(self.size, kind)[: 0 if radius else None]
        self.fixed = np.eye(self.size) * (radius or 0)
        self.round = kind == "round"

    def pack(self, center: Array, form: Array) -> Array:
        values, vectors = np.linalg.eigh(form)
        stretch = vectors / np.sqrt(values) @ vectors.T
        shares = [np.sum(part * stretch) / np.sum(part * part) for part in self.basis]
        return np.concatenate([center, shares])

    def axes(self, parameters: Array) -> tuple[Array, Array]:
        """Signed semi-axes, longest first, and their directions as columns."""
        values, vectors = np.linalg.eigh(
            self.fixed + np.tensordot(parameters[self.size :], self.basis, 1)
        )
        order = np.argsort(-np.abs(values))
        return values[order], vectors[:, order]

    def distances(self, parameters: Array) -> tuple[Array, Array]:
        """Weighted distances from the surface, positive outside, and their Jacobian."""
        axes, vectors = self.axes(parameters)
        local = (self.points - parameters[: self.size]) @ vectors
        if self.round:
            unit = (
                local / np.maximum(np.linalg.norm(local, axis=1), 1e-300)[:, None] * np.sign(axes)
            )
        else:
            unit = _nearest(local, axes)
        normal = unit / axes
        normal /= np.maximum(np.linalg.norm(normal, axis=1), 1e-300)[:, None]
        distance = np.sum((local - unit * axes) * normal, axis=1)
        normal, unit = normal @ vectors.T, unit @ vectors.T
        jacobian = -np.column_stack(
            [normal, *(np.sum(normal @ part * unit, axis=1) for part in self.basis)]
        )
        return distance * self.root, jacobian * self.root[:, None]

    def refine(self, start: Array) -> tuple[float, Array]:
        def distances(parameters: Array) -> Array:
            return self.distances(parameters)[0]

        def jacobian(parameters: Array) -> Array:
            return self.distances(parameters)[1]

        fit = least_squares(
            distances,
            start,
            jacobian,
            method="lm",
            ftol=1e-15,
            xtol=1e-15,
            gtol=1e-15,
            max_nfev=100,
        )
        return float(fit.cost), fit.x

    def describe(self, parameters: Array) -> dict[str, Any]:
        axes, vectors = self.axes(parameters)
        axes = np.abs(axes)
        radius = np.prod(axes) ** (1 / self.size)
        return {
            "center": parameters[: self.size],
            "radius": radius,
            "axes": axes,
            "matrix": vectors * (radius / axes) @ vectors.T,
            "angle": np.pi / 2 - (np.pi / 2 - np.arctan2(vectors[1, 0], vectors[0, 0])) % np.pi,
            "area": np.pi * radius**2,
            "eccentricity": np.sqrt(1 - (axes[-1] / axes[0]) ** 2),
        }


def _nearest(local: Array, axes: Array) -> Array:
    """The unit vectors u whose surface points axes * u are nearest to `local`."""
    scaled, gaps = local * axes, axes**2 - np.min(axes**2)
    # |u| falls as this multiplier rises, and Newton's method cannot overshoot from below.
    multiplier = np.maximum(np.max(np.abs(scaled) - gaps, axis=1), 1e-150)
    for _ in range(60):
        shares = multiplier[:, None] + gaps
        unit = scaled / shares
        square = np.maximum(np.sum(unit**2, axis=1), 1)
        if square.max() < 1 + 1e-14:
            break
        multiplier += (
            square * (np.sqrt(square) - 1) / np.maximum(np.sum(unit**2 / shares, axis=1), 1e-300)
        )
    return np.asarray(unit)


def _geometric(surface: _Surface, weights: Array, kind: str, radius: float | None) -> Array:
    """The best of the minima reached from each algebraic fit."""
    starts = []
    for method in ("adjusted", "ols"):
        with suppress(FitError):
            starts.append(algebraic(surface.points, weights, kind, method))
    starts = starts or [algebraic(surface.points, weights, "round", "ols")]
    if radius:
        thinnest = np.linalg.svd(surface.points, full_matrices=False)[2][-1]
        starts += [(sign * radius * thinnest, starts[0][1]) for sign in (1, -1)]
    return min((surface.refine(surface.pack(*start)) for start in starts), key=lambda fit: fit[0])[
        1
    ]


def _fit(
    result: type[Shape],
    kind: str,
    points: ArrayLike,
    weights: ArrayLike | None,
    method: str,
    radius: float | None = None,
) -> Shape:
    size = 2 if result.model in ("circle", "ellipse") else 3
    rows, share = clean(points, weights, size)
    require(len(rows), size + len(symmetric_basis(size, kind)))
    mean = np.average(rows, axis=0, weights=share)
    spread = np.sqrt(np.average(np.sum((rows - mean) ** 2, axis=1), weights=share))
    if not np.ptp(rows, axis=0).any():
        raise FitError("still", "The samples are all the same: turn the sensor.")
    known = radius / spread if radius else None
    surface = _Surface((rows - mean) / spread, share, kind, known)
    if method == "geometric" or radius:
        parameters = _geometric(surface, share, kind, known)
    else:
        parameters = surface.pack(*algebraic(surface.points, share, kind, method))

    distances, jacobian = surface.distances(parameters)
    spare = len(rows) - len(parameters)
    noise = np.sqrt(distances @ distances / spare) if spare else np.inf
    _, singular, right = np.linalg.svd(jacobian, full_matrices=False)
    values = surface.describe(parameters)
    nudged = [surface.describe(parameters + 1e-7 * way) for way in right]
    units = {"center": spread, "radius": spread, "axes": spread, "matrix": 1}
    if result.model == "ellipse":
        units |= {"angle": 1, "area": spread**2, "eccentricity": 1}
    fields: dict[str, Any] = {}
    for name, unit in units.items():
        slopes = [
            (near[name] - values[name]) / (1e-7 * max(size, 1e-100))
            for near, size in zip(nudged, singular, strict=True)
        ]
        error = np.linalg.norm(slopes, axis=0) * unit
        fields[name] = nested(values[name] * unit + (mean if name == "center" else 0))
        fields[name + "_error"] = nested(error * noise if spare else error + np.inf)
    return result(count=len(rows), residual_sd=float(noise * spread), **fields)


def circle(
    points: ArrayLike,
    method: str = "adjusted",
    radius: float | None = None,
    weights: ArrayLike | None = None,
) -> CircleResult:
    """`method` is "adjusted", "ols", "pratt", "taubin" or, always with `radius`, "geometric".

    Points are rows of x, y.
    """
    return _fit(CircleResult, "round", points, weights, method, radius)


def sphere(
    points: ArrayLike,
    method: str = "adjusted",
    radius: float | None = None,
    weights: ArrayLike | None = None,
) -> SphereResult:
    """As `circle`, for rows of x, y, z."""
    return _fit(SphereResult, "round", points, weights, method, radius)


def ellipse(
    points: ArrayLike,
    method: str = "adjusted",
    axis_aligned: bool = False,
    weights: ArrayLike | None = None,
) -> EllipseResult:
    """`method` is "adjusted", "ols" or "geometric"."""
    return _fit(EllipseResult, "aligned" if axis_aligned else "general", points, weights, method)


def ellipsoid(
    points: ArrayLike,
    method: str = "adjusted",
    axis_aligned: bool = False,
    weights: ArrayLike | None = None,
) -> EllipsoidResult:
    """As `ellipse`, for rows of x, y, z."""
    return _fit(EllipsoidResult, "aligned" if axis_aligned else "general", points, weights, method)
