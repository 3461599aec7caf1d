"""One unit of a batch: its file in, and its row out. This is what a worker runs."""

import hashlib
import os
import socket
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import calib
from calib.base import Result
from calib.host.batch.journal import Record, Unit
from calib.host.calibrate import calibrating
from calib.host.calibrate.outcome import Outcome
from calib.host.logs import Columns
from calib.host.logs.source import Source
from calib.host.models import MODELS, model_for, model_of
from calib.host.screening.defects import dead_axes
from calib.state import MAGIC

BAD_ROWS = ("broken", "zeros", "clipped", "spikes")
# Fields that only serve to work a result's formula, or say again what others do.
_LEFT_OUT = "model pivot origin scales centered error_terms degree input_names readings values"
_SPATIAL = ("center", "bias", "matrix", "temperature_slope", "temperature_curve")
_COUNTED = [f"_{at}" for at in range(1000)]
_TEMPERATURES = ("low", "reference", "high")


@dataclass(frozen=True)
class Job:
    """`folder` is what relative paths start from, since a worker may be somewhere else."""

    model: str
    columns: Columns
    options: dict[str, Any]
    keeps: bool
    plots: bool
    folder: str


def _numbers(name: str, value: Any, labels: list[Sequence[str]]) -> Iterator[tuple[str, float]]:
    if not isinstance(value, tuple):
        yield name, value
        return
    for label, item in zip(labels[0], value, strict=False):
        yield from _numbers(f"{name}{label}", item, labels[1:])


def parameters(result: Result, prefix: str = "") -> dict[str, float]:
    """Each number of a result under its own name, such as `center_x` or `matrix_error_xy`."""
    found: dict[str, float] = {}
    for name, value in vars(result).items():
        if isinstance(value, Result):
            found |= parameters(value, f"{name}_")
        elif name not in _LEFT_OUT.split() and isinstance(value, (int, float, tuple)):
            labels: list[Sequence[str]] = [_COUNTED, _COUNTED]
            if name.startswith(_SPATIAL) or (name == "coefficients" and hasattr(result, "bias")):
                labels = [["_x", "_y", "_z"], "xyz" if name.startswith("matrix") else _COUNTED]
            elif name == "temperatures":
                labels = [[f"_{label}" for label in _TEMPERATURES]]
            found |= dict(_numbers(prefix + name, value, labels))
    return found


def _from_saved(job: Job, path: str) -> Outcome:
    thing, model, outcome = calib.load(path), MODELS[job.model], Outcome()
    its = model_for(thing) if isinstance(thing, Result) else model_of(thing)
    if its is not model and not (isinstance(thing, Result) and its.role in model.gives):
        raise ValueError(f"It holds a {its.result_name}, not a {job.model}.")
    try:
        outcome.result = thing if isinstance(thing, Result) else model.solve(thing, job.options)
    except calib.FitError as problem:
        outcome.refuse(problem.reason, str(problem))
    return outcome


def _defects(job: Job, outcome: Outcome, source: Source) -> dict[str, float]:
    broken = source.log.broken_lines
    found = MODELS[job.model].bad_rows(outcome, source) | {"broken": broken}
    counts = {kind: found.get(kind, 0) for kind in BAD_ROWS}
    rows, dead = source.samples.count + broken, len(dead_axes(source))
    share = sum(counts.values()) / max(rows, 1)
    return {"rows": rows, **counts, "bad_share": share, "dead_axes": dead}


def _from_log(job: Job, path: str, record: Record) -> Outcome:
    with calibrating(job.model, path, job.columns, job.options, not job.plots) as (outcome, source):
        # Of the readings alone, so that a copy shows however it was saved, and with other times.
        digests = [hashlib.sha256() for _ in source.names]
        for chunk in source.samples.chunks():
            for digest, column in zip(digests, chunk.T):
                digest.update(column.data)
        record.digest = hashlib.sha256(b"".join(one.digest() for one in digests)).hexdigest()
        record.numbers = _defects(job, outcome, source) | (outcome.figures if outcome else {})
    return outcome


def _picture(outcome: Outcome) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        outcome.plot(picture := Path(folder, "picture.png"))
        return picture.read_bytes()


def _work_one(job: Job, path: str, record: Record) -> None:
    with open(path, "rb") as file:
        start = file.read(64)
    if start.startswith(MAGIC) or b'"calib-calibration"' in start:
        outcome = _from_saved(job, path)
        record.digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()
    else:
        outcome = _from_log(job, path, record)
    record.reason, record.message = outcome.reason, outcome.message
    if not outcome.result:
        record.digest = None
    else:
        record.numbers = parameters(outcome.result) | record.numbers
    # Files go back with the row, so a worker needs only to read.
    if job.keeps and outcome.result:
        record.calibration = outcome.calibration().encode()
    if job.plots and outcome.draw:
        record.picture = _picture(outcome)


def work(job: Job, units: list[Unit]) -> list[Record]:
    """Raises `ValueError` if this worker is at fault, and not a file."""
    records = []
    for unit in units:
        path, record = os.path.join(job.folder, unit.path), Record(unit.path)
        if unit.size is not None and not os.path.exists(path):
            raise ValueError(
                f"The worker on {socket.gethostname()} cannot see {path}: every worker needs the "
                "logs at the same paths. The work so far is kept."
            )
        try:
            _work_one(job, path, record)
        except Exception as problem:  # Whatever is wrong with one, the others are still wanted.
            message = getattr(problem, "strerror", None) or str(problem) or repr(problem)
            message = " ".join(message.removeprefix(f"Cannot read {path}. ").split())
            record = Record(unit.path, "unreadable", message)
        records.append(record)
    return records
