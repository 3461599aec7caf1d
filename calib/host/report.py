"""Results as JSON, and as text for a person."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from calib.calibration import FORMAT, VERSION, from_fields


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if hasattr(value, "quantile"):
        levels = {str(p): value.quantile(p) for p in (0.05, 0.5, 0.95)}
        return {"mean": value.mean, "sd": value.sd, "quantiles": levels}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(fields: dict[str, Any]) -> str:
    """Strict JSON, one key a line. An infinite error is null."""
    lines = [f"  {json.dumps(name)}: {json.dumps(_plain(value))}" for name, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def calibration_json(result: Any) -> str:
    """The file that `calib.load` reads back, on a host or a board."""
    return to_json({"format": FORMAT, "version": VERSION} | vars(from_fields(vars(result))))


def _with_error(value: float, error: float) -> str:
    """The value to a digit past its error's second."""
    if not error:
        return f"{value:.9g}"
    if not math.isfinite(error):
        return f"{value:.9g} ± unknown"
    digits = 3 + math.floor(math.log10(abs(value) or error)) - math.floor(math.log10(error))
    shown = f"{value:#.{min(max(digits, 2), 12)}g}".rstrip(".")
    if "e+" in shown and abs(value) < 1e9:
        shown = f"{value:.0f}"
    return f"{shown} ± {float(f'{error:.2g}'):g}"


def _vector(values: Sequence[float], errors: Sequence[float]) -> str:
    return "   ".join(map(_with_error, values, errors))


def _matrix(rows: Sequence[Sequence[float]]) -> list[tuple[str, str]]:
    return [
        ("" if index else "matrix", "  ".join(f"{value: .6f}" for value in row))
        for index, row in enumerate(rows)
    ]


def _shape(result: Any) -> list[tuple[str, str]]:
    lines = [
        ("center", _vector(result.center, result.center_error)),
        ("radius", _with_error(result.radius, result.radius_error)),
    ]
    if result.model in ("circle", "sphere"):
        return [*lines, ("correction", "raw - center")]
    lines.append(("semi-axes", _vector(result.axes, result.axes_error)))
    if result.model == "ellipse":
        lines += [
            (
                "angle",
                _with_error(math.degrees(result.angle), math.degrees(result.angle_error))
                + " degrees",
            ),
            ("area", _with_error(result.area, result.area_error)),
            ("eccentricity", _with_error(result.eccentricity, result.eccentricity_error)),
        ]
    return [*lines, *_matrix(result.matrix), ("correction", "matrix * (raw - center)")]


def _powers(result: Any, names: Sequence[str]) -> list[tuple[str, str]]:
    inputs = len(result.origin)
    names = (
        names[:inputs]
        if inputs > 1 and names
        else [f"x{n + 1}" if inputs > 1 else "x" for n in range(inputs)]
    )
    terms = [
        name + f"^{power}" * (power > 1) for name in names for power in range(1, result.degree + 1)
    ]
    # In full: a polynomial's coefficients cancel, so rounding each to its error would spoil it.
    return [
        (term, f"{value:.12g} ± " + (f"{error:.2g}" if math.isfinite(error) else "unknown"))
        for term, value, error in zip(
            ["intercept", *terms], result.coefficients, result.errors, strict=True
        )
    ]


def _posterior(result: Any) -> list[tuple[str, str]]:
    named = [
        ("radius", result.radius),
        *zip(("center x", "center y", "center z"), result.center, strict=False),
    ]
    lines = [
        (
            name,
            f"{_with_error(part.mean, part.sd)}   "
            f"90% within {part.quantile(0.05):.6g} to {part.quantile(0.95):.6g}",
        )
        for name, part in named
    ]
    return [*lines, ("mirror", f"{result.mirror:.1%} chance that it bends the other way")]


def _sensor(result: Any) -> list[tuple[str, str]]:
    low, reference, high = result.temperatures
    if result.model == "gyroscope":
        lines = [("bias", _vector(result.bias, result.bias_error))]
        terms = list(zip(*result.coefficients, strict=True)) if low < high else []
        course = [(f"(T - T0)^{power}", term) for power, term in enumerate(terms)]
    else:
        lines = [("center", _vector(result.center, result.center_error)), *_matrix(result.matrix)]
        lines.append(("gravity", f"{result.radius:.6g}"))
        course = [("per degree", result.temperature_slope)] if low < high else []
    if course:
        lines.append(
            ("temperature", f"T0 = {reference:.6g}, followed from {low:.4g} to {high:.4g}")
        )
    return lines + [(name, "   ".join(f"{value:.6g}" for value in term)) for name, term in course]


def to_text(result: Any, names: Sequence[str] = (), extra: Sequence[tuple[str, str]] = ()) -> str:
    """A table of the result. `names` are those of a regression's inputs."""
    if result.model == "line":
        lines = [
            ("slope", f"{result.slope:.12g} ± {result.slope_error:.2g}".replace("inf", "unknown")),
            (
                "intercept",
                f"{result.intercept:.12g} ± {result.intercept_error:.2g}".replace("inf", "unknown"),
            ),
        ]
    elif hasattr(result, "centered"):
        lines = _powers(result, names)
    elif hasattr(result, "temperatures"):
        lines = _sensor(result)
    else:
        lines = _posterior(result) if result.model == "posterior" else _shape(result)
    known = math.isfinite(result.residual_sd)
    lines.append(
        ("residual sd", f"{result.residual_sd:.4g}" if known else "unknown: no spare samples")
    )
    if hasattr(result, "r_squared"):
        lines.append(("r squared", f"{result.r_squared:.6f}"))
    lines += extra
    width = max(len(name) for name, _ in lines)
    unit = {"accelerometer": "poses", "gyroscope": "windows at rest"}.get(result.model, "samples")
    title = f"{result.model} from {result.count} {unit} (± one standard error)"
    return "\n".join([title, *(f"  {name:<{width}}  {text}" for name, text in lines)]) + "\n"
