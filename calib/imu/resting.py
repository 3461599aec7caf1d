"""What a quiet window teaches an IMU. It is loaded at the first, since a device may walk for long.

Rates are in rad/s.
"""

from math import sqrt

from calib.base import const
from calib.imu.field import BIAS
from calib.numerics.vectors import ZERO, minus, squared, times, unit
from calib.sensors.results import IDENTITY

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.imu.learner import Learner

_KNOWN_REST = const(0.002)  # From a known bias: no turn that slow is worth a doubt,
_KNOWN_VARIANCES = const(9)  # nor one within so many of the window's own variances.
_SLOW = const(0.05)  # An accelerometer's pose may turn this fast.
_REST_WANDER = const(2e-4)  # Of the bias, between one window and the next.
_HIDDEN_TURN = const(0.01)  # Radians that a rest may turn by unseen.

# These are in seconds.
_KNOWN_WORTH = const(0.15)  # What a window at a known rest adds to its batch's length,
_NEW_WORTH = const(3)  # and one that has news.
_REST_HOLDS = const(600.0)  # With the gyroscope off, before it is wanted again.


def _note_hidden_turn(imu: "Learner", is_confirmed: bool) -> None:
    """One rest may be a slow turn. `is_confirmed` is whether another has now agreed with it."""
    still, gyro = imu.stillness, imu.gyro
    if is_confirmed:
        gyro.hidden = ZERO
    elif still.is_proven() and (any(gyro.hidden) or not gyro.result):
        # The longer that nothing travels, the slower it is; but gravity shows no level turn.
        unseen = [abs(up) / 2 * (not imu.mag.seen) for up in unit(still.force)]
        gyro.hidden = times(_HIDDEN_TURN, [max(1 / still.proof, share) for share in unseen])


def learn(imu: "Learner", was_blind: bool) -> None:
    """`was_blind` is whether the gyroscope was off for any of the window."""
    still, gyro, accel, batch = imu.stillness, imu.gyro, imu.accel, imu.tracker.batch
    miss = minus(imu.tracker.bias, still.rate)
    if still.proof > 0 if was_blind or not gyro.result else squared(miss) < _SLOW * _SLOW:
        accel.learn_rest(still.force, imu.temperature)
    if was_blind:
        return
    variance, is_first = still.variance + _REST_WANDER * _REST_WANDER, not imu.resting > 0
    limit = _KNOWN_REST * _KNOWN_REST + _KNOWN_VARIANCES * variance
    is_known = gyro.result is not None and squared(miss) < limit
    imu.resting = _REST_HOLDS * (is_known or still.is_proven())
    if not imu.resting:
        return
    batch.add(BIAS, IDENTITY, miss, 1 / variance)
    batch.seconds += _KNOWN_WORTH if is_known and not is_first else _NEW_WORTH
    batch.has_rested, imu.dozing = True, imu.dozing * is_known
    _note_hidden_turn(imu, is_known and is_first)
    gyro.rests, gyro.noise = gyro.rests + 1, sqrt(still.variance * imu.steps.rate) / gyro.unit
    if imu.temperature is not None and not imu.tracker.rival and (is_known or not gyro.result):
        gyro.curve = gyro.curve or gyro.new_curve()
        gyro.curve.add(times(1 / gyro.unit, still.rate) + (imu.temperature, 1, 0))
    if accel.is_firm() and not gyro.gains:
        gyro.gains = gyro.new_unfinished_gains()
        imu.after_loading()
    if gyro.gains:
        gyro.gains.rest(still.force, imu)
    imu.gravity.start_again()
