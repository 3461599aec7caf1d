"""Tests against recorded logs, a few lines each.

def test_wrist_log():
    replay("wrist.csv", EllipsoidFit(), floats=32).assert_matches_reference()
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar

import numpy as np

import calib
from calib import reference
from calib.base import Result
from calib.host.arrays.frames import rows_of
from calib.host.calibrate import calibrate
from calib.host.check.assertions import OwnCode, difference, pairs_of
from calib.host.kinds import Array, LogLike, is_frame, is_path
from calib.host.logs import Columns, Log
from calib.host.logs.log import open_table, warned_rows
from calib.host.logs.times import Feeder
from calib.host.models import model_of, role_of
from calib.host.provenance import CalibrationLike
from calib.host.simulate.board import on_board
from calib.state.results import fields_of, result_from

if TYPE_CHECKING:
    from calib.base import Reason

__all__ = ["Replay", "assert_corrects", "calibrated", "replay"]

Solved = TypeVar("Solved", bound=Result, covariant=True)


class Learner(Protocol[Solved]):
    """A fit or a calibrator."""

    def solve(self) -> Solved | None: ...


@dataclass
class Replay(Generic[Solved]):
    """What `learner` made of `rows`. With no `result`, `reason` and `message` say why."""

    rows: Array
    learner: Any
    result: Solved | None = None
    reason: Reason | Literal[""] = ""
    message: str = ""

    def assert_refused(self, reason: Reason | None = None) -> None:
        """Fail if there is a result, or if it was refused for another reason."""
        __tracebackhide__ = True
        if not len(self.rows):
            raise AssertionError("expected a refusal, but there were no rows to refuse")
        if self.result is not None:
            raise AssertionError(f"expected a refusal, got {self.result!r}")
        if reason not in (None, self.reason):
            got = f"got {self.reason!r}: {self.message}"
            raise AssertionError(f"expected the refusal {reason!r}, {got}")

    def assert_matches_reference(self, tolerance: float = 0.005) -> None:
        """Compare with the batch fit of the same rows: for shapes, the geometric one."""
        __tracebackhide__ = True
        result = self._require_result()
        model, options = result.model, self.learner.options
        if model not in reference.__all__:
            raise ValueError(f"there is no batch reference for a {model}: use assert_matches")
        shared = options.keys() & {"degree", "through_origin", "axis_aligned"}
        given = {name: options[name] for name in shared}
        rows = self.rows
        if isinstance(result, calib.ThermistorResult):
            given["square"] = bool(result.coefficients[2])
        if isinstance(result, calib.ShapeResult):
            given["method"], rows = "geometric", rows[:, : len(result.center)]
        if isinstance(result, calib.DriftResult):
            given["half_life"] = options["half_life"]
        elif options.get("half_life"):
            given["weights"] = np.exp2(np.arange(1 - len(rows), 1) / options["half_life"])
        self.assert_matches(getattr(reference, model)(rows, **given), tolerance)

    def assert_matches(self, expected: Any, tolerance: float = 0.005) -> None:
        """Compare with a result, a saved calibration, or a mapping like {"center": (1, 2, 3)}.

        `tolerance` is a share: of the radius for lengths; of the fitted values' range over
        this log for curves; of one for a matrix; and otherwise of the expected value.
        """
        __tracebackhide__ = True
        result = self._require_result()
        if isinstance(expected, (str, os.PathLike)):
            expected = calib.load(expected)
        pairs = pairs_of(result, expected, self.rows)
        if not pairs:
            raise AssertionError(f"a {result.model} has nothing to compare with {expected!r}")
        lines = [line for pair in pairs if (line := pair.difference(tolerance))]
        if lines:
            title = f"the {result.model} differs by more than {tolerance:.3%}:"
            raise AssertionError("\n".join([title, *lines]))

    def _require_result(self) -> Any:
        __tracebackhide__ = True
        if self.result is None:
            raise AssertionError(
                f"expected a result from {len(self.rows)} rows, got {self.reason!r}: {self.message}"
            )
        return self.result


def _copy_for(learner: Any, floats: int) -> tuple[Any, Any]:
    """A copy of the learner that has these floats, and the package that it belongs to."""
    if floats == 64:
        return learner.copy(), calib
    if type(learner).__name__ != model_of(learner).learner:
        raise ValueError("a board's floats can be simulated for no subclass of calib's")
    package = on_board(floats)
    return package.from_bytes(learner.to_bytes()), package


def replay(
    log: LogLike,
    learner: Learner[Solved],
    columns: Columns = None,
    floats: int = 64,
    prefix: str | None = None,
    decimal: str | None = None,
) -> Replay[Solved]:
    """Feed a log's path, a data frame or rows to a copy of a fit or calibrator, and solve it.

    `floats` is 64, or 32 or 30 for a board's arithmetic. Every row is fed, one at a time,
    as on a device: no outlier is dropped, and an IMU is told of gaps in the log's times.
    """
    role, (twin, package) = role_of(learner), _copy_for(learner, floats)
    if is_path(log) or (role == "imu" and is_frame(log)):
        with open_table(log, prefix, decimal) as table:
            opened = Log(table, columns, role, timed=role == "imu")
            timed = warned_rows(opened)
        rows = timed[:, : len(opened.names)]
    else:
        rows = timed = rows_of(log, columns, role)
    run: Replay[Any] = Replay(rows, twin)
    if timed.shape != rows.shape:
        Feeder(twin, rows.shape[1]).feed(timed)
    else:
        twin.extend(rows if package is calib and not model_of(learner).is_fit else rows.tolist())
    try:
        result = run.learner.solve()
    except package.FitError as problem:
        run.reason, run.message = problem.reason, str(problem)
    else:
        if result is None:
            run.reason, run.message = "partial", run.learner.status.message
        else:
            # Of the host's classes, wherever it was solved.
            run.result = result if package is calib else result_from(fields_of(result))
    return run


def calibrated(model: str, log: LogLike, columns: Columns = None, **options: Any) -> Replay[Any]:
    """What the command makes of a log, passing over bad rows. See `calib.host.calibrate`."""
    outcome = calibrate(model, log, columns, **options)
    return Replay(outcome.sample, outcome.learner, outcome.result, outcome.reason, outcome.message)


def assert_corrects(
    calibration: CalibrationLike,
    log: LogLike,
    own: OwnCode,
    columns: Columns = None,
    tolerance: float | None = None,
    prefix: str | None = None,
    decimal: str | None = None,
) -> None:
    """Fail, naming the worst row, unless your own code corrects a log as the calibration does.

    `own` is your function, which takes what an export's `correct` does. Or it is your firmware's
    output, row for row: a file, a frame, an array, or a list of the log's own columns.
    `tolerance` is in the corrected unit, and is by default 0.01% of the range of the right output.
    """
    __tracebackhide__ = True
    if failure := difference(calibration, log, own, columns, tolerance, prefix, decimal):
        raise AssertionError(failure)
