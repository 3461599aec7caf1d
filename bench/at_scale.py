"""The calibrators and the commands on long logs and many logs, beside what users would use instead.

python -m bench.at_scale [arrays|channels|tables|commands|batch ...]
"""

import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import polars
from actipy.processing import calibrate_gravity

import calib
from calib.host import simulate
from calib.host.logs import read_log

SEED, RATE = 77, 100
AXES = ["x", "y", "z", "temperature"]
# Linux's peak resident size of the child, which a fresh interpreter reports for itself.
COMMAND = """
import atexit, sys
from functools import partial
from pathlib import Path
from calib.host.commands import main
peak = lambda: Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""
READ = "import pandas, sys; pandas.read_csv(sys.argv[1])"
SCALE = """
import polars, sys
table = polars.read_csv(sys.argv[1])
table.with_columns((polars.col("x", "y", "z") - 0.013) * 1.017).write_csv(sys.argv[2])
"""


def seconds(action, repeats=5):
    return min(timeit.repeat(action, number=1, repeat=repeats))


def program(code, *arguments, repeats=2):
    """The least seconds, with the interpreter's start; and the last line of standard error."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)], capture_output=True
        )
        times.append(time.perf_counter() - start)
        assert done.returncode == 0, done.stderr
    return min(times), done.stderr.split()[-1:]


def command(*arguments, repeats=2):
    """Seconds, and the peak memory in MB."""
    taken, (peak,) = program(COMMAND, *arguments, repeats=repeats)
    return taken, int(peak) / 1024


def row(name, ours, other="", theirs=None, peak=None):
    ratio = f"{theirs:.3g} | {ours / theirs:.2g}" if theirs else " | "
    print(
        f"| {name} | {ours:.3g} | {other} | {ratio} | {f'{peak:.0f}' if peak else ''} |", flush=True
    )


def arrays(folder):
    for minutes, rate in ((60, RATE), (333, RATE), (1333, 25), (3333, 10), (1440, RATE)):
        run = simulate.wear(SEED, minutes, rate)
        rows = np.ascontiguousarray(run.columns(*AXES))
        frame = pandas.DataFrame(rows, pandas.to_datetime(run.rows[:, 0], unit="s"), AXES)
        ours = seconds(lambda rows=rows, rate=rate: calib.AccelCalibrator(rate).extend(rows), 3)
        theirs = seconds(lambda frame=frame: calibrate_gravity(frame), 3)
        row(f"`AccelCalibrator.extend`, {len(rows):,} rows at {rate} Hz", ours, "actipy", theirs)
    fit = calib.EllipsoidFit()
    fit.extend(simulate.tumble(SEED).rows)
    result = fit.solve()
    center, matrix = np.array(result.center), np.array(result.matrix)
    for count in (1000, 1_000_000):
        raw = np.random.default_rng(SEED).normal(0, 50, (count, 3))
        ours = seconds(lambda raw=raw: result.correct(raw), 15)
        theirs = seconds(lambda raw=raw: (raw - center) @ matrix.T, 15)
        row(f"`correct`, {count:,} rows", ours, "the NumPy expression", theirs)


def channels(folder):
    for count in (20, 1_000_000):
        ohms = np.random.default_rng(SEED).uniform(200, 90_000, count)
        celsius = 1 / (1 / 298.15 + np.log(ohms / 1e4) / 3950) - 273.15
        rows, fit = np.column_stack([ohms, celsius]), calib.ThermistorFit()

        def ours(fit=fit, rows=rows):
            fit.reset()
            fit.extend(rows)
            return fit.solve()

        def by_hand(ohms=ohms, celsius=celsius):
            logs = np.log(ohms)
            return np.linalg.lstsq(
                np.column_stack([logs**0, logs, logs**3]), 1 / (celsius + 273.15)
            )

        row(f"`ThermistorFit`, {count:,} rows", seconds(ours), "NumPy's lstsq", seconds(by_hand))
        result = ours()
        a, b, _, c = result.coefficients
        theirs = seconds(
            lambda a=a, b=b, c=c, ohms=ohms: (
                1 / (a + b * (x := np.log(ohms)) + c * x * x * x) - 273.15
            )
        )
        row(
            f"its `correct`, {count:,} rows",
            seconds(partial(result.correct, ohms)),
            "the NumPy expression",
            theirs,
        )
        polars.DataFrame(rows, ["ohms", "celsius"]).write_csv(
            log := folder / "log.csv", float_precision=2
        )
        taken, peak = command("fit", "thermistor", log, "--reading", "ohms", "--value", "celsius")
        row(
            f"`calib fit thermistor`, {count:,} rows",
            taken,
            "pandas' reading",
            program(READ, log)[0],
            peak,
        )


def tables(folder):
    for count in (20, 1_000_000):
        rng = np.random.default_rng(SEED)
        volts = np.linspace(3.2, 4.2, count)
        charge = 50 + 50 * np.tanh(5 * (volts - 3.75)) + rng.normal(0, 0.1, count)
        frame = polars.DataFrame({"volts": volts, "charge": charge})
        fit = partial(calib.calibrate, "table", frame, reading="volts", value="charge")
        row(f"`calibrate` of a table, {count:,} rows", seconds(fit))
        table, readings = fit().result, rng.uniform(3, 4.4, count)
        ours = seconds(partial(table.correct, readings))
        theirs = seconds(partial(np.interp, readings, table.readings, table.values))
        row(f"its `correct`, {count:,} rows", ours, "NumPy's interp", theirs)
        frame.write_csv(log := folder / "log.csv", float_precision=4)
        taken, peak = command("fit", "table", log, "--reading", "volts", "--value", "charge")
        theirs = program(READ, log)[0]
        row(f"`calib fit table`, {count:,} rows", taken, "pandas' reading", theirs, peak)


def written(path, run):
    polars.DataFrame(run.rows, run.names, orient="row").write_csv(path, float_precision=4)
    return f"{len(run.rows):,} rows"


def commands(folder):
    log, saved, output = folder / "log.csv", folder / "saved.json", folder / "output.csv"
    for name, run in (
        ("gyro", simulate.warm_up(SEED, 720, RATE)),
        ("accel", simulate.wear(SEED, 60, RATE)),
        ("accel", simulate.wear(SEED, 1440, RATE)),
    ):
        size, (ours, peak) = written(log, run), command(name, log, "--save", saved)
        row(f"`calib {name}`, {size}", ours, "pandas' reading", program(READ, log)[0], peak)
        if name == "accel":
            ours, peak = command("apply", saved, log, "-o", output)
            row(f"`calib apply`, {size}", ours, "Polars", program(SCALE, log, output)[0], peak)
    ours, peak = command("check", saved, log)
    row(f"`calib check`, {size}", ours, peak=peak)
    polars.read_csv(log).write_parquet(typed := folder / "log.parquet")
    ours, theirs = seconds(lambda: read_log(typed)), seconds(lambda: polars.read_parquet(typed))
    row(f"`read_log` of Parquet, {size}", ours, "Polars", theirs)
    for name, run in (
        ("imu", simulate.imu(SEED, 60, 50)),
        ("mag", simulate.wrist(SEED, 600)),
        ("drift", simulate.walk(SEED, 1440)),
    ):
        size, (ours, peak) = written(log, run), command(name, log)
        row(f"`calib {name}`, {size}", ours, peak=peak)
    size = written(log, simulate.tumble(SEED))
    row(
        f"`read_log`, {size}",
        seconds(lambda: read_log(log)),
        "pandas",
        seconds(lambda: pandas.read_csv(log)),
    )


def batch(folder):
    logs, states, table = folder / "logs", folder / "states", folder / "table.csv"
    logs.mkdir()
    states.mkdir()
    for unit in range(500):
        written(logs / f"{unit}.csv", simulate.tumble(SEED + unit))
    one = command("fit", "ellipsoid", logs / "0.csv", repeats=5)[0]
    ours, peak = command("batch", "ellipsoid", logs, "-o", table)
    row("`calib batch`, 500 small logs", ours, "one `calib fit`", one, peak)
    kinds = []
    for part in range(100_000):  # Of one device, so that they can be merged too.
        fit, rng = calib.EllipsoidFit(), np.random.default_rng([SEED, part])
        fit.extend(50 * simulate.cap(rng, 400, 180, 0.01) + 20)
        kinds.append(fit.to_bytes())
    for unit in range(100_000):
        (states / f"{unit}.cal").write_bytes(kinds[unit])
        if unit + 1 == 500:
            ours, peak = command("merge", *states.iterdir())
            row("`calib merge`, 500 states", ours, peak=peak)
        if unit + 1 in (10_000, 100_000):
            ours, peak = command("batch", "ellipsoid", states, "-o", table, repeats=1)
            row(f"`calib batch`, {unit + 1:,} states", ours, peak=peak)


def main():
    parts = {part.__name__: part for part in (arrays, channels, tables, commands, batch)}
    print(
        "| Work | Seconds | Beside | Seconds | Times as long | Peak MB |\n|---|---|---|---|---|---|"
    )
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
