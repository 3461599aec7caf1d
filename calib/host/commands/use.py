"""`calib apply` and `calib export`."""

from __future__ import annotations

import csv
import math
from typing import Any

import click

import calib
from calib.fits.accumulator import Accumulator
from calib.host import exports, motioncal
from calib.host.columns import ROLES
from calib.host.commands.shared import (
    INPUT,
    OUTPUT,
    POSITIVE,
    Unusable,
    check_outputs,
    layout_options,
    opened,
    say,
)
from calib.host.fields import Field
from calib.host.models import correction_of
from calib.host.output import writing
from calib.results.base import Result
from calib.sensors.readings import is_finite, is_reading

_ZERO_SDS = 4  # Of a gyroscope's scatter.


def _calibration(path: str) -> Any:
    """The result in a calibration file, or in a fit's or calibrator's saved state."""
    try:
        thing = calib.load(path)
    except calib.StateError as problem:
        raise Unusable(f"{path}: {problem}") from None
    result = (
        thing
        if isinstance(thing, Result)
        else thing.solve()
        if isinstance(thing, Accumulator)
        else thing.result
    )
    if result is None:
        raise calib.FitError("partial", thing.status.message)
    return result


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running a log's text as a formula."""
    return "'" + text if text[:1] in ("=", "+", "-", "@") and len(text) > 1 else text


def _cell(field: Field, decimal: str) -> str:
    if not field.number:
        return _as_text(field.text)
    # The digits are copied, not parsed: a nanosecond timestamp has more than a float holds.
    return (
        field.number.replace(".", "").replace(",", ".")
        if decimal == ","
        else field.number.replace(",", "")
    )


def _is_rest(gyro: Any) -> bool:
    """Whether a gyroscope with this result may really read zero, as a coarse one does."""
    return bool(max(map(abs, gyro.bias)) < _ZERO_SDS * gyro.residual_sd)


def _without_zeros(result: Any, role: str, values: list[float]) -> list[float]:
    """With NaN for all of a sensor's axes if one is missing, or all are a logger's zero."""
    axes = {"plane": 2, "space": 3, "accel": 3, "gyro": 3, "imu": 3}.get(role)
    if axes is None:
        return values
    cleaned = list(values)
    for start in range(0, len(values) - axes + 1, axes):
        reading = values[start : start + axes]
        may_be_zero = (role == "gyro" and _is_rest(result)) or (start == 3 and any(values[:3]))
        x, y, z = [*reading, 0][:3]
        if not (is_finite if may_be_zero else is_reading)(x, y, z):
            cleaned[start : start + axes] = [math.nan] * axes
    return cleaned


def _check_columns(role: str, arguments: list[str], read: int) -> None:
    if ROLES[role].widths is None and read != len(arguments):
        raise Unusable(
            f"This calibration reads {len(arguments)} of the columns: pass them as --columns."
        )
    if "temperature" in arguments and not read % 3:
        say("No temperature column was read, so the temperature terms are not applied.")


@click.command()
@click.argument("calibration", type=INPUT)
@click.argument("log", type=INPUT)
@layout_options
@click.option("-o", "--output", type=OUTPUT, help="Default: standard output.")
def apply(calibration: str, log: str, output: str | None, **layout: Any) -> None:
    """Write a log as CSV, with its readings corrected.

    A line, polynomial or regression reads its inputs, and adds the column "predicted".
    """
    check_outputs([calibration, log], output)
    result = _calibration(calibration)
    correction = correction_of(result)
    added = correction.predicts
    with opened(log, correction.role, **layout) as source, writing(output) as file:
        _check_columns(correction.role, correction.arguments(result), len(source.columns))
        shape, names, decimal = source.layout.shape, source.layout.names, source.layout.decimal
        # Words that only label a number, as in `Mx 22`, become the header.
        kept = [index for index in range(len(shape)) if index not in source.layout.words]
        writer = csv.writer(file, lineterminator="\n")
        if names:
            writer.writerow([_as_text(names[index]) for index in kept] + ["predicted"] * added)
        blanked = 0
        for fields, values in source.lines_with_gaps():
            cells = [_cell(field, decimal) for field in fields] + [""] * len(shape)
            values = _without_zeros(result, correction.role, values)
            corrected = correction.apply(result, values)
            fixed = [f"{value:.12g}" if math.isfinite(value) else "" for value in corrected]
            blanked += "" in fixed
            for index, text, old in zip(
                [] if added else source.columns, fixed, values, strict=False
            ):
                cells[index] = cells[index] if text and float(text) == old else text
            writer.writerow([cells[index] for index in kept] + fixed * added)
    if blanked:
        say(f"{blanked} row{'s' * (blanked > 1)} had no reading, so those cells are left blank.")


@click.command()
@click.argument("calibration", type=INPUT)
@click.option("--to", type=click.Choice(["micropython", "c", "adafruit"]), required=True)
@click.option("-o", "--output", type=OUTPUT, help="Default: standard output.")
@click.option("--name", default="calib", show_default=True, help="For C: the prefix of every name.")
@click.option(
    "--unit",
    type=click.Choice(list(exports.UNITS)),
    help="For Adafruit: the readings' unit. Default: uT.",
)
@click.option("--scale", type=POSITIVE, help="For Adafruit: one count, in that unit.")
def export(
    calibration: str, to: str, output: str | None, name: str, unit: str | None, scale: float | None
) -> None:
    """Write a calibration as a MicroPython module, a C header or Adafruit's JSON."""
    check_outputs([calibration], output)
    result = _calibration(calibration)
    if to == "adafruit":
        if scale is None and (known := motioncal.saved_count_size(calibration)):
            scale, unit = known
            say(f"The log was MotionCal's, where a count is {scale:.4g} {unit}.")
        text = exports.to_adafruit(result, unit, scale or 1.0)
        if result.model == "imu" or (unit and exports.UNITS[unit][0] != "mag"):
            say("Adafruit's format holds only the offsets of an accelerometer or a gyroscope.")
    elif unit or scale:
        raise click.UsageError("--unit and --scale go with --to adafruit.")
    else:
        text = exports.to_c(result, name) if to == "c" else exports.to_micropython(result)
    with writing(output) as file:
        file.write(text)
