"""A log written again as CSV, with its readings corrected: what `calib apply` does."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator

import numpy as np
import polars

from calib.base import Result
from calib.host.correcting import (
    corrected_columns,
    imu_parts,
    inputs_in,
    is_another_sensor,
    with_size,
)
from calib.host.files import check_outputs, check_table_name, writing
from calib.host.kinds import Array, FilePath, LogLike, Notify, noting
from calib.host.logs import Columns, Log, LogError
from calib.host.logs.columns import ROLES, temperature_of
from calib.host.logs.fields import FORMULA, as_text
from calib.host.logs.joining import sensor_vectors
from calib.host.logs.source import files_in, opened, paths_of
from calib.host.logs.table import Table
from calib.host.logs.text import TEXT, TextTable
from calib.host.models import correction_of
from calib.host.provenance import CalibrationLike, Provenance, load_calibration
from calib.sensors.results import ImuResult

_DIGITS = 12  # Significant ones, of a corrected reading.


def _guarded(column: polars.Series) -> polars.Series:
    """Keep a spreadsheet from running a log's text as a formula."""
    if column.dtype in (polars.Categorical, polars.Enum):
        column = column.cast(polars.String)
    if column.dtype == polars.Duration:
        return column.dt.total_nanoseconds() / 1e9
    if column.dtype != polars.String:
        return column
    is_formula = column.str.contains(FORMULA) & column.cast(polars.Float64, strict=False).is_null()
    return ("'" + column).zip_with(is_formula.fill_null(False), column)


class _Rewriter:
    """Counts the rows that it has left `blank`, and those that were `outside` the fitted range."""

    def __init__(self, log: Log, result: Result, known: Provenance | None, invert: bool) -> None:
        self._log, self._result, self._known, self._invert = log, result, known, invert
        correction, table = correction_of(result), log.table
        self._added = ["predicted"] * correction.predicts
        if invert:
            self._added = ["inverted", "inverted_error"]
        elif known and known.is_channel:
            value = known.columns[-1]
            self._added = [f"corrected {value}" if value in table.names else value]
        self._is_drift = correction.role == "measured"
        # Words that only label a number, as in `Mx 22`, become the header.
        labels = table.layout.words if isinstance(table, TextTable) else {}
        self._kept = [at for at in range(table.width) if at not in labels]
        self.blank = self.outside = 0

    def header(self) -> bytes:
        text, names = io.StringIO(), self._log.table.names
        if names:
            row = [names[at] for at in self._kept] + self._added
            csv.writer(text, lineterminator="\n").writerow(map(as_text, row))
        return text.getvalue().encode()

    def _changes(self, columns: Array) -> dict[int, Array]:
        """The new values, by their place in a row."""
        found = corrected_columns(self._result, columns, self._invert)
        self.blank += int(np.isnan(found[0] if self._invert else sum(found)).sum())
        if known := self._known:
            inputs = np.array(found[:1]) if self._invert else columns
            ranged = range(min(len(inputs) - self._is_drift, len(known.columns)))
            self.outside += int(known.outside(inputs.T, ranged).sum())
        if self._added:
            return dict(enumerate(found, self._log.table.width))
        changes = zip(self._log.columns, found, columns)
        return {at: new for at, new, old in changes if not np.array_equal(new, old)}

    def _copied(self, frame: polars.DataFrame, at: int) -> polars.Series:
        # The digits are copied, not parsed: a nanosecond timestamp has more than a float holds.
        return frame[TEXT + str(at)] if TEXT + str(at) in frame else _guarded(frame[str(at)])

    def frames(self) -> Iterator[polars.DataFrame]:
        log, table = self._log, self._log.table
        is_text = isinstance(table, TextTable)
        batches = table.batches(log.columns, True) if is_text else table.batches(self._kept)  # type: ignore[call-arg]
        for frame, _ in batches:
            log.rows += len(frame)
            columns = np.array([frame[str(at)].to_numpy() for at in log.columns], dtype=float)
            changes = self._changes(columns)
            cells = {at: self._copied(frame, at) for at in self._kept if at not in changes}
            for at, column in changes.items():
                new = polars.Series(column, nan_to_null=True)
                cells[at] = new if self._is_drift else new.round_sig_figs(_DIGITS)  # A clock's.
            yield polars.DataFrame({str(at): cells[at] for at in sorted(cells)})


class _Target:
    """Finds the calibration's columns in a log. An IMU's `result` becomes that of one of its
    sensors, if the log has no other.
    """

    def __init__(self, result: Result, known: Provenance | None) -> None:
        self.result, self.known = result, known

    def find(self, table: Table) -> list[int]:
        vectors = sensor_vectors(table) if isinstance(self.result, ImuResult) else []
        if isinstance(self.result, ImuResult) and len(vectors) == 1:
            sensor = vectors[0].sensor
            if sensor not in imu_parts(self.result):
                raise LogError(f"The calibration has no result for its sensor, the {sensor}.")
            self.result, self.known = imu_parts(self.result)[sensor], None
            return vectors[0].places + temperature_of(table) * (sensor != "mag")
        return inputs_in(table, self.result, self.known)


def _check_columns(log: Log, result: Result, invert: bool, notify: Notify) -> None:
    correction, read = correction_of(result), len(log.columns)
    arguments = ["y"] if invert else correction.arguments(result)
    if ROLES[correction.role].widths is None and read != len(arguments):
        raise ValueError(
            f"This calibration reads {len(arguments)} of the columns: pass them as --columns."
        )
    if "temperature" in arguments and not read % 3:
        notify("No temperature column was read, so the temperature terms are not applied.")


def _check_sensor(log: Log, result: Result) -> None:
    if is_another_sensor(result, log.table.values(log.columns[:3])):
        raise LogError(
            f"Its {', '.join(log.names)} are far from what this calibration was fitted on, so they "
            "may be another sensor's, or in another unit. To correct them anyway, pass --columns."
        )


def _rows(count: int) -> str:
    return f"{count} row{'s' * (count > 1)}"


def apply(
    calibration: CalibrationLike,
    log: LogLike,
    output: FilePath | None = None,
    columns: Columns = None,
    size: float | tuple[float, ...] | None = None,
    invert: bool = False,
    notify: Notify | None = None,
    prefix: str | None = None,
    decimal: str | None = None,
) -> list[str]:
    """Write the log to `output`, or to standard output. Returns the notes.

    `calibration` is a file, a result, or what `calibrate` returned.
    """
    notes: list[str] = []
    note = noting(notes, notify)
    result, known = load_calibration(calibration)
    role = correction_of(result).role
    if invert and not hasattr(result, "invert"):
        raise ValueError("--invert goes with a line or a polynomial.")
    check_table_name(output)
    check_outputs(files_in(paths_of(log)) + paths_of(calibration), output)
    sizes = np.atleast_1d(size).tolist() if size else []
    target = _Target(with_size(result, *sizes) if sizes else result, known)
    is_sought = columns is None
    if is_sought and invert:
        columns = known.find_last if known else "y"
    elif is_sought and (paths_of(log) or hasattr(log, "columns")):
        columns = target.find
    with opened(log, role, note, columns, prefix, decimal) as rows, writing(output) as file:
        _check_columns(rows, target.result, invert, note)
        if is_sought and known and (target.known or not sizes):
            _check_sensor(rows, result if target.known else target.result)
        rewriter = _Rewriter(rows, target.result, target.known, invert)
        file.write(rewriter.header())
        for frame in rewriter.frames():
            file.write(_csv(frame))
    if rewriter.blank:
        note(f"{_rows(rewriter.blank)} had no reading, so those cells are left blank.")
    if rewriter.outside:
        note(f"{_rows(rewriter.outside)} lay outside the range that the calibration was fitted on.")
    return notes


def _csv(frame: polars.DataFrame) -> memoryview:
    data = io.BytesIO()
    try:
        frame.write_csv(data, include_header=False)
    except polars.exceptions.PolarsError as problem:
        raise LogError(f"A column cannot be written as CSV: {problem}".splitlines()[0]) from None
    return data.getbuffer()
