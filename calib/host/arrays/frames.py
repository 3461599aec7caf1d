"""The columns of a data frame that a fit, a calibrator or a result takes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from calib.host.kinds import Array, Frame, is_frame

if TYPE_CHECKING:
    from calib.host.logs import Columns
    from calib.host.logs.table import Table


def _table(rows: object) -> Table:
    from calib.host.logs.typed import memory_table  # Arrays have no need of Polars.

    return memory_table(rows)


def _taken(table: Table, places: list[int]) -> Array:
    """With NaN for a gap. Whole numbers stay whole, so that a timestamp keeps its digits."""
    parts = [batch.frame.to_numpy() for batch in table.batches(places)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty((0, len(places)))])


def rows_of(rows: object, columns: Columns, role: str) -> Array:
    """A frame's columns are chosen as a log's are. An array's are, only if `columns` are given."""
    if columns is None and not is_frame(rows):
        return np.asanyarray(rows)
    from calib.host.logs.columns import choose

    table = _table(rows)
    return _taken(table, choose(table, role, columns))


def rows_for(frame: Frame, role: str, width: int) -> tuple[Array, list[str]]:
    """And their names. A fit takes a frame of its own `width` in order if the names are no help."""
    from calib.host.logs import LogError
    from calib.host.logs.columns import choose

    table = _table(frame)
    try:
        places = choose(table, role, None)
    except LogError:
        if len(table.numeric) != width or role == "channel":
            raise
        places = []
    places = places if len(places) == width else table.numeric
    return _taken(table, places), list(map(table.name, places))


def inputs_of(frame: Frame, curve: Any) -> Array:
    """The columns that a curve was fitted on, by their names."""
    from calib.host.logs import LogError
    from calib.host.logs.columns import choose, places_of

    table, names = _table(frame), curve.input_names
    try:
        return _taken(table, (names and places_of(table, names)) or choose(table, "inputs", None))
    except LogError:
        wanted = ", ".join(names) or "x, or x1, x2 and so on"
        raise ValueError(
            f"the frame needs columns named {wanted}; or pass a list of them"
        ) from None
