"""What an IMU's calibrator tells its user."""

from calib import _loaded
from calib.base import const
from calib.calibrator import Status
from calib.imu.filter import NARROW_ERROR
from calib.imu.parts import UNOBSERVABLE_ERROR
from calib.sensors.sphere import DISTURBED

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.imu.learner import Learner

_UNOBSERVABLE_BIAS = const(0.02)  # rad/s. With a larger error, an axis is named as not known.
_FULL_ERROR = const(0.016)  # Of each entry of the soft iron, for the state "full".
_PARTLY = const(0.8)  # The progress of a result that has more to learn.
_OFTEN_CLIPPED = const(0.1)  # Of the time.
_CALIBRATED = const("Calibrated.")


def _worst_axis(errors: "tuple[float, ...]") -> str:
    return "xyz"[errors.index(max(errors))]


def _of_mag(imu: "Learner") -> Status:
    mag, tracker = imu.mag, imu.tracker
    result = mag.result
    is_disturbed = tracker.field.uneven_for > 0 or tracker.is_contested(of_offset=True)
    if not result:
        status = Status(
            "none",
            _PARTLY * mag.progress,
            "Walk about with the device, or turn and tilt it.",
            is_disturbed,
            "walk",
        )
        if not mag.seen:
            status.message = "No magnetometer readings have arrived."
        return status
    status = Status("offset", _PARTLY, "To refine the soft iron, turn the device every way.")
    error = max(result.center_error) / result.radius
    if not result.is_round and max(map(max, result.matrix_error)) < _FULL_ERROR:
        status = Status("full", 1.0, _CALIBRATED)
    if error - min(result.center_error) / result.radius > UNOBSERVABLE_ERROR:
        advice = "Use it only on the level: the offset along %s is not known until it is tilted."
        status.advise("tilt", advice % _worst_axis(result.center_error))
    elif error > NARROW_ERROR:
        status.advise("walk", "The offset is only rough. Walk elsewhere, facing several ways.")
    if error > NARROW_ERROR:
        status.ready, status.progress = False, _PARTLY / 2
    if not tracker.is_sure:
        status.ready = False
        status.advise(
            "disturbed", "The offset may have moved: keep moving, so that it can be learnt again."
        )
    elif is_disturbed:
        status.advise("disturbed", DISTURBED)
    return status


def _of_gyro(imu: "Learner") -> Status:
    result = imu.gyro.result
    if not result:
        status = Status(
            "none",
            0.0,
            "Keep the device still for a few seconds, or walk about with it.",
            need="still",
        )
        if not imu.has_turned:
            status.message += " If it is turning already, check `gyro_unit`."
        return status
    status = Status(
        "full" if result.follows_temperature or result.has_gains else "bias", 1.0, _CALIBRATED
    )
    if imu.tracker.is_contested(of_offset=False):
        status.advise(
            "disturbed", "The bias seems to have changed: keep the device still for a minute."
        )
    elif max(result.bias_error) * imu.gyro.unit > _UNOBSERVABLE_BIAS:
        advice = "To learn the bias about %s, tilt the device or keep it still."
        status.progress = _PARTLY
        status.advise("tilt", advice % _worst_axis(result.bias_error))
    return status


def _problem(imu: "Learner") -> str:
    """What is wrong with the sensors or the settings, the one that explains the most first."""
    wiring = imu.mag.wiring
    for problem, holds in (
        ("stuck", imu.stuck.axes),
        ("clipped", imu.clipped > _OFTEN_CLIPPED),
        (wiring.verdict, wiring.is_mistaken()),
        ("gyro_unit", imu.gravity_disagrees()),
        ("scale", imu.scale_is_wrong()),
        (imu.mag.obstacle, imu.mag.obstacle),
        ("unrelated", wiring.verdict == "unrelated"),
        ("gravity", imu.gravity.is_wrong_size and not imu.accel.result),
    ):
        if holds:
            return problem
    return ""


def _urgency(status: Status) -> "tuple[bool, bool, float]":
    """A disturbance is the most pressing, then a missing result, then the least progress."""
    if status.disturbed or status.state == "none":
        return status.disturbed, not status.disturbed, 0
    return False, False, -status.progress


def describe(imu: "Learner") -> Status:
    """Give each sensor its status, and return the IMU's, whose advice is the most pressing."""
    mag = imu.mag.status = _of_mag(imu)
    gyro = imu.gyro.status = _of_gyro(imu)
    parts = ([mag] if imu.mag.seen else []) + [gyro, imu.accel.status]
    part, lead = max(parts, key=_urgency), ""
    if part.state == "none" and not part.disturbed:
        name = "magnetometer" if part is mag else "gyroscope" if part is gyro else "accelerometer"
        lead = "The %s is not calibrated yet. " % name
    status = Status("none", 0.0, lead + part.advice, part.disturbed, part.need)
    status.mistake, status.message = part.mistake, lead + part.message
    if imu.accel.result or imu.gyro.result or imu.mag.result:
        status.state = "partial" if any(one.state == "none" for one in parts) else "full"
    # An accelerometer is fit for an attitude filter as it is made.
    status.ready = gyro.ready and (mag.ready or not imu.mag.seen)
    status.progress = 1.0
    if not status.ready:
        status.progress = (min(mag.progress, _PARTLY) + (_PARTLY if gyro.ready else 0)) / 2
    problem = _problem(imu)
    if problem:
        _loaded("calib.imu.problems").explain(problem, imu, status)
    return status
