"""The one table of models. The commands, the exports and the test helpers all go by it.

A row's class is its family, which does the work: see `calib.host.families`.
"""

from collections.abc import Mapping
from typing import Any

from calib.host.families.curves import Curve, Line, Thermistor
from calib.host.families.drift import Drift
from calib.host.families.imu import Imu
from calib.host.families.inertial import Accelerometer, Gyroscope
from calib.host.families.lookup import Lookup
from calib.host.families.model import Given
from calib.host.families.model import Model as Model
from calib.host.families.shapes import Compass, Shape
from calib.host.options import is_set

_CHANNEL = "reading value no_check"
_LINE = f"{_CHANNEL} through_origin noise_ratio counts unsigned"
_KELVIN = "degrees Celsius; 1/kelvin is a polynomial in (log(reading) - ORIGIN) * SCALE"
_POWER = "the value, whose logarithm is a line in (log(reading) - ORIGIN) * SCALE"

_SENSORS = (
    Accelerometer("accel", "AccelCalibrator", "accel", "rate gravity start"),
    Gyroscope("gyro", "GyroCalibrator", "gyro", "rate"),
    Compass("mag", "MagCalibrator", "mag", "field planar"),
)
_ROWS: list[Model] = [
    Line("line", "LineFit", "curve", _LINE),
    Curve("polynomial", "PolynomialFit", "curve", f"{_CHANNEL} degree"),
    Thermistor("thermistor", "ThermistorFit", "channel", _CHANNEL, _KELVIN, is_logarithmic=True),
    Curve("power", "PowerFit", "channel", _CHANNEL, _POWER, is_logarithmic=True, is_relative=True),
    Lookup("table", "", "channel", _CHANNEL),
    Curve("regression", "RegressionFit", "regression"),
    Shape("circle", "CircleFit", "plane", "radius noise"),
    Shape("ellipse", "EllipseFit", "plane", "axis_aligned"),
    Shape("sphere", "SphereFit", "space", "radius noise"),
    Shape("ellipsoid", "EllipsoidFit", "space", "axis_aligned"),
    *_SENSORS,
    Drift("drift", "DriftCorrector", "drift", "degree through_origin half_life every"),
    Imu("imu", "ImuCalibrator", "imu", "rate gyro_unit mag_axes gravity field", _SENSORS),
]
MODELS = {model.name: model for model in _ROWS}


def model_named(name: str, options: Mapping[str, Any]) -> tuple[Model, Given]:
    """With those of the options that are set. Raises `ValueError` for one that it does not take."""
    if name not in MODELS:
        raise ValueError(f"The model must be one of {', '.join(MODELS)}.")
    given = {option: value for option, value in options.items() if is_set(option, value)}
    for option in given:
        if not MODELS[name].takes(option):
            others = " or ".join(other for other, model in MODELS.items() if model.takes(option))
            problem = f"goes with {others}, not {name}" if others else "does not go with any model"
            raise ValueError(f"`{option}` {problem}.")
    MODELS[name].check_options(given)
    return MODELS[name], given


def model_of(learner: Any) -> Model:
    """That of a fit or calibrator, of a subclass of one, or of a simulated board's."""
    by_learner = {model.learner: model for model in MODELS.values()}
    for kind in type(learner).__mro__:
        if kind.__name__ in by_learner:
            return by_learner[kind.__name__]
    raise TypeError(f"expected a fit or a calibrator, not {type(learner).__name__}")


def role_of(learner: Any) -> str:
    """What to read from a log for this fit or calibrator."""
    return model_of(learner).role_for(learner.options)


def model_for(result: Any) -> Model:
    """That which applies this result."""
    for model in MODELS.values():
        if model.result_name == result.model:
            return model
    raise ValueError(f"A {result.model} is not a calibration that can be applied.")
