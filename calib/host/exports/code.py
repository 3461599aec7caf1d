"""A calibration as a MicroPython module or a C header."""

from __future__ import annotations

import re
from collections.abc import Sequence

from calib.base import Result
from calib.host.correcting import imu_parts
from calib.host.exports.trace import Function, Language, Listing, trace
from calib.host.models import correction_of
from calib.host.provenance import Provenance
from calib.sensors.results import ImuResult

_SMALLEST_SINGLE = 1e-37  # A C compiler warns of a smaller constant.
_PYTHON_CALLS = {
    "clip": "min(max({0}, {1}), {2})",
    "log": 'log({0}) if {0} > 0 else float("nan")',
    "exp": "exp({0})",
}
_C_CALLS = {
    "clip": "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}",
    "log": "{0} > 0 ? logf({0}) : NAN",
    "exp": "expf({0})",
}


def _python_function(function: Function, part: str = "") -> list[str]:
    """`part` names one sensor of several."""
    prefix, suffix = (f"{part.upper()}_", f"_{part}") if part else ("", "")
    language = Language(repr, lambda table: prefix + table, _PYTHON_CALLS)
    listing, arguments = Listing(function, language), function.arguments
    lines = [f"from math import {', '.join(listing.imports)}", ""] * bool(listing.imports)
    lines += [f"# {function.comment}"]
    lines += [f"{name} = {tuple(values)!r}" for name, values in listing.tables.items()]
    lines += ["", "", f"def correct{suffix}({', '.join(one.name for one in arguments)}):"]
    lines += [f"    # {function.signature}"] * bool(function.signature)
    lines += [f"    {one.name} = {one.name} - {one.origin}" for one in arguments if one.origin]
    lines += [f"    {name} = {text}" for name, text in listing.steps.items()]
    if len(listing.results) == 1:
        return [*lines, f"    return {listing.results[0]}"]
    return [*lines, "    return (", *(f"        {text}," for text in listing.results), "    )"]


def _call_arguments(part: str, function: Function) -> str:
    """For one sensor's function, from its reading as a sequence."""
    axes = [f"{part}[{axis}]" for axis in range(3)]
    return ", ".join(axes + [one.name for one in function.arguments[3:]])


def _python_parts(parts: dict[str, Function], arguments: list[str]) -> list[str]:
    lines = [line for part, one in parts.items() for line in [*_python_function(one, part), "", ""]]
    lines.append(f"def correct({', '.join(arguments)}{'=None' * (arguments[-1] == 'mag')}):")
    for part, function in parts.items():
        lines.append(f"    if {part} is not None:")
        lines.append(f"        {part} = correct_{part}({_call_arguments(part, function)})")
    return [*lines, f"    return {', '.join(arguments[:3])}"]


def _traced_parts(result: Result) -> dict[str, Function] | None:
    if not isinstance(result, ImuResult):
        return None
    return {name: trace(part) for name, part in imu_parts(result).items()}


def to_micropython(
    result: Result, about: Sequence[str] = (), known: Provenance | None = None
) -> str:
    """A module that needs no calib, with the function `correct`. `about` are lines of comment."""
    parts = _traced_parts(result)
    if parts is None:
        lines = _python_function(trace(result, known))
    else:
        lines = _python_parts(parts, correction_of(result).arguments(result))
    title = f"# Written by calib from a fit of kind {result.model}."
    # Python would take a comment on the second line for the file's encoding.
    comments = ["#", *(f"# {line}" for line in about)] if about else []
    return "\n".join([title, *comments, "", *lines, ""])


def _c_float(value: float) -> str:
    return f"{value if abs(value) > _SMALLEST_SINGLE else 0:.8e}f"


def _c_from_origins(function: Function, outer: str, inner: str) -> list[str]:
    """A macro, as no type suits all: an AVR's `double` is 32 bits, and a time may be a float."""
    moved = [
        f"(1 ? 1 : ({name})) / 2 > 0 ? (float)(({name}) - ((1 ? 0 : ({name})) + {origin})) "
        f": (float)((long long)({name}) - {origin})"
        if origin
        else f"({name})"
        for name, origin in (
            (one.name, f"({one.origin}LL)" * bool(one.origin)) for one in function.arguments
        )
    ]
    names = ", ".join(one.name for one in function.arguments)
    return [
        "/* A large input loses its origin in its own type, so pass a timestamp as an integer.",
        "   The test asks only whether that type has fractions, so it is evaluated once. */",
        f"#define {outer}({names}) {inner}( \\",
        "    " + ", \\\n    ".join(moved) + ")",
    ]


def _c_function(function: Function, prefix: str) -> list[str]:
    language = Language(_c_float, lambda table: f"{prefix.upper()}_{table}", _C_CALLS)
    listing = Listing(function, language)
    results = listing.results
    arguments = [f"float {one.name}" for one in function.arguments]
    if len(results) > 1:
        arguments.append(f"float corrected[{len(results)}]")
    lines = ["#include <math.h>", ""] * bool(listing.imports) + [f"/* {function.comment} */"]
    lines += [
        f"static const float {name}[{len(values)}] = {{{', '.join(map(_c_float, values))}}};"
        for name, values in listing.tables.items()
    ]
    returned = "void" if len(results) > 1 else "float"
    title = f"{prefix}_correct"
    lines += ["", *[f"/* {function.signature} */"] * bool(function.signature)]
    if any(one.origin for one in function.arguments):
        lines += [*_c_from_origins(function, title, title + "_near"), ""]
        title += "_near"
    lines += [f"static inline {returned} {title}({', '.join(arguments)}) {{"]
    lines += [f"    const float {name} = (float)({text});" for name, text in listing.steps.items()]
    if len(results) == 1:
        return [*lines, f"    return (float)({results[0]});", "}"]
    return [*lines, *(f"    corrected[{at}] = {text};" for at, text in enumerate(results)), "}"]


def _c_parts(parts: dict[str, Function], arguments: list[str], prefix: str) -> list[str]:
    lines = [
        line for part, one in parts.items() for line in [*_c_function(one, f"{prefix}_{part}"), ""]
    ]
    declared = [f"float {name}[3]" for name in arguments[:3]] + [
        f"float {name}" for name in arguments[3:]
    ]
    lines.append("/* Corrects each reading in place. Pass NULL for one that is absent. */")
    lines.append(f"static inline void {prefix}_correct({', '.join(declared)}) {{")
    for part in arguments[:3]:
        if part in parts:
            call = f"{prefix}_{part}_correct({_call_arguments(part, parts[part])}, {part});"
            lines.append(f"    if ({part}) {call}")
        else:
            lines.append(f"    (void){part}; /* It has no calibration. */")
    return [*lines, "}"]


def to_c(
    result: Result, name: str = "calib", about: Sequence[str] = (), known: Provenance | None = None
) -> str:
    """A C99 header whose names all start with `name`. OFFSET and MATRIX are Fusion's own."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,40}", name):
        raise ValueError("--name must be a C identifier, such as wrist_mag.")
    guard = f"{name.upper()}_CALIBRATION_H"
    lines = [f"/* Written by calib from a fit of kind {result.model}. */"]
    lines += [f"/* {line} */" for line in about]
    lines += [f"#ifndef {guard}", f"#define {guard}", ""]
    parts = _traced_parts(result)
    if parts is None:
        lines += _c_function(trace(result, known), name)
    else:
        lines += _c_parts(parts, correction_of(result).arguments(result), name)
    return "\n".join([*lines, "", "#endif", ""])
