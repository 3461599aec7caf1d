"""A log's column of times, in any common form, and the rate that it gives."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calib.host.columns import in_time_units, matching, numeric
from calib.host.layout import Layout
from calib.host.samples import Array

_NAMED = r"time|stamp|second|millis|micros|nanos|epoch|unix|^ts?$|^(t_?)?[mun]s$"
_UNITS = (
    (r"(?<![a-z])t?ms\b|milli", 1e-3),
    (r"(?<![a-z])t?[uµ]s\b|micro", 1e-6),
    (r"(?<![a-z])t?ns\b|nano", 1e-9),
    (r"(?<![a-z])s\b|sec", 1.0),
)
_SHORTEST_PERIOD, _LONGEST_PERIOD = 5e-4, 0.6  # Steps of this size can only be seconds.
_EARLIEST, _LATEST = 9e8, 4e9  # Seconds since 1970: from 1998 to 2096.
_PAUSE = 5  # Times the usual step. A longer one is a gap in the log, and no part of its rate.
_STAMP = re.compile(r"(\d{4}-\d\d-\d\d[T ])?(\d\d:\d\d:\d\d(?:[.,]\d+)?)\s?(Z|UTC|[-+]\d\d:?\d*)?")


@dataclass(frozen=True)
class TimeColumn:
    """`unit` is in seconds. With `is_text` it holds stamps, which `seconds_of` reads."""

    index: int
    unit: float
    is_text: bool = False


def seconds_of(stamps: Sequence[str]) -> Array:
    """Of ISO 8601 stamps, or times of day, on their own clock; NaN for other text."""
    found = (_STAMP.fullmatch(stamp.strip()) for stamp in stamps)
    texts = [
        (one[1] or "1970-01-01T") + one[2].replace(",", ".") if one else "NaT" for one in found
    ]
    stamped = np.array(texts, "M8[us]")
    seconds: Array = np.where(np.isnat(stamped), np.nan, stamped.astype(np.int64) / 1e6)
    return seconds


def _first_times(layout: Layout, column: TimeColumn) -> Array:
    if not column.is_text:
        return np.asarray(np.multiply(layout.values(column.index), column.unit))
    at = column.index
    times = seconds_of([fields[at].text for fields in layout.sample if at < len(fields)])
    return np.asarray(times[~np.isnan(times)])


def _unit(name: str, times: list[float]) -> float | None:
    """`name` is empty for a column that is not named as a time."""
    for pattern, unit in _UNITS:
        if re.search(pattern, name):
            return unit
    period = (times[-1] - times[0]) / (len(times) - 1)
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        # An uptime in finer units can pass for a date, but then its steps are far too long.
        if _EARLIEST < times[0] * unit < _LATEST and period * unit < 1 / _LONGEST_PERIOD:
            return unit if name or times == sorted(times) else None
    return 1.0 if name and _SHORTEST_PERIOD < period < _LONGEST_PERIOD else None


def time_column(layout: Layout) -> TimeColumn | None:
    """The column of times, where its unit is stated or is plain."""
    named = matching(layout, _NAMED) + in_time_units(layout)
    for index in named or numeric(layout)[:1]:
        times = layout.values(index)
        if len(times) >= 3 and times[-1] > times[0]:  # noqa: SIM102
            if unit := _unit(layout.names[index].lower() if named else "", times):
                return TimeColumn(index, unit)
    for index, field in enumerate(layout.sample[0]):
        if layout.shape[index : index + 1] == (None,) and _STAMP.fullmatch(field.text):
            return TimeColumn(index, 1.0, is_text=True)
    return None


def sample_rate(layout: Layout) -> float | None:
    """The mean rate of the first lines in Hz, if there is a `time_column`."""
    column = time_column(layout)
    steps = np.diff(_first_times(layout, column)) if column else np.empty(0)
    if not (steps > 0).any():
        return None
    # A logger that stamps in bursts has long steps too, but as a rule.
    is_pause = (steps < 0) | (steps > _PAUSE * np.quantile(steps[steps > 0], 0.995, method="lower"))
    return float(1 / steps[~is_pause].mean())
