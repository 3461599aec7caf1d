"""A calibration as a MicroPython module or a C header."""

import inspect
import re
from collections.abc import Sequence

from calib.base import Result
from calib.curves.table import interpolate
from calib.host.exports.trace import Function, Language, Listing, trace
from calib.host.models import model_for
from calib.host.provenance import Provenance

_SMALLEST_SINGLE = 1e-37  # A C compiler warns of a smaller constant.
_PYTHON_CALLS = {
    "clip": "min(max({0}, {1}), {2})",
    "log": 'log({0}) if {0} > 0 else float("nan")',
    "exp": "exp({0})",
    "interp": "interpolate({0}, {1}, {2})",
}
_C_CALLS = {
    "clip": "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}",
    "log": "{0} > 0 ? logf({0}) : NAN",
    "exp": "expf({0})",
    "interp": "calib_interpolate({0}, {1}, {2}, sizeof {1} / sizeof(float))",
}
_C_INTERPOLATE = """#ifndef CALIB_INTERPOLATE
#define CALIB_INTERPOLATE
static inline float calib_interpolate(float x, const float *xs, const float *ys, unsigned count) {
    unsigned i = 1;
    if (x <= xs[0]) return ys[0];
    if (x >= xs[count - 1]) return ys[count - 1];
    while (x >= xs[i]) i++;
    return ys[i - 1] + (x - xs[i - 1]) / (xs[i] - xs[i - 1]) * (ys[i] - ys[i - 1]);
}
#endif
"""


def _python_function(function: Function, part: str = "") -> list[str]:
    """`part` names one sensor of several."""
    prefix, suffix = (f"{part.upper()}_", f"_{part}") if part else ("", "")
    language = Language(repr, lambda table: prefix + table, _PYTHON_CALLS)
    listing, arguments = Listing(function, language), function.arguments
    lines = [f"from math import {name}\n" for name in listing.calls if name in ("log", "exp")]
    if "interp" in listing.calls:  # The core's own, without its annotations.
        lines.append(re.sub(r'(:| ->) (float|"Vector")', "", inspect.getsource(interpolate)) + "\n")
    lines += [f"# {function.comment}"]
    lines += [f"{name} = {tuple(values)!r}" for name, values in listing.tables.items()]
    lines += ["", "", f"def {function.name}{suffix}({', '.join(one.name for one in arguments)}):"]
    lines += [f"    # {function.signature}"] if function.signature else []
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
    lines.append(f"def correct({', '.join(arguments)}{'' if arguments[3:] else '=None'}):")
    for part, function in parts.items():
        lines.append(f"    if {part} is not None:")
        lines.append(f"        {part} = correct_{part}({_call_arguments(part, function)})")
    return [*lines, f"    return {', '.join(arguments[:3])}"]


def _traced_parts(result: Result) -> dict[str, Function]:
    return {name: trace(part) for name, part in model_for(result).parts(result).items()}


def to_micropython(result: Result, about: Sequence[str], provenance: Provenance | None) -> str:
    """A module that needs no calib, with the function `correct`. `about` are lines of comment."""
    if parts := _traced_parts(result):
        lines = _python_parts(parts, model_for(result).arguments(result))
    else:
        lines = _python_function(trace(result, provenance))
    # Python would take a user's text on the second line for the file's encoding.
    comments = [f"# {line}".strip() for line in (about[0], "", *about[1:])]
    return "\n".join([*comments, "", *lines, ""])


def _c_float(value: float) -> str:
    return f"{value if abs(value) > _SMALLEST_SINGLE else 0:.8e}f"


def _c_from_origins(function: Function, outer: str, inner: str) -> list[str]:
    """A macro, as no type suits all: an AVR's `double` is 32 bits, and a time may be a float."""
    moved = []
    for one in function.arguments:
        x, origin = f"({one.name})", f"({one.origin}LL)"
        as_float = f"(float)({x} - ((1 ? 0 : {x}) + {origin}))"
        either = f"(1 ? 1 : {x}) / 2 > 0 ? {as_float} : (float)((long long){x} - {origin})"
        moved.append(either if one.origin else x)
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
    lines = ["#include <math.h>", ""] if {"log", "exp"} & set(listing.calls) else []
    lines += [_C_INTERPOLATE] if "interp" in listing.calls else []
    lines += [f"/* {function.comment} */"]
    lines += [
        f"static const float {name}[{len(values)}] = {{{', '.join(map(_c_float, values))}}};"
        for name, values in listing.tables.items()
    ]
    returned = "void" if len(results) > 1 else "float"
    title = f"{prefix}_{function.name}"
    lines += ["", f"/* {function.signature} */"] if function.signature else [""]
    if any(one.origin for one in function.arguments):
        lines += [*_c_from_origins(function, title, title + "_near"), ""]
        title += "_near"
    lines += [f"static inline {returned} {title}({', '.join(arguments)}) {{"]
    lines += [f"    const float {name} = (float)({text});" for name, text in listing.steps.items()]
    if len(results) == 1:
        return [*lines, f"    return (float)({results[0]});", "}"]
    return [*lines, *(f"    corrected[{at}] = {text};" for at, text in enumerate(results)), "}"]


def _c_parts(parts: dict[str, Function], arguments: list[str], prefix: str) -> list[str]:
    lines = []
    for part, function in parts.items():
        lines += [*_c_function(function, f"{prefix}_{part}"), ""]
    declared = [f"float {name}{'[3]' if at < 3 else ''}" for at, name in enumerate(arguments)]
    lines.append("/* Corrects each reading in place. Pass NULL for one that is absent. */")
    lines.append(f"static inline void {prefix}_correct({', '.join(declared)}) {{")
    for part in arguments[:3]:
        if part in parts:
            call = f"{prefix}_{part}_correct({_call_arguments(part, parts[part])}, {part});"
            lines.append(f"    if ({part}) {call}")
        else:
            lines.append(f"    (void){part}; /* It has no calibration. */")
    return [*lines, "}"]


def to_c(name: str, result: Result, about: Sequence[str], provenance: Provenance | None) -> str:
    """A C99 header whose names start with `name`. OFFSET and MATRIX are Fusion's own."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,40}", name):
        raise ValueError("`name` must be a C identifier, such as wrist_mag.")
    guard = f"{name.upper()}_CALIBRATION_H"
    lines = [*(f"/* {line} */" for line in about), f"#ifndef {guard}", f"#define {guard}", ""]
    if parts := _traced_parts(result):
        lines += _c_parts(parts, model_for(result).arguments(result), name)
    else:
        lines += _c_function(trace(result, provenance), name)
    return "\n".join([*lines, "", "#endif", ""])
