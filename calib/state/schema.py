"""What is saved of each kind of thing, and in what order. The manual has the bytes."""

from calib.numerics import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    Bytes = bytes | bytearray | memoryview

MAGIC = const(b"CALB")
LARGEST_SIZE = const(262144)  # Bytes; above any state that calib writes.
VERSION = const(4)
# Each thing is written in the oldest format that holds it, which older boards read: this one,
# unless its class has a `first_format`.
FITS_VERSION = const(2)
# Each class that is saved, and its options in order. Its kind is its place here.
KINDS = const("""\
LineFit through_origin half_life counts unsigned
PolynomialFit degree half_life
RegressionFit inputs half_life
CircleFit half_life counts unsigned
SphereFit half_life counts unsigned
EllipseFit axis_aligned half_life counts unsigned
EllipsoidFit axis_aligned half_life counts unsigned
DriftCorrector degree through_origin half_life inputs auto_solve start
MagCalibrator field planar counts auto_solve start
AccelCalibrator rate gravity auto_solve start
GyroCalibrator rate auto_solve start
ImuCalibrator rate gyro_unit gravity field mag_axes counts auto_solve start
ThermistorFit half_life
PowerFit half_life""")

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

crc32: "Any"
try:
    from binascii import crc32
except ImportError:

    def crc32(data: "Bytes", so_far: int = 0) -> int:
        """In halves, so that no integer grows big."""
        high, low = so_far >> 16 ^ 0xFFFF, so_far & 0xFFFF ^ 0xFFFF
        for byte in data:
            low ^= byte
            for _ in range(8):
                odd = low & 1
                high, low = high >> 1, low >> 1 | (high & 1) << 15
                if odd:
                    high, low = high ^ 0xEDB8, low ^ 0x8320
        return (high ^ 0xFFFF) << 16 | low ^ 0xFFFF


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
