"""`calib apply`, and its Python call."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from numpy.testing import assert_allclose
from samples import ROWS, TUMBLE, fitted, frame, write

import calib
from calib.host import rewriting
from calib.host.calibrate import calibrate


def test_apply_finds_its_columns_scales_and_counts_rows_outside(compass, command):
    rows = np.hstack([TUMBLE[:, ::-1], TUMBLE])
    rows[:4, 0] = 900
    for header in ("mz,my,mx,ax,ay,az", "mag_z,mag_y,mag_x,gx,gy,gz"):
        write("later.csv", rows, header)
        done = command("apply", "mag.json", "later.csv", "--size", 1)
        assert "4 rows lay outside" in done.stderr
        table = frame(done).to_numpy()
        assert np.median(np.linalg.norm(table[:, :3], axis=1)) == pytest.approx(1, abs=0.002)
        assert_allclose(table[:, 3:], TUMBLE, rtol=1e-6)


def test_a_load_cells_readings_become_weights(command):
    grams = np.arange(0, 1001, 100.0)
    write(
        "cell.csv",
        np.column_stack([grams, 8000 + 420 * grams + 9 * np.sin(grams)]),
        "grams,reading",
    )
    command("fit", "line", "cell.csv", "--save", "cell.json")
    write("later.csv", [[1, 113000], [2, 900000]], "time,reading")
    done = command("apply", "cell.json", "later.csv", "--invert")
    assert frame(done)["inverted"][0] == pytest.approx(
        250, abs=3 * frame(done)["inverted_error"][0]
    )
    assert "1 row lay outside" in done.stderr


@pytest.mark.parametrize(
    ("separator", "decimal"), [(",", "."), (";", ","), ("  ", "."), (", ", ".")]
)
def test_a_long_log_with_odd_lines_is_rewritten_row_for_row(command, separator, decimal):
    cells = [
        [str(10**18 + n), *(f"{v:.3f}" for v in row), "ok"]
        for n, row in enumerate(np.tile(TUMBLE, (30, 1)))
    ]
    cells[3000][4], cells[5000][1], cells[7000][1:4] = "=1+1", "nan", ["0"] * 3
    cells[9000], cells[9500][4], cells[11000][2] = ["reset"], "Total", "1.2x"
    cells[12000].append("7")
    lines = [
        separator.join(row).replace(".", decimal) for row in [["time", *"xyz", "note"], *cells]
    ]
    Path("log.csv").write_text("\n".join(lines))
    result = calibrate("ellipsoid", TUMBLE).result
    notes = rewriting.apply(result, "log.csv", "out.csv")
    table = pandas.read_csv("out.csv")
    assert (len(table), table["note"][3000], table["time"][1]) == (12596, "'=1+1", 10**18 + 1)
    rows = np.tile(TUMBLE, (30, 1)).round(3)[table["time"] - 10**18]
    expected = np.where(
        np.isin(np.arange(12596), (5000, 7000))[:, None], np.nan, result.correct(rows)
    )
    assert_allclose(table[list("xyz")], expected, rtol=1e-10)
    assert sum(note.startswith("Skipped 1 line") for note in notes) == 4


def test_an_output_never_replaces_an_input_in_python_either(compass):
    before = [Path(name).read_bytes() for name in ("mag.json", "log.csv")]
    outcome = calibrate("ellipsoid", "log.csv", "mx,my,mz")
    Path("cal.txt").write_bytes(before[0])
    for action in (
        lambda: rewriting.apply("cal.txt", "log.csv", "cal.txt"),
        lambda: outcome.save("log.csv"),
    ):
        with pytest.raises(ValueError, match="also an input"):
            action()
    with pytest.raises(ValueError, match=r"end it in \.csv"):
        rewriting.apply("mag.json", "log.csv", "out.parquet")
    assert [Path(name).read_bytes() for name in ("cal.txt", "log.csv")] == before


def test_a_typed_table_is_rewritten_with_its_text_kept_as_text(compass, command):
    table = polars.DataFrame(TUMBLE, ["mx", "my", "mz"]).with_columns(note=polars.lit("=1+1"))
    table.write_parquet("a.parquet")
    table.write_ndjson("a.jsonl")
    for name in ("a.parquet", "a.jsonl"):
        out = frame(command("apply", "mag.json", name))
        assert_allclose(out.iloc[:, :3], calib.load("mag.json").correct(TUMBLE), rtol=1e-9)
        assert set(out.note) == {"'=1+1"}


def test_apply_keeps_every_row_and_leaves_no_reading_blank(command):
    fitted(command, ROWS, "--save", "mag.json")
    lines = ["t,x,y,z", "1,10,20,30", "2,,20,30", "3,nan,1,1", "4,0,0,0", "5,,,", "6,10,20,30", ""]
    Path("gaps.csv").write_text("\n".join(lines))
    out = command("apply", "mag.json", "gaps.csv").stdout.splitlines()
    assert out[2:6] == ["2,,,", "3,,,", "4,,,", "5,,,"]
    assert out[1][1:] == out[6][1:] != lines[1][1:]


def test_output_is_utf8_whatever_the_locale(command):
    fitted(command, ROWS, "--save", "mag.json")
    Path("unit.csv").write_text("x (μT),y (μT),z (μT)\n1,2,3\n4,5,6\n", encoding="utf-8")
    done = subprocess.check_output(
        [sys.executable, "-m", "calib", "apply", "mag.json", "unit.csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.decode().startswith("x (μT)")
