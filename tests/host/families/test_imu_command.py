"""`calib imu`, and what is done with its calibration."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from samples import compiled

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.check import check
from calib.state.calibration import to_json
from calib.testing import replay
from studies import wear

RUN = simulate.imu(minutes=1)


def logged(rows=RUN.rows, names=RUN.names):
    np.savetxt("log.csv", rows, delimiter=",", header=",".join(names), comments="", fmt="%.7g")
    return "log.csv"


def test_one_command_gives_one_picture_and_one_calibration(command):
    done = command("imu", logged(), "--save", "imu.json", "--state", "imu.cal", "--plot", "a.png")
    assert "Taking the gyroscope to read deg/s" in done.stderr
    assert "accelerometer  the offset is known to within 0.58 m/s²" in done.stdout
    result = calib.load("imu.json")
    assert_allclose(result.mag.center, RUN.truth["center"], atol=3)
    assert_allclose(result.gyro.bias, RUN.truth["bias"], atol=0.7)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    written = command("apply", "imu.json", "log.csv").stdout
    assert written == command("apply", "imu.cal", "log.csv").stdout
    row = RUN.rows[9]
    assert_allclose(
        np.loadtxt(written.splitlines()[1:], delimiter=",")[9, 1:10],
        np.ravel(result.correct(row[1:4], row[4:7], row[7:10])),
        atol=1e-3,
    )
    run = replay("log.csv", calib.ImuCalibrator(25, "deg/s", 9.80665))
    run.assert_matches("imu.json")
    with pytest.raises(AssertionError, match="mag center: got"):
        run.assert_matches({"mag": {"center": (0, 0, 0)}})


def test_radians_gaps_and_a_slower_magnetometer_need_no_option(command):
    rows = RUN.rows * ([1] * 4 + [np.pi / 180] * 3 + [1] * 4)
    rows[np.arange(len(rows)) % 3 > 0, 7:10] = np.nan
    path = Path(logged(rows[np.arange(len(rows)) % 100 > 14, :10], RUN.names[:10]))
    path.write_text(path.read_text().replace("nan", ""))
    result = json.loads(command("imu", path, "--json", "--save", "imu.json").stdout)
    assert (result["rows"], result["gyro_unit"]) == (1275, pytest.approx(57.296, abs=1e-3))
    assert_allclose(result["mag"]["center"], RUN.truth["center"], atol=4)
    written = command("apply", "imu.json", path).stdout.splitlines()
    assert [line.endswith(",,,") for line in written[1:4]] == [False, True, True]


def test_six_axes_are_enough_for_the_gyroscope(command):
    done = command("imu", logged(RUN.rows[:, :7], RUN.names[:7]), "--json", "--plot", "a.svg")
    result = json.loads(done.stdout)
    assert result["mag"] is None and "mag" not in result["status"]
    gaps = np.abs(result["gyro"]["bias"] - RUN.truth["bias"])
    assert np.all(gaps < 3 * np.array(result["gyro"]["bias_error"]))


def test_a_magnetometers_axes_are_named_and_a_wrong_one_costs_only_its_own_result(command):
    logged(RUN.rows[:, [0, 1, 2, 3, 4, 5, 6, 8, 9, 7, 10]])
    done = command("imu", "log.csv", "--mag-axes=z,x,y", "--json")
    assert json.loads(done.stdout)["mag_axes"] == "z,x,y"
    assert_allclose(
        json.loads(done.stdout)["mag"]["center"], RUN.truth["center"][[1, 2, 0]], atol=3
    )
    result = json.loads(command("imu", "log.csv", "--json", "--plot", "a.png").stdout)
    assert result["mag"] is None and '--mag-axes="z,x,y"' in result["status"]["mag"]["message"]
    gaps = np.abs(result["gyro"]["bias"] - RUN.truth["bias"])
    assert np.all(gaps < 3 * np.array(result["gyro"]["bias_error"]))


def test_a_left_handed_magnetometer_is_never_given_a_reversed_field():
    rows = RUN.rows[:, 1:10] * [1, 1, 1, 1, 1, 1, -1, 1, 1]
    outcome = calibrate("imu", rows, rate=25)
    assert outcome.result.mag is None and outcome.result.gyro and "-x,y,z" in outcome.report()
    field = calibrate("imu", rows, rate=25, mag_axes="-x,y,z").result.correct(rows)[2]
    assert np.median(np.linalg.norm(field - RUN.truth["fields"], axis=1)) < 5


def test_a_unit_that_a_still_log_cannot_show_is_not_claimed(command):
    rows = np.random.default_rng(0).normal(
        [0, 0, 1, 0.3, -0.2, 0.1], [0.003] * 3 + [0.05] * 3, (900, 6)
    )
    done = command("imu", logged(rows, RUN.names[1:7]), "--rate", 50, "--save", "a.json")
    result = calib.load("a.json")
    assert result.gyro_unit is None and "does not show" in done.stderr
    assert_allclose(result.gyro.bias, (0.3, -0.2, 0.1), atol=0.02)
    assert "unit is not known" in command("export", "a.json", "--to", "adafruit", status=2).stderr
    assert calib.ImuCalibrator(50, "rad/s", start=result).gyro.result.bias == result.gyro.bias
    command("check", "a.json", "log.csv")


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [(8, -15, "mag: the offset has moved by -1"), (6, 4, "gyro: the bias has moved by ")],
)
def test_a_check_says_what_has_moved(command, column, change, said):
    command("imu", logged(), "--save", "a.json")
    command("check", "a.json", "log.csv")
    rows = RUN.rows + change * (np.arange(11) == column)
    (line,) = [
        one
        for one in command("check", "a.json", logged(rows), status=1).stdout.splitlines()
        if "but only" in one
    ]
    assert said in line and f"along {'xyz'[(column - 1) % 3]}" in line


def test_a_check_judges_the_sensor_and_not_the_room(logs):
    for name in wear.walks("held")[::2]:
        outcome = calibrate("imu", wear.FOLDER / name)
        error = outcome.facts["error"]["mag"]
        assert error["holds"] and error["median_after"] < error["median_before"] / 2
        assert check(outcome, wear.FOLDER / name).holds


def test_a_mistake_is_refused_and_names_the_option(command):
    done = command("imu", logged(), "--gyro-unit", "0.3", "--save", "imu.json", status=3)
    assert "--gyro-unit" in done.stderr
    assert not Path("imu.json").exists()
    command("imu", "log.csv", "--gyro-unit", "rpm", status=2)
    assert "ax,ay,az" in command("imu", logged(RUN.rows[:, :4], "txyz"), status=2).stderr


@pytest.fixture
def whole(command):
    """Writes cal.json with every term that an IMU can have, and gives it."""
    fixtures = ROOT / "tests/fixtures/format1"
    accel, gyro, mag = (
        calib.load(fixtures / f"{name}.json") for name in ("accel", "gyro", "ellipsoid")
    )
    gyro = gyro.replaced(matrix=((1.02, 0.01, 0), (0, 0.97, -0.03), (0.02, 0, 1)))
    result = calib.ImuResult(9, accel=accel, gyro=gyro, mag=mag, mag_axes="y,-z,-x", gyro_unit=0.5)
    Path("cal.json").write_text(to_json(result))
    return result


READINGS = ((0.5, 0.25, -0.75), (11.0, -2.0, 3.0), (44.5, -14.0, 13.25), 27.5)


def test_each_export_corrects_as_the_library_does(command, whole):
    expected = whole.correct(*READINGS)
    assert calib.load("cal.json").correct(*READINGS) == expected
    module = {}
    exec(command("export", "cal.json", "--to", "micropython").stdout, module)
    assert_allclose(module["correct"](*READINGS), expected, rtol=1e-12)
    command("export", "cal.json", "--to", "c", "-o", "cal.h")
    values = ", ".join(f"{value}f" for reading in READINGS[:3] for value in reading)
    printed = compiled(
        f"float v[9] = {{{values}}}; calib_correct(v, v + 3, v + 6, 27.5f);"
        'for (int i = 0; i < 9; i++) printf("%.9g ", v[i]);'
    )
    assert_allclose(printed, np.ravel(expected), rtol=1e-5)
    settings = json.loads(command("export", "cal.json", "--to", "adafruit").stdout)
    assert_allclose(settings["gyro_zerorate"], np.radians(whole.gyro.bias) / 2, rtol=1e-6)
    assert_allclose(settings["accel_zerog"], np.multiply(whole.accel.center, 9.80665), rtol=1e-6)
    assert_allclose(settings["mag_hardiron"], whole.mag.center, rtol=1e-6)
    field = np.reshape(settings["mag_softiron"], (3, 3)) @ np.subtract(
        READINGS[2], settings["mag_hardiron"]
    )
    assert_allclose(field, expected[2], rtol=1e-5)


def test_a_calibration_is_written_in_the_oldest_version_that_holds_it(whole):
    versions = [json.loads(to_json(one))["version"] for one in (whole, whole.gyro, whole.mag)]
    assert versions == [2, 2, 1]
