"""The processes that a batch runs on: this machine's, or a Dask cluster's."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from calib.host.outcome import require

_CONNECTING = 15  # Seconds.
_FEWEST_IN_CLUSTER = 4  # Threads that are planned for, since workers may join later.
_LOST = "The work so far is kept: run the same command again to carry on."


def _follow_parent() -> None:
    """A worker ends at Ctrl-C with no traceback, and does not outlive its parent."""

    def leave() -> None:
        parent: Any = multiprocessing.parent_process()
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=leave, daemon=True).start()


@contextmanager
def _on_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    require("distributed", "cluster")
    from concurrent.futures import CancelledError

    import distributed

    dask: Any = distributed
    try:
        with dask.Client(address, timeout=_CONNECTING, set_as_default=False) as client:
            threads = max(sum(client.nthreads().values()), _FEWEST_IN_CLUSTER)
            yield client.get_executor(pure=False), threads
    except (dask.KilledWorker, CancelledError) as problem:
        raise ValueError(f"The cluster could not finish ({problem}). {_LOST}") from None


@contextmanager
def started(jobs: int | None, cluster: str | None, files: int) -> Iterator[tuple[Executor, int]]:
    """A pool, and the number of its workers. By default there is one for each core."""
    if cluster:
        with _on_cluster(cluster) as found:
            yield found
        return
    count = min(jobs or os.cpu_count() or 1, files)
    # Not forked: a copy of a process that has used Polars' threads would hang.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield pool, count
    except BrokenExecutor:
        raise ValueError(
            "A worker stopped: for lack of memory, or because a script calls `batch` outside its "
            f'`if __name__ == "__main__"`. {_LOST}'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
