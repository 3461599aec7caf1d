"""Logs, files and exports that must give the right answer or name the cause."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wear
from kit import fed
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from test_exports import compiled

import calib
from calib.host import simulate
from calib.host.logs import LogError, read_log
from calib.host.simulate.board import on_board
from calib.testing import replay

TUMBLE = simulate.tumble(4, 2)
ROWS, CENTER = TUMBLE.rows, TUMBLE.truth["center"]


def written(rows, name="log.csv", header="x,y,z"):
    np.savetxt(name, rows, fmt="%.10g", delimiter=",", header=header, comments="")
    return name


def fitted(command, rows, *options, model="ellipsoid", status=0):
    return json.loads(
        command("fit", model, written(rows), "--json", *options, status=status).stdout
    )


def resting(point, count):
    return point + np.random.default_rng(1).normal(0, 0.4, (count, 3))


@pytest.mark.parametrize(
    ("cause", "rows"),
    [
        ("clipped", np.minimum(ROWS, CENTER + [30, 99, 99])),
        ("clipped", np.clip(ROWS, CENTER - 36, CENTER + 40)),
        ("resting", np.vstack([ROWS[:400], resting(ROWS[399], 60_000)])),
        ("resting", np.vstack([resting(CENTER + [0, 0, 57], 300), ROWS])),
        ("skipped", np.vstack([ROWS, np.zeros((400, 3))])),
    ],
)
def test_fit_passes_over_what_would_pull_it(command, cause, rows):
    result = fitted(command, rows)
    assert_allclose(result["center"], CENTER, atol=0.4)
    assert result[cause] > 100
    assert result["spread"] < 0.012


@pytest.mark.parametrize(("row", "shift"), [(600, 15), (1100, 30), (80, 20), (800, 150), (600, 5)])
def test_fit_says_near_which_row_the_offset_changed(command, row, shift):
    rows = ROWS + np.outer(np.arange(len(ROWS)) >= row, [shift, 0, 0])
    message = fitted(command, rows, status=3)["message"]
    assert abs(int(re.search(r"near data row (\d+)", message)[1]) - row) < 30


def test_fit_refuses_a_drifting_offset_but_not_a_passing_magnet(command):
    drifting = ROWS + np.outer(np.linspace(0, 14, len(ROWS)), [1, 0, 0])
    assert "offset changed" in fitted(command, drifting, status=3)["message"]
    assert fitted(command, drifting, "--half-life", 100)["center"][0] > CENTER[0] + 10
    passed = ROWS + np.outer(np.pad(np.hanning(50), (500, len(ROWS) - 550)), [80, 0, 0])
    assert_allclose(fitted(command, passed)["center"], CENTER, atol=0.3)


@pytest.mark.parametrize("model", ["ellipsoid", "line"])
def test_merge_needs_parts_that_agree_and_are_distinct(command, model):
    rows = ROWS
    if model == "line":
        rows = np.column_stack([ROWS[:, 0], 2 * ROWS[:, 0] + resting(0, len(ROWS))[:, 0]])
    kind = calib.EllipsoidFit if model == "ellipsoid" else calib.LineFit
    for name, part in (
        ("a", rows[:600]),
        ("b", rows[600:]),
        ("c", rows[600:] + 9),
        ("d", rows[:600]),
    ):
        calib.save(name, fed(kind(), part))
    assert json.loads(command("merge", "a", "b", "d", "--json").stdout)["count"] == len(rows)
    assert "does not agree" in command("merge", "a", "c", status=3).stderr
    assert "named twice" in command("merge", "a", "b", "./a", status=2).stderr
    command("merge", "a", "c", "--no-check")


def test_a_spike_in_x_is_listed_but_a_far_standard_is_not(command):
    grams = np.array([0, 200, 500, 1000, 1500, 2000, 3000, 50_000])
    rows = np.column_stack([84_000 + 420 * grams + [3, -8, 5, 0, -2, 9, -4, 1], grams])
    for spike, listed in ((0, []), (8_000_000, [3])):
        rows[2, 0] += spike
        done = command("fit", "line", written(rows[: 8 - bool(spike)], header="x,y"), "--json")
        assert json.loads(done.stdout)["suspect_rows"] == listed


@pytest.mark.parametrize("memory", [0.5, 0.9])
def test_a_lines_intervals_hold_with_correlated_noise(memory):
    rng, x, held = np.random.default_rng(3), np.arange(500.0), 0
    for _ in range(300):
        y = 2 * x + lfilter([1], [1, -memory], rng.normal(size=600))[100:]
        line = fed(calib.LineFit(), np.column_stack([x, y]).tolist()).solve()
        held += abs(line.slope - 2) < 1.96 * line.slope_error
    assert 0.9 <= held / 300 <= 0.99


def test_a_sphere_on_a_noisy_cap_with_soft_iron_is_right_or_refused():
    wrong = 0
    for rng in map(np.random.default_rng, range(200, 300)):
        rows = simulate.cap(rng, 300, 55, 0) @ simulate.distortion(rng, 0.08)
        result = replay(rows + rng.normal(0, 0.03, (300, 3)), calib.SphereFit()).result
        wrong += result and any(np.abs(result.center) > 4 * np.array(result.center_error))
    assert wrong <= 5


def test_the_posterior_of_a_short_noisy_arc_always_has_an_answer():
    rng, held = np.random.default_rng(5), 0
    for _ in range(60):
        fit = fed(calib.CircleFit(), 8 * simulate.arc(rng, 50, 30, 1 / 8))
        radius = fit.posterior((2, 30), noise=1).radius
        held += radius.quantile(0.025) < 8 < radius.quantile(0.975)
    assert held >= 54


@pytest.mark.parametrize("bits", [32, 30])
@pytest.mark.parametrize("make", [calib.LineFit, lambda: calib.PolynomialFit(2)])
def test_a_hosts_fit_against_unix_time_holds_on_a_board(tmp_path, bits, make):
    seconds = np.arange(100) * 0.97
    fit = fed(make(), np.column_stack([1_790_000_077.25 + seconds, 3 + seconds / 10]).tolist())
    for name, thing in (("state", fit), ("result", fit.solve()), ("result.json", fit.solve())):
        calib.save(tmp_path / name, thing)
        loaded = on_board(bits).load(tmp_path / name)
        result = loaded.solve() if name == "state" else loaded
        assert result.predict(1_790_000_097) == pytest.approx(4.975, abs=1e-3)
    assert json.loads((tmp_path / "result.json").read_text())["count"] == 100


def test_numpy_integers_do_not_overflow_and_microseconds_are_learnt():
    line = fed(calib.LineFit(counts=True), [(x, 2 * x) for x in range(1000, 4000, 10)]).solve()
    assert line.predict(np.uint16(1000)) == pytest.approx(2000)
    drift, start = calib.DriftCorrector(), 1_700_000_000 * 10**6
    for seconds in range(0, 1000, 10):
        clock = np.int64(start + seconds * 1_000_040)
        drift.learn(clock, clock, start + seconds * 10**6)
    assert drift.correct(clock, clock) == start + 990 * 10**6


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


def test_apply_keeps_every_row_and_leaves_no_reading_blank(command):
    fitted(command, ROWS, "--save", "mag.json")
    lines = ["t,x,y,z", "1,10,20,30", "2,,20,30", "3,nan,1,1", "4,0,0,0", "5,,,", "6,10,20,30", ""]
    Path("gaps.csv").write_text("\n".join(lines))
    out = command("apply", "mag.json", "gaps.csv").stdout.splitlines()
    assert out[2:6] == ["2,,,", "3,,,", "4,,,", "5,,,"]
    assert out[1][1:] == out[6][1:] != lines[1][1:]


def test_output_is_utf8_whatever_the_locale(command):
    fitted(command, ROWS, "--save", "mag.json")
    Path("unit.csv").write_text("x (μT),y (μT),z (μT)\n1,2,3\n4,5,6\n", encoding="utf-8")
    done = subprocess.check_output(
        [sys.executable, "-m", "calib", "apply", "mag.json", "unit.csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.decode().startswith("x (μT)")


def test_the_test_helpers_fail_when_they_should():
    run = replay(simulate.warm_up(minutes=10).rows[::5, 1:], calib.GyroCalibrator(10))
    flat = run.result.replaced(coefficients=tuple((value,) for value in run.result.bias))
    with pytest.raises(AssertionError):
        run.assert_matches(flat)
    with pytest.raises(AssertionError, match="no rows"):
        replay([], calib.SphereFit()).assert_refused()
    frame = pd.DataFrame(ROWS[:, ::-1], columns=list("zyx"))
    replay(frame, calib.EllipsoidFit(), columns="x,y,z").assert_matches({"center": CENTER})


def test_motioncals_counts_are_exported_at_their_own_scale(command):
    rates = np.round(resting(np.array([2, -1, 0.5]), 400) * 16)
    fields = np.round(10 * ROWS[:400])
    lines = [f"Raw:0,0,8192,{','.join(f'{v:.0f}' for v in row)}\n" for row in np.c_[rates, fields]]
    Path("raw.txt").write_text("".join(lines))
    command("gyro", "raw.txt", "--rate", 50, "--save", "gyro.json")
    command("mag", "raw.txt", "--save", "mag.json")
    gyro = json.loads(command("export", "gyro.json", "--to", "adafruit", "--unit", "deg/s").stdout)
    assert_allclose(gyro["gyro_zerorate"], np.radians([2, -1, 0.5]), atol=0.002)
    mag = json.loads(command("export", "mag.json", "--to", "adafruit").stdout)
    assert_allclose(mag["mag_hardiron"], CENTER, atol=0.5)


def test_a_c_export_takes_a_timestamp_where_double_is_32_bits(command):
    seconds = np.arange(100)
    log = written(np.column_stack([1_790_000_000 + seconds, seconds * 0.03]), header="x,y")
    command("fit", "line", log, "--save", "line.json")
    header = command("export", "line.json", "--to", "c").stdout
    assert not re.search(r"\bdouble\b", header)
    Path("cal.h").write_text(header)
    calls = ["1790000010UL", "1790000110L", "1790000010.5"]
    printed = compiled("".join(f'printf("%f ", calib_correct({x}));' for x in calls))
    assert_allclose(printed, [0.3, 3.3, 0.315], atol=1e-5)
    once = "unsigned long long t = 1789999990; float y = calib_correct(t++);"
    printed = compiled(once + 'printf("%f %d", y, (int)(t - 1789999990));')
    assert_allclose(printed, [-0.3, 1], atol=1e-5)


def test_two_writers_leave_one_whole_state_or_the_other(tmp_path):
    def keep_saving(kind):
        for _ in range(100):
            calib.save(tmp_path / "state", kind())
            assert type(calib.load(tmp_path / "state")) in (calib.LineFit, calib.EllipsoidFit)

    with ThreadPoolExecutor() as pool:
        list(pool.map(keep_saving, (calib.LineFit, calib.EllipsoidFit)))
    assert os.listdir(tmp_path) == ["state"]


def test_two_sensors_on_alternate_lines_need_a_prefix(command):
    for first, second in (("0x6A", "0x6B"), ("1", "2")):
        pairs = [f"GYR,{first},{x},2,3\nGYR,{second},-5,{x},7\n" for x in range(30)]
        Path("two.txt").write_text("".join(pairs))
        assert read_log("two.txt", role="gyro", prefix=f"GYR,{second}")[4].tolist() == [-5, 4, 7]
        with pytest.raises(LogError):
            read_log("two.txt", role="gyro")


def test_json_lines_and_a_time_named_by_its_unit_are_read_and_ros_echo_is_named(command):
    records = [{"tag": "a b", "mag": {"z": z, "y": y, "x": x}} for x, y, z in ROWS.tolist()]
    Path("log.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records) + '{"tag')
    assert_allclose(read_log("log.jsonl", role="mag"), ROWS)
    timed = written(np.c_[50 * np.arange(200), resting(1, 200)], header="now[ms],gx,gy,gz")
    assert "20 Hz" in command("gyro", timed).stderr
    Path("echo.txt").write_text("magnetic_field:\n  x: 1.0\n  y: 2.0\n  z: 3.0\n---\n" * 9)
    assert "ROS echo" in command("fit", "sphere", "echo.txt", status=2).stderr


@pytest.mark.parametrize("words", [["mag"], ["accel", "--rate", 9], ["gyro", "--rate", 9]])
def test_every_replay_names_a_wrap(command, words):
    log = written(np.round(10 * (ROWS - CENTER)) % 65536)
    assert "wrap" in command(*words, log, status=3).stderr


def test_the_errors_of_a_compasss_offset_allow_for_soft_iron():
    held = []
    for seed in range(40):
        tumble, compass = simulate.tumble(seed, 1), calib.MagCalibrator()
        rows = iter(tumble.rows.tolist())
        while compass.result is None:
            compass.update(*next(rows))
        if compass.status.state == "offset":
            misses = np.abs(compass.result.center - tumble.truth["center"])
            held.append(all(misses < 4 * np.array(compass.result.center_error)))
    assert len(held) > 10
    assert np.mean(held) > 0.95


def test_fit_refuses_constant_rows_and_survives_a_vast_spike(command):
    for value in (0, 7):
        assert fitted(command, np.full((100, 3), value), status=3)["reason"] == "still"
    fitted(command, np.vstack([ROWS, [1e50, 0, 0]]), "--keep-outliers", status=3)
