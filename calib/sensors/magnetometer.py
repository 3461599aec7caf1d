"""Hard and soft iron, learnt from everyday movement."""

from calib import FitError
from calib.numerics.fading import Fading
from calib.numerics.monomials import float_sums
from calib.sensors.base import Calibrator, Status, check_positive
from calib.sensors.iron import gather, looseness, reach, surface_of, survey
from calib.sensors.sieve import SIZE, Sieve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.fits.geometry import ShapeResult

_HALF_LIFE = 300  # Poses: about ten full turns.
_FULL = ("ellipse", "ellipsoid")
_BATCH = 16  # Poses between solves.


class MagCalibrator(Calibrator):
    """Learns a magnetometer's offset, then its full matrix, in any unit.

    `field` is the rough field strength in the readings' unit, if known: a surface not
    within a factor of two of it is not believed. `planar=True` calibrates x and y of a
    device that only turns about z. `counts=True` takes signed 16-bit integers.

    Sums cannot drop a sample later, so a pose enters them only if it lies on the
    current surface. When most do not, the recent poses are searched for a new one.
    """

    STATE = (
        "result solve_due skipped surface settled doubt strays fresh idle stale "
        "coverage need sieve sums"
    )
    result: "ShapeResult | None"

    def __init__(
        self,
        field: "float | None" = None,
        planar: bool = False,
        counts: bool = False,
        auto_solve: bool = True,
    ) -> None:
        if field is not None:
            check_positive("field", field)
        super().__init__(field=field, planar=planar, counts=counts, auto_solve=auto_solve)
        self.planar, self.counts = planar, counts
        self.sums = self._new_sums()
        self.sieve = Sieve(counts)
        self.surface: list[Any] = []
        self.settled = False  # Whether the surface has earned a result.
        self.coverage = 0.0
        self.doubt = 0  # Readings to wait after one off the surface.
        self.strays = self.fresh = self.idle = self.need = 0
        self.stale = False  # Whether the recent poses have left `result` behind.
        self._fixed: Any = None

    def update(self, x: float, y: float, z: float = 0) -> bool:
        """Take one reading. True if that added a pose to the sums."""
        if self.planar:
            z = 0
        if self.counts:
            if not (-32768 <= x <= 32767 and -32768 <= y <= 32767 and -32768 <= z <= 32767):
                return self._skip()
            x, y, z = int(x), int(y), int(z)
        elif abs(x) < 1e15 and abs(y) < 1e15 and abs(z) < 1e15:
            x, y, z = float(x), float(y), float(z)
        else:
            return self._skip()
        if not (x or y or z):
            return self._skip()
        if self.surface and not self._on_surface(x, y, z):
            self.doubt = min(self.doubt + 3, 8)
        elif self.doubt:
            self.doubt -= 1

        sieve = self.sieve
        if not sieve.offer(x, y, z):
            self.idle += 4 if self.doubt else not self.settled
            if self.idle > 255:
                # The spacing may have come from a disturbance, or from another unit.
                self.idle = 0
                sieve.spacing -= sieve.spacing // 4 if self.counts else sieve.spacing / 4
            return False
        self.idle = 0
        admitted = bool(self.surface) and not self.doubt
        if admitted:
            self.sums.add(*sieve.recent[3 : 6 - self.planar])
        self.strays = max(self.strays - 1, 0) if admitted else min(self.strays + 1, 2 * SIZE)
        self.fresh = min(self.fresh + 1, _BATCH)
        if self.fresh == _BATCH and (admitted or self._lost()):
            self._request_solve()
        return admitted

    def _new_sums(self) -> "Any":
        return float_sums(3 - self.planar)(Fading(_HALF_LIFE))

    def _lost(self) -> bool:
        # A settled surface is not given up for a passing magnet.
        return not self.surface or self.strays >= (SIZE if self.settled else _BATCH)

    def _on_surface(self, x: "Any", y: "Any", z: "Any") -> bool:
        if self.counts:
            return bool(self._gate.holds(x, y, z))
        return bool(abs(reach(self.surface, (x, y, z)[: 3 - self.planar]) - 1) < self.surface[1][1])

    def _solve(self) -> None:
        self.fresh = 0
        poses, lost = self.sieve.poses(3 - self.planar), self._lost()
        sums = gather(self._new_sums, poses) if lost else self.sums
        try:
            cloud, surface, found = survey(sums)
            renewed = sums.count % SIZE < _BATCH  # Once for each new ringful.
            if not lost and renewed and surface and surface[1][1] > 0.12:
                # A wide tolerance lets disturbed poses in, and they keep it wide.
                recent = gather(self._new_sums, poses)
                second = survey(recent)
                if second[2] and second[1][1][1] < 0.6 * surface[1][1]:
                    lost, sums, (cloud, surface, found) = True, recent, second
        except FitError:
            return
        thin, field = list(map(abs, cloud.directions[0])), self.options["field"]
        self.need = 1 + thin.index(max(thin)) if surface or cloud.variances[0] < 0.01 else 0
        self.coverage = 0.0
        if surface:
            share = abs(len(thin) * cloud.variances[0]) ** 0.5 * cloud.spread / surface[1][0]
            self.coverage = min(1.0, share)
        if found and field and not field / 2 < found.radius < field * 2:
            found, self.need = None, -1
        spacing = 0.17 * cloud.spread
        if lost and not surface:
            if cloud.stride > 0.6:  # The poses are noise about one place.
                spacing = 4 * cloud.spread
            elif self.result:
                spacing = min(spacing, 0.15 * self.result.radius)
        else:
            if lost:
                self.sums, self.strays, self.settled = sums, 0, False
            if found and self.strays < _BATCH and self._betters(found):
                self.result, self.surface = found, surface
                self.settled = found.model in _FULL
            elif not self.settled:
                self.surface = surface
            if self.settled:
                spacing = 0.15 * self.surface[1][0]
        self.sieve.spacing = int(spacing) if self.counts else spacing
        misses = 0
        for pose in poses:
            misses += bool(self.result and abs(reach(surface_of(self.result), pose) - 1) > 0.15)
        self.stale = 2 * misses > len(poses)
        self.restored()

    def _betters(self, found: "ShapeResult") -> bool:
        old = self.result
        if old is None or old.model not in _FULL:
            return True
        moved = reach(surface_of(old), found.center)
        if found.model != old.model:
            return moved > 0.2
        moved = max(moved, abs(found.radius / old.radius - 1))
        return looseness(found) < max(1.5 * looseness(old), 0.007, moved / 3)

    def restored(self) -> None:
        """Put the surface and the result into integers."""
        if self.counts:
            from calib.sensors.fixed_point import FixedPoint

            self._gate: Any = self.surface and FixedPoint(self.surface)
            self._fixed = self.result and FixedPoint(surface_of(self.result))

    def correct(self, x: float, y: float, z: float = 0) -> "tuple[float, ...]":
        """The corrected x, y, z, in the readings' unit; unchanged while there is no result."""
        if self.result is None:
            return x, y, z
        return self.result.correct(x, y) + (z,) if self.planar else self.result.correct(x, y, z)

    def correct_into(self, buffer: "Any") -> None:
        """Correct an `array("h")` of interleaved x, y, z in place, without allocating."""
        if not self.counts or len(buffer) % 3:
            raise ValueError("correct_into needs counts=True and whole x, y, z readings")
        if self._fixed:
            self._fixed.correct_into(buffer)

    @property
    def status(self) -> Status:
        """The state is "none", "offset" or "full"."""
        state, progress = "none", 0.5 * self.coverage
        if self.result:
            state = "full" if self.result.model in _FULL else "offset"
            progress = 1.0 if state == "full" else 0.5 + 0.45 * self.coverage
        disturbed = self.stale or bool(self.result and self.doubt)
        if self.need < 0:
            message = "The readings are far from the size of `field`: check its unit."
        elif disturbed:
            message = "The field is disturbed: move away from magnets and steel, and keep turning."
        elif state == "full":
            message = "Calibrated."
        elif self.planar:
            message = "Turn through full circles."
        elif self.need:
            message = "Keep turning, and point the %s axis up and down." % "xyz"[self.need - 1]
        else:
            message = "Turn the device slowly through every direction."
        return Status(state, progress, message, disturbed)
