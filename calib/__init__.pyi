import typing as _typing

from calib import reference as reference
from calib.base import FitError as FitError
from calib.base import Result as Result
from calib.base import StateError as StateError
from calib.calibrator import Status as Status
from calib.curves import PolynomialResult as PolynomialResult
from calib.curves import RegressionResult as RegressionResult
from calib.curves.fits import PolynomialFit as PolynomialFit
from calib.curves.fits import RegressionFit as RegressionFit
from calib.curves.logarithmic import PowerFit as PowerFit
from calib.curves.logarithmic import PowerResult as PowerResult
from calib.curves.logarithmic import ThermistorFit as ThermistorFit
from calib.curves.logarithmic import ThermistorResult as ThermistorResult
from calib.curves.table import TableResult as TableResult
from calib.drift.corrector import DriftCorrector as DriftCorrector
from calib.drift.result import DriftResult as DriftResult
from calib.host.batch import batch as batch
from calib.host.calibrate import calibrate as calibrate
from calib.host.check import check as check
from calib.host.logs import read_log as read_log
from calib.imu.calibrator import ImuCalibrator as ImuCalibrator
from calib.line import LineFit as LineFit
from calib.line import LineResult as LineResult
from calib.sensors.accelerometer import AccelCalibrator as AccelCalibrator
from calib.sensors.gyroscope import GyroCalibrator as GyroCalibrator
from calib.sensors.magnetometer import MagCalibrator as MagCalibrator
from calib.sensors.results import AccelResult as AccelResult
from calib.sensors.results import GyroResult as GyroResult
from calib.sensors.results import ImuResult as ImuResult
from calib.shapes import CircleResult as CircleResult
from calib.shapes import EllipseResult as EllipseResult
from calib.shapes import EllipsoidResult as EllipsoidResult
from calib.shapes import ShapeResult as ShapeResult
from calib.shapes import SphereResult as SphereResult
from calib.shapes.fits import CircleFit as CircleFit
from calib.shapes.fits import EllipseFit as EllipseFit
from calib.shapes.fits import EllipsoidFit as EllipsoidFit
from calib.shapes.fits import SphereFit as SphereFit
from calib.shapes.fits import circle_through as circle_through
from calib.shapes.marginals import Marginal as Marginal
from calib.shapes.marginals import Posterior as Posterior
from calib.state import from_bytes as from_bytes
from calib.state import load as load
from calib.state import save as save

__version__: str

def _loaded(module: str, part: str = ...) -> _typing.Any: ...
