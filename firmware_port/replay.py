"""Replay a plain log under MicroPython, one sample at a time, and print the result as JSON.

    MICROPYPATH=. micropython firmware_port/replay.py ellipsoid LOG

Each line holds one sample, separated by commas or blanks. Others are counted and skipped.
"""

import json
import sys

import calib


def replay(model: str, path: str) -> None:
    fit = getattr(calib, model[0].upper() + model[1:] + "Fit")()
    others = 0
    with open(path) as log:
        for line in log:
            try:
                fit.extend([[float(word) for word in line.replace(",", " ").split()]])
            except ValueError:
                others += 1
    print("Skipped %d lines." % (others + fit.skipped), file=sys.stderr)
    try:
        print(json.dumps(fit.solve().__dict__))
    except calib.FitError as problem:
        print("Refused (%s): %s" % (problem.reason, problem), file=sys.stderr)
        sys.exit(3)


if len(sys.argv) != 3 or sys.argv[1] not in ("line", "circle", "ellipse", "sphere", "ellipsoid"):
    print("usage: replay.py line|circle|ellipse|sphere|ellipsoid LOG", file=sys.stderr)
    sys.exit(2)
replay(sys.argv[1], sys.argv[2])
