"""Calibrating from a log, as the commands do."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from calib.errors import FitError
from calib.host import fitting, motioncal, replays
from calib.host.logs import Columns
from calib.host.models import FITS, MODELS
from calib.host.outcome import Outcome
from calib.host.source import Notify, noting, reading

_REPLAYS: dict[str, Callable[..., None]] = {
    "mag": replays.mag,
    "accel": replays.accel,
    "gyro": replays.gyro,
    "drift": replays.drift,
    "imu": replays.imu,
}
NAMES = [*FITS, *_REPLAYS]
_SHARED_PARAMETERS = 3  # Of each replay: the outcome, the source and `notify`.
_FLAGS = (
    "through_origin", "axis_aligned", "no_check", "keep_outliers", "counts", "unsigned", "planar",
)  # fmt: skip


def _is_set(name: str, value: Any) -> bool:
    """Zero turns a flag off. For any other option it is a value, to be checked."""
    return bool(value) if name in _FLAGS else value is not None


def checked_options(model: str, options: dict[str, Any]) -> dict[str, Any]:
    """Those that are set. Raises `ValueError` for a model that has no such option."""
    given = {name: value for name, value in options.items() if _is_set(name, value)}
    if model in FITS:
        fitting.check_options(model, given)
        return given
    if model not in _REPLAYS:
        raise ValueError(f"The model must be one of {', '.join(NAMES)}.")
    known = list(inspect.signature(_REPLAYS[model]).parameters)[_SHARED_PARAMETERS:]
    for name in given.keys() - set(known):
        raise ValueError(f"--{name.replace('_', '-')} does not go with {model}.")
    return given


def calibrate(
    model: str,
    log: Any,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
    notify: Notify | None = None,
    **options: Any,
) -> Outcome:
    """Do to a log's path, a frame or an array what the command of this name does.

    `model` is one of `calib fit`'s, or "mag", "accel", "gyro", "drift" or "imu". `options` are the
    command's, with underscores. `notify` is told each note as it is made. Data that give no result
    give an outcome with none; a log that cannot be read raises `ValueError`.
    """
    given, outcome = checked_options(model, options), Outcome()
    note = noting(outcome.notes, notify)
    role = MODELS[model].role if model in FITS else "compass" if "planar" in given else model
    work = partial(fitting.fit, model) if model in FITS else _REPLAYS[model]
    layout = {"prefix": prefix, "decimal": decimal, "timed": model == "imu"}
    with reading(log, role, note, columns, **layout) as source:
        outcome.names, outcome.file = source.names, source.file
        outcome.facts["rows"] = source.samples.count
        if source.layout:
            outcome.saved = motioncal.count_size(source.layout, source.places)
        try:
            work(outcome, source, note, **given)
        except FitError as problem:
            outcome.refuse(problem.reason, str(problem))
    return outcome
