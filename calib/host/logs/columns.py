"""Which of a table's columns a job needs."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from calib.host.logs.fields import printable
from calib.host.logs.names import (
    Vector,
    bare,
    celsius_from,
    is_derived,
    plain_unit,
    unit_of,
    vectors_in,
)
from calib.host.logs.table import LogError, Table

# Names, field numbers from 1, or a function that finds their places.
Columns = str | Sequence[str | int] | Callable[[Table], list[int]] | None


class Role(NamedTuple):
    """What a job reads: its columns as `columns` takes them, and how many there may be."""

    usage: str
    widths: tuple[int, ...] | None  # None for any number,
    least: int = 1  # from this many.
    needed: int | None = None  # The columns after this many may be empty, and are then NaN.
    axes: int = 0  # Of each sensor. One more column is a temperature.

    def allows(self, width: int) -> bool:
        return width in self.widths if self.widths else width >= self.least

    def sensors(self, width: int) -> list[slice]:
        """The columns of each. A curve has none."""
        starts = range(0, width - self.axes + 1, self.axes) if self.axes else ()
        return [slice(start, start + self.axes) for start in starts]


ROLES = {
    "curve": Role("x,y", (2,)),
    "channel": Role("reading,value", (2,)),
    "regression": Role("x1,x2,...,y", None, 2),
    "plane": Role("x,y", (2,), axes=2),
    "space": Role("x,y,z", (3,), axes=3),
    "mag": Role("x,y,z", (3,), axes=3),
    "compass": Role("x,y", (2, 3), axes=2),
    "accel": Role("x,y,z[,temperature]", (3, 4), needed=3, axes=3),
    "gyro": Role("x,y,z[,temperature]", (3, 4), needed=3, axes=3),
    "imu": Role("ax,ay,az,gx,gy,gz[,mx,my,mz][,temperature]", (6, 7, 9, 10), needed=6, axes=3),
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
_INSTANCE = r"^(i|id|(imu|sensor|device|node)?[ _]?(instance|id|index|address)|imu|sensor|device)$"
_MOST_INSTANCES = 8
_UNEVEN = 0.4  # The quartiles of gravity's length are closer than this share of it.


def _listing(table: Table) -> str:
    lines = []
    for at in table.numeric[:_MOST_LISTED]:
        values = ", ".join(f"{value:g}" for value in table.values([at])[:3, 0])
        name = table.name(at) + "  " if table.names else ""
        lines.append(f"  {at + 1:>2}  {name}({values}, ...)")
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
    raise LogError(f"{printable(text)!r} {problem}. Those, counted from 1, are:\n{_listing(table)}")


def _names(table: Table) -> dict[int, str]:
    return {at: table.names[at] for at in table.numeric} if table.names else {}


def matching(table: Table, pattern: str) -> list[int]:
    return [at for at, name in _names(table).items() if re.search(pattern, bare(name))]


def unit_at(table: Table, place: int) -> str | None:
    return unit_of(table.name(place)) or "".join(table.units[place:][:1]) or None


def conversion(table: Table, places: list[int], role: str) -> tuple[float, float] | None:
    """That of a sensor's temperature to °C, if the last of these columns is one, and needs it."""
    is_temperature = ROLES[role].axes == 3 and len(places) % 3 and table.converts
    last = places[-1]
    return celsius_from(table.name(last), unit_at(table, last)) if is_temperature else None


def units_read(table: Table, places: list[int], role: str) -> list[str | None]:
    units = [unit_at(table, at) for at in places]
    return [*units[:-1], "°C"] if conversion(table, places, role) else units


def check_one_sensor(table: Table) -> None:
    """Rows that take turns between several sensors would be averaged into none of them."""
    for at in matching(table, _INSTANCE):
        ids = table.values([at])[:, 0]
        count = len(np.unique(ids))
        if 1 < count <= min(_MOST_INSTANCES, len(ids) / 4) and np.mean(np.diff(ids) != 0) > 1 / 3:
            raise LogError(
                f"Its times repeat, since its rows take turns between {count} sensors, as the "
                f"column {table.name(at)} says: give the rows of one."
            )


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
    found = matching(table, "temp") or in_units(table, "deg_?[cf]|celsius|fahrenheit")
    found = found or [at for at in matching(table, "^t$") if at in in_units(table, "deg")]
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
    own = [one for one in vectors_of(table, size) if one.sensor == sensor]
    own = [one for one in own if not is_derived(one.words)]
    ranks = [rank(table, one) for one in own] if len(own) > 1 else [()] * len(own)
    return [one for one, its in zip(own, ranks) if its == min(ranks)]


def imu_temperature(table: Table) -> list[int]:
    """As `temperature_of`, unless it is plainly in no unit of temperature, but in counts."""
    found = temperature_of(table)
    is_scaled = found and celsius_from(table.name(found[0]), unit_at(table, found[0]))
    return found if is_scaled or (found and np.all(np.abs(table.values(found)) < _HOTTEST)) else []


def _without_times(table: Table, places: list[int]) -> list[int]:
    """A first column with no name that only rises is the time."""
    first = table.values(places[:1])[:, 0]
    return places[1:] if len(first) > _FEWEST_TIMES and np.all(np.diff(first) > 0) else places


def _reads_1_g(table: Table, places: list[int]) -> bool:
    length = np.median(np.linalg.norm(table.values(places), axis=1))
    is_near = min(abs(length - 1), abs(length / GRAVITY - 1)) < _NEAR_1_G
    return bool(is_near) and not lacks_gravity(table, places)


def _unnamed_imu(table: Table) -> list[int] | None:
    """Of the first two sets of three, the accelerometer is the one that is plainly 1 g long."""
    places = _without_times(table, table.numeric)
    if len(places) not in (6, 9):
        return None
    first, second = places[:3], places[3:6]
    if _reads_1_g(table, first) == _reads_1_g(table, second):
        return None
    return places if _reads_1_g(table, first) else second + first + places[6:]


def _imu(table: Table, role: str) -> list[int] | None:
    """Of several IMUs the first, whose sensors are those with the most words in common."""
    if not table.names:
        return _unnamed_imu(table)
    found = [best_of(table, sensor) for sensor in SENSORS]
    if not (found[0] and found[1]):
        return None
    words = set(found[1][0].words.split())
    shared = [[len(words & set(one.words.split())) for one in some] for some in found]
    chosen = [some[counts.index(max(counts))] for some, counts in zip(found, shared) if some]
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


def _data(table: Table) -> list[int]:
    """The columns of numbers that are no times or counters."""
    counters = matching(table, _COUNTER) + in_time_units(table)
    return [at for at in table.numeric if at not in counters]


def _named_ones(table: Table) -> list[int]:
    """Without the index that pandas writes, which has no name."""
    return [at for at in table.numeric if at not in matching(table, r"^$|^unnamed")]


def _channel(table: Table, role: str) -> list[int] | None:
    """A table's known values come first as often as not, so only names tell."""
    found = matching(table, "^(x|reading)$") + matching(table, "^(y|value)$")
    found = found if table.names else table.numeric
    return found if len(found) == 2 else None


def _curve(table: Table, role: str) -> list[int] | None:
    if sets := _axes(table, role):
        return sets[0] if len(sets) == 1 else None
    return next((one for one in (table.numeric, _named_ones(table)) if len(one) == 2), None)


def _regression(table: Table, role: str) -> list[int] | None:
    response = matching(table, r"^y$") if table.names else table.numeric[-1:]
    inputs = [at for at in _named_ones(table) if at not in response]
    return inputs + response if len(response) == 1 and inputs else None


def _inputs(table: Table, role: str) -> list[int] | None:
    return matching(table, r"^x\d*$") or (table.numeric if len(table.numeric) == 1 else None)


def _drift(table: Table, role: str) -> list[int] | None:
    """The inputs and the reading; and then the reference, unless it is only to be corrected."""
    measured, reference = matching(table, r"^meas|^reading"), matching(table, r"^ref|^tru")
    inputs = [at for at in _data(table) if at not in measured + reference]
    ends, wanted = (measured + reference, 2) if role == "drift" else (measured, 1)
    if len(ends) == wanted and inputs:
        return inputs + ends
    return table.numeric if len(table.numeric) == wanted + 1 and not table.names else None


def _sensor(table: Table, role: str) -> list[int] | None:
    """Axes that are named as such; or else the only columns that can be."""
    temperature, axes = temperature_of(table) if ROLES[role].needed else [], ROLES[role].axes
    if sets := _axes(table, role):
        return sets[0] + temperature if len(sets) == 1 else None
    data = [at for at in _data(table) if at not in matching(table, "temp") + temperature]
    if len(data) == axes + 1 and not table.names:
        data = _without_times(table, data)
    is_enough = len(data) == axes or (role == "compass" and len(data) == 3)
    return data[:axes] + temperature if is_enough else None


# How to find the columns of each role that is not one sensor's.
_GUESSES: dict[str, Callable[[Table, str], list[int] | None]] = {
    "curve": _curve,
    "channel": _channel,
    "regression": _regression,
    "inputs": _inputs,
    "drift": _drift,
    "measured": _drift,
    "imu": _imu,
    "any": lambda table, _: table.numeric,
}


def choose(table: Table, role: str, given: Columns) -> list[int]:
    """The wanted fields' places: `given` by name or number from 1, or else plain from the log."""
    if callable(given):
        return given(table)
    usage = ROLES[role].usage
    if given is None:
        found = _GUESSES.get(role, _sensor)(table, role)
        if not found:
            options = "`reading` and `value`" if role == "channel" else f"`columns` {usage}"
            raise LogError(
                f"It is not clear which columns to read: pass {options} with names or "
                f"numbers. Its columns of numbers are:\n{_listing(table)}"
            )
        return list(found)
    found = [_named(table, one) for one in (given.split(",") if isinstance(given, str) else given)]
    # An error may depend on the reading itself, so that column may be an input too.
    reading_at = {"drift": len(found) - 2, "measured": len(found) - 1}.get(role)
    others = [place for at, place in enumerate(found) if at != reading_at]
    is_repeated = len(set(others)) < len(others) or (role == "drift" and found[-1] in found[:-1])
    if not ROLES[role].allows(len(found)) or is_repeated:
        raise LogError(f"`columns` needs a different column for each of {usage}.")
    return found


def channel_columns(
    columns: Columns, reading: str | int | None, value: str | int | None
) -> Columns:
    """`columns`, or else the `reading` and the `value`."""
    if reading is None and value is None:
        return columns
    if reading is None or value is None or columns is not None:
        raise ValueError("`reading` and `value` go together, in place of `columns`.")
    return [reading, value]


def places_of(table: Table, names: Sequence[str]) -> list[int] | None:
    """The columns of numbers that have just these names, whatever their units; or else None."""
    own = {at: table.name(at) for at in _names(table)}
    found = [
        [at for at in own if own[at] == name] or [at for at in own if bare(own[at]) == bare(name)]
        for name in names
    ]
    return [places[0] for places in found] if all(len(places) == 1 for places in found) else None
