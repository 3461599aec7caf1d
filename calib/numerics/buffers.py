"""Flat arrays of interleaved readings, as a sensor's FIFO gives them."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    Reading = Sequence[float]

_BUFFERS, _BYTES = (array, memoryview), (bytes, bytearray)


def _is_bytes(rows: "Any") -> bool:
    if isinstance(rows, memoryview):
        # A board's views do not say their format, and the smallest builds not even their size.
        return getattr(rows, "itemsize", 2) == 1 and getattr(rows, "format", "B") != "b"
    return isinstance(rows, _BYTES)


def is_buffer(rows: "Any") -> bool:
    """Raises `ValueError` for raw bytes, which would pass for small readings."""
    if _is_bytes(rows):
        raise ValueError('these are bytes, not readings: pass an array("h") or a view of one')
    return isinstance(rows, _BUFFERS)


def split(values: "Any", width: int) -> "Iterable[Any]":
    return (values[at : at + width] for at in range(0, len(values), width))


def split_row(row: "Reading") -> "tuple[Reading, Reading, Reading | None, float | None]":
    """An IMU's flat row, as accel, gyro, and mag and temperature where it has them."""
    if len(row) not in (6, 7, 9, 10):
        raise ValueError("a flat row needs 6, 7, 9 or 10 values, not %d" % len(row))
    return row[:3], row[3:6], row[6:9] if len(row) >= 9 else None, row[-1] if len(row) % 3 else None
