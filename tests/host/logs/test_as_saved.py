"""Files as their programs save them: every row and file is used, or is counted and named."""

import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from samples import FAULTS

from calib import calibrate, read_log
from calib.host.logs import LogError

TABLES, LOGS = FAULTS / "tables", FAULTS / "logs"
CELL = np.loadtxt(ROOT / "docs/load_cell.csv", delimiter=",", skiprows=1)
BIAS = np.radians([0.86, 1.84, 0.35])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("summary_block.csv", {}),
        ("summary_rows.csv", {}),
        ("units_row.csv", {}),
        ("thousands.csv", {"decimal": ","}),
    ],
)
def test_the_data_are_the_body_of_the_table(name, options):
    assert_allclose(read_log(TABLES / name, "mass,counts", **options), CELL)


def test_a_summary_under_a_long_log_is_no_data_and_a_subtotal_ends_nothing(tmp_path):
    body = "".join(f"{n},{2 * n}\n" for n in range(60_000))
    (tmp_path / "long.csv").write_text(f"x,y\n{body}\nslope,intercept\n2,0\n")
    assert len(read_log(tmp_path / "long.csv")) == 60_000
    (tmp_path / "groups.csv").write_text(
        "at,x,y\nlow,1,2\nlow,1,3\nmean,1,2.5\nhigh,5,9\nhigh,5,8\n"
    )
    assert len(read_log(tmp_path / "groups.csv")) == 4


def test_labviews_header_a_suffix_and_a_row_of_units_are_understood(tmp_path):
    outcome = calibrate("line", TABLES / "bridge.lvm", reading="bridge", value="force")
    assert outcome.result.slope == pytest.approx(5.005, abs=1e-3)
    ohms = read_log(TABLES / "suffix.csv")[:, 1]
    assert ohms.tolist() == [33600, 10000, 3590, 1490, 698, 529, 407]
    assert " kg, " in calibrate("line", TABLES / "units_row.csv", "counts,mass").report()
    (tmp_path / "a.csv").write_text("t,farads\n0,4.7n\n25,2.2n\n50,698\n75,529\n90,407\n")
    with pytest.raises(LogError, match=r"it has '4\.7n'"):
        read_log(tmp_path / "a.csv", "t,farads")
    with pytest.raises(LogError, match=r"84\.005 could be for decimals or for thousands"):
        read_log(TABLES / "thousands.csv")


def test_fahrenheit_is_converted_for_a_sensor_and_refused_for_a_thermistor():
    for name, columns in (("ntc_fahrenheit.csv", "ohm,temp_f"), ("latin1_fahr.csv", "R,Temp")):
        with pytest.raises(ValueError, match="must be in °C"):
            calibrate("thermistor", TABLES / name, columns)
    table = pandas.read_csv(LOGS / "gyro_fahrenheit.csv")
    twin = table.iloc[:, :4].assign(temp=(table.iloc[:, 4] - 32) / 1.8)
    ours, right = calibrate("gyro", LOGS / "gyro_fahrenheit.csv"), calibrate("gyro", twin)
    assert_allclose(ours.result.coefficients, right.result.coefficients, atol=1e-9)
    assert_allclose(ours.apply(table).gx, right.apply(twin).gx, atol=1e-9)
    assert_allclose(ours.result.correct(table), right.result.correct(twin), atol=1e-9)
    assert ours.check(twin)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("count", [3, 40_000])
def test_an_encoding_changes_nothing_early_or_late_in_a_file(command, encoding, count):
    lines = ["x,y,note", *(f"{n},{2 * n},ok" for n in range(count)), "7,14,Müller 5 °C µs"]
    Path("log.csv").write_text("\r\n".join([*lines, ""]), encoding=encoding, newline="")
    command("fit", "line", "log.csv", "--save", "a.json")
    written = command("apply", "a.json", "log.csv").stdout.splitlines()
    assert len(written) == count + 2 and written[-1].startswith("7,14,Müller 5 °C µs,")


def test_windows_files_and_a_workbook_read_as_their_twins(tmp_path):
    assert read_log(TABLES / "utf16.csv")[:, 0].tolist() == [100, 1100, 2101, 3099]
    assert read_log(TABLES / "latin1.csv", "Pressão").ravel().tolist() == [10, 20.1, 29.9, 40]
    assert read_log(TABLES / "table.xlsx").tolist() == [[1, 3], [2, 5], [3, 7], [4, 9]]
    assert "rate of 20 Hz" in " ".join(calibrate("imu", LOGS / "micros_1252.csv").notes)
    (tmp_path / "a.xlsx").write_bytes((TABLES / "table.xlsx").read_bytes()[:300])
    with pytest.raises(LogError, match="not a whole workbook"):
        read_log(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "rows", "said"),
    [
        ("overlap", 1200, "Not used: 1 row of acc_1.csv"),
        ("restart", 1100, "Not used: 100 rows of log1.csv"),
        ("iphone", 1200, "Not used: Gravity.csv"),
        ("px4", 1200, "magnetometer is from l_vehicle_magnetometer_0.csv"),
        ("ros2.csv", 1200, "rate of 20 Hz"),
        ("watch_motion.csv", 1050, "Taking 1 g as 1;"),
        ("milli_g.txt", 1050, "Taking 1 g as 1000;"),
        ("milli_deg.csv", 1050, "to read 0.001 deg/s"),
    ],
)
def test_a_loggers_files_give_the_true_bias_and_say_what_was_used(name, rows, said):
    outcome = calibrate("imu", LOGS / name)
    assert outcome.facts["rows"] == rows and said in " ".join(outcome.notes)
    radians, gyro = np.radians(outcome.result.gyro_unit), outcome.result.gyro
    assert np.all(
        np.abs(np.multiply(gyro.bias, radians) - BIAS) < 3 * np.multiply(gyro.bias_error, radians)
    )


def test_a_temperature_in_its_own_file_is_joined_and_any_other_file_is_named(tmp_path):
    shutil.copy(LOGS / "good.csv", tmp_path)
    times = np.arange(61.0)
    pandas.DataFrame({"time": times, "temp (°F)": 77}).to_csv(tmp_path / "temp.csv", index=False)
    pandas.DataFrame({"time": times, "hPa": 990}).to_csv(tmp_path / "baro.csv", index=False)
    outcome = calibrate("imu", tmp_path)
    assert "Not used: baro.csv." in outcome.notes
    assert_allclose(outcome.sample[:, 9], 25)


def test_two_imus_in_one_file_are_not_averaged():
    for model in ("gyro", "imu"):
        with pytest.raises(LogError, match=r"times repeat.* the column I"):
            calibrate(model, LOGS / "two_imus.csv")


@pytest.mark.parametrize("header", ["r,fahrenheit", "r,TempF", "r,T_K", "r,Temp °F", "r,t\n,K"])
def test_another_scale_of_temperature_is_known_however_it_is_named(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n33600,273\n10000,298\n3590,323\n", encoding="utf-8")
    with pytest.raises(ValueError, match="must be in °C"):
        calibrate("thermistor", tmp_path / "a.csv", "1,2")


def test_percentages_are_numbers_and_figures_set_apart_are_a_summary(tmp_path):
    text = "point,mV,charge\nempty,3300,0%\nhalf,3800,50%\nmax,4200,100%\n\nMin,3300,0\nSD,368,41\n"
    (tmp_path / "a.csv").write_text(text)
    assert read_log(tmp_path / "a.csv").tolist() == [[3300, 0], [3800, 50], [4200, 100]]


@pytest.mark.parametrize("title", ["sep=,", "Discharge,", "Cell,Cell", "Operator,Alice"])
def test_names_that_look_like_units_are_still_names_under_a_title(tmp_path, title):
    (tmp_path / "a.csv").write_text(f"{title}\nmV,percent\n3300,0\n3800,50\n4200,100\n")
    assert read_log(tmp_path / "a.csv", "percent,mV")[0].tolist() == [0, 3300]


def test_a_first_decimal_comma_far_down_a_log_is_named_with_its_remedy(command):
    rows = "".join(f"{row};{row % 7};{row % 5}\n" for row in range(60_000))
    Path("late.csv").write_text("x;y;z\n" + rows + "1,5;2;3\n")
    said = command("fit", "sphere", "late.csv", status=2).stderr
    assert said.endswith('Line 60002 has the first number with a comma: pass --decimal=",".\n')
    assert read_log("late.csv", decimal=",")[-1].tolist() == [1.5, 2, 3]
