"""Rows that are already in memory: an array, or a data frame with named columns."""

from __future__ import annotations

from typing import Any

import numpy as np

from calib.host.logs import Columns, Log
from calib.host.samples import Array

_SHOWN_ROWS = 20  # Enough for the reader to tell a column of times.


def rows_of(table: Any, columns: Columns, role: str) -> Array:
    """A frame's columns are chosen as a log's are. An array's are, only if `columns` are given."""
    rows = np.asarray(table)
    names = [str(name) for name in getattr(table, "columns", ())]
    if rows.ndim != 2 or not len(rows) or (columns is None and all(map(str.isdigit, names))):
        return rows
    lines = [] if all(map(str.isdigit, names)) else ["\t".join(names) + "\n"]
    lines += ["\t".join(map(str, row)) + "\n" for row in rows[:_SHOWN_ROWS].tolist()]
    return np.asarray(rows[:, Log(lines, (), columns, role).columns].tolist())
