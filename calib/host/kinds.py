"""The types that the host's modules share."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

if TYPE_CHECKING:
    from typing_extensions import TypeIs


class Frame(Protocol):
    """A pandas or a Polars table."""

    @property
    def columns(self) -> Any: ...


Array = NDArray[Any]
FilePath = str | os.PathLike[str]
# A file, several files or a folder; or rows in memory.
LogLike = FilePath | Sequence[FilePath] | Frame | Array | Sequence[Sequence[float]]
Notify = Callable[[str], object]


def is_path(log: object) -> TypeIs[FilePath]:
    return isinstance(log, (str, os.PathLike))


def is_frame(table: object) -> bool:
    """Whether it has columns with names. pandas numbers those that have none."""
    return not all(str(name).isdigit() for name in getattr(table, "columns", ()))


def noting(notes: list[str], notify: Notify | None) -> Notify:
    """Keeps each note in `notes`, and passes it on."""

    def note(text: str) -> None:
        notes.append(text)
        if notify:
            notify(text)

    return note
