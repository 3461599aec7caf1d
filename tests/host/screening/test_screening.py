"""Bad rows, wraps, dead axes and offsets that change."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import CENTER, ROWS, fitted, resting, written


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


@pytest.mark.parametrize("words", [["mag"], ["accel", "--rate", 9], ["gyro", "--rate", 9]])
def test_every_replay_names_a_wrap(command, words):
    log = written(np.round(10 * (ROWS - CENTER)) % 65536)
    assert "wrap" in command(*words, log, status=3).stderr


def test_fit_refuses_constant_rows_and_survives_a_vast_spike(command):
    for value in (0, 7):
        assert fitted(command, np.full((100, 3), value), status=3)["reason"] == "still"
    fitted(command, np.vstack([ROWS, [1e50, 0, 0]]), "--keep-outliers", status=3)
