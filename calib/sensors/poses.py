"""An accelerometer's poses at rest: the recent ones, which can still be dropped, and the older."""

from calib.numerics.factor import Factor
from calib.numerics.stateful import Stateful
from calib.sensors.gravity_model import COLUMNS, LEAST_TEMPERATURE_SPAN, best_model, row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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


class Pose(Stateful):
    """A mean reading in g and its temperature in `TEMPERATURE_UNIT`, both from the first pose's."""

    def __init__(self, point: "list[float]", temperature: float, seconds: float = 1.0) -> None:
        self.point, self.temperature, self.seconds = point, temperature, seconds

    def weight(self) -> float:
        """More seconds average more noise, but a pose never counts more than once."""
        return self.seconds / (self.seconds + _HALF_WEIGHT_SECONDS)

    def row(self) -> "list[float]":
        return row(self.point, self.temperature)

    def gap(self, other: "Pose") -> float:
        """The largest difference on any axis, in g."""
        return max([abs(a - b) for a, b in zip(self.point, other.point)])

    def is_same(self, other: "Pose") -> bool:
        warming = abs(self.temperature - other.temperature)
        return warming < LEAST_TEMPERATURE_SPAN and self.gap(other) < _SAME_POSE

    def absorb(self, second: "Pose") -> None:
        """Average in one more second."""
        self.seconds = min(self.seconds + 1, _LONGEST_SECONDS)
        self.point = [a + (b - a) / self.seconds for a, b in zip(self.point, second.point)]
        self.temperature += (second.temperature - self.temperature) / self.seconds


class Poses(Stateful):
    """`retired` poses have moved on from `recent` into the factor `older`, where they fade.

    `coldest` and `warmest` are the extremes of temperature among them all.
    """

    def __init__(self) -> None:
        self.recent: list[Pose] = []
        self.older, self.retired = Factor(COLUMNS), 0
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
        room = [min(pose.gap(other) for other in poses if other is not pose) for pose in poses]
        poses.pop(room.index(min(room)))

    def fit(self, with_older: bool) -> "tuple[GravityModel | None, int]":
        """The model without outlying poses, and how many recent poses it kept."""
        kept, retired = self.recent[:], self.retired if with_older else 0
        remembered = round((1 - (1 - _FADE) ** retired) / _FADE)
        while True:
            whole = Factor(COLUMNS)
            if retired:
                whole.absorb(self.older)
            for pose in kept:
                whole.update(pose.row(), pose.weight())
            model = best_model(whole, len(kept) + remembered, self.coldest, self.warmest)
            if model is None or 2 * len(kept) < len(self.recent):
                return None, len(kept)
            outlier = _worst_outlier(model, kept)
            if outlier is None:
                return model, len(kept)
            kept.remove(outlier)

    def restore(self, saved: "dict[str, Any]") -> None:
        saved["recent"] = [Pose(**pose) for pose in saved["recent"]]
        super().restore(saved)
        if len(self.recent) > MOST_RECENT or any(pose.seconds < 1 for pose in self.recent):
            raise ValueError("the poses are out of range")


def _worst_outlier(model: "GravityModel", poses: "list[Pose]") -> "Pose | None":
    """The pose that adds most to the squares, if that is too much for chance."""
    worst, most_squares, worst_miss = None, 0.0, 0.0
    for pose in poses:
        full_row, weight = pose.row(), pose.weight()
        checked = 1 - weight * model.leverage(full_row)
        left_out = model.equation_residual(full_row) / checked if checked > _LEAST_CHECKED else 0
        squares = weight * left_out * left_out * checked
        if squares > most_squares:
            worst, most_squares, worst_miss = pose, squares, abs(left_out) / 2
    spare = model.spare - 1
    if spare < 1 or worst_miss < _HARMLESS_MISS:
        return None
    limit = _OUTLIER_SDS + _OUTLIER_SDS_WHEN_FEW / spare
    return None if most_squares < (model.squares - most_squares) / spare * limit**2 else worst
