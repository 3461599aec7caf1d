"""Sensor calibration from running sums, on CPython and MicroPython.

Each public name is loaded on first use, so a board holds only the code that it runs.
`__init__.pyi` lists them for type checkers.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "0.4.0"

# Each line is a module, the part that installs it on a board, and its public names. One text takes
# a third of a dictionary's RAM.
_HOMES = """\
base line FitError StateError Result
line line LineFit LineResult
curves.fits curves PolynomialFit RegressionFit
curves curves PolynomialResult RegressionResult
curves.logarithmic curves ThermistorFit PowerFit ThermistorResult PowerResult
curves.table curves TableResult
shapes.fits shapes CircleFit SphereFit EllipseFit EllipsoidFit circle_through
shapes shapes ShapeResult CircleResult SphereResult EllipseResult EllipsoidResult
shapes.marginals shapes Posterior Marginal
calibrator drift Status
drift.corrector drift DriftCorrector
drift.result drift DriftResult
sensors.magnetometer compass MagCalibrator
sensors.accelerometer accelerometer AccelCalibrator
sensors.gyroscope gyroscope GyroCalibrator
sensors.results imu AccelResult GyroResult ImuResult
imu.calibrator imu ImuCalibrator
state saving from_bytes load save"""
_ON_HOST = "batch calibrate check read_log reference"  # They need NumPy, so `__all__` has none.


def _loaded(module: str, part: str = "") -> "Any":
    """A module that is imported on first use. One that a board may lack names its `part`."""
    if module not in sys.modules:
        try:
            __import__(module)
        except ImportError:
            if not part:
                raise
            text = "%s is not installed: run mpremote mip install firmware_port/packages/%s.json"
            raise ImportError(text % (module, part)) from None
    return sys.modules[module]


def _home_of(name: str) -> "list[str]":
    """Its module and its part, or nothing. The rest of the table is garbage before the import."""
    for line in _HOMES.split("\n"):
        words = line.split()
        if name in words[2:]:
            return words[:2]
    return []


def __getattr__(name: str) -> object:
    home = _home_of(name)
    if home:
        _loaded("calib.base")  # First, since an import within an import takes more heap.
        globals()[name] = found = getattr(_loaded("calib." + home[0], home[1]), name)
        return found
    if name == "__all__":
        return sorted(filter(_home_of, _HOMES.split()))
    if name in _ON_HOST.split() and _loaded("calib.base").FOREIGN_NUMBERS:
        return _loaded("calib.host").public(name)
    raise AttributeError("module 'calib' has no attribute '%s'" % name)


def __dir__() -> object:
    return __getattr__("__all__") + ["__version__"] + _ON_HOST.split()  # type: ignore[operator]
