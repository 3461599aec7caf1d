"""Feeding a log's rows to a fit or a calibrator, as a device would."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

_ROLES = {
    "LineFit": "curve", "PolynomialFit": "curve", "RegressionFit": "regression",
    "CircleFit": "plane", "EllipseFit": "plane", "SphereFit": "space", "EllipsoidFit": "space",
    "DriftCorrector": "drift", "MagCalibrator": "mag",
    "AccelCalibrator": "accel", "GyroCalibrator": "gyro",
}  # fmt: skip


def role_of(learner: Any) -> str:
    """What to read from a log for this fit or calibrator."""
    return "compass" if learner.options.get("planar") else _ROLES[type(learner).__name__]


def feed(learner: Any, rows: Iterable[Sequence[float]]) -> None:
    if hasattr(learner, "learn"):
        for *inputs, measured, reference in rows:
            learner.learn(inputs, measured, reference)
    elif hasattr(learner, "update"):
        for row in rows:
            learner.update(*row)
    else:
        learner.extend(rows)
