"""Flat arrays of interleaved readings, as a sensor's FIFO gives them."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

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
