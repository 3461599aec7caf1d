"""A log's clock: its column of times in any common form, its rate, and its lost samples."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calib.host.kinds import Array
from calib.host.logs.columns import in_time_units, matching, unit_at
from calib.host.logs.names import plain_unit, words_of
from calib.host.logs.table import Table

if TYPE_CHECKING:
    import polars

    from calib.imu.calibrator import ImuCalibrator

_NAMED = r"time|stamp|second|millis|micros|nanos|epoc|unix|elapsed|^(ts?|secs?|(t_?)?[mun]s(ec)?)$"
_UNITS = {
    r"\bt?m(s|sec)\b|milli": 1e-3,
    r"\bt?u(s|sec)\b|micro": 1e-6,
    r"\bt?n(s|sec)\b|nano": 1e-9,
    r"\bs\b|\bsec": 1.0,
}
UNIT_NAMES = {1.0: "s", 1e-3: "ms", 1e-4: "tenths of a ms", 1e-6: "µs", 1e-9: "ns"}
# With no unit stated, it is the one that gives a period in this range, in seconds.
_SHORTEST_PERIOD, _LONGEST_PERIOD = 5e-4, 0.6
_COUNTING = 1.5  # Steps of about one may as well count samples or seconds.
_EARLIEST, _LATEST = 9e8, 4e9  # Seconds since 1970: from 1998 to 2096.
_PAUSE = 5  # Times the usual step. A longer one is a gap in the log, and no part of its rate.
# Times are regular if this share of their steps are within this share of the usual one.
_REGULAR_SHARE, _REGULAR_STEP = 0.6, 0.3
_LATE_STEP = 1.5  # Periods.
_STEP_DIGITS = 3  # Of a period. The rest is the rounding of the times.
_DAY = 86400
_NARROWEST_COUNTER, _WRAP_STEP = 2**16, 0.01  # A clock has wrapped if it lands within this share.
_STAMP = r"(?:(\d{4}[-/]\d\d?[-/]\d\d?)[T _]+)?(\d\d?):(\d\d?):(\d\d?(?:[.,]\d+)?)(?::(\d{1,3})\b)?"
_STATED_RATE = r"(?i)\b(?:sampl\w*|update|output|data)?[ _]?(?:rate|freq\w*|odr)\W*([\d.]+)\s*hz"


def _stamped_seconds(stamps: polars.Series) -> Array:
    """Of dates with times, or of times of day, on their own clock; NaN for other text."""
    import polars

    date, hour, minute, second, milli = stamps.str.extract_groups(_STAMP).struct.unnest()
    day = date.str.replace_all("/", "-").str.to_date("%Y-%m-%d", strict=False).to_physical()
    hour, minute, second, milli = (
        part.str.replace(",", ".").cast(polars.Float64) for part in (hour, minute, second, milli)
    )
    whole = day.cast(polars.Float64).fill_null(0) * _DAY + hour * 3600 + minute * 60
    return (whole + second + milli.fill_null(0) / 1000).to_numpy()


def _ticks(column: polars.Series) -> Array:
    """Numbers as they are, and other times in seconds."""
    if column.dtype.is_temporal():
        unit = getattr(column.dtype, "time_unit", "ns")
        return (column.to_physical() * {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}[unit]).to_numpy()
    if column.dtype.is_numeric():
        return column.to_numpy().astype(float)
    return _stamped_seconds(column)


def _unwrapped(ticks: Array) -> Array:
    """A counter runs over at a power of two, and a time of day at midnight."""
    known = np.flatnonzero(np.isfinite(ticks))
    steps = np.diff(ticks[known])
    for at in np.flatnonzero(steps < -_NARROWEST_COUNTER / 2):
        for size in (_DAY, 2 ** np.ceil(np.log2(-steps[at]))):
            if 0 <= steps[at] + size < _WRAP_STEP * size:
                ticks = ticks + size * (np.arange(len(ticks)) > known[at])
                break
    return ticks


def _period(ticks: Array) -> tuple[float, bool]:
    """The step, or zero if they never rise; and whether it is regular, so that gaps show.

    The times of a logger that stamps in bursts are not regular.
    """
    steps = np.diff(ticks[np.isfinite(ticks)])
    if not (steps > 0).any():
        return 0.0, False
    longest = _PAUSE * np.quantile(steps[steps > 0], 0.995, method="lower")
    steps = steps[(steps >= 0) & (steps <= longest)]
    usual = np.median(steps)
    if np.mean(np.abs(steps - usual) < _REGULAR_STEP * usual) < _REGULAR_SHARE:
        return float(steps.mean()), False
    steps = steps[steps < _PAUSE * usual]
    return float(steps.sum() / np.round(steps / usual).sum()), True


@dataclass
class Clock:
    """The column at `place`, whose `unit` is in seconds. It `is_guessed` if only the steps show it.

    `period` is in that unit. As in ROS, another column may hold the `nanoseconds`.
    """

    place: int
    unit: float
    period: float
    is_regular: bool
    is_guessed: bool
    nanoseconds: int | None = None

    @property
    def places(self) -> list[int]:
        return [self.place] if self.nanoseconds is None else [self.place, self.nanoseconds]

    @property
    def rate(self) -> float:
        return float(f"{1 / (self.period * self.unit):.6g}")  # The same from any form of its times.

    def ticks(self, frame: polars.DataFrame) -> Array:
        ticks = _ticks(frame[str(self.place)])
        if self.nanoseconds is not None:
            ticks = ticks + _ticks(frame[str(self.nanoseconds)]) / 1e9
        return _unwrapped(ticks)

    def periods(self, frame: polars.DataFrame) -> Array:
        """Times, as counts of the period."""
        return self.ticks(frame) / self.period


class Feeder:
    """Feeds an IMU rows of `width` readings, and then perhaps their time as a count of periods."""

    def __init__(self, imu: ImuCalibrator, width: int) -> None:
        self._imu, self._width, self._last = imu, width, np.nan

    def _gaps(self, periods: Array) -> list[float | None]:
        """Each row's `dt`, or None if it is on time."""
        steps = np.diff(periods, prepend=self._last).round(_STEP_DIGITS)
        is_given = (steps > _LATE_STEP) | (steps < 0)
        if len(periods) and np.isnan(self._last):
            steps[0], is_given[0] = 1, True  # That tells the calibrator that the rate is a clock's.
        self._last = periods[-1] if len(periods) else self._last
        return list(np.where(is_given, steps / self._imu.options["rate"], np.array(None)))

    def feed(self, chunk: Array) -> None:
        gaps = self._gaps(chunk[:, -1]) if chunk.shape[1] > self._width else [None] * len(chunk)
        update = self._imu.update_flat
        for row, gap in zip(chunk[:, : self._width].tolist(), gaps):
            update(row, gap)


def _unit(words: str | None, ticks: Array, period: float) -> tuple[float, bool] | None:
    """And whether it is a guess. `words` is None for a column that is named as something else."""
    for pattern, unit in _UNITS.items():
        if re.search(pattern, words or ""):
            return unit, False
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        # An uptime in finer units can pass for a date, but then its steps are far too long.
        is_date = _EARLIEST < np.nanmin(ticks) * unit < _LATEST
        if is_date and _SHORTEST_PERIOD / 10 < period * unit < 2:
            return (unit, False) if words or not (np.diff(ticks) < 0).any() else None
    is_time = words or (words is not None and (np.diff(ticks) > 0).all())
    for unit in (1.0, 1e-3, 1e-6, 1e-9) if is_time else ():
        if _SHORTEST_PERIOD < period * unit < _LONGEST_PERIOD and (unit == 1 or period > _COUNTING):
            return unit, unit < 1
    return None


def _is_stamped(column: polars.Series) -> bool:
    """Whether it holds times of day, as a type or as text."""
    first = str(next(iter(column.drop_nulls()), ""))
    is_time = column.dtype.is_temporal() or bool(re.search(_STAMP, first))
    return is_time and str(column.dtype) != "Date"


def _clocks(table: Table) -> Iterator[Clock]:
    named, head = sorted({*matching(table, _NAMED), *in_time_units(table)}), table.head
    others = [at for at in range(table.width) if at not in table.numeric]
    stamped = [at for at in others if _is_stamped(head[str(at)])]
    seconds, nanoseconds = matching(table, r"\bsecs?$"), matching(table, r"\bn(ano)?secs?$")
    for at in (named or table.numeric[:1]) + stamped:
        fraction = at + 1 if at in seconds and at + 1 in nanoseconds else None
        ticks = Clock(at, 1, 1, False, False, fraction).ticks(head)
        period, is_regular = _period(ticks)
        if period and ticks[np.isfinite(ticks)][-1] > ticks[np.isfinite(ticks)][0]:
            words = [*words_of(table.name(at)), plain_unit(unit_at(table, at) or "").lower()]
            said = " ".join(words) if named else None if table.names else ""
            if unit := (1.0, False) if at in stamped else _unit(said, ticks, period):
                yield Clock(at, unit[0], period, is_regular, unit[1], fraction)


def stated_rate(table: Table) -> float | None:
    """In Hz, from a line above the data such as `Sample rate: 100 Hz`."""
    found = re.search(_STATED_RATE, table.title)
    return float(found[1]) or None if found and re.fullmatch(r"\d+\.?\d*", found[1]) else None


def timeline_of(table: Table) -> Clock | None:
    """Any column of times, to draw against. Its unit may be only a guess."""
    named = [Clock(at, 1.0, 1.0, False, True) for at in matching(table, _NAMED)]
    return clock_of(table) or next(iter(named), None)


def clock_of(table: Table) -> Clock | None:
    """The first regular column of times with a plain unit; or failing that, the next best."""
    clock = min(_clocks(table), key=lambda one: (not one.is_regular, one.is_guessed), default=None)
    if clock and clock.is_guessed and (rate := stated_rate(table)):
        clock.unit = 10.0 ** round(-np.log10(rate * clock.period))
        clock.is_guessed = False
    return clock
