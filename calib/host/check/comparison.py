"""How far one result is from another, for `calib.testing`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.base import Result
from calib.host.calibrate.outliers import Curve, predictions
from calib.host.kinds import Array
from calib.host.models import MODELS, correction_of
from calib.sensors.results import GyroResult

_DEGREES = 10  # °C over which a slope with temperature is judged.
_TEMPERATURES = 5  # At which two gyroscopes' curves are compared.


@dataclass
class Pair:
    """One field of `result`, and what it should be. `owner` names a part of a larger result."""

    name: str
    got: Any
    expected: Any
    result: Any
    owner: str = ""

    def _scale(self, expected: Array) -> float:
        """What a tolerance is a share of."""
        if self.name in ("center", "radius", "axes"):
            return float(self.result.radius)
        if self.name == "temperature_slope":
            return float(self.result.radius / _DEGREES)
        if self.name == "matrix":
            return 1.0
        largest = np.abs(expected).max()
        return float(np.ptp(expected) or largest if self.name == "prediction" else largest)

    def difference(self, tolerance: float) -> str:
        """A line that shows it, or nothing if it is within the tolerance."""
        name = self.owner + self.name
        if self.got is None or self.expected is None:
            same = self.got is self.expected
            return "" if same else f"  {name}: got {self.got!r}, expected {self.expected!r}"
        got, expected = np.asarray(self.got, dtype=float), np.asarray(self.expected, dtype=float)
        if got.shape != expected.shape:
            return f"  {name}: got {got.tolist()}, expected {expected.tolist()}"
        scale, gaps = self._scale(expected), np.abs(got - expected)
        gap = np.linalg.norm(gaps) if self.name == "center" else gaps.max()
        if gap <= tolerance * scale:
            return ""
        if self.name == "prediction":
            worst = int(gaps.argmax())
            name, got, expected = f"prediction for row {worst + 1}", got[worst], expected[worst]
        shown = [
            np.array2string(values, precision=6, separator=", ").replace("\n", "")
            for values in (got, expected)
        ]
        return f"  {name}: got {shown[0]}, expected {shown[1]}, off by {gap / (scale or 1):.3%}"


def _curves(result: GyroResult, expected: GyroResult) -> list[Pair]:
    """The two biases, across every temperature that either follows."""
    ends = [
        end for one in (result, expected) if one.follows_temperature for end in one.temperatures
    ]
    if not ends:
        return []
    grid = np.linspace(min(ends), max(ends), _TEMPERATURES).tolist()
    biases = ([one.bias_at(value) for value in grid] for one in (result, expected))
    return [Pair("bias over temperature", next(biases), next(biases), result)]


def _field_pairs(result: Any, name: str, expected: Any, rows: Array) -> list[Pair]:
    got = getattr(result, name)
    if not (isinstance(got, Result) and expected is not None):
        return [Pair(name, got, expected, result)]
    pairs = pairs_of(got, expected, rows)
    for pair in pairs:
        pair.owner = name + " "
    return pairs


def pairs_of(result: Any, expected: Any, rows: Array) -> list[Pair]:
    """What the two have in common. `expected` is a result, or a mapping of fields."""
    if isinstance(expected, Mapping):
        return [pair for item in expected.items() for pair in _field_pairs(result, *item, rows)]
    if not isinstance(expected, Result) or expected.model not in MODELS:
        return []
    ours, theirs = MODELS[result.model].compared, MODELS[expected.model].compared
    if ours or theirs:
        fields = {name: getattr(expected, name) for name in ours if name in theirs}
        if isinstance(result, GyroResult) and isinstance(expected, GyroResult):
            return pairs_of(result, fields, rows) + _curves(result, expected)
        # A matrix alone is nothing in common.
        return pairs_of(result, fields, rows) if len(fields) > 1 else []
    assert isinstance(expected, Curve)
    names = correction_of(result).arguments(result)
    inputs = rows[:, : len(names) - names.count("measured")]
    return [Pair("prediction", predictions(result, inputs), predictions(expected, inputs), result)]
