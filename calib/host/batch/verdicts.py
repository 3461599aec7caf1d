"""Whether a unit passes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from calib.host.batch.journal import Record
from calib.host.batch.unit import BAD_ROWS
from calib.host.judging.residuals import robust_sd
from calib.host.models import Model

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
# Part average testing, as in AEC-Q001: a unit is within this many robust standard deviations of
# its fleet's median, once the fleet has this many units.
_DEVIATIONS, _SMALLEST_FLEET = 6, 5
# A fleet may happen to be very even, so a limit is never nearer than this.
_NEAREST_GAIN = 0.3  # Of the median, over the root of the count of units.
_NEAREST_SCATTER, _NEAREST_COUNT = 3, 1.5  # Times the median.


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
        return f"it has axes that never change: {numbers[column]}"
    if column == "bad_share":
        kinds = ", ".join(f"{numbers[kind]} {kind}" for kind in BAD_ROWS if numbers[kind])
        return f"{numbers[column]:.1%} of its rows are bad: {kinds}"
    return record.message


def _fleet_limit(column: str, values: list[float], model: Model) -> Limit:
    """A gain may be far out either way. Only a high scatter or a low count is a fault."""
    middle = float(np.median(values))
    if column == model.gain:
        nearest = _NEAREST_GAIN * abs(middle) / len(values) ** 0.5
        room = max(_DEVIATIONS * robust_sd(np.array(values)), nearest)
        return middle - room, middle + room
    times = math.exp(min(_DEVIATIONS * robust_sd(np.log(np.maximum(values, 1e-300))), 100))
    if column == model.scatter:
        return None, middle * max(times, _NEAREST_SCATTER)
    return middle / max(times, _NEAREST_COUNT), None


class Judge:
    """`columns` are all the units' numbers, each `int` or `float`. `limits` are by column: those
    `given`, and else the defaults and those of the `fleet`.
    """

    def __init__(self, model: Model, records: Iterable[Record], given: Limits) -> None:
        self.columns: dict[str, type] = {}
        watched = {name: list[float]() for name in (model.gain, model.scatter, "rows")}
        for record in records:
            for name, value in record.numbers.items():
                if self.columns.setdefault(name, int) is int and type(value) is not int:
                    self.columns[name] = float
                if name in watched and math.isfinite(value) and not record.reason:
                    watched[name].append(value)
        for name in given if "count" in self.columns else ():
            if not _limited_by(name, self.columns):
                raise ValueError(f"There is no {name} to limit, only {', '.join(self.columns)}.")
        self.given = {one: given[name] for name in given for one in _limited_by(name, self.columns)}
        self.fleet = {
            name: _fleet_limit(name, values, model)
            for name, values in watched.items()
            if len(values) >= _SMALLEST_FLEET and name not in self.given
        }
        self.limits = {name: one[0] for name, one in _DEFAULTS.items()} | self.fleet | self.given

    def _faults(self, record: Record) -> Iterator[tuple[str, str]]:
        """Each reason to fail it, with its message."""
        numbers = record.numbers
        for column, (_, reason) in _DEFAULTS.items():
            if column in numbers and _breach(column, numbers[column], self.limits[column]):
                yield reason, _explained(column, record)
        if record.twin:  # Which of them is the unit's own cannot be told.
            yield "copy", f"it has the same readings as {record.twin}"
        for column, limit in () if record.reason else self.given.items():
            breach = _breach(column, numbers.get(column, math.nan), limit)
            if breach and column not in _DEFAULTS:
                yield "limit", breach
        for column, limit in () if record.reason else self.fleet.items():
            value = numbers.get(column, math.nan)
            if math.isfinite(value) and _breach(column, value, limit):
                yield "outlier", f"for its fleet, {_breach(column, value, limit)}"

    def verdict(self, record: Record) -> Verdict:
        if faults := list(self._faults(record)):
            return Verdict("fail", faults[0][0], "; ".join(message for _, message in faults))
        word = {"": "pass", "unreadable": "unreadable"}.get(record.reason, "refused")
        return Verdict(word, record.reason, record.message)
