"""The wording of what is wrong with an IMU's settings. It is loaded only when something is."""

from calib.base import const
from calib.imu.field import SCALE
from calib.imu.movement import ACCEL, GYRO, MAG
from calib.sensors.results import arrangement, axes_text
from calib.sensors.sphere import WRONG_FIELD

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.calibrator import Status
    from calib.imu.learner import Learner

_MESSAGES = {
    "mag_axes": (
        "The magnetometer's axes do not match the gyroscope's: pass `mag_axes=\"%s\"`. A gyroscope "
        "cannot tell that from its mirror image, %s: use that one if the magnetometer's own axes "
        "are left-handed."
    ),
    "unknown axes": (
        "The magnetometer's axes do not match the gyroscope's. Tilt and turn the device, so that "
        "the right `mag_axes` can be found."
    ),
    "scale": (
        "The field turns %s than the gyroscope says: check `gyro_unit` and `rate`. If samples are "
        "lost, give their times."
    ),
    "unrelated": (
        "The magnetometer has not been seen to follow the gyroscope. Turn the device further, away "
        "from magnets. If this lasts, it may lag far behind, samples may be lost, or "
        "`gyro_unit`, `rate` or `mag_axes` may be wrong."
    ),
    "lag": (
        "The magnetometer lags the gyroscope by over 110 ms: read them together, or filter them "
        "alike."
    ),
    "field": WRONG_FIELD,
    "gyro_axes": (
        "The gyroscope's axes are reversed or mirrored, beside the other sensors': check the sign "
        "and the order of its readings."
    ),
    "stuck": "The %s: check the sensor and its driver.",
    "gyro_unit": (
        "Gravity does not turn as the gyroscope says: check `gyro_unit` and `rate`, and that the "
        "accelerometer has the gyroscope's axes."
    ),
    "clipped": "The gyroscope is often clipped at the end of its range: choose a wider range.",
    "gravity": "The accelerometer does not read about 1 g: check `gravity`.",
}
_HINTS = {"unknown axes": "mag_axes", "scale": "gyro_unit"}
_FAR_LESS = const(0.25)


def _both_hands(given: "Any", best: "Any") -> "tuple[str, str]":
    """The arrangement that is `best` after the `given` one: as right-handed axes, and mirrored."""
    axes = [(given[place][0], given[place][1] * sign) for place, sign in best]
    (i, x), (j, y), (_, z) = axes
    hand = x * y * z * (1 if (j - i) % 3 == 1 else -1)
    right, left = ([(place, sign * side) for place, sign in axes] for side in (hand, -hand))
    return axes_text(right), axes_text(left)


def _stuck_axes(stuck: "list[int]") -> str:
    sensors = []
    for first, name in ((GYRO, "gyroscope"), (MAG, "magnetometer"), (ACCEL, "accelerometer")):
        axes = ["xyz"[axis - first] for axis in stuck if first <= axis < first + 3]
        if axes:
            sensors.append("%s is stuck on %s" % (name, ", ".join(axes)))
    return ", and the ".join(sensors)


def _message(problem: str, imu: "Learner") -> str:
    text, wiring = _MESSAGES[problem], imu.mag.wiring
    if problem == "mag_axes":
        return text % _both_hands(imu.mag.axes, arrangement(wiring.best))
    if problem == "stuck":
        return text % _stuck_axes(imu.stuck.axes)
    if problem != "scale":
        return text
    scale = wiring.scale if wiring.is_mistaken() else 1 + imu.tracker.estimate.values[SCALE]
    if scale > 1:
        return text % ("about %.2g times further" % scale)
    return text % ("about %.2g times less" % (1 / scale) if scale > _FAR_LESS else "far less")


def explain(problem: str, imu: "Learner", whole: "Status") -> None:
    """Put the problem into the IMU's status and the sensors'."""
    gyro, mag = imu.gyro.status, imu.mag.status
    if problem == "mag_axes" and imu.gravity_disagrees():  # The gyroscope is the odd one.
        problem = "gyro_axes"
    touched = [gyro, mag]
    if problem == "stuck":
        touched = [status for at, status in ((GYRO, gyro), (MAG, mag)) if at in imu.stuck.silenced]
    for status in touched + [whole]:
        status.mistake, status.message = _HINTS.get(problem, problem), _message(problem, imu)
        status.ready = status.ready and not (imu.is_mistaken() or imu.stuck.axes)
        status.disturbed = status.disturbed or problem == "stuck"
