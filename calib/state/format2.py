"""Saved state, format 2: the one that is written. Its names are the classes' attributes.

Once it is released nothing here may change; CONTRIBUTING.md says how to add the next.
"""

from calib.state.schema import (
    COUNT,
    ERRORS,
    FLAG,
    INTEGER,
    NUMBER,
    NUMBERS,
    VECTOR,
    Kind,
    ListOf,
    Maybe,
    Record,
    SavedResult,
    numbers,
    on_each_axis,
    settings,
)

_CALIBRATION_VERSION = 2
RESULT = SavedResult(_CALIBRATION_VERSION)


def _result(*models: str) -> Maybe:
    return Maybe(SavedResult(_CALIBRATION_VERSION, *models))


_LINE_SUMS = Record(
    ("count", COUNT),
    ("skipped", COUNT),
    ("fold_at", COUNT),
    ("boost", NUMBER),
    ("x0", NUMBER),
    ("y0", NUMBER),
    ("slope", NUMBER),
    ("first_x", NUMBER),
    ("first_r", NUMBER),
    ("last_x", NUMBER),
    ("last_r", NUMBER),
    ("totals", numbers("weight", "xx", "rr", "steps")),
    ("block", numbers("weight", "xx", "rr", "steps", "x", "r", "xr")),
)
_TALLY = Record(("values", NUMBERS), ("hits", ListOf(COUNT)), ("repeats", NUMBER))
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
    ("tally", _TALLY),
)
_FACTOR = Record(("cells", NUMBERS), ("carry", NUMBERS))
_POWER_SUMS = Record(
    ("count", COUNT),
    ("skipped", COUNT),
    ("origin", NUMBERS),
    ("y_origin", NUMBER),
    ("scales", NUMBERS),
    ("factor", _FACTOR),
    ("step_variance", NUMBER),
    ("last_residual", NUMBER),
)
_EXACT_TOTALS = Record(
    ("skipped", COUNT),
    ("first", ListOf(INTEGER, 3)),
    ("last", ListOf(INTEGER, 3)),
    ("path", COUNT),
    ("monomials", ListOf(INTEGER)),
    ("lags", ListOf(INTEGER, 3)),
    ("tally", _TALLY),
)
_EXACT_SUMS = Record(("totals", _EXACT_TOTALS))

_SOURCE = Record(
    ("last", NUMBER),
    ("same", COUNT),
    ("varied", FLAG),
    ("resolution", NUMBER),
    ("last_error", NUMBER),
    ("plateau", COUNT),
    ("least_step", NUMBER),
)
_DRIFT = Record(
    ("result", _result("drift")),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("sums", _POWER_SUMS),
    ("noise", numbers("variance", "degrees_of_freedom")),
    ("source", _SOURCE),
    ("stuck", COUNT),
    ("last_miss", NUMBER),
    ("held", ListOf(Record(("inputs", NUMBERS), ("error", NUMBER)))),
    ("since_lapse", COUNT),
    ("recovering", FLAG),
    ("low", NUMBERS),
    ("high", NUMBERS),
    ("last", NUMBERS),
)

_EXTREMES = Record(("lowest", VECTOR), ("highest", VECTOR), ("started", FLAG))
_SHAPE_RESULT = _result("circle", "ellipse", "sphere", "ellipsoid")
_SIEVE = Record(
    ("ring", NUMBERS),
    ("latest", VECTOR),
    ("candidate", VECTOR),
    ("extremes", _EXTREMES),
    ("spacing", NUMBER),
    ("head", COUNT),
    ("filled", COUNT),
    ("seen", COUNT),
    ("waited", COUNT),
    ("pace", COUNT),
    ("anchor", VECTOR),
    ("path", NUMBER),
    ("last_step", NUMBER),
    ("dozes", COUNT),
    ("noise_step", NUMBER),
)
_SURFACE = Record(
    ("center", NUMBERS), ("radius", NUMBER), ("matrix", ListOf(NUMBERS)), ("tolerance", NUMBER)
)
_ROOM = Record(("level", COUNT), ("misses", COUNT), ("doubt", NUMBER), ("earned_error", ERRORS))
_MAGNETOMETER = Record(
    ("result", _SHAPE_RESULT),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("sieve", _SIEVE),
    ("sums", _MOMENT_SUMS),
    ("surface", Maybe(_SURFACE)),
    ("settled", FLAG),
    ("stale", FLAG),
    ("wait", COUNT),
    ("alarm", COUNT),
    ("room", _ROOM),
    ("idle", COUNT),
    ("strays", COUNT),
    ("unsolved", COUNT),
    ("batch", COUNT),
    ("noise_solves", COUNT),
    ("coverage", NUMBER),
    ("needed_axis", Maybe(COUNT)),
    ("wrong_field", FLAG),
)


_TEXTURE = Record(
    ("changes", COUNT),
    ("least_squared_step", NUMBER),
    ("xy", NUMBER),
    ("xz", NUMBER),
    ("yz", NUMBER),
    *on_each_axis("steps", "low", "high"),
)
_WINDOW = Record(
    ("count", COUNT),
    ("temperatures", COUNT),
    ("temperature_sum", NUMBER),
    ("texture", Maybe(_TEXTURE)),
    *on_each_axis("first", "last", "sum", "squares"),
)
_POSES = Record(
    ("recent", ListOf(Record(("point", VECTOR), ("temperature", NUMBER), ("seconds", NUMBER)))),
    ("older", _FACTOR),
    ("retired", COUNT),
    ("coldest", NUMBER),
    ("warmest", NUMBER),
)
_ACCELEROMETER = Record(
    ("result", _result("accelerometer")),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("window", _WINDOW),
    ("poses", _POSES),
    ("fitted", _result("accelerometer")),
    ("origin", VECTOR),
    ("origin_temperature", NUMBER),
    ("outliers", COUNT),
    ("since_leap", COUNT),
    ("size", NUMBER),
    ("resting", FLAG),
    ("determines_cross_terms", FLAG),
)

_REST = Record(("rate", VECTOR), ("temperature", NUMBER), ("windows", NUMBER), ("scatter", NUMBER))
_TRIAL = Record(
    ("white", COUNT),
    ("smooth", COUNT),
    ("needed", COUNT),
    ("loudest", NUMBER),
    ("variances", VECTOR),
    ("step_variances", VECTOR),
    ("covariances", VECTOR),
)
_NOISE_FLOOR = Record(
    ("trial", Maybe(_TRIAL)),
    ("variance", Maybe(NUMBER)),
    ("independent", NUMBER),
    ("count", NUMBER),
    ("unlike", INTEGER),
)
_GYROSCOPE = Record(
    ("result", _result("gyroscope")),
    ("solve_due", FLAG),
    ("skipped", COUNT),
    ("window", _WINDOW),
    ("curve", Record(("bands", ListOf(_REST)), ("width", NUMBER))),
    ("noise", _NOISE_FLOOR),
    ("pending", _REST),
    ("latest", _REST),
    ("suspect", _REST),
    ("quiet", COUNT),
    ("in_a_row", COUNT),
    ("unexpected", COUNT),
    ("unsolved", COUNT),
    ("has_temperature", FLAG),
    ("temperature", NUMBER),
    ("wrapped_axis", Maybe(COUNT)),
)


def _imu() -> Record:
    from calib.state.format2_imu import imu_record

    return imu_record(_ACCELEROMETER, _GYROSCOPE, _MAGNETOMETER, _EXTREMES, _result)


_IMU_OPTIONS = ("rate", "gyro_unit", "gravity", "field", "mag_axes", "counts", "auto_solve")
_LINE, _CURVE = Record(("sums", _LINE_SUMS)), Record(("sums", _POWER_SUMS))
_SHAPE, _EXACT = Record(("sums", _MOMENT_SUMS)), Record(("sums", _EXACT_SUMS))
_ROUND = settings("half_life", "counts", "unsigned")
_OVAL = settings("axis_aligned", "half_life", "counts", "unsigned")

# A kind's number in a file is its place here.
KINDS = (
    Kind(
        "LineFit",
        settings("through_origin", "half_life", "counts", "unsigned"),
        _LINE,
        _EXACT,
    ),
    Kind("PolynomialFit", settings("degree", "half_life"), _CURVE),
    Kind("RegressionFit", settings("inputs", "half_life"), _CURVE),
    Kind("CircleFit", _ROUND, _SHAPE, _EXACT),
    Kind("SphereFit", _ROUND, _SHAPE, _EXACT),
    Kind("EllipseFit", _OVAL, _SHAPE, _EXACT),
    Kind("EllipsoidFit", _OVAL, _SHAPE, _EXACT),
    Kind(
        "DriftCorrector",
        settings(
            "degree", "through_origin", "half_life", "inputs", "auto_solve", start=_result("drift")
        ),
        _DRIFT,
    ),
    Kind(
        "MagCalibrator",
        settings("field", "planar", "counts", "auto_solve", start=_SHAPE_RESULT),
        _MAGNETOMETER,
    ),
    Kind(
        "AccelCalibrator",
        settings("rate", "gravity", "auto_solve", start=_result("accelerometer")),
        _ACCELEROMETER,
    ),
    Kind("GyroCalibrator", settings("rate", "auto_solve", start=_result("gyroscope")), _GYROSCOPE),
    Kind("ImuCalibrator", settings(*_IMU_OPTIONS, start=_result("imu")), _imu),
)
