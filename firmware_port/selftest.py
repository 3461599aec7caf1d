"""Check calib on your own board: mpremote run firmware_port/selftest.py

It prints the float format, accuracy, speed and memory, and writes nothing to the flash.
"""

import gc
import math
import time
from array import array

SAMPLES = 400
CENTER, AXES = (12000, -7000, 3000), (2200, 2000, 1800)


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


def main() -> None:
    values = readings()
    before = heap_used()
    from calib.numerics import EPSILON

    print("floats: %d-bit" % (64 if EPSILON < 1e-10 else 32 if EPSILON < 2e-7 else 30))
    passed = check(values, False)
    print(
        "memory: %d bytes for the ellipsoid's code, %d free" % (heap_used() - before, gc.mem_free())
    )
    passed = check(values, True) and passed
    from calib.sums import exact

    print("exact kernel:", "viper" if exact.USES_VIPER else "plain Python")
    print("PASS" if passed else "FAIL")


main()
