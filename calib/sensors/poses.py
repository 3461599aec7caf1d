"""The latest poses of a sensor, which are gated before they join its sphere for good.

A pose that the others do not predict is an outlier, and is left out. Outliers that all point one
way come from a vehicle or a magnet. If they lie all round, the sensor may have changed, and an
alternative sphere is fitted to the latest poses alone.
"""

from math import sqrt

from calib.base import Stateful, const, float_array
from calib.numerics import dot
from calib.numerics.regression import Estimate
from calib.numerics.vectors import ZERO, minus, plus, squared, times
from calib.sensors.sphere import CENTER, RADIUS, SLOPE

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from typing_extensions import Self

    from calib.base import Slices
    from calib.sensors.sphere import Sphere

    Pose = Any  # An array of x, y and z, and then these:

TEMPERATURE = const(3)  # °C above the sphere's reference.
SECONDS = const(4)  # How long it was averaged.
IS_USED = const(5)  # Zero for an outlier.

SAME_POSE = const(0.025)  # Radii on each axis.
SAME_TEMPERATURE = const(2)  # °C.
LONGEST_SECONDS = const(600)  # From then on, a pose's oldest seconds fade.
SOLVE_AT_SECONDS = const((2, 4, 16, 64))  # A pose that lasts is worth another solve at these ages.

# The gate and the fit. Tuned on simulated wear, and on the recorded tumbles and poses.
_HALF_WEIGHT_SECONDS = const(150)  # More seconds average more noise, but a pose counts only once.
_OUTLIER_SDS = const(4.5)
_FEW_POSES = const(20)  # With no more, one can bend the sphere to itself.
_MEDIAN_SQUARE = const(0.455)  # Of a normal deviate.
_NOISE_MEMORY = const(8)  # Spare poses that the noise so far counts as.
_MOST_GROWTH = const(2)  # Times its variance: the most that they count as.
_LEAST_NOISE = const(1e-5)  # Radii.
_MEMORY = const(300)  # Poses: about how many a sphere remembers.
_ONE_WAY = const(0.72)  # The squared mean of directions that are a vehicle's or a magnet's.
_FAR_POSE = const(5)  # Times the median distance from the poses' middle.
_MOST_ROUNDS = const(6)
_SETTLED = const(0.002)  # Radii. A round that moves the centre less is the last.
_POSES_IN_SLICE = const(11)


def _median(values: "Sequence[float]") -> float:
    return sorted(values)[len(values) // 2]


def gap(a: "Sequence[float]", b: "Sequence[float]") -> float:
    """The largest difference on any axis."""
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]), abs(a[2] - b[2]))


class Poses(Stateful):
    """`recent` may still be outliers, and `retired` have joined the sphere.

    `noise` is the scatter of a pose of one second, in radii. No pose within `harmless` radii is an
    outlier.
    """

    SAVED = "recent retired noise"

    def __init__(self, harmless: float) -> None:
        self.recent: list[Pose] = []
        self.retired, self.noise, self.harmless = 0, harmless / 2, harmless
        self._outliers_way = 1.0

    def after_loading(self) -> None:
        for at, pose in enumerate(self.recent):
            self.recent[at] = float_array(pose)
        if not self.noise > 0 or any(len(pose) != 6 or pose[SECONDS] < 1 for pose in self.recent):
            raise ValueError("the poses are out of range")

    def used(self) -> "list[Pose]":
        return [pose for pose in self.recent if pose[IS_USED]]

    def count(self) -> int:
        return self.retired + len(self.used())

    def outliers(self) -> int:
        return len(self.recent) - len(self.used())

    def variance(self, pose: "Pose", sphere: "Sphere") -> float:
        sd = self.noise * sphere.older.values[RADIUS]
        variance: float = sd * sd * (1 / pose[SECONDS] + 1 / _HALF_WEIGHT_SECONDS)
        return variance

    def add(self, values: "Sequence[float]", most: int, is_new: bool = False) -> None:
        """Take x, y, z, temperature and seconds. Past `most`, the least useful pose goes."""
        recent = self.recent
        if len(recent) >= most:
            gaps = [
                min(gap(pose, after), 2 * gap(pose, values)) if pose[IS_USED] else -1
                for pose, after in zip(recent, recent[1:])
            ]
            recent.pop(gaps.index(min(gaps)))
        recent.append(float_array(list(values) + [is_new]))

    def retire(self, sphere: "Sphere", kept: int) -> "Slices[None]":
        """Move all but the latest into the sphere, which forgets a little for each."""
        moved, random_walk, radius = sphere.moved(), 0.0, sphere.values[RADIUS]
        while len(self.recent) > kept:
            pose = self.recent.pop(0)
            if pose[IS_USED]:
                jacobian, residual = sphere.row(pose, pose[TEMPERATURE])
                variance = self.variance(pose, sphere)
                sphere.older.add_row(jacobian, residual - dot(moved, jacobian), 1 / variance)
                random_walk += 3 * variance / _MEMORY / _MEMORY
                self.retired += 1
                if not self.retired % _POSES_IN_SLICE:
                    yield
        for index in range(SLOPE if random_walk else 0):
            sphere.older.add_process_noise(
                index, random_walk / radius / radius if index < RADIUS else random_walk
            )
            if index == RADIUS - 1:
                yield
        yield

    def _chi_squares(self, sphere: "Sphere", poses: "list[Pose]") -> "Slices[Any]":
        """Each pose's squared residual over its variance, as all the others would predict it."""
        chi_squares, is_few = float_array([0] * len(poses)), len(poses) + self.retired <= _FEW_POSES
        for at, pose in enumerate(poses):
            jacobian, residual = sphere.row(pose, pose[TEMPERATURE])
            variance = self.variance(pose, sphere)
            if is_few or residual * residual > _OUTLIER_SDS * variance:
                predicted = sphere.prediction_variance(jacobian)
                variance = (
                    max(variance - predicted, variance / 100)
                    if pose[IS_USED]
                    else variance + predicted
                )
            chi_squares[at] = residual * residual / variance
            if not (at + 1) % (_POSES_IN_SLICE * (1 if is_few else 2)):
                yield
        return chi_squares

    def _note_noise(self, chi_squares: "list[float]", is_new: bool) -> float:
        """Take those of the poses in use. Returns how many times the variance has grown."""
        spare = min(len(chi_squares) + self.retired - SLOPE, len(chi_squares))
        if spare <= 0:
            return 1.0
        ratio = _median(chi_squares) / _MEDIAN_SQUARE
        if not is_new:
            memory = _NOISE_MEMORY
            if ratio > 1:  # A disturbance must not pass for more noise, and so let itself in.
                ratio, memory = min(ratio, _MOST_GROWTH), memory + min(self.retired, _MEMORY)
            ratio += (1 - ratio) * memory / (memory + spare)
        old, self.noise = self.noise, min(max(self.noise * sqrt(ratio), _LEAST_NOISE), 1)
        return (self.noise / old) ** 2

    def fit(self, sphere: "Sphere", is_new: bool = False) -> "Slices[None]":
        """Judge each pose, and move the sphere by Gauss and Newton's method, until both settle."""
        for rounds in range(_MOST_ROUNDS):
            poses = self.recent[:]
            radius = abs(sphere.values[RADIUS])
            center = sphere.values[CENTER:]
            chi_squares, limit = [0.0] * len(poses), 1.0
            if rounds or not is_new:  # A rough sphere cannot judge.
                chi_squares = yield from self._chi_squares(sphere, poses)
                in_use = [
                    chi_square for chi_square, pose in zip(chi_squares, poses) if pose[IS_USED]
                ]
                limit = _OUTLIER_SDS * _OUTLIER_SDS
                if is_new or not rounds:
                    limit *= self._note_noise(in_use, is_new)
            estimate, moved, is_changed = sphere.older.copy(), sphere.moved(), is_new and rounds < 2
            way, outliers = ZERO, 0
            for at, pose in enumerate(poses):
                if not at % _POSES_IN_SLICE:
                    yield
                jacobian, residual = sphere.row(pose, pose[TEMPERATURE])
                if rounds or not is_new:
                    is_used = chi_squares[at] < limit or abs(residual) < self.harmless * radius
                    is_changed, pose[IS_USED] = is_changed or pose[IS_USED] > is_used, is_used
                if pose[IS_USED]:
                    estimate.add_row(
                        jacobian, residual - dot(moved, jacobian), 1 / self.variance(pose, sphere)
                    )
                else:
                    way, outliers = plus(way, jacobian[CENTER:], 1), outliers + 1
            self._outliers_way = squared(way) / outliers / outliers if outliers else 1.0
            yield
            yield from sphere.solve(estimate)
            yield
            if not is_changed and gap(center, sphere.values[CENTER:]) < _SETTLED * radius:
                break

    def calls_for_an_alternative(self) -> bool:
        outliers, recent = self.outliers(), len(self.recent)
        is_all_round = self._outliers_way < _ONE_WAY and outliers > (
            recent // 3 if self.retired else 1
        )
        return is_all_round or outliers == recent

    def afresh(self, with_outliers: bool = True) -> "Self":
        """The recent poses alone, but for those so far off that they would drag a sphere."""
        twin = self.copy()
        middle = [_median([pose[axis] for pose in twin.recent]) for axis in range(3)]
        gaps = [gap(pose, middle) for pose in twin.recent]
        limit, twin.retired, twin.noise = _FAR_POSE * _median(gaps), 0, self.harmless / 2
        for pose, distance in zip(twin.recent, gaps):
            pose[IS_USED] = distance <= limit and (with_outliers or pose[IS_USED])
        return twin

    def rough_sphere(self) -> "Slices[tuple[Sequence[float], float]]":
        """The centre and radius to start from, by the regression of |p|² on p."""
        used, middle, spread = self.used(), ZERO, 0.0
        for pose in used:
            middle = plus(middle, pose, 1 / len(used))
        for pose in used:
            spread += squared(minus(pose, middle)) / len(used)
        estimate, unit = Estimate([10] * 3), sqrt(spread) or 1
        yield
        for pose in used:
            point = times(1 / unit, minus(pose, middle))
            estimate.add_row(times(-2, point), squared(point) - 1, 1)
        yield
        yield from estimate.solve()
        return plus(middle, estimate.values, unit), unit * sqrt(1 + squared(estimate.values))
