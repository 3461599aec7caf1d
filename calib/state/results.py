"""A result's fields, in their saved order, and the checks that make a result of them again."""

from array import array

import calib
from calib.base import INFINITY, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

# These are released, so they never change. Each line has a model, its class, and its fields besides
# `count` and `residual_sd`. After a colon is a list's length at each level: a digit, or a letter
# for lengths that must agree; or "." for text, or "*" for a sensor's own result. The lines of a
# shape and of a curve are continued by the last two.
_MODELS = const("""
line Line slope slope_error intercept intercept_error r_squared degrees_of_freedom pivot:4
polynomial Polynomial r_squared +curve
regression Regression r_squared +curve
thermistor Thermistor r_squared +curve
power Power factor factor_error exponent exponent_error r_squared +curve
table Table readings:k values:k
drift Drift low:i high:i +curve
circle Circle +shape
sphere Sphere +shape
ellipse Ellipse angle angle_error area area_error eccentricity eccentricity_error +shape
ellipsoid Ellipsoid +shape
accelerometer Accel radius center:3 center_error:3 matrix:33 temperature_slope:3 temperatures:3 \
temperature_curve:32
gyroscope Gyro bias:3 bias_error:3 coefficients:3p temperatures:3 matrix:33 matrix_error:33
imu Imu accel:* gyro:* mag:* mag_axes:. gyro_unit rate
+shape radius radius_error center:n center_error:n axes:n axes_error:n matrix:nn matrix_error:nn
+curve degree degrees_of_freedom coefficients:t errors:t origin:i scales:i centered:t error_terms:ft
""")

_SENSORS = const("accel:accelerometer gyro:gyroscope mag:sphere mag:ellipsoid")
_ANYWHERE = const(1e19)  # For the limits of 1e61 in older drift results, which overflow a board.


def words_of(model: object) -> "list[str]":
    """The rest of the line that starts with this."""
    start = _MODELS.find("\n%s " % (model,)) + 1
    if not start:
        raise ValueError("the model %r cannot be saved or loaded" % (model,))
    words = _MODELS[start : _MODELS.find("\n", start)].split()[1:]
    return words[:-1] + words_of(words[-1]) if words[-1][0] == "+" else words


def names_of(model: object) -> "list[str]":
    """In the order in which a calibrator's state holds them."""
    return ["model", "count", "residual_sd"] + [word.split(":")[0] for word in words_of(model)[1:]]


def fields_of(result: "Any") -> "dict[str, Any]":
    """What is saved of a result, by name."""
    fields = {}
    for name in names_of(result.model):
        value = getattr(result, name)
        fields[name] = fields_of(value) if hasattr(value, "model") else value
    return fields


def _checked(name: str, value: "Any", shape: str, lengths: "dict[str, int]") -> "Any":
    if shape == "*":
        value = value if value is None else result_from(value)
        if value is None or name + ":" + value.model in _SENSORS.split():
            return value
    elif shape == ".":
        if isinstance(value, str):
            return value
    elif shape:
        if isinstance(value, (list, tuple, array)):
            size = int(shape[0]) if shape[0] < "a" else lengths.setdefault(shape[0], len(value))
            if len(value) == size > 0:
                return tuple([_checked(name, item, shape[1:], lengths) for item in value])
    elif isinstance(value, (int, float)) and abs(value) < INFINITY:
        return value
    elif name in ("low", "high") and value in (-INFINITY, INFINITY):
        return _ANYWHERE if value > 0 else -_ANYWHERE
    elif value is None and name in ("rate", "gyro_unit"):
        return None
    elif value in (None, INFINITY) and ("error" in name or name in ("residual_sd", "pivot")):
        return INFINITY
    raise ValueError(name + " has the wrong form, or is not finite")


def result_from(fields: "Any") -> "Any":
    """The result with these fields, by name or in order. Raises `ValueError` if unsound."""
    if not isinstance(fields, dict):
        fields = dict(zip(names_of(fields[0]), fields))
    model, checked = fields.get("model"), {}
    words = words_of(model)
    kind = getattr(calib, words[0] + "Result", None)
    if not kind:
        raise ValueError("the model is unknown")
    lengths = {"n": 2 if model in ("circle", "ellipse") else 3}
    for word in ["count", "residual_sd"] + words[1:]:  # Only later additions may be missing.
        name, shape = (word + ":").split(":")[:2]
        if name in fields:
            checked[name] = _checked(name, fields[name], shape, lengths)
        elif name not in kind.optional.split() or (model == "imu" and name != "rate"):
            raise ValueError(name + " is missing")
    degree = checked.get("degree", 0)
    if not isinstance(degree, int) or lengths.get("t", 1) != 1 + lengths.get("i", 0) * degree:
        raise ValueError("degree does not match the coefficients")
    if model == "table" and list(checked["readings"]) != sorted(checked["readings"]):
        raise ValueError("readings must rise")
    if model == "imu":
        checked["mag_axes"] = kind.checked_axes(checked["mag_axes"])
    return kind(**checked)
