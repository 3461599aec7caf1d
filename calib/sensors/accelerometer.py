"""Offset and gain of an accelerometer, from the still moments of everyday wear."""

from math import sqrt

from calib.numerics import INFINITY
from calib.numerics.linear import combine, dot, scaled
from calib.numerics.rotation import norm
from calib.numerics.scalars import check_positive
from calib.results.inertial import AccelResult
from calib.results.status import Status
from calib.sensors.base import Calibrator, check_start
from calib.sensors.gravity_model import TEMPERATURE_UNIT
from calib.sensors.poses import MOST_RECENT, Pose, Poses
from calib.sensors.readings import is_reading
from calib.sensors.refinement import refined
from calib.sensors.window import Window, WindowSummary

_SHORTEST_WINDOW = 5  # Readings. Otherwise a window is one second.
_STILL = 0.02  # g: the most that an axis may scatter at rest.
_GLITCH, _BETWEEN_GLITCHES = 0.15, 3  # g from the reading before; and good readings.
_FARTHEST_POSE = 100  # g from the first. Any further, and one of the two is no pose at all.
_SOLVE_AT_SECONDS = (4, 16, 64)  # A pose that lasts is worth another solve at these ages.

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

# Poses that disagree with the result and all point one way are a car or a lift that is
# speeding up, not a changed sensor. These are the fewest, and their mean cosine from that way.
_FEWEST_CARRIED, _ONE_WAY = 2, 0.85
# With fewer poses than this, the scatter is not known, and a pose disagrees by this many g. One
# is then enough, if it points as another does, to this cosine: the fit would absorb it.
_CHECKED_POSES, _UNCHECKED_MISS, _SAME_WAY = 12, 0.005, 0.93
_GROSS_MISS, _GROSS_POSES = 0.05, 2  # g; and so many poses in a row with it are a disturbance.
_WRONG_SIZE = 1.4  # Times `gravity`, either way.

# For the status. An axis that has pointed up and down spans 2 g.
_ENOUGH_SPAN, _TOO_MUCH_SPAN = 1.5, 3.2  # g
_ENOUGH_POSES = 8
_FULL_SPANS = 7  # g, over the three axes: a little more than they can reach.
_PROGRESS_WITHOUT_RESULT, _PROGRESS_WITH_GAINS = 0.85, 0.9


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
        self._glitch = _GLITCH * gravity
        super().__init__(rate=rate, gravity=gravity, auto_solve=auto_solve, start=start)

    def reset(self) -> None:
        super().reset()
        self.window, self.poses = Window(), Poses()
        self.fitted: AccelResult | None = None  # To the poses. With no `start`, it is the result.
        # The first pose, as it was read. Offsets may be many times gravity.
        self.origin, self.origin_temperature = [0.0] * 3, 0.0
        self.outliers = 0  # Among the recent poses, at the last solve.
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
        if moving:
            if self.window.count:
                self.window = Window()
            return self._end_rest()
        if not is_reading(x, y, z):
            return self._skip()
        if self._is_glitch(x, y, z):
            return False
        self.window.add(x, y, z, temperature)
        if self.window.count < self.window_length:
            return False
        summary, self.window = WindowSummary(self.window), Window()
        return self.learn_window(summary)

    def _is_glitch(self, x: float, y: float, z: float) -> bool:
        """A leap is passed over, unless there was one just before: that is movement."""
        if self.window.count and self.window.gap(x, y, z) > self._glitch:
            is_alone, self.since_leap = self.since_leap >= _BETWEEN_GLITCHES, 0
            return is_alone
        if self.since_leap < _BETWEEN_GLITCHES:
            self.since_leap += 1
        return False

    def learn_window(self, window: "WindowSummary") -> bool:
        """Learn from one window of readings. True if it was at rest."""
        limit, start = _STILL * self.options["gravity"], self.options["start"]
        if start:  # The poses then show only what is left to correct.
            x, y, z = window.means
            window.means = list(start.correct(x, y, z, window.temperature))
        size = norm(window.means)
        if max(window.variances) < (_STILL * size) ** 2:
            self.size = size / self.options["gravity"]
        if not max(window.variances) < limit * limit or self._is_clipped(window):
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
            self._request_solve()
        return False

    def _in_g(self, reading: "list[float]") -> "list[float]":
        gravity = self.options["gravity"]
        return [(value - start) / gravity for value, start in zip(reading, self.origin)]

    def _is_clipped(self, window: "WindowSummary") -> bool:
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

    def _keep(self, second: Pose) -> None:
        recent = self.poses.recent
        for pose in recent:
            if pose.is_same(second):
                pose.absorb(second)
                if pose.seconds in _SOLVE_AT_SECONDS:
                    self._request_solve()
                return
        if len(recent) == MOST_RECENT:
            if self.fitted is None:
                self.poses.drop_most_crowded()  # Nothing can vouch for a pose yet.
            else:
                vehicle, oldest = self._vehicle(self._disagreeing()), recent.pop(0)
                is_carried = vehicle and dot(vehicle, self._corrected(oldest)) > _ONE_WAY
                if self._agrees(oldest) and not is_carried:
                    self.poses.retire(oldest)
        recent.append(second)
        self._request_solve()

    def _corrected(self, pose: Pose) -> "list[float]":
        """In g. With a `start` and no fit yet, the poses are corrected already."""
        gravity = self.options["gravity"]
        x, y, z = combine((1, gravity), (self.origin, pose.point))
        celsius = self.origin_temperature + pose.temperature * TEMPERATURE_UNIT
        return scaled(
            1 / gravity, self.fitted.correct(x, y, z, celsius) if self.fitted else (x, y, z)
        )

    def _agrees(self, pose: Pose) -> bool:
        assert self.fitted
        recent = self.poses.recent
        # A brief pose is noisier than the typical one that `residual_sd` is for.
        typical = sum(map(Pose.weight, recent)) / len(recent)
        miss = abs(norm(self._corrected(pose)) - 1) * sqrt(min(1, pose.weight() / typical))
        limit = min(_VOUCHED_SDS * self.fitted.residual_sd / self.fitted.radius, _VOUCHED_MISS)
        if self.fitted.count < _CHECKED_POSES:
            limit = _UNCHECKED_MISS
        return miss < limit + _VOUCHED_FLOOR

    def _disagreeing(self) -> "list[Pose]":
        return [pose for pose in self.poses.recent if self.fitted and not self._agrees(pose)]

    def _vehicle(self, disagreeing: "list[Pose]") -> "list[float] | None":
        """The way that these poses point, if they all point one way."""
        if not (self.fitted and disagreeing):
            return None
        points = list(map(self._corrected, disagreeing))
        if len(points) < _FEWEST_CARRIED:
            others = (pose for pose in self.poses.recent if pose is not disagreeing[0])
            is_retraced = any(dot(points[0], self._corrected(pose)) > _SAME_WAY for pose in others)
            if not (is_retraced and self.fitted.count < _CHECKED_POSES):
                return None
        mean = combine([1 / (norm(point) or 1) / len(points) for point in points], points)
        return scaled(1 / norm(mean), mean) if norm(mean) > _ONE_WAY else None

    def solve(self) -> "AccelResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def _solve(self) -> None:
        poses, old = self.poses, self.fitted
        disagreeing = self._disagreeing()
        if self._vehicle(disagreeing):
            self.outliers = len(disagreeing)
            return
        model, kept = poses.fit(with_older=True)
        residual = model.residual_sd() if model else INFINITY
        suspect = len(poses.recent) - kept > _FEW_OUTLIERS or residual > _SUSPECT_RESIDUAL
        if poses.retired and suspect:
            # The recent poses may agree with each other far better than with the older ones.
            fresh, agreeing = poses.fit(with_older=False)
            if (
                fresh
                and agreeing > _ENOUGH_AGREEING
                and (
                    agreeing > kept + _FEW_OUTLIERS or _FAR_BETTER * fresh.residual_sd() < residual
                )
            ):
                poses.forget_older()
                model, kept, residual, old = fresh, agreeing, fresh.residual_sd(), None
        self.outliers = len(poses.recent) - kept
        if model is None or _LARGEST_RESIDUAL < residual < INFINITY:
            return
        count, gravity = kept + poses.retired, self.options["gravity"]
        # A far worse fit of about the same poses means that some of them are bad.
        if old and count < 2 * old.count:  # noqa: SIM102
            if residual > _FAR_BETTER * old.residual_sd / gravity + _HARMLESS_WORSENING:
                return
        self.fitted = model.result(self.origin, self.origin_temperature, gravity, count)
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
        if self.result is None:
            return self._advice()
        disturbed = self.outliers > _FEW_OUTLIERS
        lengths = [norm(self._corrected(pose)) for pose in self.poses.recent[-_GROSS_POSES:]]
        misses = [abs(length - 1) for length in lengths]
        is_full, message = self.has_cross_terms(), "Calibrated."
        if len(misses) == _GROSS_POSES and min(misses) > _GROSS_MISS:
            disturbed = True
            message = (
                "The readings at rest are now %.2g times 1 g. If the sensor's range was changed, "
                "start again with the new `gravity`." % lengths[-1]
            )
        elif disturbed:
            message = (
                "The latest poses disagree: rest the device in many poses, out of any vehicle."
            )
        elif self.result.residual_sd == INFINITY:
            message = (
                "Unchecked: so few poses fit perfectly even if one was moving. Rest the device in "
                "a few more, tilted."
            )
        elif not is_full:
            message = "Calibrated. To add the cross-axis terms, rest the device in tilted poses."
        if is_full:
            return Status("full", 1.0, message, disturbed)
        return Status("gains", _PROGRESS_WITH_GAINS, message, disturbed)

    def _advice(self) -> Status:
        recent = self.poses.recent
        points = [pose.point for pose in recent]
        spans = [max(values) - min(values) for values in zip(*points)] or [0.0]
        message = "Rest the device for a few seconds in each of many poses."
        if (min(spans) > _ENOUGH_SPAN and len(recent) > _ENOUGH_POSES) or max(
            spans
        ) > _TOO_MUCH_SPAN:
            message = "The poses do not lie at 1 g: check `gravity`, and rest on a steady surface."
        elif len(recent) > 1:
            axis = "xyz"[spans.index(min(spans))]
            message = "Rest the device with its %s axis up, then down." % axis
        if not (1 / _WRONG_SIZE < self.size < _WRONG_SIZE or max(spans) > _ENOUGH_SPAN):
            size = self.size * self.options["gravity"]
            message += " The readings are %.3g long: if that is 1 g, pass it as `gravity`." % size
        return Status("none", min(sum(spans) / _FULL_SPANS, _PROGRESS_WITHOUT_RESULT), message)
