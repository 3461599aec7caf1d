"""A log's file, a frame or an array, read once so that it can be gone through many times."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from calib.host.columns import ROLES
from calib.host.frames import as_log, is_frame, taken
from calib.host.layout import Layout
from calib.host.logs import Columns, Log, LogError, open_log
from calib.host.progress import progress
from calib.host.samples import Array, Samples
from calib.host.times import sample_rate

Notify = Callable[[str], object]

_LARGE_FILE = 5_000_000  # Bytes.
_IN_MEMORY = 1 << 22  # Bytes of rows. More go to a temporary file.
_SLICE = 1 << 17  # Rows.


@dataclass
class Source:
    """`names` are those of the columns read, at `places` in the `layout`; an array has neither.

    With a `time_unit`, in seconds, the `samples` have one more column, of times.
    """

    samples: Samples
    names: list[str]
    skipped: int
    layout: Layout | None = None
    places: list[int] = field(default_factory=list)
    time_unit: float | None = None
    file: str | None = None
    sha256: str | None = None

    def rate(self) -> float | None:
        return sample_rate(self.layout) if self.layout else None


def noting(notes: list[str], notify: Notify | None) -> Notify:
    """Keeps each note in `notes`, and passes it on."""

    def note(text: str) -> None:
        notes.append(text)
        if notify:
            notify(text)

    return note


def is_path(log: Any) -> bool:
    return isinstance(log, (str, os.PathLike))


@contextmanager
def opened(path: Any, role: str, notify: Notify, **layout: Any) -> Iterator[Log]:
    """An open log, with a progress bar for a large file, and its notes once it has been read."""
    path = os.fspath(path)
    try:
        with (
            progress("Reading", 0 if path == "-" else os.path.getsize(path), _LARGE_FILE) as done,
            open_log(path, role=role, progress=done, **layout) as log,
        ):
            yield log
    except LogError as problem:
        where = "standard input" if path == "-" else path
        raise LogError(f"Cannot read {where}. {problem}") from None
    for note in log.notes():
        notify(note)


def _finite(rows: Array, role: str) -> Iterator[Array]:
    for start in range(0, len(rows), _SLICE):
        chunk = np.ma.filled(rows[start : start + _SLICE].astype(float), np.nan)
        yield chunk[np.isfinite(chunk[:, : ROLES[role].needed]).all(axis=1)]


def _in_memory(table: Any, role: str, columns: Columns, file: Any) -> Source:
    if columns is None and not is_frame(table):
        rows, (usage, widths, least, _) = np.asanyarray(table), ROLES[role]
        if rows.ndim != 2 or rows.shape[1] not in (widths or range(least, rows.shape[1] + 1)):
            raise ValueError(f"expected rows of {usage}, not an array of shape {rows.shape}")
        samples = Samples(_finite(rows, role), rows.shape[1], file)
        names = [f"column {at + 1}" for at in range(samples.width)]
        return Source(samples, names, len(rows) - samples.count)
    log = as_log(table, columns, role)
    samples = Samples(_finite(taken(table, log.columns), role), log.width, file)
    return Source(samples, log.names, len(table) - samples.count, log.layout, log.columns)


@contextmanager
def reading(
    log: Any, role: str, notify: Notify, columns: Columns = None, **layout: Any
) -> Iterator[Source]:
    """`layout` is any of `open_log`'s `prefix`, `decimal` and `timed`, and is for a file."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        if not is_path(log):
            yield _in_memory(log, role, columns, file)
            return
        with opened(log, role, notify, columns=columns, **layout) as text:
            samples = Samples(text.chunks(), text.width, file)
        yield Source(
            samples, text.names, text.skipped_lines, text.layout, text.columns, text.time_unit,
            Path(log).name, text.sha256(),
        )  # fmt: skip
