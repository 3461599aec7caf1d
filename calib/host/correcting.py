"""A calibration applied to rows of a log, a block at a time."""

from __future__ import annotations

from typing import TypeVar, cast

import numpy as np

from calib.base import INFINITY, LARGEST_SETTING, Result
from calib.curves import PolynomialResult
from calib.host.calibrate.outliers import lengths
from calib.host.kinds import Array
from calib.host.logs.columns import ROLES, choose
from calib.host.logs.table import Table
from calib.host.models import correction_of
from calib.host.provenance import Provenance
from calib.line import LineResult
from calib.sensors.results import (
    IDENTITY,
    SAME_AXES,
    AccelResult,
    GyroResult,
    ImuResult,
    arranged,
    parse_axes,
)
from calib.shapes import ShapeResult, SphereResult
from calib.shapes.cloud import as_tuples, scaled

Sized = TypeVar("Sized", bound=Result)

_FEWEST_ROWS = 3  # To have a middle one.
_ZERO_SDS = 4  # Of a gyroscope's scatter.
_AXES = {"plane": 2, "space": 3, "accel": 3, "gyro": 3, "imu": 3}
# Another sensor's readings are this many times too long or short once corrected, or before it.
_WRONG_SIZE, _TINY = 1.5, 10
# To a gyroscope's calibration they have a length that is steady to this share, and is this many
# times the noise.
_STEADY_LENGTH, _FAR_FROM_BIAS = 0.1, 10


def with_size(result: Sized, *sizes: float) -> Sized:
    """A result whose corrected readings are this long, such as 1 (g) or 50 (µT).

    An IMU takes two sizes: its accelerometer's, and its magnetometer's.
    """
    if isinstance(result, ImuResult):
        if len(sizes) != 2:
            raise ValueError(
                "An IMU needs two sizes, for gravity and the field, as in --size 1,50."
            )
        parts = zip(("accel", "mag"), (result.accel, result.mag), sizes, strict=True)
        return result.replaced(**{name: with_size(one, size) for name, one, size in parts if one})
    if not isinstance(result, (ShapeResult, AccelResult)):
        raise ValueError(f"The output of a {result.model} has no size to set.")
    if len(sizes) != 1 or not 0 < sizes[0] < LARGEST_SETTING:
        raise ValueError("The size must be one positive number.")
    factor = sizes[0] / result.radius
    changes = {
        name: as_tuples([scaled(factor, row) for row in getattr(result, name)])
        for name in ("matrix", "matrix_error")
        if hasattr(result, name)
    }
    scatter = factor * result.residual_sd
    return cast(Sized, result.replaced(radius=sizes[0], residual_sd=scatter, **changes))


def imu_parts(result: ImuResult) -> dict[str, Result]:
    """Each sensor that is changed. The magnetometer's matrix takes in the order of its axes."""
    mag, axes = result.mag, parse_axes(result.mag_axes)
    if result.mag_axes != SAME_AXES:
        unknown = (INFINITY,) * 3
        mag = mag or SphereResult(
            count=0,
            residual_sd=INFINITY,
            center=(0, 0, 0),
            center_error=unknown,
            radius=1,
            radius_error=INFINITY,
            axes=unknown,
            axes_error=unknown,
            matrix=IDENTITY,
            matrix_error=(),
        )
        mag = mag.replaced(matrix=tuple(zip(*[arranged(axes, one) for one in zip(*mag.matrix)])))
    parts: dict[str, Result | None] = {"accel": result.accel, "gyro": result.gyro, "mag": mag}
    return {name: part for name, part in parts.items() if part}


def inputs_in(table: Table, result: Result, known: Provenance | None) -> list[int]:
    """The places of the columns that it corrects."""
    correction = correction_of(result)
    widths = ROLES[correction.role].widths or [len(correction.arguments(result))]
    if known:
        return known.find(table, correction.role, sorted(widths, reverse=True))
    return choose(table, correction.role, None)


def is_another_sensor(result: Result, rows: Array) -> bool:
    """Whether readings whose names say nothing cannot be those of this result's sensor."""
    rows = rows[np.isfinite(rows).all(axis=1) & rows.any(axis=1)]
    if len(rows) < _FEWEST_ROWS or not isinstance(result, (ShapeResult, AccelResult, GyroResult)):
        return False
    low, raw, high = np.quantile(np.linalg.norm(rows[:, :3], axis=1), (0.25, 0.5, 0.75))
    corrected = np.median(lengths(result, rows))
    if isinstance(result, GyroResult):
        is_steady = high - low < _STEADY_LENGTH * raw
        return bool(is_steady and corrected > _FAR_FROM_BIAS * result.residual_sd)
    size = corrected / result.radius
    return bool(not 1 / _WRONG_SIZE < size < _WRONG_SIZE or _TINY * raw < result.radius)


def may_read_zero(result: Result | None) -> bool:
    """A coarse gyroscope with no bias really does. For any other sensor, zeros are a logger's."""
    return (
        isinstance(result, GyroResult)
        and max(map(abs, result.bias)) < _ZERO_SDS * result.residual_sd
    )


def _blank_non_readings(result: Result, role: str, columns: Array) -> None:
    """Put NaN in all of a sensor's axes if one is missing, or all are a logger's zero."""
    axes = _AXES[role]
    is_zero_true = may_read_zero(result)
    has_first = columns[:3].any(axis=0)
    for start in range(0, len(columns) - axes + 1, axes):
        reading = columns[start : start + axes]
        is_told = reading.any(axis=0) | is_zero_true | (has_first & (start == 3))
        reading[:, ~(is_told & (np.abs(reading) < LARGEST_SETTING).all(axis=0))] = np.nan


def corrected_columns(result: Result, columns: Array, invert: bool) -> list[Array]:
    """What replaces or joins a log's columns, with NaN where there is nothing to say."""
    correction, columns = correction_of(result), np.array(columns, order="C")
    if correction.role in _AXES:
        _blank_non_readings(result, correction.role, columns)
    with np.errstate(all="ignore"):
        if invert and isinstance(result, (LineResult, PolynomialResult)):
            found = [result.invert(columns[0]), result.invert_error(columns[0])]
        else:
            found = list(correction.apply(result, list(columns)))
    return [np.where(np.isfinite(column), column, np.nan) for column in found]
