"""What every job needs: the runtime's floats, the two refusals, `Stateful` and `Result`."""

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
    from collections.abc import Generator, Iterable, Sequence
    from typing import Any, Literal, TypeVar

    from typing_extensions import Self, dataclass_transform

    Constant = TypeVar("Constant")
    # Long work, of which each `yield` ends a slice, so that a board's loop never stalls. A slice is
    # kept under about two million instructions of a Cortex-M3: 4,000 operations on floats.
    Slices = Generator[None, None, Constant]
    Reason = Literal["too_few", "still", "flat", "partial", "misfit"]
    Vector = tuple[float, ...]
    Matrix = tuple[Vector, ...]
    Table = list[tuple[str, str]]  # Rows of a label and its text.

    @dataclass_transform(kw_only_default=True, eq_default=False)
    class _Fields:
        """Tells a type checker that the annotated fields are the constructor's arguments."""

else:
    _Fields = object

if FOREIGN_NUMBERS:
    from calib.host.arrays.dispatch import are_plain as are_plain
    from calib.host.arrays.dispatch import plain as plain
    from calib.host.arrays.dispatch import takes_columns as takes_columns
else:
    plain = are_plain = takes_columns = const  # type: ignore[assignment]


def float_array(values: "Iterable[float]") -> "array[float]":
    """It takes a fifth of a list's RAM on a board, and does not break up the heap."""
    return array("f" if SINGLE_PRECISION else "d", values)


def check_positive(name: str, value: float) -> None:
    if not 0 < value < LARGEST_SETTING:
        raise ValueError(name + " must be a positive number")


def check_half_life(half_life: float) -> None:
    if not 1 <= half_life < LARGEST_SETTING:
        raise ValueError("half_life must be one sample or more")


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


class FitError(ValueError):
    """The samples cannot determine the fit. `reason` says why, and the message what would help."""

    def __init__(self, reason: "Reason", message: str) -> None:
        super().__init__(reason, message)
        self.reason: Reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class StateError(ValueError):
    """Saved state or a saved calibration is missing, damaged, or from a newer release."""


def evaluate(coefficients: "Sequence[float]", x: "Any") -> "Any":
    """A polynomial in one input, from the coefficients of its rising powers."""
    value = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        value = coefficients[power] + x * value
    return value


class Result(_Fields):
    """Named numbers, and the one formula that applies them.

    The formulas use only arithmetic and `clamp`, so the host runs the very same ones on whole
    columns, and on symbols to write them out as C.

    `model` says which fit or calibrator made them, and `count` from how many samples.
    `residual_sd` is the scatter that the model leaves, in the samples' unit.
    """

    count: int
    residual_sd: float

    model = ""
    counted = "samples"  # What `count` is the number of.
    optional = ""  # The fields whose class has a default.

    def __init__(self, count: int = 0, residual_sd: float = INFINITY, **fields: "Any") -> None:
        self.count, self.residual_sd = count, residual_sd
        for name in self.optional.split() + ["model"]:  # So that `vars` shows them too.
            setattr(self, name, getattr(self, name))
        for name in fields:
            setattr(self, name, fields[name])

    def replaced(self, **changes: "Any") -> "Self":
        """A copy with some fields changed."""
        return type(self)(**dict(self.__dict__, **changes))

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        """The numbers that a person wants to see. `names` are those of a regression's inputs."""
        from calib.text import table

        return table(self, names)

    def __str__(self) -> str:
        from calib.text import titled

        return titled(self)

    def __repr__(self) -> str:
        from calib.text import spelt_out

        return spelt_out(self)
