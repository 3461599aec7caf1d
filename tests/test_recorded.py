"""Real logs, through the public test helpers, the command line and MicroPython."""

import json

import numpy as np
import pytest
from kit import fed
from numpy.testing import assert_allclose

import calib
from calib.testing import replay
from studies import trials, wear

MAIN = [
    ("ellipsoid", "mag/strong_soft_iron_counts.csv"),
    ("ellipsoid", "mag/fxos8700_tab_ut.txt"),
    ("ellipsoid", "accel/multipose_tab_g.txt"),
    ("ellipse", "mag/compass_2d.csv"),
]


def marked(logs, **marks):
    """The text logs with these marks: path, columns and facts."""
    found = [
        (logs / name, [column + 1 for column in facts["columns"]], facts)
        for name, facts in trials.expected().items()
        if facts.get("columns") and all(facts.get(key) in values for key, values in marks.items())
    ]
    assert found
    return found


@pytest.mark.parametrize(("model", "name"), MAIN)
def test_the_main_job(logs, command, model, name):
    facts, result = (
        trials.expected()[name],
        json.loads(command("fit", model, logs / name, "--json").stdout),
    )
    assert result["rows"] == facts["rows"]
    assert (
        np.linalg.norm(np.subtract(result["center"], facts[model]["centre"]))
        < 0.005 * facts[model]["radius"]
    )
    lengths = np.linalg.norm((trials.recorded(name) - result["center"]) @ result["matrix"], axis=1)
    assert lengths.std() / lengths.mean() == pytest.approx(facts["spread"][model], rel=0.02)
    used = lengths[np.argsort(np.abs(lengths - np.median(lengths)))[: result["count"]]]
    assert result["spread"] == pytest.approx(used.std() / used.mean())


@pytest.mark.parametrize(("model", "name"), MAIN)
def test_micropython_replays_to_the_same_answer(logs, command, micropython, model, name):
    host = json.loads(command("fit", model, logs / name, "--json", "--keep-outliers").stdout)
    board = json.loads(micropython("firmware_port/replay.py", model, logs / name))
    for key in ("count", "center", "matrix", "center_error"):
        assert_allclose(board[key], host[key], rtol=1e-8)


@pytest.mark.parametrize("floats", [64, 32, 30])
def test_good_logs_match_the_geometric_fit(logs, floats):
    for path, columns, _ in marked(logs, calibration=["good"]):
        oval, rounded = (
            (calib.EllipsoidFit, calib.SphereFit)
            if len(columns) == 3
            else (calib.EllipseFit, calib.CircleFit)
        )
        replay(path, oval(), columns, floats).assert_matches_reference()
        assert replay(path, rounded(), columns).result


def test_logs_that_determine_nothing_are_refused(logs, command):
    for path, columns, facts in marked(logs, calibration=["none"]):
        reason = {"still": "still", "planar": "flat"}.get(facts["coverage"])
        for model in ("ellipsoid", "sphere") if reason else ("ellipsoid",):
            for floats in (64, 32) if reason else (64,):
                replay(
                    path, getattr(calib, model.title() + "Fit")(), columns, floats
                ).assert_refused(reason)
            command("fit", model, path, "--columns", ",".join(map(str, columns)), status=3)


def test_24_precise_shots_are_enough(logs):
    name = "mag/cave_survey_24_shots.json"
    shots = np.reshape(json.loads((logs / name).read_text())["shots"]["mag"][:72], (24, 3))
    replay(shots, calib.EllipsoidFit()).assert_matches(
        {"center": trials.expected()[name]["ellipsoid"]["centre"]}
    )


def test_spikes_are_dropped_and_do_not_pull_the_fit(logs, command):
    name = "mag/freeimu_spikes_crcrlf.txt"
    done = command("fit", "ellipsoid", logs / name, "--json")
    result, rows = json.loads(done.stdout), trials.recorded(name)
    assert result["outliers"] == 8
    assert "Dropped 8 outliers" in done.stderr
    truth = trials.expected()[name]["without_outliers"]["ellipsoid"]
    lengths = np.linalg.norm((rows - truth["centre"]) @ truth["matrix"], axis=1)
    replay(rows[np.sort(np.argsort(lengths)[:-8])], calib.EllipsoidFit()).assert_matches(
        {"center": result["center"]}, 1e-9
    )


@pytest.mark.parametrize("floats", [64, 32])
def test_the_magnetometer_learns_good_logs_in_one_pass(logs, floats):
    for path, columns, facts in marked(logs, calibration=["good"]):
        if path.parent.name == "mag" and facts["rows"] >= 300:
            run = replay(path, calib.MagCalibrator(), columns, floats)
            run.assert_matches({"center": facts["ellipsoid"]["centre"]}, tolerance=0.02)


def test_the_magnetometer_offers_nothing_on_still_and_planar_logs(logs):
    for path, columns, facts in marked(logs, coverage=["still", "planar"]):
        replay(path, calib.MagCalibrator(), columns).assert_refused()
        if "xy_plane" in facts:
            run = replay(path, calib.MagCalibrator(planar=True), columns)
            run.assert_matches({"center": facts["xy_plane"]["ellipse"]["centre"]}, tolerance=0.03)


@pytest.mark.parametrize("floats", [64, 32])
def test_the_accelerometer_finds_the_offsets_to_5_mg(logs, floats):
    xsens, imucal = "accel/xsens_multipose_counts.mat", "accel/imucal_six_pose.csv"
    run = replay(logs / xsens, calib.AccelCalibrator(100, gravity=4000), floats=floats)
    run.assert_matches(
        {"center": trials.expected()[xsens]["still_windows"]["ellipsoid"]["centre"]}, 0.005
    )
    assert run.learner.status.state == "full"
    run = replay(logs / imucal, calib.AccelCalibrator(100, gravity=2048), floats=floats)
    run.assert_matches({"center": trials.expected()[imucal]["six_pose"]["offset"]}, 0.005)
    assert run.learner.status.state == "gains"


def test_the_gyroscope_follows_a_temperature_sweep_like_a_batch_cubic(logs):
    name = "thermal/imu_temperature_sweep.csv"
    run, fits = (
        replay(logs / name, calib.GyroCalibrator(2)),
        trials.expected()[name]["fits_by_y_column"],
    )
    left = np.sqrt(np.mean(np.square([run.result.correct(*row) for row in run.rows]), axis=0))
    assert_allclose(left, [fits[column]["degree_3"]["residual_sd"] for column in "123"], rtol=0.1)


def test_a_calibrators_residual_is_the_scatter_that_it_leaves(logs):
    name = "thermal/imu_temperature_sweep.csv"
    run = replay(logs / name, calib.GyroCalibrator(2))
    left = np.sqrt(np.mean(np.square([run.result.correct(*row) for row in run.rows])))
    assert run.result.residual_sd == pytest.approx(left, rel=0.2)
    rows = [(celsius, y, 0) for _, y, _, celsius in run.rows.tolist()]
    for degree in (1, 3):
        drift, left = fed(calib.DriftCorrector(degree), rows[:-50]), []
        for celsius, y, _ in rows[-50:]:
            left.append(drift.correct(celsius, y))
            drift.learn(celsius, y, 0)
        assert drift.result.residual_sd == pytest.approx(np.sqrt(np.mean(np.square(left))), rel=0.2)


def test_a_compass_keeps_its_tumble_through_real_walks(logs):
    compass, misses = calib.MagCalibrator(), []
    for row in wear.table("tumble_then_disturbed_walk.csv")[:, -3:].tolist():
        compass.update(*row)
        misses += (
            [np.subtract(compass.result.center, (101.4, 289.3, 64.5))] if compass.result else []
        )
    assert np.linalg.norm(misses, axis=1).max() < 7
    flags = []
    for name in [name for name in wear.walks("held") if "disturbed" not in name][::3]:
        compass = fed(calib.MagCalibrator(), wear.table(wear.truths()[name]["tumble"])[:, 7:10])
        for row in wear.table(name)[:, 7:10].tolist():
            compass.update(*row)
            flags.append(compass.status.disturbed)
    assert np.mean(flags) < 0.08


def test_a_gyroscope_alone_is_not_misled_by_real_walks(logs):
    for name in wear.walks():
        if result := fed(calib.GyroCalibrator(50), wear.table(name)[:, 1:4]).result:
            assert_allclose(
                result.bias, wear.truths()[name]["gyro_bias"], atol=result.bias_error[0]
            )
