"""`calib apply`, `calib check` and `calib export`."""

from __future__ import annotations

import sys
from typing import Any

import click

from calib.host import check as checks
from calib.host import exports, motioncal, rewriting
from calib.host.commands.shared import INPUT, OUTPUT, POSITIVE, check_outputs, layout_options, say
from calib.host.correcting import with_size
from calib.host.output import writing
from calib.host.provenance import load_calibration


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    return text and tuple(POSITIVE(part, option, context) for part in text.split(","))


_size_option = click.option(
    "--size",
    callback=_sizes,
    help="Scale the output to this length, such as 1 (g) or 50 (µT). For an IMU, both: 1,50.",
)


@click.command()
@click.argument("calibration", type=INPUT)
@click.argument("log", type=INPUT)
@layout_options
@_size_option
@click.option("--invert", is_flag=True, help="Read a line's or polynomial's y, and add its x.")
@click.option("-o", "--output", type=OUTPUT, help="Default: standard output.")
def apply(calibration: str, log: str, output: str | None, **options: Any) -> None:
    """Write a log as CSV, with its readings corrected.

    A line, polynomial or regression reads its inputs, and adds the column "predicted".
    """
    check_outputs([calibration, log], output)
    rewriting.apply(calibration, log, output, notify=say, **options)


@click.command()
@click.argument("calibration", type=INPUT)
@click.argument("log", type=INPUT)
@layout_options
@click.option("--tolerance", type=POSITIVE, help="In the readings' unit. Default: from the fit.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def check(calibration: str, log: str, as_json: bool, **options: Any) -> None:
    """Say whether a calibration still holds for a log, and exit with 1 if not."""
    verdict = checks.check(calibration, log, notify=say, **options)
    click.echo(verdict.to_json() if as_json else verdict.report(), nl=False)
    sys.exit(0 if verdict.holds else 1)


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
@_size_option
def export(
    calibration: str,
    to: str,
    output: str | None,
    name: str,
    unit: str | None,
    scale: float | None,
    size: tuple[float, ...] | None,
) -> None:
    """Write a calibration as a MicroPython module, a C header or Adafruit's JSON."""
    check_outputs([calibration], output)
    result, provenance = load_calibration(calibration)
    if size and to == "adafruit":
        raise click.UsageError("Adafruit's format has its own units, so it takes no --size.")
    about = provenance.lines() if provenance else []
    if size:
        result = with_size(result, *size)
        about.append(f"Scaled to a length of {' and '.join(f'{one:g}' for one in size)}.")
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
        text = (
            exports.to_c(result, name, about)
            if to == "c"
            else exports.to_micropython(result, about)
        )
    with writing(output) as file:
        file.write(text)
