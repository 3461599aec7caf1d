"""A calibration as Adafruit's `sensor_calib.json`."""

import json
import math
from typing import Any

from calib.host.logs.columns import GRAVITY
from calib.host.models import model_for
from calib.host.provenance import Provenance

Entries = dict[str, float | list[float]]

# Each unit's sensor, and its size in Adafruit's units: µT, m/s² and rad/s.
UNITS = {
    "uT": ("mag", 1.0), "nT": ("mag", 1e-3), "gauss": ("mag", 100.0), "mG": ("mag", 0.1),
    "g": ("accel", GRAVITY), "m/s2": ("accel", 1.0),
    "rad/s": ("gyro", 1.0), "deg/s": ("gyro", math.pi / 180),
}  # fmt: skip
# A radius outside these is in another unit. The Earth's field is 22 to 67 µT; a gain may be off.
_PLAUSIBLE_RADII = {"mag": (15, 90), "accel": (7, 13)}
# The sensors that a calibration may be for, by what it reads from a log.
_SENSORS = {"space": ("mag", "accel"), "accel": ("accel",), "gyro": ("gyro",)}
_NEUTRAL = {
    "mag_hardiron": [0, 0, 0],
    "mag_softiron": [1, 0, 0, 0, 1, 0, 0, 0, 1],
    "mag_field": 0,
    "gyro_zerorate": [0, 0, 0],
    "accel_zerog": [0, 0, 0],
}


def _short(value: float) -> float:
    """Its reader has a buffer of 512 bytes."""
    return float(f"{value:.7g}")


def _entries(sensor: str, result: Any, factor: float) -> Entries:
    if sensor == "gyro":
        return {"gyro_zerorate": [_short(value * factor) for value in result.bias]}
    offset = [_short(value * factor) for value in result.center]
    if sensor == "accel":
        return {"accel_zerog": offset}
    matrix = [_short(value) for row in result.matrix for value in row]
    field = result.radius * factor
    return {"mag_hardiron": offset, "mag_softiron": matrix, "mag_field": _short(field)}


def _in_unit(result: Any, sensors: tuple[str, ...], unit: str, scale: float) -> Entries:
    sensor, factor = UNITS.get(unit, ("", 0))
    low, high = _PLAUSIBLE_RADII.get(sensor, (0, 0))
    if sensor not in sensors or (high and not low < result.radius * factor * scale < high):
        choices = ", ".join(name for name, (other, _) in UNITS.items() if other in sensors)
        raise ValueError(
            f"These readings are not in {unit}: pass `unit` ({choices}), "
            "and for raw counts `scale` with the size of one count."
        )
    return _entries(sensor, result, factor * scale)


def _whole_imu(result: Any, parts: dict[str, Any], unit: str, scale: float) -> Entries:
    """An IMU knows its other two units, so the one given is the magnetometer's."""
    entries = _in_unit(parts["mag"], ("mag",), unit, scale) if result.mag else {}
    if result.gyro:
        if not result.gyro_unit:
            raise ValueError("The gyroscope's unit is not known: calibrate again with `gyro_unit`.")
        entries |= _entries("gyro", result.gyro, result.gyro_unit * UNITS["deg/s"][1])
    if result.accel:
        entries |= _entries("accel", result.accel, UNITS["g"][1] / result.accel.radius)
    return entries


def to_adafruit(result: Any, unit: str, scale: float, provenance: Provenance | None) -> str:
    """A reading times `scale` is in `unit`."""
    model, sensor = model_for(result), provenance and provenance.sensor
    sensors = tuple(one for one in _SENSORS.get(model.role, ()) if sensor in (None, one))
    if sensors:
        entries = _in_unit(result, sensors, unit, scale)
    elif parts := model.parts(result):
        entries = _whole_imu(result, parts, unit, scale)
    else:
        raise ValueError(f"Adafruit's format is for three-axis sensors, not a {result.model}.")
    return json.dumps(_NEUTRAL | entries) + "\n"
