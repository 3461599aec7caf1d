"""What a magnetometer's poses say about its hard and soft iron.

The limits are stricter than the gate's, since nobody looks at a calibrator's result. They
were tuned on the simulated wrist and the recorded tumbles. Shares are of the radius.
"""

from calib.errors import FitError
from calib.fits.surface.cloud import Cloud
from calib.fits.surface.geometry import geometry_of
from calib.fits.surface.measure import measure
from calib.fits.surface.quadric import Quadric
from calib.fits.surface.quality import LARGEST_RESIDUAL, passes
from calib.fits.surface.soft_iron import unknown_stretch, widen
from calib.numerics.linear import cholesky, combine, difference, scaled
from calib.numerics.rotation import minus
from calib.sensors.surface import WIDEST_TOLERANCE, Surface, surface_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from calib.fits.surface.quadric import Form
    from calib.numerics.slices import Slices
    from calib.results.shapes import ShapeResult
    from calib.sums.moments import MomentSums

    Poses = list[Sequence[float]]

_LEAST_POSES = 4  # For each axis, as are the other counts of poses.
_LARGEST_RESIDUAL = 0.08
# A general shape's tolerance is this many residuals, plus this many of its largest error.
_TOLERANCE_RESIDUALS, _TOLERANCE_ERRORS, _NARROWEST_TOLERANCE = 4, 2, 0.03

# For a full result. On a small patch, a few disturbed poses can bend the whole surface.
_FULL_SPREAD, _FULL_ERROR, _FULL_POSES = 0.72, 0.025, 12
# For an offset alone. On less than half the sphere, soft iron passes for a large offset.
_OFFSET_SPREAD, _OFFSET_ERROR, _OFFSET_POSES = 0.8, 0.04, 8
_OFFSET_THINNEST = 0.1  # Of the cloud's variance.
_OFFSET_RESIDUAL = 0.025  # For each axis.
_OFFSET_DISAGREEMENT = 0.1  # With the centre of the surface that chooses the poses.
_GUESS_SPREAD = 0.25  # Any smaller patch lies on some sphere.

# An offset alone replaces a full result only if the centre has moved by this many radii.
_MOVED_FAR, _SAME_SIZE = 0.2, 0.2  # The radius must then have changed by under this share.
# Another full result does if its error is under this many times the old one's, or under this
# many radii, or if the surface has moved by this many times its error.
_ERROR_GROWTH, _SMALL_ERROR, _CLEAR_MOVE = 1.5, 0.007, 3

_FAR_POSE = 5  # Times the median distance from the poses' middle.
_TRIMMING_ROUNDS, _TRIMMING_POSES = 2, 8
_TRIMMED_MEDIANS, _TRIMMED_FLOOR = 3.5, 0.01  # A pose further off than their sum is left out.
_POSES_IN_SLICE, _FIRST_POSES = 12, 4  # New sums move their origin often at first.


def largest_error(shape: "ShapeResult") -> float:
    """The largest standard error of the centre, in radii, or of the matrix."""
    return max(max(shape.center_error) / shape.radius, *map(max, shape.matrix_error))


def replaces(found: "ShapeResult", old: "ShapeResult") -> bool:
    """Whether a new shape is a better result than the old one."""
    moved = surface_of(old).distance(found.center)
    if found.is_round:
        # A disturbed walk can lie on some sphere, but hardly on one of the field's own size.
        is_same_size = abs(found.radius / old.radius - 1) < _SAME_SIZE
        return is_same_size and (old.is_round or moved > _MOVED_FAR)
    if old.is_round:
        return True
    moved = max(moved, abs(found.radius / old.radius - 1))
    limit = max(_ERROR_GROWTH * largest_error(old), _SMALL_ERROR, moved / _CLEAR_MOVE)
    return largest_error(found) < limit


class Survey:
    """The poses' `cloud`, any `surface` that good readings lie on, and any `shape` worth using.

    Raises `FitError` if the sums have too few poses, or only one. They are not needed afterwards,
    so they may change while `take` finds the surface and the shape.
    """

    def __init__(self, sums: "MomentSums") -> None:
        self.cloud = Cloud(sums.moments(), _LEAST_POSES * sums.dimensions)
        self.cloud.tally = self.cloud.tally.copy()
        self.surface: Surface | None = None
        self.shape: ShapeResult | None = None

    def take(self) -> "Slices[Survey]":
        self.shape = (yield from self._full_shape()) or (yield from self._offset_alone())
        return self

    def _fit(self, form: "Form") -> "Slices[tuple[Quadric, ShapeResult | None]]":
        quadric = yield from Quadric(self.cloud, form).fit()
        shape = yield from measure(quadric)
        yield
        return quadric, shape

    def _is_sound(self, quadric: Quadric, shape: "ShapeResult") -> bool:
        return shape.residual_sd < _LARGEST_RESIDUAL * shape.radius and passes(quadric, shape)

    def _is_covered(self, shape: "ShapeResult", spread: float, error: float, poses: int) -> bool:
        cloud = self.cloud
        return (
            cloud.spread > spread * shape.radius
            and largest_error(shape) < error
            and cloud.count >= poses * len(cloud.axes)
        )

    def _full_shape(self) -> "Slices[ShapeResult | None]":
        quadric, shape = yield from self._fit("general")
        if shape is None or not self._is_sound(quadric, shape):
            return None
        tolerance = _TOLERANCE_RESIDUALS * shape.residual_sd / shape.radius
        tolerance += _TOLERANCE_ERRORS * largest_error(shape)
        self.surface = surface_of(
            shape, max(_NARROWEST_TOLERANCE, min(WIDEST_TOLERANCE, tolerance))
        )
        return shape if self._is_covered(shape, _FULL_SPREAD, _FULL_ERROR, _FULL_POSES) else None

    def _offset_alone(self) -> "Slices[ShapeResult | None]":
        cloud = self.cloud
        is_thick = cloud.variances[0] > _OFFSET_THINNEST
        if self.surface and not is_thick:
            return None
        quadric, shape = yield from self._fit("round")
        if shape is None:
            return None
        # A still sensor's noise fills a volume, so its residual is as large as its spread.
        is_shell = shape.residual_sd < LARGEST_RESIDUAL * cloud.spread
        if not self.surface and is_shell and cloud.spread > _GUESS_SPREAD * shape.radius:
            self.surface = surface_of(shape)
        usable = (
            self.surface
            and self._is_sound(quadric, shape)
            and self._is_covered(shape, _OFFSET_SPREAD, _OFFSET_ERROR, _OFFSET_POSES)
            and is_thick
            and shape.residual_sd < _OFFSET_RESIDUAL * len(cloud.axes) * shape.radius
            and self.surface.distance(shape.center) < _OFFSET_DISAGREEMENT
        )
        if not usable:
            return None
        widen(shape, unknown_stretch(cloud, shape))
        return shape


def is_thicker(poses: "Poses", share: float) -> bool:
    """Whether poses have this share of their variance along every direction. A sphere has 1/3."""
    if not poses:
        return False
    mean = scaled(1 / len(poses), combine([1] * len(poses), poses))
    xx = yx = yy = zx = zy = zz = 0.0
    for pose in poses:
        x, y, z = minus(pose, mean)
        xx, yx, yy, zx, zy, zz = (
            xx + x * x,
            yx + y * x,
            yy + y * y,
            zx + z * x,
            zy + z * y,
            zz + z * z,
        )
    lower = [[xx], [yx, yy], [zx, zy, zz]]
    total = (xx + yy + zz) or 1
    for row in lower:
        row[-1] -= share * total
    factor = cholesky([scaled(1 / total, row) for row in lower])
    return len(factor) == len(lower) and factor[-1][-1] > 0


def _sphere_through(sums: "MomentSums") -> "Slices[Surface | None]":
    yield
    try:
        cloud = Cloud(sums.moments(), _TRIMMING_POSES)
    except FitError:
        return None
    sphere = geometry_of((yield from Quadric(cloud, "round").fit()))
    if sphere is None:
        return None
    center = cloud.in_sample_units(sphere.center)
    return Surface(center, sphere.radius() * cloud.spread, sphere.correction())


def _without_far_poses(poses: "Poses") -> "Poses":
    """A strong magnet's poses would draw the first sphere to themselves."""
    axes = range(len(poses[0]) if poses else 0)
    middle = [sorted([pose[axis] for pose in poses])[len(poses) // 2] for axis in axes]
    gaps = [max(map(abs, difference(pose, middle))) for pose in poses]
    limit = _FAR_POSE * sorted(gaps)[len(gaps) // 2] if gaps else 0
    return [pose for pose, gap in zip(poses, gaps) if gap <= limit]


def _sums_of(poses: "Poses", sums: "MomentSums") -> "Slices[MomentSums]":
    for index, pose in enumerate(poses):
        if index % _POSES_IN_SLICE == 0 or index == _FIRST_POSES:
            yield
        sums.add(*(list(pose) + [1]))
    return sums


def trimmed_sums(new_sums: "Callable[[], MomentSums]", poses: "Poses") -> "Slices[MomentSums]":
    """New sums of the poses that lie near one sphere."""
    kept = _without_far_poses(poses)
    sums = yield from _sums_of(kept, new_sums())
    for _ in range(_TRIMMING_ROUNDS):
        sphere = yield from _sphere_through(sums)
        if sphere is None:
            break
        yield
        misses = list(map(sphere.miss, poses))
        limit = _TRIMMED_MEDIANS * sorted(misses)[len(misses) // 2] + _TRIMMED_FLOOR
        near = [pose for pose, miss in zip(poses, misses) if miss < limit]
        if list(map(id, near)) == list(map(id, kept)):
            break
        kept, sums = near, (yield from _sums_of(near, new_sums()))
    yield
    return sums
