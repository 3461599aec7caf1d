"""A wearable's IMU: read, learn, correct, save now and then, and resume after a reset.

`device.py` is one of those in `devices/`, or your own like them. Its `read()` waits for the next
reading, and returns the x, y, z of the accelerometer, the gyroscope and the magnetometer; either of
the last two is None if it is off or has nothing new. Its `temperature()` is in °C, or None.
"""

import gc
import time

import device

import calib

STATE = "imu.cal"
SAVE_EVERY = 3600  # Seconds, at the most, which spares the flash;
SOONEST_SAVE = 30  # and at the least.
AT_RISK = 0.2  # The share of this boot's time that a reset may lose.
NEEDS_GYRO = True  # False if only the calibrator does: it is then off most of the time.


def calibrated_sensors(imu: "calib.ImuCalibrator") -> int:
    return sum(part.result is not None for part in (imu.accel, imu.gyro, imu.mag))


def save(imu: "calib.ImuCalibrator") -> None:
    try:
        calib.save(STATE, imu)
    except OSError as problem:  # A full flash must not stop the correcting.
        print("Not saved:", problem)


def main() -> None:
    gc.threshold(gc.mem_free() // 8)  # In a small heap, this keeps room for a file's buffer.
    imu = calib.ImuCalibrator(
        device.RATE, device.GYRO_UNIT, device.GRAVITY, mag_axes=device.MAG_AXES
    )
    imu.resume(STATE)  # Whatever is saved and still holds under these settings.
    saved_sensors, last = calibrated_sensors(imu), time.ticks_us()
    seconds = unsaved_seconds = 0
    while True:
        device.power_gyro(NEEDS_GYRO or imu.wants_gyro)
        celsius = device.temperature()
        for _ in range(round(device.RATE)):
            accel, gyro, mag = device.read()
            now = time.ticks_us()
            imu.update(accel, gyro, mag, celsius, time.ticks_diff(now, last) / 1e6)
            device.show(imu.correct(accel, gyro, mag, celsius), imu.status)
            last = now

        # Save each sensor's first result at once. Other saves grow rarer as a boot goes on.
        seconds, unsaved_seconds = seconds + 1, unsaved_seconds + 1
        is_due = unsaved_seconds >= min(max(AT_RISK * seconds, SOONEST_SAVE), SAVE_EVERY)
        if is_due or calibrated_sensors(imu) > saved_sensors:
            save(imu)
            saved_sensors, unsaved_seconds = calibrated_sensors(imu), 0


main()
