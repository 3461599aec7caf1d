"""A calibration as code or settings for other programs."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

Number = Callable[[float], str]

# To Adafruit's units: µT, m/s² and rad/s.
UNITS = {
    "uT": ("mag", 1.0), "nT": ("mag", 1e-3), "gauss": ("mag", 100.0), "mG": ("mag", 0.1),
    "g": ("accel", 9.80665), "m/s2": ("accel", 1.0),
    "rad/s": ("gyro", 1.0), "deg/s": ("gyro", math.pi / 180),
}  # fmt: skip


@dataclass
class _Formula:
    """A correction in the arithmetic that Python and C share. `{name}` stands for a constant."""

    comment: str
    arguments: list[str]
    constants: dict[str, list[float]] = field(default_factory=dict)
    clamps: dict[str, tuple[float, float]] = field(default_factory=dict)
    steps: dict[str, str] = field(default_factory=dict)
    results: list[str] = field(default_factory=list)
    origins: dict[str, int] = field(default_factory=dict)  # Arguments too large for a float.


def _horner(table: str, first: int, count: int, variable: str) -> str:
    rest = (
        f" + {variable} * ({_horner(table, first + 1, count - 1, variable)})" if count > 1 else ""
    )
    return f"{{{table}}}[{first}]{rest}"


def _vector_formula(result: Any) -> _Formula:
    gyroscope, warm = result.model == "gyroscope", False
    axes = list("xyz"[: 3 if gyroscope else len(result.center)])
    formula = _Formula(
        "corrected = raw - bias" if gyroscope else "corrected = MATRIX * (raw - OFFSET)", axes[:]
    )
    if hasattr(result, "temperatures"):
        low, reference, high = result.temperatures
        if warm := low < high:
            formula.arguments.append("temperature")
            formula.clamps["temperature"] = low, high
            formula.constants["REFERENCE_TEMPERATURE"] = [reference]
            formula.steps["warmth"] = "temperature - {REFERENCE_TEMPERATURE}[0]"
    if gyroscope:
        terms = len(result.coefficients[0])
        formula.constants["BIAS"] = [value for axis in result.coefficients for value in axis]
        formula.results = [
            f"{axis} - ({_horner('BIAS', i * terms, terms if warm else 1, 'warmth')})"
            for i, axis in enumerate(axes)
        ]
        return formula
    formula.comment += "; MATRIX is row by row"
    formula.constants |= {
        "OFFSET": list(result.center),
        "MATRIX": [value for row in result.matrix for value in row],
    }
    if warm:
        formula.constants["OFFSET_PER_DEGREE"] = list(result.temperature_slope)
    for i, axis in enumerate(axes):
        formula.steps["d" + axis] = (
            f"{axis} - {{OFFSET}}[{i}]" + f" - {{OFFSET_PER_DEGREE}}[{i}] * warmth" * warm
        )
        formula.results.append(
            " + ".join(
                f"{{MATRIX}}[{i * len(axes) + j}] * d{other}" for j, other in enumerate(axes)
            )
        )
    return formula


def _curve_formula(result: Any) -> _Formula:
    if result.model == "line":
        start, x, y, _ = result.pivot
        origins, scales, centered, degree = [start], [1.0], [y - result.slope * x, result.slope], 1
    else:
        origins, scales, centered, degree = (
            result.origin,
            result.scales,
            result.centered,
            result.degree,
        )
    names = ["x"] if len(origins) == 1 else [f"x{index + 1}" for index in range(len(origins))]
    formula = _Formula("the fitted value, as a polynomial in (x - ORIGIN) * SCALE", names[:])
    formula.constants = {"ORIGIN": list(origins), "SCALE": list(scales), "TERMS": list(centered)}
    parts = ["{TERMS}[0]"]
    for index, name in enumerate(names):
        whole = int(origins[index]) if abs(origins[index]) >= 1 << 20 else 0
        if whole:
            formula.origins[name] = whole
            formula.constants["ORIGIN"][index] -= whole
        if result.model == "drift":
            formula.clamps[name] = result.low[index] - whole, result.high[index] - whole
        formula.steps["u" + name] = f"({name} - {{ORIGIN}}[{index}]) * {{SCALE}}[{index}]"
        parts.append(f"u{name} * ({_horner('TERMS', 1 + index * degree, degree, 'u' + name)})")
    formula.results = [" + ".join(parts)]
    if result.model == "drift":
        formula.comment = "measured less its error, a polynomial in (x - ORIGIN) * SCALE"
        formula.arguments.append("measured")
        formula.results = [f"measured - ({formula.results[0]})"]
    return formula


def _formula(result: Any) -> _Formula:
    formula = (
        _curve_formula if result.model == "line" or hasattr(result, "centered") else _vector_formula
    )(result)
    if any(abs(value) > 3e38 for values in formula.constants.values() for value in values):
        raise ValueError("This calibration's numbers are too large for 32-bit floats.")
    return formula


def _listed(values: Sequence[float], number: Number) -> str:
    return ", ".join(map(number, values))


def to_micropython(result: Any) -> str:
    """A module with no imports and one function, `correct`."""
    formula = _formula(result)
    names = {name: name for name in formula.constants}
    lines = [f"# Written by calib from a fit of kind {result.model}.", f"# {formula.comment}", ""]
    lines += [f"{name} = ({_listed(values, repr)},)" for name, values in formula.constants.items()]
    lines += ["", "", f"def correct({', '.join(formula.arguments)}):"]
    lines += [f"    {name} = {name} - {whole}" for name, whole in formula.origins.items()]
    lines += [
        f"    {name} = min(max({name}, {low!r}), {high!r})"
        for name, (low, high) in formula.clamps.items()
    ]
    lines += [f"    {name} = {step.format(**names)}" for name, step in formula.steps.items()]
    results = [text.format(**names) for text in formula.results]
    if len(results) == 1:
        return "\n".join([*lines, f"    return {results[0]}", ""])
    return "\n".join(
        [*lines, "    return (", *(f"        {text}," for text in results), "    )", ""]
    )


def _c_float(value: float) -> str:
    return f"{value if abs(value) > 1e-37 else 0:.8e}f"


def to_c(result: Any, name: str = "calib") -> str:
    """A C99 header whose names all start with `name`. OFFSET and MATRIX are Fusion's own."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,40}", name):
        raise ValueError("--name must be a C identifier, such as wrist_mag.")
    formula, upper = _formula(result), name.upper()
    names = {constant: f"{upper}_{constant}" for constant in formula.constants}
    arguments = [
        ("double " if word in formula.origins else "float ") + word for word in formula.arguments
    ]
    results = [text.format(**names) for text in formula.results]
    if len(results) > 1:
        arguments.append(f"float corrected[{len(results)}]")
    lines = [f"/* Written by calib from a fit of kind {result.model}.", f" * {formula.comment} */"]
    lines += [f"#ifndef {upper}_CALIBRATION_H", f"#define {upper}_CALIBRATION_H", ""]
    lines += [
        f"static const float {names[constant]}[{len(values)}] = {{{_listed(values, _c_float)}}};"
        for constant, values in formula.constants.items()
    ]
    lines += [
        "",
        f"static inline {'void' if len(results) > 1 else 'float'} "
        f"{name}_correct({', '.join(arguments)}) {{",
    ]
    lines += [f"    {word} -= {whole}.0;" for word, whole in formula.origins.items()]
    for word, ends in formula.clamps.items():
        low, high = map(_c_float, ends)
        lines.append(f"    {word} = {word} < {low} ? {low} : {word} > {high} ? {high} : {word};")
    lines += [
        f"    const float {word} = (float)({step.format(**names)});"
        for word, step in formula.steps.items()
    ]
    if len(results) == 1:
        lines.append(f"    return {results[0]};")
    else:
        lines += [f"    corrected[{index}] = {text};" for index, text in enumerate(results)]
    return "\n".join([*lines, "}", "", "#endif", ""])


def to_adafruit(result: Any, unit: str | None = None, scale: float = 1.0) -> str:
    """Adafruit's `sensor_calib.json`. A reading times `scale` is in `unit`."""
    kinds = {
        "sphere": "mag accel",
        "ellipsoid": "mag accel",
        "accelerometer": "accel",
        "gyroscope": "gyro",
    }
    if result.model not in kinds:
        raise ValueError(
            f"Adafruit's format is for three-axis sensors, not a fit of kind {result.model}."
        )
    kind, factor = UNITS[unit or "uT"]
    factor *= scale
    size = result.radius * factor if kind != "gyro" and hasattr(result, "radius") else 0
    # The Earth's field is 22 to 67 µT, and a sensor's gain may be off.
    plausible = {"mag": 15 < size < 90, "accel": 7 < size < 13, "gyro": True}[kind]
    if kind not in kinds[result.model] or not plausible:
        choices = ", ".join(name for name in UNITS if UNITS[name][0] in kinds[result.model])
        raise ValueError(
            f"These readings are not in {unit or 'uT'}: pass --unit ({choices}), "
            "and for raw counts --scale with the size of one count."
        )
    offset = [value * factor for value in (result.bias if kind == "gyro" else result.center)]
    settings: dict[str, Any] = {
        "mag_hardiron": [0, 0, 0],
        "mag_softiron": [1, 0, 0, 0, 1, 0, 0, 0, 1],
        "mag_field": 0,
        "gyro_zerorate": [0, 0, 0],
        "accel_zerog": [0, 0, 0],
    }
    settings[{"mag": "mag_hardiron", "accel": "accel_zerog", "gyro": "gyro_zerorate"}[kind]] = (
        offset
    )
    if kind == "mag":
        settings |= {
            "mag_softiron": [value for row in result.matrix for value in row],
            "mag_field": size,
        }
    # Short, as its reader has a buffer of 512 bytes.
    return (
        json.dumps(
            json.loads(json.dumps(settings), parse_float=lambda text: float(f"{float(text):.7g}"))
        )
        + "\n"
    )
