"""The JSON calibration, which a host writes and a board reads."""

import json

from calib.base import FOREIGN_NUMBERS, INFINITY, SINGLE_PRECISION, StateError, const
from calib.state.results import fields_of, result_from

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.base import Result

FORMAT = "calib-calibration"
VERSION = 4
_WHOLE_DIGITS = const(8)  # A board's floats keep no fraction of a number this long.


def _written(value: "Any") -> "Any":
    """Strict JSON has no infinity."""
    if isinstance(value, dict):
        return {name: _written(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_written(item) for item in value]
    return None if value == INFINITY else value


def to_json(result: "Result", extra: "dict[str, Any] | None" = None) -> str:
    """One key a line, in the oldest version that holds the result, so that older boards read it."""
    fields = _written(fields_of(result_from(fields_of(result))))  # Only what can be read back.
    is_new = result.model == "imu" or getattr(result, "has_gains", False)
    is_new = is_new or getattr(result, "is_curved", False)
    for name in [] if is_new else result.optional.split():
        del fields[name]
    fields.update(extra or {})
    items = [
        ("format", FORMAT),
        ("version", getattr(result, "first_format", 2 if is_new else 1)),
        ("model", fields.pop("model")),
    ]
    lines = [
        '  "%s": %s' % (name, json.dumps(value)) for name, value in items + sorted(fields.items())
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _large_as_whole(text: bytes) -> bytes:
    """Without the fractions of large numbers, such as timestamps: as integers they stay exact."""
    parts = text.split(b".")
    for at in range(len(parts) - 1, 0, -1):
        before = parts[at - 1][-_WHOLE_DIGITS:]
        is_large = len(before) == _WHOLE_DIGITS and before.isdigit()
        parts[at] = parts[at].lstrip(b"0123456789") if is_large else b"." + parts[at]
    return b"".join(parts)


def from_json(text: bytes) -> "Any":
    """The calibration that `calib fit --save` wrote. Raises `StateError` if it is not one."""
    text = text.lstrip(b"\xef\xbb\xbf \t\r\n")
    if text[:1] != b"{":
        raise StateError("This is not saved calib state.")
    try:
        fields = json.loads(_large_as_whole(text) if SINGLE_PRECISION else text)
        if fields.get("format") != FORMAT:
            raise ValueError("it was not written by --save")
        if fields.get("version") not in range(1, VERSION + 1):
            raise ValueError("it is in format %r; upgrade calib to read it" % fields.get("version"))
        result = result_from(fields)
        source = fields.get("source")
        if FOREIGN_NUMBERS and hasattr(result, "input_names") and isinstance(source, dict):
            result.input_names = tuple(
                source.get("columns", ())[: len(getattr(result, "origin", "x"))]
            )
        return result
    except (ValueError, TypeError, IndexError, ArithmeticError, RuntimeError) as problem:
        raise StateError("This is not a usable calibration: %s." % problem) from None
