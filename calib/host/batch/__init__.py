"""Many logs or saved states, calibrated on every core or on a cluster, into one table.

`workers` run each `unit`, and the `journal` keeps its row. Once all are done, `verdicts` judges
them, and `fleet` writes the table and sums it up.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import calib
from calib.host.batch import workers
from calib.host.batch.fleet import Fleet, summarised
from calib.host.batch.journal import Journal, Record, Unit
from calib.host.batch.unit import Job
from calib.host.batch.verdicts import Judge, Limits, Verdict
from calib.host.calibrate import checked_options, fitting
from calib.host.calibrate.outcome import require
from calib.host.files import check_outputs, check_table_name, write
from calib.host.kinds import FilePath, Notify, is_path
from calib.host.logs import Columns
from calib.host.progress import progress
from calib.state.calibration import FORMAT

_SOME_FILES = 20  # Fewer get no progress bar.
_LONGEST_NAME = 230  # Bytes. File systems take 255.
_TABLE_STARTS = (b"file,verdict,", b"PAR1")


def _files(path: str, name: str, left_out: set[str]) -> Iterator[tuple[str, str]]:
    """Each file at or under `path`, with a name for it. Hidden ones are left out of a folder."""
    if not os.path.isdir(path):
        yield path, name or os.path.basename(path)
        return
    with os.scandir(path) as entries:
        for entry in entries:
            is_wanted = entry.is_file() or entry.is_dir(follow_symlinks=False)
            is_wanted |= entry.is_symlink() and not entry.is_dir()
            if is_wanted and entry.name[0] != "." and os.path.abspath(entry.path) not in left_out:
                yield from _files(entry.path, os.path.join(name, entry.name), left_out)


def _shortened(name: str) -> str:
    folder, last = os.path.split(os.fsencode(name))
    if len(last) <= _LONGEST_NAME:
        return name
    digest = hashlib.sha256(last).hexdigest()[:8]
    return os.path.join(
        os.fsdecode(folder), f"{last[: _LONGEST_NAME - 9].decode(errors='ignore')}-{digest}"
    )


class Shelves:
    """The folder to `keep` what passes in, and that for the pictures of what does not."""

    def __init__(self, keep: FilePath | None, failed: Path) -> None:
        self._keep, self._failed = None if keep is None else Path(keep), failed

    def put(self, record: Record, verdict: Verdict) -> str:
        """Returns the file of its calibration, if that is kept. What an earlier run left goes."""
        name, passes = _shortened(record.name), verdict.word == "pass"
        files = {self._failed / f"{name}.png": None if passes else record.picture}
        if self._keep:
            files[self._keep / f"{name}.png"] = record.picture if passes else None
            files[kept := self._keep / f"{name}.json"] = record.calibration if passes else None
        for path, data in files.items():
            if data:
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path, data)
            elif path.is_file() and (
                path.suffix == ".png" or FORMAT.encode() in path.read_bytes()[:64]
            ):
                path.unlink()
        return str(kept) if self._keep and passes else ""


def _check_outputs(paths: Sequence[str], table: Path, keep: FilePath | None) -> None:
    check_table_name(table, ".parquet")
    check_outputs(paths, table)
    if keep and any(Path(path).resolve().is_relative_to(Path(keep).resolve()) for path in paths):
        raise ValueError(f"{keep} holds some of the inputs: keep the results in another folder.")
    is_among = any(Path(path).resolve() in table.resolve().parents for path in paths)
    if is_among and table.is_file() and table.stat().st_size:
        with open(table, "rb") as file:
            if not file.read(100).startswith(_TABLE_STARTS):
                raise ValueError(f"{table} is one of the logs: choose a different name.")


def _work(
    job: Job, journal: Journal, jobs: int | None, cluster: str | None, notify: Notify | None
) -> None:
    total, finished = journal.counts()
    if finished and notify:
        notify(f"Carrying on: {finished} of {total} files were done already.")
    if finished == total:
        return
    waiting: Iterable[Unit] = journal.waiting()
    with (
        closing(
            workers.Cluster(cluster) if cluster else workers.Local(jobs, total - finished)
        ) as pool,
        progress("Calibrating", total, _SOME_FILES) as advance,
    ):
        advance(finished)
        for records in workers.run(pool, job, waiting, total - finished):
            journal.record(records)
            advance(len(records))


def batch(
    model: str,
    paths: FilePath | Iterable[FilePath],
    table: FilePath,
    limits: Limits | None = None,
    keep: FilePath | None = None,
    plots: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
    notify: Notify | None = None,
    **options: Any,
) -> Fleet:
    """Write one row to `table` for each file in `paths`, which are files or folders.

    `limits` gives a column's low and high. The calibration of each unit that passes goes in the
    folder `keep`. `plots` draws the fleet, and each unit. `cluster` is the address of a Dask
    scheduler. The other arguments are as for `calibrate`. If it is interrupted, the same call
    carries on.
    """
    options, table = checked_options(model, options), Path(table)
    if len(fitting.radii(options)) > 1:
        raise ValueError("A range of radii gives a posterior, which has no row: give one radius.")
    if plots:
        require("matplotlib", "plot")
    roots = [os.fspath(path) for path in ([paths] if is_path(paths) else paths)]
    _check_outputs(roots, table, keep)
    picture, failed = table.with_suffix(".fleet.png"), table.with_suffix(".failed")
    left_out = {os.path.abspath(path) for path in (table, keep, picture, failed) if path}
    layout = {"columns": columns, "prefix": prefix, "decimal": decimal}
    job = Job(model, layout | options, bool(keep), plots, os.getcwd())
    with Journal.opened(
        table.with_name(f".{table.name}.resume"), f"{calib.__version__} {job}"
    ) as journal:
        journal.add(found for root in roots for found in _files(root, "", left_out))
        if not journal.counts()[0]:
            journal.discard()
            raise ValueError("There are no files there.")
        _work(job, journal, jobs, cluster, notify)
        judge, shelves = Judge(journal.columns(), limits or {}), Shelves(keep, failed)

        def judged() -> Iterator[tuple[Record, Verdict, str]]:
            for record in journal.records():
                verdict = judge.verdict(record)
                yield record, verdict, shelves.put(record, verdict) if keep or plots else ""

        fleet = summarised(judged(), judge, table, bool(keep), picture if plots else None)
        journal.discard()
    return fleet
