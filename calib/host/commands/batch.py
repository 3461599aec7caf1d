"""`calib batch`."""

from __future__ import annotations

import sys
from typing import Any

import click

from calib.host.commands.delivery import say, show
from calib.host.commands.options import LOG, MODEL_OPTIONS, OUTPUT, takes

_LIMIT = "A column's limits; either may be left out. `center` covers center_x and the others."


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
@click.argument("model")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("-o", "--output", "table", type=OUTPUT, required=True, help="A .csv or .parquet.")
@click.option(
    "--limit", "limits", multiple=True, callback=_limits, metavar="NAME=LOW:HIGH", help=_LIMIT
)
@takes("keep plots strict jobs cluster", LOG, *(name for name in MODEL_OPTIONS if name != "start"))
def batch(model: str, strict: bool, **options: Any) -> None:
    """Calibrate many logs or saved states, and write one row for each.

    MODEL is any of calib fit's, or mag, accel, gyro, drift or imu, and takes the options that it
    does there. Each PATH is a file or a folder. After an interruption, run it again to carry on.
    """
    from calib.host import batch as batches

    fleet = batches.batch(model, notify=say, **options)
    show(fleet.report())
    sys.exit(1 if strict and fleet.passed_share < 1 else 0)
