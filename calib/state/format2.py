"""Saved state, format 2: the one that is written. Its names are the classes' attributes.

Once it is released nothing here may change; CONTRIBUTING.md says how to add the next.
"""

from calib.state import format2_parts as parts
from calib.state.schema import Kind, Record, SavedResult

RESULT = SavedResult(parts.CALIBRATION_VERSION)


def _imu() -> Record:
    from calib.state.format2_imu import imu

    return imu()


def kinds() -> "tuple[Kind, ...]":
    """A kind's number in a file is its place here."""
    summing = ("half_life", "counts", "unsigned")
    drift = ("degree", "through_origin", "half_life", "inputs", "auto_solve")
    mag = ("field", "planar", "counts", "auto_solve")
    imu = ("rate", "gyro_unit", "gravity", "field", "mag_axes", "counts", "auto_solve")
    return (
        Kind("LineFit", ("through_origin",) + summing, parts.line, parts.exact),
        Kind("PolynomialFit", ("degree", "half_life"), parts.curve),
        Kind("RegressionFit", ("inputs", "half_life"), parts.curve),
        Kind("CircleFit", summing, parts.shape, parts.exact),
        Kind("SphereFit", summing, parts.shape, parts.exact),
        Kind("EllipseFit", ("axis_aligned",) + summing, parts.shape, parts.exact),
        Kind("EllipsoidFit", ("axis_aligned",) + summing, parts.shape, parts.exact),
        Kind("DriftCorrector", drift, parts.drift_corrector, start=parts.maybe_result("drift")),
        Kind("MagCalibrator", mag, parts.magnetometer, start=parts.shape_result),
        Kind(
            "AccelCalibrator",
            ("rate", "gravity", "auto_solve"),
            parts.accelerometer,
            start=parts.maybe_result("accelerometer"),
        ),
        Kind(
            "GyroCalibrator",
            ("rate", "auto_solve"),
            parts.gyroscope,
            start=parts.maybe_result("gyroscope"),
        ),
        Kind("ImuCalibrator", imu, _imu, start=parts.maybe_result("imu")),
    )
