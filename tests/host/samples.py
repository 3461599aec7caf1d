"""A simulated tumble, and small helpers that the host's tests share."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest

from calib.host import simulate

FAULTS = Path(__file__).parents[1] / "faults"
TUMBLE = simulate.tumble().rows
_LONG = simulate.tumble(4, 2)
ROWS, CENTER = _LONG.rows, _LONG.truth["center"]


def write(name, rows, header):
    np.savetxt(name, rows, fmt="%.7g", delimiter=",", header=header, comments="", encoding="utf-8")


def written(rows, name="log.csv", header="x,y,z"):
    np.savetxt(name, rows, fmt="%.10g", delimiter=",", header=header, comments="")
    return name


def frame(done):
    return pandas.read_csv(io.StringIO(done.stdout))


def fitted(command, rows, *options, model="ellipsoid", status=0):
    done = command("fit", model, written(rows), "--json", *options, status=status)
    return json.loads(done.stdout)


def resting(point, count):
    return point + np.random.default_rng(1).normal(0, 0.4, (count, 3))


def compiled(body):
    if not shutil.which("gcc"):
        pytest.skip("gcc is not on PATH")
    Path("main.c").write_text(
        f'#include <stdio.h>\n#include "cal.h"\n#include "cal.h"\nint main(void) {{ {body} }}\n'
    )
    subprocess.run(
        [
            "gcc",
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-Wconversion",
            "-pedantic",
            "-Werror",
            "main.c",
            "-lm",
        ],
        check=True,
    )
    return np.array(subprocess.check_output(["./a.out"]).split(), dtype=float)
