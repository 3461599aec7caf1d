"""The Python call, and its outcome."""

import inspect
from pathlib import Path

import pandas
import polars
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from samples import FAULTS, TUMBLE, write

import calib
from calib import testing
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.check import check


def test_a_replay_says_when_its_result_fits_only_part():
    outcome = calibrate("mag", simulate.wrist(minutes=30).columns("x", "y", "z"))
    assert "only part of the log" in outcome.report()
    assert outcome.facts["error"]["off"] == [(0, 0.5)]


def test_the_call_gives_what_the_command_does_from_a_path_a_frame_or_an_array(command):
    rows = TUMBLE.copy()
    rows[::50] *= 4
    write("log.csv", rows, "x,y,z")
    outcome = calibrate("ellipsoid", Path("log.csv"))
    assert outcome.report() == command("fit", "ellipsoid", "log.csv", "--save", "a.json").stdout
    assert outcome.to_json() == command("fit", "ellipsoid", "log.csv", "--json").stdout
    assert outcome.calibration() == Path("a.json").read_text()
    assert outcome.facts["outliers"] == 9
    for log in (pandas.read_csv("log.csv")[["z", "x", "y"]], rows):
        testing.calibrated("ellipsoid", log).assert_matches(outcome.result, 1e-5)
    refused = calibrate("ellipsoid", rows[:5])
    refused.plot("refused.png")
    assert (refused.result, refused.reason) == (None, "too_few")
    for mistake in ({"degree": 2}, {"rate": 5}):
        with pytest.raises(ValueError, match="go"):
            calibrate("ellipsoid", rows, **mistake)


@pytest.mark.parametrize(
    ("model", "option"), [("drift", "degree"), ("sphere", "half_life"), ("sphere", "radius")]
)
def test_an_option_of_zero_is_not_taken_for_the_default(model, option):
    with pytest.raises(ValueError, match=option):
        calibrate(model, TUMBLE, **{option: 0})


def test_a_flag_of_zero_is_off():
    assert calibrate("ellipsoid", TUMBLE[:5], no_check=0, planar=0).reason == "too_few"


def test_one_import_gives_every_call_with_its_options_named():
    assert (calib.calibrate, calib.check) == (calibrate, check)
    assert calib.read_log(FAULTS / "tables/typo.csv").shape == (5, 2)
    for call in (calib.calibrate, calib.batch):
        assert {"reading", "gyro_unit", "notify"} < set(inspect.signature(call).parameters)


def test_an_outcome_shows_its_report_and_is_false_if_refused():
    good, refused = calibrate("ellipsoid", TUMBLE), calibrate("ellipsoid", TUMBLE[:5])
    assert good and repr(good) == str(good) == good.report().rstrip()
    assert good.report().startswith("Calibrated: the offset is known to within 0.")
    assert not refused and repr(refused).startswith("Refused (too_few): ")
    for use in (refused.apply, refused.check, lambda _: refused.export("c")):
        with pytest.raises(calib.FitError):
            use(TUMBLE)


@pytest.mark.parametrize("kind", [pandas.DataFrame, polars.DataFrame])
def test_apply_gives_a_frame_for_a_frame_and_an_array_for_an_array(command, capsys, kind):
    table = kind({"note": ["=1"] * len(TUMBLE), **dict(zip(("mz", "my", "mx"), TUMBLE.T[::-1]))})
    outcome = calibrate("ellipsoid", table)
    right, corrected = outcome.result.correct(TUMBLE), outcome.apply(table)
    assert type(corrected) is kind and list(corrected.columns) == list(table.columns)
    assert_allclose(corrected[["mx", "my", "mz"]].to_numpy(), right)
    assert corrected["note"][0] == "=1" and table["mx"][0] == TUMBLE[0, 0]
    assert_allclose(outcome.apply(TUMBLE), right)
    outcome.apply(table, "out.csv")
    assert_allclose(pandas.read_csv("out.csv")[["mx", "my", "mz"]], right, rtol=1e-9)
    write("log.csv", TUMBLE, "mx,my,mz")
    assert_allclose(outcome.apply("log.csv").to_numpy(), right, atol=1e-4)
    cell = calibrate("line", kind({"a": [1, 2, 3], "b": [5, 7, 9]}), reading="a", value="b")
    assert list(cell.apply(kind({"a": [1.5]}))["b"]) == pytest.approx([6])
    assert not capsys.readouterr().out


def test_a_picture_is_returned_and_a_notebook_can_show_it():
    figure = calibrate("thermistor", FAULTS / "tables/suffix.csv", "resistance,temp").plot()
    assert figure.axes[0].get_xscale() == "log"
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_message_names_an_argument_in_python_and_a_flag_in_a_shell(command):
    write("log.csv", TUMBLE, "gx,gy,gz")
    with pytest.raises(ValueError, match="pass `rate` with"):
        calibrate("gyro", "log.csv")
    assert "pass --rate with" in command("gyro", "log.csv", status=2).stderr
    report = calibrate("line", ROOT / "docs/load_cell.csv", reading="counts", value="mass").report()
    assert "`polynomial, degree=2`" in report and "--" not in report


@pytest.mark.parametrize("model", ["line", "thermistor", "power", "table"])
def test_a_list_is_never_corrected_in_part(model):
    result = calibrate(model, [(x, 1000 / x) for x in range(100, 200, 10)]).result
    with pytest.raises((TypeError, ValueError)):
        result.correct([110, 120])
