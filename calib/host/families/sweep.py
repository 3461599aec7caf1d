"""An accelerometer's change with temperature, from a sweep in one pose."""

import numpy as np

import calib
from calib.base import INFINITY
from calib.host.judging.residuals import ONE_POSE, rms
from calib.host.kinds import Array
from calib.host.logs.samples import MOST_SHOWN, Samples
from calib.host.stillness import still_means
from calib.sensors.results import IDENTITY

_LEAST_SPAN = 5  # °C.
_POSED_SHARE = 0.95  # Of the rows, that must be in one pose.
_WINDOW = 10  # Readings, at least.
_HIGHEST_DEGREE, _AS_GOOD = 3, 1.03  # A lower degree will do if it scatters only this much more.
_DEGREES_FOR_A_POWER = 10  # °C. Over less, a curve cannot be told from hysteresis.
_FEWEST_WINDOWS = 12
_LARGEST_STEP = 0.01  # g between windows, beyond their noise: more is a nudge.
_LEAP = 2  # °C between windows.
_LARGEST_RESIDUAL = 0.01  # g.
_FOLLOWED = 0.1  # Of the range: how far past each end the curve is followed.


def _readings(rows: Array) -> Array:
    return np.asarray(rows[np.isfinite(rows).all(axis=1) & rows[:, :3].any(axis=1)])


def is_sweep(rows: Array, gravity: float) -> bool:
    """Whether rows of x, y, z and temperature keep to one pose while the temperature changes."""
    rows = _readings(rows)
    if rows.shape[1] < 4 or len(rows) < _WINDOW * _FEWEST_WINDOWS:
        return False
    gaps = np.abs(rows[:, :3] - np.median(rows[:, :3], axis=0)).max(axis=1)
    is_posed = np.quantile(gaps, _POSED_SHARE) < ONE_POSE * gravity
    return bool(is_posed and np.ptp(np.quantile(rows[:, 3], (0.01, 0.99))) > _LEAST_SPAN)


def _axis_curve(celsius: Array, values: Array, weights: Array) -> calib.PolynomialResult:
    highest = int(np.clip(np.ptp(celsius) // _DEGREES_FOR_A_POWER, 1, _HIGHEST_DEGREE))
    curves = []
    for degree in range(1, highest + 1):
        fit = calib.PolynomialFit(degree)
        fit.extend(np.column_stack([celsius, values]), weights)
        curves.append(fit.solve())
    # Hysteresis is no noise, so standard errors cannot choose the degree.
    return next(one for one in curves if one.residual_sd <= _AS_GOOD * curves[-1].residual_sd)


def _check_steady(residuals: Array, celsius: Array, gravity: float) -> None:
    steps = np.abs(np.diff(residuals, axis=0))
    # Where the temperature leaps too, part of the log is missing.
    is_nudged = (
        steps[np.abs(np.diff(celsius)) < _LEAP].max(initial=0)
        > _LARGEST_STEP * gravity + 10 * np.median(steps, axis=0).max()
    )
    if is_nudged or residuals.std(axis=0).max() > _LARGEST_RESIDUAL * gravity:
        raise calib.FitError(
            "misfit",
            "The readings changed in a way that temperature does not explain: fix the device in "
            "one pose for the whole sweep, or rest it in many poses for a full calibration.",
        )


def sweep_result(samples: Samples, gravity: float) -> calib.AccelResult:
    """A result that takes each axis back to what it reads in the middle of the sweep.

    One pose says nothing of the offsets and gains, so it leaves those alone.
    """
    length = max(_WINDOW, samples.count // MOST_SHOWN)
    means = still_means(map(_readings, samples.chunks()), length, gravity)
    if len(means) < _FEWEST_WINDOWS or np.ptp(means[:, 3]) < _LEAST_SPAN:
        raise calib.FitError("too_few", "Too little of the sweep is still: keep vibration away.")
    low, high = means[:, 3].min().item(), means[:, 3].max().item()
    middle, beyond = (low + high) / 2, _FOLLOWED * (high - low)
    celsius = means[:, 3] - middle
    # Each °C counts once, however long the sweep stayed there.
    _, band, counts = np.unique(np.floor(celsius), return_inverse=True, return_counts=True)
    curves = [_axis_curve(celsius, values, 1 / counts[band]) for values in means.T[:3]]
    residuals = means[:, :3] - np.column_stack([curve.predict(celsius) for curve in curves])
    _check_steady(residuals, celsius, gravity)
    terms = [(*curve.coefficients, 0.0, 0.0) for curve in curves]
    return calib.AccelResult(
        count=1,
        residual_sd=rms(residuals),
        center=(0.0, 0.0, 0.0),
        center_error=(INFINITY,) * 3,
        radius=float(gravity),
        matrix=IDENTITY,
        temperature_slope=tuple(axis[1] for axis in terms),
        temperatures=(low - beyond, middle, high + beyond),
        temperature_curve=tuple(axis[2:4] for axis in terms),
    )
