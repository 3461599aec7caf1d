"""Each export, applied as its consumer applies it."""

import json
import re
import subprocess
from pathlib import Path

import imufusion
import numpy as np
import pytest
from conftest import ROOT
from kit import fed
from numpy.testing import assert_allclose
from samples import CENTER, ROWS, TUMBLE, compiled, resting, write, written

import calib
from calib.state.calibration import to_json

FIXTURES = ROOT / "tests/fixtures/format1"
TIME = 1_700_000_000


def calibrations():
    """Each kind of result, with arguments for its correction."""
    accel = calib.load(FIXTURES / "accel.json")
    accel.temperature_slope, accel.temperatures = (0.001, -0.002, 0.003), (10, 20, 30)
    clock = fed(calib.LineFit(), [(TIME + n, 5 + n / 4 + n % 2) for n in range(50)]).solve()
    plane = fed(calib.RegressionFit(2), [(n, n * n % 7, 3 * n + n % 2) for n in range(50)]).solve()
    drift = calib.DriftCorrector(degree=2)
    for step in range(30):
        drift.learn(step / 10, step * step / 50, 0)
    return {
        "ellipsoid": (tumbled(), (44.5, -14, 13.25)),
        "ellipse": (calib.load(FIXTURES / "ellipse.json"), (3.5, -4)),
        "accel": (accel, (0.5, 0.2, -0.9, 55)),
        "gyro": (calib.load(FIXTURES / "gyro.json"), (1, 2, 3, 27.5)),
        "clock": (clock, (TIME + 7,)),
        "polynomial": (calib.load(FIXTURES / "polynomial.json"), (7.5,)),
        "regression": (plane, (2, 5)),
        "drift": (drift.result, (9, 70)),
    }


def tumbled():
    return fed(
        calib.EllipsoidFit(), np.loadtxt(ROOT / "docs/tumble.csv", delimiter=",", skiprows=2)
    ).solve()


@pytest.fixture(params=calibrations())
def case(request, command):
    """Writes cal.json, and gives the arguments and what the library makes of them."""
    result, arguments = calibrations()[request.param]
    Path("cal.json").write_text(to_json(result))
    expected = (
        result.correct(*arguments)
        if hasattr(result, "correct")
        else result.predict(arguments if len(arguments) > 1 else arguments[0])
    )
    return arguments, np.atleast_1d(expected)


def test_the_module_and_the_json_run_on_micropython(command, micropython, case, tmp_path):
    arguments, expected = case
    command("export", "cal.json", "--to", "micropython", "-o", "exported.py")
    printed = micropython(
        "-c",
        f"import exported, json; print(json.dumps(exported.correct(*{arguments})))",
        path=[tmp_path],
    )
    assert_allclose(json.loads(printed), expected, rtol=1e-12)
    script = f"""
import calib, json

result, values = calib.load('{tmp_path}/cal.json'), {arguments}
correct = getattr(result, 'correct', lambda *xs: result.predict(xs if xs[1:] else xs[0]))
print(json.dumps(correct(*values)))
"""
    assert_allclose(json.loads(micropython("-c", script)), expected, rtol=1e-12)


def test_the_header_compiles_and_corrects(command, case):
    arguments, expected = case
    command("export", "cal.json", "--to", "c", "--name", "wrist", "-o", "cal.h")
    listed = ", ".join(
        f"{value}f" if isinstance(value, float) else str(value) for value in arguments
    )
    call = (
        f"wrist_correct({listed}, out);"
        if len(expected) > 1
        else f"out[0] = wrist_correct({listed});"
    )
    printed = compiled(
        f'float out[3]; {call} for (int i = 0; i < {len(expected)}; i++) printf("%.9g ", out[i]);'
    )
    assert_allclose(printed, expected, rtol=1e-5)


def test_the_headers_constants_are_fusions(command):
    result, raw = tumbled(), np.array([44.5, -14, 13.25])
    calib.save("cal", result)
    command("export", "cal", "--to", "c", "-o", "cal.h")
    printed = compiled(
        "for (int i = 0; i < 12; i++) "
        'printf("%.9g ", i < 9 ? CALIB_MATRIX[i] : CALIB_OFFSET[i - 9]);'
    )
    assert_allclose(
        imufusion.model_magnetic(raw, printed[:9].reshape(3, 3), printed[9:]),
        result.correct(*raw),
        rtol=1e-5,
    )
    command("export", "cal", "--to", "c", "--name", "x(); //", status=2)


def test_adafruits_json_is_in_microtesla(command):
    result, raw = tumbled(), np.array([44.5, -14, 13.25])
    counts = fed(
        calib.EllipsoidFit(), np.loadtxt(ROOT / "docs/tumble.csv", delimiter=",", skiprows=2) / 0.15
    )
    calib.save("counts", counts)
    assert "--scale" in command("export", "counts", "--to", "adafruit", status=2).stderr
    text = command("export", "counts", "--to", "adafruit", "--scale", 0.15).stdout
    settings = json.loads(text)
    assert list(settings) == [
        "mag_hardiron",
        "mag_softiron",
        "mag_field",
        "gyro_zerorate",
        "accel_zerog",
    ]
    assert len(text) < 512
    assert_allclose(
        np.reshape(settings["mag_softiron"], (3, 3)) @ (raw - settings["mag_hardiron"]),
        result.correct(*raw),
        rtol=1e-5,
    )


def test_adafruits_inertial_offsets_are_in_si_units(command):
    for name, unit, key, expected in (
        ("accel", "g", "accel_zerog", np.array([0.04, -0.02, 0.06]) * 9.80665),
        ("gyro", "deg/s", "gyro_zerorate", np.radians([5, -2, 1.9])),
    ):
        command("export", FIXTURES / f"{name}.json", "--to", "adafruit", status=2)
        done = command("export", FIXTURES / f"{name}.json", "--to", "adafruit", "--unit", unit)
        assert_allclose(json.loads(done.stdout)[key], expected, atol=0.005)
        assert "only the offsets" in done.stderr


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


def test_adafruits_file_takes_an_accelerometers_ellipsoid_for_no_magnetometers(command):
    write("log.csv", TUMBLE, "ax,ay,az")
    command("fit", "ellipsoid", "log.csv", "--save", "a.json")
    assert "--unit (g, m/s2)" in command("export", "a.json", "--to", "adafruit", status=2).stderr


def test_motioncals_counts_are_exported_at_their_own_scale(command):
    rates = np.round(resting(np.array([2, -1, 0.5]), 400) * 16)
    fields = np.round(10 * ROWS[:400])
    lines = [f"Raw:0,0,8192,{','.join(f'{v:.0f}' for v in row)}\n" for row in np.c_[rates, fields]]
    Path("raw.txt").write_text("".join(lines))
    command("gyro", "raw.txt", "--rate", 50, "--save", "gyro.json")
    command("mag", "raw.txt", "--save", "mag.json")
    gyro = json.loads(command("export", "gyro.json", "--to", "adafruit", "--unit", "deg/s").stdout)
    assert_allclose(gyro["gyro_zerorate"], np.radians([2, -1, 0.5]), atol=0.002)
    mag = json.loads(command("export", "mag.json", "--to", "adafruit").stdout)
    assert_allclose(mag["mag_hardiron"], CENTER, atol=0.5)


def test_a_c_export_takes_a_timestamp_where_double_is_32_bits(command):
    seconds = np.arange(100)
    log = written(np.column_stack([1_790_000_000 + seconds, seconds * 0.03]), header="x,y")
    command("fit", "line", log, "--save", "line.json")
    header = command("export", "line.json", "--to", "c").stdout
    assert not re.search(r"\bdouble\b", header)
    Path("cal.h").write_text(header)
    calls = ["1790000010UL", "1790000110L", "1790000010.5"]
    printed = compiled("".join(f'printf("%f ", calib_correct({x}));' for x in calls))
    assert_allclose(printed, [0.3, 3.3, 0.315], atol=1e-5)
    once = "unsigned long long t = 1789999990; float y = calib_correct(t++);"
    printed = compiled(once + 'printf("%f %d", y, (int)(t - 1789999990));')
    assert_allclose(printed, [-0.3, 1], atol=1e-5)
