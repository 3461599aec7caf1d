"""ImuCalibrator on recorded walks, wrists and hands: python -m bench.walks [--floats 32] [--peers]

It takes under a minute, or about a quarter of an hour with a board's floats.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from studies import wear

ROWS = (
    ("Walks with a result", "answered", "{:.0%}"),
    ("Median time to it, s", "seconds", "{:.0f}"),
    ("Median offset error at the end, clean, µT", "clean", "{:.1f}"),
    ("The same, past magnetic boards", "disturbed", "{:.1f}"),
    ("Worst offset error at any time while not `disturbed`, µT", "worst", "{:.1f}"),
    ("Truth within three errors, plus 1.5 µT for its own", "held", "{:.0%}"),
    ("Median gyroscope bias error, °/s", "bias", "{:.2f}"),
    ("`disturbed`: readings over 15 µT off", "flagged_far", "{:.0%}"),
    ("`disturbed`: readings within 5 µT, on the same walks", "flagged_near", "{:.0%}"),
    ("`disturbed`: clean walks", "flagged_clean", "{:.1%}"),
)


def peer_misses(name):
    """The offset's miss for the phone and MAGYC, and the bias's for MAGYC and two VQFs."""
    from magyc.methods import magyc_nls
    from vqf import VQF

    rows, truth = wear.table(name), wear.truths()[name]
    # At 25 Hz, and about the mean, since its search starts from an offset of zero.
    half, mean = (
        rows[: len(rows) // 2 * 2].reshape(-1, 2, 11).mean(axis=1),
        rows[:, 7:10].mean(axis=0),
    )
    offset, _, bias = magyc_nls(half[:, 7:10] - mean, half[:, 1:4], half[:, 0])[:3]
    gyro, accel = (np.ascontiguousarray(rows[:, at : at + 3]) for at in (1, 4))
    biases = [bias] + [
        VQF(1 / truth["rate"], **options).updateBatch(gyro, accel)["bias"][-1]
        for options in ({}, {"biasClip": 10.0, "biasSigmaInit": 5.0})
    ]
    offsets = np.subtract([truth["phone_offset"], offset + mean], truth["mag_offset"])
    biases = np.degrees(np.subtract(biases, truth["gyro_bias"]))
    return np.linalg.norm([*offsets, *biases], axis=1)


def print_peers():
    misses = np.array([peer_misses(name) for name in wear.walks()])
    clean = np.array(["disturbed" not in name for name in wear.walks()])
    for name, column in (("The phones' own", 0), ("MAGYC", 1)):
        medians = [np.median(misses[kind, column]) for kind in (clean, ~clean)]
        over = np.sum(misses[:, column] > 10)
        print(f"{name}: {medians[0]:.1f} and {medians[1]:.1f} µT; {over} walks end over 10 µT off")
    print(
        "Bias, °/s: MAGYC {:.1f}, VQF {:.1f}, tuned {:.1f}".format(
            *np.median(misses[:, 2:], axis=0)
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--floats", type=int, choices=(64, 32, 30), default=64)
    parser.add_argument("--peers", action="store_true", help="MAGYC and VQF: see make walks")
    given = parser.parse_args()
    judge = partial(wear.judged, floats=given.floats)
    others = [
        name for name in wear.truths() if name.startswith(("wrist", "hand", "mall", "tumbles"))
    ]
    with ProcessPoolExecutor() as pool:
        runs = dict(zip(wear.walks(), pool.map(judge, wear.walks())))
        halves = [wear.walks("held"), wear.walks()]
        columns = [wear.figures([runs[name] for name in names]) for names in halves]
        print("| | Held back | All 42 |\n|---|---|---|")
        for label, name, form in ROWS:
            print(
                f"| {label} | " + " | ".join(form.format(getattr(c, name)) for c in columns) + " |"
            )
        for step in (8, 30):
            names = wear.steppable(wear.walks())
            misses = dict(
                zip(names, (run.miss for run in pool.map(partial(judge, step=step), names)))
            )
            cells = [
                f"{np.median([misses[n] for n in wear.steppable(half)]):.1f}" for half in halves
            ]
            print(
                f"| Median offset error a minute after a step of {step} µT | {' | '.join(cells)} |"
            )
        for name, run in zip(others, pool.map(judge, others)):
            print(f"{name}: first at {run.seconds:.0f} s; {run.miss:.1f} µT off,", end=" ")
            print(f"by {run.gaps.round(1)} ± {run.errors.round(1)}")
    print(
        "Attached magnet: {:.1f} µT off while on, {:.1f} after".format(
            *wear.attached_magnet_misses(given.floats)
        )
    )
    print(f"Xsens gyroscope: matrix within {wear.xsens_miss(given.floats):.4f}")
    if given.peers:
        print_peers()


if __name__ == "__main__":
    main()
