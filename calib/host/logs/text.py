"""Lines of text as typed batches.

Polars cuts every block into cells and parses them. A line that does not come out as the layout
says is respelt in plain form and parsed again, or is counted with the reason why it is no data.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, pairwise, repeat

import numpy as np
import polars

from calib.host.logs.blocks import lines_of
from calib.host.logs.fields import MISSING, SUMMARY, Field, plain_number, split
from calib.host.logs.layout import BLANK, infer
from calib.host.logs.table import HEAD, Batch, LogError, Table

TEXT = "text "  # Before a place: the column of a number's own digits.
_STEADY_LINES = 60  # Numbers that drop their trailing zeros would show it within so many.
_CHECKED_LINES, _FIRST_LINES = 300, 12
_TAIL = 4000  # Bytes at the end of a file, in which a summary is sought.

Skip = Callable[[str, int, str], None]


def _read(
    block: bytes, separator: str, decimal: str, schema: Mapping[str, type[polars.DataType]]
) -> polars.DataFrame:
    """The last column is a spare. It doubles the time, so it is read only if a line needs it."""
    read = partial(
        polars.read_csv,
        separator=separator,
        quote_char=None,
        ignore_errors=True,
        encoding="utf8-lossy",
        decimal_comma=decimal == ",",
    )
    *usual, (spare, kind) = schema.items()
    with suppress(polars.exceptions.PolarsError):
        if not block.startswith(b"\n"):  # Polars would pass over it.
            cells = read(block, has_header=False, schema=dict(usual))
            return cells.with_columns(polars.lit(None, kind).alias(spare))
    header = separator.join(schema).encode() + b"\n"
    return read(header + block, schema=schema, truncate_ragged_lines=True)


class TextTable(Table):
    """`head` are the first lines, and `rest` blocks of the others."""

    def __init__(
        self,
        head: list[str],
        rest: Iterable[bytes] = (),
        prefix: str | None = None,
        decimal: str | None = None,
    ) -> None:
        layout = self.layout = infer(head[:HEAD], prefix, decimal)
        numeric = [at for at, label in enumerate(layout.shape) if label is not None]
        super().__init__(layout.names, len(layout.shape), numeric, layout.describe())
        self.units, self.title = layout.units, "".join(head[: layout.start])
        self.tag = layout.words.get(0) or layout.shape[0] or ""
        self._lines, self._rest = head, rest

    def _first_rows(self) -> polars.DataFrame:
        block = "".join(self._lines[self.layout.start : HEAD]).encode()
        return self._batch(block, 0, (), False, lambda *_: None)[0].frame

    def whole_rows(self, places: Sequence[int]) -> Iterator[Batch]:
        return self.batches(places, verbatim=True)

    def batches(self, places: Sequence[int], verbatim: bool = False) -> Iterator[Batch]:
        """With `verbatim`, it keeps every column, each number's digits, and rows with no number."""
        layout = self.layout
        for index, line in enumerate(self._lines[: layout.start]):
            if line.strip(BLANK) and index not in layout.headers:
                self.skip("before the data", index + 1, line)
        self._doubt_first_line(places)
        number, foot = layout.start + 1, list[str]()
        blocks = chain(["".join(self._lines[layout.start :]).encode()], self._rest)
        # A file is read a block ahead, to know its last. A serial port has none, and cannot wait.
        pairs = pairwise(chain(blocks, [b""])) if self.file else zip(blocks, repeat(b"more"))
        for block, following in pairs:
            if not following:
                foot = layout.foot(lines_of(block[-_TAIL:].partition(b"\n")[2]))
                block = block[: len(block) - len("".join(foot).encode())]
            batch, lines = self._batch(block, number, places, verbatim, self.skip)
            number += lines
            yield batch
        for index, line in enumerate(foot, number):
            if line.strip(BLANK):
                self.skip("a summary", index, line)

    def _doubt_first_line(self, places: Sequence[int]) -> None:
        """A capture can start inside a line, which leaves its first number short of digits."""
        sample = self.layout.sample[:_FIRST_LINES]
        if self.layout.start or 0 not in places or len(sample) < _FIRST_LINES:
            return
        if len(sample[0][0].text) < min(len(fields[0].text) for fields in sample[1:]):
            first, *later = self.values([0])[:_FIRST_LINES, 0].tolist() or [0]
            if later and abs(first - later[0]) > 2 * (max(later) - min(later)):
                self.doubts.append("Line 1 was read, but may be cut short: it is out of step.")

    def _cells(self, block: bytes, verbatim: bool) -> polars.DataFrame:
        """One row for each line, and a column to spare for a line that is too long."""
        layout = self.layout
        if layout.separator == " " and not layout.is_plain:
            text = polars.Series([block.decode(errors="replace")]).str.replace_all(r"[ \t]+", " ")
            block = text.str.replace_all(r"(?m)^ | $", "").item().encode()
        # The others need more than Polars' own reading of a number, so they come as text.
        direct = set(self.numeric) - layout.sparse
        has_thousands = layout.decimal == "," and (b"." in block or layout.separator == ",")
        if verbatim or has_thousands or not (layout.is_plain or layout.separator == " "):
            direct = set()
        width = max(layout.widest, self.width)
        kinds = (polars.Float64 if at in direct else polars.String for at in range(width + 1))
        schema = {str(at): kind for at, kind in enumerate(kinds)}
        cells = _read(block, layout.separator, layout.decimal if direct else ".", schema)
        if layout.is_plain and not (verbatim and b" " in block):
            return cells
        stripped = polars.col(polars.String).str.strip_chars(' \t"')
        return cells.with_columns(stripped.replace("", None))

    def _parsed(self, cells: polars.DataFrame, decimal: str) -> polars.DataFrame:
        """With numbers in place of any that are text, which stay too."""
        texts = [name for name in map(str, self.numeric) if cells[name].dtype == polars.String]
        if not texts:
            return cells
        digits = polars.col(texts)
        if decimal == ",":  # A point would be a mark of thousands.
            digits = digits.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        numbers = digits.cast(polars.Float64, strict=False)
        return cells.with_columns(digits.name.prefix(TEXT), numbers)

    def _odd_lines(self, frame: polars.DataFrame) -> polars.Series:
        """The places of the lines that are not just as the layout says."""
        layout, columns = self.layout, set(frame.columns)
        signs = [polars.lit(any(layout.shape))]  # Polars reads no label.
        signs += [polars.all_horizontal(polars.col(list(map(str, self.numeric))).is_null())]
        for at in range(max(layout.widest, self.width) + 1):
            cell = polars.col(str(at))
            if at >= self.width:
                signs.append(cell.is_not_null())
            elif at in layout.words:
                signs.append(cell.ne_missing(layout.words[at]))
            elif layout.shape[at] is None:
                signs.append(cell.str.contains(SUMMARY + '|"'))
            elif at in layout.sparse and TEXT + str(at) in columns:
                is_missing = polars.col(TEXT + str(at)).str.to_lowercase().is_in(list(MISSING))
                signs.append(cell.is_null() & ~is_missing)
            elif frame[str(at)].has_nulls():
                signs.append(cell.is_null())
        return frame.select(polars.any_horizontal(signs).arg_true()).to_series()

    def _batch(
        self, block: bytes, number: int, places: Sequence[int], verbatim: bool, skip: Skip
    ) -> tuple[Batch, int]:
        """And the count of its lines. `number` is that of the first."""
        is_unended = not block.endswith(b"\n")
        cells = self._cells(block + b"\n" if is_unended else block, verbatim)
        frame, lines = self._parsed(cells, self.layout.decimal), cache(lambda: lines_of(block))
        odd = self._odd_lines(frame).to_list()
        odd += [len(frame) - 1] * (is_unended and len(frame) - 1 not in odd[-1:] and bool(block))
        indices: Sequence[int] | polars.Series = range(len(frame))
        if odd and block:
            rows = (self._respelt(lines()[at], number + at, places, verbatim, skip) for at in odd)
            respelt = {at: row for at, row in zip(odd, rows) if row}
            is_plain = np.ones(len(frame), dtype=bool)
            is_plain[odd] = False
            parts = [frame.with_row_index().filter(is_plain)]
            if respelt:
                again = self._parsed_again(respelt)
                names = [str(at) for at in places if at in self.numeric]
                signs = [
                    polars.col(one).is_null() & polars.col(TEXT + one).is_not_null()
                    for one in names
                ]
                is_malformed = polars.any_horizontal(False, *signs)
                for at in again.filter(is_malformed)["index"]:
                    skip("a malformed number", number + at, lines()[at])
                parts.append(again.filter(~is_malformed))
            frame = polars.concat(parts, how="diagonal").sort("index")
            indices = frame["index"]
        return Batch(frame, lambda at: (number + indices[at], lines()[indices[at]])), len(cells)

    def _parsed_again(self, rows: dict[int, list[str | None]]) -> polars.DataFrame:
        schema = {str(at): polars.String for at in range(self.width)}
        cells = polars.DataFrame(list(zip(*rows.values())), schema, orient="col")
        index = polars.Series("index", list(rows), polars.get_index_type())
        return self._parsed(cells, ".").with_columns(index)

    def _respelt(
        self, line: str, number: int, places: Sequence[int], keeps_gaps: bool, skip: Skip
    ) -> list[str | None] | None:
        """The cells of a data line, with plain numbers. Any other is counted, unless blank."""
        layout = self.layout
        fields = split(line, layout.separator) if line != "\n" else []
        is_gap = keeps_gaps and len(fields) >= max(self.width, 2)
        if not (is_gap or any(field.text for field in fields)):
            return None
        reason = layout.mismatch(fields)
        if reason == "text" and is_gap and all(fields[at].text.lower() in MISSING for at in places):
            reason = ""
        if not reason and not line.endswith("\n") and self._is_cut(fields, number, places):
            reason = "cut short"
        if reason:
            skip(reason, number, line)
            return None
        cells: list[str | None] = [
            (field.text if label is None else plain_number(field.number, layout.decimal)) or None
            for field, label in zip(fields, layout.shape)
        ]
        cells += [None] * (self.width - len(cells))
        has_comma = any("," in (cells[at] or "") for at in places if at in self.numeric)
        if has_comma and layout.decimal == "." and layout.separator != ",":
            raise LogError(f'Line {number} has the first number with a comma: pass `decimal=","`.')
        return cells

    def _is_cut(self, fields: list[Field], number: int, places: Sequence[int]) -> bool:
        """For a last line with no line ending. Only a missing decimal place can prove it."""
        last = len(fields) - 1
        if last not in places:
            return False

        def decimals(field: Field) -> int:
            return len(field.number.partition(self.layout.decimal)[2])

        rows = (split(line, self.layout.separator) for line in self._lines[:_CHECKED_LINES])
        seen = Counter(
            decimals(row[last]) for row in rows if not self.layout.mismatch(row) and row[last:]
        )
        usual, count = (seen.most_common(1) or [(0, 0)])[0]
        if count >= _STEADY_LINES and seen.total() - count <= 1 and decimals(fields[last]) < usual:
            return True
        self.doubts.append(f"Line {number} was read, but has no line ending: it may be cut short.")
        return False
