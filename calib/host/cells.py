"""Many plain lines of a log as columns of cells, by Polars."""

from __future__ import annotations

import re
from contextlib import suppress

import polars

from calib.host.fields import FORMULA_STARTS, SUMMARIES
from calib.host.layout import Layout

Cells = dict[int, polars.Series]  # By their place in a line.

# What `Log.parse` or `apply` would not just copy: a formula, a summary, a decimal comma or a blank.
_ODD_TEXT = rf"(?i)^(?:[{re.escape(FORMULA_STARTS)}].|(?:{'|'.join(SUMMARIES)})[:s]*$|[\d.]*,\d|$)"


def _table(layout: Layout, text: str, is_typed: bool) -> polars.DataFrame | None:
    """With `is_typed`, the columns of numbers are parsed."""
    if not layout.plain or '"' in text or not text.endswith("\n"):
        return None
    if layout.separator == " ":
        tidy = polars.Series([text]).str.replace_all(r"[ \t]+", " ")
        text = tidy.str.replace_all(r"(?m)^ | $", "").item()
    shape = layout.shape + (None,) * (layout.widest - len(layout.shape))
    kinds = [polars.Float64 if is_typed and label is not None else polars.String for label in shape]
    data = text.encode()
    table = polars.read_csv(
        data,
        has_header=False,
        separator=layout.separator,
        schema={str(at): kind for at, kind in enumerate(kinds)},
        quote_char=None,
        decimal_comma=is_typed and layout.decimal == ",",
    )
    # A line that is short, or blank, is read as one with empty cells.
    has_gaps = any(column.null_count() for column in table)
    is_even = not has_gaps or text.count(layout.separator) == len(table) * (len(shape) - 1)
    return table if is_even and not any(map(_is_odd_text, table, [layout] * len(shape))) else None


def _is_odd_text(column: polars.Series, layout: Layout) -> bool:
    at = int(column.name)
    if at >= len(layout.shape):
        return column.null_count() < len(column)
    return layout.shape[at] is None and bool(column.str.strip_chars().str.contains(_ODD_TEXT).any())


def plain_numbers(layout: Layout, text: str) -> Cells | None:
    """The columns of numbers. None if any line is odd."""
    with suppress(polars.exceptions.PolarsError, UnicodeError):
        if layout.decimal == "." or "." not in text:
            table = _table(layout, text, is_typed=True)
            return None if table is None else dict(enumerate(table))
    return None


def plain_cells(layout: Layout, text: str) -> tuple[Cells, Cells] | None:
    """Each column's text, and the numbers of those that have them. None if any line is odd."""
    try:
        table = _table(layout, text, is_typed=False)
    except (polars.exceptions.PolarsError, UnicodeError):
        return None
    if table is None:
        return None
    cells, numbers, has_blanks = {}, {}, " " in text
    for at, column in enumerate(table):
        cells[at] = column.str.strip_chars() if has_blanks else column
        if at < len(layout.shape) and layout.shape[at] is not None:
            if layout.decimal == ",":
                cells[at] = cells[at].str.replace_all(".", "?", literal=True).str.replace(",", ".")
            numbers[at] = cells[at].cast(polars.Float64, strict=False)
            if numbers[at].null_count() > column.null_count():
                return None
    is_blank = polars.all_horizontal(polars.all().is_null()).any()
    return (
        None
        if polars.DataFrame(list(numbers.values())).select(is_blank).item()
        else (cells, numbers)
    )
