"""Which files of a batch are done, kept on disk so that it can resume, in flat memory."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

_PAGE = 1000  # Files.


class Unit(NamedTuple):
    """One file. `name` is what its calibration and its picture are kept under."""

    path: str
    name: str
    size: int


class Journal:
    """A file that has changed, or a job with other settings, is done again."""

    def __init__(self, path: Path, job: str) -> None:
        self._path, self._job = path, job
        self._base = sqlite3.connect(path, timeout=0)
        try:
            self._base.executescript(
                """pragma locking_mode = exclusive; pragma synchronous = normal; begin exclusive;
                create table if not exists done (path blob primary key, stamp text, row text);
                create temp table files (
                    real blob primary key, path blob unique, name blob, size integer, stamp text
                );
                create index temp.names on files (name); commit;"""
            )
        except sqlite3.DatabaseError as problem:
            self._base.close()
            raise ValueError(
                f"{path} is in use by another batch, or is damaged ({problem}): wait, or delete it."
            ) from None

    def add(self, path: str, name: str) -> None:
        """A file that is named twice counts once. A name that is taken gets a number."""
        try:
            facts = os.stat(path)
            size, stamp = facts.st_size, f"{facts.st_size} {facts.st_mtime_ns} {self._job}"
        except OSError:
            size, stamp = 0, ""
        unique, count = name, 1
        query = "select 1 from files where name = ?"
        while self._base.execute(query, (os.fsencode(unique),)).fetchone():
            count += 1
            unique = f"{name}-{count}"
        names = map(os.fsencode, (os.path.abspath(path), path, unique))
        self._base.execute(
            "insert or ignore into files values (?, ?, ?, ?, ?)", (*names, size, stamp)
        )

    def counts(self) -> tuple[int, int]:
        """The files, and those of them that are done."""
        query = "select count(*), count(row) from files left join done using (path, stamp)"
        return self._base.execute(query).fetchone()  # type: ignore[no-any-return]

    def waiting(self) -> Iterator[Unit]:
        query = """select path, name, size from files left join done using (path, stamp)
            where row is null and path > ? order by path limit ?"""
        last = b""
        while page := self._base.execute(query, (last, _PAGE)).fetchall():
            yield from (
                Unit(os.fsdecode(path), os.fsdecode(name), size) for path, name, size in page
            )
            last = page[-1][0]

    def record(self, rows: Iterable[dict[str, Any]]) -> None:
        with self._base:
            self._base.executemany(
                "insert or replace into done select path, stamp, ? from files where path = ?",
                [(json.dumps(row), os.fsencode(row["file"])) for row in rows],
            )

    def rows(self) -> Iterator[dict[str, Any]]:
        query = "select row from files join done using (path, stamp) order by path"
        return (json.loads(row) for (row,) in self._base.execute(query))

    def close(self, is_finished: bool) -> None:
        self._base.close()
        if is_finished:
            self._path.unlink()
