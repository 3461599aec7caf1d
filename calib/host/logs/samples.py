"""A log's rows, kept so that they can be gone through again in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from calib.host.kinds import Array
from calib.host.report import progress

_ROWS = 1 << 17
_IN_MEMORY = 1 << 22  # Bytes of rows. More go to a temporary file.
MOST_SHOWN = 20_000


def _ranges(chunks: Iterable[Array], width: int) -> tuple[Array, Array]:
    """Each column's lowest and highest number, or NaN."""
    low = high = np.full(width, np.nan)
    for chunk in filter(len, chunks):
        # Column by column is many times faster than along an axis.
        low = np.fmin(low, [np.fmin.reduce(column) for column in chunk.T])
        high = np.fmax(high, [np.fmax.reduce(column) for column in chunk.T])
    return low, high


class Samples:
    """`count` rows of `width` values, from `low` to `high`. A chunk's columns are contiguous."""

    def __init__(self, chunks: Iterable[Array], width: int, file: IO[bytes]) -> None:
        self.width, self._file, self._lengths = width, file, list[int]()
        self._step, self._thinned = 1, [np.empty((0, width))]
        self.count = 0
        self.low, self.high = _ranges(map(self._kept, self._evened(chunks)), width)

    @staticmethod
    def _evened(chunks: Iterable[Array]) -> Iterator[Array]:
        for chunk in chunks:
            yield from np.array_split(chunk, len(chunk) // _ROWS + 1)

    def _kept(self, chunk: Array) -> Array:
        for column in chunk.T:
            self._file.write(np.ascontiguousarray(column).data)
        self._lengths.append(len(chunk))
        # Every `step`th row stays in memory, and the step doubles as the log grows.
        self._thinned.append(chunk[-self.count % self._step :: self._step].copy())
        self.count += len(chunk)
        while self.count > 4 * MOST_SHOWN * self._step:
            self._step, self._thinned = 2 * self._step, [np.concatenate(self._thinned)[::2]]
        return chunk

    def chunks(self, label: str | None = None) -> Iterator[Array]:
        """With a `label`, a long pass shows its progress."""
        start = 0
        with progress(label or "", self.count if label else 0, 2 * _ROWS) as advance:
            for length in filter(None, self._lengths):
                self._file.seek(start)
                data = self._file.read(8 * self.width * length)
                start += len(data)
                yield np.frombuffer(data).reshape(self.width, length).T
                advance(length)

    def thinned(self, most: int = MOST_SHOWN) -> Array:
        """Evenly spaced rows, no more than `most`."""
        rows = np.concatenate(self._thinned)
        return np.ascontiguousarray(rows[:: max(1, -(-len(rows) // most))])


@contextmanager
def spooled(chunks: Iterable[Array], width: int) -> Iterator[Samples]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        yield Samples(chunks, width, file)
