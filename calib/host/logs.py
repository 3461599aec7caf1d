"""Reading a log as people save it, a block at a time."""

from __future__ import annotations

import hashlib
import math
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib.host.blocks import LONGEST_LINE, lines_of, text_blocks
from calib.host.columns import ROLES, Columns, choose, name_of
from calib.host.fields import MISSING, SUMMARIES, Field, printable, split, to_number
from calib.host.json_lines import JsonLines, is_json_lines
from calib.host.layout import LogError, infer
from calib.host.times import seconds_of, time_column

__all__ = ["Columns", "Log", "LogError", "open_log", "read_log"]

Array = NDArray[Any]

_LONG_LOG = 400_000  # Rows. From then on, importing Polars is likely to pay.
_HEAD = 2000  # Lines that the layout is inferred from.


class Log:
    """The chosen columns of a log's data lines. It can be read once, by one of its iterators.

    `rows` counts the data rows so far. `skipped` maps each reason for passing over
    a line to how many there were, and the number and text of the first. With `timed`, any
    column of times is read too, after the named ones; `time_unit` is then its unit in seconds.
    """

    def __init__(
        self,
        head: list[str],
        rest: Iterable[str] = (),
        columns: Columns = None,
        role: str = "any",
        prefix: str | None = None,
        decimal: str | None = None,
        timed: bool = False,
    ) -> None:
        self.layout = infer(head[:_HEAD], prefix, decimal)
        self.columns = choose(self.layout, role, columns)
        self.names = [name_of(self.layout, index) for index in self.columns]
        self._optional = self.columns[ROLES[role].needed or len(self.columns) :]
        time = time_column(self.layout) if timed else None
        self.time_unit = time.unit if time else None
        self._stamps = time.index if time and time.is_text else None
        self.columns += [time.index] if time and not time.is_text else []
        self.width = len(self.names) + bool(time)
        self.sha256: Callable[[], str | None] = lambda: None  # Of the file, once it has been read.
        self.rows, self._keeps_gaps = 0, False
        self.skipped: dict[str, tuple[int, int, str]] = {}
        self.doubts: list[str] = []
        self._head, self._rest = head, rest
        self._check_first_row()

    @property
    def skipped_lines(self) -> int:
        return sum(count for count, _, _ in self.skipped.values())

    def _skip(self, reason: str, number: int, line: str) -> None:
        count, first, text = self.skipped.get(reason, (0, number, line))
        self.skipped[reason] = count + 1, first, text

    def _check_first_row(self) -> None:
        """A capture can start inside a line, which leaves its first number short of digits."""
        layout = self.layout
        if layout.start or 0 not in self.columns or len(layout.sample) < 12:
            return
        first, *later = layout.values(0)[:12] or [0.0]
        shorter = len(layout.sample[0][0].text) < min(
            len(fields[0].text) for fields in layout.sample[1:12]
        )
        if later and shorter and abs(first - later[0]) > 2 * (max(later) - min(later)):
            self.doubts.append(
                "Line 1 was read, but may be cut short: its first number is out of step."
            )

    def parse(self, line: str, number: int) -> tuple[list[Field], list[float]] | None:
        """The fields and chosen values of a data line. Any other is counted, unless blank."""
        layout = self.layout
        fields = split(line, layout.separator)
        is_gap = self._keeps_gaps and len(fields) >= max(len(layout.shape), 2)
        if not (is_gap or any(field.text for field in fields)):
            return None
        reason = layout.mismatch(fields)
        if reason == "text" and is_gap:
            reason = (
                "" if all(fields[at].text.lower() in MISSING for at in self.columns) else reason
            )
        empty = [] if reason else [at for at in self.columns if fields[at].text.lower() in MISSING]
        if not set(empty) <= set(self._optional):
            reason = "an empty field"
        if not reason:
            try:
                values = [
                    math.nan if index in empty else to_number(fields[index].number, layout.decimal)
                    for index in self.columns
                ]
            except ValueError:
                if (
                    any("," in fields[index].number for index in self.columns)
                    and layout.decimal == "."
                    and layout.separator != ","
                ):
                    raise LogError(
                        f"Line {number} has the first number with a comma: pass --decimal ,"
                    ) from None
                reason = "a malformed number"
            else:
                needed = (v for at, v in zip(self.columns, values) if at not in self._optional)
                reason = "" if all(map(math.isfinite, needed)) else "not finite"
        if not reason and not line.endswith("\n") and self._is_cut(fields, number):
            reason = "cut short"
        if reason:
            self._skip(reason, number, line)
            return None
        self.rows += 1
        if self._stamps is not None:
            values += seconds_of(
                [field.text for field in fields[self._stamps :][:1]] or [""]
            ).tolist()
        return fields, values

    def _is_cut(self, fields: list[Field], number: int) -> bool:
        """For a last line with no line ending. Only a missing decimal place can prove it."""
        last = len(fields) - 1
        if last not in self.columns:
            return False

        def places(field: Field) -> int:
            return len(field.number.partition(self.layout.decimal)[2])

        # Numbers that drop their trailing zeros would show it within sixty lines.
        seen = Counter(places(row[last]) for row in self.layout.sample if last < len(row))
        usual, count = (seen.most_common(1) or [(0, 0)])[0]
        if count >= 60 and seen.total() - count <= 1 and places(fields[last]) < usual:
            return True
        self.doubts.append(
            f"Line {number} was read, but has no line ending: check that it is not cut short."
        )
        return False

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Whole lines from the first data line on, each block with its first line's number."""
        layout = self.layout
        for index, line in enumerate(self._head[: layout.start]):
            if line.strip(" \t\n,;") and index != layout.header:
                self._skip("before the data", index + 1, line)
        number = layout.start + 1
        for text in chain(["".join(self._head[layout.start :])], self._rest):
            yield number, text
            number += text.count("\n")

    def lines(self) -> Iterator[tuple[list[Field], list[float]]]:
        """Each data line's fields, all of them, and its chosen values."""
        for number, text in self.blocks():
            yield from self.parse_all(lines_of(text), number)

    def parse_all(self, lines: list[str], number: int) -> Iterator[tuple[list[Field], list[float]]]:
        return filter(None, map(self.parse, lines, range(number, sys.maxsize)))

    def keep_gaps(self) -> None:
        """From now on, also read lines whose chosen values are empty or not finite, as NaN."""
        self._optional, self._keeps_gaps = self.columns, True

    def chunks(self) -> Iterator[Array]:
        """The rows, as arrays of up to some hundred thousand."""
        for number, text in self.blocks():
            rows = self._convert_long(text) if self.rows > _LONG_LOG else None
            if rows is not None:
                self.rows += len(rows)
                yield rows
            elif parts := list(self._convert(lines_of(text), number)):
                yield np.concatenate(parts)

    def _convert_long(self, text: str) -> Array | None:
        """Polars' parse of lines that are all just as expected, or else None."""
        from calib.host.cells import plain_numbers

        numbers = plain_numbers(self.layout, text) if self._stamps is None else None
        if numbers is None:
            return None
        rows = np.column_stack([numbers[at].to_numpy() for at in self.columns])
        return rows if np.isfinite(rows).all() else None

    def __iter__(self) -> Iterator[list[float]]:
        for chunk in self.chunks():
            yield from chunk.tolist()

    def read(self) -> Array:
        """All the rows, in one array."""
        return np.concatenate([np.empty((0, self.width)), *self.chunks()])

    def _convert(self, lines: list[str], number: int) -> Iterator[Array]:
        clean = self._convert_clean(lines) if self.layout.plain and len(lines) > 16 else None
        if clean is not None:
            self.rows += len(clean)
            yield clean
        elif self.layout.plain and len(lines) > 256:
            # One odd line need not slow down the rest.
            step = len(lines) // 8
            for start in range(0, len(lines), step):
                yield from self._convert(lines[start : start + step], number + start)
        elif rows := [values for _, values in self.parse_all(lines, number)]:
            yield np.array(rows)

    def _convert_clean(self, lines: list[str]) -> Array | None:
        """NumPy's parse of lines that are all just as expected, or else None."""
        layout = self.layout
        if not lines[-1].endswith("\n"):
            return None
        if None in layout.shape and any(map("".join(lines).lower().__contains__, SUMMARIES)):
            return None
        if layout.decimal == ",":
            lines = "".join(lines).replace(".", "?").replace(",", ".").split("\n")
        kinds = ["U1" if label is None else "f8" for label in layout.shape][: layout.widest]
        kinds += ["U1"] * (layout.widest - len(kinds))
        if self._stamps is not None:
            kinds[self._stamps] = "U40"
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # About a block of blank lines.
                table = np.loadtxt(
                    lines,
                    dtype=[(str(index), kind) for index, kind in enumerate(kinds)],
                    delimiter=None if layout.separator == " " else layout.separator,
                    comments=None,
                    quotechar='"',
                    ndmin=1,
                )
            columns = [table[str(index)] for index in self.columns]
            if self._stamps is not None:
                columns.append(seconds_of(table[str(self._stamps)].tolist()))
            rows = np.column_stack(columns)
        except ValueError:
            return None
        spare = any(
            np.any(table[str(index)] != "") for index in range(len(layout.shape), layout.widest)
        )
        # An open quote would swallow the lines after it.
        whole = len(rows) == len(lines) or len(rows) == sum(map(bool, map(str.strip, lines)))
        return rows if whole and not spare and np.isfinite(rows).all() else None

    def notes(self) -> list[str]:
        """What was inferred, and what has been skipped and why."""
        notes = [f"Read {self.rows} rows of {', '.join(self.names)} ({self.layout.describe()})."]
        for reason, (count, number, line) in self.skipped.items():
            which = f"{count} lines ({reason}), first" if count > 1 else f"1 line ({reason}),"
            notes.append(f"Skipped {which} line {number}: {printable(line.strip())}")
        return notes + self.doubts


@contextmanager
def open_log(
    path: str | os.PathLike[str],
    columns: Columns = None,
    role: str = "any",
    prefix: str | None = None,
    decimal: str | None = None,
    progress: Callable[[int], object] | None = None,
    timed: bool = False,
) -> Iterator[Log]:
    """Open a log, or standard input as "-". Raises `LogError` if it cannot be read as one.

    `columns` are names, or field numbers from 1. Without them, `role` says what to look
    for: "space" (x, y, z), "plane", "curve", "regression", "mag", "compass", "accel",
    "gyro", "imu", "drift", or "any" for every column of numbers. `prefix` picks one kind of
    line from several, and `decimal` is "." or ",". `progress` is told of bytes read.
    """
    digest = hashlib.sha256()

    def watch(data: bytes) -> None:
        digest.update(data)
        if progress:
            progress(len(data))

    with closing(text_blocks(os.fspath(path), watch)) as source:
        blocks: Iterator[str] = source
        head: list[str] = []
        for text in blocks:
            head += lines_of(text)
            if len(head) >= _HEAD or sum(map(len, head)) > LONGEST_LINE:
                break
        if is_json_lines(head):
            convert = JsonLines(head).convert
            head, blocks = convert(head), ("".join(convert(lines_of(text))) for text in source)
        elif head.count("---\n") > 1 and any(re.match(r" +x: ", line) for line in head):
            raise LogError(
                "It is ROS echo output, with a message over many lines: record it with "
                "`ros2 topic echo --csv` or `rostopic echo -p`."
            )
        elif "".join(head[:3]).lstrip()[:2] in ('{"', "[{", "{\n", "[\n"):
            raise LogError("It is JSON: export it as CSV or JSON Lines, with one sample a line.")
        log = Log(head, blocks, columns, role, prefix, decimal, timed)
        log.sha256 = digest.hexdigest
        yield log


def read_log(
    path: str | os.PathLike[str], columns: Columns = None, role: str = "any", **options: Any
) -> Array:
    """A whole log as one array, with a warning if lines were skipped. See `open_log`."""
    with open_log(path, columns, role, **options) as log:
        rows = log.read()
    if log.skipped or log.doubts:
        warnings.warn(" ".join(log.notes()), stacklevel=2)
    return rows
