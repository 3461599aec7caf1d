"""Whether a unit passes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from calib.host.batch.defects import KINDS
from calib.host.batch.journal import Record

Limit = tuple[float | None, float | None]  # The low and the high; None is no limit.
Limits = Mapping[str, Limit]

WORDS = ("pass", "fail", "refused", "unreadable")
# Every unit that has these columns is held to them, unless the user gives others. Each has a
# reason.
_DEFAULTS: dict[str, tuple[Limit, str]] = {
    "dead_axes": ((None, 0), "dead"),
    "bad_share": ((None, 0.05), "bad_data"),
    "ready": ((1, None), "not_ready"),
}


class Verdict(NamedTuple):
    word: str
    reason: str
    message: str


def _limited_by(name: str, columns: Mapping[str, type]) -> list[str]:
    """The column of this name; or those of a whole vector, as `center` is `center_x` and so on."""
    if name in columns:
        return [name]
    return [one for one in columns if one.rpartition("_")[0] == name and one[-5:] != "error"]


def _breach(column: str, value: float, limit: Limit) -> str:
    low, high = limit
    if value != value:
        return f"{column} is not known"
    if low is not None and value < low:
        return f"{column} is {value:.6g}, under {low:g}"
    return f"{column} is {value:.6g}, over {high:g}" if high is not None and value > high else ""


def _explained(column: str, record: Record) -> str:
    numbers = record.numbers
    if column == "dead_axes":
        return f"{numbers[column]} of its axes never change{'s' * (numbers[column] == 1)}"
    if column == "bad_share":
        kinds = ", ".join(f"{numbers[kind]} {kind}" for kind in KINDS if numbers[kind])
        return f"{numbers[column]:.1%} of its rows are bad: {kinds}"
    return record.message


class Judge:
    """`limits` are by column, and include the defaults."""

    def __init__(self, columns: dict[str, type], given: Limits) -> None:
        self.columns = columns
        has_results = "count" in columns
        for name in given:
            if has_results and not _limited_by(name, columns):
                raise ValueError(
                    f"There is no {name} to limit. The columns are {', '.join(columns)}."
                )
        self.given = {
            one: limit for name, limit in given.items() for one in _limited_by(name, columns)
        }
        self.limits = {
            name: limit for name, (limit, _) in _DEFAULTS.items() if name in columns
        } | self.given

    def _faults(self, record: Record) -> Iterator[tuple[str, str]]:
        """Each reason to fail it, with its message."""
        for column, (_, reason) in _DEFAULTS.items():
            if column in record.numbers and _breach(
                column, record.numbers[column], self.limits[column]
            ):
                yield reason, _explained(column, record)
        if record.twin:  # Which of them is the unit's own cannot be told.
            yield "copy", f"it has the same readings as {record.twin}"
        for column, limit in () if record.reason else self.given.items():
            breach = _breach(column, record.numbers.get(column, math.nan), limit)
            if breach and column not in _DEFAULTS:
                yield "limit", breach

    def verdict(self, record: Record) -> Verdict:
        if faults := list(self._faults(record)):
            return Verdict("fail", faults[0][0], "; ".join(message for _, message in faults))
        word = (
            "unreadable"
            if record.reason == "unreadable"
            else "refused"
            if record.reason
            else "pass"
        )
        return Verdict(word, record.reason, record.message)
