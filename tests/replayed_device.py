"""Stands in for a board's `device.py`: replays readings.txt, and ends the program with it."""

import sys

_log = open("readings.txt")  # noqa: SIM115
_shown = []


def read():
    line = _log.readline()
    if not line:
        print(repr(_shown))
        sys.exit(0)
    return [int(word) for word in line.split()]


def show(field, status=None):
    _shown[1:] = [(list(field), status and status.state)]
