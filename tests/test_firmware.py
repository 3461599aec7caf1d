"""Getting the core onto a board, and what it takes up there."""

import ast
import functools
import http.server
import os
import re
import select
import subprocess
import sys
import threading
import tty
from types import SimpleNamespace

import pytest
from build_mpy import ARCHITECTURES, compile_core, core_files, parts
from conftest import ROOT

import calib

IMPORT_ALL = f"import calib; [getattr(calib, name) for name in {calib.__all__}]; print('imported')"


def installed(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py"))


def test_every_constant_fits_a_boards_floats():
    """Freezing fails on one that does not."""
    for name in core_files():
        for node in ast.walk(ast.parse((ROOT / name).read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, float):
                assert node.value < 3e38, name


@pytest.mark.parametrize("viper", [True, False])
def test_the_manifest_freezes_the_same_files(monkeypatch, viper):
    monkeypatch.chdir(ROOT / "firmware_port")
    seen = {}
    scope = {
        "options": SimpleNamespace(defaults=lambda **_: None, viper=viper),
        "metadata": seen.update,
        "package": lambda name, files, base_path: seen.update(
            files=[f"{name}/{file}" for file in files]
        ),
    }
    exec((ROOT / "firmware_port/manifest.py").read_text(), scope)
    assert seen == {
        "version": calib.__version__,
        "files": [name for name in core_files() if viper or "viper" not in name],
    }


def test_mip_installs_a_working_package(micropython, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=ROOT)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/package.json"
        micropython("-m", "mip", "install", "--target", tmp_path, address, path=[".frozen"])
        server.shutdown()
    assert installed(tmp_path) == core_files()
    assert micropython("-c", IMPORT_ALL, path=[tmp_path], cwd=tmp_path) == "imported\n"


@pytest.fixture
def mpremote(micropython_path, tmp_path):
    """Runs mpremote against an empty board: the unix port, on a terminal, in `tmp_path`."""
    (board, board_end), (host, host_end) = os.openpty(), os.openpty()
    tty.setraw(host_end)
    tty.setraw(board_end)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), board_end)
    interpreter = subprocess.Popen(
        [micropython_path], cwd=tmp_path, env={"MICROPYPATH": str(tmp_path / "lib")}, **streams
    )

    def relay():
        while interpreter.poll() is None:
            for source in select.select([board, host], [], [], 0.1)[0]:
                os.write(host if source == board else board, os.read(source, 4096))

    threading.Thread(target=relay, daemon=True).start()
    connect = [sys.executable, "-m", "mpremote", "connect", os.ttyname(host_end), "resume"]
    yield lambda *words, cwd=ROOT: subprocess.check_output(
        [*connect, *words], cwd=cwd, text=True, timeout=200
    )
    interpreter.kill()


def test_the_manuals_mpy_install_works_on_an_empty_board(mpremote, tmp_path, tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    compile_core("armv6m", clone / "build/mpy/ARCH")
    manual = (ROOT / "docs/board.md").read_text(encoding="utf-8")
    for words in re.findall("`mpremote (.*?)`", re.search("\\| `.mpy` \\|.*", manual)[0]):
        mpremote(*words.replace("NAME", "imu").split(), cwd=clone)
    mpremote("cp", "-r", "build/mpy/ARCH/calib", ":lib/", cwd=clone)  # The self-test needs it all.
    assert (tmp_path / "lib/calib/__init__.mpy").exists()
    printed = mpremote("run", "firmware_port/selftest.py")
    assert printed.split()[-1] == "PASS"
    assert "out of memory" not in printed
    assert "| IMU, walk: update |" in printed
    # In KB, with the code in RAM, and with words that are twice as wide as a board's.
    heaps = dict(re.findall(r"(\w+): smallest heap (\d+) KB", printed))
    assert int(heaps["compass"]) <= 230 and int(heaps["IMU"]) <= 500


def test_mpremote_installs_one_part(mpremote, tmp_path):
    mpremote("mip", "install", "firmware_port/packages/line.json")
    assert installed(tmp_path / "lib") == parts()["line"]
    program = (
        "import calib; fit = calib.LineFit(); fit.extend([(0, 1), (1, 3)]); print(fit.solve())"
    )
    assert "slope" in mpremote("exec", program)


def test_mpremote_installs_it_and_runs_the_self_test(mpremote, tmp_path):
    mpremote("mip", "install", "package.json")
    printed = mpremote("run", "firmware_port/selftest.py")
    assert installed(tmp_path / "lib") == core_files()
    assert "floats: 64-bit" in printed
    assert printed.split()[-1] == "PASS"


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_mpy_builds_run_here_too_without_their_native_code(micropython, tmp_path, architecture):
    compile_core(architecture, tmp_path)
    assert micropython("-c", IMPORT_ALL, path=[tmp_path], cwd=tmp_path) == "imported\n"
    where = {"path": [tmp_path, ROOT / "firmware_port"], "cwd": tmp_path}
    printed = micropython("-c", "import selftest; selftest.check_fits()", **where)
    assert printed.endswith("plain Python\nPASS\n")


@pytest.mark.parametrize(
    ("use", "needless"),
    [
        ("LineFit()", ("shapes", "sensors", "state", "counts", "fading", "curves", "text")),
        ("LineFit(counts=True)", ("solver", "sensors", "state")),
        ("EllipsoidFit()", ("sensors", "state", "counts", "plane", "posterior", "radial", "line")),
        ("DriftCorrector().learn(1, 2, 3)", ("accumulator", "curve_result", "start", "state")),
        ("GyroCalibrator(50)", ("fits", "older", "accelerometer", "magnetometer")),
        ("ImuCalibrator(50, 1)", ("fits", "older", "poses", "gains", "problems", "start", "text")),
        ("from_bytes(calib.LineFit().to_bytes())", ("shapes", "older", "sensors")),
    ],
)
def test_a_board_loads_only_what_it_uses(micropython, use, needless):
    loaded = micropython("-c", f"import sys, calib; calib.{use}; print(*sys.modules)").split()
    assert "calib.base" in loaded
    assert not [name for name in loaded if any(f".{word}." in name + "." for word in needless)]


def test_a_board_has_the_public_names(micropython):
    printed = micropython("-c", "from calib import *; import calib; print(*dir(calib), LineFit)")
    assert set(calib.__all__) <= set(printed.split())
