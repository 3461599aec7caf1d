"""The options that several commands take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)
INPUTS = click.Path(exists=True, allow_dash=True)
OUTPUT = click.Path(dir_okay=False)
POSITIVE = click.FloatRange(0, 1e15, min_open=True)


def _stack(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _radius(
    context: click.Context, option: click.Parameter, text: str | None
) -> list[float] | None:
    try:
        values = None if text is None else [float(part) for part in text.split(":")]
    except ValueError:
        values = []
    if values is not None and not (
        len(values) in (1, 2) and 0 <= values[0] <= values[-1] < 1e15 and values[-1]
    ):
        raise click.BadParameter("give a radius such as 20, or a range such as 2:30.")
    return values


def _gyro_unit(
    context: click.Context, option: click.Parameter, text: str | None
) -> str | float | None:
    if text in (None, "deg/s", "rad/s"):
        return text
    try:
        return POSITIVE(text, option, context)
    except click.BadParameter:
        raise click.BadParameter("give deg/s, rad/s, or the degrees a second of a count.") from None


def _sizes(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    return tuple(POSITIVE(part, option, context) for part in text.split(",")) if text else None


layout = _stack(
    click.option("--columns", help="Names, or field numbers from 1, separated by commas."),
    click.option("--prefix", help="Read only the lines that start with this word, such as Uni."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."
    ),
)
channel = _stack(
    click.option("--reading", metavar="NAME", help="The column of what a one-channel sensor read."),
    click.option("--value", metavar="NAME", help="The column of the known values."),
)
result = _stack(
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    click.option(
        "--save", type=OUTPUT, help="Write the calibration, for apply, export or a board."
    ),
    click.option(
        "--state",
        type=OUTPUT,
        help="Write all that was learnt, which calib.load opens. A fit's can be merged.",
    ),
)
calibrating = _stack(
    layout,
    result,
    click.option("--plot", type=OUTPUT, help="Draw the data and the result: .png, .svg or .pdf."),
)
fit = _stack(
    channel,
    click.option("--degree", type=click.IntRange(1, 20), help="Of a polynomial."),
    click.option("--through-origin", is_flag=True, help="A line with no intercept."),
    click.option(
        "--noise-ratio",
        type=POSITIVE,
        help="For a line whose x is noisy too: y's noise over x's. With --reading, x is that.",
    ),
    click.option(
        "--axis-aligned", is_flag=True, help="An ellipse or ellipsoid with no cross terms."
    ),
    click.option(
        "--radius",
        callback=_radius,
        metavar="R|LOW:HIGH",
        help="A known radius, or a range for a posterior.",
    ),
    click.option("--noise", type=POSITIVE, help="The known noise, for a posterior."),
    click.option(
        "--method",
        type=click.Choice(["adjusted", "ols", "pratt", "taubin"]),
        help="Default: adjusted.",
    ),
    click.option("--no-check", is_flag=True, help="Skip the quality gate."),
    click.option("--keep-outliers", is_flag=True, help="Fit a shape to every row."),
    click.option(
        "--half-life", type=click.FloatRange(1), help="Forget old samples, halving over this many."
    ),
    click.option(
        "--counts", is_flag=True, help="Sum signed 16-bit integers exactly, as a board can."
    ),
    click.option("--unsigned", is_flag=True, help="As --counts, for readings from 0 to 65535."),
)
gravity = click.option(
    "--gravity", type=POSITIVE, help="Roughly 1 g in the readings' unit. Default: from the log."
)
field = click.option(
    "--field", type=POSITIVE, help="The rough field strength, in the readings' unit."
)
planar = click.option("--planar", is_flag=True, help="For a device that only turns about z.")
rate = click.option(
    "--rate", type=POSITIVE, help="Samples a second, if the log's times do not say."
)
imu = _stack(
    rate,
    click.option(
        "--gyro-unit",
        callback=_gyro_unit,
        help="deg/s, rad/s, or the degrees a second of one count. Default: from the log.",
    ),
    click.option(
        "--mag-axes",
        help="Which magnetometer axis lies along each of the gyroscope's, such as y,x,-z.",
    ),
)
size = click.option(
    "--size",
    callback=_sizes,
    help="Scale the output to this length, such as 1 (g) or 50 (µT). For an IMU, both: 1,50.",
)
output = click.option("-o", "--output", type=OUTPUT, help="Default: standard output.")
