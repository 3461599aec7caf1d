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

# Tuned on the simulated bad days and the recorded multi-pose log.
_KNOWN_REST = const(0.002)  # From a known bias: no turn that slow matters.
_KNOWN_VARIANCES = const(9)  # Nor does one within so many of the window's own variances.
_SLOW = const(0.05)  # An accelerometer's pose may turn this fast.
_REST_WALK = const(2e-4)  # Of the bias, between one window and the next.
_HIDDEN_TURN = const(0.01)  # Radians that a rest may turn by unseen.

# These are in seconds.
_KNOWN_WORTH = const(0.15)  # What a window at a known rest adds to its batch's length.
_NEW_WORTH = const(3)  # What one that has news adds.
_REST_HOLDS = const(600.0)  # With the gyroscope off, before it is wanted again.


def _note_hidden_turn(imu: "Learner", is_confirmed: bool) -> None:
    """One rest may be a slow turn. `is_confirmed` is whether another has now agreed with it."""
    still, gyro = imu.stillness, imu.gyro
    if is_confirmed:
        gyro.hidden = ZERO
    elif still.is_proven() and (any(gyro.hidden) or not gyro.result):
        # The longer that nothing travels, the slower it is; but gravity shows no level turn.
        unseen = ZERO if imu.mag.seen else [abs(up) / 2 for up in unit(still.force)]
        gyro.hidden = times(_HIDDEN_TURN, [max(1 / still.proof, share) for share in unseen])


def learn(imu: "Learner", was_blind: bool) -> None:
    """`was_blind` is whether the gyroscope was off for any of the window."""
    still, gyro = imu.stillness, imu.gyro
    residual = minus(imu.tracker.bias, still.rate)
    is_bias_usable = gyro.result and not was_blind
    if squared(residual) < _SLOW * _SLOW if is_bias_usable else still.proof > 0:
        imu.accel.learn_rest(still.force, imu.temperature)
    if was_blind:
        return
    variance = still.variance + _REST_WALK * _REST_WALK
    limit = _KNOWN_REST * _KNOWN_REST + _KNOWN_VARIANCES * variance
    is_known = gyro.result is not None and squared(residual) < limit
    if not (is_known or still.is_proven()):
        imu.resting = 0.0
        return
    imu.tracker.batch.add(BIAS, IDENTITY, residual, 1 / variance)
    _note_rest(imu, is_known)
    if is_known or not gyro.result:
        _learn_temperature(imu)
    _learn_gains(imu)
    imu.gravity.start_again()


def _note_rest(imu: "Learner", is_known: bool) -> None:
    """A rest that is new, or not at the known bias, brings the next update forward."""
    gyro, batch, is_first = imu.gyro, imu.tracker.batch, not imu.resting
    batch.seconds += _KNOWN_WORTH if is_known and not is_first else _NEW_WORTH
    batch.has_rested, imu.resting = True, _REST_HOLDS
    if not is_known:
        imu.paused = 0.0
    _note_hidden_turn(imu, is_confirmed=is_known and is_first)
    gyro.rests += 1
    gyro.noise = sqrt(imu.stillness.variance * imu.steps.rate) / gyro.unit


def _learn_temperature(imu: "Learner") -> None:
    gyro = imu.gyro
    if imu.temperature is not None and not imu.tracker.alternative:
        gyro.curve = gyro.curve or gyro.new_curve()
        gyro.curve.add(times(1 / gyro.unit, imu.stillness.rate) + (imu.temperature, 1, 0))


def _learn_gains(imu: "Learner") -> None:
    gyro = imu.gyro
    if imu.accel.is_firm() and not gyro.gains:
        gyro.gains = gyro.new_unfinished_gains()
        imu.after_loading()
    if gyro.gains:
        gyro.gains.rest(imu.stillness.force, imu)
