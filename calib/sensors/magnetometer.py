"""Hard and soft iron, learnt from a magnetometer alone."""

from math import sqrt

from calib.errors import FitError
from calib.numerics import LARGEST_SETTING, const
from calib.numerics.fading import Fading
from calib.numerics.linear import transform
from calib.numerics.scalars import FOREIGN_NUMBERS, check_positive, plain
from calib.results.shapes import ShapeResult
from calib.results.status import Status
from calib.sensors.base import Calibrator, check_start
from calib.sensors.mag_status import status_of
from calib.sensors.pose_sieve import RING_POSES, PoseSieve, part_of
from calib.sensors.readings import Box, is_reading
from calib.sensors.room import Room
from calib.sensors.surface import Surface, surface_of
from calib.sensors.survey import Survey, is_thicker, replaces, trimmed_sums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.slices import Slices
    from calib.sums.moments import MomentSums

# These limits were tuned on the simulated wrist and the recorded tumbles.
_HALF_LIFE = 300  # Poses: about ten full turns.
_BATCH = const(16)  # Poses between solves.
# That doubles, up to this many, with each solve that moves the surface by under this many radii.
_LARGEST_BATCH, _STEADY_SURFACE = 96, 0.03
_WELL_COVERED = 0.7  # With less coverage, the next few poses may well change everything.
_MOST_CAUGHT_UP = const(8)  # Poses: as many as one slice has time for.
_FEW_STRAYS = const(8)  # More bring the next solve forward.
# A reading off the surface holds back this many more, up to this many in all.
_WAIT_PER_MISS, _LONGEST_WAIT = 3, 8
# After this many readings with no new pose, the spacing shrinks by a quarter. It may have come
# from a disturbance, or from another unit. A reading off the surface counts this many times.
_LONGEST_IDLE, _IDLE_PER_MISS = 255, 4
# Each solve in a row that finds only noise makes that wait four times as long, up to this many.
_MOST_NOISE_SOLVES = const(4)
# A reading this near the last tells no more than that one did: in radii, and in steps of noise.
_RESTING_IN_RADII, _RESTING_IN_NOISE = 0.06, 3

_SPACING_IN_RADII, _SPACING_IN_SPREADS = 0.15, 0.17  # Between poses; the latter with no radius yet.
_NOISE_STEP = 0.6  # Spreads between poses: any more, and they are noise about one place.
_SPACING_IN_NOISE = 4  # Spreads of such noise.
_FLAT_VARIANCE = 0.01  # Of the cloud's: an axis with less is the one to ask for.

# A tolerance of this many radii lets disturbed poses in, and they keep it wide. The recent
# poses then start new sums, if they give this share of it.
_WIDE_TOLERANCE, _TIGHTER = 0.12, 0.6
_FIELD_FACTOR = 2  # How far from `field` a radius may be.

_TUMBLED = 0.1  # The least share of the recent poses' variance along any direction, in a tumble.


def fits_field(shape: ShapeResult, field: "float | None") -> bool:
    return not field or field / _FIELD_FACTOR < shape.radius < field * _FIELD_FACTOR


class MagCalibrator(Calibrator):
    """Learns a magnetometer's offset, then its full matrix, in any unit.

    `field` is the rough field strength in the readings' unit, if known: a surface not
    within a factor of two of it is not believed. `planar=True` calibrates x and y of a
    device that only turns about z. `counts=True` takes signed 16-bit integers.

    Sums cannot drop a sample later, so a pose enters them only if it lies on the
    current surface. When most do not, the recent poses are searched for a new one.
    """

    result: "ShapeResult | None"

    def __init__(
        self,
        field: "float | None" = None,
        planar: bool = False,
        counts: bool = False,
        auto_solve: bool = True,
        start: "ShapeResult | None" = None,
    ) -> None:
        check_start(start, ShapeResult, "a magnetometer, or of a fitted shape")
        if start and len(start.center) != 3 - planar:
            raise ValueError("start must have two axes with planar=True, and otherwise three")
        if field is not None:
            check_positive("field", field)
        self.planar, self.counts = planar, counts
        super().__init__(
            field=field, planar=planar, counts=counts, auto_solve=auto_solve, start=start
        )

    def reset(self) -> None:
        super().reset()
        self.sieve, self.sums = PoseSieve(self.counts), self._new_sums()
        self.surface: Surface | None = surface_of(self.result) if self.result else None
        self.settled = False  # Whether the surface has earned a full result.
        self.stale = False  # Whether most recent poses have left `result` behind.
        self.wait = 0  # Readings still to hold back, after one off the surface.
        self.alarm = 0  # The same, after one far from the field as it lately is.
        self.room = Room()
        self.idle = 0  # Readings since the last pose.
        self.strays = 0  # Recent poses off the surface, less those on it.
        self.unsolved, self.batch = 0, _BATCH  # Poses since the last solve, and until the next.
        self.noise_solves = 0  # In a row, that found the recent poses to be noise about one place.
        self._resting = Box()  # The readings that can be passed over at a glance.
        self.coverage = 0.0  # From 0 to 1, along the least covered direction,
        self.needed_axis: int | None = None  # and the axis nearest to that direction.
        self.wrong_field = False  # Whether the last surface was far from the size of `field`.
        self._prepare()

    def _new_sums(self) -> "MomentSums":
        if self.planar:
            from calib.sums.plane import PlaneSums

            return PlaneSums(Fading(_HALF_LIFE))
        from calib.sums.space import SpaceSums

        return SpaceSums(Fading(_HALF_LIFE))

    def _prepare(self) -> None:
        """Set what tests a reading and what corrects a buffer: in integers, for counts."""
        self._gate: Any = self.surface
        reach = _RESTING_IN_RADII * self.surface.radius if self.surface else LARGEST_SETTING
        self._widest_rest: Any = int(min(reach, 32767)) if self.counts else reach
        self._result_surface: Any = self.result and surface_of(self.result)
        if self.counts:
            from calib.sensors.fixed_point import FixedPointSurface

            self._gate = self._gate and FixedPointSurface(self._gate)
            self._result_surface = self.result and FixedPointSurface(surface_of(self.result))
        self._place_resting_box()

    def update(self, x: float, y: float, z: float = 0) -> bool:
        """Take one reading. True if that added a pose to the sums."""
        if FOREIGN_NUMBERS:
            x, y, z = plain(x), plain(y), plain(z)
        if self.planar:
            z = 0
        admitted = self._pass_over() if self._resting.holds(x, y, z) else self._judge(x, y, z)
        if self.solve_due and self._auto_solve:
            self.step()
        return admitted

    def _pass_over(self) -> bool:
        if self.wait or not self.settled:
            self._note_idle()
            if self.sieve.dozes:
                self.sieve.dozes -= 1
                if not self.sieve.dozes:
                    self._resting.empty()
        return False

    def _judge(self, x: float, y: float, z: float) -> bool:
        if self.counts:
            if not (-32768 <= x <= 32767 and -32768 <= y <= 32767 and -32768 <= z <= 32767):
                return self._skip()
            x, y, z = int(x), int(y), int(z)
            if not (x or y or z):
                return self._skip()
        elif is_reading(x, y, z):
            x, y, z = float(x), float(y), float(z)
        else:
            return self._skip()
        if self._gate and not self._gate.holds(x, y, z):
            self.wait = min(self.wait + _WAIT_PER_MISS, _LONGEST_WAIT)
            if self.result and not self.room.holds(self._result_surface.level(x, y, z)):
                self.alarm = min(self.alarm + _WAIT_PER_MISS, _LONGEST_WAIT) + 1
        elif self.wait:
            self.wait -= 1
        if self.alarm:
            self.alarm -= 1
        admitted, sieve = False, self.sieve
        if sieve.offer(x, y, z):
            admitted = self.learn_pose(sieve.candidate, not self.wait)
        elif self.wait or not self.settled:
            if sieve.has_outgrown() and not self.surface:
                self.sieve = PoseSieve(self.counts)
            self._note_idle()
        self._place_resting_box()
        return admitted

    def _place_resting_box(self) -> None:
        """About the latest reading, if it has hardly moved, and more like it change nothing."""
        sieve, reach = self.sieve, self._widest_rest
        if self.wait or not self.settled:
            reach = min(reach, _RESTING_IN_NOISE * sieve.noise_step) if sieve.dozes else 0
        is_steady = not (self.wait % _LONGEST_WAIT or self.alarm % _LONGEST_WAIT)
        if is_steady and 2 * sieve.last_step < reach:
            x, y, z = sieve.latest
            self._resting.center_on(x, y, z, reach)
        else:
            self._resting.empty()

    def _note_idle(self) -> None:
        self.idle += _IDLE_PER_MISS if self.wait else 1
        repeats = self.noise_solves - 1 if self.noise_solves else 0
        if self.idle > _LONGEST_IDLE << 2 * repeats:
            self.idle = 0
            self.sieve.spacing -= part_of(self.sieve.spacing, 4)

    def learn_pose(self, pose: "list[float]", trusted: bool) -> bool:
        """Learn from one pose, `trusted` if no reading near it was off the surface."""
        self.idle = 0
        if self.result:
            self.room.note(self._result_surface.level(pose[0], pose[1], pose[2]))
            if trusted or not self.counts:  # Passing over counts must not allocate.
                self.result = self.room.with_doubt(self.result)
        admitted = trusted and self.surface is not None
        if admitted:
            self.sums.add(*(pose[: self.sums.dimensions] + [1]))
            self.strays = max(self.strays - 1, 0)
        else:
            self.strays = min(self.strays + 1, 2 * RING_POSES)
        self.unsolved = min(self.unsolved + 1, _LARGEST_BATCH)
        is_doubted = self.room.doubt or self.stale or self.strays > _FEW_STRAYS
        is_due = self.unsolved >= (_BATCH if is_doubted else self.batch)
        if is_due and (admitted or self._is_lost()):
            self._request_solve()
        return admitted

    def _is_lost(self) -> bool:
        # A settled surface is not given up for a passing magnet.
        return not self.surface or self.strays >= (RING_POSES if self.settled else _BATCH)

    def solve(self) -> "ShapeResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def solve_if_tumbled(self) -> "Slices[None]":
        """Do a solve that is due only if the recent poses lie all round, and otherwise drop it."""
        if not self.solve_due:
            return
        yield
        if is_thicker(self.sieve.poses(3), _TUMBLED):
            yield
            yield from self.solve_in_slices()
        self.solve_due, self.unsolved, self.batch = False, 0, _BATCH

    def _solve(self) -> "Slices[None]":
        ring_is_new = self.sums.count % RING_POSES < self.unsolved
        self.unsolved = 0
        try:
            recent, survey = yield from self._best_survey(ring_is_new)
        except FitError:
            return
        self._note_coverage(survey)
        is_steady = not recent and self._is_steady(survey)
        self.batch = min(2 * self.batch, _LARGEST_BATCH) if is_steady else _BATCH
        if survey.surface or not recent:
            if recent:
                self.sums, self.strays, self.settled = recent, 0, False
            self._adopt(survey)
            if recent:
                self._catch_up()
        searching = bool(recent) and not survey.surface
        is_noise = searching and survey.cloud.mean_step > _NOISE_STEP
        self.noise_solves = min(self.noise_solves + 1, _MOST_NOISE_SOLVES) if is_noise else 0
        spacing = self._spacing(survey, searching)
        self.sieve.spacing = int(spacing) if self.counts else spacing
        self._prepare()
        if self.result:
            self.result, surface = self.room.with_doubt(self.result), surface_of(self.result)
            poses = self.sieve.poses(3)
            yield
            held = sum([self.room.holds(surface.level(x, y, z)) for x, y, z in poses])
            self.stale = 2 * held < len(poses)

    def _best_survey(self, ring_is_new: bool) -> "Slices[tuple[MomentSums | None, Survey]]":
        """The survey of the sums; or new sums of the recent poses, if those have taken over."""
        if self._is_lost():
            return (yield from self._recent_survey())
        survey = yield from Survey(self.sums).take()
        if ring_is_new and survey.surface and survey.surface.tolerance > _WIDE_TOLERANCE:
            yield
            recent, second = yield from self._recent_survey()
            limit = _TIGHTER * survey.surface.tolerance
            if second.shape and second.surface and second.surface.tolerance < limit:
                return recent, second
        return None, survey

    def _recent_survey(self) -> "Slices[tuple[MomentSums, Survey]]":
        recent = yield from trimmed_sums(self._new_sums, self.sieve.poses(self.sums.dimensions))
        return recent, (yield from Survey(recent).take())

    def _catch_up(self) -> None:
        """Give new sums the poses that arrived while they were being solved."""
        self.unsolved, self._is_outdated = min(self.unsolved, _MOST_CAUGHT_UP), False
        for pose in self.sieve.poses(self.sums.dimensions, self.unsolved):
            if self.surface and self.surface.miss(pose) < self.surface.tolerance:
                self.sums.add(*(list(pose) + [1]))
            else:
                self.strays += 1

    def _is_steady(self, survey: Survey) -> bool:
        old, new = self.surface, survey.surface
        if not (old and new and self.coverage > _WELL_COVERED):
            return False
        return old.distance(new.center) < _STEADY_SURFACE

    def _note_coverage(self, survey: Survey) -> None:
        cloud, surface, field = survey.cloud, survey.surface, self.options["field"]
        thinnest, parts = cloud.variances[0], list(map(abs, cloud.directions[0]))
        self.needed_axis = parts.index(max(parts)) if surface or thinnest < _FLAT_VARIANCE else None
        self.coverage = 0.0
        if surface:
            # A whole sphere has an equal share of its squared radius on each axis.
            self.coverage = min(
                1.0, sqrt(abs(len(parts) * thinnest)) * cloud.spread / surface.radius
            )
        self.wrong_field = bool(survey.shape and not fits_field(survey.shape, field))

    def _adopt(self, survey: Survey) -> None:
        shape = survey.shape
        if shape and not self.wrong_field and self.strays < _BATCH and self._is_better(shape):
            self.result, self.surface, self.settled = shape, survey.surface, not shape.is_round
            self.room = Room()
        elif not self.settled:
            self.surface = survey.surface

    def _is_better(self, found: "ShapeResult") -> bool:
        return self.result is None or replaces(found, self.room.as_earned(self.result))

    def _spacing(self, survey: Survey, searching: bool) -> float:
        """How far apart poses must be. `searching` means that the recent ones lie on no surface."""
        cloud = survey.cloud
        spacing = _SPACING_IN_SPREADS * cloud.spread
        if not searching and self.surface and self.settled:
            return _SPACING_IN_RADII * self.surface.radius
        if searching and cloud.mean_step > _NOISE_STEP:
            spacing = _SPACING_IN_NOISE * cloud.spread
            if self.result or not self.surface:
                return spacing
        # A magnet among the poses widens their spread, but not the field.
        known = (self.result or self.surface) if searching else None
        return min(spacing, _SPACING_IN_RADII * known.radius) if known else spacing

    def restore(self, saved: "dict[str, Any]") -> None:
        self.surface = None
        saved["surface"] = saved["surface"] and Surface(**saved["surface"])
        super().restore(saved)
        if any(
            part and len(part.center) != self.sums.dimensions
            for part in (self.surface, self.result)
        ):
            raise ValueError("the surface has the wrong number of axes")
        if self.needed_axis not in (None, 0, 1, 2):
            raise ValueError("needed_axis is out of range")
        if self.room.doubt and len(self.room.earned_error) != self.sums.dimensions:
            raise ValueError("earned_error has the wrong length")
        self._prepare()

    def correct(self, x: float, y: float, z: float = 0) -> "tuple[float, ...]":
        """The corrected x, y, z, in the readings' unit; unchanged while there is no result."""
        result = self.result
        if result is None:
            return x, y, z
        if self.planar:
            return result.correct(x, y) + (z,)
        if FOREIGN_NUMBERS:
            return result.correct(x, y, z)
        return transform(result.matrix, result.center, x, y, z)  # A board is spared a call.

    def correct_into(self, buffer: "Any") -> None:
        """Correct an `array("h")` of interleaved x, y, z in place, without allocating."""
        if not self.counts or len(buffer) % 3:
            raise ValueError("correct_into needs counts=True and whole x, y, z readings")
        if self._result_surface:
            self._result_surface.correct_into(buffer)

    @property
    def status(self) -> Status:
        """The state is "none", "offset" or "full"."""
        return status_of(self)
