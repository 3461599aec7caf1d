"""The processes that a batch runs on: this machine's, or a Dask cluster's."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Future,
    ProcessPoolExecutor,
    wait,
)
from itertools import islice
from typing import Any, Protocol

import calib
from calib.host.batch.journal import Record, Unit
from calib.host.batch.unit import Job, work
from calib.host.files import require

_PATIENCE = 15  # Seconds, for a scheduler to answer and for it to have a worker.
_FEWEST_IN_CLUSTER = 4  # Threads that are planned for, since workers may join later.
_MOST_ON_WINDOWS = 61  # Processes that it can wait for.
_MOST_IN_TASK, _BYTES_IN_TASK = 200, 150_000  # Files, so that small ones are worth the sending.
_TASKS_FOR_EACH_WORKER = 4  # In hand at any time; and at least, over the whole batch.
_LOST = "The work so far is kept: run the same command again to carry on."
_KILLED = "It stopped the worker that read it, perhaps for lack of memory."

Answer = Future[list[Record]]


class Pool(Protocol):
    """`count` workers. An answer raises `lost` if its worker has died."""

    count: int
    lost: type[Exception]

    def submit(self, job: Job, task: list[Unit]) -> Answer: ...

    def check(self) -> None:
        """Raise `ValueError` if no answer can come."""


def _follow_parent() -> None:
    """A worker ends at Ctrl-C with no traceback, and does not outlive its parent."""

    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("POLARS_MAX_THREADS", "1")  # There is a process for each core already.
    threading.Thread(target=leave, daemon=True).start()


class Local:
    """By default there is a process for each core."""

    lost: type[Exception] = BrokenExecutor

    def __init__(self, jobs: int | None, files: int) -> None:
        most = _MOST_ON_WINDOWS if sys.platform == "win32" else files
        self.count = min(jobs or os.cpu_count() or 1, files, most)
        self._start()

    def _start(self) -> None:
        # Not forked: a copy of a process that has used Polars' threads would hang.
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(self.count, context, _follow_parent)

    def submit(self, job: Job, task: list[Unit]) -> Answer:
        try:
            return self._pool.submit(work, job, task)
        except BrokenExecutor:
            self.close()
            self._start()
        if self._pool.submit(int).exception():
            raise ValueError(
                "No worker can start: memory may be short, or a script calls `batch` outside its "
                f'`if __name__ == "__main__"`. {_LOST}'
            )
        return self._pool.submit(work, job, task)

    def check(self) -> None:
        """A process that dies says so."""

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Cluster:
    def __init__(self, address: str) -> None:
        require("distributed", "cluster")
        import distributed

        dask: Any = distributed
        self.lost: type[Exception] = dask.KilledWorker
        self._client = dask.Client(address, timeout=_PATIENCE, set_as_default=False)
        try:
            self.check()
        except ValueError:
            self.close()
            raise
        self.count = max(sum(self._client.nthreads().values()), _FEWEST_IN_CLUSTER)
        self._executor = self._client.get_executor(pure=False)

    def check(self) -> None:
        def version() -> str:  # It is sent whole, so a worker needs no calib to run it.
            try:
                return str(__import__("calib").__version__)
            except ImportError:
                return "none"

        import asyncio

        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except (TimeoutError, asyncio.TimeoutError):  # They are one only from Python 3.11.
            raise ValueError(f"The cluster has no workers. {_LOST}") from None
        for worker, its in self._client.run(version, on_error="ignore").items():
            if its != calib.__version__:
                raise ValueError(f"Worker {worker} needs calib {calib.__version__}, and has {its}.")

    def submit(self, job: Job, task: list[Unit]) -> Answer:
        answer: Answer = self._executor.submit(work, job, task)
        return answer

    def close(self) -> None:
        self._client.close()


def _tasks(waiting: Iterable[Unit], most: int) -> Iterator[list[Unit]]:
    task, size = [], 0
    for unit in waiting:
        task.append(unit)
        size += unit.size or 0
        if len(task) >= most or size >= _BYTES_IN_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task


def _answers(
    pool: Pool, job: Job, tasks: Iterator[list[Unit]], in_hand: int, lost: list[Unit]
) -> Iterator[list[Record]]:
    """The units of a task whose worker died go into `lost`."""
    running: dict[Answer, list[Unit]] = {}
    while True:
        running |= {pool.submit(job, task): task for task in islice(tasks, in_hand - len(running))}
        if not running:
            return
        done, _ = wait(running, _PATIENCE, FIRST_COMPLETED)
        if not done:
            pool.check()
        for answer in done:
            task = running.pop(answer)
            try:
                yield answer.result()
            except pool.lost:
                lost += task
            except CancelledError:
                raise ValueError(f"The cluster could not finish. {_LOST}") from None


def run(pool: Pool, job: Job, units: Iterable[Unit], count: int) -> Iterator[list[Record]]:
    """The records of `count` units, as they come. One that kills its worker costs its row."""
    in_hand = _TASKS_FOR_EACH_WORKER * pool.count
    most = 1 if job.plots else max(1, min(_MOST_IN_TASK, count // in_hand))
    suspects: list[Unit] = []
    yield from _answers(pool, job, _tasks(units, most), in_hand, suspects)
    for unit in suspects:
        killers: list[Unit] = []
        yield from _answers(pool, job, iter([[unit]]), 1, killers)
        yield [Record(one.path, "unreadable", _KILLED) for one in killers]
