import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings
from samples import TUMBLE, write

from calib.host.commands import main

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

collect_ignore = ["device"]


def _shared(name):
    folder = ROOT.parent / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"../shared/{name} is absent: its files are not the project's to ship")
    return folder


@pytest.fixture(scope="session")
def logs():
    return _shared("logs")


@pytest.fixture(scope="session")
def worked():
    return _shared("worked")


@pytest.fixture(scope="session")
def micropython_path():
    found = shutil.which("micropython")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("micropython is not on PATH")
    return found


@pytest.fixture(scope="session")
def micropython(micropython_path):
    """Runs MicroPython with `path` as its module path, and returns what it printed."""

    def run(*arguments, path=(ROOT, ROOT / "tests/core", ROOT / "firmware_port"), cwd=ROOT):
        done = subprocess.run(
            [micropython_path, "-X", "heapsize=8M", *map(str, arguments)],
            env={"MICROPYPATH": ":".join(map(str, path))},
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `calib` in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


@pytest.fixture
def compass(command):
    """A log of two sensors, and the calibration of its magnetometer."""
    write("log.csv", np.hstack([TUMBLE / 60, TUMBLE]), "ax,ay,az,mx (uT),my (uT),mz (uT)")
    command("fit", "ellipsoid", "log.csv", "--columns", "mx,my,mz", "--save", "mag.json")
