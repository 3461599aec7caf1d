"""`extend` and the log reader on a host, side by side with other libraries."""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import circle_fit
import numpy as np
import runstats
from ellipse import LsqEllipse
from skimage.measure import CircleModel, EllipseModel

import calib
from calib import reference
from calib.host.simulate import arc, cap

POINTS, ROWS = 2_000_000, 10_000_000

READ = """
import sys, time
from pathlib import Path
import numpy
from calib.host.logs import open_log
start = time.perf_counter()
if sys.argv[2] == "calib":
    with open_log(sys.argv[1], role="space") as log:
        rows = sum(map(len, log.chunks()))
else:
    rows = len(numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1))
# Linux's peak resident size, which unlike getrusage's starts afresh in a new program.
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(rows, time.perf_counter() - start, int(peak) / 1024)
"""


def seconds(action, repeats=9):
    return min(timeit.repeat(action, number=1, repeat=repeats))


def pushed(rows):
    regression = runstats.Regression()
    for x, y in rows.tolist():
        regression.push(x, y)
    return regression.slope()


def fits():
    rng = np.random.default_rng(0)
    ring, ball = arc(rng, POINTS, 360, 0.01) * 50 + 20, cap(rng, POINTS, 180, 0.01) * 50 + 20
    oval = ring * [1.2, 0.9]
    contests = [
        ("circle", calib.CircleFit, ring, "circle-fit hyperLSQ", circle_fit.hyperLSQ),
        ("circle", calib.CircleFit, ring, "scikit-image", CircleModel.from_estimate),
        ("ellipse", calib.EllipseFit, oval, "scikit-image", EllipseModel.from_estimate),
        ("ellipse", calib.EllipseFit, oval, "lsq-ellipse", lambda rows: LsqEllipse().fit(rows)),
        ("line", calib.LineFit, ring, "runstats", pushed),
        ("line", calib.LineFit, ring, "numpy.polyfit", lambda rows: np.polyfit(*rows.T, 1)),
        (
            "cubic",
            lambda: calib.PolynomialFit(3),
            ring,
            "numpy.polyfit",
            lambda rows: np.polyfit(*rows.T, 3),
        ),
        ("ellipsoid", calib.EllipsoidFit, ball, "calib.reference", reference.ellipsoid),
    ]
    print("| Model | `extend`, ms | Beside | ms | Times as fast |\n|---|---|---|---|---|")
    for model, make, rows, name, other in contests:
        ours = seconds(lambda: make().extend(rows))  # noqa: B023
        theirs = seconds(lambda: other(rows), 9 if "circle-fit" in name else 3)  # noqa: B023
        print(
            f"| {model} | {1000 * ours:.0f} | {name} | {1000 * theirs:.0f} | {theirs / ours:.1f} |",
            flush=True,
        )


def reader():
    block = "".join(
        f"{x:.3f},{y:.3f},{z:.3f}\n"
        for x, y, z in 50 * cap(np.random.default_rng(0), 100_000, 180, 0.01)
    )
    print("\n| Reader | Seconds | Peak memory, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        path.write_text("x,y,z\n" + block * (ROWS // 100_000))
        for name in ("calib", "numpy.loadtxt"):
            runs = [
                subprocess.check_output([sys.executable, "-c", READ, path, name]).split()
                for _ in range(3)
            ]
            rows, taken, peak = np.array(runs, dtype=float).min(axis=0)
            assert rows == ROWS
            print(f"| {name} | {taken:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    fits()
    reader()
