"""`calib merge`."""

import json

import numpy as np
import pytest
from kit import fed
from samples import ROWS, resting

import calib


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
