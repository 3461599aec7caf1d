"""What a magnetometer's samples say about its hard and soft iron.

A surface here is only what judges a reading: rows of numbers, with the centre first,
then the radius and the tolerance in radii (padded to the same width), then the matrix.
"""

from math import sqrt

from calib import FitError
from calib.fits.cloud import Cloud
from calib.fits.gate import passes
from calib.fits.geometry import ShapeResult, measure
from calib.fits.quadric import Quadric
from calib.numerics.linear import combine, dot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def surface_of(shape: ShapeResult, tolerance: float = 0.25) -> "list[Any]":
    return [shape.center, [shape.radius, tolerance, 0.0][: len(shape.center)]] + list(shape.matrix)


def reach(surface: "list[Any]", point: "Any") -> float:
    """How far a point is from the centre, in radii."""
    unit = 1 / surface[1][0]
    corrected = combine(combine((unit, -unit), (point, surface[0])), surface[2:])
    return sqrt(dot(corrected, corrected))


def looseness(shape: ShapeResult) -> float:
    """The largest standard error of the centre, in radii, or of the matrix."""
    return max(max(shape.center_error) / shape.radius, *map(max, shape.matrix_error))


def survey(sums: "Any") -> "tuple[Cloud, list[Any], ShapeResult | None]":
    """The cloud, the best guess at where good samples lie, and any calibration worth using."""
    size = sums.dimensions
    cloud = Cloud(sums, 4 * size)
    surface = []
    for kind in ("general", "round"):
        quadric = Quadric(cloud, kind)
        shape = measure(quadric)
        if shape is None:
            continue
        residual, loose = shape.residual_sd / shape.radius, looseness(shape)
        sound = residual < 0.08 and passes(quadric, shape)
        if kind == "general":
            if sound:
                surface = surface_of(shape, max(0.03, min(0.25, 4 * residual + 2 * loose)))
            # On a small patch, a few disturbed poses can bend the whole surface.
            wide = cloud.spread > 0.72 * shape.radius
            sound = sound and wide and loose < 0.025 and cloud.count >= 12 * size
        else:
            # A still sensor's noise fills a volume, and any small patch lies on some sphere.
            if not surface and shape.residual_sd / 0.15 < cloud.spread > 0.25 * shape.radius:
                surface = surface_of(shape)
            # On less than half the sphere, soft iron passes for a large offset.
            wide = cloud.spread > 0.8 * shape.radius and cloud.variances[0] > 0.1
            sound = sound and wide and loose < 0.04 and cloud.count >= 8 * size
            sound = sound and residual < 0.025 * size and reach(surface, shape.center) < 0.1
        if sound:
            return cloud, surface, shape
    return cloud, surface, None


def gather(fresh: "Any", poses: "list[list[float]]") -> "Any":
    """New sums, from `fresh()`, of the poses that lie near one sphere."""
    kept = poses
    for rounds_left in (2, 1, 0):
        sums = fresh()
        for pose in kept:
            sums.add(*pose)
        try:
            shape = rounds_left and measure(Quadric(Cloud(sums, 8), "round"))
        except FitError:
            break
        if shape:
            strays = [abs(reach(surface_of(shape), pose) - 1) for pose in poses]
            limit = 3.5 * sorted(strays)[len(strays) // 2] + 0.01
            kept = [pose for pose, distance in zip(poses, strays) if distance < limit]
    return sums
