"""Many plain lines of a log as columns of cells, by Polars."""

from __future__ import annotations

import re

import polars

from calib.host.fields import FORMULA_STARTS, SUMMARIES
from calib.host.layout import Layout

Cells = dict[int, polars.Series]  # By their place in a line.

# What `Log.parse` or `apply` would not just copy: a formula, a summary, a decimal comma or a blank.
_ODD_TEXT = rf"(?i)^(?:[{re.escape(FORMULA_STARTS)}].|(?:{'|'.join(SUMMARIES)})[:s]*$|[\d.]*,\d|$)"


def _table(layout: Layout, text: str) -> polars.DataFrame | None:
    if layout.separator == " ":
        tidy = polars.Series([text]).str.replace_all(r"[ \t]+", " ")
        text = tidy.str.replace_all(r"(?m)^ | $", "").item()
    try:
        data = text.encode()
        table = polars.read_csv(
            data, has_header=False, separator=layout.separator, infer_schema=False, quote_char=None
        )
    except (polars.exceptions.PolarsError, UnicodeError):
        return None
    is_even = data.count(layout.separator.encode()) == len(table) * (layout.widest - 1)
    return table if is_even and table.width == layout.widest >= len(layout.shape) else None


def plain_cells(layout: Layout, lines: list[str]) -> tuple[Cells, Cells] | None:
    """Each column's text, and the numbers of those that have them. None if any line is odd."""
    text = "".join(lines)
    table = None if '"' in text or not text.endswith("\n") else _table(layout, text)
    if table is None or len(table) != len(lines):
        return None
    cells, numbers = {}, {}
    for at, column in enumerate(table):
        is_number = at < len(layout.shape) and layout.shape[at] is not None
        if not is_number or " " in text:
            column = column.str.strip_chars()
        if is_number and layout.decimal == ",":
            column = column.str.replace_all(".", "?", literal=True).str.replace(",", ".")
        cells[at] = column
        if is_number:
            numbers[at] = column.cast(polars.Float64, strict=False)
            is_odd = numbers[at].null_count() > column.null_count()
        elif at < len(layout.shape):
            is_odd = bool(column.str.contains(_ODD_TEXT).any())
        else:
            is_odd = column.null_count() < len(column)
        if is_odd:
            return None
    is_blank = polars.DataFrame(list(numbers.values())).select(
        polars.all_horizontal(polars.all().is_null()).any()
    )
    return None if is_blank.item() else (cells, numbers)
