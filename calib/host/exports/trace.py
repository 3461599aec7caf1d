"""A result's own formula, run on symbols, so that exported code cannot differ from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.accumulator import LARGE_INTEGER
from calib.base import Result
from calib.curve_result import CurveResult
from calib.drift.result import DriftResult
from calib.host.models import correction_of
from calib.host.provenance import Provenance
from calib.line import LineResult

_LARGEST_SINGLE = 3e38
_FURTHEST_LIMIT = 1e30
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}


class Symbol:
    """A value that exported code has: an argument, a constant or a step."""

    def __add__(self, other: Symbol | float) -> Symbol:
        return Operation("+", self, other)

    def __sub__(self, other: Symbol | float) -> Symbol:
        return Operation("-", self, other)

    def __mul__(self, other: Symbol | float) -> Symbol:
        return Operation("*", self, other)

    def __rtruediv__(self, other: float) -> Symbol:
        return Operation("/", other, self)

    def called(self, function: str, *constants: float) -> Symbol:
        return Call(function, (self, *constants))

    def clip(self, low: float, high: float) -> Symbol:
        return self.called("clip", low, high)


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
    left: Symbol | float
    right: Symbol | float


@dataclass(eq=False)
class Call(Symbol):
    function: str
    arguments: tuple[Symbol | float, ...]


@dataclass
class Function:
    """A correction as symbols: `results` are made of the `arguments`."""

    comment: str
    arguments: list[Argument]
    results: list[Symbol]
    signature: str = ""  # What it takes and gives, in the log's own words.


@dataclass(frozen=True)
class Language:
    """How to write a number, a table's name, and each of the functions that formulas call."""

    number: Callable[[float], str]
    table: Callable[[str], str]
    calls: dict[str, str]


class Listing:
    """A function's text: the `tables` that it uses, its named `steps`, and its `results`."""

    def __init__(self, function: Function, language: Language) -> None:
        self.tables: dict[str, list[float]] = {}
        self.steps: dict[str, str] = {}
        self.imports: list[str] = []  # The functions that it needs of the language's library.
        self._language = language
        self._uses: Counter[Symbol | float] = Counter()
        self._names: dict[Symbol | float, str] = {}
        for result in function.results:
            self._count(result)
        self.results = [self._text(result) for result in function.results]

    def _count(self, symbol: Symbol | float) -> None:
        self._uses[symbol] += 1
        if isinstance(symbol, Operation) and self._uses[symbol] == 1:
            self._count(symbol.left)
            self._count(symbol.right)
        elif isinstance(symbol, Call) and self._uses[symbol] == 1:
            self._count(symbol.arguments[0])

    def _text(self, symbol: Symbol | float, binding: int = 0) -> str:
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
        if isinstance(symbol, Call):
            self.imports += [symbol.function] * (symbol.function != "clip")
            arguments = map(self._text, symbol.arguments)
            return self._step(symbol, self._language.calls[symbol.function].format(*arguments))
        if not isinstance(symbol, Symbol):
            return self._language.number(symbol)
        assert isinstance(symbol, Operation)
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


def _near_zero(result: Result) -> tuple[Result, list[int]]:
    """The same result for inputs less their large origins, which a float would round; and those."""
    if isinstance(result, LineResult):
        x0, dx, y, _ = result.pivot
        return result.replaced(pivot=(x0 - _whole(x0), dx, y, 0.0)), [_whole(x0)]
    if not isinstance(result, CurveResult):
        return result, []
    wholes = list(map(_whole, result.origin))
    fields = ("origin", "low", "high") if isinstance(result, DriftResult) else ("origin",)
    moved = {name: [a - b for a, b in zip(getattr(result, name), wholes)] for name in fields}
    for name in fields[1:]:  # Older results have limits that no 32-bit float holds.
        moved[name] = np.clip(moved[name], -_FURTHEST_LIMIT, _FURTHEST_LIMIT).tolist()
    return result.replaced(**moved), wholes


def trace(result: Result, known: Provenance | None = None) -> Function:
    correction = correction_of(result)
    names = ["reading"] if known and known.is_channel else correction.arguments(result)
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
    results = [one for one in values if one not in arguments]
    signature = known.signature() if known and correction.predicts else ""
    return Function(correction.formula, arguments, results, signature)
