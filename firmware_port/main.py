"""A wearable's IMU: read, learn, correct, save now and then, and resume after a reset.

`device.py` is yours. Its `read()` waits for the next reading, and returns the x, y, z of the
accelerometer, the gyroscope and the magnetometer; the last is None if it has nothing new.
Its `show(readings, status)` uses the three corrected readings.
"""

import device

import calib

RATE, GYRO_UNIT, GRAVITY = 50, "deg/s", 1.0  # Hz; and 1 g, as your accelerometer reads it.
STATE = "imu.cal"
SAVE_EVERY = 3600  # Seconds, which spares the flash.


def calibrated_sensors(imu: "calib.ImuCalibrator") -> int:
    return sum(part.result is not None for part in (imu.accel, imu.gyro, imu.mag))


def main() -> None:
    try:
        imu = calib.load(STATE)
    except calib.StateError:  # The first start, or a damaged file.
        imu = calib.ImuCalibrator(RATE, GYRO_UNIT, GRAVITY)
    saved_sensors, unsaved_seconds = calibrated_sensors(imu), 0
    while True:
        status = imu.status  # Once a second is often enough.
        for _ in range(RATE):
            accel, gyro, mag = device.read()
            imu.update(accel, gyro, mag)
            device.show(imu.correct(accel, gyro, mag), status)

        # Save each sensor's first result at once, and after that only hourly.
        unsaved_seconds += 1
        if calibrated_sensors(imu) > saved_sensors or unsaved_seconds >= SAVE_EVERY:
            calib.save(STATE, imu)
            saved_sensors, unsaved_seconds = calibrated_sensors(imu), 0


main()
