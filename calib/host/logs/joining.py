"""An IMU whose sensors were logged apart, as one table on the gyroscope's times."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars

from calib.host.kinds import Array, Notify
from calib.host.logs.columns import SENSORS, TITLES, imu_temperature, rank, vectors_of
from calib.host.logs.fields import printable
from calib.host.logs.names import Vector, gyro_unit_of, is_derived, sensor_in, words_of
from calib.host.logs.table import LogError, Table
from calib.host.logs.times import Clock, clock_of
from calib.host.logs.typed import memory_table

_LONGEST_NOTE = 300
_LONGEST_GAP = 5  # Of a sensor's periods. Across more, its readings are not known.
_LEAST_OVERLAP = 0.5  # Of the longer of two sensors' spans.
_WITHOUT_GRAVITY = 0.6  # Of gravity's length.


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

    def size(self) -> float:
        return float(np.median(np.linalg.norm(self.table.values(self.vector.places), axis=1)))


def file_words(table: Table) -> str:
    return " ".join(words_of(Path(table.file).stem))


def sensor_vectors(table: Table) -> list[Vector]:
    """Where the columns are just x, y and z, the file's name may say whose they are."""
    found = [
        one._replace(sensor=one.sensor or sensor_in(file_words(table))) for one in vectors_of(table)
    ]
    return [one for one in found if one.sensor and len(table.values(one.places))]


def _best(streams: Sequence[Stream], sensor: str, beside: Stream | None = None) -> list[Stream]:
    """The likeliest stream of this sensor, and any that carry it on in files named alike.

    Of equals, it is the one whose file is named most like that of the stream `beside` it.
    """

    def order(one: Stream) -> tuple[object, ...]:
        company = {other.vector.sensor for other in streams if other.table is one.table}
        is_alone = not company >= {"accel", "gyro"}
        unlike = set(file_words(one.table).split()) ^ set(file_words((beside or one).table).split())
        return (
            *rank(one.table, one.vector, file_words(one.table)),
            is_alone,
            len(unlike),
            -round(one.clock.rate),
        )

    def kind(one: Stream) -> tuple[str, Vector]:
        return re.sub(r"\d+", "", one.table.file), one.vector

    own = [
        one for one in streams if one.vector.sensor == sensor and not is_derived(one.vector.words)
    ]
    best = min(own, key=order, default=None)
    return [one for one in own if best and kind(one) == kind(best)]


class _Reader:
    """Reads each table once, whole."""

    def __init__(self, notify: Notify) -> None:
        self._notify, self._frames = notify, dict[Table, polars.DataFrame]()

    def has_read(self, table: Table) -> bool:
        return table in self._frames

    def _frame(self, table: Table, clock: Clock) -> polars.DataFrame:
        if table not in self._frames:
            places = {clock.place, *imu_temperature(table)}
            places |= {at for one in sensor_vectors(table) for at in one.places}
            frames = [one.frame.select(map(str, places)) for one in table.batches(list(places))]
            self._frames[table] = polars.concat(frames)
            for note in table.notes():
                self._notify(f"{table.file}: {note}")
        return self._frames[table]

    def rows(self, stream: Stream, places: Sequence[int]) -> Array:
        """Rows of the time in seconds and these columns, where all are known, in order."""
        frame, clock = self._frame(stream.table, stream.clock), stream.clock
        seconds = clock.seconds(frame[str(clock.place)])
        rows = np.column_stack([seconds, frame.select(map(str, places)).to_numpy()])
        rows = rows[np.isfinite(rows).all(axis=1)]
        return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")])

    def series(self, parts: Sequence[Stream]) -> Array:
        """Parts that overlap in time are other sensors of one kind, and only the first is used."""
        found = [self.rows(parts[0], parts[0].vector.places)]
        used = [parts[0]]
        for part in parts[1:]:
            rows = self.rows(part, part.vector.places)
            if all(rows[0, 0] > one[-1, 0] or rows[-1, 0] < one[0, 0] for one in found):
                found, used = [*found, rows], [*used, part]
        name = "gravity" if "gravity" in parts[0].words else TITLES[parts[0].vector.sensor]
        self._notify(f"The {name} is from {' and '.join(map(str, used))}.")
        return np.concatenate(sorted(found, key=lambda rows: rows[0, 0]))


def _resampled(rows: Array, seconds: Array) -> Array:
    """Its columns at these times, with NaN outside it and in its gaps."""
    times = rows[:, 0]
    after = np.searchsorted(times, seconds).clip(1, max(len(times) - 1, 1)) % len(times)
    period = (times[-1] - times[0]) / len(times)
    nearest = np.minimum(np.abs(times[after] - seconds), np.abs(times[after - 1] - seconds))
    is_inside = (times[0] <= seconds) & (seconds <= times[-1])
    is_known = (nearest <= period / 2) | (
        is_inside & (times[after] - times[after - 1] < _LONGEST_GAP * period)
    )
    return np.array(
        [np.where(is_known, np.interp(seconds, times, one), np.nan) for one in rows.T[1:]]
    )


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
    found = []
    for table in tables:
        vectors = sensor_vectors(table)
        if vectors and (clock := clock_of(table)):
            found += [Stream(table, vector, clock) for vector in vectors]
    return found


def joined(tables: Sequence[Table], notify: Notify) -> Table:
    """Raises `LogError` unless they have an accelerometer and a gyroscope at the same times."""
    streams = _streams(tables)
    gyros = _best(streams, "gyro")
    parts = {sensor: _best(streams, sensor, gyros[0] if gyros else None) for sensor in SENSORS}
    for sensor in SENSORS[:2]:
        if not parts[sensor]:
            raise LogError(
                f"No file has the {TITLES[sensor]}'s x, y and z "
                "with a column of times. A sensor is known by its columns' names or units, or by "
                "its file's name."
            )
    gyro, reader = parts["gyro"][0], _Reader(notify)
    for stream in streams:  # One logger has one unit, which the fastest stream shows best.
        if stream.clock.is_guessed and gyro.clock.is_guessed:
            stream.clock = replace(stream.clock, unit=gyro.clock.unit)
    rates = reader.series(parts["gyro"])
    seconds, columns = rates[:, 0], {"gyro": rates.T[1:]}
    for sensor in ("accel", "mag"):
        if parts[sensor]:
            rows = reader.series(parts[sensor])
            _check_same_recording(
                rows[:, 0], seconds, f"{parts[sensor][0].table.file} and {gyro.table.file}"
            )
            columns[sensor] = _resampled(rows, seconds)
    # Phones log the acceleration less gravity, and gravity apart.
    for one in [one for one in streams if "gravity" in one.words][:1]:
        if parts["accel"][0].size() < _WITHOUT_GRAVITY * one.size():
            columns["accel"] = columns["accel"] + _resampled(reader.series([one]), seconds)
    if others := sorted({one.table.file for one in streams if not reader.has_read(one.table)}):
        notify(f"Not used: {printable(', '.join(others), _LONGEST_NOTE)}.")
    frame = {"time (s)": seconds}
    for sensor in filter(columns.__contains__, SENSORS):
        first = parts[sensor][0]
        unit = first.vector.unit
        if sensor == "gyro" and not unit:
            stated = gyro_unit_of(first.table.name(first.vector.places[0]))
            unit = stated if isinstance(stated, str) else ""
        frame |= {
            f"{sensor} {axis}" + f" ({unit})" * bool(unit): one
            for axis, one in zip("xyz", columns[sensor])
        }
    if warmth := imu_temperature(gyro.table):
        frame["temperature"] = _resampled(reader.rows(gyro, warmth), seconds)[0]
    table = memory_table(polars.DataFrame(frame).filter(np.isfinite(columns["accel"].sum(axis=0))))
    table.described = "joined by time"
    return table
