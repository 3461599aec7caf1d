"""Replaying the recordings in ../shared/logs/wear through ImuCalibrator, against their truth."""

import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import calib
from calib.host.simulate.board import on_board

FOLDER = Path(__file__).resolve().parents[2] / "shared/logs/wear"
GRAVITY = 9.81
XSENS_UNIT = 0.012032  # Degrees a second.
XSENS_MATRIX = [[0.9967, 0.0076, 0.0057], [0.0068, 0.9994, -0.0427], [0.0205, -0.0131, 0.9979]]
PHONES = ("iphone4s", "iphone5", "nexus5")


@cache
def truths():
    return json.loads((FOLDER / "truth.json").read_text())


def table(name):
    """Time, gyroscope, accelerometer, magnetometer and, for a walk, the disturbance."""
    return np.loadtxt(FOLDER / name, delimiter=",", skiprows=1)


def walks(half=None):
    """All 42; or the half for "tuning", or the half "held" back. Both have every way and phone."""
    names = sorted(name for name in truths() if name.startswith("walks/"))
    ways = sorted({name.split("_iphone")[0].split("_nexus")[0] for name in names})

    def is_for_tuning(name):
        way = next(index for index, way in enumerate(ways) if name.startswith(way))
        phone = next(index for index, phone in enumerate(PHONES) if phone in name)
        return (way + phone + ("disturbed" in name)) % 2 == 0

    return [name for name in names if half is None or is_for_tuning(name) == (half == "tuning")]


def replayed(rows, rate, floats=64, gyro_unit="rad/s", **options):
    """The calibrator, and at each row its offset (NaN with none) and whether it is disturbed."""
    package = calib if floats == 64 else on_board(floats)
    imu = package.ImuCalibrator(rate, gyro_unit, GRAVITY, **options)
    centers, disturbed = np.full((len(rows), 3), np.nan), np.zeros(len(rows), dtype=bool)
    for index, row in enumerate(rows.tolist()):
        imu.update(row[4:7], row[1:4], row[7:10])
        if imu.mag.result:
            centers[index] = imu.mag.result.center
        disturbed[index] = imu.mag.status.disturbed
    return imu, centers, disturbed


def judged(name, floats=64, step=0):
    """How one recording went, with `step` µT added to its second half in a seeded direction."""
    rows, truth = table(name), truths()[name]
    offsets = np.tile(np.array(truth["mag_offset"], dtype=float), (len(rows), 1))
    direction = np.random.default_rng(list(name.encode())).normal(size=3)
    offsets[len(rows) // 2 :] += step * direction / np.linalg.norm(direction)
    rows[:, 7:10] += offsets - truth["mag_offset"]
    imu, centers, disturbed = replayed(rows, truth["rate"], floats)
    misses = np.nan_to_num(np.linalg.norm(centers - offsets, axis=1), nan=np.inf)
    known, mag, gyro = np.isfinite(misses), imu.mag.result, imu.gyro.result
    off_by = rows[:, 10] if rows.shape[1] > 10 else np.full(len(rows), -1)
    return SimpleNamespace(
        is_clean=not truth.get("disturbed"),
        seconds=rows[known, 0][0] if known.any() else np.inf,
        miss=misses[-1],
        gaps=centers[-1] - offsets[-1],
        errors=np.array(mag.center_error) if mag else np.zeros(3),
        worst=misses[known & ~disturbed].max(initial=0),
        bias_miss=np.linalg.norm(np.subtract(gyro.bias, truth["gyro_bias"])) if gyro else np.inf,
        flagged=disturbed,
        flagged_far=disturbed[off_by > 15],
        flagged_near=disturbed[(off_by >= 0) & (off_by < 5)],
    )


def figures(runs):
    """The headline figures of some judged walks."""
    clean, disturbed = ([run for run in runs if run.is_clean == kind] for kind in (True, False))
    answered = [run for run in runs if run.miss < np.inf]
    return SimpleNamespace(
        answered=len(answered) / len(runs),
        seconds=np.median([run.seconds for run in runs]),
        clean=np.median([run.miss for run in clean]),
        disturbed=np.median([run.miss for run in disturbed]),
        worst=max(run.worst for run in runs),
        held=np.mean([np.all(np.abs(run.gaps) < 3 * run.errors + 1.5) for run in answered]),
        bias=np.degrees(np.median([run.bias_miss for run in runs])),
        flagged_far=np.concatenate([run.flagged_far for run in disturbed]).mean(),
        flagged_near=np.concatenate([run.flagged_near for run in disturbed]).mean(),
        flagged_clean=np.concatenate([run.flagged for run in clean]).mean(),
    )


def steppable(names):
    return [one for one in names if "disturbed" not in one and ("swing" in one or "pocket" in one)]


def xsens_miss(floats=64, unit=XSENS_UNIT):
    """The largest miss in the gyroscope's matrix, beside a batch fit's."""
    accel = np.loadtxt(FOLDER.parent / "accel/xsens_multipose_counts.mat")[:, 1:]
    imu = (calib if floats == 64 else on_board(floats)).ImuCalibrator(100, unit, gravity=4000)
    for row in np.hstack([accel, np.loadtxt(FOLDER / "xsens_gyro_counts.txt")[:, 1:]]).tolist():
        imu.update_flat(row, dt=0.01)  # With no time given, a common gain is put down to the clock.
    return np.abs(np.array(imu.gyro.result.matrix) * unit / XSENS_UNIT - XSENS_MATRIX).max()


def attached_magnet_misses(floats=64):
    """The offset's miss just before the magnet comes off, and at the end."""
    rows = table("hand_attached_magnet.csv")
    centers = replayed(rows, truths()["hand_attached_magnet.csv"]["rate"], floats)[1]
    with_magnet = centers[np.searchsorted(rows[:, 0], 90)] - [-3.1, -0.3, 27.0]
    return np.linalg.norm(with_magnet), np.linalg.norm(centers[-1])


def sleeping_miss(name):
    """The offset's last miss, with three seconds awake in four and only the saved bytes between."""
    rows, truth, memory = table(name)[:, [4, 5, 6, 1, 2, 3, 7, 8, 9]], truths()[name], b""
    for wake in range(0, len(rows), 4 * truth["rate"]):
        imu = calib.ImuCalibrator(truth["rate"], "rad/s", GRAVITY)
        imu.resume(memory)
        imu.extend(rows[wake : wake + 3 * truth["rate"]].tolist())
        memory = imu.to_bytes()
    found = imu.mag.result
    return np.linalg.norm(np.subtract(found.center, truth["mag_offset"])) if found else np.inf
