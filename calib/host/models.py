"""The one table of what the host knows about each fit and calibrator.

The commands, the exports, the pictures and the test helpers all go by it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Rows = Iterable[Sequence[float]]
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
    constants: Mapping[str, str]
    formula: str
    predicts: bool = False


@dataclass(frozen=True)
class Model:
    """`learner` is the class's public name, `role` what it reads from a log, and `feed` how.

    `correction` is for results whose `model` has this name. `compared` are the fields that make
    two results the same; with none, their predictions must match. `sensors` are the entries
    of Adafruit's format that a result can fill.
    """

    name: str
    learner: str
    role: str
    feed: Callable[[Any, Rows], None]
    correction: Correction | None = None
    compared: tuple[str, ...] = ()
    sensors: tuple[str, ...] = ()

    @property
    def is_fit(self) -> bool:
        return self.feed is _extend


def _extend(fit: Any, rows: Rows) -> None:
    fit.extend(rows)


def _update(calibrator: Any, rows: Rows) -> None:
    for row in rows:
        calibrator.update(*row)


def _learn(corrector: Any, rows: Rows) -> None:
    for *inputs, measured, reference in rows:
        corrector.learn(inputs, measured, reference)


def _inputs(result: Any) -> list[str]:
    count = len(result.origin)
    return ["x"] if count == 1 else [f"x{index + 1}" for index in range(count)]


def _axes_and_temperature(result: Any) -> list[str]:
    return ["x", "y", "z"] + ["temperature"] * result.follows_temperature


def _correct(result: Any, values: Values) -> Values:
    return list(result.correct(*values))


_POWERS = {"origin": "ORIGIN", "scales": "SCALE", "centered": "TERMS"}
_AFFINE = {"center": "OFFSET", "matrix": "MATRIX"}
_AFFINE_FORMULA = "corrected = MATRIX * (raw - OFFSET); MATRIX is row by row"

_LINE = Correction(
    "inputs",
    lambda _: ["x"],
    lambda result, values: [result.predict(values[0])],
    {"pivot": "PIVOT", "slope": "SLOPE"},
    "the fitted value, on a line through the point (PIVOT[0] + PIVOT[1], PIVOT[2])",
    predicts=True,
)
_CURVE = Correction(
    "inputs",
    _inputs,
    lambda result, values: [result.predict(values)],
    _POWERS,
    "the fitted value, as a polynomial in (x - ORIGIN) * SCALE",
    predicts=True,
)
_DRIFT = Correction(
    "measured",
    lambda result: [*_inputs(result), "measured"],
    lambda result, values: [*values[:-1], result.correct(values[:-1], values[-1])],
    _POWERS,
    "measured less its error, a polynomial in (x - ORIGIN) * SCALE",
)
_PLANE = Correction("plane", lambda _: ["x", "y"], _correct, _AFFINE, _AFFINE_FORMULA)
_SPACE = Correction("space", lambda _: ["x", "y", "z"], _correct, _AFFINE, _AFFINE_FORMULA)
_ACCEL = Correction(
    "accel",
    _axes_and_temperature,
    _correct,
    _AFFINE | {"temperature_slope": "OFFSET_PER_DEGREE"},
    _AFFINE_FORMULA,
)
_GYRO = Correction(
    "gyro",
    _axes_and_temperature,
    _correct,
    {"bias": "BIAS", "coefficients": "BIAS"},
    "corrected = raw - bias",
)

_SHAPE = ("center", "radius", "matrix")

MODELS = {
    model.name: model
    for model in (
        Model("line", "LineFit", "curve", _extend, _LINE),
        Model("polynomial", "PolynomialFit", "curve", _extend, _CURVE),
        Model("regression", "RegressionFit", "regression", _extend, _CURVE),
        Model("circle", "CircleFit", "plane", _extend, _PLANE, _SHAPE),
        Model("ellipse", "EllipseFit", "plane", _extend, _PLANE, _SHAPE),
        Model("sphere", "SphereFit", "space", _extend, _SPACE, _SHAPE, ("mag", "accel")),
        Model("ellipsoid", "EllipsoidFit", "space", _extend, _SPACE, _SHAPE, ("mag", "accel")),
        Model("drift", "DriftCorrector", "drift", _learn, _DRIFT),
        Model("magnetometer", "MagCalibrator", "mag", _update),  # Its results are shapes.
        Model(
            "accelerometer",
            "AccelCalibrator",
            "accel",
            _update,
            _ACCEL,
            (*_SHAPE, "temperature_slope"),
            ("accel",),
        ),
        Model("gyroscope", "GyroCalibrator", "gyro", _update, _GYRO, ("bias",), ("gyro",)),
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


def feed(learner: Any, rows: Rows) -> None:
    """Give a log's rows to a fit or a calibrator, as a device would."""
    model_of(learner).feed(learner, rows)


def correction_of(result: Any) -> Correction:
    correction = MODELS[result.model].correction if result.model in MODELS else None
    if correction is None:
        raise ValueError(f"A {result.model} is not a calibration that can be applied.")
    return correction
