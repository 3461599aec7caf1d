"""A result's formulas take more than Python's own numbers. NumPy is imported only for those."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Concatenate, ParamSpec, Protocol

    from numpy import float64
    from numpy.typing import NDArray

    Own = ParamSpec("Own")  # A formula's own parameters, which are plain numbers.
    Floats = NDArray[float64]
    Vector = tuple[float, ...]
    Three = tuple[Vector, Vector | None, Vector | None]

    class Column(Protocol):
        """An array, or a pandas or Polars column or frame."""

        def __array__(self) -> NDArray[Any]: ...

    Given = Column | Sequence[Column] | float | None

    class OfNumber(Protocol[Own]):
        @overload
        def __call__(self, *values: Own.args, **named: Own.kwargs) -> float: ...
        @overload
        def __call__(
            self, first: Column | Sequence[Column], /, *more: Given, **named: Given
        ) -> Floats: ...

    class OfVector(Protocol[Own]):
        @overload
        def __call__(self, *values: Own.args, **named: Own.kwargs) -> Vector: ...  # type: ignore[overload-overlap]
        @overload
        def __call__(self, table: Column, /) -> Floats: ...
        @overload
        def __call__(
            self, x: Column, y: Given, /, *more: Given, **named: Given
        ) -> tuple[Floats, ...]: ...

    class OfImu(Protocol[Own]):
        @overload
        def __call__(self, *values: Own.args, **named: Own.kwargs) -> Three: ...
        @overload
        def __call__(
            self, first: Column, /, *more: Given, **named: Given
        ) -> tuple[Floats, Floats, Floats | None]: ...


_LARGEST_PLAIN = 1e60  # A larger integer may overflow a float.


def are_plain(values: Iterable[Any]) -> bool:
    """Whether they are all Python's own numbers, or sequences of those."""
    for value in values:
        kind = type(value)
        if not (kind is float or value is None or (kind is int and abs(value) < _LARGEST_PLAIN)):  # noqa: SIM102
            if not ((kind is tuple or kind is list) and are_plain(value)):
                return False
    return True


@overload
def takes_columns(method: Callable[Concatenate[Any, Own], float]) -> OfNumber[Own]: ...
@overload
def takes_columns(method: Callable[Concatenate[Any, Own], Vector]) -> OfVector[Own]: ...
@overload
def takes_columns(method: Callable[Concatenate[Any, Own], Three]) -> OfImu[Own]: ...
def takes_columns(method: Callable[..., Any]) -> Any:
    """Lets a result's formula take a host's other numbers, whole columns, and tables of rows."""

    @wraps(method)
    def call(result: Any, *values: Any, **named: Any) -> Any:
        if are_plain(values) and (not named or are_plain(named.values())):
            return method(result, *values, **named)
        formulas = __import__("calib.host.arrays.formulas", None, None, ("evaluate",))
        return formulas.evaluate(method, result, values, named)

    return call


def itemwise(function: Callable[[float], float], name: str) -> Callable[[Any], Any]:
    """Lets a function of one number take a column, or an export's symbol. `name` is NumPy's."""

    def call(value: Any) -> Any:
        if hasattr(value, "called"):
            return value.called(name)
        if not hasattr(value, "shape"):
            return function(value)
        import numpy as np

        return getattr(np, name)(np.where(value > 0, value, np.nan) if name == "log" else value)

    return call
