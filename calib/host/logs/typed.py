"""Sources whose columns have types of their own: frames, arrays, Parquet and JSON Lines."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars

from calib.host.kinds import is_frame
from calib.host.logs.table import HEAD, Batch, LogError, Table

_BATCH = 1 << 20  # Rows.
_LONGEST_LIST = 16  # A longer list in one cell is no vector.

Reader = Callable[[Sequence[int]], Iterable[polars.DataFrame]]  # These columns, under their places.


def _holds_numbers(column: polars.Series) -> bool:
    if column.dtype == polars.String:
        return column.cast(polars.Float64, strict=False).count() > column.count() / 2
    return column.dtype.is_numeric()


class TypedTable(Table):
    unit_of_rows = "row"

    def __init__(self, names: list[str], head: polars.DataFrame, read: Reader, kind: str) -> None:
        numeric = [at for at, column in enumerate(head) if _holds_numbers(column)]
        super().__init__(names, head.width, numeric, kind)
        self._head, self._read = head, read

    def _typed(self, frame: polars.DataFrame) -> polars.DataFrame:
        """Numbers that are held as text or as decimals become floats."""
        others = [
            name
            for name, kind in frame.schema.items()
            if int(name) in self.numeric and not (kind.is_integer() or kind.is_float())
        ]
        return frame.cast(dict.fromkeys(others, polars.Float64), strict=False) if others else frame

    def _first_rows(self) -> polars.DataFrame:
        return self._typed(self._head)

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        start = 1
        for frame in self._read(places):
            yield Batch(self._typed(frame), lambda at, start=start: (start + at, ""))  # type: ignore[misc]
            start += len(frame)


def _flat(head: polars.Series, column: polars.Expr, name: str) -> Iterator[tuple[str, polars.Expr]]:
    """A nested value gets a name like `mag.x`."""
    if isinstance(head.dtype, polars.Struct):
        for key in head.struct.fields:
            yield from _flat(head.struct.field(key), column.struct.field(key), f"{name}.{key}")
    elif isinstance(head.dtype, polars.Array):
        yield from _flat(head.arr.to_list(), column.arr.to_list(), name)
    elif isinstance(head.dtype, polars.List):
        size = max(head.list.len().drop_nulls(), default=0)
        for at in range(size if size <= _LONGEST_LIST else 0):
            item = head.list.get(at, null_on_oob=True), column.list.get(at, null_on_oob=True)
            yield from _flat(*item, f"{name}.{'xyz'[at] if size == 3 else at + 1}")
    else:
        yield name, column


def _nested(head: polars.DataFrame, parts: Iterable[polars.LazyFrame], kind: str) -> TypedTable:
    flat = [found for at, one in enumerate(head) for found in _flat(one, polars.nth(at), one.name)]
    columns = [column.alias(str(at)) for at, (_, column) in enumerate(flat)]

    def read(places: Sequence[int]) -> Iterator[polars.DataFrame]:
        try:
            for part in parts:
                yield part.select([columns[at] for at in places]).collect()
        except polars.exceptions.PolarsError as problem:
            raise LogError(f"It is damaged: {problem}".splitlines()[0]) from None

    return TypedTable([name for name, _ in flat], head.select(columns), read, kind)


def _sliced(table: polars.LazyFrame, kind: str) -> TypedTable:
    count = table.select(polars.len()).collect().item()
    parts = [table.slice(start, _BATCH) for start in range(0, count, _BATCH)]
    return _nested(table.head(HEAD).collect(), parts, kind)


def parquet_table(path: str) -> TypedTable:
    try:
        return _sliced(polars.scan_parquet(os.path.abspath(path), glob=False), "Parquet")
    except polars.exceptions.PolarsError as problem:
        raise LogError(f"It is not a whole Parquet table: {problem}".splitlines()[0]) from None


def first_sheet(workbook: bytes) -> tuple[bytes, list[str]]:
    """As CSV, whose layout is then found as any file's is; and the names of all that have cells."""
    import fastexcel

    def sheets(kind: str) -> Any:
        keep_all: Any = dict.fromkeys(("drop_empty_rows", "drop_empty_cols"), False)
        read = partial(polars.read_excel, has_header=False, raise_if_empty=False, **keep_all)
        cells = {"dtypes": kind}
        return read(workbook, sheet_id=0, read_options=cells)

    try:  # As text, a number keeps only nine decimal places, so those are read again.
        texts, numbers = sheets("string"), sheets("float")
    except fastexcel.FastExcelError as problem:
        raise LogError(f"It is not a whole workbook: {problem}".splitlines()[0]) from None
    if not (names := [name for name, sheet in texts.items() if len(sheet)]):
        raise LogError("It is empty.")
    columns = [
        number.cast(str).zip_with(text.cast(float, strict=False).is_not_null(), text.cast(str))
        for text, number in zip(texts[names[0]], numbers[names[0]])
    ]
    cells = polars.DataFrame(columns).select(polars.all().str.replace_all(r"\s+", " "))
    return cells.write_csv(include_header=False).encode(), names


def _series(column: Any, name: str) -> polars.Series:
    """Of NumPy's or pandas' column or index. Polars' own conversion would need PyArrow."""
    if getattr(column.dtype, "tz", None):
        column = column.values  # In UTC.
    values = np.ma.filled(column.astype(float), np.nan) if np.ma.is_masked(column) else column
    if values.dtype.kind in "mM":
        return polars.Series(name, np.asarray(values).astype(values.dtype.kind + "8[ns]"))
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iufb":
        return polars.Series(name, np.asarray(values))
    with suppress(TypeError, ValueError):
        return polars.Series(name, np.asarray(values.astype(float)))
    return polars.Series(name, list(map(str, values)), polars.String)


def memory_table(rows: Any) -> TypedTable:
    """Of a frame, an array, or a list of rows."""
    if isinstance(rows, (polars.DataFrame, polars.LazyFrame)):
        return _sliced(rows.lazy(), "a frame")
    names = list(map(str, rows.columns)) if is_frame(rows) else []
    if hasattr(rows, "iloc"):
        columns = [one.array if one.dtype == "category" else one for _, one in rows.items()]
        if names and (rows.index.name or rows.index.dtype.kind in "mM"):
            columns, names = [*columns, rows.index], [*names, str(rows.index.name or "time")]
    elif np.ndim(rows) == 2:
        columns = list(np.asanyarray(rows).T)
    else:
        raise ValueError(f"expected a table of rows, not an array of shape {np.shape(rows)}")
    heads = (column.iloc[:HEAD] if hasattr(column, "iloc") else column[:HEAD] for column in columns)
    head = polars.DataFrame([_series(column, str(at)) for at, column in enumerate(heads)])

    def read(places: Sequence[int]) -> Iterator[polars.DataFrame]:
        frame = polars.DataFrame([_series(columns[at], str(at)) for at in places])
        return frame.iter_slices(_BATCH)

    return TypedTable(names, head, read, "a frame" if names else "an array")


def is_json_lines(head: list[str]) -> bool:
    objects = sum(line.lstrip()[:1] == "{" and line.rstrip()[-1] == "}" for line in head)
    return objects > max(1, sum(bool(line.strip()) for line in head) / 2)


def _with_floats(kind: Any) -> Any:
    """A value that is whole in the first lines may have a fraction later."""
    if isinstance(kind, polars.Struct):
        return polars.Struct({field.name: _with_floats(field.dtype) for field in kind.fields})
    if isinstance(kind, polars.List):
        return polars.List(_with_floats(kind.inner))
    return polars.Float64 if kind.is_integer() or kind == polars.Null else kind


def json_table(head: list[str], rest: Iterable[bytes]) -> TypedTable:
    """A line that is no whole object is counted and passed over."""

    def lines_in(block: bytes) -> polars.DataFrame:
        line = polars.Series("line", [block.decode(errors="replace").removesuffix("\n")])
        # Python writes these, though JSON has no such words.
        line = line.str.replace_all(r"([:,\[]\s*)(?:NaN|-?Infinity)\b", "${1}null")
        line = line.str.split("\n").explode().str.strip_chars().fill_null("")
        is_object = line.str.starts_with("{") & line.str.json_path_match("$").is_not_null()
        return polars.DataFrame({"line": line, "is_object": is_object}).with_row_index()

    def records(lines: polars.DataFrame, schema: Any) -> polars.DataFrame:
        data = lines.filter("is_object")["line"].str.join("\n").item().encode()
        if not data:
            return polars.DataFrame(schema=schema)
        return polars.read_ndjson(data, schema=schema, infer_schema_length=None, ignore_errors=True)

    def parts() -> Iterator[polars.LazyFrame]:
        number = 1
        for lines in chain([first], map(lines_in, rest)):
            odd = lines.filter(~polars.col("is_object"), polars.col("line") != "")
            if len(odd):
                table.skip("no JSON object", number + odd["index"][0], odd["line"][0], len(odd))
            number += len(lines)
            yield records(lines, schema).lazy()

    first = lines_in("".join(head).encode())
    found = records(first.head(HEAD), None)
    # A timestamp keeps its digits.
    schema = {one.name: one.dtype if _is_stamp(one) else _with_floats(one.dtype) for one in found}
    table = _nested(records(first.head(HEAD), schema), parts(), "JSON Lines")
    return table


def _is_stamp(column: polars.Series) -> bool:
    return column.dtype.is_integer() and bool((column.abs() > 2**53).any())
