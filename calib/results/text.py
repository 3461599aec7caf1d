"""Numbers and their errors, as text for a person. Loaded only when a result is printed."""

from math import floor, log

from calib.numerics import INFINITY, SINGLE_PRECISION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Table = list[tuple[str, str]]  # Rows of a label and its text.

_MOST_DIGITS = 7 if SINGLE_PRECISION else 12
_PLAIN_EXPONENTS = range(-4, 9)  # Powers of ten that are shown without an exponent.


def _exponent(value: float) -> int:
    return floor(log(abs(value)) / log(10))


def _error(error: float) -> str:
    return "%g" % float("%.2g" % error) if error < INFINITY else "unknown"


def in_full(value: float, error: float) -> str:
    """With every digit. A curve's coefficients cancel, so rounding each would spoil it."""
    return "%.*g ± %s" % (_MOST_DIGITS, value, _error(error))


def with_error(value: float, error: float) -> str:
    """The value to one digit past its error's second."""
    if not 0 < error < INFINITY:
        return "%.*g" % (min(9, _MOST_DIGITS), value) + (" ± unknown" if error else "")
    exponent = _exponent(value or error)
    digits = min(max(3 + exponent - _exponent(error), 2), _MOST_DIGITS)
    if exponent in _PLAIN_EXPONENTS:
        return "%.*f ± %s" % (max(digits - 1 - exponent, 0), value, _error(error))
    return "%.*e ± %s" % (digits - 1, value, _error(error))


def vector(values: "Sequence[float]", errors: "Sequence[float]" = ()) -> str:
    if errors:
        return "   ".join(map(with_error, values, errors))
    return "   ".join("%.6g" % value for value in values)


def matrix(rows: "Sequence[Sequence[float]]") -> "Table":
    return [
        ("" if index else "matrix", "  ".join("% .6f" % value for value in row))
        for index, row in enumerate(rows)
    ]


def scatter(sd: float) -> str:
    return "%.4g" % sd if sd < INFINITY else "unknown"


def titled(model: str, count: int, counted: str, table: "Table") -> str:
    width = max(len(label) for label, _ in table)
    lines = ["  " + label + " " * (width - len(label) + 2) + text for label, text in table]
    counted = counted[:-1] if count == 1 else counted
    return "\n".join(["%s from %d %s (± one standard error)" % (model, count, counted)] + lines)
