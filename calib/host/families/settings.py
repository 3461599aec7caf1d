"""The settings that a log implies, where the user gives none."""

from contextlib import suppress

import numpy as np

import calib
from calib.host.kinds import Array, Notify
from calib.host.logs import Log, motioncal
from calib.host.logs.columns import GRAVITY, unit_at
from calib.host.logs.names import gyro_unit_of
from calib.host.logs.times import UNIT_NAMES, stated_rate
from calib.host.screening.outliers import shape_filter

GRAVITY_UNITS = {1.0: "g", GRAVITY: "m/s²", 1000.0: "mg"}  # By the size of 1 g.
_LEAST_LENGTH, _MOST_LENGTH = 0.6, 1.4  # In g, for the readings to be in a standard unit.
_FASTEST_RADIANS = 25  # A second. Readings that range further than this are in degrees,
_FASTEST_DEGREES = 8000  # and further than this, in thousandths of one or in counts.


def rate_of(log: Log, given: float | None, notify: Notify) -> float:
    if given:
        return given
    if clock := log.clock:
        unit = f", taken to be in {UNIT_NAMES[clock.unit]}," if clock.is_guessed else ""
        notify(f"The times{unit} give a rate of {clock.rate:.4g} Hz.")
        return clock.rate
    if rate := stated_rate(log.table):
        notify(f"The log states a rate of {rate:.4g} Hz.")
        return rate
    raise ValueError("The log has no times in a known unit: pass `rate` with its samples a second.")


def gravity_of(log: Log, rows: Array, notify: Notify) -> float:
    """1 g in the log's unit: a standard value if the readings are near it, or else their own."""
    rows = rows[rows[:, :3].any(axis=1), :3]
    lengths = np.linalg.norm(rows, axis=1) if len(rows) else np.ones(1)
    standards = list(GRAVITY_UNITS)
    if not (rows % 1).any() and unit_at(log.table, log.columns[0]) != "mg":
        standards.pop()  # Whole numbers near 1,000 are as likely to be counts, at 1,024 to the g.

    def standard(length: float) -> float | None:
        return next((one for one in standards if _LEAST_LENGTH < length / one < _MOST_LENGTH), None)

    # Movement lengthens readings more than it shortens them.
    gravity = standard(float(np.quantile(lengths, 0.25)))
    if not gravity:
        sphere, radius = calib.SphereFit(), float(np.median(lengths))
        sphere.extend(rows[shape_filter(rows)(rows)])
        with suppress(calib.FitError):
            radius = sphere.solve().radius
        gravity = standard(radius) or radius
    notify(f"Taking 1 g as {gravity:.6g}; `gravity` sets it.")
    return gravity


def stated_gyro_unit(log: Log) -> str | float | None:
    """The unit that an IMU's gyroscope is named with, or that its format has."""
    table, place = log.table, log.columns[3]
    if motioncal.is_raw(table):
        return motioncal.COUNTS["g"][0]
    if table.tag.rstrip(":") == "Uni":
        return "rad/s"
    return gyro_unit_of(table.name(place), unit_at(table, place) or "")


def likely_gyro_units(rates: Array) -> list[str | float]:
    """The common units, the likeliest first."""
    fastest = np.abs(rates - np.median(rates, axis=0)).max() if len(rates) else 0
    if fastest > _FASTEST_DEGREES and (rates % 1).any():
        return [1e-3, "deg/s"]
    return ["deg/s", "rad/s"] if fastest > _FASTEST_RADIANS else ["rad/s", "deg/s"]
