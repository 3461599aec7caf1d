"""Check calib on your own board: mpremote run firmware_port/selftest.py

It prints the float format and the accuracy, the mean and the worst time of each calibrator's calls,
and the smallest heap that they work in. It takes a few minutes, and writes nothing to the flash.
"""

import gc
import math
import time
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Rows = Callable[[], Iterator[Any]]  # Each call starts again. A row is accel, gyro and mag.

SAMPLES = 400
CENTER, AXES = (12000, -7000, 3000), (2200, 2000, 1800)
RATE = 50  # Hz.
GRAVITY = 9.81  # Rows are in m/s², rad/s and µT,
COUNTS_IN_EACH = (400, 900, 30)  # and each of those is this many counts.
FIFO = 10  # Samples.
BALLAST = 1024  # Bytes: the step in which the heap is made smaller.
AMPLE_HEAP = 400 * 1024


def heap_used() -> int:
    gc.collect()
    return gc.mem_alloc()


def readings() -> "array[int]":
    """Points spread over a known ellipsoid, in whole counts."""
    values = array("h")
    for index in range(SAMPLES):
        z = (index * 247 % SAMPLES + 0.5) * 2 / SAMPLES - 1
        ring = math.sqrt(1 - z * z)
        for center, axis, part in zip(
            CENTER, AXES, (ring * math.cos(index), ring * math.sin(index), z)
        ):
            values.append(center + round(axis * part))
    return values


def check(values: "array[int]", counts: bool) -> bool:
    import calib

    fit = calib.EllipsoidFit(counts=counts)
    add, start = fit.add, time.ticks_us()
    for at in range(0, 3 * SAMPLES, 3):
        add(values[at], values[at + 1], values[at + 2])
    adding, start = time.ticks_diff(time.ticks_us(), start), time.ticks_us()
    result = fit.solve()
    solving = time.ticks_diff(time.ticks_us(), start)
    error = (
        max(abs(a - b) for a, b in zip(result.center + result.axes, CENTER + AXES)) / result.radius
    )
    print(
        "%s: error %.1e of the radius, add %.1f us, solve %.1f ms"
        % ("exact sums" if counts else "float sums", error, adding / SAMPLES, solving / 1000)
    )
    return error < 1e-3


def simulated(seconds: int, spin: float, swing: float) -> "Iterator[Any]":
    """A device that turns about the vertical at `spin` rad/s, and tips by `swing` radians."""
    seed = 1
    for index in range(seconds * RATE):
        t = index / RATE
        tip, tipping = swing * math.sin(1.1 * t), 1.1 * swing * math.cos(1.1 * t)
        sine, cosine = math.sin(tip), math.cos(tip)
        east, north = 22 * math.sin(spin * t), 22 * math.cos(spin * t)
        row = [0, GRAVITY * sine, GRAVITY * cosine, tipping + 0.02, spin * sine, spin * cosine]
        row += [east + 60, north * cosine - 42 * sine - 30, -north * sine - 42 * cosine + 10]
        for at, noise in enumerate((0.05,) * 3 + (0.003,) * 3 + (0.5,) * 3):
            for _ in range(2):
                seed = seed * 1021 % 1048573
                row[at] += noise * (seed / 524286 - 1)
        yield row[:3], row[3:6], row[6:]


def resting() -> "Iterator[Any]":
    return simulated(60, 0, 0)


def tumbling() -> "Iterator[Any]":
    return simulated(30, 1.7, 2.8)


def walking() -> "Iterator[Any]":
    return simulated(60, 0.5, 0.7)


def posing() -> "Iterator[Any]":
    """Three seconds in each of many poses."""
    for index, (accel, gyro, mag) in enumerate(simulated(90, 0, 0)):
        pose = index // (3 * RATE)
        z = pose * 0.618 % 1 * 2 - 1
        ring = GRAVITY * math.sqrt(1 - z * z)
        way = ring * math.cos(pose), ring * math.sin(pose), GRAVITY * (z - 1)
        yield [a + b for a, b in zip(accel, way)], gyro, mag


class Timing:
    """Of one call, many times. The mean has the collections in it, and the worst does not."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.total = self.worst = self.samples = self.allocated = self.uncollected = 0

    def run(self, call: "Any", arguments: "Any", samples: int = 1) -> None:
        clock, before = time.ticks_us, gc.mem_alloc()
        if len(arguments) == 3:  # A call with a star is slower.
            a, b, c = arguments
            start = clock()
            call(a, b, c)
        else:
            start = clock()
            call(*arguments)
        end = clock()
        taken = time.ticks_diff(end, start)
        grown = gc.mem_alloc() - before
        self.total, self.samples = self.total + taken, self.samples + samples
        if grown >= 0:
            self.worst = max(self.worst, taken)
            self.allocated, self.uncollected = self.allocated + grown, self.uncollected + samples

    def show(self) -> None:
        mean, allocated = self.total / self.samples, self.allocated / (self.uncollected or 1)
        print("| %s | %.1f | %d | %d |" % (self.name, mean, self.worst, allocated))


class Store:
    """Stands in for a file."""

    def __init__(self) -> None:
        self.data, self.at = memoryview(bytearray(4000)), 0

    def _write(self, chunk: "Any") -> None:
        self.data[self.at : self.at + len(chunk)] = chunk
        self.at += len(chunk)

    def _read(self, size: int) -> bytes:
        self.at += size
        return bytes(self.data[self.at - size : self.at])

    def save(self, thing: "Any") -> None:
        from calib.state import writing

        self.at = 0
        for piece in writing.pieces_of(thing):
            self._write(piece)

    def load(self) -> "Any":
        from calib.state import reading

        self.at = 0
        return reading.restored(*reading.decode(self._read))


def new_compass() -> "Any":
    import calib

    return calib.MagCalibrator()


def new_imu() -> "Any":
    import calib

    return calib.ImuCalibrator(RATE, "rad/s", GRAVITY)


def time_calls(name: str, calibrator: "Any", rows: "Rows", sensor: "int | None") -> "Any":
    """`sensor` is the place in a row of the one that the calibrator takes, or None for all."""
    update, correct = Timing(name + ": update"), Timing(name + ": correct")
    for row in rows():
        reading = row if sensor is None else row[sensor]
        update.run(calibrator.update, reading)
        correct.run(calibrator.correct, reading)
    update.show()
    correct.show()
    return calibrator


def time_counts(name: str, rows: "Rows") -> None:
    import calib

    accel, gyro, _ = COUNTS_IN_EACH
    imu = calib.ImuCalibrator(RATE, math.degrees(1 / gyro), GRAVITY * accel, counts=True)
    extend, correct = Timing(name + ": extend"), Timing(name + ": correct_into")
    fifo, at = array("h", [0] * 9 * FIFO), 0
    for row in rows():
        for reading, counts in zip(row, COUNTS_IN_EACH):
            for value in reading:
                fifo[at], at = round(value * counts), (at + 1) % len(fifo)
        if not at:
            extend.run(imu.extend, (fifo,), FIFO)
            correct.run(imu.correct_into, (fifo,), FIFO)
    extend.show()
    correct.show()


def time_saving(name: str, calibrator: "Any", store: Store) -> None:
    calibrator.finish_solve()
    store.save(calibrator)  # The first one imports the format.
    for verb, call, arguments in (("save", store.save, (calibrator,)), ("load", store.load, ())):
        timing = Timing("%s: %s" % (name, verb))
        gc.collect()
        timing.run(call, arguments)
        timing.worst = timing.total
        timing.show()


def time_drift() -> None:
    import calib

    drift, learn, correct = calib.DriftCorrector(), Timing("drift: learn"), Timing("drift: correct")
    for index, (_, (noise, _, _), _) in enumerate(simulated(2, 0, 0)):
        speed = index * 0.618 % 1
        learn.run(drift.learn, (speed, 1.1 * speed + noise, speed))
        correct.run(drift.correct, (speed, speed))
    learn.show()
    correct.show()


def time_compass(store: Store, tumble: "Rows") -> None:
    compass = time_calls("compass, tumble", new_compass(), tumble, 2)
    time_saving("compass", compass, store)
    time_calls("compass, at rest", compass, lambda: at_rest_after(tumble), 2)


def at_rest_after(movement: "Rows") -> "Iterator[Any]":
    for _, _, last in movement():
        field = last
    for accel, gyro, mag in resting():
        yield accel, gyro, [a + b - c for a, b, c in zip(field, mag, (60, -8, -32))]


def time_inertial() -> None:
    import calib

    time_calls("gyroscope, at rest", calib.GyroCalibrator(RATE), resting, 1)
    accel = time_calls("accelerometer, poses", calib.AccelCalibrator(RATE, GRAVITY), posing, 0)
    accel.solve()
    time_calls("accelerometer, at rest", accel, resting, 0)


def time_imu(store: Store, walk: "Rows") -> None:
    time_saving("IMU", time_calls("IMU, walk", new_imu(), walk, None), store)
    time_calls("IMU, at rest", new_imu(), resting, None)
    time_counts("IMU in counts, walk", walk)


def feed(calibrator: "Any", rows: "Rows", is_imu: bool) -> "Any":
    for row in rows():
        calibrator.update(*(row if is_imu else row[2]))
    return calibrator


def works_in(free: int, rows: "Rows", is_imu: bool, store: Store) -> bool:
    """Whether a calibrator can learn, save and resume with only this many bytes free."""
    gc.collect()
    usual = gc.threshold()
    ballast: list[Any] = [None] * max((gc.mem_free() - free) // BALLAST, 0)
    try:
        for at in range(len(ballast)):
            ballast[at] = bytearray(BALLAST - 32)  # The rest is for the object itself.
        gc.threshold(max(free // 8, 16 * BALLAST))  # As a program in a small heap should.
        store.save(feed(new_imu() if is_imu else new_compass(), rows, is_imu))
        gc.collect()
        store.save(feed(store.load(), rows, is_imu))
    except MemoryError:
        return False
    finally:
        gc.threshold(usual)
        for at in range(len(ballast)):
            ballast[at] = None  # A stale pointer to the list must not keep them.
    return True


def show_smallest_heap(name: str, rows: "Rows", is_imu: bool, store: Store, before: int) -> None:
    """`before` is the heap in use before any of calib was imported."""
    store.save(new_imu() if is_imu else new_compass())  # As a program's first load imports it all.
    gc.collect()
    low, high = 0, min(gc.mem_free(), AMPLE_HEAP)
    if not works_in(high, rows, is_imu, store):
        raise MemoryError
    code = heap_used() - before
    while high - low > 2 * BALLAST:
        middle = (low + high) // 2
        low, high = (low, middle) if works_in(middle, rows, is_imu, store) else (middle, high)
    print("%s: smallest heap %d KB, of which code %d" % (name, (code + high) // 1024, code // 1024))


def if_it_fits(name: str, action: "Any", *arguments: "Any") -> None:
    try:
        action(*arguments)
    except MemoryError:
        print(name + ": out of memory on this board")


def measure_calibrators(tumble: "Rows" = tumbling, walk: "Rows" = walking) -> None:
    """Call it before anything of calib is imported, so that the heap counts all of its code."""
    store = Store()
    before = heap_used()
    if_it_fits("compass", show_smallest_heap, "compass", tumble, False, store, before)
    if_it_fits("IMU", show_smallest_heap, "IMU", walk, True, store, before)
    print("\n| Call | Mean for a sample, us | Worst call, us | Bytes allocated for a sample |")
    print("|---|---|---|---|")
    if_it_fits("compass", time_compass, store, tumble)
    if_it_fits("gyroscope and accelerometer", time_inertial)
    if_it_fits("drift", time_drift)
    if_it_fits("IMU", time_imu, store, walk)
    print()


def check_fits() -> None:
    values = readings()
    from calib.base import EPSILON

    print("floats: %d-bit" % (64 if EPSILON < 1e-10 else 32 if EPSILON < 2e-7 else 30))
    passed = check(values, False)
    passed = check(values, True) and passed
    from calib.counts import sums as exact

    print("exact kernel:", "viper" if exact.USES_VIPER else "plain Python")
    print("PASS" if passed else "FAIL")


if __name__ == "__main__":
    measure_calibrators()
    check_fits()
