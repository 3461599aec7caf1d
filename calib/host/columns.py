"""Which of a log's columns a job needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from calib.host.fields import printable
from calib.host.layout import Layout, LogError

# Names, field numbers from 1, or a function that finds their places.
Columns = str | Sequence[str | int] | Callable[[Layout], list[int]] | None


class Role(NamedTuple):
    """What a job reads: its columns as `--columns` takes them, and how many there may be."""

    usage: str
    widths: tuple[int, ...] | None  # None for any number,
    least: int = 1  # from this many.
    needed: int | None = None  # The columns after this many may be empty, and are then NaN.


ROLES = {
    "curve": Role("x,y", (2,)),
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
_SENSORS = {"mag": r"mag|compass|^[mb]$", "accel": r"acc|^a$|^gf$", "gyro": r"gyr|^[gw]$"}
_COUNTER = r"^(?:|t|n|i|#|no|id|ms|us|ts)$|time|stamp|index|second|sample|millis|micros"
_COUNTER += r"|nanos|epoch|unix|unnamed|^t_?[mun]s$"
_AXIS = (r"(?<![a-z])([xyz])(?![a-z])", r"([xyz])$", r"^([xyz])")


def _bare(name: str) -> str:
    """A name in lower case, without its unit."""
    return re.sub(r"[(\[].*?[)\]]", "", name).strip().lower()


def _listing(layout: Layout) -> str:
    lines = []
    for index in numeric(layout)[:40]:
        name = printable(layout.names[index]) if layout.names else ""
        values = ", ".join(f"{value:g}" for value in layout.values(index)[:3])
        lines.append(f"  {index + 1:>2}  {name + '  ' if name else ''}({values}, ...)")
    return "\n".join(lines)


def numeric(layout: Layout) -> list[int]:
    return [index for index in range(len(layout.shape)) if layout.shape[index] is not None]


def name_of(layout: Layout, index: int) -> str:
    return (
        printable(layout.names[index])
        if layout.names and layout.names[index]
        else f"column {index + 1}"
    )


def _named(layout: Layout, given: str | int) -> int:
    text = str(given).strip()
    if text.isascii() and text.isdigit():
        found = [int(text) - 1]
    else:
        found = [index for index, name in enumerate(layout.names) if name == text]
        found = found or [
            index
            for index, name in enumerate(layout.names)
            if text.lower() in (name.lower(), _bare(name))
        ]
    if len(found) == 1 and found[0] in numeric(layout):
        return found[0]
    problem = "names several columns" if len(found) > 1 else "is not a column of numbers"
    raise LogError(
        f"{printable(text)!r} {problem}. The columns, counted from 1, are:\n{_listing(layout)}"
    )


def _axis_and_rest(name: str) -> tuple[str, str]:
    """The x, y or z in a name, and what is left of it; both are empty if it has none."""
    name = _bare(name)
    found = next(filter(None, (re.search(pattern, name) for pattern in _AXIS)), None)
    if not found:
        return "", ""
    return found[1], (name[: found.start()] + name[found.end() :]).strip(" _.-")


def _named_sets(layout: Layout, role: str) -> dict[str, list[int]]:
    """Each set of columns named as the x, y and perhaps z of one thing, by the rest of the name."""
    groups: dict[str, dict[str, list[int]]] = {}
    for index in numeric(layout) if layout.names else ():
        axis, rest = _axis_and_rest(layout.names[index])
        if axis:
            groups.setdefault(rest, {}).setdefault(axis, []).append(index)
    wanted = "xy" if role in ("curve", "plane", "compass") else "xyz"
    return {
        rest: [group[axis][0] for axis in wanted]
        for rest, group in groups.items()
        if all(len(group.get(axis, ())) == 1 for axis in wanted)
        and not (role == "curve" and "z" in group)
    }


def _sensor_sets(layout: Layout, sensor: str) -> list[list[int]]:
    sets = _named_sets(layout, sensor)
    return [columns for rest, columns in sets.items() if re.search(_SENSORS[sensor], rest)]


def _imu_columns(layout: Layout) -> list[int] | None:
    accel, gyro, mag = (_sensor_sets(layout, sensor) for sensor in ("accel", "gyro", "mag"))
    if len(accel) != 1 or len(gyro) != 1 or len(mag) > 1:
        return None
    temperature = matching(layout, r"temp")
    return accel[0] + gyro[0] + (mag[0] if mag else []) + temperature * (len(temperature) == 1)


def _axes(layout: Layout, role: str) -> list[list[int]]:
    """The sets of columns that may be the ones for this role."""
    sets = _named_sets(layout, role)
    sensor = _SENSORS.get("mag" if role == "compass" else role)
    if not sensor:
        return list(sets.values())
    own = [columns for rest, columns in sets.items() if re.search(sensor, rest)]
    unclaimed = [
        columns
        for rest, columns in sets.items()
        if not re.search("|".join(_SENSORS.values()), rest)
    ]
    # Another sensor's columns are listed twice, so that they are never plainly the ones.
    return own or unclaimed or 2 * list(sets.values())


def matching(layout: Layout, pattern: str) -> list[int]:
    return [
        index
        for index in numeric(layout)
        if layout.names and re.search(pattern, _bare(layout.names[index]))
    ]


def in_time_units(layout: Layout) -> list[int]:
    """Columns such as `now[ms]`, whatever they are called."""
    return [
        index
        for index in numeric(layout)
        if layout.names and re.search(r"[(\[]([mnuµ]?s|sec)[)\]]", layout.names[index].lower())
    ]


def _guess(layout: Layout, role: str) -> list[int] | None:
    columns = numeric(layout)
    unnamed, counters = matching(layout, r"^$|^unnamed"), matching(layout, _COUNTER)
    data = [index for index in columns if index not in counters + in_time_units(layout)]
    if role == "any":
        return columns
    if role == "imu":
        return _imu_columns(layout)
    if role == "regression":
        response = matching(layout, r"^y$") or (columns[-1:] if not layout.names else [])
        inputs = [index for index in columns if index not in response + unnamed]
        return inputs + response if len(response) == 1 and inputs else None
    if role == "inputs":
        return matching(layout, r"^x\d*$") or (columns if len(columns) == 1 else None)
    if role in ("drift", "measured"):
        measured, reference = matching(layout, r"^meas|^reading"), matching(layout, r"^ref|^tru")
        inputs = [index for index in data if index not in measured + reference]
        ends, wanted = (measured + reference, 2) if role == "drift" else (measured, 1)
        if len(ends) == wanted and inputs:
            return inputs + ends
        return columns if len(columns) == wanted + 1 and not layout.names else None

    sets, temperature = _axes(layout, role), matching(layout, r"temp")
    extra = temperature if role in ("accel", "gyro") and len(temperature) == 1 else []
    if sets:
        return sets[0] + extra if len(sets) == 1 else None
    width = (ROLES[role].widths or (0,))[0]
    if role == "curve":
        named = [index for index in columns if index not in unnamed]
        return columns if len(columns) == 2 else named if len(named) == 2 else None
    data = [index for index in data if index not in temperature]
    if len(data) == width + 1 and not layout.names:
        first = layout.values(data[0])
        if len(first) > 10 and all(a < b for a, b in pairwise(first)):
            data = data[1:]  # A column that only rises is the time.
    return (
        data[:width] + extra
        if len(data) == width or (role == "compass" and len(data) == 3)
        else None
    )


def choose(layout: Layout, role: str, given: Columns) -> list[int]:
    """The wanted fields' places: `given` by name or number from 1, or else plain from the log."""
    if callable(given):
        return given(layout)
    usage, widths, least, _ = ROLES[role]
    if given is None:
        found = _guess(layout, role)
        if found is None:
            raise LogError(
                f"It is not clear which columns to read: pass --columns {usage} with names or "
                f"numbers. Its columns of numbers are:\n{_listing(layout)}"
            )
        return found
    found = [
        _named(layout, part) for part in (given.split(",") if isinstance(given, str) else given)
    ]
    if len(found) not in (widths or range(least, len(found) + 1)) or len(set(found)) < len(found):
        raise LogError(f"--columns needs a different column for each of {usage}.")
    return found


def sensor_of(names: Sequence[str]) -> str | None:
    """ "mag", "accel" or "gyro", if these columns are named as the axes of one such sensor."""
    rests = {_axis_and_rest(name)[1] for name in names[:3]}
    sensors = [
        one for one, pattern in _SENSORS.items() if all(re.search(pattern, rest) for rest in rests)
    ]
    return sensors[0] if rests and len(sensors) == 1 else None


def unit_of(name: str) -> str | None:
    """As in `mx (uT)` or `ax_mg`."""
    found = re.search(r"[(\[](.+?)[)\]]|_(m?g|[uµnm]T|dps|gauss|counts)$", name)
    return (found[1] or found[2]).strip() if found else None


def places_of(layout: Layout, names: Sequence[str]) -> list[int] | None:
    """The columns of numbers that have just these names, whatever their units; or else None."""
    found = [
        [at for at in numeric(layout) if layout.names and _bare(name_of(layout, at)) == _bare(name)]
        for name in names
    ]
    return [places[0] for places in found] if all(len(places) == 1 for places in found) else None
