"""Calibrating from a log, as the commands do. The model's family does the work."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, overload

import calib
from calib.host.calibrate.outcome import Outcome
from calib.host.families.model import Task
from calib.host.kinds import LogLike
from calib.host.logs import Columns, motioncal
from calib.host.logs.columns import channel_columns
from calib.host.logs.source import Source, files_in, paths_of, reading
from calib.host.models import MODELS, model_named
from calib.host.options import Options, with_options
from calib.host.provenance import provenance_of
from calib.host.screening.defects import dead_axes, dead_message

if TYPE_CHECKING:
    from typing_extensions import Unpack


@contextmanager
def calibrating(
    name: str, log: LogLike, columns: Columns, options: dict[str, Any], is_brief: bool = False
) -> Iterator[tuple[Outcome, Source]]:
    """As `calibrate`, with the log's rows still at hand. A brief outcome may lack some advice."""
    options = dict(options)
    outcome = Outcome(notify=options.pop("notify", None), inputs=files_in(paths_of(log)))
    layout = options.pop("prefix", None), options.pop("decimal", None)
    model, given = model_named(name, options)
    role = model.role_for(given)
    columns = channel_columns(columns, given.pop("reading", None), given.pop("value", None))
    with reading(log, role, outcome.note, columns, *layout) as source:
        outcome.names, outcome.file = source.names, source.file
        outcome.facts["rows"] = source.samples.count
        outcome.saved = motioncal.count_size(source.log.table, source.log.columns)
        try:
            model.calibrate(outcome, Task(source, given, MODELS.values(), is_brief))
            outcome.provenance = outcome.provenance or provenance_of(source)
        except calib.FitError as problem:
            outcome.refuse(problem.reason, str(problem))
        if dead := dead_axes(source):
            outcome.advice.insert(0, dead_message(source, dead))
            outcome.message = f"{outcome.advice[0]} {outcome.message}".strip()
        yield outcome, source


@overload
def calibrate(
    model: Literal["line"], log: LogLike, columns: Columns = None, **options: Unpack[Options]
) -> Outcome[calib.LineResult]: ...
@overload
def calibrate(
    model: Literal["polynomial"], log: LogLike, columns: Columns = None, **options: Unpack[Options]
) -> Outcome[calib.PolynomialResult]: ...
@overload
def calibrate(
    model: Literal["ellipsoid", "mag"],
    log: LogLike,
    columns: Columns = None,
    **options: Unpack[Options],
) -> Outcome[calib.ShapeResult]: ...
@overload
def calibrate(
    model: Literal["accel"], log: LogLike, columns: Columns = None, **options: Unpack[Options]
) -> Outcome[calib.AccelResult]: ...
@overload
def calibrate(
    model: Literal["gyro"], log: LogLike, columns: Columns = None, **options: Unpack[Options]
) -> Outcome[calib.GyroResult]: ...
@overload
def calibrate(
    model: Literal["imu"], log: LogLike, columns: Columns = None, **options: Unpack[Options]
) -> Outcome[calib.ImuResult]: ...
@overload
def calibrate(
    model: str, log: LogLike, columns: Columns = None, **options: Unpack[Options]
) -> Outcome: ...
@with_options
def calibrate(model: str, log: LogLike, columns: Columns = None, **options: Any) -> Outcome:
    """Do to a log's path, a frame or an array what the command of this name does.

    `model` is "line", "polynomial", "thermistor", "power", "table", "regression", "circle",
    "ellipse", "sphere", "ellipsoid", "mag", "accel", "gyro", "drift"; or "imu", which also takes
    several paths or a folder. The options are the command's, with underscores. Data that give no
    result give an outcome that is false; a log that cannot be read raises `ValueError`.
    """
    with calibrating(model, log, columns, options) as (outcome, _):
        return outcome
