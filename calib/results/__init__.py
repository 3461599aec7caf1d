"""What fits and calibrators give: named numbers, and the one formula that applies them.

The formulas use only arithmetic and `clamp`, so the host runs the very same ones on whole
columns, and on symbols to write them out as C.

Here is what every result has.
"""

from calib.numerics import FOREIGN_NUMBERS, INFINITY, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from typing_extensions import Self, dataclass_transform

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
    from calib.host.arrays.dispatch import takes_columns as takes_columns
else:
    are_plain = takes_columns = const  # type: ignore[assignment]


def evaluate(coefficients: "Sequence[float]", x: "Any") -> "Any":
    """A polynomial in one input, from the coefficients of its rising powers."""
    value = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        value = coefficients[power] + x * value
    return value


class Result(_Fields):
    """Named numbers.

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
        from calib.results.text import table

        return table(self, names)

    def __str__(self) -> str:
        from calib.results.text import titled

        return titled(self, self.table())

    def __repr__(self) -> str:
        from calib.results.text import spelt_out

        return spelt_out(self)
