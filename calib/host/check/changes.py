"""What has moved in an IMU: a later log is calibrated anew, and the two results are compared.

That judges the sensors. The lengths of their readings would judge the room and the wearer too.
"""

from __future__ import annotations

import numpy as np

from calib.host.calibrate import settings as implied
from calib.host.calibrate.imu_run import Settings, in_command_terms, replay
from calib.host.calibrate.misses import Change
from calib.host.kinds import Array
from calib.host.logs.source import Source
from calib.sensors.results import AccelResult, GyroResult, ImuResult
from calib.shapes import ShapeResult

_ERRORS = 3  # Standard errors of a difference, beyond what is harmless:
_HARMLESS_OFFSET = 0.02  # of the field's strength,
_HARMLESS_FORCE = 0.005  # of 1 g,
_HARMLESS_BIAS = 0.1  # and in °/s.


def _change(
    quantity: str, moved: Array, errors: tuple[object, object], harmless: float
) -> Change | None:
    allowed = harmless + _ERRORS * np.hypot(*np.array(errors))
    axis = int(np.argmax(np.abs(moved) / allowed))
    found = Change(quantity, "xyz"[axis], float(moved[axis]), float(allowed[axis]))
    return found if np.isfinite(found.allowed) else None


def _of_mag(old: ShapeResult, new: ShapeResult) -> Change | None:
    errors = old.center_error, new.center_error
    return _change(
        "offset", np.subtract(new.center, old.center), errors, _HARMLESS_OFFSET * old.radius
    )


def _of_gyro(old: GyroResult, new: GyroResult, celsius: float | None, unit: float) -> Change | None:
    moved = np.subtract(new.bias_at(celsius), old.bias_at(celsius))
    return _change("bias", moved, (old.bias_error, new.bias_error), _HARMLESS_BIAS / unit)


def _of_accel(old: AccelResult, new: AccelResult, celsius: float | None) -> Change | None:
    # Each result's offset at this temperature is what it corrects to zero.
    moved = np.subtract(old.correct(0, 0, 0, celsius), new.correct(0, 0, 0, celsius))
    errors = old.center_error, new.center_error
    return _change("offset", moved, errors, _HARMLESS_FORCE * old.radius)


def imu_changes(
    old: ImuResult, source: Source, rate: float
) -> tuple[dict[str, Change], str | None]:
    """For each sensor that the log can calibrate; and why the settings are wrong, if they are."""
    rows = source.samples.thinned()[:, : len(source.names)]
    gravity = (
        old.accel.radius if old.accel else implied.gravity_of(source.log, rows, lambda _: None)
    )
    unit = old.gyro_unit or implied.likely_gyro_units(rows[:, 3:6])[0]
    settings = Settings(rate, unit, gravity, None, old.mag_axes, has_mag=old.mag is not None)
    imu = replay(source, settings).imu
    new, celsius = imu.result, imu.learner.temperature
    if (imu.is_mistaken() and old.gyro_unit) or imu.status.mistake == "stuck":
        return {}, in_command_terms(imu.status.message)
    if not new or imu.is_mistaken():
        return {}, None
    found = {
        "accel": old.accel and new.accel and _of_accel(old.accel, new.accel, celsius),
        "gyro": old.gyro and new.gyro and _of_gyro(old.gyro, new.gyro, celsius, new.gyro_unit or 1),
        "mag": old.mag and new.mag and _of_mag(old.mag, new.mag),
    }
    return {name: change for name, change in found.items() if change}, None
