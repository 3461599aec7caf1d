"""What a calibration is for, and how that finds its columns in another log."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import calib
from calib.fits.accumulator import Accumulator
from calib.host import motioncal
from calib.host.columns import ROLES, choose, name_of, numeric, places_of, sensor_of, unit_of
from calib.host.fields import printable
from calib.host.layout import Layout, LogError
from calib.host.samples import Array
from calib.host.source import Source
from calib.results import Result
from calib.state.schema import MAGIC

KEY = "source"
SENSORS = {"mag": "magnetometer", "accel": "accelerometer", "gyro": "gyroscope", "imu": "IMU"}
_MARGIN = 0.05  # Of a column's range: how far past it still counts as inside.
_SAME_UNITS = str.maketrans({"µ": "u", "μ": "u", "°": "deg", "²": "2", "^": None, " ": None})


@dataclass(frozen=True)
class Provenance:
    """`sensor` is "mag", "accel", "gyro", "imu", or None if the log did not say.

    Each of the `columns` has its unit, if that was known, and the `low` and `high` of the values
    that it was fitted on. `fields` is how many the log had on a line.
    """

    sensor: str | None
    columns: list[str]
    units: list[str | None]
    low: list[float | None]
    high: list[float | None]
    fields: int
    file: str | None
    sha256: str | None

    def lines(self) -> list[str]:
        """For a person: plain ASCII, that no comment in Python or C can be ended by."""
        lines = [f"Sensor: {SENSORS.get(self.sensor or '', 'not known')}"]
        if self.file:
            lines += [f"Fitted to: {self.file}", f"SHA-256: {self.sha256}"]
        for name, unit, low, high in zip(self.columns, self.units, self.low, self.high):
            span = "no values" if low is None or high is None else f"from {low:.6g} to {high:.6g}"
            lines.append(f"Column {name}: {span} {unit or ''}".strip())
        texts = (json.dumps(line.replace("µ", "u"))[1:-1] for line in lines)
        return [text.replace("*", "\\x2a").replace("??", "?\\x3f") + "." for text in texts]

    def outside(self, rows: Array, columns: Iterable[int]) -> Array:
        """Whether each row is beyond the range in any of these columns."""
        found = np.zeros(len(rows), dtype=bool)
        for at in columns:
            low, high = self.low[at], self.high[at]
            if low is not None and high is not None:
                margin = _MARGIN * (high - low)
                found |= (rows[:, at] < low - margin) | (rows[:, at] > high + margin)
        return found

    def _own_places(self, layout: Layout, counts: list[int]) -> list[int] | None:
        for count in counts:
            names = self.columns[:count]
            if not layout.names and len(layout.shape) == self.fields:
                places = {name_of(layout, at): at for at in numeric(layout)}
                if all(name in places for name in names):
                    return [places[name] for name in names]
            if found := places_of(layout, names):
                return found
        return None

    def find(self, layout: Layout, role: str, counts: list[int]) -> list[int]:
        """Its own first columns, as many as the first of `counts` that the log has; or else
        those that plainly are its sensor's. Raises `LogError` if there are none.
        """
        what = f"the {SENSORS[self.sensor]} in " if self.sensor else ""
        own = f"This calibration is for {what}{printable(', '.join(self.columns), 200)}."
        by_sensor = {"space": self.sensor, "plane": self.sensor == "mag" and "compass"}.get(role)
        try:
            places = self._own_places(layout, counts)
            places = places or choose(layout, by_sensor or role, None)[: 3 if by_sensor else None]
        except LogError as problem:
            raise LogError(f"{own} {problem}") from None
        for unit, other in zip(self.units, _units(layout, places)):
            if unit and other and unit.translate(_SAME_UNITS) != other.translate(_SAME_UNITS):
                raise LogError(
                    f"{own} It was fitted in {printable(unit)}, and this log is in "
                    f"{printable(other)}: pass --columns {ROLES[role].usage} to use it anyway."
                )
        return places[:2] if role == "plane" else places

    def find_last(self, layout: Layout) -> list[int]:
        """A curve's y."""
        name = self.columns[-1].removeprefix("column ")
        only = numeric(layout) if len(numeric(layout)) == 1 else None
        return places_of(layout, [name]) or only or choose(layout, "inputs", [name])


def _units(layout: Layout, places: list[int]) -> list[str | None]:
    names = [name_of(layout, at) for at in places]
    if motioncal.is_raw(layout):
        return ["counts"] * len(places)
    return list(map(unit_of, names))


def provenance_of(source: Source, role: str, used: Iterable[Array]) -> Provenance:
    """`used` are the rows that the calibration was fitted on."""
    count, layout = len(source.names), source.layout
    low = high = np.full(count, np.nan)
    for chunk in filter(len, used):
        # Column by column is many times faster than along an axis.
        low = np.fmin(low, [np.fmin.reduce(column) for column in chunk.T[:count]])
        high = np.fmax(high, [np.fmax.reduce(column) for column in chunk.T[:count]])
    sensor = role if role in SENSORS else "mag" if role == "compass" else None
    return Provenance(
        sensor or (sensor_of(source.names) if role in ("space", "plane") else None),
        source.names,
        _units(layout, source.places[:count]) if layout else [None] * count,
        [value if np.isfinite(value) else None for value in low.tolist()],
        [value if np.isfinite(value) else None for value in high.tolist()],
        len(layout.shape) if layout else count,
        source.file and printable(source.file, 255),
        source.sha256,
    )


def as_saved(provenance: Provenance) -> dict[str, Any]:
    return {KEY: asdict(provenance)}


def _read(saved: Any) -> Provenance:
    found = Provenance(**{name: saved[name] for name in Provenance.__dataclass_fields__})
    texts, numbers = [*found.units, found.file, found.sha256], [*found.low, *found.high]
    if not (
        found.sensor in (None, *SENSORS)
        and len(found.columns) == len(found.units) == len(found.low) == len(found.high)
        and all(isinstance(name, str) for name in found.columns)
        and all(isinstance(text, str | None) for text in texts)
        and all(isinstance(number, int | float | None) for number in numbers)
    ):
        raise TypeError
    return found


def load_calibration(calibration: Any) -> tuple[Any, Provenance | None]:
    """The result in a calibration file or a saved state, and what it is for, if the file says.

    A result, or what `calibrate` returned, may stand in for the file.
    """
    if hasattr(calibration, "provenance"):
        return calibration.required(), calibration.provenance
    if isinstance(calibration, Result):
        return calibration, None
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
    except (KeyError, TypeError):
        raise calib.StateError(f'{calibration}: Its "{KEY}" is damaged.') from None
