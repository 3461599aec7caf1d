"""A batch's rows as one table, with each unit's verdict, and a summary of them all."""

from __future__ import annotations

import csv
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from calib.host.fields import as_text

Limits = Mapping[str, tuple[float | None, float | None]]  # Each low and high; None is no limit.

VERDICTS = ("pass", "fail", "refused", "unreadable")


def limited_by(name: str, columns: Iterable[str]) -> list[str]:
    """The column of this name; or those of a whole vector, as `center` is `center_x` and so on."""
    columns = list(columns)
    if name in columns:
        return [name]
    return [one for one in columns if one.rpartition("_")[0] == name and one[-5:] != "error"]


def _breaches(numbers: Mapping[str, float], limits: Limits, columns: dict[str, Any]) -> list[str]:
    found = []
    for name, (low, high) in limits.items():
        for column in columns[name]:
            value = numbers.get(column, math.nan)
            if value != value:
                found.append(f"{column} is not known")
            elif low is not None and value < low:
                found.append(f"{column} is {value:.6g}, under {low:g}")
            elif high is not None and value > high:
                found.append(f"{column} is {value:.6g}, over {high:g}")
    return found


@dataclass
class Spread:
    """Of one column, over the units that have a result."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    low: float = math.inf
    high: float = -math.inf

    def add(self, value: float) -> None:
        self.count += 1
        step = value - self.mean
        self.mean += step / self.count
        self.squares += step * (value - self.mean)
        self.low, self.high = min(self.low, value), max(self.high, value)

    @property
    def sd(self) -> float:
        return math.sqrt(self.squares / max(self.count - 1, 1))


@dataclass
class Fleet:
    """How many units got each of the `verdicts`, and the `spreads` of their parameters."""

    verdicts: Counter[str] = field(default_factory=Counter)
    spreads: dict[str, Spread] = field(default_factory=dict)

    def report(self) -> str:
        counts = ", ".join(f"{self.verdicts[name]} {name}" for name in VERDICTS)
        total = self.verdicts.total()
        lines = [f"{total} file{'s' * (total != 1)}: {counts}"]
        spreads = {name: one for name, one in self.spreads.items() if one.count}
        width = max(map(len, spreads), default=0)
        if spreads:
            lines.append(" " * (width + 2) + "".join(map("{:>13}".format, _SUMMARY)))
        for name, one in spreads.items():
            values = (one.mean, one.sd, one.low, one.high)
            lines.append(f"  {name:<{width}}" + "".join(map("{:>13.5g}".format, values)))
        return "\n".join(lines) + "\n"


_SUMMARY = ("mean", "sd", "lowest", "highest")


def _is_summarised(column: str) -> bool:
    is_mirrored = column[-3:] in ("_yx", "_zx", "_zy")
    return not ("error" in column or is_mirrored or "temperatures" in column)


def write_table(file: IO[str], rows: Callable[[], Iterable[Any]], limits: Limits) -> Fleet:
    """`rows` is gone through twice: first to find the columns."""
    columns = list({name: None for row in rows() for name in row["numbers"]})
    limited = {name: limited_by(name, columns) for name in limits}
    for name in limits if columns else ():
        if not limited[name]:
            raise ValueError(f"There is no {name} to limit. The columns are {', '.join(columns)}.")
    fleet = Fleet(spreads={name: Spread() for name in columns if _is_summarised(name)})
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["file", "verdict", "reason", "message", *columns])
    for row in rows():
        numbers, reason, message = row["numbers"], row["reason"], row["message"]
        verdict = "unreadable" if reason == "unreadable" else "refused" if reason else "pass"
        if not reason and (breaches := _breaches(numbers, limits, limited)):
            verdict, reason, message = "fail", "limit", "; ".join(breaches)
        fleet.verdicts[verdict] += 1
        for name, spread in fleet.spreads.items():
            if math.isfinite(numbers.get(name, math.nan)):
                spread.add(numbers[name])
        cells = [f"{numbers[name]:.12g}" if name in numbers else "" for name in columns]
        writer.writerow([as_text(row["file"]), verdict, reason, as_text(message), *cells])
    return fleet
