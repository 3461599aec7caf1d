"""Where the data cannot decide, the error and `ready` say so; and nothing learnt is spoilt."""

from math import isnan
from pathlib import Path

import numpy as np
import pytest
from imu_device import BIAS, OFFSET, RATE, Device, level, still, swinging
from kit import fed, near

import calib
from studies import gym, wear

TESTS = Path(__file__).parent
SEEDS = range(1, 7)


def new():
    return calib.ImuCalibrator(RATE, "deg/s")


def table(path, **options):
    return np.loadtxt(path, **({"delimiter": ",", "skiprows": 1} | options))


def test_machines_get_no_false_trust_or_blame_and_a_game_undoes_them(logs):
    got = gym.figures([gym.judged(*case) for case in gym.cases([101])])
    assert got.wrong <= 2 and got.far <= 1 and got.blamed <= 2
    assert got.recovered >= 0.91 * got.on_machines


def test_a_device_that_only_turns_on_the_level_has_a_result_but_is_not_ready():
    imu = fed(new(), Device().readings(level, 50))
    assert imu.mag.result and imu.mag.status.hint == "tilt" and not imu.status.ready


@pytest.mark.parametrize("factor", [1.2, 0.8])
def test_a_unit_that_is_a_fifth_off_is_named_or_within_the_error(logs, factor):
    for name in wear.walks()[::3]:
        rows, truth = wear.table(name), wear.truths()[name]
        rows[:, 1:4] *= factor
        imu = wear.replayed(rows, truth["rate"])[0]
        if imu.status.ready:
            gaps = np.abs(np.subtract(imu.mag.result.center, truth["mag_offset"]))
            assert np.all(gaps < 3 * np.array(imu.mag.result.center_error) + 1.5), name
        else:
            assert imu.status.hint != "ok", name


@pytest.mark.parametrize("seed", SEEDS)
def test_a_frozen_gyroscope_teaches_nothing_even_through_a_rest(seed):
    device = Device(seed)
    rows = list(device.readings(swinging, 30 + seed / 3))
    imu = fed(new(), rows)
    before = imu.solve().gyro.bias
    for motion, seconds in ((swinging, 8), (still, 120)):
        imu.extend((a, rows[-1][1], m) for a, _, m in device.readings(motion, seconds))
    assert imu.status.hint == "stuck" and not imu.status.ready
    near(imu.solve().gyro.bias, before, 0.15)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("after", [0, 30])
def test_a_frozen_accelerometer_is_named_and_the_others_carry_on(seed, after):
    device = Device(seed)
    rows = list(device.readings(swinging, after + 0.1))
    imu = fed(new(), rows)
    imu.extend((rows[-1][0], g, m) for _, g, m in device.readings(swinging, 60))
    assert "accelerometer is stuck on x, y, z" in imu.status.message
    assert bool(imu.accel.result) == bool(after)
    near(imu.mag.result.center, OFFSET, 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_time_without_evidence_widens_the_error_and_leaves_the_bias(seed):
    device = Device(seed)
    imu = fed(new(), device.readings(swinging, 90))
    before = imu.solve().gyro
    for _ in range(150):
        memory, imu = imu.to_bytes(), new()
        imu.resume(memory)
        imu.extend((a, None, m) for a, _, m in device.readings(swinging, 0.5))
    after = imu.solve().gyro
    near(after.bias, before.bias, 0.02)
    near(after.bias, BIAS, 0.5)
    assert min(after.bias_error) > max(before.bias_error)


@pytest.mark.parametrize("skipped", range(0, 600, 75))
def test_a_tumble_survives_a_disturbed_walk(logs, skipped):
    compass = calib.MagCalibrator()
    compass.extend(table(logs / "wear/tumbles/nexus5_d2.csv")[skipped:, -3:].tolist())
    before = compass.solve().center
    compass.extend(table(logs / "wear/compass_misled.csv")[skipped // 5 :, -3:].tolist())
    near(compass.solve().center, before, 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_distorted_gyroscope_gets_its_gains(logs, seed):
    batch = [[0.9967, 0.0076, 0.0057], [0.0068, 0.9994, -0.0427], [0.0205, -0.0131, 0.9979]]
    added = np.eye(3) + np.random.default_rng(seed).normal(0, 0.018, (3, 3)).round(3)
    accel = np.loadtxt(logs / "accel/xsens_multipose_counts.mat")[:, 1:]
    gyro = (np.loadtxt(logs / "wear/xsens_gyro_counts.txt")[:, 1:] - 32768) @ added.T
    imu = fed(calib.ImuCalibrator(100, 0.012032, 4070), zip(accel.tolist(), gyro.tolist()))
    assert np.abs(imu.gyro.result.matrix @ added - batch).max() < 0.005


def test_an_accelerometer_with_no_rest_has_no_result():
    assert calib.AccelCalibrator(10).solve() is None


def test_a_missing_value_is_corrected_to_nan():
    imu = fed(new(), Device().readings(swinging, 40))
    for reading in imu.correct((0.1, None, 1), (None, 0, 0), (1, 2, None), 25):
        assert all(map(isnan, reading))


def test_a_list_of_readings_is_not_taken_for_one():
    fit = fed(calib.ThermistorFit(), [(32650, 0), (10000, 25), (3603, 50), (1481, 75)])
    with pytest.raises(ValueError, match="got 2"):
        fit.solve().correct([32650, 10000])


def test_a_released_imu_with_a_start_opens():
    imu = calib.load(TESTS / "faults/imu_with_start_80ebdd8.cal")
    near(imu.gyro.result.bias, (0.0187, -0.0033, 0.0788), 1e-4)
    assert calib.from_bytes(imu.to_bytes()).options["start"].mag


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", ["accel_32", "accel_64", "gyro_32", "gyro_64"])
def test_a_released_calibrator_opens_ready_and_undisturbed(version, name):
    status = calib.load(TESTS / f"fixtures/format{version}/{name}.cal").status
    assert status.ready and not status.disturbed
