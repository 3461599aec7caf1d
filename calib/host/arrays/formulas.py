"""A result's own formula, run on whole columns: NumPy's, pandas' or Polars'."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from calib.base import plain
from calib.host.arrays.frames import inputs_of, rows_of
from calib.host.kinds import is_frame
from calib.host.logs.columns import SENSORS
from calib.host.models import model_for
from calib.numerics.vectors import split_row

_BLOCK = 1 << 13  # Rows at a time, so that a formula's steps stay in the processor's cache.

_signature = cache(inspect.signature)


def _is_array(value: Any) -> bool:
    return hasattr(value, "__array__") and len(getattr(value, "shape", ())) > 0


def _numbers(value: Any) -> Any:
    """An array of float64, or of int64 for integers, so that a timestamp keeps its digits."""
    is_masked = np.ma.isMaskedArray(value)
    array = np.ma.filled(value.astype(float), np.nan) if is_masked else np.asarray(value)
    if array.dtype.kind in "mM":
        raise ValueError("expected numbers, not dates or durations: convert them first")
    return array.astype(np.int64 if array.dtype.kind in "iub" else float, copy=False)


def _mapped(action: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mapped(action, item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return tuple(_mapped(action, item) for item in value)
    return None if value is None else action(value)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield value


def _columns(table: Any, role: str) -> list[Any]:
    """Of a table of rows. A frame's are chosen by name."""
    return list(_numbers(rows_of(table, None, role) if is_frame(table) else table).T)


def _is_table(value: Any) -> bool:
    return _is_array(value) and len(value.shape) == 2


def _inputs(result: Any, values: tuple[Any, ...], role: str) -> tuple[Any, ...]:
    """A curve's arguments. One with an `origin` takes a list of inputs, and any other just x."""
    first, inputs = values[0], len(getattr(result, "origin", ()))
    if is_frame(first) or (inputs and _is_table(first)):
        own = role if len(values) == 1 else "inputs"
        is_named = own == "inputs" and is_frame(first)
        first = _columns(inputs_of(first, result) if is_named else first, own)
        if own == "measured" and len(first) == inputs + 1:
            return first[:-1], first[-1]
        first = first[0] if not inputs and len(first) == 1 else first
    elif inputs and _is_array(first):
        first = [first] if inputs == 1 else list(first)
    return first, *values[1:]


def _spread(result: Any, values: tuple[Any, ...]) -> tuple[tuple[Any, ...], bool]:
    """The arguments with each table as its columns, and whether there was one to join again."""
    first, role = values[0], model_for(result).input_role
    if role in ("inputs", "measured"):
        return _inputs(result, values, role), False
    if len(values) == 1 and _is_table(first):
        return (split_row if role == "imu" else tuple)(_columns(first, role)), True
    if role != "imu":
        return values, False
    parts = [
        _columns(one, name) if _is_table(one) else list(one) if _is_array(one) else one
        for name, one in zip(SENSORS, values)
    ]
    return (*parts, *values[3:]), _is_table(first)


def _in_blocks(formula: Callable[..., Any], named: dict[str, Any], is_table: bool) -> Any:
    shape = np.broadcast_shapes(*(one.shape for one in _leaves(named) if _is_array(one)))
    flat = _mapped(
        lambda one: np.broadcast_to(one, shape).reshape(-1) if _is_array(one) else one, named
    )
    count, table, answer = math.prod(shape), None, None
    for start in range(0, max(count, 1), _BLOCK):
        span = slice(start, start + _BLOCK)
        block = _mapped(lambda one, span=span: one[span] if _is_array(one) else one, flat)  # type: ignore[misc]
        answer = formula(**block)
        parts = list(_leaves(answer))
        if _is_array(celsius := block.get("temperature")) and not np.isfinite(celsius).all():
            without = _leaves(formula(**block | {"temperature": None}))
            parts = [np.where(np.isfinite(celsius), *both) for both in zip(parts, without)]
        table = np.empty((len(parts), count)) if table is None else table
        for column, part in zip(table, parts, strict=True):
            column[span] = part
    assert table is not None
    if is_table and isinstance(answer[0], tuple):  # type: ignore[index]
        return tuple(table[at : at + 3].T if at < len(table) else None for at in (0, 3, 6))
    columns = iter(table)
    return table.T if is_table else _mapped(lambda _: next(columns).reshape(shape), answer)


def evaluate(method: Any, result: Any, values: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """`method(result, *values, **named)`, where any value may be a column, or one a table."""
    is_table = False
    if values and not method.__name__.startswith("invert"):
        values, is_table = _spread(result, values)
    try:
        given = _signature(method).bind(result, *values, **named).arguments
    except TypeError as problem:
        raise ValueError(f"wrong number of columns: {problem}") if is_table else problem from None
    del given["self"]
    given = _mapped(lambda one: _numbers(one) if _is_array(one) else plain(one), given)
    if not any(map(_is_array, _leaves(given))):
        return method(result, **given)
    with np.errstate(invalid="ignore"):
        return _in_blocks(lambda **block: method(result, **block), given, is_table)
