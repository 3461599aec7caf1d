"""Where each public name lives, so that it can be imported only when it is wanted."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOMES = {
    "FitError": "errors",
    "StateError": "errors",
    "Result": "results.base",
    "LineResult": "results.line",
    "PolynomialResult": "results.curves",
    "RegressionResult": "results.curves",
    "DriftResult": "results.curves",
    "ShapeResult": "results.shapes",
    "CircleResult": "results.shapes",
    "SphereResult": "results.shapes",
    "EllipseResult": "results.shapes",
    "EllipsoidResult": "results.shapes",
    "Posterior": "results.posterior",
    "Marginal": "results.posterior",
    "AccelResult": "results.inertial",
    "GyroResult": "results.inertial",
    "ImuResult": "results.imu",
    "Status": "results.status",
    "LineFit": "fits.line",
    "PolynomialFit": "fits.regression",
    "RegressionFit": "fits.regression",
    "CircleFit": "fits.shapes",
    "SphereFit": "fits.shapes",
    "EllipseFit": "fits.shapes",
    "EllipsoidFit": "fits.shapes",
    "circle_through": "fits.shapes",
    "DriftCorrector": "sensors.drift",
    "MagCalibrator": "sensors.magnetometer",
    "AccelCalibrator": "sensors.accelerometer",
    "GyroCalibrator": "sensors.gyroscope",
    "ImuCalibrator": "sensors.imu.calibrator",
    "from_bytes": "state.records",
    "load": "state.files",
    "save": "state.files",
}


def find(name: str) -> "Any":
    """The public class or function of this name. Raises `AttributeError` if there is none."""
    if name not in HOMES:
        raise AttributeError("module 'calib' has no attribute '%s'" % name)
    return getattr(__import__("calib." + HOMES[name], None, None, (name,)), name)


def check_saveable(thing: object) -> None:
    """A file names only calib's own classes, so a subclass would come back as its base."""
    kind = type(thing)
    if kind.__name__ not in HOMES or find(kind.__name__) is not kind:
        raise TypeError(
            "a %s cannot be saved: only calib's own fits, calibrators and results can, and not "
            "their subclasses. Keep one as an attribute of your class, and save that."
            % kind.__name__
        )
