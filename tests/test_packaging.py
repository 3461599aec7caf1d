"""What a user installs runs the main job from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def run(*arguments, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_runs_the_main_job(tmp_path, way):
    source, site, pip = tmp_path / "source", tmp_path / "site", (sys.executable, "-m", "pip")
    shutil.copytree(ROOT / "calib", source / "calib", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("sensor_calib-*.whl")
    else:
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com")
        for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "--message", "Test")):
            run(*git, *step)
        package = "git+" + source.as_uri()
    run(*pip, "install", "--no-deps", "--target", site, package)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", "import calib; print(calib.__file__)", **outside).startswith(
        str(site)
    )
    printed = run(
        site / "bin/calib", "fit", "ellipsoid", ROOT / "docs/tumble.csv", "--json", **outside
    )
    assert json.loads(printed)["radius"] == pytest.approx(48, abs=0.2)
    assert (site / "calib/py.typed").exists()
    assert (site / "calib/__init__.pyi").exists()
