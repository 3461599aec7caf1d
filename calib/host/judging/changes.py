"""What has moved between two calibrations of one sensor."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib.host.judging.residuals import ERRORS
from calib.host.report import amount
from calib.sensors.results import ImuResult
from calib.shapes import ShapeResult

# A change is harmless within this, and `ERRORS` standard errors of the difference.
_HARMLESS_OFFSET = 0.02  # Of the field's strength.
_HARMLESS_FORCE = 0.005  # Of 1 g.
_HARMLESS_BIAS = 0.1  # °/s.
_HARMLESS_GAIN = 0.02
_USUAL_GAIN = 0.04  # The standard error of a gain that was not learnt.


@dataclass(frozen=True)
class Change:
    """How far a sensor's `quantity` has `moved` on its worst `axis`, and how far is `allowed`."""

    quantity: str
    axis: str
    moved: float
    allowed: float

    @property
    def is_harmless(self) -> bool:
        return abs(self.moved) <= self.allowed

    def described(self, unit: str) -> str:
        unit = "" if self.quantity == "gain" else unit
        moved = f"the {self.quantity} has moved by {amount(self.moved, unit)} along {self.axis}"
        joint = "and" if self.is_harmless else "but only"
        return f"{moved}, {joint} {amount(self.allowed, unit)} is allowed"


def _changes(quantity: str, moved: ArrayLike, errors: Any, harmless: float) -> list[Change]:
    """On each axis that both results know. `errors` are the old result's, then the new one's."""
    allowed = harmless + ERRORS * np.hypot(*np.array(errors))
    axes = zip("xyz", np.asarray(moved).tolist(), allowed.tolist())
    return [Change(quantity, *axis) for axis in axes if axis[2] < np.inf]


def _of_mag(old: ShapeResult, new: ShapeResult) -> list[Change]:
    """A matrix has a determinant of one, so the field's strength, which may differ, cancels."""
    moved, errors = np.subtract(new.center, old.center), (old.center_error, new.center_error)
    changes = _changes("offset", moved, errors, _HARMLESS_OFFSET * old.radius)
    gains = np.diag(old.matrix) / np.diag(new.matrix) - 1
    learnt = np.diag(old.matrix_error), np.diag(new.matrix_error)
    gain_errors = np.where([[old.is_round], [new.is_round]], _USUAL_GAIN, learnt)
    return changes + _changes("gain", gains, gain_errors, _HARMLESS_GAIN)


def of_imu(old: ImuResult, new: ImuResult | None, celsius: float | None) -> dict[str, list[Change]]:
    """For each sensor that both have calibrated, at this temperature."""
    found = {}
    if new and old.accel and new.accel:
        # Each result's offset is what it corrects to zero.
        zeros = 0, 0, 0, celsius
        moved = np.subtract(old.accel.correct(*zeros), new.accel.correct(*zeros))
        errors = old.accel.center_error, new.accel.center_error
        found["accel"] = _changes("offset", moved, errors, _HARMLESS_FORCE * old.accel.radius)
    if new and old.gyro and new.gyro:
        moved = np.subtract(new.gyro.bias_at(celsius), old.gyro.bias_at(celsius))
        errors = old.gyro.bias_error, new.gyro.bias_error
        found["gyro"] = _changes("bias", moved, errors, _HARMLESS_BIAS / (new.gyro_unit or 1))
    if new and old.mag and new.mag:
        found["mag"] = _of_mag(old.mag, new.mag)
    return {name: moves for name, moves in found.items() if moves}
