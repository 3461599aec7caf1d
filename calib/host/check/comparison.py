"""How far one result is from another, for `calib.testing`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.base import Result
from calib.host.kinds import Array
from calib.host.models import model_for

_DEGREES = 10  # °C over which a slope with temperature is judged.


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
    if not isinstance(expected, Result):
        return []
    ours, theirs = model_for(result), model_for(expected)
    fields = {name: getattr(expected, name) for name in ours.compared if name in theirs.compared}
    if len(fields) < 2 and (ours.compared or theirs.compared):  # A matrix alone is too little.
        return []
    others = ours.compared_values(result, expected, rows).items()
    return pairs_of(result, fields, rows) + [Pair(name, *both, result) for name, both in others]
