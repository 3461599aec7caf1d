"""IMU logs as loggers save them: their names, units and times, in one file or in several."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate

RUN = simulate.imu(minutes=1, rate=50)
SECONDS, ACCEL, GYRO, MAG = RUN.rows[:, 0], *np.split(RUN.rows[:, 1:10], 3, axis=1)
G, RADIANS, EPOCH = 1 / 9.80665, np.pi / 180, 1_700_000_000
NANOS = EPOCH * 10**9 + np.round(SECONDS * 1e9).astype(int)
MICROS = np.round(SECONDS * 1e6).astype(int) + 91_234_567
CLOCK = pandas.to_datetime(NANOS)
OTHER = np.random.default_rng(0).normal(0, 1, ACCEL.shape)


def three(pattern, rows, axes="xyz"):
    return {pattern.format(axis): column for axis, column in zip(axes, rows.T)}


def sensors(accel, gyro, mag=None, scales=(1, 1), axes="xyz"):
    found = three(accel, ACCEL * scales[0], axes) | three(gyro, GYRO * scales[1], axes)
    return found | (three(mag, MAG, axes) if mag else {})


def save(name, columns, title="", **options):
    text = pandas.DataFrame(columns).to_csv(index=False, **options)
    Path(name).write_text(title + text, encoding="utf-8")


# Each has its columns, the size of its gyroscope's unit, and any title.
FORMS = {
    "ros": (
        {"%time": NANOS, "field.header.frame_id": "imu_link"}
        | three("field.orientation.{}", OTHER)
        | sensors("field.linear_acceleration.{}", "field.angular_velocity.{}", scales=(1, RADIANS))
        | {f"field.angular_velocity_covariance{at}": 0.0 for at in range(9)},
        RADIANS,
    ),
    "euroc": (
        {"#timestamp [ns]": NANOS}
        | sensors("a_RS_S_{} [m s^-2]", "w_RS_S_{} [rad s^-1]", scales=(1, RADIANS)),
        RADIANS,
    ),
    "px4": (
        {"timestamp": MICROS, "accelerometer_timestamp_relative": 0}
        | sensors(
            "accelerometer_m_s2[{}]", "gyro_rad[{}]", "magnetometer_ga[{}]", (1, RADIANS), "012"
        ),
        RADIANS,
    ),
    "xsens, with a rate": (
        {"Counter": range(len(SECONDS)), "Year": None}
        | three("FreeAcc_{}", OTHER, "XYZ")
        | sensors("Acc_{}", "Gyr_{}", "Mag_{}", (1, RADIANS), "XYZ"),
        RADIANS,
        "// Start Time: 0\n// Update Rate: 50.0Hz\n",
    ),
    "xsens, in ticks": (
        {"SampleTimeFine": MICROS // 100}
        | sensors("Acc_{}", "Gyr_{}", "Mag_{}", (1, RADIANS), "XYZ"),
        RADIANS,
    ),
    "bosch": (
        {"unit--timestamp[ms]": MICROS // 1000, "bme280_temp[mDeg]": 24130}
        | three("bma280_{}[mg]", ACCEL[:, ::-1] * G * 1000)
        | sensors("bmi160_a_{}[mg]", "bmi160_g_{}[mDeg]", "bmm150_{}[microT]", (1000 * G, 1000)),
        1000,
    ),
    "witmotion": (
        {"address": "0x50", "Time(s)": CLOCK.strftime(" %H:%M:%S.%f")}
        | sensors("a{}(g)", "w{}(deg/s)", "h{}", (G, 1))
        | three("Angle{}(deg)", OTHER, "XYZ"),
        1,
    ),
    "witmotion's app": (
        {"time": CLOCK.strftime("%Y-%m-%dT%H:%M:%S.%f"), "DeviceName": "WT901(aa:bb)"}
        | sensors("Acc{}(g)", "As{}(°/s)", "H{}(uT)", (G, 1), "XYZ"),
        1,
    ),
    "axis first": ({"time_usec": MICROS} | sensors("{}acc", "{}gyro", "{}mag"), 1),
    "a phone, with gravity taken out too": (
        {"time": SECONDS} | three("a{}", OTHER) | sensors("gF{}", "w{}", "B{}", (G, RADIANS)),
        RADIANS,
    ),
    "another language": (
        {"Zeit (s)": SECONDS} | sensors("Kraft {} (m/s²)", "Drehung {} (°/s)", "Feld {} (µT)"),
        1,
    ),
}


def assert_right(result, unit=1, has_mag=True):
    gaps = np.abs(np.array(result.gyro.bias) / unit - RUN.truth["bias"])
    assert np.all(gaps < 3 * np.array(result.gyro.bias_error) / unit) and gaps.max() < 2
    assert result.gyro_unit * unit == pytest.approx(1) and result.rate == pytest.approx(
        50, rel=0.01
    )
    assert bool(result.mag) == has_mag
    if has_mag:
        assert_allclose(result.mag.center, RUN.truth["center"], atol=3)


@pytest.mark.parametrize("form", FORMS)
def test_a_loggers_file_needs_no_option(command, form):
    columns, unit, *title = FORMS[form]
    save("log.csv", columns, *title, sep="\t" if title else ",")
    assert_right(calibrate("imu", "log.csv").required(), unit, form not in ("ros", "euroc"))


def test_a_format_line_a_row_of_units_and_no_header_at_all_will_do(command):
    columns = (
        {"ChipTimeUS": MICROS}
        | three("RawGyro{}", GYRO * RADIANS, "XYZ")
        | three("RawAccel{}", ACCEL, "XYZ")
    )
    title = ' # Data format: "' + ",".join(f"%float({name})" for name in columns) + '"\n'
    for start in (title, ",".join(columns) + "\nus" + ",rad/s" * 3 + ",m/(s^2)" * 3 + "\n", ""):
        save("log.csv", columns, start, header=False)
        assert_right(calibrate("imu", "log.csv").required(), RADIANS, False)


def test_a_sensor_that_is_not_used_is_named(command):
    save("log.csv", {"t": SECONDS} | sensors("a{}", "g{}") | three("flux_{}", MAG))
    assert "Not used: flux_x" in command("imu", "log.csv").stderr


def phone(name, rows, step=1, start=0):
    columns = {"time": NANOS + 1000, "seconds_elapsed": SECONDS} | three("{}", rows[:, ::-1], "zyx")
    save(f"run/{name}.csv", {key: column[start::step] for key, column in columns.items()})


@pytest.mark.parametrize("has_total", [True, False])
def test_a_phones_folder_is_joined_by_time(command, has_total):
    Path("run").mkdir()
    gravity = ACCEL / np.linalg.norm(ACCEL, axis=1, keepdims=True) / G
    phone("Accelerometer", ACCEL - gravity)
    phone("Gravity", gravity)
    phone("Gyroscope", GYRO * RADIANS)
    phone("MagnetometerUncalibrated", MAG, 2, 7)
    phone("Magnetometer", MAG - RUN.truth["center"], 2, 7)
    if has_total:
        phone("TotalAcceleration", ACCEL, start=3)
    Path("run/Annotation.csv").touch()
    Path("run/Metadata.csv").write_text("version,device name\n2,phone\n")
    said = command("imu", "run", "--save", "a.json").stderr
    assert ("from TotalAcceleration" in said) == has_total != ("from Gravity" in said)
    assert_right(calib.load("a.json"), RADIANS)
    command("check", "a.json", "run")
    command("apply", "a.json", "run/MagnetometerUncalibrated.csv", "-o", "out.csv")
    assert_allclose(
        pandas.read_csv("out.csv")[list("xyz")],
        calib.load("a.json").mag.correct(MAG[7::2]),
        atol=1e-6,
    )
    command("imu", "run", "--save", "run/Gravity.csv", status=2)


def test_files_known_by_their_units_are_joined_and_two_recordings_are_not(command):
    for name, unit, rows in (("1", "g", ACCEL * G), ("2", "deg/s", GYRO), ("3", "T", MAG)):
        times = {"epoc (ms)": NANOS // 10**6, "elapsed (s)": SECONDS + int(name)}
        save(f"{name}.csv", times | three("{}-axis (" + unit + ")", rows))
    assert_right(calibrate("imu", ["3.csv", "1.csv", "2.csv"]).required())
    assert json.loads(command("imu", "1.csv", "2.csv", "--json").stdout)["mag"] is None
    assert "gyroscope's x, y and z" in command("imu", "1.csv", "3.csv", status=2).stderr
    pandas.read_csv("1.csv").head(500).to_csv("1.csv", index=False)
    assert "two recordings" in command("imu", "1.csv", "2.csv", status=2).stderr


def test_an_autopilots_topics_are_told_from_its_estimates(command):
    Path("run").mkdir()
    stamp = {"timestamp": MICROS}
    save(
        "run/log_sensor_combined_0.csv",
        stamp | sensors("accelerometer_m_s2[{}]", "gyro_rad[{}]", None, (1, RADIANS), "012"),
    )
    save("run/log_vehicle_magnetometer_0.csv", stamp | three("magnetometer_ga[{}]", MAG, "012"))
    save("run/log_estimator_innovations_0.csv", stamp | three("mag_field[{}]", OTHER, "012"))
    save("run/log_estimator_sensor_bias_0.csv", stamp | three("gyro_bias[{}]", OTHER, "012"))
    save("run/log_sensor_gyro_0.csv", {"timestamp": MICROS[::50]} | three("{}", OTHER[::50]))
    assert_right(calibrate("imu", "run").required(), RADIANS)


def test_sensors_on_rows_of_their_own_are_joined(command):
    parts = [{"t": SECONDS + 0.001} | three("a{}", ACCEL), {"t": SECONDS} | three("g{}", GYRO)]
    save("log.csv", pandas.concat(map(pandas.DataFrame, parts)).sort_values("t"))
    assert_right(calibrate("imu", "log.csv").required(), has_mag=False)


def test_an_acceleration_with_no_gravity_is_named(command):
    save(
        "log.csv", pandas.DataFrame({"t": SECONDS} | three("a{}", OTHER) | three("g{}", GYRO))[:150]
    )
    assert "gravity taken out" in command("imu", "log.csv", status=3).stderr


def test_a_quiet_accelerometers_creep_is_no_turn():
    rng, seconds = np.random.default_rng(0), np.arange(2500) / 250
    accel = rng.normal([1.1, -0.5, -9.6], 0.01, (2500, 3)) + np.outer(seconds, [0.003, 0.004, 0])
    imu = calib.ImuCalibrator(250, "rad/s", 9.81)
    imu.extend(np.hstack([accel, rng.normal(-0.003, 0.0007, (2500, 3))]))
    assert_allclose(imu.solve().gyro.bias, -0.003, atol=2e-4)
