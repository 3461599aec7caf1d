"""Sensor calibration from running sums, on CPython and MicroPython.

Each public name is loaded on first use, so a board holds only the code it runs.
`__init__.pyi` lists the names for editors and type checkers.
"""

__version__ = "0.1.0"


class FitError(ValueError):
    """The samples cannot determine the fit. The message says what would help.

    `reason` is "too_few", "still", "flat", "partial" or "misfit".
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


def __getattr__(name: str) -> object:
    # One string, since a table of names would cost a board a kilobyte.
    for home in (
        "fits.line LineFit,"
        "fits.regression PolynomialFit RegressionFit,"
        "fits.round CircleFit SphereFit circle_through,"
        "fits.oval EllipseFit EllipsoidFit,"
        "codec from_bytes StateError,"
        "storage save load,"
        "sensors.drift DriftCorrector,"
        "sensors.magnetometer MagCalibrator,"
        "sensors.accelerometer AccelCalibrator,"
        "sensors.gyroscope GyroCalibrator"
    ).split(","):
        words = home.split()
        if name in words[1:]:
            return getattr(__import__("calib." + words[0], None, None, (name,)), name)
    if name == "reference":
        return __import__("calib.reference", None, None, (name,))
    raise AttributeError(name)
