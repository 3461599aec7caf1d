"""Results as JSON, and numbers and progress for a person."""

import json
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from calib.base import Result
from calib.shapes.marginals import Marginal

_QUANTILES = (0.05, 0.5, 0.95)
OWN_UNIT = "in the readings' unit"
_MOST_LISTED = 10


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


def rough(value: float, digits: int = 2) -> str:
    """To so many significant digits, with no exponent for a usual size."""
    return f"{float(f'{value:.{digits}g}'):g}"


def amount(value: float, unit: str, digits: int = 2) -> str:
    return f"{rough(value, digits)} {unit}".strip()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(items: Sequence[object]) -> str:
    """The first few."""
    return ", ".join(map(str, items[:_MOST_LISTED])) + (", ..." if items[_MOST_LISTED:] else "")


@contextmanager
def progress(label: str, total: int, least: int) -> Iterator[Callable[[int], object]]:
    """A function to tell of each further count done. A terminal gets a bar, from `least` on."""
    if total < least or not sys.stderr.isatty():
        yield lambda count: None
        return
    import click

    with click.progressbar(length=total, label=label, file=sys.stderr) as bar:
        yield bar.update
