"""`calib.testing` must fail, helpfully, when it should."""

import numpy as np
import pandas
import pytest
import samples
from conftest import ROOT
from samples import CENTER

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.exports import export
from calib.testing import assert_corrects, replay

LOG = ROOT / "docs/tumble.csv"
ROWS = np.loadtxt(LOG, delimiter=",", skiprows=2)


def test_a_difference_is_shown(tmp_path):
    run = replay(LOG, calib.EllipsoidFit(), floats=32)
    calib.save(tmp_path / "same", run.result)
    run.assert_matches(tmp_path / "same")
    with pytest.raises(AssertionError, match=r"center: got \[-54.9.*expected \[-50.*off by 10"):
        run.assert_matches({"center": (-50, 38.7, -10.1)})
    with pytest.raises(AssertionError, match="matrix: got"):
        run.assert_matches(replay(LOG, calib.SphereFit()).result)
    with pytest.raises(AssertionError, match="expected a refusal"):
        run.assert_refused()
    with pytest.raises(AssertionError, match="nothing to compare"):
        run.assert_matches(replay([(0, 1), (1, 2)], calib.LineFit()).result)


def test_a_refusal_is_shown():
    run = replay([(1, 2, 3)] * 20, calib.SphereFit())
    with pytest.raises(AssertionError, match=r"expected a result from 20 rows, got 'still'"):
        run.assert_matches_reference()
    with pytest.raises(AssertionError, match="expected the refusal 'flat', got 'still'"):
        run.assert_refused("flat")


def test_curves_are_compared_by_their_predictions():
    rows = [(x, x * x) for x in range(20)]
    replay(rows, calib.PolynomialFit(2, half_life=9), floats=30).assert_matches_reference()
    with pytest.raises(AssertionError, match=r"prediction for row \d+: got"):
        replay(rows, calib.LineFit()).assert_matches(replay(rows, calib.PolynomialFit(2)).result)


@pytest.fixture
def approved(command):
    command("fit", "ellipsoid", LOG, "--save", "mag.json")
    return calib.load("mag.json")


def test_a_users_function_is_held_to_a_calibration(approved):
    assert_corrects("mag.json", LOG, approved.correct)

    def slips(x, y, z):
        return np.add(approved.correct(x, y, z), (0, 0.5 * (x == ROWS[17, 0]), 0))

    with pytest.raises(AssertionError, match=r"1 of 420 rows.*data row 18, off by 0\.5 "):
        assert_corrects("mag.json", LOG, slips)
    assert_corrects("mag.json", LOG, slips, tolerance=0.6)
    with pytest.raises(AssertionError, match="420 of 420"):
        assert_corrects("mag.json", LOG, lambda x, y, z: (x, y, np.nan))


def test_firmwares_output_is_held_to_it_in_any_form(approved, command):
    output = approved.correct(ROWS).astype(np.float32)
    command("apply", "mag.json", LOG, "-o", "out.csv")
    both = pandas.DataFrame(np.hstack([ROWS, output]), columns=[*"xyz", "a", "b", "c"])
    for log, own in (
        (LOG, "out.csv"),
        (LOG, output),
        (both, ["a", "b", "c"]),
        (ROWS, both[["a", "b", "c"]]),
    ):
        assert_corrects("mag.json", log, own)
    with pytest.raises(AssertionError, match="expected 420 rows of 3 values, got 419"):
        assert_corrects("mag.json", LOG, output[1:])
    both.loc[5, "b"] = np.nan
    with pytest.raises(AssertionError, match="data row 6"):
        assert_corrects("mag.json", both, ["a", "b", "c"])


def test_a_load_cells_and_an_imus_own_code_are_held_too(command):
    cell = calibrate("line", ROOT / "docs/load_cell.csv", reading="counts", value="mass")
    assert_corrects(cell, ROOT / "docs/load_cell.csv", cell.result.correct)
    with pytest.raises(AssertionError, match="data row 11"):
        assert_corrects(cell, ROOT / "docs/load_cell.csv", lambda counts: (counts - 84437) / 42000)
    command("simulate", "imu", "--minutes", 1, "-o", "imu.csv")
    imu, exported = calibrate("imu", "imu.csv"), {}
    exec(export(imu, "micropython"), exported)
    assert_corrects(imu, "imu.csv", exported["correct"])
    with pytest.raises(AssertionError, match="rows differ"):
        assert_corrects(
            imu, "imu.csv", lambda a, g, m, *t: (a, *exported["correct"](a, g, m, *t)[1:])
        )


def test_the_test_helpers_fail_when_they_should():
    run = replay(simulate.warm_up(minutes=10).rows[::5, 1:], calib.GyroCalibrator(10))
    flat = run.result.replaced(coefficients=tuple((value,) for value in run.result.bias))
    with pytest.raises(AssertionError):
        run.assert_matches(flat)
    with pytest.raises(AssertionError, match="no rows"):
        replay([], calib.SphereFit()).assert_refused()
    frame = pandas.DataFrame(samples.ROWS[:, ::-1], columns=list("zyx"))
    replay(frame, calib.EllipsoidFit(), columns="x,y,z").assert_matches({"center": CENTER})
