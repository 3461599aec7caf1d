"""Saved state, format 1. It is released: nothing here may change."""

from calib.state.schema import (
    COUNT,
    FLAG,
    INTEGER,
    NUMBER,
    NUMBERS,
    Kind,
    ListOf,
    Maybe,
    Record,
    SavedResult,
)

RESULT = SavedResult(1)

_LINE_SUMS = Record(
    ("count", COUNT),
    ("skipped", COUNT),
    ("fold_at", COUNT),
    ("boost", NUMBER),
    ("x0", NUMBER),
    ("y0", NUMBER),
    ("slope", NUMBER),
    ("totals", ListOf(NUMBER, 3)),  # Of 1, xx and rr.
    ("block", ListOf(NUMBER, 6)),  # Of those, and of x, r and xr.
)
_MOMENT_SUMS = Record(
    ("count", COUNT),
    ("skipped", COUNT),
    ("fold_at", COUNT),
    ("boost", NUMBER),
    ("scale", NUMBER),
    ("origin", NUMBERS),
    ("first", NUMBERS),
    ("last", NUMBERS),
    ("totals", NUMBERS),
    ("block", NUMBERS),
)
_FACTOR = Record(("cells", NUMBERS), ("carry", NUMBERS))
_POWER_SUMS = Record(
    ("count", COUNT),
    ("skipped", COUNT),
    ("origin", NUMBERS),  # Of each input, then of y.
    ("scales", NUMBERS),
    ("factor", _FACTOR),
)
_EXACT = Record(
    ("ends", ListOf(INTEGER, 6)),  # The last sample, then the first, plus 32768.
    ("totals", ListOf(INTEGER)),  # Skipped, the path, then the monomials.
)
_EXACT_SUMS = Record(("exact", _EXACT))

_DRIFT = Record(
    ("result", Maybe(SavedResult(1, "drift"))),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("held", ListOf(NUMBERS)),  # Each is the inputs, then the error.
    ("variance", NUMBER),
    ("spare", NUMBER),
    ("calm", COUNT),
    ("recovering", FLAG),
    ("low", NUMBERS),
    ("high", NUMBERS),
    ("last", NUMBERS),
    ("sums", _POWER_SUMS),
)
_SIEVE = Record(
    ("ring", NUMBERS),
    ("recent", ListOf(NUMBER, 6)),  # The last reading, then the one before.
    ("extremes", ListOf(NUMBER, 6)),  # Each axis's lowest reading, then its highest.
    ("spacing", NUMBER),
    ("head", COUNT),
    ("filled", COUNT),
    ("seen", COUNT),
)
_MAGNETOMETER = Record(
    ("result", Maybe(SavedResult(1, "circle", "ellipse", "sphere", "ellipsoid"))),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    # Empty, or the centre; the radius and the tolerance, padded to its width; the matrix's rows.
    ("surface", ListOf(NUMBERS)),
    ("settled", FLAG),
    ("doubt", COUNT),
    ("strays", COUNT),
    ("fresh", COUNT),
    ("idle", COUNT),
    ("stale", FLAG),
    ("coverage", NUMBER),
    ("need", INTEGER),  # -1 for a wrong field, 0 for nothing, or an axis counted from 1.
    ("sieve", _SIEVE),
    ("sums", _MOMENT_SUMS),
)
# Readings, temperatures and their sum. Then for each axis: the first reading, the last, and the
# sums of the offsets from the first, of their squares, and of the squared steps.
_WINDOW = ListOf(NUMBER, 18)
_ACCELEROMETER = Record(
    ("result", Maybe(SavedResult(1, "accelerometer"))),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("window", _WINDOW),
    ("poses", ListOf(ListOf(NUMBER, 5))),  # Each is x, y, z, temperature and seconds.
    ("origin", ListOf(NUMBER, 4)),  # x, y, z and temperature.
    ("extremes", ListOf(NUMBER, 2)),  # Of temperature.
    ("retired", COUNT),
    ("doubted", COUNT),
    ("resting", FLAG),
    ("tilted", FLAG),
    ("older", _FACTOR),
)
_GYROSCOPE = Record(
    ("result", Maybe(SavedResult(1, "gyroscope"))),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("window", _WINDOW),
    ("bins", ListOf(ListOf(NUMBER, 5))),  # Each is x, y, z, temperature and windows.
    ("width", NUMBER),
    ("noise", NUMBER),  # Negative until it is known.
    ("pending", ListOf(NUMBER, 4)),  # x, y, z and temperature.
    ("quiet", COUNT),
    ("doubt", COUNT),
    ("calmer", COUNT),
    ("latest", ListOf(NUMBER, 4)),
    ("has_temperature", FLAG),
)

_ROUND = ("half_life", "counts", "unsigned")
_OVAL = ("axis_aligned", "half_life", "counts", "unsigned")


def kinds() -> "tuple[Kind, ...]":
    """A kind's number in a file is its place here."""
    return (
        Kind(
            "LineFit",
            ("through_origin", "half_life", "counts", "unsigned"),
            _LINE_SUMS,
            _EXACT_SUMS,
        ),
        Kind("PolynomialFit", ("degree", "half_life"), _POWER_SUMS),
        Kind("RegressionFit", ("inputs", "half_life"), _POWER_SUMS),
        Kind("CircleFit", _ROUND, _MOMENT_SUMS, _EXACT_SUMS),
        Kind("SphereFit", _ROUND, _MOMENT_SUMS, _EXACT_SUMS),
        Kind("EllipseFit", _OVAL, _MOMENT_SUMS, _EXACT_SUMS),
        Kind("EllipsoidFit", _OVAL, _MOMENT_SUMS, _EXACT_SUMS),
        Kind(
            "DriftCorrector",
            ("degree", "through_origin", "half_life", "inputs", "auto_solve"),
            _DRIFT,
        ),
        Kind("MagCalibrator", ("field", "planar", "counts", "auto_solve"), _MAGNETOMETER),
        Kind("AccelCalibrator", ("rate", "gravity", "auto_solve"), _ACCELEROMETER),
        Kind("GyroCalibrator", ("rate", "auto_solve"), _GYROSCOPE),
    )
