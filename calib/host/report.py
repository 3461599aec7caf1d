"""Results as JSON, and as text for a person."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from calib import text
from calib.base import Result
from calib.shapes.marginals import Marginal

_QUANTILES = (0.05, 0.5, 0.95)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, Result):
        return _plain(vars(value))
    if isinstance(value, Marginal):
        levels = {str(p): value.quantile(p) for p in _QUANTILES}
        return {"mean": value.mean, "sd": value.sd, "quantiles": levels}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(fields: dict[str, Any]) -> str:
    """Strict JSON, one key a line. An infinite error is null."""
    lines = [f"  {json.dumps(name)}: {json.dumps(_plain(value))}" for name, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def to_text(
    result: Result, names: Sequence[str], lead: list[tuple[str, str]], extra: list[tuple[str, str]]
) -> str:
    """What printing the result gives, with a regression's inputs named, between more rows."""
    table = [*lead, *result.table(names), *extra]
    return text.titled(result, table) + "\n"


def rough(value: float, digits: int = 2) -> str:
    """To so many significant digits, with no exponent for a usual size."""
    return f"{float(f'{value:.{digits}g}'):g}"
