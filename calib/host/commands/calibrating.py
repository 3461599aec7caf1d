"""The commands that give a calibration from logs or from saved sums."""

from __future__ import annotations

from typing import Any

import click

from calib.host.calibrate import calibrate, fitting, merging
from calib.host.commands import options as takes
from calib.host.commands.delivery import Delivery, say
from calib.host.logs.source import files_in, paths_of
from calib.host.models import FITS
from calib.host.provenance import load_calibration

_log = click.argument("log", type=takes.INPUT)


def _calibrate(model: str, log: str | tuple[str, ...], **options: Any) -> None:
    delivery = Delivery.taken_from(options, files_in(paths_of(log)))
    delivery.hand_over(calibrate(model, log, notify=say, **options))


@click.command()
@click.argument("model", type=click.Choice(FITS), metavar="MODEL")
@_log
@takes.calibrating
@takes.fit
def fit(model: str, **options: Any) -> None:
    """Fit a model to a log, or to standard input as -.

    MODEL is line, polynomial, thermistor or power for a sensor with one channel; circle, ellipse,
    sphere or ellipsoid for one with two or three; or regression.
    """
    if options["save"] and len(options["radius"] or ()) == 2:
        raise click.UsageError(fitting.RANGE_OF_RADII)
    _calibrate(model, **options)


@click.command()
@click.argument("log", type=takes.INPUTS, nargs=-1, required=True)
@takes.calibrating
@takes.imu
@takes.gravity
@takes.field
def imu(**options: Any) -> None:
    """Calibrate the accelerometer, the gyroscope and any magnetometer of a log.

    Several files, or a folder, with a sensor in each, are joined by their times.
    """
    _calibrate("imu", **options)


@click.command()
@_log
@takes.calibrating
@takes.field
@takes.planar
def mag(**options: Any) -> None:
    """Replay a magnetometer's log through MagCalibrator."""
    _calibrate("mag", **options)


@click.command()
@_log
@takes.calibrating
@takes.rate
@takes.gravity
@click.option("--start", type=takes.INPUT, help="A calibration to improve on, such as a sweep's.")
def accel(start: str | None, **options: Any) -> None:
    """Replay an accelerometer's log through AccelCalibrator.

    A sweep of temperature in one pose gives the change with temperature alone.
    """
    _calibrate("accel", start=start and load_calibration(start)[0], **options)


@click.command()
@_log
@takes.calibrating
@takes.rate
def gyro(**options: Any) -> None:
    """Replay a gyroscope's log through GyroCalibrator."""
    _calibrate("gyro", **options)


@click.command()
@_log
@takes.calibrating
@click.option("--degree", type=click.IntRange(1, 8), default=1, show_default=True)
@click.option("--through-origin", is_flag=True, help="No error where x is zero.")
@click.option(
    "--half-life", type=click.FloatRange(1), help="Forget at least this fast, in references."
)
@click.option(
    "--every", type=click.IntRange(1), help="Learn from one row in this many, and correct them all."
)
def drift(**options: Any) -> None:
    """Replay rows of x, measured, reference through DriftCorrector, as a device would.

    x may be the reading itself: name that column twice in --columns.
    """
    _calibrate("drift", **options)


@click.command()
@click.argument("states", type=takes.INPUT, nargs=-1, required=True)
@takes.result
@click.option("--no-check", is_flag=True, help="Merge the parts even if they disagree.")
def merge(states: tuple[str, ...], no_check: bool, **options: Any) -> None:
    """Combine a fit's saved sums from many runs or processes, and solve them."""
    delivery = Delivery.taken_from(options, states)
    delivery.hand_over(merging.merge(states, no_check, say))
