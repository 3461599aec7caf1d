"""Arithmetic that knows nothing of sensors. Here is what every part needs of the runtime."""

import sys
from array import array

INFINITY = float("inf")

# The gap between 1 and the next float: 2e-16 on a host, 1e-7 or 5e-7 on a board.
EPSILON = 1.0
while 1 + EPSILON / 2 > 1:
    EPSILON /= 2

SINGLE_PRECISION = EPSILON > 1e-10

# Readings and weights from here up could overflow the sums.
LARGEST = 10.0 ** (18 if SINGLE_PRECISION else 60)

# Options, and the readings of a calibrator, stay below this, so that their squares fit any float.
LARGEST_SETTING = 1e15

# Only a host has numbers of other types, such as NumPy's. A board is spared the test for them.
FOREIGN_NUMBERS = sys.implementation.name not in ("micropython", "circuitpython")


def const(value: "Constant") -> "Constant":
    """Marks a value that MicroPython's compiler writes into the code, in place of its name."""
    return value


TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Generator, Iterable
    from typing import Any, TypeVar

    from typing_extensions import Self

    Constant = TypeVar("Constant")
    # Long work, of which each `yield` ends a slice, so that a board's loop never stalls. A slice is
    # kept under about two million instructions of a Cortex-M3: 4,000 operations on floats.
    Slices = Generator[None, None, Constant]

if FOREIGN_NUMBERS:
    from calib.host.arrays.foreign import plain as plain
else:
    plain = const


def float_array(values: "Iterable[float]") -> "array[float]":
    """It takes a fifth of a list's RAM on a board, and does not break up the heap."""
    return array("f" if SINGLE_PRECISION else "d", values)


def check_positive(name: str, value: float) -> None:
    if not 0 < value < LARGEST_SETTING:
        raise ValueError(name + " must be a positive number")


def is_buffer(rows: "Any") -> bool:
    """Whether it is a flat array of interleaved readings. Raw bytes would pass for small ones."""
    # A board's views do not say their format, and the smallest builds not even their size.
    is_view = isinstance(rows, memoryview)
    if (
        getattr(rows, "itemsize", 2) == 1 and getattr(rows, "format", "B") != "b"
        if is_view
        else type(rows) is bytes or type(rows) is bytearray
    ):
        raise ValueError('these are bytes, not readings: pass an array("h") or a view of one')
    return is_view or isinstance(rows, array)


def _copied(value: "Any") -> "Any":
    if isinstance(value, Stateful):
        return value.copy()
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return value[:] if isinstance(value, array) else value


class Stateful:
    """What can be copied and saved. `SAVED` names the values of its record in a file, in order.

    A file holds them by position, so the names are free to change, and the order is not.
    """

    SAVED = ""

    def copy(self) -> "Self":
        """An independent copy, of the same class."""
        twin = object.__new__(type(self))
        for name, value in self.__dict__.items():
            setattr(twin, name, _copied(value))
        return twin

    def __copy__(self) -> "Self":
        return self.copy()

    def packed(self) -> "list[Any]":
        """Any more values of its record, which are no attribute of its own."""
        return []

    def unpack(self, *packed: "Any") -> None:
        """Take those back."""
        if packed:
            raise ValueError("a record has too many values")

    def after_loading(self) -> None:
        """Work out what was not saved. Raises `ValueError` if the values cannot be its own."""
