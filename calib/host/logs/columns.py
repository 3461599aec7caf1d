"""Which of a table's columns a job needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from calib.host.logs.fields import printable
from calib.host.logs.names import Vector, bare, is_derived, plain_unit, unit_of, vectors_in
from calib.host.logs.table import LogError, Table

# Names, field numbers from 1, or a function that finds their places.
Columns = str | Sequence[str | int] | Callable[[Table], list[int]] | None


class Role(NamedTuple):
    """What a job reads: its columns as `--columns` takes them, and how many there may be."""

    usage: str
    widths: tuple[int, ...] | None  # None for any number,
    least: int = 1  # from this many.
    needed: int | None = None  # The columns after this many may be empty, and are then NaN.

    def allows(self, width: int) -> bool:
        return width in self.widths if self.widths else width >= self.least


ROLES = {
    "curve": Role("x,y", (2,)),
    "channel": Role("reading,value", (2,)),
    "regression": Role("x1,x2,...,y", None, 2),
    "plane": Role("x,y", (2,)),
    "space": Role("x,y,z", (3,)),
    "mag": Role("x,y,z", (3,)),
    "compass": Role("x,y", (2, 3)),
    "accel": Role("x,y,z[,temperature]", (3, 4), needed=3),
    "gyro": Role("x,y,z[,temperature]", (3, 4), needed=3),
    "imu": Role("ax,ay,az,gx,gy,gz[,mx,my,mz][,temperature]", (6, 7, 9, 10), needed=6),
    "drift": Role("x[,x2,...],measured,reference", None, 3),
    "inputs": Role("x[,x2,...]", None),
    "measured": Role("x[,x2,...],measured", None, 2),
    "any": Role("...", None),
}
TITLES = {"accel": "accelerometer", "gyro": "gyroscope", "mag": "magnetometer"}
SENSORS = tuple(TITLES)
_COUNTER = r"^(?:|t|n|i|#|no|id|ms|us|ts)$|time|stamp|index|second|sample|millis|micros"
_COUNTER += r"|nanos|epoch|unix|unnamed|^t_?[mun]s$"
GRAVITY = 9.80665  # m/s².
_NEAR_1_G = 0.2
_HOTTEST = 200  # °C.
_FEWEST_TIMES = 10
_MOST_LISTED = 40

_UNEVEN = 0.4  # The quartiles of gravity's length are closer than this share of it.


def _listing(table: Table) -> str:
    lines = []
    for at in table.numeric[:_MOST_LISTED]:
        values = ", ".join(f"{value:g}" for value in table.values([at])[:3, 0])
        lines.append(
            f"  {at + 1:>2}  {table.name(at) + '  ' if table.names else ''}({values}, ...)"
        )
    return "\n".join(lines)


def _named(table: Table, given: str | int) -> int:
    text = str(given).strip()
    if text.isascii() and text.isdigit():
        found = [int(text) - 1]
    else:
        found = [at for at, name in enumerate(table.names) if name == text] or [
            at for at, name in enumerate(table.names) if text.lower() in (name.lower(), bare(name))
        ]
    if len(found) == 1 and found[0] in table.numeric:
        return found[0]
    problem = "names several columns" if len(found) > 1 else "is not a column of numbers"
    if len(found) == 1 and 0 <= found[0] < table.width:
        cells = table.head[str(found[0])].drop_nulls()
        problem += f": it has {printable(str(cells[0]))!r}" if len(cells) else ": it is empty"
    raise LogError(
        f"{printable(text)!r} {problem}. The columns, counted from 1, are:\n{_listing(table)}"
    )


def _names(table: Table) -> dict[int, str]:
    return {at: table.names[at] for at in table.numeric} if table.names else {}


def matching(table: Table, pattern: str) -> list[int]:
    return [at for at, name in _names(table).items() if re.search(pattern, bare(name))]


def unit_at(table: Table, place: int) -> str | None:
    return unit_of(table.name(place)) or "".join(table.units[place:][:1]) or None


def in_units(table: Table, pattern: str) -> list[int]:
    """Columns such as `now[ms]`, whatever they are called."""
    units = {at: plain_unit(unit_at(table, at) or "") for at in _names(table)}
    return [at for at, unit in units.items() if re.fullmatch(pattern, unit, re.IGNORECASE)]


def in_time_units(table: Table) -> list[int]:
    return in_units(table, "[mnu]?s|sec")


def vectors_of(table: Table, size: int = 3) -> list[Vector]:
    return vectors_in(_names(table), table.units, size)


def temperature_of(table: Table) -> list[int]:
    """The one column of temperatures; or of several, the one that is an inertial sensor's."""
    found = matching(table, "temp") or in_units(table, "deg_?c|celsius")
    found = found or [at for at in matching(table, "^t$") if at in in_units(table, "deg|\ufffd.?")]
    if len(found) > 1:
        found = [at for at in found if at in matching(table, "imu|gyr|acc|chip")]
    return found if len(found) == 1 else []


def lacks_gravity(table: Table, places: list[int]) -> bool:
    """Whether its first readings vary in length as only an acceleration less gravity does."""
    lengths = np.linalg.norm(table.values(places), axis=1)
    low, middle, high = np.quantile(lengths, (0.25, 0.5, 0.75)) if len(lengths) else (0, 0, 0)
    return bool(high - low >= _UNEVEN * middle)


def rank(table: Table, vector: Vector, context: str = "") -> tuple[bool, ...]:
    """Least for the readings that are nearest to the sensor's own. `context` has more words."""
    words = f"{context} {vector.words}"
    return (
        is_derived(words),
        vector.sensor == "accel" and lacks_gravity(table, vector.places),
        bool(re.search(r"\b(lin|free|user|filt|smooth)", words)),
        not re.search(r"\b(raw|un ?cal|un ?comp)", words),
    )


def best_of(table: Table, sensor: str, size: int = 3) -> list[Vector]:
    """The vectors that are this sensor's readings, and are as likely as each other."""
    own = [
        one for one in vectors_of(table, size) if one.sensor == sensor and not is_derived(one.words)
    ]
    ranks = [rank(table, one) for one in own] if len(own) > 1 else [()] * len(own)
    return [one for one, its in zip(own, ranks) if its == min(ranks)]


def imu_temperature(table: Table) -> list[int]:
    """As `temperature_of`, unless it is plainly not in °C."""
    return [at for at in temperature_of(table) if np.all(np.abs(table.values([at])) < _HOTTEST)]


def _without_times(table: Table, places: list[int]) -> list[int]:
    """A first column with no name that only rises is the time."""
    first = table.values(places[:1])[:, 0]
    return places[1:] if len(first) > _FEWEST_TIMES and np.all(np.diff(first) > 0) else places


def _unnamed_imu(table: Table) -> list[int] | None:
    """Of the first two sets of three, the accelerometer is the one that is plainly 1 g long."""
    places = _without_times(table, table.numeric)
    if len(places) not in (6, 9):
        return None
    first, second = places[:3], places[3:6]
    lengths = [np.median(np.linalg.norm(table.values(one), axis=1)) for one in (first, second)]
    is_force = [
        min(abs(length - 1), abs(length / GRAVITY - 1)) < _NEAR_1_G
        and not lacks_gravity(table, one)
        for one, length in zip((first, second), lengths)
    ]
    return (
        None
        if is_force[0] == is_force[1]
        else places
        if is_force[0]
        else second + first + places[6:]
    )


def _imu_columns(table: Table) -> list[int] | None:
    """Of several IMUs the first, whose sensors are those with the most words in common."""
    if not table.names:
        return _unnamed_imu(table)
    found = [best_of(table, sensor) for sensor in SENSORS]
    if not (found[0] and found[1]):
        return None
    words = set(found[1][0].words.split())
    chosen = [
        max(some, key=lambda one: len(words & set(one.words.split()))) for some in found if some
    ]
    return [at for one in chosen for at in one.places] + imu_temperature(table)


def _axes(table: Table, role: str) -> list[list[int]]:
    """The sets of columns that may be the ones for this role."""
    size = 2 if role in ("curve", "plane", "compass") else 3
    vectors = [one for one in vectors_of(table, size) if role != "curve" or len(one.places) == 2]
    sensor = "mag" if role == "compass" else role
    if sensor in SENSORS:
        # Another sensor's columns are listed twice, so that they are never plainly the ones.
        unclaimed = [one for one in vectors if not one.sensor]
        vectors = best_of(table, sensor, size) or unclaimed or 2 * vectors
    return [one.places[:size] for one in vectors]


def _guess(table: Table, role: str) -> list[int] | None:
    columns = table.numeric
    if role == "any":
        return list(columns)
    if role == "imu":
        return _imu_columns(table)
    if role == "channel":  # A table's known values come first as often as not, so only names tell.
        named = matching(table, "^(x|reading)$") + matching(table, "^(y|value)$")
        named = named if table.names else list(columns)
        return named if len(named) == 2 else None
    unnamed, counters = matching(table, r"^$|^unnamed"), matching(table, _COUNTER)
    counters += in_time_units(table)
    data = [at for at in columns if at not in counters]
    if role == "regression":
        response = matching(table, r"^y$") or (columns[-1:] if not table.names else [])
        inputs = [at for at in columns if at not in response + unnamed]
        return inputs + response if len(response) == 1 and inputs else None
    if role == "inputs":
        return matching(table, r"^x\d*$") or (list(columns) if len(columns) == 1 else None)
    if role in ("drift", "measured"):
        measured, reference = matching(table, r"^meas|^reading"), matching(table, r"^ref|^tru")
        inputs = [at for at in data if at not in measured + reference]
        ends, wanted = (measured + reference, 2) if role == "drift" else (measured, 1)
        if len(ends) == wanted and inputs:
            return inputs + ends
        return list(columns) if len(columns) == wanted + 1 and not table.names else None

    sets, extra = _axes(table, role), temperature_of(table) if role in ("accel", "gyro") else []
    if sets:
        return sets[0] + extra if len(sets) == 1 else None
    width = (ROLES[role].widths or (0,))[0]
    if role == "curve":
        named = [at for at in columns if at not in unnamed]
        return list(columns) if len(columns) == 2 else named if len(named) == 2 else None
    data = [at for at in data if at not in matching(table, "temp") + extra]
    if len(data) == width + 1 and not table.names:
        data = _without_times(table, data)
    is_enough = len(data) == width or (role == "compass" and len(data) == 3)
    return data[:width] + extra if is_enough else None


def choose(table: Table, role: str, given: Columns) -> list[int]:
    """The wanted fields' places: `given` by name or number from 1, or else plain from the log."""
    if callable(given):
        return given(table)
    usage = ROLES[role].usage
    if given is None:
        found = _guess(table, role)
        if not found:
            options = "--reading and --value" if role == "channel" else f"--columns {usage}"
            raise LogError(
                f"It is not clear which columns to read: pass {options} with names or "
                f"numbers. Its columns of numbers are:\n{_listing(table)}"
            )
        return found
    found = [
        _named(table, part) for part in (given.split(",") if isinstance(given, str) else given)
    ]
    # An error may depend on the reading itself, so that column may be an input too.
    reading_at = {"drift": len(found) - 2, "measured": len(found) - 1}.get(role)
    others = [place for at, place in enumerate(found) if at != reading_at]
    is_repeated = len(set(others)) < len(others) or (role == "drift" and found[-1] in found[:-1])
    if not ROLES[role].allows(len(found)) or is_repeated:
        raise LogError(f"--columns needs a different column for each of {usage}.")
    return found


def channel_columns(
    columns: Columns, reading: str | int | None, value: str | int | None
) -> Columns:
    """`columns`, or else the `reading` and the `value`."""
    if reading is None and value is None:
        return columns
    if reading is None or value is None or columns is not None:
        raise ValueError("--reading and --value go together, in place of --columns.")
    return [reading, value]


def places_of(table: Table, names: Sequence[str]) -> list[int] | None:
    """The columns of numbers that have just these names, whatever their units; or else None."""
    own = {at: table.name(at) for at in _names(table)}
    found = [
        [at for at in own if own[at] == name] or [at for at in own if bare(own[at]) == bare(name)]
        for name in names
    ]
    return [places[0] for places in found] if all(len(places) == 1 for places in found) else None
