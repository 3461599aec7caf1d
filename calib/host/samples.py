"""A log's rows, kept on disk so that they can be gone through again in bounded memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from calib.host.progress import progress

Array = NDArray[Any]

_ROWS = 1 << 17
MOST_SHOWN = 20_000


class Samples:
    def __init__(self, chunks: Iterable[Array], width: int, file: IO[bytes]) -> None:
        self.width, self.count, self._file = width, 0, file
        for chunk in chunks:
            file.write(chunk.tobytes())
            self.count += len(chunk)

    def chunks(self, label: str | None = None) -> Iterator[Array]:
        """With a `label`, a long pass shows its progress."""
        self._file.seek(0)
        with progress(label or "", self.count if label else 0, 2 * _ROWS) as advance:
            while data := self._file.read(8 * self.width * _ROWS):
                chunk = np.frombuffer(data).reshape(-1, self.width)
                yield chunk
                advance(len(chunk))

    def thinned(self, most: int = MOST_SHOWN) -> Array:
        """Evenly spaced rows, no more than about `most`."""
        step = max(1, -(-self.count // most))
        return np.concatenate(
            [np.empty((0, self.width)), *(chunk[::step].copy() for chunk in self.chunks())]
        )
