"""Whether a whole log agrees with a calibration, and if not, in which part of its range."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from calib.host.judging.changes import Change
from calib.host.judging.residuals import Residuals
from calib.host.kinds import Array
from calib.host.report import amount

MOST_ROWS = 0.85  # The share of a log that must be within the tolerance, unless a model says.
_SPANS = 20  # Into which a log is cut, to say when it was off.
_MOST_KEPT = 5000  # Residuals, for their median and for the search through the range.
_CHANCE = 1e-3  # A run of rows that are off is no accident if it is less likely than this,
_LEAST_PART = 0.01  # and is this share of the log.


@dataclass(frozen=True)
class Point:
    """A data `row`, counted from 1, whose known `value` a curve misses by this `error`."""

    row: int
    value: float
    error: float

    def place(self) -> str:
        return f"data row {self.row}, where the value is {self.value:.6g}"


@dataclass
class Agreement:
    """The RMS and the median error, in the readings' unit, over `count` rows, rests or turns.

    `fitting` is the share of those that are within the mean `tolerance`, and `needed` the share
    that must be. `off` are the spans in which most are not, each from and to a share of the log's
    `rows`, and `part` names any such part of the range. Reference points have a `worst`. A sensor
    that the log could calibrate anew has a `change`, and is judged by that.
    """

    count: int = 0
    before: float = np.nan
    after: float = np.nan
    median_before: float = np.nan
    median_after: float = np.nan
    tolerance: float = 0.0
    fitting: float = 1.0
    off: list[tuple[float, float]] = field(default_factory=list)
    needed: float = MOST_ROWS
    rows: int = 0
    part: str | None = None
    worst: Point | None = None
    change: Change | None = None

    @property
    def holds(self) -> bool:
        if self.change:
            return self.change.is_harmless
        return self.fitting >= self.needed and not self.part

    def fault(self, unit: str) -> str:
        """Where the log is beyond the tolerance."""
        beyond = f"off by over {amount(self.tolerance, unit)}"
        spans = [f"{round(a * self.rows) + 1} to {round(b * self.rows)}" for a, b in self.off[:4]]
        if spans and self.fitting < self.needed:
            return f"most of data rows {', '.join(spans)} are {beyond}"
        if self.part:
            return f"most rows are {beyond} where {self.part}"
        return f"{1 - self.fitting:.0%} of the rows are {beyond}"

    def described(self, unit: str) -> str:
        if self.change:
            return self.change.described(unit)
        if self.worst:
            out = round(self.count * (1 - self.fitting))
            return (
                f"{out or 'none'} of {self.count} points {'is' if out < 2 else 'are'} off by over "
                f"{amount(self.tolerance, unit)}; the worst is off by "
                f"{amount(self.worst.error, unit, 3)}, at {self.worst.place()}"
            )
        before, after = amount(self.median_before, unit), amount(self.median_after, unit)
        text = f"the typical error is {after} corrected, and {before} as read"
        return text if self.holds else f"{text}; but {self.fault(unit)}"


def as_facts(sensors: dict[str, Agreement]) -> dict[str, Any]:
    """For JSON: that of the one sensor, which is named "", or each of an IMU's."""
    fields = {name: asdict(one) | {"holds": one.holds} for name, one in sensors.items()}
    return {"error": fields.get("", fields or None)}


def _failing_part(values: Array, is_off: Array) -> tuple[float, float] | None:
    """The stretch of `values` in which the rows that are off most outnumber the others.

    Scattered rows that are off with a chance p lead by n somewhere with odds of (p / (1 - p))^n.
    """
    is_known = np.isfinite(values)
    levels, level = np.unique(values[is_known], return_inverse=True)
    lead = np.append(0, np.cumsum(np.bincount(level, np.where(is_off[is_known], 1, -1))))
    end = int(np.argmax(lead - np.minimum.accumulate(lead)))
    start = int(np.argmin(lead[: end + 1]))
    longest, odds = lead[end] - lead[start], is_off.sum() / max((~is_off).sum(), 1)
    if longest < _LEAST_PART * len(values) or len(values) * min(odds, 1) ** longest > _CHANCE:
        return None
    return levels[start], levels[end - 1]


def _worst(some: Residuals, start: int, sizes: Array) -> tuple[float, Point]:
    at = int(sizes.argmax())
    row, value = start + int(some.places[at]) + 1, float(some.ranges["the value"][at])
    return sizes[at], Point(row, value, float(some.after[at]))


def agreement(
    chunks: Iterable[Array],
    rows: int,
    residuals_of: Callable[[Array], Residuals],
    tolerance: float | None = None,
    needed: float = MOST_ROWS,
) -> Agreement | None:
    """Of a log of so many `rows`; or None if it has nothing to judge by.

    `tolerance` replaces the residuals' own. If every row is `needed`, the worst is named.
    """
    spans, sums, start = min(_SPANS, rows), np.zeros(3), 0
    counts, offs = np.zeros((2, spans))
    kept, names, worst = list[Array](), list[str](), list[tuple[float, Point]]()
    for chunk in chunks:
        with np.errstate(all="ignore"):
            some = residuals_of(chunk)
            limits = np.broadcast_to(tolerance or some.tolerance, some.after.shape)
            # A reading that a curve cannot take is as far off as can be.
            sizes = np.nan_to_num(np.abs(some.after) / limits, nan=np.inf)
        is_off, span = sizes > 1, (start + some.places) * spans // rows
        sums += some.before @ some.before, some.after @ some.after, limits.sum()
        counts += np.bincount(span, minlength=spans)
        offs += np.bincount(span[is_off], minlength=spans)
        step, names = len(span) * rows // len(chunk) // _MOST_KEPT + 1, list(some.ranges)
        columns = is_off, some.before, some.after, *some.ranges.values()
        kept.append(np.array([column[::step] for column in columns]))
        if needed == 1:
            worst.append(_worst(some, start, sizes))
        start += len(chunk)
    if not (count := int(counts.sum())):
        return None
    were_off, before, after, *ranges = np.hstack(kept)
    ends = (np.flatnonzero(np.diff(2 * offs > counts, prepend=0, append=0)) / spans).tolist()
    found = Agreement(count, needed=needed, rows=rows, fitting=float(1 - offs.sum() / count))
    found.before, found.after = np.sqrt(sums[:2] / count).tolist()
    found.median_before, found.median_after = np.median(np.abs([before, after]), axis=1).tolist()
    found.tolerance, found.off = float(sums[2] / count), list(zip(ends[::2], ends[1::2]))
    if worst:
        found.worst = max(worst, key=lambda pair: pair[0])[1]
    for name, values in zip(names, ranges) if offs.any() else ():
        if not found.part and (part := _failing_part(values, were_off > 0)):
            found.part = f"{name} is from {part[0]:.4g} to {part[1]:.4g}"
    return found
