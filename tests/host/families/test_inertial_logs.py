"""An accelerometer's or a gyroscope's log, and sweeps of temperature."""

import numpy as np
from numpy.testing import assert_allclose
from samples import write

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate


def thermal(warmth):
    return np.outer(warmth - 25, [4e-4, -6e-4, 2e-4]) + np.outer((warmth - 25) ** 2, [0, 0, 1e-5])


def test_a_sweep_gives_a_thermal_correction_that_poses_then_complete(command):
    rng, warmth = np.random.default_rng(5), np.linspace(-10, 60, 6000)
    offset = np.array([0.03, -0.02, 0.05])
    rows = [0, 0, 1] + offset + thermal(warmth) + rng.normal(0, 0.003, (6000, 3))
    write("sweep.csv", np.column_stack([rows, warmth]), "ax,ay,az,temp")
    assert "sweep" in command("accel", "sweep.csv", "--save", "a.json", "--plot", "a.png").stdout
    sweep, scope = calib.load("a.json"), {}
    clean = np.column_stack([offset + thermal(warmth), warmth])
    assert_allclose(sweep.correct(clean), np.tile(offset, (6000, 1)), atol=5e-4)
    exec(command("export", "a.json", "--to", "micropython").stdout, scope)
    assert_allclose(scope["correct"](*clean[9]), sweep.correct(*clean[9]))
    poses = (
        np.repeat(simulate.cap(rng, 20, 180, 0), 40, axis=0) + offset + thermal(np.full(800, 50))
    )
    write("poses.csv", np.column_stack([rng.normal(poses, 0.002), np.full(800, 50)]), "x,y,z,temp")
    command("accel", "poses.csv", "--rate", 10, "--start", "a.json", "--save", "b.json")
    assert_allclose(calib.load("b.json").correct(clean), 0, atol=1.5e-3)
    rows[3000:, 0] += 0.04
    assert calibrate("accel", np.column_stack([rows, warmth])).reason == "misfit"


def test_a_long_warm_rest_after_many_poses_is_no_mere_sweep():
    rng, offset = np.random.default_rng(6), np.array([0.03, -0.02, 0.05])
    poses = np.repeat(simulate.cap(rng, 20, 180, 0), 30, axis=0)
    forces = np.vstack([poses, np.tile([0, 0, 1], (30000, 1))])
    rows = np.column_stack([rng.normal(forces + offset, 0.002), np.linspace(20, 35, len(forces))])
    assert_allclose(calibrate("accel", rows, rate=10).result.center, offset, atol=0.003)
    assert calibrate("accel", rows[600:], rate=10).result.center == (0, 0, 0)


def test_a_recorded_sweep_loses_most_of_its_change(logs):
    error = calibrate("accel", logs / "thermal/imu_temperature_sweep.csv").facts["error"]
    assert error["after"] < error["before"] / 4
