"""The JSON calibration, version 2: version 1, with a gyroscope's matrix, an accelerometer's
curve with temperature, and a whole IMU.

Once it is released nothing here may change. Besides a shape, a field may be `TEXT`, or a set of
models, for a result of one of them or none.
"""

from calib.state import calibration1

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TEXT = "text"

_GYROSCOPE = dict(calibration1.MODELS["gyroscope"][1], matrix=(3, 3), matrix_error=(3, 3))
_ACCELEROMETER = dict(calibration1.MODELS["accelerometer"][1], temperature_curve=(3, 2))
_IMU = {
    "count": (),
    "residual_sd": (),
    "accel": {"accelerometer"},
    "gyro": {"gyroscope"},
    "mag": {"sphere", "ellipsoid"},
    "mag_axes": TEXT,
    "gyro_unit": (),
}

MODELS: "dict[str, Any]" = dict(calibration1.MODELS)
MODELS["gyroscope"], MODELS["imu"] = ("GyroResult", _GYROSCOPE), ("ImuResult", _IMU)
MODELS["accelerometer"] = "AccelResult", _ACCELEROMETER
