"""The options of `calib fit`, and the accumulator and the solve that they call for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

import calib
from calib.accumulator import Accumulator
from calib.base import Result
from calib.host.kinds import Array, Notify
from calib.host.models import FITS, MODELS

Options = dict[str, Any]  # Those that are set.

_ROUND, _OVAL = ("circle", "sphere"), ("ellipse", "ellipsoid")
SHAPES = _ROUND + _OVAL
_CHANNELS = ("line", "polynomial", "thermistor", "power")
RANGE_OF_RADII = "A range of radii gives a posterior, which takes no --save or --method."
_APPLIES = {
    "reading": _CHANNELS,
    "value": _CHANNELS,
    "degree": ("polynomial",),
    "through_origin": ("line",),
    "noise_ratio": ("line",),
    "axis_aligned": _OVAL,
    "radius": _ROUND,
    "noise": _ROUND,
    "no_check": SHAPES,
    "keep_outliers": SHAPES,
    "counts": ("line", *SHAPES),
    "unsigned": ("line", *SHAPES),
    "method": tuple(FITS),
    "half_life": tuple(FITS),
}


def radii(options: Options) -> list[float]:
    return list(np.atleast_1d(options.get("radius", [])).tolist())


def check_options(model: str, options: Options) -> None:
    for name in options:
        models, flag = _APPLIES.get(name, ()), "--" + name.replace("_", "-")
        if not models:
            raise ValueError(f"{flag} does not go with {model}.")
        if model not in models:
            raise ValueError(f"{flag} goes with {' or '.join(models)}, not {model}.")
    is_ranged = len(radii(options)) == 2
    if "noise" in options and not is_ranged:
        raise ValueError("--noise goes with a range of radii, such as --radius 2:30.")
    if is_ranged and "method" in options:
        raise ValueError(RANGE_OF_RADII)


def new_fit(model: str, width: int, options: Options) -> Accumulator:
    names = ("half_life", "degree", "through_origin", "axis_aligned", "counts", "unsigned")
    given = {name: options[name] for name in names if name in options}
    if model == "polynomial" and "degree" not in given:
        raise ValueError("A polynomial needs --degree, such as --degree 2.")
    if model == "regression":
        given["inputs"] = width - 1
    if "unsigned" in given:
        given["counts"] = True
    fit: Accumulator = getattr(calib, MODELS[model].learner)(**given)
    return fit


def feed(fit: Accumulator, chunks: Iterable[Array], notify: Notify) -> None:
    for chunk in chunks:
        fit.extend(chunk)
    if fit.skipped:
        notify(f"Skipped {fit.skipped} row{'s' * (fit.skipped > 1)} out of this model's range.")


def solved(fit: Accumulator, options: Options) -> Result:
    known = radii(options)
    if len(known) == 2 and isinstance(fit, (calib.CircleFit, calib.SphereFit)):
        return fit.posterior((known[0], known[1]), options.get("noise"))
    given: Options = {name: options[name] for name in ("method", "noise_ratio") if name in options}
    given |= {"radius": known[0]} if known else {}
    result: Result = fit.solve(**given | ({"check": False} if "no_check" in options else {}))
    return result
