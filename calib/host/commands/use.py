"""The commands that use a calibration, and the one that makes logs to try them on."""

import sys
from typing import Any

import click

from calib.host import check as checks
from calib.host import exports
from calib.host.commands.delivery import say, show
from calib.host.commands.options import INPUT, INPUTS, LOG, output, takes


@click.command()
@click.argument("calibration", type=INPUT)
@click.argument("log", type=INPUT)
@takes(LOG, "reading size invert")
@output
def apply(reading: str | None, columns: str | None, **options: Any) -> None:
    """Write a log as CSV, with its readings corrected.

    A line or a curve adds a column: the value, or "predicted" if it was fitted with --columns.
    """
    from calib.host import rewriting  # It needs Polars at once.

    rewriting.apply(columns=[reading] if reading else columns, notify=say, **options)


@click.command()
@click.argument("calibration", type=INPUT)
@click.argument("log", type=INPUTS, nargs=-1, required=True)
@takes(LOG, "reading value tolerance json")
def check(json: bool, **options: Any) -> None:
    """Say whether a calibration still holds for a log, and exit with 1 if not."""
    verdict = checks.check(notify=say, **options)
    show(verdict.to_json() if json else verdict.report())
    sys.exit(0 if verdict.holds else 1)


@click.command()
@click.argument("calibration", type=INPUT)
@click.option("--to", type=click.Choice(exports.TARGETS), required=True)
@output
@click.option("--name", default="calib", show_default=True, help="For C: the prefix of every name.")
@takes("unit scale size")
def export(**options: Any) -> None:
    """Write a calibration as a MicroPython module, a C header or Adafruit's JSON."""
    exports.export(notify=say, **options)


@click.command()
@click.argument("kind", type=click.Choice(["tumble", "mag", "accel", "gyro", "drift", "imu"]))
@output
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--minutes", type=click.FloatRange(0.2, 1440), help="Default: enough for the kind.")
def simulate(kind: str, output: str, seed: int, minutes: float | None) -> None:
    """Write a simulated log, with its true calibration in the title."""
    from calib.host.simulate.logs import write_log

    write_log(kind, output, seed, minutes)
