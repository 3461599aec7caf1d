"""A lookup table, from known points or from a long sweep."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import FAULTS, compiled

import calib
from calib import calibrate
from calib.host.simulate.board import on_board


def charge(millivolts):
    """Steep in the middle, as a lithium cell's is."""
    return 50 + 40 * np.tanh((millivolts - 3800) / 120) + (millivolts - 3800) / 50


def test_a_battery_is_interpolated_and_held_level_in_every_form(command):
    named = "--reading", "mV", "--value", "percent"
    command(
        "fit", "table", FAULTS / "tables/battery.csv", *named, "--save", "a.json", "--state", "a"
    )
    readings, right = [3000, 3300, 3450, 3845, 4190, 5000], [0, 0, 7 * 150 / 320, 54, 100, 100]
    assert_allclose(calib.load("a.json").correct(np.array(readings)), right)
    module = {}
    exec(command("export", "a.json", "--to", "micropython").stdout, module)
    for correct in (
        module["correct"],
        calib.load("a").correct,
        on_board(30).load("a.json").correct,
    ):
        assert_allclose([float(correct(one)) for one in readings], right, atol=1e-4)
        assert correct(float("nan")) != correct(float("nan"))
    command("export", "a.json", "--to", "c", "-o", "cal.h")
    calls = "".join(f'printf("%f ", calib_correct({one}));' for one in readings)
    assert_allclose(compiled(calls), right, atol=1e-4)


def test_repeats_are_averaged_and_a_falling_table_is_turned_round():
    table = calibrate("table", [(900, 0), (700, 50), (400, 100), (702, 50), (904, 0)]).result
    assert (table.readings, table.values) == ((400, 701, 902), (100, 50, 0))


@pytest.mark.parametrize(("count", "noise"), [(100, 0), (300, 3), (5000, 5), (300_000, 5)])
def test_a_long_sweep_is_reduced_and_is_nearer_the_truth_than_its_noise(count, noise):
    rng, true = np.random.default_rng(count), np.linspace(3300, 4200, count)
    outcome = calibrate("table", np.column_stack([rng.normal(true, noise), charge(true)]))
    assert 8 <= len(outcome.result.readings) <= 40 and outcome.result.count == count
    assert np.abs(outcome.result.correct(true) - charge(true)).max() < 1.2


def test_whole_percentages_over_a_noisy_sweep_still_give_a_rising_table():
    rng, true = np.random.default_rng(1), np.linspace(3300, 4200, 3000)
    rows = np.column_stack([rng.normal(true, 20), np.round(charge(true) / 4) * 4])
    table = calibrate("table", rows).result
    assert np.all(np.diff(table.readings) > 0) and np.all(np.diff(table.values) > 0)


def test_a_table_that_rises_and_falls_keeps_its_shape():
    x = np.linspace(0, 6, 25)
    assert_allclose(calibrate("table", np.column_stack([x, np.sin(x)])).result.values, np.sin(x))


def test_too_little_is_refused_and_a_damaged_file_is_named(command):
    for rows in ([(1, 2)], [(1, 2), (1, 3)], [(1, 2), (3, 2)]):
        assert calibrate("table", rows).reason == "still"
    saved = json.loads(calibrate("table", [(1, 2), (2, 3), (3, 4.1)]).calibration())
    Path("a.json").write_text(json.dumps(saved | {"readings": [1, 3, 2]}))
    with pytest.raises(calib.StateError, match="must rise"):
        calib.load("a.json")


def test_a_few_points_over_decades_make_a_table_and_rounding_makes_no_suspect():
    assert calibrate("table", [(1e6, 0.1), (2e5, 1), (4e4, 10), (8e3, 100), (1.6e3, 1000)])
    assert not calibrate("line", [(1, 2), (2, 4), (3, 6.1), (4, 8)]).facts["suspect_rows"]
