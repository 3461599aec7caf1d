"""A calibration as a MicroPython module or a C header."""

from __future__ import annotations

import re
from typing import Any

from calib.host.exports.trace import Function, Language, Listing, trace

_SMALLEST_SINGLE = 1e-37  # A C compiler warns of a smaller constant.


def _python_function(function: Function) -> list[str]:
    listing = Listing(function, Language(repr, str, "min(max({value}, {low}), {high})"))
    lines = [f"# {function.comment}", ""]
    lines += [f"{name} = {tuple(values)!r}" for name, values in listing.tables.items()]
    lines += ["", "", f"def correct({', '.join(one.name for one in function.arguments)}):"]
    lines += [
        f"    {one.name} = {one.name} - {one.origin}" for one in function.arguments if one.origin
    ]
    lines += [f"    {name} = {text}" for name, text in listing.steps.items()]
    if len(listing.results) == 1:
        return [*lines, f"    return {listing.results[0]}"]
    return [*lines, "    return (", *(f"        {text}," for text in listing.results), "    )"]


def to_micropython(result: Any) -> str:
    """A module with no imports and one function, `correct`."""
    title = f"# Written by calib from a fit of kind {result.model}."
    return "\n".join([title, *_python_function(trace(result)), ""])


def _c_float(value: float) -> str:
    return f"{value if abs(value) > _SMALLEST_SINGLE else 0:.8e}f"


def _c_function(function: Function, prefix: str) -> list[str]:
    language = Language(
        _c_float,
        lambda table: f"{prefix.upper()}_{table}",
        "{value} < {low} ? {low} : {value} > {high} ? {high} : {value}",
    )
    listing = Listing(function, language)
    results = listing.results
    arguments = [("double " if one.origin else "float ") + one.name for one in function.arguments]
    if len(results) > 1:
        arguments.append(f"float corrected[{len(results)}]")
    lines = [f"/* {function.comment} */"]
    lines += [
        f"static const float {name}[{len(values)}] = {{{', '.join(map(_c_float, values))}}};"
        for name, values in listing.tables.items()
    ]
    returned = "void" if len(results) > 1 else "float"
    lines += ["", f"static inline {returned} {prefix}_correct({', '.join(arguments)}) {{"]
    lines += [f"    {one.name} -= {one.origin}.0;" for one in function.arguments if one.origin]
    lines += [f"    const float {name} = (float)({text});" for name, text in listing.steps.items()]
    if len(results) == 1:
        return [*lines, f"    return (float)({results[0]});", "}"]
    return [*lines, *(f"    corrected[{at}] = {text};" for at, text in enumerate(results)), "}"]


def to_c(result: Any, name: str = "calib") -> str:
    """A C99 header whose names all start with `name`. OFFSET and MATRIX are Fusion's own."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,40}", name):
        raise ValueError("--name must be a C identifier, such as wrist_mag.")
    guard = f"{name.upper()}_CALIBRATION_H"
    lines = [f"/* Written by calib from a fit of kind {result.model}. */"]
    lines += [f"#ifndef {guard}", f"#define {guard}", ""]
    return "\n".join([*lines, *_c_function(trace(result), name), "", "#endif", ""])
