"""What is known of each file of a batch, kept on disk so that it can resume, in flat memory."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

_PAGE = 1000  # Files.
_EVERY_FILE = "select real from files"
_TABLES = """pragma locking_mode = exclusive; pragma synchronous = normal; begin exclusive;
create table if not exists units (
    path blob primary key, stamp text, row text, digest text, calibration blob, picture blob
);
create index if not exists digests on units (digest);
create temp table files (
    real blob primary key, path blob unique, name blob, size integer, stamp text
);
create index temp.names on files (name); commit;"""


class Unit(NamedTuple):
    """One file, and its size in bytes, or None if it is missing."""

    path: str
    size: int | None


@dataclass
class Record:
    """What came of one file. With no result, `reason` and `message` say why.

    `digest` is the same for the same readings, and `twin` is another file that has them. `name` is
    what its calibration and its picture are kept under.
    """

    file: str
    reason: str = ""
    message: str = ""
    numbers: dict[str, float] = field(default_factory=dict)
    digest: str | None = None
    calibration: bytes | None = None
    picture: bytes | None = None
    name: str = ""
    twin: str | None = None


class Journal:
    """A file that has changed, or a job with other settings, is done again."""

    def __init__(self, base: sqlite3.Connection, job: str) -> None:
        self._base, self._job, self._is_discarded = base, job, False
        base.executescript(_TABLES)

    @classmethod
    @contextmanager
    def opened(cls, path: Path, job: str) -> Iterator[Journal]:
        try:
            with closing(sqlite3.connect(path, timeout=0)) as base:
                journal = cls(base, job)
                try:
                    yield journal
                finally:
                    if journal._is_discarded:
                        base.close()
                        path.unlink()
        except sqlite3.DatabaseError as problem:
            raise ValueError(
                f"The batch's progress cannot be kept in {path} ({problem}). If the disk is full, "
                "make room and run it again; if another batch is using it, wait; or else delete it."
            ) from None

    def discard(self) -> None:
        """It is of no more use, once it is closed."""
        self._is_discarded = True

    def add(self, files: Iterable[tuple[str, str]]) -> None:
        """Each is a path and a name. A file that is named twice counts once."""

        def row(path: str, name: str) -> tuple[object, ...]:
            try:
                facts = os.stat(path)
                size, stamp = facts.st_size, f"{facts.st_size} {facts.st_mtime_ns} {self._job}"
            except OSError:
                size, stamp = None, ""
            return *map(os.fsencode, (os.path.abspath(path), path, name)), size, stamp

        with self._base as base:
            base.executemany("insert or ignore into files values (?,?,?,?,?)", starmap(row, files))
            # Files of one name are told apart by their folders.
            query = """select real from files
                where name in (select name from files group by name having count(*) > 1)"""
            while alike := [real for (real,) in base.execute(query)]:
                root = os.path.commonpath([one for (one,) in base.execute(_EVERY_FILE)])
                renamed = [(os.path.relpath(real, root), real) for real in alike]
                base.executemany("update files set name = ? where real = ?", renamed)

    def counts(self) -> tuple[int, int]:
        """The files, and those of them that are done."""
        query = "select count(*), count(row) from files left join units using (path, stamp)"
        total, done = self._base.execute(query).fetchone()
        return total, done

    def waiting(self) -> Iterator[Unit]:
        query = """select path, size from files left join units using (path, stamp)
            where row is null and path > ? order by path limit ?"""
        last = b""
        while page := self._base.execute(query, (last, _PAGE)).fetchall():
            yield from (Unit(os.fsdecode(path), size) for path, size in page)
            last = page[-1][0]

    def record(self, records: Iterable[Record]) -> None:
        query = "replace into units select path, stamp, ?, ?, ?, ? from files where path = ?"
        with self._base as base:
            for one in records:
                row = json.dumps([one.reason, one.message, one.numbers])
                path = os.fsencode(one.file)
                base.execute(query, (row, one.digest, one.calibration, one.picture, path))

    def forget(self, files: list[str]) -> None:
        """They are to be done again."""
        with self._base as base:
            base.executemany("delete from units where path = ?", zip(map(os.fsencode, files)))

    def records(self) -> Iterator[Record]:
        query = """select path, row, calibration, picture, name, (
                select other.path from units as other join files as its using (path, stamp)
                where other.digest = units.digest and other.path != units.path limit 1
            ) from files join units using (path, stamp) order by path"""
        for path, row, *files, name, twin in self._base.execute(query):
            reason, message, numbers = json.loads(row)
            names: Any = os.fsdecode(name), twin and os.fsdecode(twin)
            yield Record(os.fsdecode(path), reason, message, numbers, None, *files, *names)
