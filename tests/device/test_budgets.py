"""The bytes that each calibrator's calls allocate. A board's time goes with them.

The limits are in floats, whose size differs between builds, and at most a fifth above what is used.
"""

import gc
from array import array

import micropython
import selftest

import calib


def allocated(action, *arguments):
    gc.collect()
    before = gc.mem_alloc()
    action(*arguments)
    return gc.mem_alloc() - before


FLOAT = allocated(lambda x: x * x, 1.5)


def floats_in_each_call(call, rows, sensor=None):
    """The mean and the most."""
    sizes = []
    for index, row in enumerate(rows):
        if index % 16 == 0:
            gc.collect()  # So that none comes within a call.
        a, b, c = row if sensor is None else row[sensor]
        before = gc.mem_alloc()
        call(a, b, c)
        sizes.append((gc.mem_alloc() - before) / FLOAT)
    return sum(sizes) / len(sizes), max(sizes)


def within(got, limits):
    assert all(0 <= a <= b for a, b in zip(got, limits)), (got, limits)


def test_a_compass_tumbling_and_at_rest():
    compass = calib.MagCalibrator()
    within(floats_in_each_call(compass.update, selftest.tumbling(), 2), (420, 4400))
    within(floats_in_each_call(compass.correct, selftest.simulated(1, 0, 0), 2), (20, 20))
    resting = selftest.at_rest_after(selftest.tumbling)
    compass.finish_solve()
    within(floats_in_each_call(compass.update, resting, 2)[:1], (0.5,))


def test_a_gyroscope_and_an_accelerometer():
    gyro, accel = calib.GyroCalibrator(50), calib.AccelCalibrator(50, selftest.GRAVITY)
    within(floats_in_each_call(gyro.update, selftest.resting(), 1), (22, 1300))
    within(floats_in_each_call(accel.update, selftest.posing(), 0), (180, 4100))
    accel.solve()
    within(floats_in_each_call(accel.update, selftest.resting(), 0)[:1], (25,))
    within(floats_in_each_call(accel.correct, selftest.simulated(1, 0, 0), 0), (20, 20))


def test_an_imu_on_a_walk():
    imu = selftest.new_imu()
    within(floats_in_each_call(imu.update, selftest.walking()), (270, 4300))
    within(floats_in_each_call(imu.correct, selftest.simulated(1, 0, 0)), (35, 35))


def test_an_imu_corrects_counts_without_allocating():
    imu = calib.ImuCalibrator(50, 0.06366, 400 * selftest.GRAVITY, counts=True)
    sample = array("h", [0] * 9)
    for row in selftest.walking():
        values = [k * value for k, one in zip(selftest.COUNTS_IN_EACH, row) for value in one]
        for at, value in enumerate(values):
            sample[at] = round(value)
        imu.extend(sample)
        micropython.heap_lock()
        try:
            imu.correct_into(sample)
        finally:
            micropython.heap_unlock()
    assert imu.gyro.result and imu.mag.result
