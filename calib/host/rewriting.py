"""A log written again as CSV, with its readings corrected: what `calib apply` does."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from calib.host.blocks import lines_of
from calib.host.columns import ROLES
from calib.host.correcting import corrected_columns, is_another_sensor, with_size
from calib.host.fields import Field, as_text
from calib.host.logs import Columns, Log, LogError
from calib.host.models import correction_of
from calib.host.output import writing
from calib.host.provenance import Provenance, load_calibration
from calib.host.samples import Array
from calib.host.source import Notify, noting, opened

_DIGITS = 12  # Significant ones, of a corrected reading.
# A log of so few lines, or characters, is written sooner than Polars is imported.
_SHORT_LOG, _SHORT_TEXT = 5000, 200_000
_FEW_LINES, _SPLITS = 4000, 8  # Characters that are not worth a call; and the parts of a block.


def _cell(field: Field, decimal: str) -> str:
    if not field.number:
        return as_text(field.text)
    # The digits are copied, not parsed: a nanosecond timestamp has more than a float holds.
    if decimal == ",":
        return field.number.replace(".", "").replace(",", ".")
    return field.number.replace(",", "")


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode("utf-8", "surrogateescape")


class _Rewriter:
    """Counts the rows that it has left `blank`, and those that were `outside` the fitted range."""

    def __init__(self, log: Log, result: Any, provenance: Provenance | None, invert: bool) -> None:
        self._log, self._result, self._provenance, self._invert = log, result, provenance, invert
        correction = correction_of(result)
        self._added = (
            ["inverted", "inverted_error"] if invert else ["predicted"] * correction.predicts
        )
        self._is_drift = correction.role == "measured"
        # Words that only label a number, as in `Mx 22`, become the header.
        self._kept = [at for at in range(len(log.layout.shape)) if at not in log.layout.words]
        self.blank = self.outside = 0

    def header(self) -> bytes:
        names = self._log.layout.names
        return _csv([[as_text(names[at]) for at in self._kept] + self._added] if names else [])

    def _changes(self, columns: Array) -> dict[int, Array]:
        """The new values, by their place in a row."""
        found = corrected_columns(self._result, columns, self._invert)
        self.blank += int(np.isnan(sum(found)).sum())
        if known := self._provenance:
            if self._invert:
                columns = np.array(found[:1])
            ranged = range(min(len(columns) - self._is_drift, len(known.columns)))
            self.outside += int(known.outside(columns.T, ranged).sum())
        if self._added:
            return dict(enumerate(found, len(self._log.layout.shape)))
        changes = zip(self._log.columns, found, columns)
        return {at: new for at, new, old in changes if not np.array_equal(new, old)}

    def _places(self) -> list[int]:
        width = len(self._log.layout.shape)
        return self._kept + list(range(width, width + len(self._added)))

    def line_by_line(self, lines: list[str], number: int) -> bytes:
        log, places = self._log, self._places()
        parsed = list(log.parse_all(lines, number))
        if not parsed:
            return b""
        padding = [""] * (max(places) + 1)
        rows = [
            [_cell(one, log.layout.decimal) for one in fields] + padding for fields, _ in parsed
        ]
        # A clock's reading needs every digit.
        shown = repr if self._is_drift else f"{{:.{_DIGITS}g}}".format
        for at, column in self._changes(np.array([values for _, values in parsed]).T).items():
            for row, value in zip(rows, column.tolist(), strict=True):
                row[at] = shown(value) if value == value else ""
        return _csv([[row[at] for at in places] for row in rows])

    def at_once(self, text: str) -> bytes | None:
        """None unless every line is just as expected."""
        import polars

        from calib.host.cells import plain_cells

        table = plain_cells(self._log.layout, text)
        if table is None:
            return None
        cells, numbers = table
        self._log.rows += len(cells[0])
        columns = np.array([numbers[at].to_numpy() for at in self._log.columns])
        for at, column in self._changes(columns).items():
            new = polars.Series(column, nan_to_null=True)
            cells[at] = new if self._is_drift else new.round_sig_figs(_DIGITS)
        data = io.BytesIO()
        frame = polars.DataFrame({str(at): cells[at] for at in self._places()})
        frame.write_csv(data, include_header=False)
        return data.getvalue()

    def blocks(self, text: str, number: int) -> Iterator[bytes]:
        is_long = len(text) > (_FEW_LINES if self._log.rows > _SHORT_LOG else _SHORT_TEXT)
        if is_long and (data := self.at_once(text)) is not None:
            yield data
            return
        lines = lines_of(text)
        if not (is_long and self._log.layout.plain) or len(lines) < _SPLITS:
            yield self.line_by_line(lines, number)
            return
        step = len(lines) // _SPLITS  # One odd line need not slow down the rest.
        for start in range(0, len(lines), step):
            yield from self.blocks("".join(lines[start : start + step]), number + start)


def _own_columns(result: Any, provenance: Provenance, invert: bool) -> Columns:
    correction = correction_of(result)
    if invert:
        return provenance.find_last
    widths = sorted(
        ROLES[correction.role].widths or [len(correction.arguments(result))], reverse=True
    )
    return partial(provenance.find, role=correction.role, counts=widths)


def _check_columns(log: Log, result: Any, invert: bool, notify: Notify) -> None:
    correction, read = correction_of(result), len(log.columns)
    arguments = ["y"] if invert else correction.arguments(result)
    if ROLES[correction.role].widths is None and read != len(arguments):
        raise ValueError(
            f"This calibration reads {len(arguments)} of the columns: pass them as --columns."
        )
    if "temperature" in arguments and not read % 3:
        notify("No temperature column was read, so the temperature terms are not applied.")


def _check_sensor(log: Log, result: Any) -> None:
    columns = [log.layout.values(at) for at in log.columns]
    count = len(columns[0])
    columns = [column for column in columns if len(column) == count]  # Not one with gaps.
    if len(columns) < min(len(log.columns), 3):
        return
    if is_another_sensor(result, np.array(columns).T):
        raise LogError(
            f"Its {', '.join(log.names)} are far from what this calibration was fitted on, so they "
            "may be another sensor's, or in another unit. To correct them anyway, pass --columns."
        )


def _rows(count: int) -> str:
    return f"{count} row{'s' * (count > 1)}"


def apply(
    calibration: Any,
    log: Any,
    output: Any = None,
    columns: Columns = None,
    size: float | tuple[float, ...] | None = None,
    invert: bool = False,
    notify: Notify | None = None,
    **layout: Any,
) -> list[str]:
    """Write the log at this path to `output`, or to standard output. Returns the notes.

    `calibration` is a file, a result, or what `calibrate` returned.
    """
    notes: list[str] = []
    note = noting(notes, notify)
    result, provenance = load_calibration(calibration)
    role = correction_of(result).role
    if invert and not hasattr(result, "invert"):
        raise ValueError("--invert goes with a line or a polynomial.")
    if output and os.path.exists(output) and log != "-" and os.path.samefile(log, output):
        raise ValueError(f"{output} is also the input: choose a different name.")
    sized = with_size(result, *np.atleast_1d(size).tolist()) if size else result
    own = _own_columns(result, provenance, invert) if provenance and columns is None else None
    if invert and not (columns or own):
        columns = "y"
    with (
        opened(log, role, note, columns=columns or own, **layout) as source,
        writing(output and os.fspath(output), binary=True) as file,
    ):
        _check_columns(source, result, invert, note)
        if own:
            _check_sensor(source, result)
        source.keep_gaps()
        rewriter = _Rewriter(source, sized, provenance, invert)
        file.write(rewriter.header())
        for number, text in source.blocks():
            file.writelines(rewriter.blocks(text, number))
    if rewriter.blank:
        note(f"{_rows(rewriter.blank)} had no reading, so those cells are left blank.")
    if rewriter.outside:
        note(f"{_rows(rewriter.outside)} lay outside the range that the calibration was fitted on.")
    return notes
