"""`calib mag`, `accel`, `gyro` and `drift`, and `calib simulate`, which makes logs for them."""

from __future__ import annotations

from typing import Any

import click
import numpy as np

from calib.host.commands.shared import INPUT, OUTPUT, POSITIVE, Job, check_outputs, log_options
from calib.host.output import writing
from calib.host.provenance import load_calibration

gravity_option = click.option(
    "--gravity", type=POSITIVE, help="Roughly 1 g in the readings' unit. Default: from the log."
)
field_option = click.option(
    "--field", type=POSITIVE, help="The rough field strength, in the readings' unit."
)
planar_option = click.option("--planar", is_flag=True, help="For a device that only turns about z.")
rate_option = click.option(
    "--rate", type=POSITIVE, help="Samples a second, if the log's times do not say."
)
_SIMULATIONS = {
    "tumble": "tumble",
    "mag": "wrist",
    "accel": "wear",
    "gyro": "warm_up",
    "drift": "walk",
    "imu": "imu",
}


@click.command()
@log_options
@field_option
@planar_option
def mag(**options: Any) -> None:
    """Replay a magnetometer's log through MagCalibrator."""
    Job.calibrate("mag", options)


@click.command()
@log_options
@rate_option
@gravity_option
@click.option("--start", type=INPUT, help="A calibration to improve on, such as a sweep's.")
def accel(start: str | None, **options: Any) -> None:
    """Replay an accelerometer's log through AccelCalibrator.

    A sweep of temperature in one pose gives the change with temperature alone.
    """
    Job.calibrate("accel", options | {"start": start and load_calibration(start)[0]})


@click.command()
@log_options
@rate_option
def gyro(**options: Any) -> None:
    """Replay a gyroscope's log through GyroCalibrator."""
    Job.calibrate("gyro", options)


@click.command()
@log_options
@click.option("--degree", type=click.IntRange(1, 8), default=1, show_default=True)
@click.option("--through-origin", is_flag=True, help="No error where x is zero.")
@click.option(
    "--half-life", type=click.FloatRange(1), help="Follow slow change, over this many references."
)
def drift(**options: Any) -> None:
    """Replay rows of x, measured, reference through DriftCorrector."""
    Job.calibrate("drift", options)


@click.command()
@click.argument("kind", type=click.Choice(list(_SIMULATIONS)))
@click.option("-o", "--output", type=OUTPUT, help="Default: standard output.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--minutes", type=click.FloatRange(0.2, 1440), help="Default: enough for the kind.")
def simulate(kind: str, output: str | None, seed: int, minutes: float | None) -> None:
    """Write a simulated log, with its true calibration in the title."""
    from calib.host import simulate as simulations

    check_outputs([], output)
    made = getattr(simulations, _SIMULATIONS[kind])(
        seed, **({"minutes": minutes} if minutes else {})
    )
    truths = [
        f"{name} ({' '.join(f'{number:.5g}' for number in np.ravel(value))})"
        for name, value in made.truth.items()
        if np.size(value) <= 3
    ]
    with writing(output) as file:
        file.write(
            f"# Simulated by calib with seed {seed}, not recorded. "
            f"True at the end: {' and '.join(truths)}\n"
        )
        np.savetxt(
            file, made.rows, fmt="%.7g", delimiter=",", header=",".join(made.names), comments=""
        )
