"""Results as named fields, and the JSON calibration that a host writes and a board reads."""

from array import array

from calib import catalog
from calib.errors import StateError
from calib.numerics import INFINITY, SINGLE_PRECISION
from calib.state import calibration1, calibration2

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from calib.results.base import Result

FORMAT = "calib-calibration"
VERSION = 2
NUMBER_TYPES = (int, float)
_WHOLE_DIGITS = 8  # A board's floats keep no fraction of a number this long.


def _model(name: object, version: int) -> "Any":
    """A model's result's public name, and the shapes of its fields."""
    models = (calibration1, calibration2)[version - 1].MODELS
    if not (isinstance(name, str) and name in models):
        raise ValueError("the model %r cannot be saved or loaded" % (name,))
    return models[name]


def are_finite(values: "Any") -> bool:
    """A quick test that these are all finite numbers. If it fails, they may still be."""
    try:
        return bool(sum(map(abs, values)) < INFINITY)
    except (TypeError, OverflowError):
        return False


def _checked(name: str, value: "Any", shape: "Any", lengths: "dict[str, int]") -> "Any":
    if shape:
        size = shape[0]
        if not isinstance(value, (list, tuple, array)):
            raise ValueError(name + " is not a list")
        if (
            not len(value)
            == (size if isinstance(size, int) else lengths.setdefault(size, len(value)))
            > 0
        ):
            raise ValueError(name + " has the wrong length")
        if len(shape) == 1 and are_finite(value):
            return tuple(value)
        return tuple([_checked(name, item, shape[1:], lengths) for item in value])
    if isinstance(value, NUMBER_TYPES) and -INFINITY < value < INFINITY:
        return value
    if value in (None, INFINITY) and ("error" in name or name in ("residual_sd", "pivot")):
        return INFINITY
    raise ValueError(name + " is not a finite number")


def _checked_fields(
    fields: "dict[str, Any]", shapes: "Any", convert: "Callable[[Any], Any]"
) -> "dict[str, Any]":
    """`convert` reads or writes a result that is a field of this one."""
    checked: dict[str, Any] = {}
    lengths: dict[str, int] = {}
    for name, shape in shapes.items():
        if name not in fields:
            raise ValueError(name + " is missing")
        value = fields[name]
        if isinstance(shape, tuple):
            value = _checked(name, value, shape, lengths)
        elif isinstance(shape, str):
            if not isinstance(value, str):
                raise ValueError(name + " is not text")
        elif value is not None:
            model = value.get("model") if isinstance(value, dict) else getattr(value, "model", None)
            if model not in shape:
                raise ValueError(name + " is not a result of the right model")
            value = convert(value)
        checked[name] = value
    return checked


def result_from(fields: "dict[str, Any]", version: int = VERSION) -> "Result":
    """The result that has these fields. Raises `ValueError` unless they are complete and sound.

    A field that a later version added takes its constructor's default.
    """
    public_name, shapes = _model(fields.get("model"), version)
    checked = _checked_fields(fields, shapes, lambda part: result_from(part, version))
    result: Result = catalog.find(public_name)(**checked)
    return result


def fields_of(result: "Result", version: int = VERSION) -> "dict[str, Any]":
    """What is saved of a result. Raises `ValueError` if it could not be read back."""
    _, shapes = _model(result.model, version)
    fields = _checked_fields(result.__dict__, shapes, lambda part: fields_of(part, version))
    fields["model"] = result.model
    return fields


def _written(value: "Any") -> "Any":
    """Strict JSON has no infinity."""
    if isinstance(value, dict):
        return {name: _written(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_written(item) for item in value]
    return None if value == INFINITY else value


def to_json(result: "Result", extra: "dict[str, Any] | None" = None) -> str:
    """One key a line, in the oldest version that holds the result, so that older boards read it."""
    import json

    is_new = result.model == "imu" or getattr(result, "has_gains", False)
    is_new = is_new or getattr(result, "is_curved", False)
    fields = _written(fields_of(result, VERSION if is_new else 1))
    fields.update(extra or {})
    items = [
        ("format", FORMAT),
        ("version", VERSION if is_new else 1),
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


def from_json(text: bytes) -> "Result":
    """The calibration that `calib fit --save` wrote. Raises `StateError` if it is not one."""
    import json

    try:
        fields = json.loads(_large_as_whole(text) if SINGLE_PRECISION else text)
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise ValueError("it was not written by --save")
        if fields.get("version") not in range(1, VERSION + 1):
            raise ValueError("it is in format %r; upgrade calib to read it" % fields.get("version"))
        return result_from(fields, fields["version"])
    except (ValueError, TypeError, ArithmeticError, RuntimeError) as problem:
        raise StateError("This is not a usable calibration: %s." % problem) from None
