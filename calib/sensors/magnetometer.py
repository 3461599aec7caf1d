"""Hard and soft iron, learnt from a magnetometer alone.

Nobody looks at a calibrator's result, so the limits are stricter than a fit's. They were tuned on
the simulated wrist and the recorded tumbles. Lengths are shares of the radius.
"""

from math import sqrt

from calib import _loaded
from calib.base import FOREIGN_NUMBERS, check_positive, const, plain
from calib.calibrator import Calibrator, Status, check_result, is_finite
from calib.numerics import eigenvalues
from calib.numerics.vectors import ZERO, minus, plus, squared, times
from calib.sensors.poses import IS_USED, Poses, gap
from calib.sensors.selection import RING_POSES, Selection
from calib.sensors.sphere import (
    CENTER,
    DISTURBANCE,
    DISTURBED,
    RADIUS,
    SOFT_IRON_SD,
    WRONG_FIELD,
    Sphere,
    ellipsoid_result,
    fits_field,
    soft_iron_of,
)
from calib.shapes import ShapeResult, SphereResult, transform

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Vector

_HARMLESS_RESIDUAL = const(0.03)
_NO_PRIOR = const(3)  # The standard deviation of the centre and the radius, before any pose.
_FIXED = const(1e-4)  # That of a term that a plane does not have.
_START_MARGIN = const(0.02)  # How far the centre may have moved since `start`.
_BATCH = const(16)  # Poses between solves,
_SETTLED_BATCH = const(36)  # and once they all agree with a full result.
_SPACING = const(0.15)  # Between poses. With no sphere yet, it is a share of their spread.
_NOISE_STEP = const(0.6)  # Spreads between poses: any more, and they are noise about one place.

# For a sphere to be believed. On a small patch, a few disturbed poses can bend the whole of it.
_FEWEST_POSES = const(8)  # For each axis.
_LARGEST_RESIDUAL = const(0.06)
# It counts for more with each share of soft iron, which can bend to disturbances.
_BENDING = const(8)
_LEAST_SPREAD = const(0.75)
_LEAST_COVERAGE = const(0.4)
_LARGEST_ERROR = const(0.04)
_SAME_SIZE = const(0.2)  # A disturbed walk can lie on some sphere, but hardly on the field's own.
_CLEAR_CHANGE = const(10)  # Standard errors from the sphere before it, in any term.
_TWO_TURNS = const(66)  # Poses, in a plane.
_FULL_POSES = const(12)  # For each axis,
_FULL_ERROR = const(0.025)  # and of each entry of the matrix.
_WIDENING = const(2)  # Neighbouring poses share their errors,
_LASTING_SHARE = const(0.2)  # and this share of their scatter never averages out.

_LEVEL_STEP = const(0.005)  # How far the field's running median moves for a pose.
_LARGEST_OUTLIER = const(0.1)  # The most that an outlier counts for.
_SHIFT_PER_RESIDUAL = const(2)  # An offset moves by about so many times the residual it causes.
_LEAST_MARGIN = const(0.04)
_SHORT_OF_FULL = const(0.9)  # No coverage alone takes the progress to one.


class MagCalibrator(Calibrator):
    """Learns a magnetometer's offset, then its full matrix, in any unit.

    `field` is the rough field strength in the readings' unit, if known: a surface not
    within a factor of two of it is not believed. `planar=True` calibrates x and y of a
    device that only turns about z. `counts=True` takes signed 16-bit integers.

    `coverage` runs from 0 to 1, along the direction that the poses cover least.
    """

    KIND = "MagCalibrator"
    SAVED = "result skipped sphere poses selection coverage level margin"

    result: "ShapeResult | None"

    def __init__(
        self,
        field: "float | None" = None,
        planar: bool = False,
        counts: bool = False,
        auto_solve: bool = True,
        start: "ShapeResult | None" = None,
    ) -> None:
        check_result(start, ShapeResult, "a magnetometer, or of a fitted shape")
        if field is not None:
            check_positive("field", field)
        self.planar, self.counts = planar, counts
        super().__init__(
            field=field, planar=planar, counts=counts, auto_solve=auto_solve, start=start
        )

    def reset(self) -> None:
        super().reset()
        self.selection, self.poses = Selection(self.counts), Poses(_HARMLESS_RESIDUAL)
        self.sphere: Sphere | None = None  # Once one has been believed.
        self.level = 1.0  # The field as it lately is.
        self.margin = self.coverage = 0.0  # The margin is how far the offset may have moved.
        self._batch, self._advice, self._is_wrong_size = _BATCH, "", False
        self.after_loading()
        if self.result:
            self.seed(_START_MARGIN)

    def after_loading(self) -> None:
        result = self.result
        check_result(result, ShapeResult, "a magnetometer")
        if result and len(result.center) != 3 - self.planar:
            raise ValueError("start must have two axes with planar=True, and otherwise three")
        if self.counts:
            from calib.sensors.fixed_point import FixedPointMap

            self._map = result and FixedPointMap(result.matrix, result.center)

    def take_over(self, old: "Any", changed: "list[str]") -> bool:
        if "planar" in changed or "counts" in changed:
            return False
        if old.result and not fits_field(old.result.radius, self.options["field"]):
            return False
        return super().take_over(old, changed)

    def migrate(self, version: int, state: "Any") -> None:
        _loaded("calib.sensors.start").magnetometer(self, version, state)

    def new_sphere(self, center: "Vector" = ZERO, radius: float = 1) -> Sphere:
        sphere = Sphere(
            [SOFT_IRON_SD] + [_FIXED if self.planar else SOFT_IRON_SD] * 3 + [SOFT_IRON_SD] * 5
        )
        sphere.put(RADIUS, [radius] + list(center), [_NO_PRIOR * radius] * 4)
        return sphere

    def seed(self, margin: float) -> None:
        """Start the sphere from the result, whose centre may have moved by `margin`."""
        shape: Any = self.result
        rows = [(tuple(row) + (0,))[:3] for row in shape.matrix + ((0, 0, 1),)][:3]
        radius = shape.radius * 3 / (rows[0][0] + rows[1][1] + rows[2][2])
        sphere = self.sphere = self.new_sphere(ZERO, radius)
        errors = [
            min(error / _WIDENING, radius) + (margin + _FIXED) * radius
            for error in shape.center_error
        ]
        sphere.put(RADIUS, (radius,) + shape.center, errors[:1] + errors)
        if not shape.is_round:
            error = (
                min(max(map(max, shape.matrix_error)) / _WIDENING + margin / 4, _FULL_ERROR)
                + _FIXED
            )
            sphere.put(0, soft_iron_of(rows), [min(error, old) for old in sphere.errors[:RADIUS]])

    def update(self, x: float, y: float, z: float = 0) -> bool:
        """Take one reading. True if that gave a new pose."""
        if FOREIGN_NUMBERS:
            x, y, z = plain(x), plain(y), plain(z)
        if self.planar:
            z = 0
        is_kept = (x or y or z) and is_finite(x, y, z)
        if self.counts and is_kept:
            is_kept = min(x, y, z) >= -32768 and max(x, y, z) <= 32767
            x, y, z = int(x), int(y), int(z)
        is_kept = self.selection.offer(x, y, z) if is_kept else self._skip()
        if is_kept or self.solve_due or not self.result:
            self._work()
        return is_kept

    def _work(self) -> None:
        if self.solve_due and self._auto_solve:
            self.step()
        elif self.selection.fresh >= self._batch:
            self.solve_due = True

    def solve(self) -> "ShapeResult | None":
        """Bring `result` up to date, and return it."""
        self._solved()
        return self.result

    def before_saving(self) -> None:
        self.finish_solve()
        if self.selection.fresh:
            self.solve()

    def _solve(self) -> "Slices[None]":
        poses, sphere, fresh = self.poses, self.sphere, self.selection.take()
        if sphere:
            yield from poses.retire(sphere, RING_POSES - len(fresh))
        for at, pose in enumerate(fresh):
            poses.add(list(pose) + [0, 1], RING_POSES, is_new=not sphere)
            if at % 4 == 3 and not sphere:
                yield
        if len(poses.recent) < _FEWEST_POSES:
            return
        if sphere:
            yield from poses.fit(sphere)
        if not sphere or poses.calls_for_an_alternative():
            yield from self._try_alternative()
        if self.sphere:
            yield
            self._note_residuals(self.sphere, len(fresh))
            yield
            # A passing magnet can trace one loop in a plane, but hardly the same one again.
            is_unproven = self.planar and not (self.result or self.options["field"])
            if is_unproven and self.poses.outliers() > _FEWEST_POSES // 2:
                self.sphere, self.poses = None, Poses(_HARMLESS_RESIDUAL)
            elif is_unproven and self.poses.count() < _TWO_TURNS:
                self._space(_SPACING * self.sphere.values[RADIUS])
            else:
                self._publish(self.sphere)

    def _try_alternative(self) -> "Slices[None]":
        """Fit the recent poses alone, and believe that if it is sound."""
        alternative = self.poses.afresh(with_outliers=bool(self.sphere))
        sphere = self.new_sphere(*(yield from alternative.rough_sphere()))
        yield from alternative.fit(sphere, is_new=True)
        yield
        used, radius, old = alternative.used(), sphere.values[RADIUS], self.result
        spread, coverage = self._survey(alternative, radius)
        soft_iron = max(map(abs, sphere.values[:RADIUS]))
        is_sound = (
            len(used) >= _FEWEST_POSES * (3 - self.planar)
            and 4 * len(used) > 3 * len(alternative.recent)
            and alternative.noise * (1 + _BENDING * soft_iron) < _LARGEST_RESIDUAL
            and spread > _LEAST_SPREAD * radius
            and coverage > _LEAST_COVERAGE
            and max(sphere.errors[CENTER : CENTER + 3 - self.planar]) < _LARGEST_ERROR * radius
            and (
                not old
                or abs(radius / old.radius - 1) < _SAME_SIZE
                or self._is_full(sphere, alternative)
            )
        )
        if is_sound:
            self._is_wrong_size = not fits_field(radius, self.options["field"])
        if (
            is_sound
            and not self._is_wrong_size
            and (not old or self._is_overturned(sphere, alternative))
        ):
            self.poses, self.sphere, self.level, self.coverage = alternative, sphere, 1.0, coverage
        elif not self.sphere:
            self.poses, spacing = alternative, _SPACING * spread
            if len(alternative.recent) >= RING_POSES:  # No pose stays for ever.
                del alternative.recent[0]
            self.coverage = coverage if alternative.noise < _LARGEST_RESIDUAL else 0.0
            step = sorted(list(map(gap, used, used[1:])) + [0])[len(used) // 2]
            if 5 * alternative.noise * radius > spread:  # They lie on no surface.
                spacing = min(spacing, step)
                if step > _NOISE_STEP * spread:
                    alternative.recent, spacing = [], 2 * spread
            self._space(spacing)

    def _is_overturned(self, sphere: Sphere, poses: Poses) -> bool:
        """Whether a new sphere fits more of the poses, and differs by more than chance."""
        assert self.sphere
        gaps = zip(sphere.values, self.sphere.values, sphere.errors)
        differs = any(abs(new - old) > _CLEAR_CHANGE * error for new, old, error in gaps)
        return differs and poses.outliers() < self.poses.outliers()

    def _space(self, spacing: float) -> None:
        self.selection.spacing = int(spacing) if self.counts else spacing

    def _survey(self, poses: Poses, radius: float) -> "tuple[float, float]":
        """The poses' RMS distance from their mean, and their coverage. It names the axis to ask
        for.
        """
        used, mean, rows = poses.used(), ZERO, [ZERO] * 3
        for pose in used:
            mean = plus(mean, pose, 1 / len(used))
        for pose in used:
            x, y, z = point = minus(pose, mean)
            rows = [plus(rows[0], point, x), plus(rows[1], point, y), plus(rows[2], point, z)]
        variances = times(1 / (len(used) or 1), eigenvalues(rows))
        by_axis = [rows[i][i] for i in range(3)]
        self._advice = (
            "Keep turning, and point the %s axis up and down." % "xyz"[by_axis.index(min(by_axis))]
        )
        # A whole sphere has an equal share of its squared radius on each axis.
        coverage = sqrt((3 - self.planar) * abs(variances[self.planar])) / abs(radius)
        return sqrt(sum(variances)), min(coverage, 1.0)

    def _note_residuals(self, sphere: Sphere, fresh: int) -> None:
        """Follow the field's level, and widen the margin while the latest poses are outliers."""
        radius = sphere.values[RADIUS]
        squares = 0.0
        latest = self.poses.recent[-max(fresh, 2 * _BATCH) :]
        for at, pose in enumerate(latest, fresh - len(latest)):
            length = (
                sqrt(squared(transform(sphere.matrix, sphere.values[CENTER:], *pose[:3]))) / radius
            )
            if at >= 0:
                self.level += max(-_LEVEL_STEP, min(_LEVEL_STEP, length - self.level))
            squares += 0 if pose[IS_USED] else min(abs(length - 1), _LARGEST_OUTLIER) ** 2
        self.margin = _SHIFT_PER_RESIDUAL * sqrt(squares / len(latest))
        if self.margin <= _LEAST_MARGIN:
            self.margin = 0.0

    def _is_full(self, sphere: Sphere, poses: Poses) -> bool:
        is_known = _WIDENING * max(sphere.errors[:RADIUS]) < _FULL_ERROR
        was_full = sphere is self.sphere and self.result and not self.result.is_round
        return bool(was_full or (is_known and poses.count() >= _FULL_POSES * (3 - self.planar)))

    def _publish(self, sphere: Sphere) -> None:
        poses = self.poses
        radius = sphere.values[RADIUS]
        is_full = self._is_full(sphere, self.poses)
        if not self.margin:
            self.coverage = max(self.coverage, self._survey(poses, radius)[1])
            self._space(_SPACING * radius)
            self.selection.is_fitted = True
        self._batch = _SETTLED_BATCH if is_full and not self.margin else _BATCH
        errors = [_WIDENING * error for error in sphere.errors]
        center_error = [
            error + (self.margin + _LASTING_SHARE * poses.noise) * radius
            for error in errors[CENTER:]
        ]
        soft_iron = sphere.values if is_full else [0.0] * RADIUS
        result: ShapeResult = ellipsoid_result(
            poses.count(),
            poses.noise * radius,
            radius,
            sphere.values[CENTER:],
            center_error,
            soft_iron,
            errors if is_full else soft_iron,
        )
        if self.planar:
            from calib.sensors.planar import in_plane

            result = in_plane(result, is_full)
        elif not is_full:
            result = SphereResult(**result.replaced(model="sphere").__dict__)
        self.result = result
        self.after_loading()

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
        if self._map:
            self._map.correct_into(buffer)

    @property
    def status(self) -> Status:
        """The state is "none", "offset" or "full"."""
        result = self.result
        message = self._advice or "Turn the device slowly through every direction."
        if self.planar:
            message = "Turn the device through full circles."
        status = Status("offset" if result else "none", self.coverage / 2, message, need="turn")
        if self._is_wrong_size:
            status.mistake, status.message = "field", WRONG_FIELD
        if not result:
            return status
        status.progress = (1 + _SHORT_OF_FULL * self.coverage) / 2
        if not result.is_round:
            status = Status("full", 1.0, "Calibrated.")
        x, y, z = self.selection.latest
        length = sqrt(squared(self.correct(x, y, z))) / result.radius
        if (x or y or z) and abs(length - self.level) > DISTURBANCE * self.level:
            status.advise("disturbed", DISTURBED)
        elif self.margin:
            status.advise(
                "turn",
                "The readings fit less well than they did: the field or the offset has changed. "
                "Turn the device every way to check.",
            )
        return status
