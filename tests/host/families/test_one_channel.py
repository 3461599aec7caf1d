"""From a table of readings and known values to a function: the commands, arrays and exports."""

import io
import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import ROOT
from kit import fed
from numpy.testing import assert_allclose
from samples import compiled, written
from test_channels import makers_table

import calib
from calib import reference
from calib.host.calibrate import calibrate
from calib.host.check import check
from calib.testing import replay

CELL = ROOT / "docs/load_cell.csv"
NAMED = ("--reading", "counts", "--value", "mass")
READINGS = np.arange(80.0, 600, 20)
TABLES = {
    "line": (np.column_stack([READINGS, READINGS / 7 - 3]), []),
    "polynomial": (np.column_stack([READINGS, READINGS**2 / 700]), ["--degree", 2]),
    "thermistor": (np.array(makers_table()), []),
    "table": (np.column_stack([READINGS, np.sqrt(READINGS)]), []),
    "power": (np.column_stack([READINGS, 12000 * READINGS**-1.1]), []),
}


def table(rows, name="table.csv"):
    """With the known values first, as people write them."""
    pandas.DataFrame({"known (u)": rows[:, 1], "raw": rows[:, 0]}).to_csv(name, index=False)
    return name


@pytest.mark.parametrize("model", TABLES)
def test_a_calibration_runs_from_the_reading_to_the_value_everywhere(command, micropython, model):
    rows, options = TABLES[model]
    (reading, value), (readings, values) = rows[3].tolist(), rows.T
    words = "--reading", "raw", "--value", "known", "--save", "a.json", "--plot", "a.png"
    assert "known (u) from raw" in command("fit", model, table(rows), *words, *options).stdout
    result = calib.load("a.json")
    for given in (readings, pandas.Series(readings), pandas.read_csv("table.csv")):
        assert_allclose(result.correct(given), values, atol=0.01)
    Path("later.csv").write_text(f"time,raw\n1,{reading}\n")
    applied = pandas.read_csv(io.StringIO(command("apply", "a.json", "later.csv").stdout))
    command("check", "a.json", "table.csv")
    module = command("export", "a.json", "--to", "micropython", "-o", "exported.py")
    command("export", "a.json", "--to", "c", "-o", "cal.h")
    for name, signature in (
        ("exported.py", "correct(reading)"),
        ("cal.h", "correct(float reading)"),
    ):
        assert signature in Path(name).read_text() and not module.stdout
        assert "Takes raw, and gives known (u)" in Path(name).read_text()
    program = "import calib, exported\nfor one in exported, calib.load('a.json'):"
    program += f" print(one.correct({reading}))"
    found = micropython("-c", program, path=[ROOT, Path.cwd()], cwd=Path.cwd()).split()
    found += [applied["known (u)"][0], *compiled(f'printf("%f", calib_correct({reading}f));')]
    assert_allclose(np.array(found, dtype=float), value, atol=0.01)


def test_the_report_speaks_in_the_values_unit(command):
    text = command("fit", "line", CELL, *NAMED).stdout
    assert "0.013 kg, 0.066% of the range, at data row 11" in text
    assert "hysteresis   0.0073 kg" in text and "to within 0.017 kg" in text.splitlines()[0]
    assert "Next: `polynomial --degree 2` would do better" in text
    better = json.loads(command("fit", "polynomial", CELL, *NAMED, "--degree", 2, "--json").stdout)
    assert better["better_model"] is None and abs(better["worst"]["error"]) < 0.005


@pytest.mark.parametrize("truth", ["thermistor", "power"])
def test_the_right_model_is_named(truth):
    rows = TABLES[truth][0]
    rows = rows * np.random.default_rng(0).normal(1, 1e-4, rows.shape)
    assert calibrate("line", rows).facts["better_model"] == truth
    assert calibrate(truth, rows).facts["better_model"] is None


def test_noise_alone_is_seldom_called_a_curve_or_hysteresis():
    rng = np.random.default_rng(1)
    tables = [np.column_stack([x, rng.normal(2 * x, 0.1)]) for x in rng.uniform(1, 9, (100, 12))]
    facts = [calibrate("line", rows).facts for rows in tables]
    assert sum(bool(one["better_model"]) for one in facts) <= 3
    assert sum(bool(one["hysteresis"]) for one in facts) <= 3


def test_a_check_fails_if_any_point_is_out_and_names_the_worst(command):
    command("fit", "line", CELL, *NAMED, "--save", "a.json")
    assert "before" not in command("check", "a.json", CELL).stdout
    later = pandas.read_csv(CELL)
    later.loc[10, "counts"] = 700_000
    later.to_csv("later.csv", index=False)
    said = command("check", "a.json", "later.csv", status=1).stdout
    assert "1 of 21" in said and "off by -5.29 kg, at data row 11" in said
    later.set_axis(["a", "b"], axis=1).to_csv("other.csv", index=False)
    assert "--reading and --value" in command("check", "a.json", "other.csv", status=2).stderr
    command("check", "a.json", "other.csv", "--reading", "b", "--value", "a", "--tolerance", 6)
    later.iloc[:, :1].to_csv("values.csv", index=False)
    assert "not what it takes" in command("apply", "a.json", "values.csv", status=2).stderr


def test_a_long_table_of_good_points_passes():
    rng, x = np.random.default_rng(2), np.linspace(1, 9, 20_000)
    first, later = (np.column_stack([x, rng.normal(2 * x, 0.1)]) for _ in range(2))
    assert check(calibrate("line", first).result, later).holds


def test_mistakes_are_named(command):
    Path("a.csv").write_text("T (K),ohms\n273,32650\n298,10000\n323,3603\n")
    for words, said in (
        (["thermistor"], "--reading and --value"),
        (["thermistor", "--reading", "ohms"], "go together"),
        (["thermistor", "--reading", "ohms", "--value", "T"], "must be in °C"),
        (["circle", "--reading", "ohms", "--value", "T"], "goes with"),
        (["power", "--columns", "2,1", "--noise-ratio", 1], "goes with line"),
    ):
        assert said in command("fit", words[0], "a.csv", *words[1:], status=2).stderr


def test_two_buffers_convert_a_reading_though_its_error_is_unknown(command):
    Path("ph.csv").write_text("pH,mV\n4.01,171.2\n7.00,-2.1\n")
    Path("later.csv").write_text("mV\n50\n")
    command("fit", "line", "ph.csv", "--save", "a.json")
    done = command("apply", "a.json", "later.csv", "--invert")
    assert "50,6.10" in done.stdout and "no reading" not in done.stderr


@pytest.mark.parametrize("floats", [64, 32, 30])
@pytest.mark.parametrize("kind", [calib.ThermistorFit, calib.PowerFit])
def test_the_reference_agrees(kind, floats):
    rng, rows = np.random.default_rng(3), np.array(makers_table()[6:])
    for noise in (0, 0.003):
        noisy = np.tile(rows, (4, 1)) * rng.normal(1, noise, (4 * len(rows), 2))
        replay(noisy, kind(), floats=floats).assert_matches_reference(1e-4)
    whole, by_row = fed(kind(), np.vstack([noisy, [0, 5]])), fed(kind(), noisy.tolist())
    assert whole.skipped == 1
    theirs = getattr(reference, whole.solve().model)(noisy)
    for ours in (whole.solve("ols"), by_row.solve("ols")):
        assert_allclose(ours.coefficients + ours.errors, theirs.coefficients + theirs.errors, 1e-5)
        assert ours.residual_sd == pytest.approx(theirs.residual_sd)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_demings_errors_hold_and_match_the_reference(is_sorted):
    rng, held = np.random.default_rng(4), []
    for _ in range(400):
        x = rng.uniform(10, 40, 150)
        x = np.sort(x) if is_sorted else x
        rows = np.column_stack([rng.normal(x, 4), rng.normal(5 + 1.5 * x, 6)])
        fit = fed(calib.LineFit(), rows)
        line = fit.solve(noise_ratio=1.5)
        held.append(
            [
                abs(line.slope - 1.5) / line.slope_error,
                abs(line.intercept - 5) / line.intercept_error,
            ]
        )
    assert_allclose(np.mean(np.array(held) < 1.96, axis=0), 0.95, atol=0.03)
    ours, theirs = fit.solve("ols", 1.5), reference.line(rows, noise_ratio=1.5)
    for name in ("slope", "slope_error", "intercept", "residual_sd"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name))
    plain = calibrate("line", rows)
    assert f"as much as {plain.result.slope / plain.result.r_squared:.3g}" in plain.report()
    assert calibrate("line", rows, noise_ratio=1.5).result.slope == pytest.approx(ours.slope)


def test_a_spike_in_x_is_listed_but_a_far_standard_is_not(command):
    grams = np.array([0, 200, 500, 1000, 1500, 2000, 3000, 50_000])
    rows = np.column_stack([84_000 + 420 * grams + [3, -8, 5, 0, -2, 9, -4, 1], grams])
    for spike, listed, status in ((0, [], 0), (8_000_000, [3], 3)):
        rows[2, 0] += spike
        log = written(rows[: 8 - bool(spike)], header="x,y")
        done = command("fit", "line", log, "--json", status=status)
        assert json.loads(done.stdout)["suspect_rows"] == listed
