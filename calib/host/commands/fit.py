"""`calib fit`."""

from __future__ import annotations

from typing import Any

import click

from calib.host.commands.shared import POSITIVE, Job, log_options, stack
from calib.host.fitting import RANGE_OF_RADII
from calib.host.models import FITS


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


fit_options = stack(
    click.option("--degree", type=click.IntRange(1, 20), help="Of a polynomial."),
    click.option("--through-origin", is_flag=True, help="A line with no intercept."),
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


@click.command()
@click.argument("model", type=click.Choice(FITS), metavar="MODEL")
@log_options
@fit_options
def fit(model: str, **options: Any) -> None:
    """Fit a model to a log, or to standard input as -.

    MODEL is line, polynomial, regression, circle, ellipse, sphere or ellipsoid.
    """
    if options["save"] and len(options["radius"] or ()) == 2:
        raise click.UsageError(RANGE_OF_RADII)
    Job.calibrate(model, options)
