"""On MicroPython: footprint.py NAME COUNTS prints the heap that code, state and a result take."""

import gc
import json
import math
import sys


def work(name, counts):
    import calib

    learner = getattr(calib, name)(counts=counts)
    add = learner.update if name == "MagCalibrator" else learner.add
    for index in range(600):
        z = index * 0.618034 % 1 * 2 - 1
        ring = 2000 * math.sqrt(1 - z * z)
        point = int(ring * math.cos(index)), int(ring * math.sin(index)), int(1900 * z)
        add(*point[: 2 if name == "LineFit" else 3])
    return learner, learner.solve()


def used(depth=30):
    # Going deep overwrites the stack, whose dead pointers would keep garbage alive.
    if depth:
        used(depth - 1)
    gc.collect()
    return gc.mem_alloc()


def main():
    before = used()
    kept = work(sys.argv[1], sys.argv[2] == "1")
    after = used()
    assert kept[1]
    print(json.dumps([after - before, list(sys.modules)]))


main()
