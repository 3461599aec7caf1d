"""The heap that each use needs, with the code in RAM, so that it cannot creep up unseen.

The unix port's words are twice as wide as a board's, and so are these limits, nearly. Each is a few
per cent above the smallest heap that works. The benchmarks have a 32-bit board's.
"""

import subprocess

import numpy as np
import pytest
from build_mpy import compile_core, core_files
from conftest import ROOT

from studies.scenes import Scene

ROWS = """
import gc, struct
gc.threshold(gc.mem_free() // 8)
import calib
def rows():
    with open("rows", "rb") as file:
        for _ in range(3000):
            yield struct.unpack("<9f", file.read(36))
"""
SAVE = 'calib.save("state", it); it = None; assert calib.load("state").result'
USES = {
    "line": (34, "it = calib.LineFit()", "it.add(row[6], row[7])", "it.solve()"),
    "circle": (81, "it = calib.CircleFit()", "it.add(row[6], row[7])", "it.solve(check=False)"),
    "ellipsoid": (100, "it = calib.EllipsoidFit()", "it.add(*row[6:])", "it.solve()"),
    "drift": (
        72,
        "it = calib.DriftCorrector()",
        "it.learn(row[6], row[0] / 99 + row[6], 0)",
        SAVE,
    ),
    "compass": (113, "it = calib.MagCalibrator()", "it.update(*row[6:]); it.status", SAVE),
    "imu": (
        178,
        'it = calib.ImuCalibrator(25, "deg/s", 9.81)',
        "it.update_flat(row); it.correct(row[:3], row[3:6], row[6:]); it.status",
        SAVE,
    ),
}
PICO_W_FLASH, USERS_FILES, BLOCK = 848 * 1024, 32 * 1024, 4096  # Bytes.


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """A folder with the compiled core, and the readings of a tumble."""
    folder = tmp_path_factory.mktemp("board")
    compile_core("x64", folder)
    rows = np.vstack([part[2] for part in Scene(0).tumble(120).readings()])
    rows.astype("<f4").tofile(folder / "rows")
    return folder


@pytest.mark.parametrize("use", USES)
def test_it_fits_its_heap(micropython_path, board, use):
    kilobytes, make, each, end = USES[use]
    program = f"{ROWS}{make}\nfor row in rows():\n    {each}\n{end}"
    done = subprocess.run(
        [micropython_path, "-X", f"heapsize={kilobytes}k", "-c", program],
        cwd=board,
        env={"MICROPYPATH": "."},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_source_fits_a_pico_ws_flash():
    """In littlefs a file takes whole blocks, and a folder two: with `lib` and the root."""
    paths = [ROOT / name for name in core_files()]
    blocks = sum(path.stat().st_size // (BLOCK - 8) + 1 for path in paths)
    blocks += 2 * (len({path.parent for path in paths}) + 2)
    assert blocks * BLOCK <= PICO_W_FLASH - USERS_FILES
