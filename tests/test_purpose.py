"""A calibration knows what it is for: in `apply`, `check`, the exports and the Python calls."""

import hashlib
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from numpy.testing import assert_allclose

import calib
from calib import testing
from calib.host import rewriting, simulate
from calib.host.calibrate import calibrate
from calib.host.check import check

TUMBLE = simulate.tumble().rows


def write(name, rows, header):
    np.savetxt(name, rows, fmt="%.7g", delimiter=",", header=header, comments="", encoding="utf-8")


def frame(done):
    return pandas.read_csv(io.StringIO(done.stdout))


@pytest.fixture
def compass(command):
    """A log of two sensors, and the calibration of its magnetometer."""
    write("log.csv", np.hstack([TUMBLE / 60, TUMBLE]), "ax,ay,az,mx (uT),my (uT),mz (uT)")
    command("fit", "ellipsoid", "log.csv", "--columns", "mx,my,mz", "--save", "mag.json")


def test_the_file_records_its_source_and_still_loads(compass):
    source = json.loads(Path("mag.json").read_text())["source"]
    assert source["sha256"] == hashlib.sha256(Path("log.csv").read_bytes()).hexdigest()
    assert (source["sensor"], source["file"], source["units"]) == ("mag", "log.csv", ["uT"] * 3)
    assert_allclose([source["low"], source["high"]], [TUMBLE.min(0), TUMBLE.max(0)], atol=1)
    assert calib.load("mag.json").model == "ellipsoid"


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


def test_exports_carry_the_source_as_text_that_cannot_escape(command):
    name = "a*"
    write("coding: utf-7\n#error.csv", TUMBLE, f"x {name}/ boom ??/,y \\,z /*")
    command(
        "fit", "ellipsoid", "coding: utf-7\n#error.csv", "--columns", "1,2,3", "--save", "a.json"
    )
    module, scope = command("export", "a.json", "--to", "micropython", "--size", 2).stdout, {}
    exec(module.encode(), scope)
    assert "SHA-256: " in module and "boom" in module
    assert np.linalg.norm(scope["correct"](*TUMBLE[0])) == pytest.approx(2, abs=0.05)
    command("export", "a.json", "--to", "c", "-o", "a.h")
    assert "boom" in Path("a.h").read_text()
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", "a.h"], check=True)


def test_check_passes_a_later_log_and_fails_a_moved_offset(compass, command):
    rng, truth = np.random.default_rng(4), calib.load("mag.json")
    later = (
        truth.radius * simulate.cap(rng, 900, 180, 0.005) @ np.linalg.inv(truth.matrix)
        + truth.center
    )
    write("same.csv", later, "mx,my,mz")
    assert "holds" in command("check", "mag.json", "same.csv").stdout
    later[450:] += [6, -4, 3]
    write("moved.csv", later, "mx,my,mz")
    assert "not 50% to 100%" in command("check", "mag.json", "moved.csv", status=1).stdout
    command("check", "mag.json", "moved.csv", "--tolerance", 9)
    assert not check(truth, later)
    write("other.csv", later, "gx,gy,gz")
    command("check", "mag.json", "other.csv", status=2)


@pytest.mark.parametrize(("kind", "change"), [("accel", 0.03), ("gyro", 0.5), ("drift", 0.5)])
def test_a_replay_reports_its_error_and_check_sees_a_change(command, kind, change):
    command("simulate", kind, "-o", "log.csv", "--minutes", 200 if kind == "accel" else 15)
    error = json.loads(command(kind, "log.csv", "--json", "--save", "a.json").stdout)["error"]
    assert error["holds"] and error["median_after"] < error["median_before"] / 10
    command("check", "a.json", "log.csv")
    table = pandas.read_csv("log.csv", skiprows=1)
    table["measured" if kind == "drift" else "x"] += change
    table.to_csv("changed.csv", index=False)
    command("check", "a.json", "changed.csv", status=1)


def test_check_refuses_a_log_with_no_rest(command):
    result = calibrate("gyro", simulate.warm_up(minutes=1).rows[:, 1:4], rate=50).result
    with pytest.raises(calib.FitError, match="nothing to judge"):
        check(result, TUMBLE)


def test_a_replay_says_when_its_result_fits_only_part():
    outcome = calibrate("mag", simulate.wrist(minutes=30).columns("x", "y", "z"))
    assert "only part of the log" in outcome.report()
    assert outcome.facts["error"]["off"] == [(0, 0.5)]


def test_the_call_gives_what_the_command_does_from_a_path_a_frame_or_an_array(command):
    rows = TUMBLE.copy()
    rows[::50] *= 4
    write("log.csv", rows, "x,y,z")
    outcome = calibrate("ellipsoid", Path("log.csv"))
    assert outcome.report() == command("fit", "ellipsoid", "log.csv", "--save", "a.json").stdout
    assert outcome.to_json() == command("fit", "ellipsoid", "log.csv", "--json").stdout
    assert outcome.calibration() == Path("a.json").read_text()
    assert outcome.facts["outliers"] == 9
    for log in (pandas.read_csv("log.csv")[["z", "x", "y"]], rows):
        testing.calibrated("ellipsoid", log).assert_matches(outcome.result, 1e-5)
    refused = calibrate("ellipsoid", rows[:5])
    refused.plot("refused.png")
    assert (refused.result, refused.reason) == (None, "too_few")
    for mistake in ({"degree": 2}, {"rate": 5}):
        with pytest.raises(ValueError, match="go"):
            calibrate("ellipsoid", rows, **mistake)


@pytest.mark.parametrize(
    ("model", "option"), [("drift", "degree"), ("sphere", "half_life"), ("sphere", "radius")]
)
def test_an_option_of_zero_is_not_taken_for_the_default(model, option):
    with pytest.raises(ValueError, match=option):
        calibrate(model, TUMBLE, **{option: 0})


def test_a_flag_of_zero_is_off():
    assert calibrate("ellipsoid", TUMBLE[:5], no_check=0, planar=0).reason == "too_few"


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


def thermal(warmth):
    return np.outer(warmth - 25, [4e-4, -6e-4, 2e-4]) + np.outer((warmth - 25) ** 2, [0, 0, 1e-5])


def test_a_sweep_gives_a_thermal_correction_that_poses_then_complete(command):
    rng, warmth = np.random.default_rng(5), np.linspace(-10, 60, 6000)
    offset = np.array([0.03, -0.02, 0.05])
    rows = [0, 0, 1] + offset + thermal(warmth) + rng.normal(0, 0.003, (6000, 3))
    write("sweep.csv", np.column_stack([rows, warmth]), "ax,ay,az,temp")
    assert "sweep" in command("accel", "sweep.csv", "--save", "a.json", "--plot", "a.png").stdout
    sweep, scope = calib.load("a.json"), {}
    clean = np.column_stack([offset + thermal(warmth), warmth])
    assert_allclose(sweep.correct(clean), np.tile(offset, (6000, 1)), atol=5e-4)
    exec(command("export", "a.json", "--to", "micropython").stdout, scope)
    assert_allclose(scope["correct"](*clean[9]), sweep.correct(*clean[9]))
    poses = (
        np.repeat(simulate.cap(rng, 20, 180, 0), 40, axis=0) + offset + thermal(np.full(800, 50))
    )
    write("poses.csv", np.column_stack([rng.normal(poses, 0.002), np.full(800, 50)]), "x,y,z,temp")
    command("accel", "poses.csv", "--rate", 10, "--start", "a.json", "--save", "b.json")
    assert_allclose(calib.load("b.json").correct(clean), 0, atol=1.5e-3)
    rows[3000:, 0] += 0.04
    assert calibrate("accel", np.column_stack([rows, warmth])).reason == "misfit"


def test_a_long_warm_rest_after_many_poses_is_no_mere_sweep():
    rng, offset = np.random.default_rng(6), np.array([0.03, -0.02, 0.05])
    poses = np.repeat(simulate.cap(rng, 20, 180, 0), 30, axis=0)
    forces = np.vstack([poses, np.tile([0, 0, 1], (30000, 1))])
    rows = np.column_stack([rng.normal(forces + offset, 0.002), np.linspace(20, 35, len(forces))])
    assert_allclose(calibrate("accel", rows, rate=10).result.center, offset, atol=0.003)
    assert calibrate("accel", rows[600:], rate=10).result.center == (0, 0, 0)


def test_a_recorded_sweep_loses_most_of_its_change(logs):
    error = calibrate("accel", logs / "thermal/imu_temperature_sweep.csv").facts["error"]
    assert error["after"] < error["before"] / 4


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


def test_adafruits_file_takes_an_accelerometers_ellipsoid_for_no_magnetometers(command):
    write("log.csv", TUMBLE, "ax,ay,az")
    command("fit", "ellipsoid", "log.csv", "--save", "a.json")
    assert "--unit (g, m/s2)" in command("export", "a.json", "--to", "adafruit", status=2).stderr
