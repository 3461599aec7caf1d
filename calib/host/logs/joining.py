"""An IMU whose sensors were logged apart, as one table on the gyroscope's times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from calib.host.kinds import Array, Notify
from calib.host.logs.columns import (
    GRAVITY,
    SENSORS,
    TITLES,
    best_of,
    conversion,
    imu_temperature,
    rank,
    units_read,
    vectors_of,
)
from calib.host.logs.fields import printable
from calib.host.logs.names import Vector, gyro_unit_of, is_derived, sensor_in, words_of
from calib.host.logs.table import LogError, Table
from calib.host.logs.times import Clock, clock_of, timeline_of
from calib.host.report import counted

_LONGEST_NOTE = 2000
_LONGEST_GAP = 5  # Of a sensor's periods. Across more, its readings are not known.
_LEAST_OVERLAP = 0.5  # Of the longer of two sensors' spans.
_MOST_REPEATED = 0.1  # Of a part's rows. With more at times that are taken, it is no sequel.
_NEARLY_LONGEST = 0.9  # Of the rows of the longest part.
_WITHOUT_GRAVITY = 0.6  # Of gravity's length.
_SAME_RATE = 2  # Magnetometers within this many times of each other are as fast.


@dataclass
class Stream:
    """One vector of one table."""

    table: Table
    vector: Vector
    clock: Clock

    def __str__(self) -> str:
        return f"{self.table.file} ({', '.join(map(self.table.name, self.vector.places))})"

    @property
    def words(self) -> str:
        return f"{file_words(self.table)} {self.vector.words}"


def file_words(table: Table) -> str:
    return " ".join(words_of(Path(table.file).stem))


def sensor_vectors(table: Table) -> list[Vector]:
    """Where the columns are just x, y and z, the file's name may say whose they are."""
    sensor = sensor_in(file_words(table))
    found = [one._replace(sensor=one.sensor or sensor) for one in vectors_of(table)]
    return [one for one in found if one.sensor and len(table.values(one.places))]


def _is_without(force: Array, gravity: Array) -> bool:
    """Whether an acceleration has gravity taken out. In any unit, the whole would lie along it."""
    if not len(force):
        return False
    sizes = np.linalg.norm(force, axis=1), np.linalg.norm(gravity, axis=1)
    along = np.mean(np.sum(force * gravity, axis=1) / np.maximum(sizes[0] * sizes[1], 1e-300))
    ratio = np.median(sizes[0]) / np.median(sizes[1])
    is_in_g = min(abs(along), ratio * GRAVITY, 1 / (ratio * GRAVITY or 1)) > _WITHOUT_GRAVITY
    return bool(ratio < _WITHOUT_GRAVITY and not is_in_g)


def needs_joining(table: Table) -> bool:
    """Whether its accelerometer and its gyroscope have rows of their own, or gravity is apart."""
    found = [vector.places for sensor in ("accel", "gyro") for vector in best_of(table, sensor)[:1]]
    if len(found) < 2:
        return False
    for gravity in [one for one in vectors_of(table) if "gravity" in one.words][:1]:
        both = table.values(found[0] + gravity.places)
        if _is_without(both[:, :3], both[:, 3:]) and clock_of(table):
            return True
    return 2 * len(table.values(found[0] + found[1])) < min(len(table.values(one)) for one in found)


def _best(streams: Sequence[Stream], sensor: str, beside: Stream | None = None) -> list[Stream]:
    """The likeliest stream of this sensor, and any that carry it on in files named alike.

    Of equals, it is the one whose file is named most like that of the stream `beside` it.
    """

    def order(one: Stream) -> tuple[object, ...]:
        company = {other.vector.sensor for other in streams if other.table is one.table}
        is_alone = not company >= {"accel", "gyro"}
        unlike = set(file_words(one.table).split()) ^ set(file_words((beside or one).table).split())
        is_slow = sensor == "mag" and _SAME_RATE * one.clock.rate < fastest
        nearness = rank(one.table, one.vector, file_words(one.table))
        return *nearness, is_slow, is_alone, len(unlike), -round(one.clock.rate)

    def kind(one: Stream) -> tuple[str, Vector]:
        return re.sub(r"\d+", "", one.table.file), one.vector

    own = [one for one in streams if one.vector.sensor == sensor]
    own = [one for one in own if not is_derived(one.vector.words)]
    fastest = max((one.clock.rate for one in own), default=0)
    best = min(own, key=order, default=None)
    return [one for one in own if best and kind(one) == kind(best)]


class _Reader:
    """Reads each table once, whole. `used` are the files that have gone into a series."""

    def __init__(self, notify: Notify) -> None:
        self._notify, self._frames, self.used = notify, dict[Table, Any](), set[Table]()

    def _rows(self, stream: Stream) -> Array:
        """Rows of the time in seconds and the stream's columns, where all are known, in order."""
        import polars

        table, clock = stream.table, stream.clock
        if table not in self._frames:
            places = {*clock.places, *imu_temperature(table)}
            places |= {at for one in sensor_vectors(table) for at in one.places}
            frames = [one.frame.select(map(str, places)) for one in table.batches(list(places))]
            self._frames[table] = polars.concat(frames)
            for note in table.notes():
                self._notify(f"{table.file}: {note}")
        frame = self._frames[table]
        values = frame.select(map(str, stream.vector.places)).to_numpy()
        offset, factor = conversion(table, stream.vector.places, "gyro") or (0, 1)
        rows = np.column_stack([clock.ticks(frame) * clock.unit, (values + offset) * factor])
        rows = rows[np.isfinite(rows).all(axis=1)]
        return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")])

    def series(self, name: str, parts: Sequence[Stream]) -> Array:
        """The longest part, and those that carry it on. A part at the same times is another
        sensor's, or is from after a restart, which only its owner can tell apart.
        """
        read = [(part, rows) for part in parts if len(rows := self._rows(part))]
        longest = max(len(rows) for _, rows in read)
        found, used = list[Array](), list[Stream]()
        for part, rows in sorted(read, key=lambda one: len(one[1]) < _NEARLY_LONGEST * longest):
            is_new = np.ones(len(rows), dtype=bool)
            for one in found:
                is_new &= (rows[:, 0] < one[0, 0]) | (rows[:, 0] > one[-1, 0])
            if (repeated := int((~is_new).sum())) > _MOST_REPEATED * len(rows):
                repeated = len(rows)
            else:
                found, used = [*found, rows[is_new]], [*used, part]
            if repeated:
                self._notify(f"Not used: {counted(repeated, 'row')} of {part}, at repeated times.")
        self.used.update(part.table for part in parts)
        self._notify(f"The {name} is from {' and '.join(map(str, used))}.")
        rows = np.concatenate(found)
        return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")])


def _resampled(rows: Array, seconds: Array) -> Array:
    """Its columns at these times, with NaN outside it and in its gaps."""
    times = rows[:, 0]
    after = np.searchsorted(times, seconds).clip(1, max(len(times) - 1, 1)) % len(times)
    period = (times[-1] - times[0]) / len(times)
    nearest = np.minimum(np.abs(times[after] - seconds), np.abs(times[after - 1] - seconds))
    is_inside = (times[0] <= seconds) & (seconds <= times[-1])
    is_bridged = is_inside & (times[after] - times[after - 1] < _LONGEST_GAP * period)
    values = [np.interp(seconds, times, column) for column in rows.T[1:]]
    return np.where((nearest <= period / 2) | is_bridged, values, np.nan)


def _check_same_recording(ours: Array, theirs: Array, files: str) -> None:
    """Times may count from each recording's start, and then only their spans tell."""
    shared = min(ours[-1], theirs[-1]) - max(ours[0], theirs[0])
    if shared < _LEAST_OVERLAP * max(np.ptp(ours), np.ptp(theirs)):
        raise LogError(
            f"{files} span {np.ptp(ours):.4g} and {np.ptp(theirs):.4g} s, and share "
            f"{max(shared, 0):.4g} s: they may be from two recordings, or on two clocks. Name the "
            "files of one."
        )


def _streams(tables: Sequence[Table]) -> list[Stream]:
    """Those of the sensors; and of temperatures, as a sensor named "temperature"."""
    found = []
    for table in tables:
        vectors = sensor_vectors(table)
        for at in imu_temperature(table):
            unit = units_read(table, [at], "gyro")[0] or ""
            vectors.append(Vector([at], "", unit, "temperature"))
        if vectors and (clock := (clock_of if sensor_vectors(table) else timeline_of)(table)):
            found += [Stream(table, vector, clock) for vector in vectors]
    return found


def _thermometer(streams: Sequence[Stream], gyros: Sequence[Stream]) -> list[Stream]:
    """The gyroscope's own; or else one in a file that is named for it, and so is no barometer's."""
    found = [one for one in streams if one.vector.sensor == "temperature"]
    own = [one for one in found if any(one.table is gyro.table for gyro in gyros)]
    return own or _best([one for one in found if "temp" in file_words(one.table)], "temperature")


def _named(sensor: str, first: Stream, columns: Array) -> dict[str, Array]:
    unit = first.vector.unit
    if sensor == "gyro" and not unit:
        stated = gyro_unit_of(first.table.name(first.vector.places[0]))
        unit = stated if isinstance(stated, str) else ""
    names = [sensor] if len(columns) == 1 else [f"{sensor} {axis}" for axis in "xyz"]
    return {f"{name} ({unit})" if unit else name: column for name, column in zip(names, columns)}


def _on_one_clock(streams: list[Stream], reader: _Reader, notify: Notify) -> Table:
    import polars

    from calib.host.logs.typed import memory_table

    gyros = _best(streams, "gyro")
    for stream in streams if gyros else ():  # One logger has one unit, which the gyroscope shows.
        names = {one.table.name(one.clock.place) for one in (stream, gyros[0])}
        if stream.clock.is_guessed and (gyros[0].clock.is_guessed or len(names) == 1):
            stream.clock = replace(stream.clock, unit=gyros[0].clock.unit)
    parts = {sensor: _best(streams, sensor, gyros[0] if gyros else None) for sensor in SENSORS}
    for sensor in SENSORS[:2]:
        if not parts[sensor]:
            raise LogError(
                f"No file has the {TITLES[sensor]}'s x, y and z with a column of times. A sensor "
                "is known by its columns' names or units, or by its file's name."
            )
    gyro, parts["temperature"] = parts["gyro"][0], _thermometer(streams, parts["gyro"])
    series = {one: reader.series(TITLES.get(one, one), own) for one, own in parts.items() if own}
    seconds = series["gyro"][:, 0]
    for sensor in series.keys() & {"accel", "mag"}:
        files = f"{parts[sensor][0].table.file} and {gyro.table.file}"
        _check_same_recording(series[sensor][:, 0], seconds, files)
    columns = {name: _resampled(rows, seconds) for name, rows in series.items()}
    columns["gyro"] = series["gyro"].T[1:]
    # Phones log the acceleration less gravity, and gravity apart.
    for one in [one for one in streams if "gravity" in one.words and one.vector.places[1:]][:1]:
        both = [its.table.values(its.vector.places) for its in (parts["accel"][0], one)]
        if _is_without(*(rows[: min(map(len, both))] for rows in both)):
            columns["accel"] += _resampled(reader.series("gravity", [one]), seconds)
    frame = {"time (s)": seconds}
    for sensor, values in columns.items():
        frame |= _named(sensor, parts[sensor][0], values)
    if not (is_whole := np.isfinite(columns["accel"].sum(axis=0))).all():
        notify(f"Not used: {counted(int((~is_whole).sum()), 'row')} with no acceleration near.")
    table = memory_table(polars.DataFrame(frame).filter(is_whole))
    table.described = "joined by time"
    return table


def joined(tables: Sequence[Table], notify: Notify) -> Table:
    """Raises `LogError` unless they have an accelerometer and a gyroscope at the same times."""
    reader, streams = _Reader(notify), _streams(tables)
    useful = [one for one in tables if sensor_vectors(one) or "temp" in file_words(one)]
    table = useful[0] if len(useful) == 1 else None
    if table and best_of(table, "accel") and best_of(table, "gyro") and not needs_joining(table):
        notify(f"All the sensors are in {table.file}.")
        reader.used.add(table)
    else:
        table = _on_one_clock(streams, reader, notify)
    if others := [one.file for one in tables if one not in reader.used]:
        notify(f"Not used: {printable(', '.join(others), _LONGEST_NOTE)}.")
    return table
