"""A result's own formula, run on symbols, so that exported code cannot differ from it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.base import Result
from calib.host.logs.names import words_of
from calib.host.models import model_for
from calib.host.provenance import Provenance

_LARGEST_SINGLE = 3e38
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

    def called(self, function: str, *constants: Any) -> Symbol:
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
    arguments: tuple[Any, ...]  # A symbol, then numbers or whole tables.


@dataclass
class Function:
    """A correction as symbols: `results` are made of the `arguments`."""

    comment: str
    arguments: list[Argument]
    results: list[Symbol]
    name: str
    signature: str  # What it takes and gives, in the log's own words.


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
        self.calls: list[str] = []  # The functions that it uses.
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
            self.calls.append(symbol.function)
            arguments = [self._argument(one) for one in symbol.arguments]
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

    def _argument(self, value: Symbol | float | list[Constant]) -> str:
        """A whole table goes by its name."""
        return self._text(value[0]).split("[")[0] if isinstance(value, list) else self._text(value)

    def _step(self, symbol: Symbol, text: str) -> str:
        name = self._names[symbol] = f"step{len(self.steps) + 1}"
        self.steps[name] = text
        return name


def _as_constants(table: str, value: Any) -> Any:
    """A field with the same nesting, and each number a `Constant` of one flat table."""
    values = np.ravel(value).astype(float).tolist()
    symbols = [Constant(table, values, index) for index in range(len(values))]
    return np.array(symbols).reshape(np.shape(value)).tolist()


def _identifier(column: str, otherwise: str) -> str:
    name = "_".join(word for word in words_of(column) if word.isascii())[:24]
    return name if re.match("[a-z]", name) else otherwise


def trace(result: Result, provenance: Provenance | None = None) -> Function:
    model, name = model_for(result), "correct"
    names = ["reading"] if provenance and provenance.is_channel else model.arguments(result)
    if provenance and provenance.is_guessed:  # It may well give the reading from the value.
        x, y = map(_identifier, provenance.columns, "xy")
        name, names = f"{y}_from_{x}", [f"{x}_in"]  # With the ending, it is no keyword.
    result, origins = model.near_zero(result)
    arguments = list(map(Argument, names, origins + [0] * len(names)))
    tables, formula = model.constants(result)
    fields = {one: _as_constants(table, getattr(result, one)) for one, table in tables.items()}
    outputs = model.apply(result.replaced(**fields), arguments)
    # An input that passes through unchanged is no result.
    results = [one for one in outputs if one not in arguments]
    signature = provenance.signature() if provenance and model.predicts else ""
    return Function(formula, arguments, results, name, signature)
