"""Many logs or saved states, calibrated on every core or on a cluster, into one table.

`workers` run each `unit`, and the `journal` keeps its row. Once all are done, `verdicts` judges
them, and `fleet` writes the table and sums it up.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import calib
from calib.host.batch import workers
from calib.host.batch.fleet import Fleet, summarised
from calib.host.batch.journal import Journal, Record
from calib.host.batch.unit import Job
from calib.host.batch.verdicts import Judge, Limits, Verdict
from calib.host.families.shapes import radii
from calib.host.files import check_outputs, check_picture, check_table_name, write
from calib.host.kinds import FilePath, is_path
from calib.host.logs import Columns
from calib.host.models import model_named
from calib.host.options import Options, with_options
from calib.host.report import progress
from calib.state.calibration import FORMAT

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SOME_FILES = 20  # Fewer get no progress bar.
_LONGEST_NAME = 230  # Bytes. File systems take 255.
_TABLE_STARTS = (b"file,verdict,", b"PAR1")
_OURS = (b"\x89PNG", FORMAT.encode())  # In the start of a file that a batch may have left.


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
    start, digest = last[: _LONGEST_NAME - 9], hashlib.sha256(last).hexdigest()[:8]
    return os.path.join(os.fsdecode(folder), f"{start.decode(errors='ignore')}-{digest}")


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
            elif path.is_file() and any(mark in path.read_bytes()[:64] for mark in _OURS):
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


def _work(pool: workers.Pool, job: Job, journal: Journal, label: str) -> None:
    total, finished = journal.counts()
    with progress(label, total - finished, _SOME_FILES) as advance:
        for records in workers.run(pool, job, journal.waiting(), total - finished):
            journal.record(records)
            advance(len(records))


@with_options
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
    **options: Unpack[Options],
) -> Fleet:
    """Write one row to `table` for each file in `paths`, which are files or folders.

    `limits` gives a column's low and high. The calibration of each unit that passes goes in the
    folder `keep`. `plots` draws the fleet, and each unit that is kept or does not pass. `cluster`
    is the address of a Dask scheduler. The other arguments are as for `calibrate`. If it is
    interrupted, the same call carries on.
    """
    notify, table = options.pop("notify", None), Path(table)
    layout = {"prefix": options.pop("prefix", None), "decimal": options.pop("decimal", None)}
    row, given = model_named(model, options)
    if len(radii(given)) > 1:
        raise ValueError("A range of radii gives a posterior, which has no row: give one radius.")
    if plots:
        check_picture(None)
    roots = [os.fspath(path) for path in ([paths] if is_path(paths) else paths)]
    _check_outputs(roots, table, keep)
    picture, failed = table.with_suffix(".fleet.png"), table.with_suffix(".failed")
    left_out = {os.path.abspath(path) for path in (table, keep, picture, failed) if path}
    job = Job(model, columns, layout | given, bool(keep), plots and bool(keep), os.getcwd())
    with ExitStack() as stack:
        resume = table.with_name(f".{table.name}.resume")
        journal = stack.enter_context(Journal.opened(resume, f"{calib.__version__} {job}"))
        journal.add(found for root in roots for found in _files(root, "", left_out))
        total, finished = journal.counts()
        if not total:
            journal.discard()
            raise ValueError("There are no files there.")
        if finished and notify:
            notify(f"Carrying on: {finished} of {total} files were done already.")
        pool = workers.Cluster(cluster) if cluster else workers.Local(jobs, total)
        _work(stack.enter_context(closing(pool)), job, journal, "Calibrating")
        judge, shelves = Judge(row, journal.records(), limits or {}), Shelves(keep, failed)
        if plots and not keep:  # A picture takes far longer than a fit, so only these get one.
            words = {one.file: judge.verdict(one).word for one in journal.records()}
            journal.forget([file for file, word in words.items() if word in ("fail", "refused")])
            _work(pool, replace(job, plots=True), journal, "Drawing")

        def judged() -> Iterator[tuple[Record, Verdict, str]]:
            for record in journal.records():
                verdict = judge.verdict(record)
                yield record, verdict, shelves.put(record, verdict) if keep or plots else ""

        fleet = summarised(judged(), judge, table, bool(keep), picture if plots else None)
        journal.discard()
    return fleet
