"""The one table of what the host knows about each fit and calibrator.

The commands, the exports, the pictures and the test helpers all go by it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from calib.numerics.vectors import split_row

# Numbers, whole columns or symbols: a result's own formula takes any of them.
Values = Sequence[Any]


@dataclass(frozen=True)
class Correction:
    """How one kind of result is applied.

    `role` is what it reads from a log, and `arguments` names those values. `apply` gives what
    replaces them, or with `predicts` one new value. `constants` names its fields in exported
    code, and `formula` describes that code.
    """

    role: str
    arguments: Callable[[Any], list[str]]
    apply: Callable[[Any, Values], Values]
    constants: Callable[[Any], Mapping[str, str]]
    formula: str
    predicts: bool = False


@dataclass(frozen=True)
class Model:
    """`learner` is the class's public name, and `role` what it reads from a log.

    `correction` is for results whose `model` has this name. `compared` are the fields that make
    two results the same; with none, their predictions must match. `sensors` are the entries
    of Adafruit's format that a result can fill.
    """

    name: str
    learner: str
    role: str
    correction: Correction | None = None
    compared: tuple[str, ...] = ()
    sensors: tuple[str, ...] = ()

    @property
    def is_fit(self) -> bool:
        return self.learner.endswith("Fit")


def _inputs(result: Any) -> list[str]:
    count = len(result.origin)
    return ["x"] if count == 1 else [f"x{index + 1}" for index in range(count)]


def _axes_and_temperature(result: Any) -> list[str]:
    return ["x", "y", "z"] + ["temperature"] * result.follows_temperature


def _correct(result: Any, values: Values) -> Values:
    return list(result.correct(*values))


def _imu_arguments(result: Any) -> list[str]:
    warm = any(part and part.follows_temperature for part in (result.accel, result.gyro))
    return ["accel", "gyro", "mag"] + ["temperature"] * warm


def _correct_imu(result: Any, values: Values) -> Values:
    return [value for part in result.correct(*split_row(values)) for value in part or ()]


_BIAS = {"bias": "BIAS", "coefficients": "BIAS"}
_POWERS = {"origin": "ORIGIN", "scales": "SCALE", "centered": "TERMS"}
_AFFINE = {"center": "OFFSET", "matrix": "MATRIX"}
_AFFINE_FORMULA = "corrected = MATRIX * (raw - OFFSET); MATRIX is row by row"

_LINE = Correction(
    "inputs",
    lambda _: ["x"],
    lambda result, values: [result.predict(values[0])],
    lambda _: {"pivot": "PIVOT", "slope": "SLOPE"},
    "the fitted value, on a line through the point (PIVOT[0] + PIVOT[1], PIVOT[2])",
    predicts=True,
)
_CURVE = Correction(
    "inputs",
    _inputs,
    lambda result, values: [result.predict(values)],
    lambda _: _POWERS,
    "the fitted value, as a polynomial in (x - ORIGIN) * SCALE",
    predicts=True,
)
_THERMISTOR = replace(
    _CURVE,
    arguments=lambda _: ["reading"],
    formula="degrees Celsius; 1/kelvin is a polynomial in (log(reading) - ORIGIN) * SCALE",
)
_POWER = replace(
    _THERMISTOR, formula="the value, whose logarithm is a line in (log(reading) - ORIGIN) * SCALE"
)
_DRIFT = Correction(
    "measured",
    lambda result: [*_inputs(result), "measured"],
    lambda result, values: [*values[:-1], result.correct(values[:-1], values[-1])],
    lambda _: _POWERS,
    "measured less its error, a polynomial in (x - ORIGIN) * SCALE",
)
_PLANE = Correction("plane", lambda _: ["x", "y"], _correct, lambda _: _AFFINE, _AFFINE_FORMULA)
_SPACE = Correction(
    "space", lambda _: ["x", "y", "z"], _correct, lambda _: _AFFINE, _AFFINE_FORMULA
)
_ACCEL = Correction(
    "accel",
    _axes_and_temperature,
    _correct,
    lambda result: (
        _AFFINE
        | {"temperature_slope": "OFFSET_PER_DEGREE"}
        | ({"temperature_curve": "OFFSET_CURVE"} if result.is_curved else {})
    ),
    _AFFINE_FORMULA,
)
_GYRO = Correction(
    "gyro",
    _axes_and_temperature,
    _correct,
    lambda result: _BIAS | ({"matrix": "MATRIX"} if result.has_gains else {}),
    "corrected = raw - bias, times any MATRIX, which is row by row",
)
_IMU = Correction(
    "imu",
    _imu_arguments,
    _correct_imu,
    lambda _: {},
    "every reading in the gyroscope's frame",
)

_SHAPE = ("center", "radius", "matrix")

MODELS = {
    model.name: model
    for model in (
        Model("line", "LineFit", "curve", _LINE),
        Model("polynomial", "PolynomialFit", "curve", _CURVE),
        Model("regression", "RegressionFit", "regression", _CURVE),
        Model("thermistor", "ThermistorFit", "channel", _THERMISTOR),
        Model("power", "PowerFit", "channel", _POWER),
        Model("circle", "CircleFit", "plane", _PLANE, _SHAPE),
        Model("ellipse", "EllipseFit", "plane", _PLANE, _SHAPE),
        Model("sphere", "SphereFit", "space", _SPACE, _SHAPE, ("mag", "accel")),
        Model("ellipsoid", "EllipsoidFit", "space", _SPACE, _SHAPE, ("mag", "accel")),
        Model("drift", "DriftCorrector", "drift", _DRIFT),
        Model("magnetometer", "MagCalibrator", "mag"),  # Its results are shapes.
        Model(
            "accelerometer",
            "AccelCalibrator",
            "accel",
            _ACCEL,
            (*_SHAPE, "temperature_slope"),
            ("accel",),
        ),
        Model("gyroscope", "GyroCalibrator", "gyro", _GYRO, ("bias", "matrix"), ("gyro",)),
        Model(
            "imu", "ImuCalibrator", "imu", _IMU, ("accel", "gyro", "mag"), ("accel", "gyro", "mag")
        ),
    )
}
FITS = [name for name, model in MODELS.items() if model.is_fit]


def model_of(learner: Any) -> Model:
    """The model of a fit or calibrator, of a subclass of one, or of a simulated board's."""
    by_learner = {model.learner: model for model in MODELS.values()}
    for kind in type(learner).__mro__:
        if kind.__name__ in by_learner:
            return by_learner[kind.__name__]
    raise TypeError(f"expected a fit or a calibrator, not {type(learner).__name__}")


def role_of(learner: Any) -> str:
    """What to read from a log for this fit or calibrator."""
    return "compass" if learner.options.get("planar") else model_of(learner).role


def correction_of(result: Any) -> Correction:
    correction = MODELS[result.model].correction if result.model in MODELS else None
    if correction is None:
        raise ValueError(f"A {result.model} is not a calibration that can be applied.")
    return correction
