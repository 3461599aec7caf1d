"""A result's formulas take more than Python's own numbers. NumPy is imported only for those."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

from calib.numerics import LARGEST

Method = TypeVar("Method", bound=Callable[..., Any])


def _are_plain(values: Iterable[Any]) -> bool:
    for value in values:
        kind = type(value)
        if not (kind is float or value is None or (kind is int and abs(value) < LARGEST)):  # noqa: SIM102
            if not ((kind is tuple or kind is list) and _are_plain(value)):
                return False
    return True


def takes_columns(method: Method) -> Method:
    """Lets a result's formula take a host's other numbers, whole columns, and tables of rows."""

    @wraps(method)
    def call(result: Any, *values: Any, **named: Any) -> Any:
        if _are_plain(values) and (not named or _are_plain(named.values())):
            return method(result, *values, **named)
        formulas = __import__("calib.host.formulas", None, None, ("evaluate",))
        return formulas.evaluate(method, result, values, named)

    return cast(Method, call)
