"""What a calibration is for, and how that finds its columns in another log."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Protocol

import numpy as np

import calib
from calib.accumulator import Accumulator
from calib.base import Result
from calib.host.kinds import Array, FilePath, is_path
from calib.host.logs import motioncal
from calib.host.logs.columns import TITLES, choose, places_of, units_read
from calib.host.logs.fields import printable
from calib.host.logs.names import bare, celsius_from, plain_unit, sensor_of
from calib.host.logs.samples import Samples
from calib.host.logs.source import Source
from calib.host.logs.table import LogError, Table
from calib.state import MAGIC

KEY = "source"
SENSORS = TITLES | {"imu": "IMU"}
_MARGIN = 0.05  # Of a column's range: how far past it still counts as inside.


def as_comment(text: str) -> str:
    """Plain ASCII, that no comment in Python or C can be ended by."""
    text = json.dumps(text.replace("µ", "u").replace("°", "deg "))[1:-1]
    return text.replace("*", "\\x2a").replace("??", "?\\x3f") + "."


@dataclass(frozen=True)
class Provenance:
    """`sensor` is "mag", "accel", "gyro", "imu", or None if the log did not say.

    Each of the `columns` has its unit, if that was known, and the `low` and `high` of the values
    that it was fitted on. `fields` is how many the log had on a line. With `is_channel`, the
    columns are a reading and its value; with `is_guessed`, nobody said which was which. A curve
    has the `accuracy` with which it predicted its points.
    """

    sensor: str | None
    columns: list[str]
    units: list[str | None]
    low: list[float | None]
    high: list[float | None]
    fields: int
    file: str | None
    sha256: str | None
    is_channel: bool = False
    is_guessed: bool = False
    accuracy: float | None = None

    def _label(self, at: int) -> str:
        name, unit = self.columns[at], self.units[at]
        return f"{name} ({unit})" if unit and unit not in name else name

    def lines(self) -> list[str]:
        """For a person, in an export's comments."""
        lines = [f"Sensor: {SENSORS[self.sensor]}"] if self.sensor else []
        lines += [f"Fitted to: {self.file}"] if self.file else []
        lines += [f"SHA-256: {self.sha256}"] if self.sha256 else []
        for at, (low, high) in enumerate(zip(self.low, self.high)):
            span = "no values" if low is None or high is None else f"from {low:.6g} to {high:.6g}"
            lines.append(f"Column {self._label(at)}: {span}")
        return lines

    def signature(self) -> str:
        """What a curve takes and gives, as a comment."""
        *inputs, output = map(self._label, range(len(self.columns)))
        return as_comment(f"Takes {', '.join(inputs)}, and gives {output}")

    def outside(self, rows: Array, columns: Iterable[int]) -> Array:
        """Whether each row is beyond the range in any of these columns."""
        found = np.zeros(len(rows), dtype=bool)
        for at in columns:
            low, high = self.low[at], self.high[at]
            if low is not None and high is not None:
                margin = _MARGIN * (high - low)
                found |= (rows[:, at] < low - margin) | (rows[:, at] > high + margin)
        return found

    def _own_places(self, table: Table, counts: list[int]) -> list[int] | None:
        for count in counts:
            names = self.columns[:count]
            if not table.names and table.width == self.fields:
                places = {table.name(at): at for at in table.numeric}
                if all(name in places for name in names):
                    return [places[name] for name in names]
            if found := places_of(table, names):
                return found
        return None

    def find(self, table: Table, role: str, counts: list[int]) -> list[int]:
        """Its own first columns, as many as the first of `counts` that the log has; or else
        those that plainly are its sensor's. Raises `LogError` if there are none.
        """
        what = f"the {SENSORS[self.sensor]} in " if self.sensor else ""
        own = f"This calibration is for {what}{printable(', '.join(self.columns), 200)}."
        by_sensor = {"space": self.sensor, "plane": self.sensor == "mag" and "compass"}.get(role)
        sought = by_sensor or ("channel" if self.is_channel and role == "curve" else role)
        try:
            places = self._own_places(table, counts)
            places = places or choose(table, sought, None)[: 3 if by_sensor else None]
        except LogError as problem:
            raise LogError(f"{own} {problem}") from None
        is_output = table.names and bare(table.name(places[0])) == bare(self.columns[-1])
        if role == "inputs" and is_output:
            raise LogError(f"{own} The log has only what it gives, and not what it takes.")
        # Earlier releases fitted temperatures in the log's own unit, and so must be given those.
        table.converts = not celsius_from(self.columns[-1], self.units[-1])
        for unit, other in zip(self.units, _units(table, places, role)):
            if unit and other and plain_unit(unit) != plain_unit(other):
                raise LogError(
                    f"{own} It was fitted in {printable(unit)}, and this log is in "
                    f"{printable(other)}: pass `columns` to use it anyway."
                )
        return places[:2] if role == "plane" else places

    def find_last(self, table: Table) -> list[int]:
        """A curve's y."""
        name = self.columns[-1].removeprefix("column ")
        only = table.numeric if len(table.numeric) == 1 else None
        return places_of(table, [name]) or only or choose(table, "inputs", [name])


def _units(table: Table, places: list[int], role: str) -> list[str | None]:
    return ["counts"] * len(places) if motioncal.is_raw(table) else units_read(table, places, role)


def provenance_of(
    source: Source, used: Samples | None = None, accuracy: float | None = None
) -> Provenance:
    """`used` are the rows that the calibration was fitted on, unless that was all."""
    count, log, used = len(source.names), source.log, used or source.samples
    low, high = (
        [value if np.isfinite(value) else None for value in ends[:count].tolist()]
        for ends in (used.low, used.high)
    )
    sensor = log.role if log.role in SENSORS else "mag" if log.role == "compass" else None
    sensor = sensor or (sensor_of(source.names) if source.sensors() else None)
    units = _units(log.table, log.columns, log.role)
    file = source.file and printable(source.file, 255)
    is_named = bool(log.table.names) and bare(source.names[-1]) not in ("y", "value")
    kind = log.role == "channel", log.role == "curve" and log.is_guessed and is_named, accuracy
    return Provenance(
        sensor, source.names, units, low, high, log.table.width, file, source.sha256, *kind
    )


def as_saved(provenance: Provenance) -> dict[str, object]:
    return {KEY: asdict(provenance)}


def _read(saved: dict[str, Any]) -> Provenance:
    names = saved.keys() & {one.name for one in fields(Provenance)}
    found = Provenance(**{name: saved[name] for name in names})
    texts = [*found.units, found.file, found.sha256]
    numbers = [*found.low, *found.high, found.accuracy]
    if not (
        found.sensor in (None, *SENSORS)
        and len(found.columns) == len(found.units) == len(found.low) == len(found.high) > 0
        and all(isinstance(name, str) for name in found.columns)
        and all(isinstance(text, str | None) for text in texts)
        and all(isinstance(number, int | float | None) for number in numbers)
    ):
        raise TypeError
    return found


class Calibrated(Protocol):
    """What `calibrate` returns."""

    provenance: Provenance | None
    saved: dict[str, Any]

    def required(self) -> Result: ...


CalibrationLike = FilePath | Result | Calibrated


def load_calibration(calibration: CalibrationLike) -> tuple[Result, Provenance | None]:
    """The result in a calibration file or a saved state, and what it is for, if the file says.

    A result, or what `calibrate` returned, may stand in for the file.
    """
    if isinstance(calibration, Result):
        return calibration, None
    if not is_path(calibration):
        return calibration.required(), calibration.provenance
    try:
        thing = calib.load(calibration)
    except calib.StateError as problem:
        raise calib.StateError(f"{calibration}: {problem}") from None
    if not isinstance(thing, Result):
        result = thing.solve() if isinstance(thing, Accumulator) else thing.result
        if result is None:
            raise calib.FitError("partial", thing.status.message)
        return result, None
    data = Path(calibration).read_bytes()
    saved = None if data.startswith(MAGIC) else json.loads(data).get(KEY)
    try:  # Other keys have always been ignored, so a user's own note may have this one.
        return thing, _read(saved) if isinstance(saved, dict) and "sha256" in saved else None
    except TypeError:
        raise calib.StateError(f'{calibration}: Its "{KEY}" is damaged.') from None
