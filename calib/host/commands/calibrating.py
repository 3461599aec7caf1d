"""The commands that give calibrations: from a log, from saved sums, or from many logs."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

import click

from calib.host.calibrate import calibrate, merging
from calib.host.commands.delivery import Delivery, say, show
from calib.host.commands.options import (
    INPUT,
    INPUTS,
    LOG,
    MODEL_OPTIONS,
    OUTPUT,
    RESULT,
    options_of,
    takes,
)
from calib.host.families.shapes import RANGE_OF_RADII
from calib.host.logs.source import files_in, paths_of
from calib.host.models import MODELS, Model
from calib.host.provenance import load_calibration

_LIMIT = "A column's limits; either may be left out. `center` covers center_x and the others."


def _calibrate(model: str, log: str | tuple[str, ...], **options: Any) -> None:
    inputs = files_in(paths_of(log)) + paths_of(options.get("start"))
    delivery = Delivery.taken_from(options, inputs)
    if options.get("start"):
        options["start"] = load_calibration(options["start"])[0]
    delivery.hand_over(calibrate(model, log, notify=say, **options))


@click.command()
@click.argument("model")
@click.argument("log", type=INPUT)
@takes(LOG, RESULT, "plot", options_of(one for one in MODELS.values() if one.is_fit))
def fit(model: str, **options: Any) -> None:
    """Fit a model to a log, or to standard input as -.

    MODEL is line, polynomial, thermistor, power or table for a sensor with one channel; circle,
    ellipse, sphere or ellipsoid for one with two or three; or regression.
    """
    if options["save"] and len(options["radius"] or ()) == 2:
        raise ValueError(RANGE_OF_RADII)
    _calibrate(model, **options)


@click.command()
@click.argument("states", type=INPUT, nargs=-1, required=True)
@takes(RESULT, "no_check")
def merge(states: tuple[str, ...], no_check: bool, **options: Any) -> None:
    """Combine a fit's saved sums from many runs or processes, and solve them."""
    delivery = Delivery.taken_from(options, states)
    delivery.hand_over(merging.merge(states, no_check, say))


def command_of(model: Model) -> click.Command:
    """A calibrator has its own. Only an IMU's log may be several files."""
    command = takes(LOG, RESULT, "plot", options_of([model]))(partial(_calibrate, model.name))
    log = click.argument("log", type=INPUTS, nargs=-1 if model.role == "imu" else 1, required=True)
    return click.command(model.name, help=model.about)(log(command))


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
