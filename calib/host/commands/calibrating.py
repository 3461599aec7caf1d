"""The commands that give a calibration from logs or from saved sums."""

from functools import partial
from typing import Any

import click

from calib.host.calibrate import calibrate, merging
from calib.host.commands.delivery import Delivery, say
from calib.host.commands.options import INPUT, INPUTS, LOG, RESULT, options_of, takes
from calib.host.families.shapes import RANGE_OF_RADII
from calib.host.logs.source import files_in, paths_of
from calib.host.models import MODELS, Model
from calib.host.provenance import load_calibration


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
