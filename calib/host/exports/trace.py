"""A result's own formula, run on symbols, so that exported code cannot differ from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.host.models import correction_of
from calib.results.curves import CurveResult, DriftResult
from calib.results.line import LineResult
from calib.sums import LARGE_INTEGER

_LARGEST_SINGLE = 3e38
_BINDING = {"+": 1, "-": 1, "*": 2}


class Symbol:
    """A value that exported code has: an argument, a constant or a step."""

    def __add__(self, other: Any) -> Symbol:
        return Operation("+", self, other)

    def __sub__(self, other: Any) -> Symbol:
        return Operation("-", self, other)

    def __mul__(self, other: Any) -> Symbol:
        return Operation("*", self, other)

    def clip(self, low: float, high: float) -> Symbol:
        return Clamp(self, low, high)


@dataclass(eq=False)
class Argument(Symbol):
    """`origin` is a large integer, such as a timestamp, that is taken off before all else."""

    name: str
    origin: int = 0


@dataclass(eq=False)
class Constant(Symbol):
    table: str
    values: list[float]
    index: int


@dataclass(eq=False)
class Operation(Symbol):
    operator: str
    left: Any
    right: Any


@dataclass(eq=False)
class Clamp(Symbol):
    value: Symbol
    low: float
    high: float


@dataclass
class Function:
    """A correction as symbols: `results` are made of the `arguments`."""

    comment: str
    arguments: list[Argument]
    results: list[Symbol]


@dataclass(frozen=True)
class Language:
    """How to write a number, a table's name, and a value held between two limits."""

    number: Callable[[float], str]
    table: Callable[[str], str]
    clamp: str


class Listing:
    """A function's text: the `tables` that it uses, its named `steps`, and its `results`."""

    def __init__(self, function: Function, language: Language) -> None:
        self.tables: dict[str, list[float]] = {}
        self.steps: dict[str, str] = {}
        self._language = language
        self._uses: Counter[Symbol] = Counter()
        self._names: dict[Symbol, str] = {}
        for result in function.results:
            self._count(result)
        self.results = [self._text(result) for result in function.results]

    def _count(self, symbol: Any) -> None:
        self._uses[symbol] += 1
        if isinstance(symbol, Operation) and self._uses[symbol] == 1:
            self._count(symbol.left)
            self._count(symbol.right)

    def _text(self, symbol: Any, binding: int = 0) -> str:
        """In brackets if it binds less tightly than `binding`."""
        if symbol in self._names:
            return self._names[symbol]
        if isinstance(symbol, Argument):
            return symbol.name
        if isinstance(symbol, Constant):
            if not all(abs(value) < _LARGEST_SINGLE for value in symbol.values):
                raise ValueError("This calibration's numbers are too large for 32-bit floats.")
            self.tables[self._language.table(symbol.table)] = symbol.values
            return f"{self._language.table(symbol.table)}[{symbol.index}]"
        if isinstance(symbol, Clamp):
            low, high = map(self._language.number, (symbol.low, symbol.high))
            value = self._text(symbol.value)
            return self._step(symbol, self._language.clamp.format(value=value, low=low, high=high))
        if not isinstance(symbol, Operation):
            return self._language.number(symbol)
        own = _BINDING[symbol.operator]
        left, right = self._text(symbol.left, own), self._text(symbol.right, own + 1)
        text = f"{left} {symbol.operator} {right}"
        if self._uses[symbol] > 1:
            return self._step(symbol, text)
        return f"({text})" if own < binding else text

    def _step(self, symbol: Symbol, text: str) -> str:
        name = self._names[symbol] = f"step{len(self.steps) + 1}"
        self.steps[name] = text
        return name


def _as_constants(table: str, value: Any) -> Any:
    """A field with the same nesting, and each number a `Constant` of one flat table."""
    values = np.ravel(value).astype(float).tolist()
    symbols = [Constant(table, values, index) for index in range(len(values))]
    return np.array(symbols).reshape(np.shape(value)).tolist()


def _whole(origin: float) -> int:
    return int(origin) if abs(origin) >= LARGE_INTEGER else 0


def _near_zero(result: Any) -> tuple[Any, list[int]]:
    """The same result for inputs less their large origins, which a float would round; and those."""
    if isinstance(result, LineResult):
        x0, dx, y, _ = result.pivot
        return result.replaced(pivot=(x0 - _whole(x0), dx, y, 0.0)), [_whole(x0)]
    if not isinstance(result, CurveResult):
        return result, []
    wholes = list(map(_whole, result.origin))
    fields = ("origin", "low", "high") if isinstance(result, DriftResult) else ("origin",)
    moved = {name: [a - b for a, b in zip(getattr(result, name), wholes)] for name in fields}
    return result.replaced(**moved), wholes


def trace(result: Any) -> Function:
    correction = correction_of(result)
    names = correction.arguments(result)
    result, origins = _near_zero(result)
    arguments = list(map(Argument, names, origins + [0] * len(names)))
    symbolic = result.replaced(
        **{
            field: _as_constants(table, getattr(result, field))
            for field, table in correction.constants(result).items()
        }
    )
    values = correction.apply(symbolic, arguments)
    # An input that passes through unchanged is no result.
    return Function(correction.formula, arguments, [one for one in values if one not in arguments])
