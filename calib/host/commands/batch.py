"""`calib batch`."""

from __future__ import annotations

from typing import Any

import click

from calib.host.calibrate import NAMES
from calib.host.commands.fit import fit_options
from calib.host.commands.imu import imu_options
from calib.host.commands.replay import field_option, gravity_option, planar_option
from calib.host.commands.shared import OUTPUT, layout_options, say
from calib.results.inertial import SAME_AXES


def _limits(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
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
@click.option("-o", "--output", "table", type=OUTPUT, required=True, help="The table, as CSV.")
@click.option(
    "--limit",
    "limits",
    multiple=True,
    callback=_limits,
    metavar="NAME=LOW:HIGH",
    help="A column's limits; either may be left out. `center` covers center_x and the others.",
)
@click.option("--keep", type=click.Path(file_okay=False), help="A folder for each calibration.")
@click.option("--plots", is_flag=True, help="Keep each unit's picture there too.")
@click.option("--jobs", type=click.IntRange(1), help="Processes. Default: one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@layout_options
@fit_options
@imu_options
@gravity_option
@field_option
@planar_option
def batch(model: str, **options: Any) -> None:
    """Calibrate many logs or saved states, and write one row for each.

    MODEL is any of calib fit's, or mag, accel, gyro, drift or imu, and takes the options that it
    does there. Each PATH is a file or a folder. After an interruption, run it again to carry on.
    """
    from calib.host import batch as batches

    if options["mag_axes"] == SAME_AXES:
        del options["mag_axes"]
    click.echo(batches.batch(model, notify=say, **options).report(), nl=False)
