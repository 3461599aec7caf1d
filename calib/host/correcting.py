"""A calibration applied to rows of a log, a block at a time."""

from typing import Any, TypeVar, cast

import numpy as np

from calib.base import LARGEST_SETTING, Result
from calib.host.kinds import Array
from calib.host.logs.columns import ROLES, choose
from calib.host.logs.table import Table
from calib.host.models import model_for
from calib.host.provenance import Provenance

Sized = TypeVar("Sized", bound=Result)


def with_size(result: Sized, *sizes: float) -> Sized:
    """A result whose corrected readings are this long, such as 1 (g) or 50 (µT).

    An IMU takes two sizes: its accelerometer's, and its magnetometer's.
    """
    return cast(Sized, model_for(result).sized(result, sizes))


def inputs_in(table: Table, result: Result, provenance: Provenance | None) -> list[int]:
    """The indices of the columns that it corrects."""
    model = model_for(result)
    widths = ROLES[model.input_role].widths or [len(model.arguments(result))]
    if provenance:
        return provenance.find(table, model.input_role, sorted(widths, reverse=True))
    return choose(table, model.input_role, None)


def corrected_columns(result: Any, columns: Array, invert: bool) -> list[Array]:
    """What replaces or joins a log's columns, with NaN where there is nothing to say."""
    model, columns = model_for(result), np.array(columns, order="C")
    has_first = columns[:3].any(axis=0)
    for own in ROLES[model.input_role].sensors(len(columns)):
        # A sensor's axes are all blank if one is missing, or if they are a logger's zeros. An IMU's
        # gyroscope, which comes second, may truly read zeros while its accelerometer reads.
        reading = columns[own]
        is_read = reading.any(axis=0) | model.may_read_zero(result) | (has_first & (own.start == 3))
        reading[:, ~(is_read & (np.abs(reading) < LARGEST_SETTING).all(axis=0))] = np.nan
    with np.errstate(all="ignore"):
        if invert:
            found = [result.invert(columns[0]), result.invert_error(columns[0])]
        else:
            found = list(model.apply(result, list(columns)))
    return [np.where(np.isfinite(column), column, np.nan) for column in found]
