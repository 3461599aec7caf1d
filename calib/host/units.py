"""One unit of a batch: its file in, and its row out. This is what a worker runs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import calib
from calib.host import fitting
from calib.host.calibrate import calibrate
from calib.host.journal import Unit
from calib.host.models import FITS, model_of
from calib.host.outcome import Outcome
from calib.results import Result
from calib.state.schema import MAGIC

# Fields that only serve to work a result's formula, or say again what others do.
_LEFT_OUT = {"model", "pivot", "origin", "scales", "centered", "error_terms", "degree"}
_SPATIAL = ("center", "bias", "matrix", "temperature_slope", "temperature_curve")
_COUNTED = [f"_{at}" for at in range(1000)]
_TEMPERATURES = ("low", "reference", "high")
_SHORT_NAMES = {"magnetometer": "mag", "accelerometer": "accel", "gyroscope": "gyro"}


@dataclass(frozen=True)
class Job:
    """`folder` is what relative paths start from, since a worker may be somewhere else."""

    model: str
    layout: dict[str, Any]
    options: dict[str, Any]
    keeps: bool
    plots: bool
    folder: str


def _numbers(name: str, value: Any, labels: list[Any]) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, tuple):
        yield name, value
        return
    for label, item in zip(labels[0], value, strict=False):
        yield from _numbers(f"{name}{label}", item, labels[1:])


def parameters(result: Any, prefix: str = "") -> dict[str, Any]:
    """Each number of a result under its own name, such as `center_x` or `matrix_error_xy`."""
    found: dict[str, Any] = {}
    for name, value in vars(result).items():
        if isinstance(value, Result):
            found |= parameters(value, f"{name}_")
        elif name not in _LEFT_OUT and isinstance(value, (int, float, tuple)):
            labels: list[Any] = [_COUNTED, _COUNTED]
            if name.startswith(_SPATIAL) or (name, hasattr(result, "bias")) == (
                "coefficients",
                True,
            ):
                labels = [["_x", "_y", "_z"], "xyz" if name.startswith("matrix") else _COUNTED]
            elif name == "temperatures":
                labels = [[f"_{label}" for label in _TEMPERATURES]]
            found |= dict(_numbers(prefix + name, value, labels))
    return found


def _from_saved(job: Job, path: str) -> Outcome:
    thing, outcome = calib.load(path), Outcome()
    name = thing.model if isinstance(thing, Result) else model_of(thing).name
    is_compass = isinstance(thing, calib.ShapeResult) and job.model == "mag"
    if _SHORT_NAMES.get(name, name) != job.model and not is_compass:
        raise ValueError(f"It holds a {name}, not a {job.model}.")
    try:
        if isinstance(thing, Result):
            outcome.result = thing
        elif job.model in FITS:
            outcome.result = fitting.solved(thing, job.options)
        else:
            outcome.result, outcome.message = thing.solve(), thing.status.message
            if outcome.result is None or (job.model == "imu" and thing.is_mistaken()):
                outcome.refuse("misfit" if outcome.result else "partial", outcome.message)
    except calib.FitError as problem:
        outcome.refuse(problem.reason, str(problem))
    return outcome


def _outcome(job: Job, path: str) -> Outcome:
    with open(path, "rb") as file:
        start = file.read(64)
    if start.startswith(MAGIC) or b'"calib-calibration"' in start:
        return _from_saved(job, path)
    return calibrate(job.model, path, **job.layout, **job.options)


def _kept(job: Job, outcome: Outcome, name: str) -> dict[str, bytes]:
    """Files by their names. They go back with the row, so a worker needs only to read."""
    files = {}
    if job.keeps and outcome.result:
        files[f"{name}.json"] = outcome.calibration().encode()
    if job.plots and outcome.draw:
        with tempfile.TemporaryDirectory() as folder:
            outcome.plot(picture := Path(folder, "picture.png"))
            files[f"{name}.png"] = picture.read_bytes()
    return files


def _work_one(job: Job, unit: Unit) -> tuple[dict[str, Any], dict[str, bytes]]:
    path = os.path.join(job.folder, unit.path)
    try:
        outcome = _outcome(job, path)
        row = {"file": unit.path, "reason": outcome.reason, "message": outcome.message}
        row["numbers"] = parameters(outcome.result) if outcome.result else {}  # type: ignore[assignment]
        if outcome.result and "spread" in outcome.facts:
            row["numbers"]["spread"] = outcome.facts["spread"]  # type: ignore[index]
        return row, _kept(job, outcome, unit.name)
    except Exception as problem:  # Whatever is wrong with one file, the others are still wanted.
        message = getattr(problem, "strerror", None) or str(problem) or repr(problem)
        message = " ".join(message.removeprefix(f"Cannot read {path}. ").split())
        return {"file": unit.path, "reason": "unreadable", "message": message, "numbers": {}}, {}


def work(job: Job, units: list[Unit]) -> list[tuple[dict[str, Any], dict[str, bytes]]]:
    """For each unit, its row and the files to keep."""
    return [_work_one(job, unit) for unit in units]
