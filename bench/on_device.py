"""On MicroPython: the time and the memory of each calibrator and fit. `device_speed.py` runs it."""

import gc
import math
import os
import sys
import time
from array import array

import selftest
from plain_sums import PlainLine, plain_moments

SAMPLES = 100
PASSES = 300 if sys.platform in ("linux", "darwin") else 5


def point(index):
    z = index * 0.618034 % 1 * 2 - 1
    ring = (2000 + index * 7 % 23) * math.sqrt(1 - z * z)
    return int(ring * math.cos(index)) + 300, int(1.05 * ring * math.sin(index)), int(1900 * z)


def feed(add, rows):
    if len(rows[0]) == 2:
        for x, y in rows:
            add(x, y)
    else:
        for x, y, z in rows:
            add(x, y, z)


def walk(rows):
    """The loop of `feed` alone, whose time is not the add's."""
    for _ in rows:
        pass


def microseconds(action, repeats):
    """The best of five runs, each with the garbage collections that it causes."""
    times = []
    for _ in range(5):
        gc.collect()
        start = time.ticks_us()
        for _ in range(repeats):
            action()
        times.append(time.ticks_diff(time.ticks_us(), start) / repeats)
    return min(times)


def measure(name, fit, size, number=float, plain=None):
    rows = [[number(value) for value in point(index)[:size]] for index in range(SAMPLES)]
    if name.startswith(("ellipse", "circle")):
        rows = [
            [number(2000 * math.cos(n) + n % 7), number(2000 * math.sin(n))] for n in range(SAMPLES)
        ]
    if name == "regression":
        rows = [(row[:2], row[2]) for row in rows]
    looping = microseconds(lambda: walk(rows), PASSES)
    each = (microseconds(lambda: feed(fit.add, rows), PASSES) - looping) / SAMPLES
    add, few = fit.add, rows[:10]
    gc.collect()
    before = gc.mem_alloc()
    feed(add, few)
    allocated = (gc.mem_alloc() - before) / 10
    solving = microseconds(fit.solve, max(1, PASSES // 10)) if hasattr(fit, "solve") else 0
    print(
        "| %s | %.2f | %s | %d | %s |"
        % (
            name,
            each,
            "%.3g" % (each / plain) if plain else "",
            allocated,
            "%d" % solving if solving else "",
        )
    )
    return each


def recorded(name):
    """Rows from a file of floats that `device_speed.py` has written."""

    def rows():
        values = array("f", [0] * 9)
        with open(name, "rb") as file:
            while file.readinto(values):
                yield tuple(values[:3]), tuple(values[3:6]), tuple(values[6:])

    return rows


def measure_calibrators():
    if "walk.bin" in os.listdir():
        selftest.measure_calibrators(recorded("tumble.bin"), recorded("walk.bin"))
    else:
        print("The recordings are absent, so all movement is simulated.")
        selftest.measure_calibrators()


def main():
    measure_calibrators()
    import calib

    print("| Sums | add, us | Over plain | Bytes allocated | solve, us |\n|---|---|---|---|---|")
    for model, plain, size in (
        ("Line", PlainLine, 2),
        ("Circle", plain_moments(2), 2),
        ("Ellipse", None, 2),
        ("Ellipsoid", plain_moments(3), 3),
        ("Sphere", None, 3),
    ):
        kind, name = getattr(calib, model + "Fit"), model.lower()
        if plain:
            baseline = measure(name + ", plain floats", plain(), size)
        measure(name, kind(), size, float, baseline)
        measure(name + ", counts", kind(counts=True), size, int, baseline)
    measure("cubic", calib.PolynomialFit(3), 2)
    measure("regression", calib.RegressionFit(2), 3)


main()
