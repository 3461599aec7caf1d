"""A log given back with its readings corrected: what `calib apply` does."""

import csv
import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars

from calib.base import Result
from calib.host.correcting import corrected_columns, inputs_in, with_size
from calib.host.files import check_outputs, check_table_name, writing
from calib.host.kinds import Array, FilePath, LogLike, Notify, is_frame, noting
from calib.host.logs import Columns, Log, LogError
from calib.host.logs.columns import ROLES, temperature_of
from calib.host.logs.fields import FORMULA, as_text
from calib.host.logs.joining import sensor_vectors
from calib.host.logs.source import files_in, opened, paths_of
from calib.host.logs.table import Table
from calib.host.logs.text import TEXT, TextTable
from calib.host.models import model_for
from calib.host.provenance import CalibrationLike, Provenance, load_calibration
from calib.host.report import counted

_DIGITS = 12  # Significant ones, of a corrected reading.
_FEWEST_ROWS = 3  # To have a middle one, by which to know another sensor.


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

    def __init__(
        self, log: Log, result: Result, provenance: Provenance | None, invert: bool
    ) -> None:
        self._log, self._result, self._provenance, self._invert = log, result, provenance, invert
        model, table = model_for(result), log.table
        self._added = ["predicted"] if model.predicts else []
        if invert:
            self._added = ["inverted", "inverted_error"]
        elif provenance and provenance.is_channel:
            value = provenance.columns[-1]
            self._added = [f"corrected {value}" if value in table.names else value]
        self._is_drift = model.input_role == "measured"  # Its readings may be a clock's.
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

    def _changes(self, frame: polars.DataFrame) -> dict[int, Array]:
        """The new values, by their index in a row."""
        self._log.rows += len(frame)
        columns = np.array([one.to_numpy() for one in self._log.chosen(frame)], dtype=float)
        found = corrected_columns(self._result, columns, self._invert)
        self.blank += int(np.isnan(found[0] if self._invert else sum(found)).sum())
        if provenance := self._provenance:
            inputs = np.array(found[:1]) if self._invert else columns
            ranged = range(min(len(inputs) - self._is_drift, len(provenance.columns)))
            self.outside += int(provenance.outside(inputs.T, ranged).sum())
        if self._added:
            return dict(enumerate(found, self._log.table.width))
        changes = zip(self._log.columns, found, columns)
        return {at: new for at, new, old in changes if not np.array_equal(new, old)}

    def as_csv(self) -> Iterator[memoryview]:
        table = self._log.table
        for frame, _ in table.whole_rows(self._log.columns):
            changes, cells = self._changes(frame), {}
            for at in set(self._kept) - set(changes):
                # The digits are copied: a nanosecond timestamp has more than a float holds.
                is_spelt = TEXT + str(at) in frame
                cells[at] = frame[TEXT + str(at)] if is_spelt else _guarded(frame[str(at)])
            for at, column in changes.items():
                new = polars.Series(column, nan_to_null=True)
                cells[at] = new if self._is_drift else new.round_sig_figs(_DIGITS)
            rows = polars.DataFrame({str(at): cells[at] for at in sorted(cells)})
            data = io.BytesIO()
            try:
                rows.write_csv(data, include_header=False)
            except polars.exceptions.PolarsError as problem:
                raise LogError(f"A column is not for CSV: {problem}".splitlines()[0]) from None
            yield data.getbuffer()

    def in_memory(self, log: Any) -> Any:
        """Of the same kind as `log`; and for a file, a Polars frame."""
        table = self._log.table
        names = [*map(table.name, range(table.width)), *self._added]
        read = table.whole_rows if table.file else table.batches
        batches = read(list(dict.fromkeys(self._log.columns)))
        frame = polars.concat([one.frame for one in batches], how="diagonal_relaxed")
        changes = self._changes(frame)
        if table.file:
            kept = {at: frame[str(at)] for at in self._kept} | changes
            return polars.DataFrame({names[at]: column for at, column in kept.items()})
        if hasattr(log, "iloc"):
            log = log.copy()
            for at, column in changes.items():
                log[log.columns[at] if at < table.width else names[at]] = column
            return log
        if is_frame(log):
            return log.with_columns(polars.Series(names[at], one) for at, one in changes.items())
        if self._added:
            return changes[table.width]
        rows = np.array(log, dtype=float)
        for at, column in changes.items():
            rows[:, at] = column
        return rows


class _Target:
    """Finds the calibration's columns in a log. An IMU's `result` becomes that of one of its
    sensors, if the log has no other.
    """

    def __init__(self, result: Result, provenance: Provenance | None) -> None:
        self.result, self.provenance = result, provenance

    def find(self, table: Table) -> list[int]:
        parts = model_for(self.result).parts(self.result)
        if parts and len(vectors := sensor_vectors(table)) == 1:
            if (sensor := vectors[0].sensor) not in parts:
                raise LogError(f"The calibration has no result for its sensor, the {sensor}.")
            self.result, self.provenance = parts[sensor], None
            return vectors[0].places + ([] if sensor == "mag" else temperature_of(table))
        return inputs_in(table, self.result, self.provenance)


def _check_columns(log: Log, result: Result, invert: bool, notify: Notify) -> None:
    model, read = model_for(result), len(log.columns)
    arguments = ["y"] if invert else model.arguments(result)
    if ROLES[model.input_role].widths is None and read != len(arguments):
        raise ValueError(f"This reads {len(arguments)} of the columns: pass them as `columns`.")
    if "temperature" in arguments and not read % 3:
        notify("No temperature column was read, so the temperature terms are not applied.")


def _check_sensor(log: Log, result: Result) -> None:
    rows = log.table.values(log.columns[:3])
    rows = rows[rows.any(axis=1)]
    if len(rows) >= _FEWEST_ROWS and model_for(result).is_foreign(result, rows):
        raise LogError(
            f"Its {', '.join(log.names)} are far from what this calibration was fitted on, so they "
            "may be another sensor's, or in another unit. To correct them anyway, pass `columns`."
        )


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
) -> Any:
    """Correct a log by a calibration's file, a result, or what `calibrate` returned.

    With an `output`, which may be "-", it writes CSV there and returns the notes. With none, it
    returns a frame for a frame or a file, and an array for an array: of a curve, just its values.
    """
    notes: list[str] = []
    note = noting(notes, notify)
    result, provenance = load_calibration(calibration)
    if invert and not hasattr(result, "invert"):
        raise ValueError("`invert` goes with a line or a polynomial.")
    check_table_name(output)
    check_outputs(files_in(paths_of(log)) + paths_of(calibration), output)
    sizes = np.atleast_1d(size).tolist() if size else []
    target = _Target(with_size(result, *sizes) if sizes else result, provenance)
    is_sought, is_named = columns is None, bool(paths_of(log)) or is_frame(log)
    rows: Any = log if is_named or np.ndim(log) != 1 else np.reshape(log, (-1, 1))  # type: ignore[arg-type]
    if is_sought and invert:
        columns = provenance.find_last if provenance else "y"
    elif is_sought and (is_named or (provenance and np.shape(rows)[1:] == (provenance.fields,))):
        columns = target.find
    role = model_for(result).input_role
    with opened(rows, role, note, columns, prefix, decimal, is_rewritten=True) as source:
        _check_columns(source, target.result, invert, note)
        if is_sought and provenance and (target.provenance or not sizes):
            _check_sensor(source, result if target.provenance else target.result)
        rewriter = _Rewriter(source, target.result, target.provenance, invert)
        if output is None:
            corrected = rewriter.in_memory(rows)
        else:
            with writing(output) as file:
                file.write(rewriter.header())
                file.writelines(rewriter.as_csv())
    if blank := rewriter.blank:
        note(f"{counted(blank, 'row')} had no reading, so those cells are left blank.")
    if outside := rewriter.outside:
        note(f"{counted(outside, 'row')} lay outside the range that the calibration was fitted on.")
    if output is None and not notify and (outside or source.skipped):
        warnings.warn(" ".join(notes), stacklevel=2)
    return corrected if output is None else notes
