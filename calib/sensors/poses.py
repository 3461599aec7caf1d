"""An accelerometer's poses at rest: the recent ones, which can still be dropped, and the older."""

from calib.numerics.factor import Factor
from calib.numerics.rotation import minus, plus_times
from calib.numerics.stateful import Stateful
from calib.sensors.gravity_model import COLUMNS, LEAST_TEMPERATURE_SPAN, best_model, row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices
    from calib.sensors.gravity_model import GravityModel

MOST_RECENT = 24  # Poses.
_SAME_POSE = 0.025  # g, on each axis.
_HALF_WEIGHT_SECONDS = 150  # A pose's weight is half its limit after this long.
_LONGEST_SECONDS = 600.0  # From then on, a pose's oldest seconds fade.
_FADE = 0.001  # Of the older poses' weight, for each new one.
_UNKNOWN_TEMPERATURE = 1e9  # Beyond any real one, so that the first replaces it.

_LEAST_CHECKED = 0.001  # One less a pose's leverage. With less, the others cannot check it.
_HARMLESS_MISS = 0.002  # g. A pose this near the others' surface is never an outlier.
# An outlier is this many standard deviations off, plus this over the degrees of freedom.
_OUTLIER_SDS, _OUTLIER_SDS_WHEN_FEW = 5, 20
_ADDED_IN_SLICE, _CHECKED_IN_SLICE = 2, 6  # Poses.


class Pose(Stateful):
    """A mean reading in g and its temperature in `TEMPERATURE_UNIT`, both from the first pose's."""

    def __init__(self, point: "Vector", temperature: float, seconds: float = 1.0) -> None:
        self.point, self.temperature, self.seconds = point, temperature, seconds

    def weight(self) -> float:
        """More seconds average more noise, but a pose never counts more than once."""
        return self.seconds / (self.seconds + _HALF_WEIGHT_SECONDS)

    def row(self) -> "list[float]":
        return row(self.point, self.temperature)

    def gap(self, other: "Pose") -> float:
        """The largest difference on any axis, in g."""
        a, b = self.point, other.point
        return max(abs(a[0] - b[0]), abs(a[1] - b[1]), abs(a[2] - b[2]))

    def is_same(self, other: "Pose") -> bool:
        return (
            abs(self.point[0] - other.point[0]) < _SAME_POSE  # This alone rules out most.
            and self.gap(other) < _SAME_POSE
            and abs(self.temperature - other.temperature) < LEAST_TEMPERATURE_SPAN
        )

    def copy(self) -> "Pose":
        return Pose(self.point, self.temperature, self.seconds)

    def absorb(self, second: "Pose") -> None:
        """Average in one more second."""
        self.seconds = min(self.seconds + 1, _LONGEST_SECONDS)
        self.point = plus_times(self.point, 1 / self.seconds, minus(second.point, self.point))
        self.temperature += (second.temperature - self.temperature) / self.seconds


class Poses(Stateful):
    """`retired` poses have moved on from `recent` into the factor `older`, where they fade.

    `coldest` and `warmest` are the extremes of temperature among them all.
    """

    def __init__(self) -> None:
        self.recent: list[Pose] = []
        self.older, self.retired = Factor(COLUMNS, compact=True), 0
        self.coldest, self.warmest = _UNKNOWN_TEMPERATURE, -_UNKNOWN_TEMPERATURE

    def has_temperature(self) -> bool:
        return self.coldest <= self.warmest

    def note_temperature(self, temperature: float) -> None:
        self.coldest, self.warmest = min(self.coldest, temperature), max(self.warmest, temperature)

    def retire(self, pose: Pose) -> None:
        self.older.forget(_FADE)
        self.older.update(pose.row(), pose.weight())
        self.retired += 1

    def forget_older(self) -> None:
        self.older.forget(1)
        self.retired = 0

    def drop_most_crowded(self) -> None:
        """Drop the recent pose that adds least."""
        poses = self.recent
        nearest = [min(map(pose.gap, poses[at + 1 :])) for at, pose in enumerate(poses[:-1])]
        poses.pop(nearest.index(min(nearest)))

    def fit(self, with_older: bool) -> "Slices[tuple[GravityModel | None, int]]":
        """The model without outlying poses, and how many recent poses it kept."""
        kept, retired = self.recent[:], self.retired if with_older else 0
        remembered = round((1 - (1 - _FADE) ** retired) / _FADE)
        while True:
            whole = self.older.copy() if retired else Factor(COLUMNS, compact=True)
            for index, pose in enumerate(kept):
                if index % _ADDED_IN_SLICE == 0:
                    yield
                whole.update(pose.row(), pose.weight())
            yield
            model = yield from best_model(whole, len(kept) + remembered, self.coldest, self.warmest)
            if model is None or 2 * len(kept) < len(self.recent):
                return None, len(kept)
            outlier = yield from _worst_outlier(model, kept)
            if outlier is None:
                return model, len(kept)
            kept.remove(outlier)

    def restore(self, saved: "dict[str, Any]") -> None:
        saved["recent"] = [Pose(**pose) for pose in saved["recent"]]
        super().restore(saved)
        if len(self.recent) > MOST_RECENT or any(pose.seconds < 1 for pose in self.recent):
            raise ValueError("the poses are out of range")


def _worst_outlier(model: "GravityModel", poses: "list[Pose]") -> "Slices[Pose | None]":
    """The pose that adds most to the squares, if that is too much for chance."""
    worst, most_squares, worst_miss = None, 0.0, 0.0
    for index, pose in enumerate(poses, 1):
        if index % _CHECKED_IN_SLICE == 0:
            yield
        full_row, weight = pose.row(), pose.weight()
        checked = 1 - weight * model.leverage(full_row)
        left_out = model.equation_residual(full_row) / checked if checked > _LEAST_CHECKED else 0
        squares = weight * left_out * left_out * checked
        if squares > most_squares:
            worst, most_squares, worst_miss = pose, squares, abs(left_out) / 2
    yield
    spare = model.spare - 1
    if spare < 1 or worst_miss < _HARMLESS_MISS:
        return None
    limit = _OUTLIER_SDS + _OUTLIER_SDS_WHEN_FEW / spare
    return None if most_squares < (model.squares - most_squares) / spare * limit**2 else worst
