"""`calib imu`: every sensor of a log, in one command."""

from __future__ import annotations

from typing import Any

import click

from calib.host.commands.replay import field_option, gravity_option, rate_option
from calib.host.commands.shared import POSITIVE, Job, log_options, stack


def _gyro_unit(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text in (None, "deg/s", "rad/s"):
        return text
    try:
        return POSITIVE(text, option, context)
    except click.BadParameter:
        raise click.BadParameter("give deg/s, rad/s, or the degrees a second of a count.") from None


imu_options = stack(
    rate_option,
    click.option(
        "--gyro-unit",
        callback=_gyro_unit,
        help="deg/s, rad/s, or the degrees a second of one count. Default: from the log.",
    ),
    click.option(
        "--mag-axes",
        default="x,y,z",
        help="Which magnetometer axis lies along each of the gyroscope's, such as y,x,-z.",
    ),
)


@click.command()
@log_options
@imu_options
@gravity_option
@field_option
def imu(**options: Any) -> None:
    """Calibrate the accelerometer, the gyroscope and any magnetometer of a log."""
    Job.calibrate("imu", options)
