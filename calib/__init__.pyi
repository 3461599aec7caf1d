import typing as _typing

from calib import reference as reference
from calib.drift.corrector import DriftCorrector as DriftCorrector
from calib.drift.result import DriftResult as DriftResult
from calib.errors import FitError as FitError
from calib.errors import StateError as StateError
from calib.fits.line import LineFit as LineFit
from calib.fits.logarithmic import PowerFit as PowerFit
from calib.fits.logarithmic import ThermistorFit as ThermistorFit
from calib.fits.regression import PolynomialFit as PolynomialFit
from calib.fits.regression import RegressionFit as RegressionFit
from calib.fits.shapes import CircleFit as CircleFit
from calib.fits.shapes import EllipseFit as EllipseFit
from calib.fits.shapes import EllipsoidFit as EllipsoidFit
from calib.fits.shapes import SphereFit as SphereFit
from calib.fits.shapes import circle_through as circle_through
from calib.results import Result as Result
from calib.results.curves import PolynomialResult as PolynomialResult
from calib.results.curves import RegressionResult as RegressionResult
from calib.results.inertial import AccelResult as AccelResult
from calib.results.inertial import GyroResult as GyroResult
from calib.results.inertial import ImuResult as ImuResult
from calib.results.line import LineResult as LineResult
from calib.results.logarithmic import PowerResult as PowerResult
from calib.results.logarithmic import ThermistorResult as ThermistorResult
from calib.results.posterior import Marginal as Marginal
from calib.results.posterior import Posterior as Posterior
from calib.results.shapes import CircleResult as CircleResult
from calib.results.shapes import EllipseResult as EllipseResult
from calib.results.shapes import EllipsoidResult as EllipsoidResult
from calib.results.shapes import ShapeResult as ShapeResult
from calib.results.shapes import SphereResult as SphereResult
from calib.sensors import Status as Status
from calib.sensors.accelerometer import AccelCalibrator as AccelCalibrator
from calib.sensors.gyroscope import GyroCalibrator as GyroCalibrator
from calib.sensors.imu import ImuCalibrator as ImuCalibrator
from calib.sensors.magnetometer import MagCalibrator as MagCalibrator
from calib.state import from_bytes as from_bytes
from calib.state import load as load
from calib.state import save as save

__version__: str

def _loaded(module: str) -> _typing.Any: ...
def _tidily(action: _typing.Any, *arguments: _typing.Any) -> _typing.Any: ...
def _keep_room() -> None: ...
