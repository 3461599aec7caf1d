"""Rows that are already in memory: an array, or a data frame with named columns."""

from __future__ import annotations

from typing import Any

import numpy as np

from calib.host.columns import ROLES
from calib.host.logs import Columns, Log, LogError
from calib.host.samples import Array

_SHOWN_ROWS = 2000  # Enough for the reader to tell a column of times, and the rate.
_NAMING_ROWS = 20  # Enough to choose the columns.


def is_frame(table: Any) -> bool:
    """Whether it has columns with names. pandas numbers those that have none."""
    return not all(str(name).isdigit() for name in getattr(table, "columns", ()))


def _cell(value: Any) -> str:
    # A gap is still a number's place.
    return "nan" if value is None or str(value) in ("<NA>", "NaT") else " ".join(str(value).split())


def as_log(table: Any, columns: Columns, role: str, rows: int = _SHOWN_ROWS, **options: Any) -> Log:
    """The first rows as a log, so that their columns are chosen as a file's are."""
    head = table.head(rows) if hasattr(table, "head") else np.asarray(table)[:rows]
    lines = ["\t".join(map(_cell, table.columns)) + "\n"] if is_frame(table) else []
    cells = head.rows() if hasattr(head, "rows") else np.asarray(head, dtype=object).tolist()
    lines += ["\t".join(map(_cell, row)) + "\n" for row in cells]
    return Log(lines, (), columns, role, **options)


def taken(table: Any, places: list[int]) -> Array:
    """Some columns as one array, with NaN for a gap."""
    if not hasattr(table, "columns"):
        return np.asarray(table)[:, places]
    names = list(table.columns)
    columns = [table.iloc[:, at] if hasattr(table, "iloc") else table[names[at]] for at in places]
    arrays = [np.asarray(column) for column in columns]
    numbers = [one if one.dtype.kind in "iuf" else one.astype(float) for one in arrays]
    return np.array(numbers).T


def rows_of(table: Any, columns: Columns, role: str) -> Array:
    """A frame's columns are chosen as a log's are. An array's are, only if `columns` are given."""
    if columns is None and not is_frame(table):
        rows: Array = np.asanyarray(table)
        return rows
    if not len(table):
        return np.empty((0, (ROLES[role].widths or (1,))[0]))
    return taken(table, as_log(table, columns, role, _NAMING_ROWS).columns)


def rows_for(table: Any, role: str, width: int | None = None) -> Array:
    """For `extend`. A fit of this `width` takes columns in order if their names are no help."""
    try:
        rows = rows_of(table, None, role)
    except LogError:
        if table.shape[1] != width:
            raise
        rows = np.empty((0, 0))
    is_found = width is None or not is_frame(table) or rows.shape[1] == width
    return rows if is_found else taken(table, list(range(table.shape[1])))
