"""A calibration knows what it is for."""

import hashlib
import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from samples import TUMBLE, frame, write

import calib


def test_the_file_records_its_source_and_still_loads(compass):
    source = json.loads(Path("mag.json").read_text())["source"]
    assert source["sha256"] == hashlib.sha256(Path("log.csv").read_bytes()).hexdigest()
    assert (source["sensor"], source["file"], source["units"]) == ("mag", "log.csv", ["uT"] * 3)
    assert_allclose([source["low"], source["high"]], [TUMBLE.min(0), TUMBLE.max(0)], atol=1)
    assert calib.load("mag.json").model == "ellipsoid"


@pytest.mark.parametrize(
    ("header", "scale", "cause"),
    [
        ("ax,ay,az", 1, "is for the magnetometer"),
        ("mx (mG),my (mG),mz (mG)", 1, "fitted in uT"),
        ("x,y,z", 0.02, "another sensor's"),
    ],
)
def test_apply_refuses_another_sensor_unless_told(compass, command, header, scale, cause):
    write("other.csv", TUMBLE * scale, header)
    assert cause in command("apply", "mag.json", "other.csv", "-o", "out.csv", status=2).stderr
    assert not Path("out.csv").exists()
    assert len(frame(command("apply", "mag.json", "other.csv", "--columns", "1,2,3"))) == len(
        TUMBLE
    )
