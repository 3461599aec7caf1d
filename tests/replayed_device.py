"""Stands in for a board's `device.py`: replays readings.txt, and ends the program with it."""

import json
import sys

_log = open("readings.txt")  # noqa: SIM115
_shown = []


RATE, GYRO_UNIT, GRAVITY, MAG_AXES = 50, "deg/s", 9.81, "x,y,z"


def ready():
    return True


def read():
    """A line of three counts, or of an IMU's nine readings."""
    words = _log.readline().split()
    if not words:
        print(json.dumps(_shown))
        sys.exit(0)
    if len(words) == 3:
        return [int(word) for word in words]
    return [[float(word) for word in words[at : at + 3]] for at in (0, 3, 6)]


def show(corrected, status=None):
    _shown[1:] = [(corrected, status and status.state)]
