"""A board's floats against float64 over a long run: long_runs.py [SAMPLES].

A million samples, the default, take about twenty minutes on two cores.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

import calib
from calib.host.simulate import arc, cap
from calib.host.simulate.board import on_board, rounder

# The unit, the share of the run that is still after the first sample, and the half-life as a share.
SCENARIOS = {
    "plain": (1, 0, None),
    "still at first": (1, 0.36, None),
    "unit 1e-6": (1e-6, 0, None),
    "unit 1e7": (1e7, 0, None),
    "forgetting": (1, 0.36, 0.1),
}
MODELS = ("Circle", "Ellipse", "Sphere", "Ellipsoid", "Line", "Line in time")


def limit(model, bits):
    return 1e-5 if model.startswith("Line") else {32: 1e-4, 30: 1e-3}[bits]


def samples(model, count, unit, still):
    """A radius of 50, or an x that spans as much, at 100 times that from zero."""
    rng = np.random.default_rng(count)
    if model.startswith("Line"):
        x = np.linspace(-1, 1, count) if "time" in model else rng.uniform(-1, 1, count)
        rows = np.column_stack([x, 0.7 * x])
    else:
        rows = (
            cap(rng, count, 180, 0) if model in ("Sphere", "Ellipsoid") else arc(rng, count, 360, 0)
        )
    rows[1 : 1 + int(still * count)] = rows[1]
    rows = (rows + rng.normal(0, 0.006, rows.shape) + 100) * 50 * unit
    # Thirty bits: both boards can hold these very samples.
    rows = np.vectorize(rounder(30))(rows).tolist()
    return (
        [[1_700_000_000 + step, y] for step, (_, y) in enumerate(rows)] if "time" in model else rows
    )


def errors(scenario, bits, count):
    """Each model's distance from float64: the center's in radii, or the slope's relative."""
    unit, still, memory = SCENARIOS[scenario]
    found = {}
    for model in MODELS:
        rows, results = samples(model, count, unit, still), []
        for package in (calib, on_board(bits)):
            fit = getattr(package, model.split()[0] + "Fit")(half_life=memory and memory * count)
            fit.extend(np.array(rows) if package is calib else rows)
            results.append(fit.solve())
        wide, narrow = results
        if model.startswith("Line"):
            found[model] = abs(narrow.slope / wide.slope - 1)
        else:
            found[model] = np.linalg.norm(np.subtract(narrow.center, wide.center)) / wide.radius
    return found


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    runs = list(product(SCENARIOS, (32, 30), [count]))
    print("| Run | Bits | " + " | ".join(MODELS) + " |\n" + "|---" * (len(MODELS) + 2) + "|")
    with ProcessPoolExecutor() as pool:
        for (scenario, bits, _), found in zip(runs, pool.map(errors, *zip(*runs))):
            print(
                f"| {scenario} | {bits} | " + " | ".join(f"{found[m]:.0e}" for m in MODELS) + " |",
                flush=True,
            )


if __name__ == "__main__":
    main()
