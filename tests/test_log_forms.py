"""Logs that are compressed, columnar or long, and the forms that their times take."""

import gzip
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calib.host import logs as reader
from calib.host import simulate
from calib.host.calibrate import calibrate
from calib.host.logs import LogError, open_log, read_log
from calib.host.times import sample_rate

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
        assert sample_rate(log.layout) == pytest.approx(25)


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
    "now[ms]": 40 * np.arange(len(ROWS)),
    "t_us": 40_000 * np.arange(len(ROWS)) + 60_000_000 * (np.arange(len(ROWS)) > 200),
}


@pytest.mark.parametrize("name", TIMES)
def test_the_rate_comes_from_any_common_time(tmp_path, name):
    pandas.DataFrame({name: TIMES[name]} | dict(zip("abc", ROWS.T))).to_csv(
        tmp_path / "a", index=False
    )
    with open_log(tmp_path / "a", role="gyro") as log:
        assert sample_rate(log.layout) == pytest.approx(25, rel=1e-4)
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


ODD_LINES = [
    "1,2",
    "1,2,3,4",
    "1,,3",
    "1,2x,3",
    "",
    "nan,1,2",
    "mean,1,2",
    '"1",2,3',
    " 1, 2 ,3",
    "1e2,+2,.5",
    "0x1,2,3",
    "1_0,2,3",
]


@pytest.mark.parametrize("line", ODD_LINES)
def test_a_long_log_reads_as_a_short_one_does(tmp_path, monkeypatch, line):
    body = TABLE.write_csv(include_header=False) * 40
    Path(tmp_path / "a").write_text("x,y,z\n" + body + line + "\n" + body)
    found = []
    for limit in (0, 10**9):
        monkeypatch.setattr(reader, "_LONG_LOG", limit)
        with open_log(tmp_path / "a") as log:
            found.append((log.read().tolist(), log.notes()))
    assert found[0] == found[1]
