"""The programs and the devices in `firmware_port`, on MicroPython, over a bus that is a replay."""

import json
import os
import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import calib
from calib.host import simulate
from studies import wear

PORT = ROOT / "firmware_port"
RATES = {"lsm6dsox": 52, "lsm9ds1": 59.5, "bmi270": 50}
DRIVERS = ("lsm6dsox", "lsm9ds1", "bmi270", "bmm150")


@pytest.fixture
def boot(micropython, tmp_path):
    """Runs main.py on rows in g, °/s and µT. `changes` are made to it and to device.py."""
    for name in DRIVERS:
        if "MICROPYTHON_LIB" in os.environ:
            folder = Path(os.environ["MICROPYTHON_LIB"], "micropython/drivers/imu", name)
            shutil.copy(folder / f"{name}.py", tmp_path)
        else:
            shutil.copy(ROOT / "tests/board/drivers.py", tmp_path / f"{name}.py")

    def run(chip, rows, changes=("", ""), program=None):
        for path in (PORT / "main.py", PORT / "devices" / chip / "device.py"):
            (tmp_path / path.name).write_bytes(path.read_bytes().replace(*map(str.encode, changes)))
        if program:
            (tmp_path / "main.py").write_text(program, encoding="utf-8")
        np.savetxt(tmp_path / "readings.txt", rows)
        bus = ROOT / "tests/board/fake_bus.py"
        printed = micropython(bus, chip, "main.py", path=[ROOT, tmp_path, ".frozen"], cwd=tmp_path)
        return json.loads(printed.splitlines()[-1])

    return run


@cache
def wrist(minutes):
    run = simulate.imu(minutes=minutes, rate=50)
    return run.rows[:, 1:10] / np.repeat([9.80665, 1, 1], 3), run.truth


@pytest.mark.parametrize("chip", RATES)
def test_each_device_calibrates_from_a_recorded_walk(logs, boot, tmp_path, chip):
    name = "walks/swinging_nexus5.csv"
    table, truth = wear.table(name), wear.truths()[name]
    times = np.arange(0, table[-1, 0], 1 / RATES[chip])
    rows = np.c_[
        table[:, 4:7] / 9.81,
        np.degrees(table[:, 1:4]),
        table[:, 7:10] - truth["mag_offset"] + [40, -25, 60],
    ]
    rows = np.column_stack([np.interp(times, table[:, 0], column) for column in rows.T])
    shown = boot(chip, rows, ("SAVE_EVERY = 3600", "SAVE_EVERY = 100"))
    assert (shown["last"]["state"], shown["celsius"]) == ("full", 31.5)
    result = calib.load(tmp_path / "imu.cal").result
    allowed = 3 * np.array(result.gyro.bias_error)
    assert np.all(np.abs(result.gyro.bias - np.degrees(truth["gyro_bias"])) < allowed)
    gyro = shown["last"]["readings"][1]
    assert np.all(np.abs(gyro - rows[-1, 3:6] + np.degrees(truth["gyro_bias"])) < allowed)
    if chip != "lsm6dsox":
        offset = [25, 40, 60] if chip == "bmi270" else [40, -25, 60]  # In its own axes.
        assert np.linalg.norm(np.subtract(result.mag.center, offset)) < 3


@pytest.mark.parametrize("chip", RATES)
def test_each_device_gives_true_units(boot, chip):
    row = [0.1, -0.2, 0.9, 100, -50, 20, 30, -12, 45]
    accel, gyro, mag = boot(chip, [row] * 20)["last"]["readings"]
    assert accel == pytest.approx(row[:3], abs=0.001) and gyro == pytest.approx(row[3:6], abs=0.07)
    assert mag == (None if chip == "lsm6dsox" else pytest.approx(row[6:], abs=0.2))


@pytest.mark.parametrize("chip", RATES)
def test_the_manuals_asyncio_loop_never_waits_in_read(boot, chip):
    manual = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```python\n(import asyncio.*?)```", manual, re.DOTALL)
    shown = boot(chip, wrist(2)[0][:1500], program=recipe)
    assert (shown["count"], shown["slept"]) == (1500, 0) and shown["last"]["state"] != "none"


def test_the_wearable_learns_all_three_sensors_saves_rarely_and_resumes(boot, tmp_path):
    rows, truth = wrist(2)
    shown = boot("bmi270", rows)
    assert (shown["first"]["state"], shown["last"]["state"]) == ("none", "full")
    saved = (tmp_path / "imu.cal").read_bytes()
    shown = boot("bmi270", rows[:2])
    assert shown["first"]["state"] == "full"
    assert np.linalg.norm(shown["last"]["readings"][2] - truth["fields"][1]) < 5
    boot("bmi270", rows[:500])
    assert (tmp_path / "imu.cal").read_bytes() == saved


def test_a_corrected_setting_wins_over_the_saved_one(boot, tmp_path):
    rows = wrist(2)[0][:, [0, 1, 2, 3, 4, 5, 7, 6, 8]] * [1, 1, 1, 1, 1, 1, 1, 1, -1]
    shown = boot("bmi270", rows, ("SAVE_EVERY = 3600", "SAVE_EVERY = 50"))
    assert shown["last"]["hint"] == "mag_axes" and (tmp_path / "imu.cal").exists()
    shown = boot("bmi270", rows, ('MAG_AXES = "y,-x,z"', 'MAG_AXES = "-x,y,-z"'))
    assert shown["last"]["state"] == "full"


@pytest.mark.parametrize("chip", RATES)
def test_the_gyroscope_can_be_left_to_the_calibrator(boot, chip):
    rows = np.random.default_rng(0).normal(
        [0, 0, 1, 1, 2, 3, 20, 0, -40], [0.003] * 3 + [0.1] * 3 + [0.4] * 3, (3000, 9)
    )
    shown = boot(chip, rows, ("NEEDS_GYRO = True", "NEEDS_GYRO = False"))
    assert shown["last"]["state"] == "partial"
    assert 0 < shown["with_gyro"] < 0.15 * shown["count"]


DRIFTING_DEVICE = """
import json, sys
rows, shown = iter(json.load(open("rows.json"))), []
def read():
    for row in rows:
        return row
    print(json.dumps(shown))
    sys.exit()
def show(value, status):
    shown.append(value)
"""


def test_the_drift_program_corrects_from_its_first_reference_and_resumes(micropython, tmp_path):
    (tmp_path / "device.py").write_text(DRIFTING_DEVICE)
    rng = np.random.default_rng(0)
    speeds = rng.uniform(1, 2, 300)
    readings = speeds + 3 + 0.2 * speeds + rng.normal(0, 0.01, 300)

    def misses(has_references):
        rows = [
            [x, y, x if has_references and at % 10 == 0 else None]
            for at, (x, y) in enumerate(zip(speeds, readings))
        ]
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        shown = micropython(PORT / "drift.py", path=[ROOT, tmp_path], cwd=tmp_path)
        return np.abs(json.loads(shown) - speeds)

    first = misses(True)
    assert first.max() < 0.25 and first[-100:].max() < 0.04
    assert misses(False).max() < 0.05


def test_short_boots_keep_what_they_learn_and_a_full_flash_stops_nothing(micropython, tmp_path):
    (tmp_path / "device.py").write_text(DRIFTING_DEVICE)
    rng = np.random.default_rng(0)

    def boot():
        rows = [[x, 1.2 * x + 3 + rng.normal(0, 0.01), x] for x in rng.uniform(1, 2, 10)]
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        printed = micropython(PORT / "drift.py", path=[ROOT, tmp_path], cwd=tmp_path)
        assert json.loads(printed.splitlines()[-1])[-1] == pytest.approx(rows[-1][-1], abs=0.05)
        return printed

    for _ in range(6):
        boot()
    assert calib.load(tmp_path / "drift.cal").result.count >= 59
    (tmp_path / "drift.cal.spare").mkdir()  # No save can now be written.
    assert "Not saved" in boot()


def test_the_wearable_saves_in_a_short_boot_and_outlives_a_full_flash(boot, tmp_path):
    rows = wrist(2)[0]
    boot("bmi270", rows)
    before = calib.load(tmp_path / "imu.cal").count
    boot("bmi270", rows[:2000])
    assert calib.load(tmp_path / "imu.cal").count >= before + 1500
    (tmp_path / "imu.cal.spare").mkdir()
    assert boot("bmi270", rows[:2000])["count"] == 2000
