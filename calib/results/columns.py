"""On a host, a result's formulas take more than Python's own numbers."""

from calib.numerics import LARGEST
from calib.numerics.scalars import FOREIGN_NUMBERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Method = TypeVar("Method", bound=Callable[..., Any])


def _are_plain(values: "Any") -> bool:
    for value in values:
        kind = type(value)
        if not (kind is float or value is None or (kind is int and abs(value) < LARGEST)):  # noqa: SIM102
            if not ((kind is tuple or kind is list) and _are_plain(value)):
                return False
    return True


def takes_columns(method: "Method") -> "Method":
    """Lets a result's formula take a host's other numbers, whole columns, and tables of rows."""
    if not FOREIGN_NUMBERS:
        return method

    def call(result: "Any", *values: "Any", **named: "Any") -> "Any":
        if _are_plain(values) and (not named or _are_plain(named.values())):
            return method(result, *values, **named)
        formulas = __import__("calib.host.formulas", None, None, ("evaluate",))
        return formulas.evaluate(method, result, values, named)

    wrapped: Any = call
    wrapped.__name__, wrapped.__doc__, wrapped.__wrapped__ = method.__name__, method.__doc__, method
    return wrapped  # type: ignore[no-any-return]
