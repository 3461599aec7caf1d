"""For `calib.testing`: how far one result is from another, and a user's own code from a result."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.base import Result
from calib.host.correcting import inputs_in
from calib.host.kinds import Array, LogLike, is_frame, is_path
from calib.host.logs import Columns, Log, LogError
from calib.host.logs.columns import choose, places_of
from calib.host.logs.log import open_table, warned_rows
from calib.host.logs.table import Table
from calib.host.models import model_for
from calib.host.provenance import CalibrationLike, Provenance, load_calibration
from calib.numerics.vectors import split_row

_DEGREES = 10  # °C over which a slope with temperature is judged.
OwnCode = Callable[..., Any] | LogLike | Sequence[str] | Sequence[float]
_SHARE = 1e-4  # Of the right output's range: the default tolerance.
_ROUNDING = 4 * 2.0**-24  # Of the output's size, in a board's floats.


@dataclass
class Pair:
    """One field of `result`, and what it should be. `owner` names a part of a larger result."""

    name: str
    got: Any
    expected: Any
    result: Any
    owner: str = ""

    def _scale(self, expected: Array) -> float:
        """What a tolerance is a share of."""
        if self.name in ("center", "radius", "axes"):
            return float(self.result.radius)
        if self.name == "temperature_slope":
            return float(self.result.radius / _DEGREES)
        if self.name == "matrix":
            return 1.0
        largest = np.abs(expected).max()
        return float(np.ptp(expected) or largest if self.name == "prediction" else largest)

    def difference(self, tolerance: float) -> str:
        """A line that shows it, or nothing if it is within the tolerance."""
        name = self.owner + self.name
        if self.got is None or self.expected is None:
            same = self.got is self.expected
            return "" if same else f"  {name}: got {self.got!r}, expected {self.expected!r}"
        got, expected = np.asarray(self.got, dtype=float), np.asarray(self.expected, dtype=float)
        if got.shape != expected.shape:
            return f"  {name}: got {got.tolist()}, expected {expected.tolist()}"
        scale, gaps = self._scale(expected), np.abs(got - expected)
        gap = np.linalg.norm(gaps) if self.name == "center" else gaps.max()
        if gap <= tolerance * scale:
            return ""
        if self.name == "prediction":
            worst = int(gaps.argmax())
            name, got, expected = f"prediction for row {worst + 1}", got[worst], expected[worst]
        shown = [
            np.array2string(values, precision=6, separator=", ").replace("\n", "")
            for values in (got, expected)
        ]
        return f"  {name}: got {shown[0]}, expected {shown[1]}, off by {gap / (scale or 1):.3%}"


def _field_pairs(result: Any, name: str, expected: Any, rows: Array) -> list[Pair]:
    got = getattr(result, name)
    if not (isinstance(got, Result) and expected is not None):
        return [Pair(name, got, expected, result)]
    pairs = pairs_of(got, expected, rows)
    for pair in pairs:
        pair.owner = name + " "
    return pairs


def pairs_of(result: Any, expected: Any, rows: Array) -> list[Pair]:
    """What the two have in common. `expected` is a result, or a mapping of fields."""
    if isinstance(expected, Mapping):
        return [pair for item in expected.items() for pair in _field_pairs(result, *item, rows)]
    if not isinstance(expected, Result):
        return []
    ours, theirs = model_for(result), model_for(expected)
    fields = {name: getattr(expected, name) for name in ours.compared if name in theirs.compared}
    if len(fields) < 2 and (ours.compared or theirs.compared):  # A matrix alone is too little.
        return []
    others = ours.compared_values(result, expected, rows).items()
    pairs = [Pair(name, got, right, result) for name, (got, right) in others]
    return pairs_of(result, fields, rows) + pairs


def _expected(result: Result, rows: Array) -> Array:
    """An input that passes through unchanged is no output."""
    columns = list(rows.T)
    found = model_for(result).apply(result, columns)
    return np.array([one for one in found if not any(one is column for column in columns)]).T


def _called(function: Callable[..., Any], result: Result, rows: Array) -> Array:
    count, outputs = len(model_for(result).arguments(result)), []
    has_parts = bool(model_for(result).parts(result))
    for number, row in enumerate(rows.tolist(), 1):
        try:
            if has_parts:
                parts = function(*split_row(row)[:count])
                outputs.append([value for part in parts if part is not None for value in part])
            else:
                outputs.append(function(*row[:count]))
        except (ArithmeticError, ValueError) as problem:
            raise AssertionError(f"data row {number}, {row}, raised {problem!r}") from problem
    return np.array(outputs, dtype=float)


def _recorded(own: LogLike, result: Result, known: Provenance | None, width: int) -> Array:
    """From a table of its own, where a gap must stay a gap, or the rows would slip."""

    def find(table: Table) -> list[int]:
        if len(table.numeric) == width and (width == 1 or not table.names):
            return table.numeric
        if width == 1:
            names = [known.columns[-1]] if known else []
            for name in (*(f"corrected {name}" for name in names), "predicted", *names, "measured"):
                if found := places_of(table, [name]):
                    return found
            raise LogError("It is not clear which column is the output: pass that one alone.")
        try:
            return inputs_in(table, result, known)[:width]
        except LogError:
            if len(table.numeric) != width:
                raise
            return table.numeric

    with open_table(own) as table:
        places = find(table)
        parts = [one.frame.select(map(str, places)).to_numpy() for one in table.batches(places)]
    return np.concatenate(parts).astype(float)


def _numbers(values: Array) -> str:
    return ", ".join(f"{value:.7g}" for value in values)


def _worst(rows: Array, got: Array, expected: Array, tolerance: float | None) -> str:
    size = min(expected.shape[1], 3)  # An IMU's three sensors each have a unit.
    limits = np.full(expected.shape[1], tolerance or 0.0)
    for start in range(0, expected.shape[1], size) if tolerance is None else ():
        own = np.nan_to_num(expected[:, start : start + size])
        limits[start : start + size] = _SHARE * np.ptp(own) + _ROUNDING * np.abs(own).max()
    gaps = np.nan_to_num(np.abs(got - expected), nan=np.inf, posinf=np.inf)
    gaps[~np.isfinite(expected)] = 0
    off = np.count_nonzero((gaps > limits).any(axis=1))
    if not off:
        return ""
    row, column = np.unravel_index(np.argmax(gaps / np.where(limits > 0, limits, 1)), gaps.shape)
    return (
        f"{off} of {len(rows)} rows differ from the calibration. The worst is data row {row + 1}, "
        f"off by {gaps[row, column]:.3g} where {limits[column]:.3g} is allowed:\n"
        f"  read      {_numbers(rows[row])}\n"
        f"  got       {_numbers(got[row])}\n"
        f"  expected  {_numbers(expected[row])}"
    )


def difference(
    calibration: CalibrationLike,
    log: LogLike,
    own: OwnCode,
    columns: Columns,
    tolerance: float | None,
    prefix: str | None,
    decimal: str | None,
) -> str:
    """Empty if they agree. See `calib.testing.assert_corrects`."""
    result, known = load_calibration(calibration)
    names = [name for name in own if isinstance(name, str)] if isinstance(own, list | tuple) else []
    is_bare = not (is_path(log) or is_frame(log))
    with open_table(np.reshape(log, (len(log), -1)) if is_bare else log, prefix, decimal) as table:  # type: ignore[arg-type]
        role = model_for(result).input_role
        if columns is not None:
            places = choose(table, role, columns)
        else:
            places = table.numeric if is_bare else inputs_in(table, result, known)
        more = choose(table, "any", names) if names else []
        both = warned_rows(Log(table, lambda _: places + more, role, needed=len(places)))
    rows = both[:, : len(places)]
    if not len(rows):
        return "the log has no rows to compare"
    expected = _expected(result, rows)
    if names:
        got = both[:, len(places) :]
    elif callable(own):
        got = _called(own, result, rows)
    elif is_path(own) or is_frame(own):
        got = _recorded(own, result, known, expected.shape[1])  # type: ignore[arg-type]
    else:
        got = np.asarray(own, dtype=float)
    got = got.reshape(len(got), -1)
    if got.shape != expected.shape:
        return "expected {} rows of {} values, got {} of {}".format(*expected.shape, *got.shape)
    return _worst(rows, got, expected, tolerance)
