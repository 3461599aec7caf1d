"""The log reader."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import samples
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import resting, written

from calib.host.logs import LogError, open_log, read_log
from studies import trials

ROWS = [[round(20 * np.sin(n * k + k), 2) for k in (1.0, 1.7, 2.3)] for n in range(40)]


def lines(pattern):
    return "".join(pattern.format(*row, n=n) + "\n" for n, row in enumerate(ROWS))


@pytest.fixture
def read(tmp_path):
    def run(text, role="space", **options):
        (tmp_path / "log").write_bytes(text if isinstance(text, bytes) else text.encode())
        with open_log(tmp_path / "log", role=role, **options) as log:
            return log.read().tolist(), log

    return run


def test_every_recorded_text_log_reads_unedited(logs):
    checked = 0
    for name, facts in trials.expected().items():
        if "first_row" in facts and facts["columns"]:
            rows = trials.recorded(name)
            assert (len(rows), rows[0].tolist(), rows[-1].tolist()) == (
                facts["rows"],
                facts["first_row"],
                facts["last_row"],
            )
            checked += 1
    assert checked == 20


@pytest.mark.parametrize(
    ("name", "role", "columns"),
    [
        ("mag/sensorlogger_zyx.csv", "space", [4, 3, 2]),
        ("mag/car_circles_planar.csv", "plane", [1, 2]),
        ("mag/hmc5883l_labelled_axes.txt", "space", [1, 3, 5]),
        ("mag/xio_9axis_disturbed.csv", "mag", [7, 8, 9]),
        ("accel/xsens_multipose_counts.mat", "accel", [1, 2, 3]),
        ("thermal/imu_temperature_sweep.csv", "gyro", [1, 2, 3, 8]),
        ("nist/Norris.dat", "curve", [1, 0]),
    ],
)
def test_plain_columns_are_found_unaided(logs, name, role, columns):
    with open_log(logs / name, role=role) as log:
        assert log.columns == columns


@pytest.mark.parametrize(
    "text",
    [
        lines("({}, {}, {})"),
        lines("X: {}  Y: {}  Z: {} uT"),
        lines("x={},y={},z={}"),
        lines("Mx {}, My {}, Mz {}"),
        lines("12:03:59.{n:03} -> {}, {}, {}"),
        lines("{},{},{},"),
        lines("{}|{}|{}"),
        lines("{} {} {}").replace(".", ","),
        lines('"{}";"{}";"{}"').replace(".", ",").replace("-", "\u2212"),
        lines("{},{},{}").replace("\n", "\r"),
        "\ufeffz,y,x\n" + lines("{2},{1},{0}"),
        "time,x,y,z,note\n" + lines("2026-01-01 10:00:{n:02},{},{},{},"),
        "Run 7\n\nx;y;z\nµT;µT;µT\n" + lines("{};{};{}"),
        "0,1,2\n" + lines("{},{},{}"),
        "offsets\n75, 31, 142\nnow turn\n" + lines("{}, {}, {}"),
        b"\x00\xff\x8c rst:0x1 (POWERON)\n" + lines("{},{},{}").encode(),
        lines("Raw:0,0,0,0,0,0,{},{},{}\nUni:1,1,1,1,1,1,1,1,1"),
        re.sub(r"-([\d.]+)", r"(\1)", lines("{},{},{}")),
        re.sub(r"-([\d.]+)", r"\1-", lines("{},{},{}")),
        "x\ty\tz\tnote\n" + lines("{}\t{}\t{}\tstep {n}"),
        "part,x,y,z\n" + lines("pose {n},{},{},{}").replace("pose 3,", "turn,") + "Total,1,2,3\n",
    ],
    ids=range(21),
)
def test_a_log_as_people_save_it_gives_the_clean_rows(read, text):
    assert read(text, "mag")[0] == ROWS


def test_stray_and_cut_lines_are_counted_by_reason(read):
    clean = lines("{:.2f},{:.2f},{:.2f}")
    rows, log = read(
        clean
        + "reset\n1,2\n1,2,3,4,5\n1,,3.00\n1,nan,3.00\nTemp,2,3\nT:1,2,3\n1,2.3.4,3.45\n"
        + clean
        + "1.25,2.25,3.2"
    )
    assert rows == ROWS * 2
    assert len(log.skipped) == log.skipped_lines == 9
    assert "Skipped 1 line (text), line 41: reset" in log.notes()


def test_a_line_that_may_be_cut_is_read_with_a_word(read):
    rows, log = read("3,4,5\n" + lines("1{n:03},2,3") + "7,8,9")
    assert len(rows) == 42
    assert ["Line 1 " in note or "Line 42 " in note for note in log.doubts] == [True, True]


def test_an_empty_field_matters_only_where_it_is_read(read):
    text = "t,x,y,z,temp\n" + lines("{n},{},{},{},") + "40,1,2,3,25\n41,,2,3,25\n"
    assert read(text)[0] == [*ROWS, [1, 2, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "mass,counts\nkg,-\n0.5,84005\n2.0,167909\n",
        "mass\uff08kg\uff09,counts\n0.5,84005\n2.0,167909\n",
        'mass,counts\n0.5,"84,005"\n2.0,"167,909"\n',
    ],
    ids=range(3),
)
def test_a_table_as_a_spreadsheet_shows_it_is_read_by_name(read, text):
    assert read(text, "curve", columns="counts,mass")[0] == [[84005, 0.5], [167909, 2]]


def test_a_ragged_table_keeps_the_rows_that_have_what_is_read(read):
    text = "0,9.1,9.1,9.0\n10,8.0,8.1\n20,7.0,7.0,7.1\n30,6.1,6.0,6.0\n40,5.0,5.1,5.0\n"
    assert [len(read(text, "curve", columns=two)[0]) for two in ("1,2", "1,4")] == [5, 4]


def test_a_column_that_is_mostly_empty_is_still_found(read):
    rows = [f"{n},{n if n % 4 == 1 else ''},20.5\n" for n in range(40)]
    assert len(read("t,slow,heat\n" + "".join(rows), "curve", columns="t,slow")[0]) == 10


def test_kinds_of_line_are_never_mixed(read):
    text = lines("MAG,{},{},{}\nACC,0,0,1")
    with pytest.raises(LogError, match="ACC, MAG: pass `prefix`"):
        read(text)
    assert read(text, prefix="MAG")[0] == ROWS


def test_an_ambiguous_comma_is_asked_about(read):
    text = "1,234;2,345\n" * 5
    with pytest.raises(LogError, match="`decimal="):
        read(text, "plane")
    assert read(text, "plane", decimal=",")[0][0] == [1.234, 2.345]
    assert read(text, "plane", decimal=".")[0][0] == [1234, 2345]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (lines("{0},{1},{2},{0},{1},{2}"), {}, "`columns` x,y,z"),
        ("time,x,y\n" + lines("{n},{},{}"), {}, r"2  x  \(16.83"),
        ("gx,gy,gz\n" + lines("{},{},{}"), {"role": "mag"}, "`columns`"),
        (lines("{},{},{}"), {"columns": "0,1,2"}, "counted from 1"),
        (lines("{},{},{}"), {"columns": "1,1,2"}, "different column"),
        ("m,n\n2 kg,1\n500 g,2\n", {"columns": "m,n"}, "it has '2 kg'"),
        ("m,n\n" + "500 g,2\n" * 9 + "1 lb,3\n", {"columns": "m,n"}, "it has '500 g'"),
        ("", {}, "empty"),
        ("no\nnumbers\n", {}, "no lines of numbers"),
        (bytes(range(256)) * 50, {}, "binary"),
        (lines("{},{},{}").encode("utf-16-le"), {}, "UTF-16"),
        (lines("{},{},{}") + "7" * 1_300_000, {}, "over 1 MB"),
        ('{"x": [1, 2, 3]}', {}, "JSON"),
        (("1.5," * 20_000 + "\n") * 50, {}, "over 2,000 columns"),
    ],
    ids=range(14),
)
def test_a_refusal_names_its_cause(read, text, options, message):
    with pytest.raises(LogError, match=message):
        read(text, **options)


def test_read_log_warns_of_what_it_skipped(tmp_path):
    (tmp_path / "log").write_text(lines("{},{},{}") + "oops\n")
    with pytest.warns(UserWarning, match="oops"):
        assert read_log(tmp_path / "log").tolist() == ROWS


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    count=st.sampled_from([12, 300, 2500]),
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "   ", "|"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    style=st.sampled_from([".0f", ".2f", ".6e", "+.4f"]),
    flags=st.tuples(*[st.booleans()] * 4),
    strays=st.lists(
        st.tuples(
            st.integers(5, 10), st.sampled_from(["", "error 5", "12", "# note", "1 2 3 4 5"])
        ),
        max_size=2,
    ),
)
def test_any_mix_of_quirks_reads_back(
    tmp_path_factory, seed, count, separator, ending, style, flags, strays
):
    comma, header, title, mark = flags
    cells = [
        [format(value, style) for value in row]
        for row in np.random.default_rng(seed).normal(0, 300, (count, 3))
    ]
    text = [
        separator.join(
            cell.replace(".", ",") if comma and "," not in separator else cell for cell in row
        )
        for row in cells
    ]
    for place, stray in strays:
        text.insert(place * count // 12, stray)
    text = ["My sensor, run 2"] * title + [separator.join("xyz")] * header + text
    path = tmp_path_factory.mktemp("logs") / "log"
    path.write_bytes(("\ufeff" * mark + ending.join(text) + ending).encode())
    with open_log(path, role="space") as log:
        assert log.read().tolist() == [[float(cell) for cell in row] for row in cells]
    assert log.skipped_lines == title + sum(bool(stray) for _, stray in strays)


@settings(max_examples=300)
@given(text=st.text('0123456789.,;\t \n"-e:xRaw=\0', max_size=200))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("logs") / "log"
    path.write_text((text + "\n") * 20)
    try:
        with open_log(path) as log:
            rows = log.read()
        assert np.isfinite(rows).all() and len(rows) == log.rows
    except LogError as problem:
        assert str(problem)


def test_two_sensors_on_alternate_lines_need_a_prefix(command):
    for first, second in (("0x6A", "0x6B"), ("1", "2")):
        pairs = [f"GYR,{first},{x},2,3\nGYR,{second},-5,{x},7\n" for x in range(30)]
        Path("two.txt").write_text("".join(pairs))
        assert read_log("two.txt", role="gyro", prefix=f"GYR,{second}")[4].tolist() == [-5, 4, 7]
        with pytest.raises(LogError):
            read_log("two.txt", role="gyro")


def test_json_lines_and_a_time_named_by_its_unit_are_read_and_ros_echo_is_named(command):
    records = [{"tag": "a b", "mag": {"z": z, "y": y, "x": x}} for x, y, z in samples.ROWS.tolist()]
    Path("log.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records) + '{"tag')
    assert_allclose(read_log("log.jsonl", role="mag"), samples.ROWS)
    timed = written(np.c_[50 * np.arange(200), resting(1, 200)], header="now[ms],gx,gy,gz")
    assert "20 Hz" in command("gyro", timed).stderr
    Path("echo.txt").write_text("magnetic_field:\n  x: 1.0\n  y: 2.0\n  z: 3.0\n---\n" * 9)
    assert "ROS echo" in command("fit", "sphere", "echo.txt", status=2).stderr
