"""The columns of a data frame that a fit, a calibrator or a result takes."""

from typing import Any

import numpy as np

from calib.host.kinds import Array, Frame, is_frame
from calib.host.logs import Columns, Log, LogError
from calib.host.logs.columns import choose, places_of
from calib.host.logs.table import Table


def _table(rows: object) -> Table:
    from calib.host.logs.typed import memory_table  # Arrays have no need of Polars.

    return memory_table(rows)


def _taken(log: Log) -> Array:
    """With NaN for a gap. Whole numbers stay whole, so that a timestamp keeps its digits."""
    batches = log.table.batches(list(dict.fromkeys(log.columns)))
    parts = [np.array([one.to_numpy() for one in log.chosen(frame)]).T for frame, _ in batches]
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty((0, log.width))])


def rows_of(rows: object, columns: Columns, role: str) -> Array:
    """A frame's columns are chosen as a log's are. An array's are, only if `columns` are given."""
    if columns is None and not is_frame(rows):
        return np.asanyarray(rows)
    return _taken(Log(_table(rows), columns, role))


def rows_for(frame: Frame, role: str, width: int) -> tuple[Array, list[str]]:
    """And their names. A fit takes a frame of its own `width` in order if the names are no help."""
    table = _table(frame)
    try:
        places = choose(table, role, None)
    except LogError:
        if len(table.numeric) != width or role == "channel":
            raise
        places = []
    log = Log(table, lambda _: places if len(places) == width else table.numeric)
    return _taken(log), log.names


def inputs_of(frame: Frame, curve: Any) -> Array:
    """The columns that a curve was fitted on, by their names."""
    table, names = _table(frame), curve.input_names
    try:
        places = (names and places_of(table, names)) or choose(table, "inputs", None)
    except LogError:
        wanted = ", ".join(names) or "x, or x1, x2 and so on"
        raise ValueError(f"the frame needs columns named {wanted}, or pass a list") from None
    return _taken(Log(table, lambda _: places))
