"""The command line, as a user meets it."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose

import calib
from calib.host import simulate
from calib.host.files import writing

TUMBLE = ROOT / "docs/tumble.csv"


def table(name, rows, header=""):
    np.savetxt(name, rows, delimiter=",", header=header, comments="", fmt="%.10g")
    return name


def test_the_example_is_what_the_simulator_writes_and_fits_its_truth(command):
    made = np.loadtxt(command("simulate", "tumble").stdout.splitlines()[2:], delimiter=",")
    assert_allclose(np.loadtxt(TUMBLE, delimiter=",", skiprows=2), made, rtol=1e-6)
    done = command("fit", "ellipsoid", TUMBLE, "--json")
    assert_allclose(json.loads(done.stdout)["center"], simulate.tumble().truth["center"], atol=0.3)
    assert "Read 420 rows of x, y, z" in done.stderr
    assert "center       -54.9" in command("fit", "ellipsoid", TUMBLE).stdout


def test_standard_input_gives_what_the_file_gives(command):
    arguments = [sys.executable, "-m", "calib", "fit", "sphere", "-", "--json"]
    piped = subprocess.run(arguments, input=TUMBLE.read_bytes(), capture_output=True, check=True)
    assert piped.stdout.decode() == command("fit", "sphere", TUMBLE, "--json").stdout


def test_a_refusal_exits_3_and_still_draws_and_keeps_the_sums(command):
    table("still.csv", np.random.default_rng(0).normal(5, 0.1, (200, 3)))
    done = command(
        "fit",
        "sphere",
        "still.csv",
        "--json",
        "--plot",
        "a.png",
        "--save",
        "a.json",
        "--state",
        "a.cal",
        status=3,
    )
    assert json.loads(done.stdout)["reason"] == "still"
    assert "Refused (still)" in done.stderr
    assert sorted(path.name for path in Path().glob("a.*")) == ["a.cal", "a.png"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("fit", "cube", TUMBLE),
        ("fit", "line", "missing.csv"),
        ("fit", "line", TUMBLE),
        ("fit", "polynomial", TUMBLE, "--columns", "x,y"),
        ("fit", "ellipsoid", TUMBLE, "--radius", "3"),
        ("fit", "ellipsoid", TUMBLE, "--method", "pratt"),
        ("fit", "sphere", TUMBLE, "--radius", "nan"),
        ("fit", "sphere", TUMBLE, "--radius", "9:2"),
        ("fit", "sphere", TUMBLE, "--plot", "a.gif"),
        ("fit", "sphere", TUMBLE, "--save", "no/folder.json"),
        ("fit", "sphere", TUMBLE, "--save", "a", "--state", "a"),
        ("accel", TUMBLE),
        ("merge", TUMBLE),
        ("apply", TUMBLE, TUMBLE),
        ("live", "no-such-port"),
    ],
    ids=range(15),
)
def test_a_wrong_call_exits_2_and_writes_nothing(command, arguments):
    assert command(*arguments, status=2).stdout == ""
    assert not list(Path().iterdir())


def test_an_output_never_replaces_the_input(command):
    Path("log.csv").write_bytes(TUMBLE.read_bytes())
    Path("link.csv").symlink_to("log.csv")
    command("fit", "sphere", "log.csv", "--save", "cal.json")
    command("fit", "sphere", "log.csv", "--save", "link.csv", status=2)
    command("apply", "cal.json", "log.csv", "-o", "./log.csv", status=2)
    assert Path("log.csv").read_bytes() == TUMBLE.read_bytes()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(str(tmp_path / "out")) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_radius_or_a_range_of_them(command):
    table("arc.csv", 20 * simulate.arc(np.random.default_rng(0), 300, 90, 0.05))
    assert_allclose(
        json.loads(command("fit", "circle", "arc.csv", "--radius", 20, "--json").stdout)["center"],
        0,
        atol=0.4,
    )
    belief = json.loads(command("fit", "circle", "arc.csv", "--radius", "2:30", "--json").stdout)
    assert belief["radius"]["quantiles"]["0.05"] < 20 < belief["radius"]["quantiles"]["0.95"]
    assert (
        "bends the other way"
        in command("fit", "circle", "arc.csv", "--radius", "2:30", "--noise", 1).stdout
    )


def test_a_line_keeps_its_wild_row_and_points_it_out(command):
    rows = np.column_stack(
        [np.arange(30), np.arange(30) + np.random.default_rng(0).normal(0, 0.1, 30)]
    )
    rows[11, 1] += 9
    result = json.loads(command("fit", "line", table("line.csv", rows), "--json").stdout)
    assert_allclose([result["slope"], result["intercept"]], np.polyfit(*rows.T, 1))
    assert result["suspect_rows"] == [12]


def test_an_unknown_error_is_null(command):
    done = command(
        "fit", "line", table("two.csv", [(0, 1), (1, 3)]), "--json", "--save", "two.json"
    )
    assert json.loads(done.stdout)["slope_error"] is None
    assert calib.load("two.json").slope_error == np.inf


def test_outliers_go_but_a_long_rest_does_not_make_movement_wild(command):
    rng, rows = np.random.default_rng(0), simulate.tumble().rows
    rows = np.vstack([rows[0] + rng.normal(0, 0.5, (4000, 3)), rows, rng.normal(0, 3000, (12, 3))])
    result = json.loads(command("fit", "ellipsoid", table("log.csv", rows), "--json").stdout)
    assert result["outliers"] == 12
    assert_allclose(result["center"], simulate.tumble().truth["center"], atol=0.4)
    command("fit", "ellipsoid", "log.csv", "--keep-outliers", status=3)


def test_merged_runs_equal_one_run(command):
    for index, part in enumerate(np.array_split(simulate.tumble().rows, 3)):
        command("fit", "ellipsoid", table("part.csv", part), "--state", f"{index}.cal")
    merged = json.loads(command("merge", "0.cal", "1.cal", "2.cal", "--json").stdout)
    assert_allclose(
        merged["center"],
        json.loads(command("fit", "ellipsoid", TUMBLE, "--json").stdout)["center"],
        atol=1e-5,
    )
    command("fit", "sphere", TUMBLE, "--state", "other.cal")
    assert (
        "other.cal: only fits of one kind"
        in command("merge", "0.cal", "other.cal", status=2).stderr
    )


@pytest.mark.parametrize(
    ("kind", "minutes", "key", "truth", "tolerance"),
    [
        ("mag", 30, "center", "wrist", 0.5),
        ("accel", 120, "center", "wear", 0.005),
        ("gyro", 4, "bias", "warm_up", 0.1),
    ],
)
def test_a_simulated_sensor_replays_to_its_truth(command, kind, minutes, key, truth, tolerance):
    command("simulate", kind, "--minutes", minutes, "-o", "log.csv")
    result = json.loads(
        command(kind, "log.csv", "--json", "--plot", "a.svg", "--save", "a.json").stdout
    )
    assert_allclose(result[key], getattr(simulate, truth)(0, minutes).truth[key], atol=tolerance)
    assert "<svg" in Path("a.svg").read_text()
    assert command(kind, "log.csv", "--state", "a.cal").stdout.startswith("Calibrated: the ")
    assert (
        command("apply", "a.json", "log.csv").stdout == command("apply", "a.cal", "log.csv").stdout
    )


def test_drift_is_learnt_and_applied(command):
    command("simulate", "drift", "-o", "walk.csv")
    assert (
        "x            0.79"
        in command("drift", "walk.csv", "--save", "a.json", "--plot", "a.pdf").stdout
    )
    _, corrected, reference = np.loadtxt(
        command("apply", "a.json", "walk.csv").stdout.splitlines()[1:], delimiter=","
    ).T
    assert np.median(np.abs(corrected - reference)) < 0.05
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "arguments",
    [
        ("line", "--columns", "1,2", "--no-check"),
        ("polynomial", "--degree", 2, "--columns", "1,2", "--no-check"),
        ("regression", "--columns", "1,2,3"),
        ("ellipse", "--columns", "1,2", "--no-check"),
        ("ellipsoid",),
        ("sphere", "--radius", "30:60"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_every_fit_is_drawn_whatever_its_columns_are_called(command, arguments):
    table("log.csv", simulate.tumble().rows, r"$\bad{$,<b>,c")
    command("fit", arguments[0], "log.csv", *arguments[1:], "--plot", "a.png")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_apply_corrects_the_readings_and_keeps_the_rest_as_text(command):
    rows = simulate.tumble().rows
    body = "".join(f"1700000000123456{n:03};{z};{y};{x};=1+1\n" for n, (x, y, z) in enumerate(rows))
    Path("log.csv").write_text("time;z;y;x;@note\n" + body.replace(".", ","))
    command("fit", "ellipsoid", "log.csv", "--save", "a.json")
    command("apply", "a.json", "log.csv", "-o", "out.csv")
    header, *written = csv.reader(Path("out.csv").read_text().splitlines())
    assert (header, written[7][0], written[7][4]) == (
        ["time", "z", "y", "x", "'@note"],
        "1700000000123456007",
        "'=1+1",
    )
    result = calib.load("a.json")
    assert_allclose(
        np.array(written)[:, 3:0:-1].astype(float),
        [result.correct(*row) for row in rows],
        atol=1e-8,
    )


def test_apply_adds_a_curves_prediction(command):
    command(
        "fit",
        "polynomial",
        table("log.csv", [(x, x * x) for x in range(5)], "x,y"),
        "--degree",
        2,
        "--save",
        "a.json",
    )
    assert command("apply", "a.json", "log.csv").stdout.splitlines()[::4] == [
        "x,y,predicted",
        "3,9,9.0",
    ]
