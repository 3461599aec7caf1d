"""The tests in `core` and `device` on MicroPython, and `core` with a board's arithmetic."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT
from strict_board import strict_board

from calib.counts.kernel import COUNT_CELL
from calib.host.simulate.board import Board, rounder

CORE = sorted((ROOT / "tests/core").glob("test_*.py"))
DEVICE = sorted((ROOT / "tests/device").glob("test_*.py"))


@pytest.mark.parametrize("file", CORE + DEVICE, ids=lambda file: file.stem)
def test_on_micropython(micropython, file):
    assert micropython("tests/core/run.py", file).endswith(" ran\n")


@pytest.mark.parametrize("bits", [32, 30])
@pytest.mark.parametrize("file", CORE, ids=lambda file: file.stem)
def test_with_a_boards_arithmetic(file, bits):
    done = subprocess.run(
        [sys.executable, ROOT / "tests/core/run.py", file, str(bits)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "tests")))},
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith(" ran\n"), done.stdout + done.stderr


@pytest.mark.parametrize(("bits", "expected"), [(32, 9998.6), (30, 10044.7)])
def test_rounding_matches_real_builds(bits, expected):
    narrow, total = rounder(bits), 0.0
    for _ in range(100_000):
        total = narrow(total + narrow(0.1))
    assert total == pytest.approx(expected, abs=0.05)
    assert 2.0 ** (9 - bits) == Board(bits).load("calib.base", names=["*"]).EPSILON


@pytest.mark.parametrize("viper", [True, False])
def test_the_board_notices_an_integer_that_would_wrap(viper):
    fit = strict_board(32, viper).calib.SphereFit(counts=True)
    fit.sums.words[COUNT_CELL + 1] = 2**31 - 1 if viper else 2**30 - 1
    with pytest.raises(OverflowError, match="does not fit"):
        fit.add(1, 2, 3)
