"""The options of the host's calls, and how a message names one.

A message puts an option in backticks, as Python takes it: `gyro_unit`, or `degree=2`.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Literal, TypedDict, TypeVar

from calib.host.kinds import Notify
from calib.sensors.results import AccelResult

Call = TypeVar("Call", bound=Callable[..., object])


class LogOptions(TypedDict, total=False):
    """How to read a log. `notify` is told each note as it is made."""

    prefix: str | None
    decimal: str | None
    notify: Notify | None


class Options(LogOptions, total=False):
    """Those of the commands, with underscores. Each model takes some of them."""

    reading: str | int | None
    value: str | int | None
    degree: int | None
    through_origin: bool
    noise_ratio: float | None
    axis_aligned: bool
    radius: float | Sequence[float] | None
    noise: float | None
    method: Literal["adjusted", "ols", "pratt", "taubin"] | None
    no_check: bool
    keep_outliers: bool
    half_life: float | None
    counts: bool
    unsigned: bool
    every: int | None
    rate: float | None
    gyro_unit: str | float | None
    mag_axes: str | None
    gravity: float | None
    field: float | None
    planar: bool
    start: AccelResult | None


def is_set(name: str, value: object) -> bool:
    """Zero turns a flag off. For any other option it is a value, to be checked."""
    return bool(value) if Options.__annotations__.get(name) is bool else value is not None


def with_options(call: Call) -> Call:
    """Spell `**options` out in the call's signature, for `help` and for notebooks."""
    signature, named = inspect.signature(call), inspect.Parameter.KEYWORD_ONLY
    own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
    options = [
        inspect.Parameter(name, named, default=False if kind is bool else None, annotation=kind)
        for name, kind in Options.__annotations__.items()
    ]
    call.__signature__ = signature.replace(parameters=own + options)  # type: ignore[attr-defined]
    return call
