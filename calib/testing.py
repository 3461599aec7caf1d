"""Tests against recorded logs, a few lines each.

def test_wrist_log():
    replay("wrist.csv", EllipsoidFit(), floats=32).assert_matches_reference()
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import calib
from calib import reference
from calib.calibration import from_fields
from calib.host.board import on_board
from calib.host.feed import feed, role_of
from calib.host.logs import Columns, read_log
from calib.host.outliers import predictions

__all__ = ["Replay", "replay"]

_COMPARED = ("center", "radius", "matrix", "temperature_slope", "bias")


@dataclass
class Replay:
    """What `learner` made of `rows`. With no `result`, `reason` and `message` say why."""

    rows: NDArray[Any]
    learner: Any
    result: Any = None
    reason: str = ""
    message: str = ""

    def assert_refused(self, reason: str | None = None) -> None:
        """Fail if there is a result, or if it was refused for another reason."""
        __tracebackhide__ = True
        if self.result is not None:
            raise AssertionError(f"expected a refusal, got {self.result!r}")
        if reason not in (None, self.reason):
            raise AssertionError(
                f"expected the refusal {reason!r}, got {self.reason!r}: {self.message}"
            )

    def assert_matches_reference(self, tolerance: float = 0.005) -> None:
        """Compare with the batch fit of the same rows: for shapes, the geometric one."""
        __tracebackhide__ = True
        self._require_result()
        model, options = self.result.model, self.learner.options
        if model not in reference.__all__:
            raise ValueError(f"there is no batch reference for a {model}: use assert_matches")
        given = {
            name: options[name]
            for name in ("degree", "through_origin", "axis_aligned")
            if name in options
        }
        rows = self.rows
        if hasattr(self.result, "center"):
            given["method"], rows = "geometric", rows[:, : len(self.result.center)]
        if options.get("half_life"):
            given["weights"] = np.exp2(np.arange(1 - len(rows), 1) / options["half_life"])
        self.assert_matches(getattr(reference, model)(rows, **given), tolerance)

    def assert_matches(self, expected: Any, tolerance: float = 0.005) -> None:
        """Compare with a result, a saved calibration, or a mapping like {"center": (1, 2, 3)}.

        `tolerance` is a share: of the radius for lengths; of the fitted values' range over
        this log for curves; of one for a matrix; and otherwise of the expected value.
        """
        __tracebackhide__ = True
        self._require_result()
        if isinstance(expected, (str, os.PathLike)):
            expected = calib.load(expected)
        if isinstance(expected, Mapping):
            pairs = {name: (getattr(self.result, name), value) for name, value in expected.items()}
        elif hasattr(expected, "predict") and hasattr(self.result, "predict"):
            inputs = self.rows[:, : len(getattr(self.result, "origin", "x"))]
            pairs = {
                "prediction": (predictions(self.result, inputs), predictions(expected, inputs))
            }
        else:
            shared = [
                name for name in _COMPARED if hasattr(expected, name) and hasattr(self.result, name)
            ]
            pairs = {name: (getattr(self.result, name), getattr(expected, name)) for name in shared}
        if not pairs:
            raise AssertionError(f"a {self.result.model} has nothing to compare with {expected!r}")
        lines = [
            line
            for name, pair in pairs.items()
            if (line := self._difference(name, *pair, tolerance))
        ]
        if lines:
            raise AssertionError(
                "\n".join(
                    [f"the {self.result.model} differs by more than {tolerance:.3%}:", *lines]
                )
            )

    def _difference(self, name: str, got: Any, expected: Any, tolerance: float) -> str:
        got, expected = np.asarray(got, dtype=float), np.asarray(expected, dtype=float)
        if got.shape != expected.shape:
            return f"  {name}: got {got.tolist()}, expected {expected.tolist()}"
        scale, gaps = np.abs(expected).max(), np.abs(got - expected)
        if name in ("center", "radius", "axes", "temperature_slope"):
            scale = self.result.radius / (10 if name == "temperature_slope" else 1)
        elif name in ("matrix", "prediction"):
            scale = 1 if name == "matrix" else np.ptp(expected) or scale
        gap = np.linalg.norm(gaps) if name == "center" else gaps.max()
        if gap <= tolerance * scale:
            return ""
        if name == "prediction":
            worst = int(gaps.argmax())
            name, got, expected = f"prediction for row {worst + 1}", got[worst], expected[worst]
        shown = [
            np.array2string(values, precision=6, separator=", ").replace("\n", "")
            for values in (got, expected)
        ]
        return f"  {name}: got {shown[0]}, expected {shown[1]}, off by {gap / (scale or 1):.3%}"

    def _require_result(self) -> None:
        __tracebackhide__ = True
        if self.result is None:
            raise AssertionError(
                f"expected a result from {len(self.rows)} rows, got {self.reason!r}: {self.message}"
            )


def replay(
    log: Any, learner: Any, columns: Columns = None, floats: int = 64, **layout: Any
) -> Replay:
    """Feed a log's path, or an array of rows, to a copy of a fit or calibrator, and solve it.

    `floats` is 64, or 32 or 30 for a board's arithmetic. Every row is fed, one at a time,
    as on a device: no outlier is dropped. `layout` is `prefix` or `decimal`, as in `open_log`.
    """
    from_file = isinstance(log, (str, os.PathLike))
    rows = read_log(log, columns, role_of(learner), **layout) if from_file else np.asarray(log)
    package = calib if floats == 64 else on_board(floats)
    run = Replay(rows, package.from_bytes(learner.to_bytes()))
    feed(run.learner, rows.tolist())
    try:
        result = run.learner.solve()
    except package.FitError as problem:
        run.reason, run.message = problem.reason, str(problem)
    else:
        if result is None:
            run.reason, run.message = "partial", run.learner.status.message
        else:
            run.result = from_fields(vars(result))  # Of the host's classes, wherever it was solved.
    return run
