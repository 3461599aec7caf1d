"""Offset and gain of an accelerometer, from the still moments of everyday wear."""

from math import sqrt

from calib.numerics import INFINITY
from calib.numerics.rotation import minus, norm, plus_times, times
from calib.numerics.scalars import FOREIGN_NUMBERS, check_positive, plain
from calib.results.inertial import AccelResult
from calib.results.status import Status
from calib.sensors.accel_status import GROSS_POSES, with_result, without_result
from calib.sensors.base import Calibrator, check_start
from calib.sensors.gravity_model import TEMPERATURE_UNIT
from calib.sensors.poses import MOST_RECENT, Pose, Poses
from calib.sensors.readings import BETWEEN_GLITCHES, Box, is_reading
from calib.sensors.refinement import refined
from calib.sensors.vehicle import is_carried, vehicle_way
from calib.sensors.window import Window, WindowSummary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices

_SHORTEST_WINDOW = 5  # Readings. Otherwise a window is one second.
STILL = 0.02  # g: the most that an axis may scatter at rest.
_GLITCH = 0.15  # g from the reading before.
_FARTHEST_POSE = 100  # g from the first. Any further, and one of the two is no pose at all.
_SOLVE_AT_SECONDS = (4, 16, 64)  # A pose that lasts is worth another solve at these ages.
_POSES_FOR_EACH_NEW = 8  # A settled result is renewed once its poses have grown by one in so many.

# A pose joins the older ones only if it is off the result by under this many standard
# deviations and this many g, plus this many g for a result with no scatter.
_VOUCHED_SDS, _VOUCHED_MISS, _VOUCHED_FLOOR = 5, 0.02, 0.0005

# These limits were tuned on simulated wear and on the recorded multi-pose logs.
_FEW_OUTLIERS = 4  # Among the recent poses. More suggest that the sensor has changed,
_SUSPECT_RESIDUAL = 0.003  # as does a residual of this many g.
_ENOUGH_AGREEING = 16  # Recent poses: more than this can overrule the older ones.
_FAR_BETTER = 3  # Times: one residual beside another.
_LARGEST_RESIDUAL = 0.015  # g. A worse fit gives no result.
_HARMLESS_WORSENING = 0.004  # g
# With fewer poses than this, the scatter is not known, and a pose disagrees by this many g.
_CHECKED_POSES, _UNCHECKED_MISS = 12, 0.005


class AccelCalibrator(Calibrator):
    """Fits offset and gain to gravity. `rate` is in Hz; `gravity` is about 1 g, as it reads.

    Corrected readings at rest are `gravity` long. Temperature terms (per °C) and
    cross-axis terms join the fit once the poses determine them.
    """

    result: "AccelResult | None"

    def __init__(
        self,
        rate: float,
        gravity: float = 1.0,
        auto_solve: bool = True,
        start: "AccelResult | None" = None,
    ) -> None:
        check_start(start, AccelResult, "an accelerometer")
        if start and gravity == 1:
            gravity = start.radius
        check_positive("rate", rate)
        check_positive("gravity", gravity)
        self.window_length = max(_SHORTEST_WINDOW, round(rate))
        self.glitch = _GLITCH * gravity
        self._reach = int(self.glitch / 2) or self.glitch / 2  # Whole, for counts.
        super().__init__(rate=rate, gravity=gravity, auto_solve=auto_solve, start=start)

    def reset(self) -> None:
        super().reset()
        self.window, self.poses = Window(), Poses()
        # Round the window's first reading, until one leaves it. No glitch fits inside.
        self._calm = Box()
        self.fitted: AccelResult | None = None  # To the poses. With no `start`, it is the result.
        # The first pose, as it was read. Offsets may be many times gravity.
        self.origin, self.origin_temperature = [0.0] * 3, 0.0
        self.outliers = 0  # Among the recent poses, at the last solve.
        self.unsolved = 0  # New poses since then.
        self.since_leap = 0  # Readings.
        self.size = 1.0  # Of the last calm readings, in g.
        self.resting = False
        self.determines_cross_terms = False

    def update(
        self, x: float, y: float, z: float, temperature: "float | None" = None, moving: bool = False
    ) -> bool:
        """Take one reading. True if it completed a second at rest.

        Pass `moving=True` when anything else, such as a gyroscope, knows of movement.
        """
        if FOREIGN_NUMBERS:
            x, y, z, temperature = plain(x), plain(y), plain(z), plain(temperature)
        is_calm = self._calm.holds(x, y, z)
        if moving:
            self.interrupt()
        elif is_calm or is_reading(x, y, z):
            window = self.window
            if is_calm:
                window.add(x, y, z)
            else:
                self._add_with_care(x, y, z)
            if temperature is not None:
                window.add_temperature(temperature)
            if window.count >= self.window_length:
                self._start_window()
                return self.learn_window(WindowSummary(window))  # That may be a slice's work.
        else:
            self._skip()
        if self.solve_due and self._auto_solve:
            self.step()
        return False

    def interrupt(self) -> None:
        """The device is moving."""
        if self.window.count:
            self._start_window()
        self._end_rest()

    def _start_window(self) -> None:
        self.window = Window()
        self._calm.empty()

    def _add_with_care(self, x: float, y: float, z: float) -> None:
        """A leap counts as the reading before, unless there was one just now: that is movement."""
        window = self.window
        self._calm.empty()
        if window.count and window.gap(x, y, z) > self.glitch:
            is_alone, self.since_leap = self.since_leap >= BETWEEN_GLITCHES, 0
            if is_alone:
                window.hold(x, y, z)
                return
        elif self.since_leap < BETWEEN_GLITCHES:
            self.since_leap += 1
        elif not window.count:
            self._calm.center_on(x, y, z, self._reach)
        window.add(x, y, z)

    def learn_window(self, window: WindowSummary) -> bool:
        """Learn from one window of readings. True if it was at rest."""
        limit, start = STILL * self.options["gravity"], self.options["start"]
        if start:  # The poses then show only what is left to correct.
            x, y, z = window.means
            window.means = list(start.correct(x, y, z, window.temperature))
        size = norm(window.means)
        variance = max(window.variances)
        if variance < (STILL * size) ** 2:
            self.size = size / self.options["gravity"]
        if not variance < limit * limit or self._is_clipped(window):
            return self._end_rest()
        self.resting = True
        if not self.poses.recent:
            self.origin, self.origin_temperature = window.means, window.temperature or 0.0
        point = self._in_g(window.means)
        if max(map(abs, point)) > _FARTHEST_POSE:
            self.poses.recent, self.resting = [], False
            self.poses.forget_older()
            return False
        self._keep(Pose(point, self._pose_temperature(window.temperature)))
        return True

    def _end_rest(self) -> bool:
        if self.resting:
            self.resting = False
            if not self._is_settled():
                self._request_solve()
        return False

    def _in_g(self, reading: "Vector") -> "Vector":
        return times(1 / self.options["gravity"], minus(reading, self.origin))

    def _is_clipped(self, window: WindowSummary) -> bool:
        """One dead axis among noisy ones, with no pose beyond it, is at the end of its range."""
        if window.variances.count(0) != 1:
            return False
        axis = window.variances.index(0)
        value = self._in_g(window.means)[axis]
        others = [pose.point[axis] for pose in self.poses.recent] or [value]
        return not min(others) < value < max(others)

    def _pose_temperature(self, celsius: "float | None") -> float:
        poses = self.poses
        if celsius is None:
            return poses.recent[-1].temperature if poses.recent else 0.0
        if not poses.has_temperature():
            self.origin_temperature = celsius
        temperature = (celsius - self.origin_temperature) / TEMPERATURE_UNIT
        poses.note_temperature(temperature)
        return temperature

    def _is_settled(self) -> bool:
        """Whether the result has so many poses behind it that one more changes little."""
        return bool(
            self.fitted and self.fitted.count >= MOST_RECENT and 2 * self.outliers <= _FEW_OUTLIERS
        )

    def _keep(self, second: Pose) -> None:
        recent = self.poses.recent
        for pose in reversed(recent):
            if pose.is_same(second):
                pose.absorb(second)
                if pose.seconds in _SOLVE_AT_SECONDS and not self._is_settled():
                    self._request_solve()
                return
        if len(recent) == MOST_RECENT:
            self._make_room()
        recent.append(second)
        self.unsolved += 1
        if not (self._is_settled() and self._can_wait(second)):
            self._request_solve()

    def _can_wait(self, pose: Pose) -> bool:
        """A pose that the result foretold is solved with the next few."""
        assert self.fitted
        batch = min(self.fitted.count // _POSES_FOR_EACH_NEW, MOST_RECENT // 2)
        return self.unsolved < batch and abs(norm(self._corrected(pose)) - 1) < _UNCHECKED_MISS

    def _make_room(self) -> None:
        if self.fitted is None:
            self.poses.drop_most_crowded()  # Nothing can vouch for a pose yet.
            return
        way, missing = self._vehicle()
        oldest = self.poses.recent.pop(0)
        if oldest not in missing and not is_carried(self._corrected(oldest), way):
            self.poses.retire(oldest)

    def _corrected(self, pose: Pose) -> "Vector":
        """In g. With a `start` and no fit yet, the poses are corrected already."""
        gravity = self.options["gravity"]
        x, y, z = plus_times(self.origin, gravity, pose.point)
        celsius = self.origin_temperature + pose.temperature * TEMPERATURE_UNIT
        return times(
            1 / gravity, self.fitted.correct(x, y, z, celsius) if self.fitted else (x, y, z)
        )

    def _vehicle(self) -> "tuple[Vector | None, list[Pose]]":
        """The way that a vehicle's poses point, if there are any; and the poses that disagree."""
        fitted, recent = self.fitted, self.poses.recent
        if fitted is None or not recent:
            return None, []
        is_checked, limit = fitted.count >= _CHECKED_POSES, _UNCHECKED_MISS
        if is_checked:
            limit = min(_VOUCHED_SDS * fitted.residual_sd / fitted.radius, _VOUCHED_MISS)
        typical = sum(map(Pose.weight, recent)) / len(recent)
        missing, off, others = [], [], []
        for pose in recent:
            point = self._corrected(pose)
            # A brief pose is noisier than the typical one that `residual_sd` is for.
            miss = abs(norm(point) - 1) * sqrt(min(1, pose.weight() / typical))
            if miss < limit + _VOUCHED_FLOOR:
                others.append(point)
            else:
                missing.append(pose)
                off.append(point)
        return vehicle_way(off, others, is_checked), missing

    def solve(self) -> "AccelResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def _solve(self) -> "Slices[None]":
        self.unsolved, (way, missing) = 0, self._vehicle()
        if way:
            self.outliers = len(missing)
            return
        poses, old = self.poses.copy(), self.fitted
        origin, origin_temperature = self.origin, self.origin_temperature
        model, kept = yield from poses.fit(with_older=True)
        residual = model.residual_sd() if model else INFINITY
        suspect = len(poses.recent) - kept > _FEW_OUTLIERS or residual > _SUSPECT_RESIDUAL
        if poses.retired and suspect:
            # The recent poses may agree with each other far better than with the older ones.
            fresh, agreeing = yield from poses.fit(with_older=False)
            if (
                fresh
                and agreeing > _ENOUGH_AGREEING
                and (
                    agreeing > kept + _FEW_OUTLIERS or _FAR_BETTER * fresh.residual_sd() < residual
                )
            ):
                poses.forget_older()
                self.poses.forget_older()
                model, kept, residual, old = fresh, agreeing, fresh.residual_sd(), None
        self.outliers = len(poses.recent) - kept
        if model is None or _LARGEST_RESIDUAL < residual < INFINITY:
            return
        count, gravity = kept + poses.retired, self.options["gravity"]
        # A far worse fit of about the same poses means that some of them are bad.
        if old and count < 2 * old.count:  # noqa: SIM102
            if residual > _FAR_BETTER * old.residual_sd / gravity + _HARMLESS_WORSENING:
                return
        self.fitted = model.result(origin, origin_temperature, gravity, count)
        self.determines_cross_terms = model.determines_cross_terms
        start = self.options["start"]
        self.result = refined(start, self.fitted) if start else self.fitted

    def has_cross_terms(self) -> bool:
        start = self.options["start"]
        return self.determines_cross_terms or bool(start and start.matrix[0][1])

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        """The corrected x, y, z; unchanged while there is no result."""
        return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)

    @property
    def status(self) -> Status:
        """The state is "none", "gains" (offsets and gains) or "full" (cross-axis terms too)."""
        recent = self.poses.recent
        if self.result is None:
            points = [pose.point for pose in recent]
            return without_result(points, self.size, self.options["gravity"])
        return with_result(
            [norm(self._corrected(pose)) for pose in recent[-GROSS_POSES:]],
            disturbed=self.outliers > _FEW_OUTLIERS,
            is_checked=self.result.residual_sd < INFINITY,
            is_full=self.has_cross_terms(),
        )
