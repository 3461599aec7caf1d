"""Sensor calibration from running sums, on CPython and MicroPython.

Each public name is loaded on first use, so a board holds only the code that it runs.
`__init__.pyi` lists them for type checkers.
"""

import gc
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "0.1.0"

# Each line is a module and its public names. One text takes a third of a dictionary's RAM.
_HOMES = """\
errors FitError StateError
results Result
results.line LineResult
results.curves PolynomialResult RegressionResult
drift.result DriftResult
results.logarithmic ThermistorResult PowerResult
results.shapes ShapeResult CircleResult SphereResult EllipseResult EllipsoidResult
results.posterior Posterior Marginal
results.inertial AccelResult GyroResult ImuResult
fits.line LineFit
fits.regression PolynomialFit RegressionFit
fits.logarithmic ThermistorFit PowerFit
fits.shapes CircleFit SphereFit EllipseFit EllipsoidFit circle_through
sensors Status
drift.corrector DriftCorrector
sensors.magnetometer MagCalibrator
sensors.accelerometer AccelCalibrator
sensors.gyroscope GyroCalibrator
sensors.imu ImuCalibrator
state from_bytes load save"""

# MicroPython never moves an object, and every float is one. If garbage may fill the heap, those
# that live on lie all over it, and then a file's buffer finds no room, however much is free. So a
# board collects early enough to leave this many bytes at the top, unless its program has a rule of
# its own.
_RESERVE = 32000
_ROOMY = 100000  # With less room than this between collections, code must be packed as it loads.
_AMPLE = 400000  # With more room than this, a collection takes long, and none is asked for.
_threshold = [0]  # The last that was set here.
_heap: "Any" = hasattr(gc, "threshold") and gc


def _keep_room() -> None:
    """Set the time of the next collections by what is free now."""
    if _heap and _threshold[0] < _AMPLE and _heap.threshold() in (-1, _threshold[0]):
        gc.collect()
        free = _heap.mem_free()
        _threshold[0] = max(free // 3, free - _RESERVE) & ~255
        _heap.threshold(_threshold[0])


def _tidily(action: "Any", *arguments: "Any") -> "Any":
    """Do work that leaves much behind. A small heap is collected often, to keep that together."""
    if not _threshold[0]:
        _keep_room()
    if not (_heap and _threshold[0] < (_ROOMY if action is __import__ else _RESERVE)):
        return action(*arguments)
    usual = _heap.threshold()
    gc.collect()
    _heap.threshold(_heap.mem_free() // 16)
    try:
        return action(*arguments)
    finally:
        _heap.threshold(usual)
        _keep_room()


def _loaded(module: str) -> "Any":
    if module not in sys.modules:
        _tidily(__import__, module)
    return sys.modules[module]


def __getattr__(name: str) -> object:
    public = []
    for line in _HOMES.split("\n"):
        words = line.split()
        if name in words[1:]:
            globals()[name] = found = getattr(_loaded("calib." + words[0]), name)
            return found
        public += words[1:] * (name == "__all__")
    if public:
        return sorted(public)
    try:
        if name == "reference":  # That one is not in `__all__`, since it needs SciPy.
            return _loaded("calib.reference")
    except ImportError as problem:  # A board's `dir` tries every name.
        raise AttributeError("calib.reference is for a host: %s" % problem) from None
    raise AttributeError("module 'calib' has no attribute '%s'" % name)


def __dir__() -> object:
    return __getattr__("__all__") + ["__version__", "reference"]  # type: ignore[operator]
