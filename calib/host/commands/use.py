"""The commands that use a calibration, and the one that makes logs to try them on."""

from __future__ import annotations

import sys
from typing import Any

import click

from calib.host import check as checks
from calib.host import exports
from calib.host.commands import options as takes
from calib.host.commands.delivery import say


@click.command()
@click.argument("calibration", type=takes.INPUT)
@click.argument("log", type=takes.INPUT)
@takes.layout
@click.option("--reading", metavar="NAME", help="The column of a one-channel sensor's readings.")
@takes.size
@click.option("--invert", is_flag=True, help="Read a line's or polynomial's y, and add its x.")
@takes.output
def apply(
    calibration: str, log: str, reading: str | None, columns: str | None, **options: Any
) -> None:
    """Write a log as CSV, with its readings corrected.

    A line or a curve adds a column: the value, or "predicted" if it was fitted with --columns.
    """
    from calib.host import rewriting  # It needs Polars at once.

    rewriting.apply(
        calibration, log, columns=[reading] if reading else columns, notify=say, **options
    )


@click.command()
@click.argument("calibration", type=takes.INPUT)
@click.argument("log", type=takes.INPUTS, nargs=-1, required=True)
@takes.layout
@takes.channel
@click.option(
    "--tolerance", type=takes.POSITIVE, help="In the corrected unit. Default: from the fit."
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def check(as_json: bool, **options: Any) -> None:
    """Say whether a calibration still holds for a log, and exit with 1 if not."""
    verdict = checks.check(notify=say, **options)
    click.echo(verdict.to_json() if as_json else verdict.report(), nl=False)
    sys.exit(0 if verdict.holds else 1)


@click.command()
@click.argument("calibration", type=takes.INPUT)
@click.option("--to", type=click.Choice(exports.TARGETS), required=True)
@takes.output
@click.option("--name", default="calib", show_default=True, help="For C: the prefix of every name.")
@click.option(
    "--unit",
    type=click.Choice(list(exports.UNITS)),
    help="For Adafruit: the readings' unit. Default: uT.",
)
@click.option("--scale", type=takes.POSITIVE, help="For Adafruit: one count, in that unit.")
@takes.size
def export(output: str | None, **options: Any) -> None:
    """Write a calibration as a MicroPython module, a C header or Adafruit's JSON."""
    exports.export(output=output or "-", notify=say, **options)


@click.command()
@click.argument("kind", type=click.Choice(["tumble", "mag", "accel", "gyro", "drift", "imu"]))
@takes.output
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--minutes", type=click.FloatRange(0.2, 1440), help="Default: enough for the kind.")
def simulate(kind: str, output: str | None, seed: int, minutes: float | None) -> None:
    """Write a simulated log, with its true calibration in the title."""
    from calib.host.simulate.logs import write_log

    write_log(kind, output, seed, minutes)
