"""What `calib live` learns with: the magnetometer alone, and the gyroscope too if there is one."""

from __future__ import annotations

from collections.abc import Sequence

import calib
from calib.calibrator import Status
from calib.imu.parts import ImuMagnetometer

GOOD_COVERAGE, GOOD_ERROR = 0.75, 0.01  # For a tumble: of the sphere, and of the radius.
# With a gyroscope, this error of the offset in radii will do, after this many seconds, unless
# this much coverage shows that a tumble is under way.
_GOOD_OFFSET_ERROR, _SHORTEST_SECONDS, _TUMBLING = 0.04, 30, 0.5


def _largest_error(shape: calib.ShapeResult) -> float:
    """The largest standard error of the centre, in radii, or of the matrix."""
    return max(max(shape.center_error) / shape.radius, *map(max, shape.matrix_error))


class Session:
    """`imus` has one calibrator for each unit that the gyroscope may be in."""

    def __init__(self, planar: bool) -> None:
        self.compass = calib.MagCalibrator(planar=planar)
        self.imus: list[calib.ImuCalibrator] = []
        self.rows = 0

    def update(self, values: Sequence[float]) -> None:
        self.rows += 1
        self.compass.update(*(values[6:9] if self.imus else values))
        for imu in self.imus:
            imu.update_flat(values)

    def imu(self) -> calib.ImuCalibrator | None:
        """The one whose unit the magnetometer has borne out."""
        return next((imu for imu in self.imus if imu.mag.wiring.is_cleared), None)

    def _is_tumbled(self) -> bool:
        compass, status = self.compass, self.compass.status
        return bool(
            compass.result
            and status.state == "full"
            and not status.disturbed
            and _largest_error(compass.result) < GOOD_ERROR
            and compass.coverage > GOOD_COVERAGE
        )

    def _aided(self) -> ImuMagnetometer | None:
        """The IMU's magnetometer, if it has more to offer than a tumble so far."""
        imu = self.imu()
        return imu.mag if imu and imu.mag.result and not self._is_tumbled() else None

    def is_good(self) -> bool:
        imu, aided = self.imu(), self._aided()
        if not (imu and aided and aided.result):
            return self._is_tumbled()
        return bool(
            max(aided.result.center_error) < _GOOD_OFFSET_ERROR * aided.result.radius
            and imu.count > _SHORTEST_SECONDS * imu.options["rate"]
            and self.compass.coverage < _TUMBLING
            and not aided.status.disturbed
        )

    def result(self) -> calib.ShapeResult | None:
        return (self._aided() or self.compass).result

    def status(self) -> Status:
        return (self._aided() or self.compass).status

    def problem(self) -> str | None:
        """Why the gyroscope is of no help, if it has been found to be."""
        if self.imus and all(imu.mag.wiring.is_mistaken() for imu in self.imus):
            return min(self.imus, key=lambda imu: imu.mag.wiring.verdict != "mag_axes").problem()
        return None
