"""The rows of a table that a job needs."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING

import numpy as np

from calib.host.kinds import Array, FilePath, LogLike, is_path
from calib.host.logs.blocks import LONGEST_LINE, Watch, blocks_of, lines_of
from calib.host.logs.columns import ROLES, Columns, check_one_sensor, choose, conversion
from calib.host.logs.fields import printable
from calib.host.logs.table import HEAD, Batch, LogError, Skipped, Table
from calib.host.logs.times import Clock, clock_of, stated_rate, timeline_of

if TYPE_CHECKING:
    import polars

_PARQUET, _WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls")
_PARQUET_BLOCK = 1 << 20  # Bytes.
# Lines that are passed over for these reasons never were samples.
_HARMLESS = ("before the data", "text", "another kind of line", "a summary")


class Log:
    """The chosen columns of a table's data rows. It can be read once, by one of its iterators.

    `rows` counts those so far. With `timed`, and a `timeline`, each row ends with its time as a
    count of periods. `width` includes that. Columns after the `needed` ones may be empty.
    """

    def __init__(
        self,
        table: Table,
        columns: Columns = None,
        role: str = "any",
        timed: bool = False,
        needed: int | None = None,
    ) -> None:
        self.table, self.columns = table, choose(table, role, columns)
        self.names = list(map(table.name, self.columns))
        self.role, self.is_guessed = role, columns is None
        self._conversion = conversion(table, self.columns, role)
        if self._conversion:
            table.doubts.append(f"{self.names[-1]} was converted to °C.")
        if ROLES[role].axes:
            check_one_sensor(table)
        self._needed = list(dict.fromkeys(map(str, self.columns[: ROLES[role].needed or needed])))
        self.timeline: Clock | None = None
        if timed and role == "drift":
            self.timeline = timeline_of(table)
        elif timed and self.clock and self.clock.is_regular:
            self.timeline = self.clock
        self._times = self.timeline.places if self.timeline else []
        self.width, self.rows = len(self.columns) + len(self._times[:1]), 0

    @cached_property
    def clock(self) -> Clock | None:
        return clock_of(self.table)

    @property
    def rate(self) -> float | None:
        """Of the first rows, in Hz, if the log shows it."""
        return self.clock.rate if self.clock else stated_rate(self.table)

    @property
    def skipped(self) -> dict[str, Skipped]:
        """By the reason."""
        return self.table.skipped

    @property
    def skipped_lines(self) -> int:
        return sum(one.lines for one in self.skipped.values())

    @property
    def broken_lines(self) -> int:
        return sum(one.lines for why, one in self.skipped.items() if why not in _HARMLESS)

    @property
    def doubts(self) -> list[str]:
        return self.table.doubts

    def chosen(self, frame: polars.DataFrame) -> list[polars.Series]:
        """Its columns of one of the table's batches, in order, with any temperature in °C."""
        found = [frame[str(at)].alias(str(own)) for own, at in enumerate(self.columns)]
        if self._conversion:
            found[-1] = (found[-1] + self._conversion[0]) * self._conversion[1]
        return found

    def _complete(self, batch: Batch) -> polars.DataFrame:
        """The rows that have every needed number. The others are counted."""
        import polars

        frame, needed = batch.frame, polars.col(self._needed)
        # A column's total is finite only if all of it is, which is the rule and quick to see.
        if all(not one.has_nulls() and isfinite(one.sum()) for one in frame[self._needed]):
            return frame
        is_empty = frame.select(polars.any_horizontal(needed.is_null())).to_series()
        is_odd = frame.select(polars.any_horizontal(~needed.is_finite())).to_series()
        is_odd = is_odd.fill_null(False) & ~is_empty
        for reason, rows in (("an empty field", is_empty), ("not finite", is_odd)):
            if rows.any():
                self.table.skip(reason, *batch.where(rows.arg_true()[0]), int(rows.sum()))
        return frame.filter(~(is_empty | is_odd))

    def frames(self) -> Iterator[polars.DataFrame]:
        import polars

        last, before = None, 0.0  # The last batch's last row of times, and its count of periods.
        batches = self.table.batches(list(dict.fromkeys(self.columns + self._times)))
        for frame in filter(len, map(self._complete, batches)):
            self.rows += len(frame)
            chosen = self.chosen(frame)
            if self.timeline:
                times = frame.select(map(str, self._times))
                if last is None:
                    periods = self.timeline.periods(times)
                else:  # Together, so that a clock that wraps between the batches shows.
                    periods = self.timeline.periods(polars.concat([last, times]))
                    periods = periods[1:] + np.nan_to_num(before - periods[0])
                last, before = times.tail(1), periods[-1]
                chosen.append(polars.Series("time", periods))
            yield polars.DataFrame(chosen)

    def chunks(self) -> Iterator[Array]:
        """The rows, as arrays of up to about a million."""
        for frame in self.frames():
            yield frame.cast(float).to_numpy(writable=True)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[list[float]]:
        for chunk in self.chunks():
            yield from chunk.tolist()

    def read(self) -> Array:
        """All the rows, in one array."""
        import polars

        frames = list(self.frames())
        if not frames:
            return np.empty((0, self.width))
        return polars.concat(frames).cast(polars.Float64).to_numpy(writable=True)

    def notes(self) -> list[str]:
        """What was inferred, and what has been skipped and why."""
        read = f"Read {self.rows} rows of {', '.join(self.names)} ({self.table.described})."
        return [read, *self.table.notes()]


def _text_table(blocks: Iterator[bytes], prefix: str | None, decimal: str | None) -> Table:
    from calib.host.logs import text, typed

    head: list[str] = []
    for block in blocks:
        head += lines_of(block)
        if len(head) >= HEAD or sum(map(len, head)) > LONGEST_LINE:
            break
    if typed.is_json_lines(head):
        return typed.json_table(head, blocks)
    if head.count("---\n") > 1 and any(re.match(r" +x: ", line) for line in head):
        raise LogError(
            "It is ROS echo output, with a message over many lines: record it with "
            "`ros2 topic echo --csv` or `rostopic echo -p`."
        )
    if "".join(head[:3]).lstrip()[:2] in ('{"', "[{", "{\n", "[\n"):
        raise LogError("It is JSON: export it as CSV or JSON Lines, with one sample a line.")
    return text.TextTable(head, blocks, prefix, decimal)


@contextmanager
def open_table(
    log: LogLike, prefix: str | None = None, decimal: str | None = None, watch: Watch | None = None
) -> Iterator[Table]:
    """Of a file, of standard input as "-", or of rows in memory.

    A file's ending says what it is. `watch` has seen all of its bytes once it has been read.
    """
    from calib.host.logs import typed  # Polars is slow to import, and not every command needs it.

    if not is_path(log):
        yield typed.memory_table(log)
        return
    path, is_watched, watch = os.fspath(log), bool(watch), watch or (lambda _: None)
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        if path.lower().endswith(_PARQUET):
            table: Table = typed.parquet_table(path)
            while is_watched and (data := file.read(_PARQUET_BLOCK)):
                watch(memoryview(data))
        elif path.lower().endswith(_WORKBOOKS):
            text, sheets = typed.first_sheet(data := file.read())
            table = _text_table(iter([text]), prefix, decimal)
            table.described = f"the sheet {printable(sheets[0])}"
            table.doubts += [f"Not used: the sheet {printable(one)}." for one in sheets[1:]]
            watch(memoryview(data))
        else:
            blocks = blocks_of(file, path.lower().endswith(".gz"), watch)
            table = _text_table(blocks, prefix, decimal)
        table.file = os.path.basename(path)
        yield table


@contextmanager
def open_log(
    path: FilePath,
    columns: Columns = None,
    role: str = "any",
    prefix: str | None = None,
    decimal: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Iterator[Log]:
    """Open a log, or standard input as "-". Raises `LogError` if it cannot be read as one.

    `columns` are names, or field numbers from 1. Without them, `role` says what to look
    for: "space" (x, y, z), "plane", "curve", "regression", "mag", "compass", "accel",
    "gyro", "imu", "drift", or "any" for every column of numbers. `prefix` picks one kind of
    line from several, and `decimal` is "." or ",". `progress` is told of bytes read.
    """
    watch: Watch | None = (lambda data: progress(len(data))) if progress else None
    with open_table(path, prefix, decimal, watch) as table:
        yield Log(table, columns, role)


def warned_rows(log: Log) -> Array:
    """All its rows, with a warning to the caller's caller if lines were skipped."""
    rows = log.read()
    if log.skipped or log.doubts:
        warnings.warn(" ".join(log.notes()), stacklevel=3)
    return rows


def read_log(
    path: FilePath,
    columns: Columns = None,
    role: str = "any",
    prefix: str | None = None,
    decimal: str | None = None,
) -> Array:
    """A whole log as one array, with a warning if lines were skipped. See `open_log`."""
    with open_log(path, columns, role, prefix, decimal) as log:
        return warned_rows(log)
