"""`calib.testing` must fail, helpfully, when it should."""

import pytest
from conftest import ROOT

import calib
from calib.testing import replay

LOG = ROOT / "docs/tumble.csv"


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
