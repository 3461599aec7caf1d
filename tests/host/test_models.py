"""A model is one row of the table, and its family does the rest."""

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from samples import compiled

import calib
from calib.host.families.curves import Line
from calib.host.models import MODELS


class GainFit(calib.LineFit):
    """A toy: a line that must pass through zero."""

    def __init__(self):
        super().__init__(through_origin=True)


def test_a_new_row_calibrates_checks_applies_draws_and_exports(command, monkeypatch):
    monkeypatch.setattr(calib, "GainFit", GainFit, raising=False)
    monkeypatch.setitem(
        MODELS, "gain", Line("gain", "GainFit", "channel", "reading value no_check")
    )
    volts = np.arange(1.0, 9)
    table = pandas.DataFrame({"volts": volts, "bar": 2.5 * volts + 0.01 * np.sin(volts)})
    table.to_csv("log.csv", index=False)
    named = "--reading", "volts", "--value", "bar"
    done = command("fit", "gain", "log.csv", *named, "--save", "a.json", "--plot", "a.png")
    assert "gives bar from volts" in done.stdout and calib.load("a.json").intercept == 0
    outcome = calib.calibrate("gain", table, reading="volts", value="bar")
    assert_allclose(outcome.apply(volts), 2.5 * volts, atol=0.02)
    assert outcome.check(table) and not outcome.check(table.assign(bar=table.bar + 1))
    outcome.export("c", "cal.h")
    assert_allclose(compiled('printf("%f", calib_correct(4));'), 10, atol=0.02)
    with pytest.raises(ValueError, match="`degree` goes with polynomial or drift, not gain"):
        calib.calibrate("gain", table, degree=2)
