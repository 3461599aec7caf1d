"""Feeding an IMU's calibrator rows that may have gaps in their times."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from calib.host.kinds import Array
from calib.host.logs.times import Gaps

if TYPE_CHECKING:
    from calib import ImuCalibrator


class Feeder:
    """Each row has `width` readings, and then perhaps its time as a count of periods."""

    def __init__(self, imu: ImuCalibrator, width: int) -> None:
        self._imu, self._width, self._gaps = imu, width, Gaps(imu.options["rate"])

    def _rows(self, chunk: Array) -> Iterator[tuple[list[float], float | None]]:
        if chunk.shape[1] == self._width:
            return ((row, None) for row in chunk.tolist())
        gaps = (gap if gap == gap else None for gap in self._gaps.of(chunk[:, -1]).tolist())
        return zip(chunk[:, : self._width].tolist(), gaps)

    def feed(self, chunk: Array) -> None:
        update = self._imu.update_flat
        for row, gap in self._rows(chunk):
            update(row, gap)
