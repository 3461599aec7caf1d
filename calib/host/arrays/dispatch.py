"""The core takes more than Python's own numbers on a host. NumPy is imported only for those."""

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
_FLOAT_BITS = 1000  # Floats end at 2^1024.


def plain(value: Any) -> Any:
    """A number as Python's own int or float. One NumPy float32 would turn sums into its type."""
    if type(value) is float or value is None:
        return value
    if getattr(value, "ndim", 0):  # A whole column.
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int):
        return float("inf") if abs(value) >> _FLOAT_BITS else value
    return float(value) if hasattr(value, "__float__") else value


def plain_reading(reading: Any) -> Any:
    """Likewise a sensor's x, y and z, or None."""
    if reading is None or type(reading[0]) is type(reading[1]) is type(reading[2]) is float:
        return reading
    return list(map(plain, reading))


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


def itemwise(function: Callable[..., float], name: str) -> Callable[..., Any]:
    """Lets a function of a number take a column, or an export's symbol. `name` is NumPy's."""

    @wraps(function)
    def call(value: Any, *constants: Any) -> Any:
        if hasattr(value, "called"):
            return value.called(name, *constants)
        if not hasattr(value, "shape"):
            return function(value, *constants)
        import numpy as np

        value = np.where(value > 0, value, np.nan) if name == "log" else value
        return getattr(np, name)(value, *constants)

    return call
