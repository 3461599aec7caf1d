"""Replay a plain log under MicroPython, one sample at a time, and print the result as JSON.

    MICROPYPATH=. micropython firmware_port/replay.py ellipsoid LOG
    MICROPYPATH=. micropython firmware_port/replay.py imu LOG RATE GYRO_UNIT GRAVITY

Each line holds one sample, separated by commas or blanks. Others are counted and skipped.
An IMU's log starts with a line that names its columns: ax to az, gx to gz, and any mx to mz.
"""

import sys

import calib
from calib.state.calibration import to_json

FITS = ("line", "circle", "ellipse", "sphere", "ellipsoid")
IMU_COLUMNS = ("ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz")


def words(line: str) -> "list[str]":
    return line.replace(",", " ").split()


def feed(learner: "calib.ImuCalibrator", path: str, names: "tuple[str, ...]" = ()) -> None:
    others = 0
    with open(path) as log:
        header = words(log.readline()) if names else []
        places = [header.index(name) for name in names if name in header]
        for line in log:
            try:
                row = [float(word) for word in words(line)]
                learner.extend([[row[place] for place in places] if names else row])
            except (ValueError, IndexError):
                others += 1
    print("Skipped %d lines." % (others + learner.skipped), file=sys.stderr)


def solved(model: str, path: str, *settings: str) -> "calib.Result":
    if model != "imu":
        fit = getattr(calib, model[0].upper() + model[1:] + "Fit")()
        feed(fit, path)
        return fit.solve()
    rate, unit, gravity = settings
    imu = calib.ImuCalibrator(float(rate), unit if "/" in unit else float(unit), float(gravity))
    feed(imu, path, IMU_COLUMNS)
    if imu.solve() is None or imu.is_mistaken():
        raise calib.FitError("partial", imu.status.message)
    return imu.result


def main(arguments: "list[str]") -> None:
    if len(arguments) != (5 if "imu" in arguments[:1] else 2) or arguments[0] not in FITS + (
        "imu",
    ):
        print("usage: replay.py %s LOG" % "|".join(FITS), file=sys.stderr)
        print("       replay.py imu LOG RATE GYRO_UNIT GRAVITY", file=sys.stderr)
        sys.exit(2)
    try:
        print(to_json(solved(*arguments)), end="")
    except calib.FitError as problem:
        print("Refused (%s): %s" % (problem.reason, problem), file=sys.stderr)
        sys.exit(3)


main(sys.argv[1:])
