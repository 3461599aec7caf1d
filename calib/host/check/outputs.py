"""How far a user's own correction is from a calibration's, on a log, for `calib.testing`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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

OwnCode = Callable[..., Any] | LogLike | Sequence[str] | Sequence[float]

_SHARE = 1e-4  # Of the right output's range: the default tolerance.
_ROUNDING = 4 * 2.0**-24  # Of the output's size, in a board's floats.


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
    gaps = np.where(
        np.isfinite(expected), np.nan_to_num(np.abs(got - expected), nan=np.inf, posinf=np.inf), 0
    )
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
    names = (
        [name for name in own if isinstance(name, str)] if isinstance(own, (list, tuple)) else []
    )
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
