"""Results as plain fields, and the JSON calibration that a host writes and a board reads."""

from calib.codec import StateError
from calib.numerics import INFINITY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.fits import Result

FORMAT = "calib-calibration"
VERSION = 1

# After a colon, the lengths of a field's lists: a digit, or a letter for lengths that must agree.
_SHAPE = (
    "fits.geometry ShapeResult residual_sd center:n center_error:n radius radius_error "
    "axes:n axes_error:n matrix:nn matrix_error:nn"
)
_POWERS = (
    " residual_sd coefficients:p errors:p degree origin:i scales:i centered:p error_terms:tp"
    " degrees_of_freedom"
)
_MODELS = {
    "line": "fits.line LineResult residual_sd slope slope_error intercept intercept_error "
    "r_squared degrees_of_freedom pivot:4",
    "polynomial": "fits.regression RegressionResult r_squared" + _POWERS,
    "regression": "fits.regression RegressionResult r_squared" + _POWERS,
    "circle": _SHAPE,
    "sphere": _SHAPE,
    "ellipsoid": _SHAPE,
    "ellipse": _SHAPE + " angle angle_error area area_error eccentricity eccentricity_error",
    "drift": "sensors.drift DriftResult low:i high:i" + _POWERS,
    "accelerometer": "sensors.gravity AccelResult residual_sd center:3 center_error:3 radius "
    "matrix:33 temperature_slope:3 temperatures:3",
    "gyroscope": "sensors.gyroscope GyroResult residual_sd bias:3 bias_error:3 coefficients:3p "
    "temperatures:3",
}


def _checked(name: str, value: "Any", shape: str, lengths: "dict[str, int]") -> "Any":
    if shape:
        size = int(shape[0]) if shape[0].isdigit() else lengths.setdefault(shape[0], len(value))
        if not (isinstance(value, (list, tuple)) and len(value) == size > 0):
            raise ValueError(name + " has the wrong length")
        return tuple(_checked(name, item, shape[1:], lengths) for item in value)
    if value in (None, INFINITY) and ("error" in name or name in ("residual_sd", "pivot")):
        return INFINITY
    if not (isinstance(value, (int, float)) and abs(value) < INFINITY):
        raise ValueError(name + " is not a finite number")
    return value


def from_fields(fields: "dict[str, Any]") -> "Result":
    """The result that has these fields. Raises `ValueError` unless they are complete and sound."""
    model = fields.get("model")
    if model not in _MODELS:
        raise ValueError("the model %r cannot be saved or loaded" % (model,))
    words = _MODELS[model].split()
    kept, lengths = {"model": model}, {"n": 2 if model in ("circle", "ellipse") else 3}
    for word in words[2:] + ["count"]:
        name, shape = (word + ":").split(":")[:2]
        if name not in fields:
            raise ValueError(name + " is missing")
        kept[name] = _checked(name, fields[name], shape, lengths)
    if "i" in lengths and not (
        isinstance(fields["degree"], int) and lengths["p"] == 1 + lengths["i"] * fields["degree"]
    ):
        raise ValueError("degree does not match the coefficients")
    result: Result = getattr(__import__("calib." + words[0], None, None, words[1:2]), words[1])(
        **kept
    )
    return result


def from_json(text: bytes) -> "Result":
    """The calibration that `calib fit --save` wrote. Raises `StateError` if it is not one."""
    import json

    try:
        fields = json.loads(text)
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise ValueError("it was not written by --save")
        if fields.get("version") != VERSION:
            raise ValueError("it is in format %r; upgrade calib to read it" % fields.get("version"))
        return from_fields(fields)
    except (ValueError, TypeError, ArithmeticError, RuntimeError) as problem:
        raise StateError("This is not a usable calibration: %s." % problem) from None
