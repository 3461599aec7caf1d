"""`calib fit`."""

from __future__ import annotations

from typing import Any

import click
import numpy as np

import calib
from calib.host import outliers
from calib.host.commands.shared import (
    POSITIVE,
    Job,
    log_options,
    say,
)
from calib.host.models import FITS, MODELS
from calib.host.offset_change import find_change
from calib.host.samples import Array, Samples
from calib.host.screening import Screen

_ROUND, _OVAL = ("circle", "sphere"), ("ellipse", "ellipsoid")
_APPLIES = {
    "degree": ("polynomial",),
    "through_origin": ("line",),
    "axis_aligned": _OVAL,
    "radius": _ROUND,
    "noise": _ROUND,
    "no_check": _ROUND + _OVAL,
    "keep_outliers": _ROUND + _OVAL,
    "counts": ("line", *_ROUND, *_OVAL),
    "unsigned": ("line", *_ROUND, *_OVAL),
}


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


def _check_options(model: str, job: Job, options: dict[str, Any]) -> None:
    for name, models in _APPLIES.items():
        if options[name] not in (None, False) and model not in models:
            raise click.UsageError(
                f"--{name.replace('_', '-')} goes with {' or '.join(models)}, not {model}."
            )
    ranged = len(options["radius"] or ()) == 2
    if model == "polynomial" and options["degree"] is None:
        raise click.UsageError("A polynomial needs --degree, such as --degree 2.")
    if options["noise"] and not ranged:
        raise click.UsageError("--noise goes with a range of radii, such as --radius 2:30.")
    if ranged and (job.save or options["method"]):
        raise click.UsageError(
            "A range of radii gives a posterior, which takes no --save or --method."
        )


def _accumulator(model: str, width: int, options: dict[str, Any]) -> Any:
    names = ("half_life", "degree", "through_origin", "axis_aligned", "counts", "unsigned")
    given = {name: options[name] for name in names if options[name]}
    if model == "regression":
        given["inputs"] = width - 1
    if options["unsigned"]:
        given["counts"] = True
    return getattr(calib, MODELS[model].learner)(**given)


def _solve(accumulator: Any, options: dict[str, Any]) -> Any:
    radius = options["radius"] or []
    if len(radius) == 2:
        return accumulator.posterior(tuple(radius), options["noise"])
    given = {"method": options["method"], "radius": radius[0] if radius else None}
    given["check"] = False if options["no_check"] else None
    return accumulator.solve(**{name: value for name, value in given.items() if value is not None})


def _feed(accumulator: Any, screen: Screen) -> None:
    for chunk in screen.chunks():
        accumulator.extend(chunk)
    for note in screen.notes():
        say(note)
    if accumulator.skipped:
        say(f"Skipped {accumulator.skipped} rows that are out of range for these sums.")


def _check_one_offset(screen: Screen) -> None:
    if change := find_change(screen.sample, screen.is_used):
        row = screen.places[change.at] + 1
        raise calib.FitError(
            "misfit",
            f"The offset changed near data row {row}, by about {change.shift:.0%} of the radius. "
            "Fit the rows after that alone, or follow the change with calib mag or --half-life.",
        )


def _spread(result: Any, screen: Screen) -> float:
    """The standard deviation of the corrected lengths over their mean, for the rows used."""
    total = square = count = 0.0
    for chunk in screen.chunks():
        misses = outliers.lengths(result, chunk) / result.radius - 1
        total, square, count = total + misses.sum(), square + misses @ misses, count + len(chunk)
    mean = total / count
    return float(np.sqrt(max(square / count - mean * mean, 0)) / (1 + mean))


def _suspect_rows(accumulator: Any, result: Any, samples: Samples, shown: Array) -> list[int]:
    result, shown = outliers.without_wild_inputs(accumulator, result, shown)
    limit, start, count = outliers.suspect_limit(result, shown), 1, 0
    found: list[int] = []
    for chunk in samples.chunks():
        places = outliers.suspects(result, chunk, limit) + start
        found, start, count = (
            (found + places[:100].tolist())[:100],
            start + len(chunk),
            count + len(places),
        )
    if found:
        listed = ", ".join(map(str, found[:10])) + ", ..." * (count > 10)
        say(
            f"{count} data row{'s are' if count > 1 else ' is'} far off the fit, "
            f"but not left out of it: {listed}."
        )
    return found


@click.command()
@click.argument("model", type=click.Choice(FITS), metavar="MODEL")
@log_options
@click.option("--degree", type=click.IntRange(1, 20), help="Of a polynomial.")
@click.option("--through-origin", is_flag=True, help="A line with no intercept.")
@click.option("--axis-aligned", is_flag=True, help="An ellipse or ellipsoid with no cross terms.")
@click.option(
    "--radius",
    callback=_radius,
    metavar="R|LOW:HIGH",
    help="A known radius, or a range for a posterior.",
)
@click.option("--noise", type=POSITIVE, help="The known noise, for a posterior.")
@click.option(
    "--method", type=click.Choice(["adjusted", "ols", "pratt", "taubin"]), help="Default: adjusted."
)
@click.option("--no-check", is_flag=True, help="Skip the quality gate.")
@click.option("--keep-outliers", is_flag=True, help="Fit a shape to every row.")
@click.option(
    "--half-life", type=click.FloatRange(1), help="Forget old samples, halving over this many."
)
@click.option("--counts", is_flag=True, help="Sum signed 16-bit integers exactly, as a board can.")
@click.option("--unsigned", is_flag=True, help="As --counts, for readings from 0 to 65535.")
def fit(model: str, **options: Any) -> None:
    """Fit a model to a log, or to standard input as -.

    MODEL is line, polynomial, regression, circle, ellipse, sphere or ellipsoid.
    """
    job = Job(**{name: options.pop(name) for name in Job.__dataclass_fields__})
    _check_options(model, job, options)
    role, shape = MODELS[model].role, model in _ROUND + _OVAL
    with job.reading(role) as (log, samples):
        accumulator = _accumulator(model, samples.width, options)
        screen = Screen(samples, shape and not options["keep_outliers"])
        _feed(accumulator, screen)
        shown, dropped = screen.sample[screen.is_used], screen.sample[~screen.is_used]
        facts: dict[str, Any] = {
            "rows": log.rows,
            "skipped": log.skipped_lines + accumulator.skipped + screen.passed_over["zeros"],
        }
        if shape:
            facts |= {name: screen.passed_over[name] for name in ("outliers", "clipped", "resting")}
        # Sums that are refused alone may do once they are merged.
        job.keep_state(accumulator)
        try:
            if shape and not (options["no_check"] or options["half_life"]):
                _check_one_offset(screen)
            result = _solve(accumulator, options)
        except calib.FitError as problem:
            job.draw(
                role, shown, dropped, log.names, None, f"refused ({problem.reason}). {problem}"
            )
            raise job.refuse(problem.reason, str(problem), facts) from None
        extra = []
        if not shape:
            facts["suspect_rows"] = _suspect_rows(accumulator, result, samples, shown)
        elif result.model != "posterior":
            facts["spread"] = _spread(result, screen)
            extra = [
                ("spread", f"{facts['spread']:.2%} of the corrected length, over the rows used")
            ]
        job.draw(role, shown, dropped, log.names, result, f"{model} from {result.count} samples")
        job.deliver(result, facts, log.names, extra)
