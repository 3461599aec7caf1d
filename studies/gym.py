"""ImuCalibrator on exercise machines, in ../shared/logs/gym: python -m studies.gym [SEED ...]

Each recording gets a cheap sensor's errors, and is replayed from cold. Those on a machine are
followed by two minutes of the same person's basketball.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np

import calib
from studies import wear

FOLDER = wear.FOLDER.parent / "gym"
MACHINES = ("treadmill_walk", "treadmill_run", "stepper", "cross_trainer", "bike")
RATE, FIELD = 25, 60  # Hz; µT.
TRUTH_ERROR, NEAR = 2, 6  # µT.
LASTING = 5 * RATE  # Readings.


@cache
def table(activity, person, place):
    """Accel, gyro and mag."""
    rows = np.loadtxt(FOLDER / f"{activity}_{person}_{place}.csv.gz", delimiter=",", skiprows=1)
    return rows[:, [4, 5, 6, 1, 2, 3, 7, 8, 9]]


def judged(activity, person, place, seed):
    """For how many readings each thing was so, and how far off it ended after the basketball."""
    rng = np.random.default_rng([seed, person, *(activity + place).encode()])
    added = rng.normal(0, np.repeat([0.3, np.radians(2), 30], 3))
    imu, wrong, blamed, far, ready = calib.ImuCalibrator(RATE, "rad/s", 9.81), 0, 0, 0, 0
    shown = None
    for row in (table(activity, person, place) + added).tolist():
        imu.update_flat(row)
        result, status = imu.mag.result, imu.mag.status
        if result is not shown and result:
            shown, gaps = result, np.abs(result.center - added[6:])
            is_wrong = np.any(gaps > 3 * np.array(result.center_error) + TRUTH_ERROR)
            is_far = np.linalg.norm(gaps) > FIELD / 4
        if result and status.ready and not status.disturbed:
            ready, wrong, far = ready + 1, wrong + is_wrong, far + is_far
        blamed += imu.status.hint in ("mag_axes", "gyro_axes", "gyro_unit", "lag", "unrelated")
    after = None
    if activity in MACHINES:
        rows = (table("basketball", person, place)[: 120 * RATE] + added).tolist()
        imu.update_flat(rows[0], dt=10)
        imu.extend(rows[1:])
        result = imu.mag.result
        after = np.linalg.norm(result.center - added[6:]) if result else np.inf
    return SimpleNamespace(wrong=wrong, blamed=blamed, far=far, ready=ready, after=after)


def cases(seeds, people=(1, 2, 5)):
    return list(product((*MACHINES, "lying"), people, ("arm", "leg", "torso"), seeds))


def figures(runs):
    afters = [run.after for run in runs if run.after is not None]
    return SimpleNamespace(
        runs=len(runs),
        ready=sum(run.ready >= LASTING for run in runs),
        wrong=sum(run.wrong >= LASTING for run in runs),
        far=sum(run.far >= LASTING for run in runs),
        blamed=sum(run.blamed >= LASTING for run in runs),
        on_machines=len(afters),
        recovered=sum(after < NEAR for after in afters),
    )


if __name__ == "__main__":
    some = cases(list(map(int, sys.argv[1:])) or range(101, 106))
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(judged, *zip(*some)))
    for case, run in zip(some, runs):
        if max(run.wrong, run.blamed, run.far) >= LASTING or (run.after or 0) >= NEAR:
            print(*case, vars(run))
    print(vars(figures(runs)))
