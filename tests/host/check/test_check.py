"""Whether a calibration still holds."""

import json

import numpy as np
import pandas
import pytest
from samples import FAULTS, ROWS, TUMBLE, write

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.check import check


def test_check_passes_a_later_log_and_fails_a_moved_offset(compass, command):
    rng, truth = np.random.default_rng(4), calib.load("mag.json")
    later = (
        truth.radius * simulate.cap(rng, 900, 180, 0.005) @ np.linalg.inv(truth.matrix)
        + truth.center
    )
    write("same.csv", later, "mx,my,mz")
    assert "holds" in command("check", "mag.json", "same.csv").stdout
    later[450:] += [6, -4, 3]
    write("moved.csv", later, "mx,my,mz")
    assert (
        "data rows 451 to 900 are off" in command("check", "mag.json", "moved.csv", status=1).stdout
    )
    command("check", "mag.json", "moved.csv", "--tolerance", 9)
    assert not check(truth, later)
    write("other.csv", later, "gx,gy,gz")
    command("check", "mag.json", "other.csv", status=2)


@pytest.mark.parametrize(("kind", "change"), [("accel", 0.03), ("gyro", 0.5), ("drift", 0.5)])
def test_a_replay_reports_its_error_and_check_sees_a_change(command, kind, change):
    command("simulate", kind, "-o", "log.csv", "--minutes", 200 if kind == "accel" else 15)
    error = json.loads(command(kind, "log.csv", "--json", "--save", "a.json").stdout)["error"]
    assert error["holds"] and error["median_after"] < error["median_before"] / 10
    command("check", "a.json", "log.csv")
    table = pandas.read_csv("log.csv", skiprows=1)
    table["measured" if kind == "drift" else "x"] += change
    table.to_csv("changed.csv", index=False)
    command("check", "a.json", "changed.csv", status=1)


def test_check_refuses_a_log_with_no_rest(command):
    result = calibrate("gyro", simulate.warm_up(minutes=1).rows[:, 1:4], rate=50).result
    with pytest.raises(calib.FitError, match="nothing to judge"):
        check(result, TUMBLE)


def test_a_check_fails_if_one_part_of_the_range_does_and_names_it():
    outcome = calibrate("drift", FAULTS / "drift/steps_lin.csv")
    verdict = outcome.check(FAULTS / "drift/later_fast.csv")
    assert not verdict and "where speed is from 3.507 to 3.996" in verdict.report()
    rng, rows = np.random.default_rng(0), calib.read_log(FAULTS / "drift/steps_lin.csv")
    for _ in range(30):  # As many rows that are off, but scattered, are only spikes.
        assert outcome.check(rows + np.outer(rng.random(len(rows)) < 0.08, [0, 10, 0]))


def test_one_direction_or_one_temperature_fails_a_sensor():
    outcome, later = calibrate("ellipsoid", ROWS), ROWS.copy()
    is_up = outcome.result.correct(ROWS)[:, 2] > 0.85 * outcome.result.radius
    later[is_up, 2] += 5
    assert is_up.mean() < 0.12 and "the direction's z is from 0.8" in outcome.check(later).report()
    rows = simulate.warm_up(minutes=20).rows[:, 1:]
    outcome, hottest = calibrate("gyro", rows, rate=50), np.quantile(rows[:, 3], 0.9)
    assert outcome.check(rows)
    rows[rows[:, 3] > hottest, 0] += 1
    assert "where the temperature is from" in outcome.check(rows).report()


def test_a_clock_that_is_a_second_off_fails_however_large_its_times():
    outcome = calibrate("drift", FAULTS / "drift/epoch_a.csv")
    verdict = outcome.check(FAULTS / "drift/epoch_b.csv")
    assert outcome.check(FAULTS / "drift/epoch_a.csv") and not verdict
    assert verdict.sensors[""].tolerance == pytest.approx(0.003, abs=0.001)


def test_an_imu_fails_for_a_changed_gain_or_a_dead_axis():
    good = pandas.read_csv(FAULTS / "logs/good.csv")
    outcome = calibrate("imu", good)
    assert outcome.check(good)
    assert "mag: the gain has moved" in outcome.check(FAULTS / "logs/mag_gain.csv").report()
    for axis in ("ax", "gy", "mz"):
        verdict = outcome.check(good.assign(**{axis: 0.5}))
        assert not verdict and f"{axis} never changes" in verdict.report()
    assert "ax, ay, az never change" in calibrate("imu", FAULTS / "logs/accel_frozen.csv").report()
