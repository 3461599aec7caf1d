"""Each job installs alone: with only its own files, all that the manual says of it runs."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from build_mpy import compile_core, core_files, listings, parts
from conftest import ROOT
from scipy.spatial.transform import Rotation

CORE = ROOT / "tests/core"
FOLDER = ROOT / "firmware_port/packages"
FLASH_KB = {"line": 40, "shapes": 120, "drift": 100, "compass": 130, "imu": 210}
BLOCK = 4096  # Bytes.


def installed(folder, *names):
    """What `mip` would copy, into a folder of its own."""
    for name in names:
        for target, source in json.loads((FOLDER / f"{name}.json").read_text())["urls"]:
            (folder / "lib" / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(FOLDER / source, folder / "lib" / target)
    return {"path": [folder / "lib", CORE], "cwd": folder}


def test_the_lists_are_up_to_date_and_leave_out_no_file():
    written = {path: path.read_text() for path in [ROOT / "package.json", *FOLDER.iterdir()]}
    assert written == listings(), "run: make mpy"
    assert sorted({name for names in parts().values() for name in names}) == core_files()


@pytest.mark.parametrize("part", sorted(parts().keys() - {"saving", "counts"}))
def test_a_part_does_its_whole_job_alone(micropython, tmp_path, part):
    uses = ROOT / "tests/board/uses.py"
    assert micropython(uses, part, **installed(tmp_path, part)) == "done\n"


@pytest.mark.parametrize("part", ["line", "curves", "shapes"])
@pytest.mark.parametrize("extra", ["saving", "counts"])
def test_a_fit_saves_and_counts_with_those_parts(micropython, tmp_path, part, extra):
    uses = ROOT / "tests/board/uses.py"
    assert micropython(uses, part, extra, **installed(tmp_path, part, extra)) == "done\n"


@pytest.mark.parametrize(
    ("has", "use", "needs"),
    [
        ("line", "from calib import ImuCalibrator", "imu"),
        ("line", "calib.LineFit(counts=True)", "counts"),
        ("line", "calib.LineFit().to_bytes()", "saving"),
        ("shapes", "calib.save", "saving"),
        ("shapes", "calib.SphereFit(counts=True)", "counts"),
        ("drift", f"calib.load('{ROOT}/tests/fixtures/format3/mag_32.cal')", "compass"),
        ("compass", f"calib.load('{ROOT}/tests/fixtures/format1/line.json')", "line"),
    ],
)
def test_what_is_not_installed_names_its_part(micropython, tmp_path, has, use, needs):
    program = f"import calib\ntry:\n {use}\nexcept ImportError as problem:\n print(problem)"
    printed = micropython("-c", program, **installed(tmp_path, has))
    assert f"mpremote mip install firmware_port/packages/{needs}.json" in printed


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    compile_core("armv6m", folder)
    return folder


@pytest.mark.parametrize("part", FLASH_KB)
def test_a_part_fits_its_flash(built, part):
    """In littlefs a file takes whole blocks, and a folder two."""
    listed = json.loads((built / f"{part}.json").read_text())["urls"]
    paths = [built / source for _, source in listed]
    blocks = sum(path.stat().st_size // (BLOCK - 8) + 1 for path in paths)
    blocks += 2 * len({path.parent for path in paths})
    assert blocks * BLOCK <= FLASH_KB[part] * 1024


def test_an_imu_runs_from_a_romfs(micropython, built, tmp_path):
    image = tmp_path / "imu.romfs"
    command = [sys.executable, "-m", "mpremote", "romfs", "--output", image, "build", built / "imu"]
    subprocess.run(command, check=True, capture_output=True)
    assert image.stat().st_size < 256 * 1024  # An nRF52840's partition.
    mount = f"import vfs; vfs.mount(vfs.VfsRom(open('{image}', 'rb').read()), '/rom'); "
    run = "import uses; uses.main('imu'); print(uses.calib.__file__)"
    printed = micropython(
        "-c", mount + run, path=["/rom", CORE, ROOT / "tests/board"], cwd=tmp_path
    )
    assert printed == "done\n/rom/calib/__init__.mpy\n"


def test_the_manuals_heading_holds_at_any_tilt():
    manual = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    scope = {"atan2": np.arctan2, "degrees": np.degrees, "sqrt": np.sqrt}
    exec(re.search(r"def heading.*?% 360\n", manual, re.DOTALL)[0], scope)
    for turn in Rotation.random(50, 0):  # From the device's frame to east, north and up.
        accel, mag = turn.inv().apply([(0, 0, 9.81), (0, 20, -44)])
        east, north, _ = turn.apply((1, 0, 0))
        assert scope["heading"](accel, mag) == pytest.approx(
            np.degrees(np.arctan2(east, north)) % 360
        )
