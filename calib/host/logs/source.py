"""A log's files, a frame or an array, read once so that it can be gone through many times."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calib.host.kinds import Array, LogLike, Notify, is_frame, is_path
from calib.host.logs.blocks import Watch
from calib.host.logs.columns import ROLES, Columns, unit_at
from calib.host.logs.fields import printable
from calib.host.logs.joining import joined, needs_joining
from calib.host.logs.log import Log, open_table
from calib.host.logs.samples import Samples, spooled
from calib.host.logs.table import LogError, Table
from calib.host.report import progress

_LARGE_FILE = 5_000_000  # Bytes.
_MOST_FILES = 500  # Of one recording.


@dataclass
class Source:
    """The `samples` of a `log`, which came from a `file` with this hash unless it was in memory."""

    samples: Samples
    log: Log
    file: str | None
    sha256: str | None

    @property
    def names(self) -> list[str]:
        return self.log.names

    def unit(self, index: int) -> str:
        """That of one of the columns, or nothing if the log does not say."""
        return printable(unit_at(self.log.table, self.log.columns[index]) or "")

    def sensors(self) -> list[slice]:
        return ROLES[self.log.role].sensors(len(self.names))


def paths_of(log: object) -> list[str]:
    """The files and folders that it names; none for rows in memory."""
    some = [log] if is_path(log) else log if isinstance(log, (list, tuple)) else []
    return [os.fspath(path) for path in some[: _MOST_FILES + 1] if is_path(path)]


def files_in(paths: Sequence[str]) -> list[str]:
    """With each folder's own files in its place, less hidden ones."""
    return [
        str(file)
        for path in paths
        for file in (sorted(Path(path).glob("[!.]*")) if os.path.isdir(path) else [path])
        if not os.path.isdir(file)
    ]


def _tables(paths: list[str], notify: Notify, opening: Callable[[str], Table]) -> Iterator[Table]:
    """A folder's other files are passed over, but one that was named must be a log."""
    if len(files := files_in(paths)) > _MOST_FILES:
        raise LogError(f"It has over {_MOST_FILES} files: name those of one recording.")
    for file in files:
        try:
            yield opening(file)
        except LogError as problem:
            if file in paths:
                raise LogError(f"{file}: {problem}") from None
            notify(f"Passed over {os.path.basename(file)}. {problem}")


@contextmanager
def opened(
    log: LogLike,
    role: str,
    notify: Notify,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
    watch: Watch | None = None,
    is_rewritten: bool = False,
) -> Iterator[Log]:
    """An open log, with a progress bar for a large file, and its notes once it has been read.

    A file that `is_rewritten` keeps its own rows and columns, where another may be joined by time.
    """
    paths = paths_of(log)
    is_several = len(paths) > 1 or any(map(os.path.isdir, paths))
    if not paths and columns is None and not is_frame(log):
        shape = np.shape(log)  # type: ignore[arg-type]
        if len(shape) != 2 or not ROLES[role].allows(shape[1]):
            raise ValueError(f"expected rows of {ROLES[role].usage}, not an array of shape {shape}")
        columns = list(range(1, shape[1] + 1))
    size = sum(os.path.getsize(path) for path in files_in(paths) if path != "-")
    try:
        with ExitStack() as stack:
            done = stack.enter_context(progress("Reading", size, _LARGE_FILE))

            def see(data: memoryview) -> None:
                done(len(data))
                if watch:
                    watch(data)

            def opening(one: LogLike) -> Table:
                return stack.enter_context(open_table(one, prefix, decimal, see))

            may_join = role == "imu" and (columns is None or callable(columns))
            if is_several and not may_join:
                raise LogError("Only an IMU's files are joined, with no `columns`: name one file.")
            if is_several:
                table = joined(list(_tables(paths, notify, opening)), notify)
            else:
                table = opening(paths[0] if paths else log)
                if may_join and not is_rewritten and needs_joining(table):
                    table = joined([table], notify)
            found = Log(table, columns, role, timed=role in ("imu", "drift"))
            yield found
    except LogError as problem:
        where = "standard input" if paths == ["-"] else ", ".join(paths) or "the rows"
        raise LogError(f"Cannot read {where}. {problem}") from None
    for note in found.notes() if paths else found.table.notes():
        notify(note)


def _ahead(chunks: Iterator[Array]) -> Iterator[Array]:
    """The next is read on another thread while this one is stored."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = pool.submit(next, chunks, None)
            yield chunk


@contextmanager
def reading(
    log: LogLike,
    role: str,
    notify: Notify,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
) -> Iterator[Source]:
    """Its samples last as long as the context."""
    digest, paths = hashlib.sha256(), paths_of(log)
    is_large = any(os.path.isfile(path) and os.path.getsize(path) > _LARGE_FILE for path in paths)
    with ExitStack() as stack:
        with opened(log, role, notify, columns, prefix, decimal, digest.update) as rows:
            chunks = _ahead(rows.chunks()) if is_large else rows.chunks()
            samples = stack.enter_context(spooled(chunks, rows.width))
        name = ", ".join(Path(path).absolute().name for path in paths)
        is_one_file = len(paths) == 1 and not os.path.isdir(paths[0])
        yield Source(samples, rows, name or None, digest.hexdigest() if is_one_file else None)
