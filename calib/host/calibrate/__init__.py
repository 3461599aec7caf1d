"""Calibrating from a log, as the commands do.

`shapes` and `curves` fit it, and `replays`, `drift` and `imu` run it through a calibrator. Each
fills in an `Outcome`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, overload

import calib
from calib.base import FitError
from calib.host.calibrate import curves, drift, fitting, imu, replays, shapes
from calib.host.calibrate.outcome import Outcome
from calib.host.kinds import LogLike, Notify, noting
from calib.host.logs import Columns, motioncal
from calib.host.logs.columns import channel_columns
from calib.host.logs.source import Source, files_in, paths_of, reading
from calib.host.models import FITS, MODELS

_REPLAYS: dict[str, Callable[..., None]] = {
    "mag": replays.mag,
    "accel": replays.accel,
    "gyro": replays.gyro,
    "drift": drift.drift,
    "imu": imu.imu,
}
NAMES = [*FITS, *_REPLAYS]
_SHARED_PARAMETERS = 3  # Of each replay: the outcome, the source and `notify`.
_FLAGS = (
    "through_origin", "axis_aligned", "no_check", "keep_outliers", "counts", "unsigned", "planar",
)  # fmt: skip


def _is_set(name: str, value: object) -> bool:
    """Zero turns a flag off. For any other option it is a value, to be checked."""
    return bool(value) if name in _FLAGS else value is not None


def checked_options(model: str, options: fitting.Options) -> fitting.Options:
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


def role_for(model: str, options: fitting.Options) -> str:
    """What it reads from a log."""
    if model in FITS:
        return "channel" if options.get("reading") is not None else MODELS[model].role
    return "compass" if "planar" in options else model


@contextmanager
def calibrating(
    model: str,
    log: LogLike,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
    notify: Notify | None = None,
    **options: Any,
) -> Iterator[tuple[Outcome, Source]]:
    """As `calibrate`, with the log's rows still at hand."""
    given, outcome = checked_options(model, options), Outcome()
    note, role = noting(outcome.notes, notify), role_for(model, given)
    columns = channel_columns(columns, given.pop("reading", None), given.pop("value", None))
    work = _REPLAYS.get(model) or partial(
        shapes.fit if model in fitting.SHAPES else curves.fit, model, role
    )
    with reading(log, role, note, columns, prefix, decimal) as source:
        outcome.names, outcome.file = source.names, source.file
        outcome.inputs, outcome.facts["rows"] = files_in(paths_of(log)), source.samples.count
        outcome.saved = motioncal.count_size(source.log.table, source.log.columns)
        try:
            work(outcome, source, note, **given)
        except FitError as problem:
            outcome.refuse(problem.reason, str(problem))
        yield outcome, source


@overload
def calibrate(
    model: Literal["line"], log: LogLike, columns: Columns = None, **options: Any
) -> Outcome[calib.LineResult]: ...
@overload
def calibrate(
    model: Literal["polynomial"], log: LogLike, columns: Columns = None, **options: Any
) -> Outcome[calib.PolynomialResult]: ...
@overload
def calibrate(
    model: Literal["ellipsoid", "mag"], log: LogLike, columns: Columns = None, **options: Any
) -> Outcome[calib.ShapeResult]: ...
@overload
def calibrate(
    model: Literal["accel"], log: LogLike, columns: Columns = None, **options: Any
) -> Outcome[calib.AccelResult]: ...
@overload
def calibrate(
    model: Literal["gyro"], log: LogLike, columns: Columns = None, **options: Any
) -> Outcome[calib.GyroResult]: ...
@overload
def calibrate(
    model: Literal["imu"], log: LogLike, columns: Columns = None, **options: Any
) -> Outcome[calib.ImuResult]: ...
@overload
def calibrate(model: str, log: LogLike, columns: Columns = None, **options: Any) -> Outcome: ...
def calibrate(
    model: str,
    log: LogLike,
    columns: Columns = None,
    prefix: str | None = None,
    decimal: str | None = None,
    notify: Notify | None = None,
    **options: Any,
) -> Outcome:
    """Do to a log's path, a frame or an array what the command of this name does.

    `model` is one of `calib fit`'s, or "mag", "accel", "gyro", "drift" or "imu", which also takes
    several paths or a folder. `options` are the command's, with underscores. `notify` is told each
    note as it is made. Data that give no result give an outcome with none; a log that cannot be
    read raises `ValueError`.
    """
    with calibrating(model, log, columns, prefix, decimal, notify, **options) as (outcome, _):
        return outcome
