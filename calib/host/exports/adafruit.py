"""A calibration as Adafruit's `sensor_calib.json`."""

from __future__ import annotations

import json
import math

from calib.base import Result
from calib.host.correcting import imu_parts
from calib.host.logs.columns import GRAVITY
from calib.host.models import MODELS
from calib.sensors.results import AccelResult, GyroResult, ImuResult
from calib.shapes import ShapeResult

Entries = dict[str, float | list[float]]

# Each unit's sensor, and its size in Adafruit's units: µT, m/s² and rad/s.
UNITS = {
    "uT": ("mag", 1.0), "nT": ("mag", 1e-3), "gauss": ("mag", 100.0), "mG": ("mag", 0.1),
    "g": ("accel", GRAVITY), "m/s2": ("accel", 1.0),
    "rad/s": ("gyro", 1.0), "deg/s": ("gyro", math.pi / 180),
}  # fmt: skip
# A radius outside these is in another unit. The Earth's field is 22 to 67 µT; a gain may be off.
_PLAUSIBLE_RADII = {"mag": (15, 90), "accel": (7, 13)}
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


def _entries(sensor: str, result: Result, factor: float) -> Entries:
    if isinstance(result, GyroResult):
        return {"gyro_zerorate": [_short(value * factor) for value in result.bias]}
    assert isinstance(result, (ShapeResult, AccelResult))
    offset = [_short(value * factor) for value in result.center]
    if sensor == "accel":
        return {"accel_zerog": offset}
    return {
        "mag_hardiron": offset,
        "mag_softiron": [_short(value) for row in result.matrix for value in row],
        "mag_field": _short(result.radius * factor),
    }


def _is_plausible(sensor: str, result: Result, factor: float) -> bool:
    if not isinstance(result, (ShapeResult, AccelResult)):
        return True
    low, high = _PLAUSIBLE_RADII[sensor]
    return low < result.radius * factor < high


def _in_unit(result: Result, sensors: tuple[str, ...], unit: str, scale: float) -> Entries:
    sensor, factor = UNITS[unit]
    if sensor not in sensors or not _is_plausible(sensor, result, factor * scale):
        choices = ", ".join(name for name, (other, _) in UNITS.items() if other in sensors)
        raise ValueError(
            f"These readings are not in {unit}: pass --unit ({choices}), "
            "and for raw counts --scale with the size of one count."
        )
    return _entries(sensor, result, factor * scale)


def _whole_imu(result: ImuResult, unit: str, scale: float) -> Entries:
    """An IMU knows its other two units, so the one given is the magnetometer's."""
    # Its matrix takes in the order of the axes, so that the field comes out in the gyroscope's.
    entries = _in_unit(imu_parts(result)["mag"], ("mag",), unit, scale) if result.mag else {}
    if result.gyro:
        if not result.gyro_unit:
            raise ValueError("The gyroscope's unit is not known: calibrate again with --gyro-unit.")
        entries |= _entries("gyro", result.gyro, result.gyro_unit * UNITS["deg/s"][1])
    if result.accel:
        entries |= _entries("accel", result.accel, UNITS["g"][1] / result.accel.radius)
    return entries


def to_adafruit(
    result: Result, unit: str | None = None, scale: float = 1.0, sensor: str | None = None
) -> str:
    """A reading times `scale` is in `unit`, which is µT unless given. `sensor` is whose it is."""
    sensors = tuple(one for one in MODELS[result.model].sensors if sensor in (None, "imu", one))
    if not sensors:
        raise ValueError(
            f"Adafruit's format is for three-axis sensors, not a fit of kind {result.model}."
        )
    if isinstance(result, ImuResult):
        entries = _whole_imu(result, unit or "uT", scale)
    else:
        entries = _in_unit(result, sensors, unit or "uT", scale)
    return json.dumps(_NEUTRAL | entries) + "\n"
