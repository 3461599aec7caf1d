"""The rules that keep the code readable: its layers, its named numbers and its public face."""

import ast
import graphlib
import inspect
import subprocess
import sys

import pytest
from build_mpy import core_files
from conftest import ROOT

import calib
from calib.counts import kernel

# Each layer may import itself and those before it.
LAYERS = [
    "", "base", "text", "state", "numerics", "fading", "accumulator", "calibrator", "polynomial",
    "curve_result", "deming", "line", "curves", "shapes", "counts", "drift", "sensors", "imu",
    "reference", "host", "testing", "__main__",
]  # fmt: skip
# `extend` and a result's formulas hand a NumPy array to their NumPy twins; and on a host,
# `save` writes its file as the commands do. A result prints through `text`.
UPWARDS = {
    ("calib.base", "calib.text"),
    ("calib.base", "calib.host.arrays.dispatch"),
    ("calib.curves.table", "calib.host.arrays.dispatch"),
    ("calib.calibrator", "calib.host.arrays.windows"),
    ("calib.state", "calib.host.files"),
    ("calib.imu.calibrator", "calib.host.arrays.dispatch"),
    ("calib.accumulator", "calib.host.arrays.sums"),
    ("calib.curves.logarithmic", "calib.host.arrays.dispatch"),
}
BOARD_MODULES = {
    "array", "binascii", "collections", "gc", "io", "json", "math", "micropython", "os", "struct",
    "sys",
}  # fmt: skip
ON_HOST = {"batch", "calibrate", "check", "read_log", "reference"}
FORMULA_FLOATS = {0.0, 0.5, 1.0}


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


TREES = {
    module_name(path): ast.parse(path.read_text(encoding="utf-8"))
    for path in (ROOT / "calib").rglob("*.py")
}
CORE = [module_name(ROOT / name) for name in core_files()]


def imports(node, typing=True):
    """Every module that is imported, at any depth and in any way."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            whole = f"{node.module}.{alias.name}"
            yield whole if whole in TREES else node.module
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "__import__":
        if isinstance(node.args[0], ast.Constant):
            yield node.args[0].value
    elif typing or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, typing)


def test_the_search_for_imports_finds_every_form():
    source = "import a, b.c\ndef f():\n from d import e\n __import__('g').h()\n"
    assert list(imports(ast.parse(source))) == ["a", "b.c", "d", "g"]


def test_there_is_no_import_cycle():
    """But for the few imports that point up, which the next test names."""
    graph = {
        name: {other for other in imports(tree) if other in TREES and (name, other) not in UPWARDS}
        for name, tree in TREES.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def test_imports_point_down_the_layers():
    def layer(name):  # The package itself imports nothing until it is asked.
        return LAYERS.index(name.partition(".")[2].split(".")[0])

    upwards = {
        (name, other)
        for name, tree in TREES.items()
        for other in imports(tree)
        if other in TREES and layer(other) > layer(name)
    }
    assert upwards == UPWARDS


def test_the_core_has_no_dependencies():
    for name in CORE:
        outside = {other for other in imports(TREES[name], typing=False) if other not in TREES}
        assert outside <= BOARD_MODULES, name


def test_the_reference_shares_no_arithmetic_with_the_core():
    arithmetic = ("calib.num", "calib.accumulator", "calib.counts", "calib.fading")
    arithmetic += ("calib.curves.sums", "calib.curves.factor", "calib.shapes.sums")
    arithmetic += ("calib.shapes.monomials", "calib.shapes.plane", "calib.shapes.space")
    for name, tree in TREES.items():
        if name.startswith("calib.reference"):
            assert not [one for one in imports(tree) if one.startswith(arithmetic)]


def test_no_function_of_the_core_has_a_bare_tuned_number():
    bare = [
        (name, node.lineno, node.value)
        for name in CORE
        for function in ast.walk(TREES[name])
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Constant) and isinstance(node.value, float)
        if node.value not in FORMULA_FLOATS
    ]
    assert not bare


def test_both_kernels_number_the_words_alike():
    numbers = {
        node.targets[0].id.removeprefix("_"): ast.literal_eval(node.value.args[0])
        for node in TREES["calib.counts.kernel_viper"].body
        if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("const(")
    }
    assert len(numbers) > 10
    assert numbers == {name: getattr(kernel, name) for name in numbers}


def test_the_public_names_are_listed_typed_and_documented():
    stub = ast.parse((ROOT / "calib/__init__.pyi").read_text())
    typed = {node.names[0].name for node in stub.body if isinstance(node, ast.ImportFrom)}
    scope = {}
    exec("from calib import *", scope)
    assert typed - ON_HOST == set(calib.__all__) == scope.keys() - {"__builtins__"}
    assert ON_HOST <= typed <= set(dir(calib))
    manual = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert not [name for name in calib.__all__ if f"`{name}" not in manual]
    with pytest.raises(AttributeError, match="no attribute 'Line'"):
        _ = calib.Line


def test_add_shows_its_signature():
    assert list(inspect.signature(calib.SphereFit(counts=True).add).parameters) == [
        *"xyz",
        "weight",
    ]
    assert "Weights" in calib.LineFit().add.__doc__


USER_PROGRAM = """
import numpy
import calib
from calib import calibrate
from calib.testing import replay

result = calib.MagCalibrator().solve()
if result:
    print(result.center[0] + result.radius)
    print(result.centre)  # error
print(calib.EllipseFit().solve().angle)
print(calib.SphereFit().solve().angle)  # error
calib.GyroCalibrator(50).solve().bias  # error
calib.LineFit().add(1, 2, 3, 4)  # error
calib.CircleFit().solve(method="prat")  # error
print(calib.DriftCorrector().status.state == "ful")  # error
print(calib.FitError("flat", "").reason == "flot")  # error
run = replay("log.csv", calib.LineFit())
if run.result:
    print(run.result.slope)
    print(run.result.center)  # error
run.assert_refused("stil")  # error
calib.SphereFitt  # error
rows, shape = numpy.zeros((5, 3)), calib.SphereFit().solve()
print(shape.correct(rows).mean(), shape.correct(rows[:, 0], rows[:, 1], 0.0)[2].mean())
print(calib.ThermistorFit().solve().correct(rows[:, 0]).mean())
print(calib.ThermistorFit().solve().correct(1.0).mean())  # error
shape.correct("1", 2, 3)  # error
print(calibrate("imu", "log.csv").required().mag_axes)
print(calibrate("line", "log.csv", reading="a", value="b").required().center)  # error
calibrate("polynomial", "log.csv", degre=2)  # error
calib.batch("imu", "logs", "units.csv", rate="50")  # error
print(calib.check("cal.json", calib.read_log("log.csv")).holds)
"""


def test_a_users_mypy_catches_mistakes_and_nothing_else(tmp_path):
    pytest.importorskip("mypy", reason="mypy comes with the lint extra")
    (tmp_path / "program.py").write_text(USER_PROGRAM)
    arguments = ["--strict", "--config-file=", "--follow-imports=silent", tmp_path / "program.py"]
    printed = subprocess.run(
        [sys.executable, "-m", "mypy", *arguments], cwd=ROOT, capture_output=True, text=True
    ).stdout
    found = {int(line.split(":")[1]) for line in printed.splitlines() if ": error:" in line}
    lines = enumerate(USER_PROGRAM.splitlines(), 1)
    assert found == {number for number, line in lines if line.endswith("# error")}, printed


def test_the_map_of_the_code_is_true():
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    paths = [cell.split("`")[1] for cell in text.splitlines() if cell.startswith("| `")]
    assert not [path for path in paths if not (ROOT / path).exists()]
    folders = {f"calib/{name.split('.')[1]}/" for name in TREES if name.count(".") > 1}
    assert folders <= set(paths)
