"""Results as named fields, and the JSON calibration that a host writes and a board reads."""

from calib import catalog
from calib.errors import StateError
from calib.numerics import INFINITY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.results.base import Result

FORMAT = "calib-calibration"
VERSION = 1


def _model(name: object, version: int) -> "Any":
    """A model's result's public name, and the shapes of its fields."""
    models = __import__("calib.state.calibration%d" % version, None, None, ("*",)).MODELS
    if not (isinstance(name, str) and name in models):
        raise ValueError("the model %r cannot be saved or loaded" % (name,))
    return models[name]


def _checked(name: str, value: "Any", shape: "Any", lengths: "dict[str, int]") -> "Any":
    if shape:
        size = shape[0]
        if not isinstance(value, (list, tuple)):
            raise ValueError(name + " is not a list")
        if (
            not len(value)
            == (size if isinstance(size, int) else lengths.setdefault(size, len(value)))
            > 0
        ):
            raise ValueError(name + " has the wrong length")
        return tuple([_checked(name, item, shape[1:], lengths) for item in value])
    if value in (None, INFINITY) and ("error" in name or name in ("residual_sd", "pivot")):
        return INFINITY
    if not (isinstance(value, (int, float)) and abs(value) < INFINITY):
        raise ValueError(name + " is not a finite number")
    return value


def _checked_fields(fields: "dict[str, Any]", shapes: "Any") -> "dict[str, Any]":
    checked, lengths = {}, {}  # type: ignore[var-annotated]
    for name, shape in shapes.items():
        if name not in fields:
            raise ValueError(name + " is missing")
        checked[name] = _checked(name, fields[name], shape, lengths)
    return checked


def result_from(fields: "dict[str, Any]", version: int = VERSION) -> "Result":
    """The result that has these fields. Raises `ValueError` unless they are complete and sound."""
    public_name, shapes = _model(fields.get("model"), version)
    result: Result = catalog.find(public_name)(**_checked_fields(fields, shapes))
    return result


def fields_of(result: "Result", version: int = VERSION) -> "dict[str, Any]":
    """What is saved of a result. Raises `ValueError` if it could not be read back."""
    _, shapes = _model(result.model, version)
    catalog.check_saveable(result)
    fields = _checked_fields(result.__dict__, shapes)
    fields["model"] = result.model
    return fields


def from_json(text: bytes) -> "Result":
    """The calibration that `calib fit --save` wrote. Raises `StateError` if it is not one."""
    import json

    try:
        fields = json.loads(text)
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise ValueError("it was not written by --save")
        if fields.get("version") not in range(1, VERSION + 1):
            raise ValueError("it is in format %r; upgrade calib to read it" % fields.get("version"))
        return result_from(fields, fields["version"])
    except (ValueError, TypeError, ArithmeticError, RuntimeError) as problem:
        raise StateError("This is not a usable calibration: %s." % problem) from None
