"""Feeding a log's rows to a fit or a calibrator, as a device would."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

# What each model, and each calibrator, reads from a log.
FIT_ROLES = {
    "line": "curve", "polynomial": "curve", "regression": "regression",
    "circle": "plane", "ellipse": "plane", "sphere": "space", "ellipsoid": "space",
}  # fmt: skip
_CALIBRATOR_ROLES = {
    "DriftCorrector": "drift",
    "MagCalibrator": "mag",
    "AccelCalibrator": "accel",
    "GyroCalibrator": "gyro",
}


def role_of(learner: Any) -> str:
    """What to read from a log for this fit or calibrator."""
    name = type(learner).__name__
    if name.endswith("Fit"):
        return FIT_ROLES[name.removesuffix("Fit").lower()]
    return "compass" if learner.options.get("planar") else _CALIBRATOR_ROLES[name]


def feed(learner: Any, rows: Iterable[Sequence[float]]) -> None:
    if hasattr(learner, "learn"):
        for *inputs, measured, reference in rows:
            learner.learn(inputs, measured, reference)
    elif hasattr(learner, "update"):
        for row in rows:
            learner.update(*row)
    else:
        learner.extend(rows)
