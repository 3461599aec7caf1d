"""Many logs or saved states, calibrated on every core or on a cluster, into one table."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, wait
from itertools import islice
from pathlib import Path
from typing import Any

import calib
from calib.host import units, workers
from calib.host.calibrate import checked_options
from calib.host.fleet import Fleet, Limits, write_table
from calib.host.journal import Journal, Unit
from calib.host.logs import Columns
from calib.host.outcome import require
from calib.host.output import writing
from calib.host.progress import progress
from calib.host.source import Notify, is_path

_MOST_IN_TASK, _BYTES_IN_TASK = 200, 150_000  # Files, so that small ones are worth the sending.
_TASKS_FOR_EACH_WORKER = 4  # In hand at any time; and at least, over the whole batch.
_SOME_FILES = 20  # Fewer get no progress bar.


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


def _tasks(waiting: Iterable[Unit], most: int) -> Iterator[list[Unit]]:
    task, size = [], 0
    for unit in waiting:
        task.append(unit)
        size += unit.size
        if len(task) >= most or size >= _BYTES_IN_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _keep(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with writing(str(folder / name), binary=True) as file:
            file.write(data)


def _run(job: units.Job, journal: Journal, pool: Executor, count: int, keep: Any) -> None:
    """`count` is the number of workers."""
    total, finished = journal.counts()
    in_hand = _TASKS_FOR_EACH_WORKER * count
    most = 1 if job.plots else max(1, min(_MOST_IN_TASK, (total - finished) // in_hand))
    tasks, running = _tasks(journal.waiting(), most), set[Any]()
    with progress("Calibrating", total, _SOME_FILES) as advance:
        advance(finished)
        while True:
            more = islice(tasks, in_hand - len(running))
            running |= {pool.submit(units.work, job, task) for task in more}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for answers in (future.result() for future in done):
                for _, files in answers if keep else ():
                    _keep(Path(keep), files)
                journal.record([row for row, _ in answers])
                advance(len(answers))


def batch(
    model: str,
    paths: Any,
    table: Any,
    limits: Limits | None = None,
    keep: Any = None,
    plots: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
    notify: Notify | None = None,
    **options: Any,
) -> Fleet:
    """Write one row of CSV to `table` for each file in `paths`, which are files or folders.

    `limits` gives a column's low and high. Each unit's calibration goes in the folder `keep`,
    with `plots` its picture too. `cluster` is the address of a Dask scheduler. The other
    arguments are as for `calibrate`. If it is interrupted, the same call carries on.
    """
    options, table = checked_options(model, options), Path(table)
    if plots and not keep:
        raise ValueError("--plots needs --keep, with the folder to put them in.")
    if isinstance(options.get("radius"), (list, tuple)) and len(options["radius"]) > 1:
        raise ValueError("A range of radii gives a posterior, which has no row: give one radius.")
    if plots:
        require("matplotlib", "plot")
    paths = [os.fspath(path) for path in ([paths] if is_path(paths) else paths)]
    layout = {"columns": columns, "prefix": prefix, "decimal": decimal}
    job = units.Job(model, layout, options, bool(keep), plots, os.getcwd())
    record = table.with_name(f".{table.name}.resume")
    left_out = {os.path.abspath(path) for path in (table, keep) if path}
    _check_outputs(paths, table, keep, left_out)
    journal, is_finished = Journal(record, f"{calib.__version__} {job} {keep}"), False
    try:
        for path in paths:
            for file, name in _files(path, "", left_out):
                journal.add(file, name)
        total, finished = journal.counts()
        if not total:
            is_finished = True
            raise ValueError("There are no files there.")
        if finished and notify:
            notify(f"Carrying on: {finished} of {total} files were done already.")
        if finished < total:
            with workers.started(jobs, cluster, total - finished) as (pool, count):
                _run(job, journal, pool, count, keep)
        with writing(str(table)) as output:
            fleet = write_table(output, journal.rows, limits or {})
        is_finished = True
        return fleet
    finally:
        journal.close(is_finished)


def _check_outputs(paths: list[str], table: Path, keep: Any, left_out: set[str]) -> None:
    if not table.resolve().parent.is_dir():
        raise ValueError(f"The folder for {table} does not exist.")
    for path in paths:
        if os.path.abspath(path) in left_out:
            raise ValueError(f"{path} is both an input and an output: choose a different name.")
    if table.is_file() and table.stat().st_size:
        is_among = any(Path(path).resolve() in table.resolve().parents for path in paths)
        with open(table, "rb") as file:
            if is_among and not file.readline(100).startswith(b"file,verdict,"):
                raise ValueError(f"{table} is one of the logs: choose a different name.")
