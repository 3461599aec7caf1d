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
    result, is_disturbed = (
        mag.result,
        tracker.field.uneven_for > 0 or tracker.is_doubted(of_offset=True),
    )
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
    status = Status(
        "offset", _PARTLY, "Calibrated. To refine the soft iron, turn the device every way."
    )
    error = max(result.center_error) / result.radius
    if not result.is_round and max(map(max, result.matrix_error)) < _FULL_ERROR:
        status = Status("full", 1.0, _CALIBRATED)
    if error - min(result.center_error) / result.radius > UNOBSERVABLE_ERROR:
        advice = (
            "Calibrated for level use only: the offset along %s is not known. To learn it, "
            "tilt the device."
        )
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
            status.message += " If it is turning already, check gyro_unit."
        return status
    status = Status(
        "full" if result.follows_temperature or result.has_gains else "bias", 1.0, _CALIBRATED
    )
    if imu.tracker.is_doubted(of_offset=False):
        status.advise(
            "disturbed", "The bias seems to have changed: keep the device still for a minute."
        )
    elif max(result.bias_error) * imu.gyro.unit > _UNOBSERVABLE_BIAS:
        advice = (
            "Calibrated, but for the bias about %s. To learn that, tilt the device or keep "
            "it still."
        )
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


def describe(imu: "Learner") -> Status:
    """Give each sensor its status, and return the IMU's, whose advice is the most pressing."""
    mag = imu.mag.status = _of_mag(imu)
    gyro = imu.gyro.status = _of_gyro(imu)
    parts = [(gyro, "gyroscope"), (imu.accel.status, "accelerometer")]
    if imu.mag.seen:
        parts.insert(0, (mag, "magnetometer"))
    has_result = imu.accel.result or imu.gyro.result or imu.mag.result
    least: float = 2
    status = Status("full" if has_result else "none", 0.0, "")
    for part, name in parts:
        rank = -2 if part.disturbed else -1 if part.state == "none" else part.progress
        if part.state == "none" and has_result:
            status.state = "partial"
        if rank < least:
            least, lead = rank, "The %s is not calibrated yet. " % name if rank == -1 else ""
            status.advise(part.need, lead + part.advice)
            status.mistake = part.mistake
            status.message = lead + part.message
            status.disturbed = part.disturbed
    # An accelerometer is fit for an attitude filter as it is made.
    status.ready = gyro.ready and (mag.ready or not imu.mag.seen)
    status.progress = (
        1.0 if status.ready else (min(mag.progress, _PARTLY) + _PARTLY * gyro.ready) / 2
    )
    problem = _problem(imu)
    if problem:
        _loaded("calib.imu.problems").explain(problem, imu, status)
    return status
