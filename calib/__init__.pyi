from calib import reference as reference
from calib.codec import StateError as StateError
from calib.codec import from_bytes as from_bytes
from calib.fits.line import LineFit as LineFit
from calib.fits.oval import EllipseFit as EllipseFit
from calib.fits.oval import EllipsoidFit as EllipsoidFit
from calib.fits.regression import PolynomialFit as PolynomialFit
from calib.fits.regression import RegressionFit as RegressionFit
from calib.fits.round import CircleFit as CircleFit
from calib.fits.round import SphereFit as SphereFit
from calib.fits.round import circle_through as circle_through
from calib.sensors.accelerometer import AccelCalibrator as AccelCalibrator
from calib.sensors.drift import DriftCorrector as DriftCorrector
from calib.sensors.gyroscope import GyroCalibrator as GyroCalibrator
from calib.sensors.magnetometer import MagCalibrator as MagCalibrator
from calib.storage import load as load
from calib.storage import save as save

__version__: str

class FitError(ValueError):
    reason: str
    def __init__(self, reason: str, message: str) -> None: ...
