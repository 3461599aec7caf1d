"""`calib live` over a pseudo-terminal."""

import json
import os
import signal
import subprocess
import sys
from string import ascii_letters

import pytest
from numpy.testing import assert_allclose

import calib
from calib.host import simulate

RUN = simulate.tumble(minutes=1)
LINES = [
    f"Raw:0,0,0,0,0,0,{x:.0f},{y:.0f},{z:.0f}\r\nUni:0,0,0,0,0,0,1,2,3\r\n"
    for x, y, z in RUN.rows * 10
]

BANNER = "".join(
    f"{word}:{at},len:{4 * at} ok\r\n" for at, word in enumerate(["rst", *ascii_letters[:27]])
)


@pytest.fixture
def session(tmp_path):
    """Starts the command and sends it lines. Gives the process, and the device's end."""
    device, port = os.openpty()
    started = []

    def start(lines, *options):
        process = subprocess.Popen(
            [sys.executable, "-m", "calib", "live", os.ttyname(port), "--json", *options],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test runner in the background would pass on an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert "Listening" in process.stderr.readline()
        os.set_blocking(device, False)
        pending = ("3,4\r\nbooting\r\n" + BANNER + "".join(lines)).encode()
        while pending and process.poll() is None:
            try:
                pending = pending[os.write(device, pending[:512]) :]
            except BlockingIOError:
                continue
        return process, device

    yield start
    for process in started:
        process.kill()
    os.close(port)


def test_it_stops_when_the_calibration_is_good(session, tmp_path):
    process, _ = session(LINES, "--record", "turn.log", "--save", "cal.json")
    output, shown = process.communicate(timeout=60)
    assert process.returncode == 0, shown
    assert "coverage [" in shown
    assert json.loads(output)["rows"] < len(LINES)
    assert_allclose(calib.load(tmp_path / "cal.json").center, RUN.truth["center"] * 10, atol=6)
    assert (tmp_path / "turn.log").read_text().startswith("booting\nrst:0")


@pytest.mark.parametrize("how", ["unplugged", signal.SIGINT, signal.SIGTERM])
def test_stopping_early_keeps_what_was_gathered(session, tmp_path, how):
    process, device = session(LINES[:20], "--state", "kept.cal")
    assert "coverage [" in process.stderr.readline()
    os.close(device) if how == "unplugged" else process.send_signal(how)
    _, shown = process.communicate(timeout=60)
    assert process.returncode == 3
    assert "Traceback" not in shown
    (log,) = tmp_path.glob("calib-live-*.log")
    assert log.read_text().count("Raw:") >= 15
    assert isinstance(calib.load(tmp_path / "kept.cal"), calib.MagCalibrator)


def test_a_recording_is_written_as_it_comes(session, tmp_path):
    process, _ = session(LINES[:20], "--record", "turn.log")
    assert "coverage [" in process.stderr.readline()
    process.kill()
    process.communicate(timeout=60)
    assert (tmp_path / "turn.log").read_text().count("Raw:") >= 15


def test_a_printed_gyroscope_lets_a_walk_calibrate_it(session, tmp_path):
    run = simulate.imu(minutes=1.5, rate=50)
    lines = [",".join(f"{value:.3f}" for value in row) + "\n" for row in run.rows[:, :10]]
    process, _ = session([",".join(run.names[:10]) + "\n", *lines], "--imu", "--save", "cal.json")
    _, shown = process.communicate(timeout=60)
    assert process.returncode == 0, shown
    result = calib.load(tmp_path / "cal.json")
    assert_allclose(result.mag.center, run.truth["center"], atol=3)
    assert_allclose(result.gyro.bias, run.truth["bias"], atol=1)
