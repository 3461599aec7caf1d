"""`calib batch`."""

from __future__ import annotations

import sys
from typing import Any

import click

from calib.host.calibrate import NAMES
from calib.host.commands import options as takes
from calib.host.commands.delivery import say


def _limits(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, tuple[float | None, float | None]]:
    limits = {}
    for text in texts:
        name, _, span = text.partition("=")
        try:
            low, high = (float(end) if end.strip() else None for end in span.split(":"))
        except ValueError:
            low = high = None
        ends = [end for end in (low, high) if end is not None]
        if not ends or not ends[0] <= ends[-1] or name.strip() in limits:
            raise click.BadParameter("give each once, as in radius=45:55 or residual_sd=:0.8.")
        limits[name.strip()] = low, high
    return limits


@click.command()
@click.argument("model", type=click.Choice(NAMES), metavar="MODEL")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "-o", "--output", "table", type=takes.OUTPUT, required=True, help="The table: .csv or .parquet."
)
@click.option(
    "--limit",
    "limits",
    multiple=True,
    callback=_limits,
    metavar="NAME=LOW:HIGH",
    help="A column's limits; either may be left out. `center` covers center_x and the others.",
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False),
    help="A folder for the calibration of each unit that passes.",
)
@click.option("--plots", is_flag=True, help="Draw the fleet beside the table, and each unit.")
@click.option("--strict", is_flag=True, help="Exit with 1 unless every unit passes.")
@click.option("--jobs", type=click.IntRange(1), help="Processes. Default: one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@takes.layout
@takes.fit
@takes.imu
@takes.gravity
@takes.field
@takes.planar
def batch(model: str, strict: bool, **options: Any) -> None:
    """Calibrate many logs or saved states, and write one row for each.

    MODEL is any of calib fit's, or mag, accel, gyro, drift or imu, and takes the options that it
    does there. Each PATH is a file or a folder. After an interruption, run it again to carry on.
    """
    from calib.host import batch as batches

    fleet = batches.batch(model, notify=say, **options)
    click.echo(fleet.report(), nl=False)
    sys.exit(1 if strict and fleet.passed_share < 1 else 0)
