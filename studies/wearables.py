"""The calibrators on simulated wear, beside actipy's batch calibration. About three minutes."""

import numpy as np

import calib
from calib.host import simulate


def wrist_errors(seed, **options):
    """The median direction error in degrees, from 15 minutes after the start and after the jump."""
    run, compass, corrected = simulate.wrist(seed, **options), calib.MagCalibrator(), []
    for row in run.columns("x", "y", "z").tolist():
        compass.update(*row)
        corrected.append(compass.correct(*row))
    cosines = np.sum(corrected * run.truth["directions"], axis=1) / np.linalg.norm(
        corrected, axis=1
    )
    degrees = np.degrees(np.arccos(np.clip(cosines, -1, 1)))
    return np.median(degrees[9000:18000]), np.median(degrees[27000:])


def _miss(run, correct):
    """The RMS length of the error in g, over noise-free readings through the run."""
    clean, warmth = run.truth["clean"][::100], run.columns("temperature")[::100, 0]
    return np.sqrt(
        np.mean(np.sum((correct(clean, warmth) - run.truth["force"][::100]) ** 2, axis=1))
    )


def accel_error(run, warm=True):
    accel = calib.AccelCalibrator(10)
    for row in run.rows[:, 1 : 5 if warm else 4].tolist():
        accel.update(*row)
    return _miss(
        run,
        lambda clean, warmth: np.array([accel.correct(*row, t) for row, t in zip(clean, warmth)]),
    )


def actipy_error(run, warm):
    import pandas
    from actipy.processing import calibrate_gravity

    names = list(run.names[1 : 5 if warm else 4])
    table = pandas.DataFrame(
        run.columns(*names), pandas.to_datetime(run.rows[:, 0], unit="s"), names
    )
    facts = calibrate_gravity(table)[1]
    assert facts["CalibOK"]
    a, b, c = (
        [facts.get(f"Calib{axis}{term}", 0) for axis in "xyz"]
        for term in ("Intercept", "Slope", "SlopeT")
    )
    return _miss(run, lambda clean, warmth: a + clean * b + np.outer(warmth, c))


def gyro_errors(seed):
    """The RMS bias error in °/s through a warm-up: as learnt, and with the first bias kept."""
    run, gyro, misses = simulate.warm_up(seed), calib.GyroCalibrator(50), []
    for index, row in enumerate(run.rows[:, 1:].tolist()):
        gyro.update(*row)
        if gyro.result and index % 50 == 0:
            misses.append(gyro.result.bias_at(row[3]) - run.truth["biases"][index])
    kept = run.truth["biases"] - run.truth["biases"][0]
    return np.sqrt(np.mean(np.square(misses))), np.sqrt(np.mean(kept**2))


def main():
    for speed in (1.0, 0.4, 0.2):
        errors = np.array([wrist_errors(seed, speed=speed) for seed in range(20)])
        print(
            f"wrist at {speed} rad/s: median {np.median(errors):.2f}°, worst {errors.max():.2f}°,",
            f"under 1° in both spans on {np.sum(errors.max(axis=1) < 1)} seeds of 20",
        )
    for warm in (False, True):
        runs = (simulate.wear(seed, warm=warm) for seed in range(5))
        errors = 1000 * np.array(
            [(accel_error(run, warm), actipy_error(run, warm)) for run in runs]
        )
        print(
            f"a day of wear, {'with' if warm else 'without'} temperature:",
            f"calib {errors[:, 0].mean():.3f} mg, actipy {errors[:, 1].mean():.3f} mg,",
            f"worst ratio {np.max(errors[:, 0] / errors[:, 1]):.2f}",
        )
    ours, kept = np.mean([gyro_errors(seed) for seed in range(10)], axis=0)
    print(f"gyroscope warm-up: {ours:.3f} °/s, against {kept:.3f} with the first bias kept")


if __name__ == "__main__":
    main()
