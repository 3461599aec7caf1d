"""Logs that are compressed, columnar or long, and the forms that their times take."""

import gzip
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.logs import LogError, open_log, read_log
from calib.testing import replay

ROWS = simulate.tumble().rows.round(3)
TABLE = polars.DataFrame(ROWS, ["x", "y", "z"])
STAMPS = pandas.date_range("2026-12-31 23:59:50", periods=len(ROWS), freq="40ms")


def test_gzip_and_parquet_read_as_the_text_does(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TABLE.write_csv().encode()))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(TABLE.write_ndjson().encode()))
    TABLE.with_columns(when=STAMPS.to_numpy()).write_parquet(tmp_path / "a[1].parquet")
    for path in tmp_path.iterdir():
        assert_array_equal(read_log(path, role="space"), ROWS)
    with open_log(tmp_path / "a[1].parquet") as log:
        assert log.rate == pytest.approx(25)


@pytest.mark.parametrize(("name", "cause"), [("a.csv.gz", "cut short"), ("a.parquet", "Parquet")])
def test_a_damaged_one_names_the_cause(tmp_path, name, cause):
    (tmp_path / name).write_bytes(gzip.compress(TABLE.write_csv().encode())[:-99])
    with pytest.raises(LogError, match=cause):
        read_log(tmp_path / name)


TIMES = {
    "time": STAMPS.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
    "recorded": STAMPS.strftime("%Y-%m-%d %H:%M:%S.%f+01:00"),
    "clock": (STAMPS - pandas.Timedelta("1h")).strftime("%H:%M:%S.%f"),
    "epoch": 1_798_000_000 + np.arange(len(ROWS)) / 25,
    "timestamp": 1_798_000_000_000 + 40 * np.arange(len(ROWS)),
    "stamp": 1_798_000_000_000_000_000 + 40_000_000 * np.arange(len(ROWS)),
    "uptime": 40_000 * np.arange(len(ROWS)),
    "micros": (2**32 - 3_000_000 + 40_000 * np.arange(len(ROWS))) % 2**32,
    "time_s": np.append(np.nan, np.arange(1, len(ROWS)) / 25),
    "past midnight": STAMPS.strftime("%H:%M:%S.%f"),
    "now[ms]": 40 * np.arange(len(ROWS)),
    "t_us": 40_000 * np.arange(len(ROWS)) + 60_000_000 * (np.arange(len(ROWS)) > 200),
}


@pytest.mark.parametrize("name", TIMES)
def test_the_rate_comes_from_any_common_time(tmp_path, name):
    pandas.DataFrame({name: TIMES[name]} | dict(zip("abc", ROWS.T))).to_csv(
        tmp_path / "a", index=False
    )
    with open_log(tmp_path / "a", role="gyro") as log:
        assert log.rate == pytest.approx(25, rel=1e-4)
        assert_array_equal(log.read(), ROWS)


def test_an_imus_gaps_show_in_iso_stamps(tmp_path):
    run = simulate.imu(minutes=2)
    table = pandas.DataFrame(run.rows, columns=run.names).drop(index=range(5, 3000, 9))
    table.to_csv(tmp_path / "seconds.csv", index=False)
    time = run.names[0]
    table[time] = pandas.to_datetime((table[time] * 1000).round() + 1.8e12, unit="ms")
    table.to_csv(tmp_path / "stamps.csv", index=False)
    seconds, stamps = (calibrate("imu", path).result for path in sorted(tmp_path.iterdir()))
    assert_allclose(stamps.mag.center, seconds.mag.center, atol=0.3)


ODD_LINES = {
    "1,2": "too few fields",
    "1,2,3,4": "too many fields",
    "1,,3": "an empty field",
    "1,2x,3": "text in place of a number",
    "": None,
    "nan,1,2": "not finite",
    "mean,1,2": "a summary",
    '"1",2,3': [1, 2, 3],
    " 1, 2 ,3": [1, 2, 3],
    "1e2,+2,.5": [100, 2, 0.5],
    "(1.5),2,3": [-1.5, 2, 3],
    "0x1,2,3": "text in place of a number",
    "1_0,2,3": "text in place of a number",
}


@pytest.mark.parametrize("line", ODD_LINES)
@pytest.mark.parametrize("repeats", [1, 40])
def test_an_odd_line_means_the_same_early_or_late_in_a_log(tmp_path, line, repeats):
    body, fate = TABLE.write_csv(include_header=False) * repeats, ODD_LINES[line]
    Path(tmp_path / "a").write_text("x,y,z\n" + body + line + "\n" + body)
    with open_log(tmp_path / "a") as log:
        rows, clean = log.read().tolist(), ROWS.tolist() * repeats
    assert rows == clean + [fate] * isinstance(fate, list) + clean
    skipped = {why: (one.lines, one.first) for why, one in log.skipped.items()}
    assert skipped == ({fate: (1, len(clean) + 2)} if isinstance(fate, str) else {})


def test_only_the_columns_asked_for_matter_in_a_typed_table(tmp_path):
    count = len(ROWS)
    table = TABLE.with_columns(
        side=polars.Series(["left", "right"] * (count // 2)),
        label=polars.lit("sum"),
        took=polars.duration(seconds=polars.int_range(count)),
        nested=polars.concat_list("x", "y"),
    )
    table.write_parquet(tmp_path / "a.parquet")
    frame = pandas.DataFrame(table.drop("nested").to_dict(as_series=False))
    expected = calibrate("ellipsoid", ROWS).result.center
    for log in (table, frame, tmp_path / "a.parquet"):
        assert calibrate("ellipsoid", log).result.center == pytest.approx(expected)


def test_a_frame_with_lost_rows_gives_what_its_file_does(tmp_path):
    run = simulate.imu(minutes=2, rate=50)
    is_kept = np.random.default_rng(0).random(len(run.rows)) > 0.3
    frame = pandas.DataFrame(run.rows[is_kept], columns=run.names)
    frame.to_csv(tmp_path / "log.csv", index=False)
    expected = calibrate("imu", tmp_path / "log.csv").result
    assert_allclose(expected.mag.center, run.truth["center"], atol=3)
    indexed = frame.iloc[:, 1:].set_index(pandas.to_timedelta(frame.iloc[:, 0], unit="s"))
    for log in (frame, polars.DataFrame(frame.to_dict("list")), indexed):
        assert_allclose(calibrate("imu", log).result.mag.center, expected.mag.center, atol=1e-3)
    for log in (frame, tmp_path / "log.csv"):
        replay(log, calib.ImuCalibrator(50, "deg/s", 9.80665)).assert_matches(expected, 1e-4)
    imu = calib.ImuCalibrator(50, "deg/s", 9.80665)
    imu.extend(frame)
    assert_allclose(imu.solve().mag.center, expected.mag.center, atol=1e-3)


def test_a_regression_reads_a_frame_by_the_names_that_it_was_fitted_on(tmp_path):
    load, heat = np.random.default_rng(0).uniform(0, 9, (2, 50))
    frame = pandas.DataFrame({"load": load, "heat": heat, "y": 1 + 2 * load - 3 * heat})
    fit, outcome = calib.RegressionFit(2), calibrate("regression", frame)
    fit.extend(frame)
    outcome.save(tmp_path / "a.json")
    for result in (fit.solve(), outcome.result, calib.load(tmp_path / "a.json")):
        assert_allclose(result.predict(frame[["y", "heat", "load"]]), frame.y, atol=1e-9)
        with pytest.raises(ValueError, match="named load, heat"):
            result.predict(frame[["y", "heat"]])
