"""A simulated week on a wrist: python -m studies.week [DAYS]. A day takes about half a minute.

Every eight hours the magnetometer's offset and the gyroscope's bias both jump, and the calibrator
is saved and loaded. Nothing may diverge, and no jump may be locked out.
"""

import sys

import numpy as np

import calib
from calib.host import simulate

JUMP_HOURS, OFFSET_JUMP, BIAS_JUMP = 8, 25, 2  # And µT, and °/s.


def hourly_misses(hours, minutes=60, jump_every=JUMP_HOURS, seed=0):
    """After each hour: the offset's miss in µT, the bias's in °/s, and the accel's in mg."""
    imu, rng = calib.ImuCalibrator(25, "deg/s", 9.80665), np.random.default_rng(seed)
    offset, bias = np.zeros((2, 3))
    for hour in range(hours):
        if hour and not hour % jump_every:
            offset, bias = (
                size * simulate.cap(rng, 1, 180, 0)[0] for size in (OFFSET_JUMP, BIAS_JUMP)
            )
            imu = calib.from_bytes(imu.to_bytes())
        run = simulate.imu(seed, minutes, part=hour)
        imu.extend((run.rows[:, 1:] + [0, 0, 0, *bias, *offset, 0]).tolist())
        accel, truth = imu.accel.result, run.truth
        yield (
            np.linalg.norm(imu.mag.result.center - truth["center"] - offset),
            np.linalg.norm(imu.gyro.result.bias_at(run.rows[-1, -1]) - truth["bias"] - bias),
            np.linalg.norm(accel.center - truth["accel_center"]) / 9.80665e-3 if accel else np.nan,
        )


def battery_day(hours=24, seed=2):
    """With the gyroscope on only while it is wanted: its share of each hour, and the last miss."""
    imu, shares = calib.ImuCalibrator(25, "deg/s", 9.80665), []
    for hour in range(hours):
        run, on = simulate.imu(seed, 60, part=hour), []
        for at, row in enumerate(run.rows[:, 1:10].tolist()):
            on.append(on[-1] if at % 25 else imu.wants_gyro)
            imu.update(row[:3], row[3:6] if on[-1] else None, row[6:])
        shares.append(np.mean(on))
    return shares, np.linalg.norm(imu.mag.result.center - run.truth["center"])


if __name__ == "__main__":
    shares, miss = battery_day()
    print(f"On a battery: the gyroscope on {np.mean(shares):.1%} of a day, and {miss:.1f} µT off")
    misses = np.array(list(hourly_misses(round(24 * float((sys.argv[1:] or [7])[0])))))
    for name, column in zip(("offset, µT", "bias, °/s", "accelerometer, mg"), misses.T):
        print(f"{name}: median {np.nanmedian(column):.3f}, worst {np.nanmax(column):.3f}")
