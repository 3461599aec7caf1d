"""Batch fits over whole arrays, in NumPy and SciPy, that verify the core.

They return the core's result types and share none of its arithmetic. They have no
quality gate, drop rows that are not finite, and take the samples' errors to be independent.
"""

from calib.reference.drifting import drift
from calib.reference.linear import line, polynomial, power, regression, thermistor
from calib.reference.posterior import circle_posterior
from calib.reference.shapes import circle, ellipse, ellipsoid, sphere

__all__ = [
    "circle",
    "circle_posterior",
    "drift",
    "ellipse",
    "ellipsoid",
    "line",
    "polynomial",
    "power",
    "regression",
    "sphere",
    "thermistor",
]
