"""A curve is offered only if it predicts the points that are left out."""

import numpy as np
import pytest
from samples import FAULTS

from calib import calibrate

TABLES = FAULTS / "tables"


@pytest.mark.parametrize(
    ("model", "log", "columns", "options", "said"),
    [
        ("polynomial", "battery.csv", "mV,percent", {"degree": 3}, "turns back"),
        ("polynomial", "battery.csv", "mV,percent", {"degree": 7}, "`table` would do better"),
        ("thermistor", "ntc_fold.csv", "ohms,temp_C", {}, "turns back"),
        ("thermistor", "ntc_adc.csv", "adc,celsius", {}, "not a thermistor's ohms. `table` would"),
        ("line", "../cells/cell_10_dead.csv", "counts,mass", {}, "does not follow the value"),
        ("line", "../cells/cell_10_dead.csv", None, {}, "does not follow the value"),
        ("table", "../cells/cell_10_dead.csv", "counts,mass", {}, "does not follow the value"),
    ],
)
def test_a_curve_that_would_mislead_is_refused_unless_told(model, log, columns, options, said):
    outcome = calibrate(model, TABLES / log, columns, **options)
    assert not outcome and said in outcome.message
    assert calibrate(model, TABLES / log, columns, no_check=True, **options)


@pytest.mark.parametrize(
    ("log", "columns", "better", "suspects"),
    [
        ("battery.csv", "mV,percent", "table", []),
        ("range_ir.csv", "counts,distance", "power", []),
        ("typo.csv", "counts,grams", None, [5]),
        ("../cells/cell_27.csv", "counts,mass", None, []),
    ],
)
def test_the_advice_and_the_suspect_row(log, columns, better, suspects):
    facts = calibrate("line", TABLES / log, columns).facts
    assert (facts["better_model"], facts["suspect_rows"]) == (better, suspects)


def test_a_curve_may_turn_where_its_points_do():
    x = np.linspace(-1, 2, 9)
    assert calibrate("polynomial", np.column_stack([x, x * x]), degree=2)


@pytest.mark.parametrize(
    ("model", "count"), [("line", 8), ("line", 40), ("table", 12), ("table", 500)]
)
def test_the_stated_accuracy_holds_new_readings_and_noise_is_seldom_suspect(model, count):
    rng, held, alarms = np.random.default_rng(count), [], 0
    for _ in range(60):
        x, later = np.linspace(0, 10, count), rng.uniform(0, 10, 200)
        outcome = calibrate(model, np.column_stack([rng.normal(x, 0.05), 3 * x]))
        errors = outcome.result.correct(rng.normal(later, 0.05)) - 3 * later
        held.append(np.mean(np.abs(errors) < outcome.facts["accuracy"]))
        alarms += bool(outcome.facts["suspect_rows"])
    assert 0.9 < np.mean(held) < 0.995 and alarms <= 2


@pytest.mark.parametrize("count", [6, 12, 300])
def test_one_wrong_row_is_named_wherever_it_is(count):
    rng, x = np.random.default_rng(count), np.linspace(1, 9, count)
    for row in (0, count // 2, count - 1):
        rows = np.column_stack([x, rng.normal(2 * x, 0.01)])
        rows[row, 1] += 1
        assert calibrate("line", rows).facts["suspect_rows"] == [row + 1]


def test_with_no_point_to_spare_the_accuracy_is_said_to_be_unknown():
    for model in ("line", "table"):
        outcome = calibrate(model, [(171.2, 4.01), (-2.1, 7.0)])
        assert outcome.facts["accuracy"] is None and "accuracy is unknown" in outcome.report()


def test_an_export_states_its_range_and_accuracy_and_a_guess_is_named_for_what_it_does():
    named = calibrate("table", TABLES / "battery.csv", reading="mV", value="percent")
    for to in ("c", "micropython"):
        assert "input: from 3300 to 4190" in named.export(to) and "within 5 " in named.export(to)
    guessed, module = calibrate("line", TABLES / "typo.csv"), {}
    exec(guessed.export("micropython"), module)
    assert "correct" not in module and module["counts_from_grams"](100) > 40_000
    assert "float calib_counts_from_grams(float grams_in)" in guessed.export("c")
