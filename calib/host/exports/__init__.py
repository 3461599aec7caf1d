"""A calibration as code or settings for other programs."""

from calib.host.exports.adafruit import UNITS, to_adafruit
from calib.host.exports.code import to_c, to_micropython

__all__ = ["UNITS", "to_adafruit", "to_c", "to_micropython"]
