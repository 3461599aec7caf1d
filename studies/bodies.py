"""ImuCalibrator on other bodies and on vehicles, in ../shared/logs/bodies: python -m studies.bodies

Where the maker has calibrated a sensor, a cheap one's errors are added, in a seeded way.
"""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from types import SimpleNamespace

import numpy as np

import calib
from calib.host.simulate import cap
from studies import wear

FOLDER = wear.FOLDER.parent / "bodies"
GRAVITY = 9.81


@cache
def truths():
    return json.loads((FOLDER / "truth.json").read_text())


@cache
def table(name):
    return np.genfromtxt(FOLDER / name, delimiter=",", names=True)


def columns(rows, *names):
    return np.column_stack([rows[name] for name in names])


def readings(name):
    rows = table(name)
    return [columns(rows, *(sensor + axis for axis in "xyz")) for sensor in "agm"]


def cheapened(name, seed):
    """The three sensors with a cheap one's errors; and the offset and bias that were added."""
    accel, gyro, mag = readings(name)
    if not (seed and truths()[name]["calibrated"]):
        return accel, gyro, mag, np.zeros(3), np.zeros(3)
    rng = np.random.default_rng([seed, *name.encode()])
    ways, iron = cap(rng, 3, 180, 0), rng.normal(0, 0.03 / 2**0.5, (3, 3))
    offset, bias = rng.uniform(30, 100) * ways[0], np.radians(2) * ways[1]
    accel = accel * rng.normal(1, 0.02, 3) + 0.04 * GRAVITY * ways[2]
    gyro = gyro * rng.normal(1, 0.01, 3) + bias
    return accel, gyro, mag @ (np.eye(3) + (iron + iron.T) / 2) + offset, offset, bias


def heading_and_tilt(name, accel, gyro, mag, has_field=None):
    """VQF's RMS errors in degrees, over the second half of the rows that move.

    The first is the heading's, and the last the heading's about its mean, since the tracking's
    north is not quite the field's.
    With `has_field`, it follows the manual's recipe: the magnetometer waits until it is calibrated.
    """
    from scipy.spatial.transform import Rotation
    from vqf import VQF

    rows = table(name)
    vqf = VQF(1 / truths()[name]["rate"], motionBiasEstEnabled=False, restBiasEstEnabled=False)
    mag = mag if has_field is None else mag * np.c_[has_field]  # VQF passes over zeros.
    found = vqf.updateBatch(*map(np.ascontiguousarray, (gyro, accel, mag)))["quat9D"]
    true = columns(rows, "qx", "qy", "qz", "qw")
    scored = np.flatnonzero((rows["moving"] > 0) & np.isfinite(true).all(axis=1))
    scored = scored[len(scored) // 2 :]
    miss = (
        Rotation.from_quat(found[scored][:, [1, 2, 3, 0]]) * Rotation.from_quat(true[scored]).inv()
    )
    _, _, z, w = miss.as_quat().T
    heading = 2 * np.arctan(z / w)
    angles = heading, 2 * np.arccos(np.minimum(np.hypot(z, w), 1)), heading - heading.mean()
    return np.degrees(np.sqrt(np.mean(np.square(angles), axis=1)))


def judged(name, seed=1, with_filter=False):
    """How one recording went. With a `seed` of zero, no errors are added."""
    truth, (accel, gyro, mag, offset, bias) = truths()[name], cheapened(name, seed)
    imu, gaps = (
        calib.ImuCalibrator(truth["rate"], "rad/s", GRAVITY),
        np.diff(table(name)["t"], prepend=0),
    )
    offset = offset + np.array(truth["mag_offset"], dtype=float)
    corrected, has_field, is_wrong, shown = [], [], False, None
    for *sample, gap in zip(accel.tolist(), gyro.tolist(), mag.tolist(), gaps.tolist()):
        imu.update(*sample, dt=gap if gap > 1.5 / truth["rate"] else None)
        if with_filter:
            corrected.append(imu.correct(*sample))
            has_field.append(imu.mag.result is not None)
        result = imu.mag.result
        if result is not shown and not imu.mag.status.disturbed:
            allowed, shown = 3 * np.array(result.center_error) + truth["offset_doubt"], result
            is_wrong = is_wrong or np.any(np.abs(result.center - offset) > allowed)
    imu.solve()
    true_accel, found = readings(name)[0], imu.mag.result
    after = np.transpose(imu.accel.correct(*accel.T))
    milli_g = [
        np.sqrt(np.mean(np.sum((one - true_accel) ** 2, axis=1))) / GRAVITY * 1e3
        for one in (accel, after)
    ]
    true_bias = bias + np.array(truth.get("gyro_bias", [np.nan] * 3))
    run = SimpleNamespace(
        imu=imu,
        is_calibrated=truth["calibrated"],
        gaps=found.center - offset if found else None,
        is_wrong=bool(is_wrong),
        bias_gaps=np.degrees(imu.gyro.result.bias - true_bias) if imu.gyro.result else None,
        accel_before=milli_g[0],
        accel_after=milli_g[1],
        angles=None,
    )
    if with_filter and "qw" in table(name).dtype.names:
        sensors = readings(name), (accel, gyro, mag), np.swapaxes(corrected, 0, 1)
        sensors += ((*sensors[-1], has_field),)
        run.angles = np.array([heading_and_tilt(name, *three) for three in sensors])
    return run


def cases(seeds):
    """Each recording with each seed's errors, or once if it has its own."""
    return [
        (name, seed)
        for name, truth in truths().items()
        for seed in (seeds if truth["calibrated"] else seeds[:1])
    ]


def figures(runs):
    known = [run for run in runs if run.is_calibrated]
    return SimpleNamespace(
        answered=np.mean([run.gaps is not None for run in runs]),
        blamed=sum(run.imu.is_mistaken() for run in runs),
        wrong=sum(run.is_wrong for run in runs),
        offset=np.median([np.linalg.norm(run.gaps) for run in known if run.gaps is not None]),
        accel_before=np.median([run.accel_before for run in known]),
        accel_after=np.median([run.accel_after for run in known]),
        accel_worse=sum(run.accel_after > run.accel_before + 10 for run in known),
    )


def main():
    for title, seeds in (("With a cheap sensor's errors", range(101, 121)), ("As recorded", [0])):
        names, seeds = zip(*cases(seeds))
        with ProcessPoolExecutor() as pool:
            runs = list(pool.map(judged, names, seeds, [True] * len(names)))
        print(f"\n{title}, {len(runs)} runs")
        print(", ".join(f"{name} {value:.3g}" for name, value in vars(figures(runs)).items()))
        angles = np.array([run.angles for run in runs if run.angles is not None])
        labels = "as recorded", "not corrected", "corrected", "corrected, by the recipe"
        for label, (heading, tilt, spread) in zip(labels, np.median(angles, axis=0)):
            print(f"VQF, {label}: heading {heading:.1f}° (sd {spread:.1f}°), tilt {tilt:.1f}°")
        worse = np.sum(angles[:, 2:, 0] > angles[:, :1, 0] + 1, axis=0)
        print(
            f"Heading over 1° worse than as recorded, in those last two: {worse} of {len(angles)}"
        )


if __name__ == "__main__":
    main()
