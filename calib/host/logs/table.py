"""What every source of rows is turned into."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calib.host.kinds import Array
from calib.host.logs.fields import printable

if TYPE_CHECKING:
    import polars

HEAD = 2000  # Rows that a log's layout, columns and rate are judged by.


class LogError(ValueError):
    """A log cannot be read. The message names the cause, and the option that settles it."""


class Skipped(NamedTuple):
    """How many lines were passed over for one reason, and the number and text of the first."""

    lines: int
    first: int
    text: str


class Batch(NamedTuple):
    """Some rows, with each column under its place. `where` gives a row's line number and text."""

    frame: polars.DataFrame
    where: Callable[[int], tuple[int, str]]


class Table:
    """Columns by their place, from 0. `names` is empty if they have none.

    `numeric` are the places of those that hold numbers, and `units` are any that a second header
    gives. `title` is the text above the data, and `tag` a word that every line starts with.
    `doubts` are about lines that were read all the same.
    """

    unit_of_rows = "line"
    converts = True  # Whether a sensor's temperature is to be read in °C, whatever its unit.

    def __init__(self, names: list[str], width: int, numeric: list[int], described: str) -> None:
        self.names, self.width, self.numeric, self.described = names, width, numeric, described
        self.units: list[str] = []
        self.title = self.tag = self.file = ""
        self.skipped: dict[str, Skipped] = {}
        self.doubts: list[str] = []

    def _first_rows(self) -> polars.DataFrame:
        raise NotImplementedError

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        """These columns of every data row, with null for an empty cell. It can be read once."""
        raise NotImplementedError

    def whole_rows(self, places: Sequence[int]) -> Iterator[Batch]:
        """Likewise every column, in every row that is not broken in these."""
        return self.batches(range(self.width))

    @cached_property
    def head(self) -> polars.DataFrame:
        """Every column of the first rows."""
        return self._first_rows()

    def values(self, places: Sequence[int]) -> Array:
        """Those of the first rows that have a number in each of these columns."""
        rows = np.array([self.head[str(at)].to_numpy() for at in places], dtype=float).T
        return np.asarray(rows[np.isfinite(rows).all(axis=1)])

    def name(self, place: int) -> str:
        return printable("".join(self.names[place:][:1])) or f"column {place + 1}"

    def skip(self, reason: str, number: int, text: str, lines: int = 1) -> None:
        known = self.skipped.get(reason, Skipped(0, number, text))
        self.skipped[reason] = known._replace(lines=known.lines + lines)

    def notes(self) -> list[str]:
        """What has been skipped and why, and what is in doubt."""
        notes, noun = [], self.unit_of_rows
        for reason, (count, number, text) in self.skipped.items():
            which = f"{count} {noun}s ({reason}), first" if count > 1 else f"1 {noun} ({reason}),"
            shown = f": {printable(text.strip())}" if text else "."
            notes.append(f"Skipped {which} {noun} {number}{shown}")
        return notes + self.doubts
