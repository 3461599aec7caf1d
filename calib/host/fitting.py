"""Fitting a log as `calib fit` does: bad rows are passed over, and a changed offset is refused."""

from __future__ import annotations

from typing import Any

import numpy as np

import calib
from calib.host import outliers
from calib.host.models import FITS, MODELS
from calib.host.offset_change import find_change
from calib.host.outcome import Outcome, drawing
from calib.host.provenance import provenance_of
from calib.host.samples import Array, Samples
from calib.host.screening import Screen
from calib.host.source import Notify, Source

_ROUND, _OVAL = ("circle", "sphere"), ("ellipse", "ellipsoid")
RANGE_OF_RADII = "A range of radii gives a posterior, which takes no --save or --method."
_APPLIES: dict[str, Any] = {
    "degree": ("polynomial",),
    "through_origin": ("line",),
    "axis_aligned": _OVAL,
    "radius": _ROUND,
    "noise": _ROUND,
    "no_check": _ROUND + _OVAL,
    "keep_outliers": _ROUND + _OVAL,
    "counts": ("line", *_ROUND, *_OVAL),
    "unsigned": ("line", *_ROUND, *_OVAL),
    "method": FITS,
    "half_life": FITS,
}


def _radii(options: dict[str, Any]) -> list[float]:
    return list(np.atleast_1d(options.get("radius", [])).tolist())


def check_options(model: str, options: dict[str, Any]) -> None:
    """`options` are those that are set."""
    for name in options:
        models, flag = _APPLIES.get(name, ()), "--" + name.replace("_", "-")
        if not models:
            raise ValueError(f"{flag} does not go with {model}.")
        if model not in models:
            raise ValueError(f"{flag} goes with {' or '.join(models)}, not {model}.")
    is_ranged = len(_radii(options)) == 2
    if "noise" in options and not is_ranged:
        raise ValueError("--noise goes with a range of radii, such as --radius 2:30.")
    if is_ranged and "method" in options:
        raise ValueError(RANGE_OF_RADII)


def _accumulator(model: str, width: int, options: dict[str, Any]) -> Any:
    names = ("half_life", "degree", "through_origin", "axis_aligned", "counts", "unsigned")
    given = {name: options[name] for name in names if name in options}
    if model == "polynomial" and "degree" not in given:
        raise ValueError("A polynomial needs --degree, such as --degree 2.")
    if model == "regression":
        given["inputs"] = width - 1
    if "unsigned" in given:
        given["counts"] = True
    return getattr(calib, MODELS[model].learner)(**given)


def solved(accumulator: Any, options: dict[str, Any]) -> Any:
    radii = _radii(options)
    if len(radii) == 2:
        return accumulator.posterior(tuple(radii), options.get("noise"))
    given = {"method": options.get("method"), "radius": radii[0] if radii else None}
    given["check"] = False if "no_check" in options else None
    return accumulator.solve(**{name: value for name, value in given.items() if value is not None})


def _feed(accumulator: Any, screen: Screen, notify: Notify) -> None:
    for chunk in screen.chunks():
        accumulator.extend(chunk)
    for note in screen.notes():
        notify(note)
    if accumulator.skipped:
        notify(f"Skipped {accumulator.skipped} rows that are out of range for these sums.")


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


def _suspect_rows(
    accumulator: Any, result: Any, samples: Samples, shown: Array, notify: Notify
) -> list[int]:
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
        notify(
            f"{count} data row{'s are' if count > 1 else ' is'} far off the fit, "
            f"but not left out of it: {listed}."
        )
    return found


def fit(model: str, outcome: Outcome, source: Source, notify: Notify, **options: Any) -> None:
    role, is_shape, facts = MODELS[model].role, model in _ROUND + _OVAL, outcome.facts
    # Sums that are refused alone may do once they are merged, so they are kept either way.
    accumulator = outcome.learner = _accumulator(model, source.samples.width, options)
    screen = Screen(source.samples, is_shape and "keep_outliers" not in options)
    _feed(accumulator, screen, notify)
    shown, dropped = screen.sample[screen.is_used], screen.sample[~screen.is_used]
    outcome.sample, outcome.draw = shown, drawing(role, outcome, shown, dropped)
    facts["skipped"] = source.skipped + accumulator.skipped + screen.passed_over["zeros"]
    if is_shape:
        facts |= {name: screen.passed_over[name] for name in ("outliers", "clipped", "resting")}
        if not options.keys() & {"no_check", "half_life"}:
            _check_one_offset(screen)
    result = outcome.result = solved(accumulator, options)
    outcome.provenance = provenance_of(source, role, screen.chunks())
    if not is_shape:
        facts["suspect_rows"] = _suspect_rows(accumulator, result, source.samples, shown, notify)
    elif result.model != "posterior":
        facts["spread"] = _spread(result, screen)
        text = f"{facts['spread']:.2%} of the corrected length, over the rows used"
        outcome.rows.append(("spread", text))
