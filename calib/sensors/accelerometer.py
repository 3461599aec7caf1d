"""Offset and gain of an accelerometer, from the still moments of everyday wear."""

from math import sqrt

from calib.numerics import INFINITY
from calib.numerics.factor import Factor
from calib.numerics.linear import dot
from calib.sensors import window
from calib.sensors.base import Calibrator, Status, check_positive
from calib.sensors.gravity import COLUMNS, DEGREES, AccelResult, Model, best_model, row

TYPE_CHECKING = False
if TYPE_CHECKING:
    Poses = list[list[float]]  # Each is x, y, z in g, temperature in DEGREES, and seconds.

_STILL = 0.02  # g: the most that an axis may scatter at rest.
_SAME = 0.025  # g: poses this close are one.
_POSES = 24  # Recent poses, which can still be dropped as outliers.
_FADE = 0.001  # Of the older poses' weight, for each new one.


def _weight(pose: "list[float]") -> float:
    # More seconds average more noise, but a pose never counts more than once.
    return pose[4] / (pose[4] + 150)


def _gap(a: "list[float]", b: "list[float]") -> float:
    return max(abs(a[axis] - b[axis]) for axis in range(3))


class AccelCalibrator(Calibrator):
    """Fits offset and gain to gravity. `rate` is in Hz; `gravity` is about 1 g, as it reads.

    Corrected readings at rest are `gravity` long. Temperature terms (per °C) and
    cross-axis terms join the fit once the poses determine them.
    """

    STATE = (
        "result solve_due skipped window poses origin extremes retired doubted resting tilted older"
    )
    result: "AccelResult | None"

    def __init__(self, rate: float, gravity: float = 1.0, auto_solve: bool = True) -> None:
        check_positive("rate", rate)
        check_positive("gravity", gravity)
        super().__init__(rate=rate, gravity=gravity, auto_solve=auto_solve)
        self._length = max(5, round(rate))
        self.window = window.new_window()
        self.poses: Poses = []
        self.origin = [0.0] * 4  # The first pose: offsets may be many times gravity.
        self.extremes = [1e9, -1e9]  # Of temperature.
        self.retired = 0  # Poses that have moved on into the factor.
        self.doubted = 0  # Of the recent poses, how many were outliers at the last solve.
        self.resting = False
        self.tilted = False  # Whether the poses determine the cross-axis terms.
        self.older = Factor(COLUMNS)

    def update(self, x: float, y: float, z: float, temperature: "float | None" = None) -> bool:
        """Take one reading. True if it completed a second at rest."""
        if not window.is_reading(x, y, z, temperature):
            return self._skip()
        window.add(self.window, (x, y, z), temperature)
        if self.window[0] < self._length:
            return False
        means, variances, _, warmth = window.summary(self.window)
        self.window = window.new_window()
        gravity = self.options["gravity"]
        was_resting = self.resting
        # One dead axis among noisy ones is at the end of its range.
        clipped = (
            min(variances) == 0 and sorted(variances)[1] > 0 and self._is_edge(means, variances)
        )
        self.resting = max(variances) < (_STILL * gravity) ** 2 and not clipped
        if not self.resting:
            if was_resting:
                self._request_solve()
            return False
        if not self.poses:
            self.origin = means + [warmth or 0.0]
        pose = [(mean - start) / gravity for mean, start in zip(means, self.origin)]
        if max(abs(value) for value in pose) > 100:
            self.poses, self.resting = [], False  # One of the two is no pose at all.
            self._forget()
            return False
        if warmth is None:
            pose.append(self.poses[-1][3] if self.poses else 0.0)
        else:
            if self.extremes[0] > self.extremes[1]:
                self.origin[3] = warmth
            pose.append((warmth - self.origin[3]) / DEGREES)
            self.extremes = [min(self.extremes[0], pose[3]), max(self.extremes[1], pose[3])]
        self._keep(pose + [1.0])
        return True

    def _is_edge(self, means: "list[float]", variances: "list[float]") -> bool:
        axis = variances.index(0)
        value = (means[axis] - self.origin[axis]) / self.options["gravity"]
        others = [pose[axis] for pose in self.poses] or [value]
        return not min(others) < value < max(others)

    def _keep(self, pose: "list[float]") -> None:
        poses = self.poses
        for old in poses:
            if _gap(old, pose) < _SAME and abs(old[3] - pose[3]) < 0.2:
                old[4] = min(old[4] + 1, 600.0)
                for index in range(4):
                    old[index] += (pose[index] - old[index]) / old[4]
                if old[4] in (4, 16, 64):
                    self._request_solve()
                return
        if len(poses) == _POSES:
            self._retire()
        poses.append(pose)
        self._request_solve()

    def _retire(self) -> None:
        poses, result = self.poses, self.result
        if result is None:
            # Nothing can vouch for a pose yet, so drop the one that adds least.
            crowding = [min(_gap(a, b) for b in poses if b is not a) for a in poses]
            poses.pop(crowding.index(min(crowding)))
            return
        pose = poses.pop(0)
        raw = [
            start + value * self.options["gravity"] for start, value in zip(self.origin, pose[:3])
        ]
        level = result.correct(raw[0], raw[1], raw[2], self.origin[3] + pose[3] * DEGREES)
        typical = sum(map(_weight, poses)) / len(poses)
        miss = abs(sqrt(dot(level, level)) - result.radius) * sqrt(min(1, _weight(pose) / typical))
        if miss < min(5 * result.residual_sd, 0.02 * result.radius) + 0.0005 * result.radius:
            self.older.forget(_FADE)
            self.older.update(row(pose), _weight(pose))
            self.retired += 1

    def _forget(self) -> None:
        self.older.forget(1)
        self.retired = 0

    def _fit(self, retired: int) -> "tuple[Model | None, int]":
        """The model without outlying poses, and how many recent poses it kept."""
        poses = self.poses[:]
        while True:
            whole = Factor(COLUMNS)
            if retired:
                whole.absorb(self.older)
            for pose in poses:
                whole.update(row(pose), _weight(pose))
            remembered = round((1 - (1 - _FADE) ** retired) / _FADE)
            model = best_model(whole, len(poses) + remembered, self.extremes)
            if model is None or 2 * len(poses) < len(self.poses):
                return None, len(poses)
            # What each pose adds to the squares. The equation's residual is twice the distance.
            worst, cost, miss = 0, 0.0, 0.0
            for index, pose in enumerate(poses):
                full, weight = row(pose), _weight(pose)
                free = 1 - weight * model.leverage(full)
                left_out = dot(model.weights, full) / free if free > 0.001 else 0
                added = weight * left_out * left_out * free
                if added > cost:
                    worst, cost, miss = index, added, abs(left_out) / 2
            spare = model.spare - 1
            if (
                spare < 1
                or miss < 0.002
                or cost < (model.squares - cost) / spare * (5 + 20 / spare) ** 2
            ):
                return model, len(poses)
            poses.pop(worst)

    def _solve(self) -> None:
        model, kept = self._fit(self.retired)
        old, gravity = self.result, self.options["gravity"]
        residual = model.residual() if model else INFINITY
        if self.retired and (len(self.poses) - kept > 4 or residual > 0.003):
            # The recent poses may agree with each other far better than with the older ones.
            fresh, agreeing = self._fit(0)
            if fresh and agreeing > 16 and (agreeing > kept + 4 or 3 * fresh.residual() < residual):
                self._forget()
                model, kept, residual, old = fresh, agreeing, fresh.residual(), None
        self.doubted = len(self.poses) - kept
        if model is None or 0.015 < residual < INFINITY:
            return
        # A far worse fit of about the same poses means that some of them are bad.
        count = kept + self.retired
        if not (old and residual > 3 * old.residual_sd / gravity + 0.004 and count < 2 * old.count):
            self.result, self.tilted = model.result(self.origin, gravity, count), model.tilted

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """The corrected x, y, z; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    @property
    def status(self) -> Status:
        """The state is "none", "gains" (offsets and gains) or "full" (cross-axis terms too)."""
        if self.result:
            if self.tilted:
                return Status("full", 1.0, "Calibrated.", self.doubted > 4)
            message = "Calibrated. Rests in tilted poses would add the cross-axis terms."
            return Status("gains", 0.9, message, self.doubted > 4)
        reaches = [max(values) - min(values) for values in zip(*self.poses)][:3] or [0.0]
        message = "Rest the device for a few seconds in each of many poses."
        if (min(reaches) > 1.5 and len(self.poses) > 8) or max(reaches) > 3.2:
            message = "The poses do not lie at 1 g: check `gravity`, and rest on a steady surface."
        elif len(self.poses) > 1:
            message = (
                "Rest the device with its %s axis up, then down."
                % "xyz"[reaches.index(min(reaches))]
            )
        return Status("none", min(sum(reaches) / 7, 0.85), message)

    def restored(self) -> None:
        if len(self.poses) > _POSES or any(len(pose) != 5 or pose[4] < 1 for pose in self.poses):
            raise ValueError("its poses are wrong")
