"""Drift on real sensors, on many simulations, through `calib drift`, and from old files."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import calib
from calib import reference
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.simulate.board import on_board
from calib.testing import replay
from studies import drifting

FAULTS, FIXTURES = ROOT / "tests/faults/drift", ROOT / "tests/fixtures"


@pytest.mark.parametrize(("sparseness", "most"), [(1, 0.85), (5, 0.9)])
def test_it_beats_the_last_offset_on_real_sensors(logs, sparseness, most):
    ratios = drifting.ratios(calib.DriftCorrector, sparseness)
    assert drifting.geometric_mean(ratios) < most and ratios.max() < 1


@pytest.mark.parametrize("name", drifting.SERIES)
def test_its_bands_hold_later_readings(logs, name):
    assert drifting.coverage(name, phases=2) > 0.9


@pytest.mark.parametrize(
    ("scene", "most"), list(zip(drifting.SCENES, (0.2, 0.3, 0.3, 0.3, 0.75, 0.7, 2, 1)))
)
def test_what_is_left_of_a_known_error_in_noises(scene, most):
    assert max(drifting.simulated(scene, seed) for seed in range(10)) < most


def test_a_steady_sensors_errors_hold_its_truth():
    inside = []
    for seed in range(200):
        x, noise = np.random.default_rng(seed).normal(0, 1, (2, 10 + seed // 4))
        result = replay(
            np.c_[x, 70.3 + 0.8 * x + noise / 10, 70 + 0 * x], calib.DriftCorrector()
        ).result
        inside.append(
            np.abs(np.subtract(result.coefficients, (0.3, 0.8))) < 1.96 * np.array(result.errors)
        )
    assert np.mean(inside, axis=0).min() > 0.92


@pytest.mark.parametrize("floats", [64, 32, 30])
@pytest.mark.parametrize("options", [{}, {"degree": 2}, {"half_life": 500}])
def test_it_matches_the_batch_reference_in_any_floats(floats, options):
    rows = simulate.walk(minutes=10).rows
    replay(rows, calib.DriftCorrector(**options), floats=floats).assert_matches_reference(0.02)


@pytest.mark.parametrize("through_origin", [False, True])
def test_the_reference_finds_a_level_that_walks(through_origin):
    rng = np.random.default_rng(0)
    x, level = rng.uniform(1, 3, 2000), np.cumsum(rng.normal(0, 0.02, 2000))
    errors = (level + 0.8) * x if through_origin else level + 0.8 * x
    rows = np.c_[x, 70 + errors + rng.normal(0, 0.05, 2000), np.full(2000, 70)]
    batch = reference.drift(rows, through_origin=through_origin)
    tracked = replay(rows, calib.DriftCorrector(through_origin=through_origin)).result
    assert abs(batch.predict(x[-1]) - errors[-1]) < 3 * batch.predict_error(x[-1]) < 0.15
    assert tracked.predict(2) == pytest.approx(batch.predict(2), abs=2 * batch.predict_error(2))
    assert tracked.predict_error(2) == pytest.approx(batch.predict_error(2), rel=0.4)


def test_the_command_reports_what_a_device_would_have_got(command):
    rows = np.loadtxt(FAULTS / "steps_lin.csv", delimiter=",", skiprows=1)
    device, last, errors = calib.DriftCorrector(), drifting.ExponentialMean(), []
    for at, (x, measured, truth) in enumerate(rows.tolist()):
        errors.append([one.correct(x, measured) - truth for one in (device, last)])
        if at % 4 == 0:
            device.learn(x, measured, truth)
            last.learn(x, measured, truth)
    facts = json.loads(command("drift", FAULTS / "steps_lin.csv", "--every", 4, "--json").stdout)
    expected = np.sqrt(np.mean(np.square(errors[1:]), axis=0))
    assert [facts["error"]["after"], facts["error"]["last_offset"]] == pytest.approx(expected)
    report = command("drift", FAULTS / "steps_lin.csv").stdout
    assert "  speed  " in report and "Next: It is ready" in report


def test_it_says_when_the_error_curves_or_the_level_has_moved(command, logs):
    assert "degree 2 would leave 0.19" in command("drift", FAULTS / "steps_quad.csv").stdout
    assert "Next: It is ready" in command("drift", FAULTS / "steps_quad.csv", "--degree", 2).stdout
    printed = command("drift", logs / "drift/heart_rate.csv", "--plot", "level.svg").stdout
    assert "The level moved" in printed and "curves" not in printed
    assert "The level" in Path("level.svg").read_text(encoding="utf-8")


def test_a_ride_in_a_car_does_not_spoil_a_footpod():
    outcome = calibrate("drift", FAULTS / "pod_car.csv")
    assert outcome.result.correct(3.24, 3.24) == pytest.approx(3.05, abs=0.03)
    assert "reading is stuck" in outcome.message


def test_x_may_be_the_reading(command):
    log = FAULTS / "clock_pair.csv"
    command("drift", log, "--columns", "device,device,host", "--save", "clock.json")
    result = calib.load("clock.json")
    assert result.slope == pytest.approx(75e-6, abs=result.errors[1]) and result.errors[1] < 2e-5
    rows = np.loadtxt(command("apply", "clock.json", log).stdout.splitlines()[1:], delimiter=",")
    assert np.abs(rows[:, 0] - rows[:, 1]).max() < 0.003
    command("check", "clock.json", log)
    command("drift", log, "--columns", "device,host,host", status=2)


@pytest.mark.parametrize("saved", [None, "format3/drift_64.cal", "drift_stages/limits_3.json"])
def test_new_and_old_results_compile_and_open_on_a_board(command, saved):
    if not saved:
        command("drift", FAULTS / "steps_lin.csv", "--save", "drift.json")
    path = FIXTURES / saved if saved else "drift.json"
    command("export", path, "--to", "c", "-o", "drift.h")
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "drift.h"\n'
        'int main(void) { printf("%f", calib_correct(3, 80)); return 0; }\n'
    )
    subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c"], check=True)
    printed = subprocess.run(["./a.out"], capture_output=True, check=True).stdout
    in_floats = on_board(32).load(path).correct(3, 80)
    assert [float(printed), in_floats] == pytest.approx([calib.load(path).correct(3, 80)] * 2)


@pytest.mark.parametrize("release", [1, 2, 3])
@pytest.mark.parametrize("kind", ["two_references", "two_speeds", "two_inputs", "on_trial"])
def test_an_older_state_carries_on_from_any_stage(release, kind):
    """Each had references of 0.3 + 0.8 x, with a noise of 0.05, from the release of its format."""
    drift = calib.load(FIXTURES / f"drift_stages/{kind}_{release}.cal")

    def inputs(x):
        return (x, 32) if kind == "two_inputs" else x

    for x in (1, 1, 2, 1.5):
        drift.learn(inputs(x), 70.3 + 0.8 * x, 70)
    assert drift.result.count > 4
    x = 10 if kind == "on_trial" and release > 1 else 2
    assert drift.correct(inputs(x), 70.3 + 0.8 * x) == pytest.approx(70, abs=0.1)
