"""The records of format 2 for fits and single calibrators. Once released, none may change."""

from calib.state.schema import (
    COUNT,
    ERRORS,
    FLAG,
    INTEGER,
    NUMBER,
    NUMBERS,
    VECTOR,
    ListOf,
    Maybe,
    Record,
    SavedResult,
    numbers,
    on_each_axis,
)

CALIBRATION_VERSION = 2


def maybe_result(*models: str) -> Maybe:
    return Maybe(SavedResult(CALIBRATION_VERSION, *models))


def _line_sums() -> Record:
    return Record(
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


def _tally() -> Record:
    return Record(("values", NUMBERS), ("hits", ListOf(COUNT)), ("repeats", NUMBER))


def _moment_sums() -> Record:
    return Record(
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
        ("tally", _tally),
    )


def _factor() -> Record:
    return Record(("cells", NUMBERS), ("carry", NUMBERS))


def _power_sums() -> Record:
    return Record(
        ("count", COUNT),
        ("skipped", COUNT),
        ("origin", NUMBERS),
        ("y_origin", NUMBER),
        ("scales", NUMBERS),
        ("factor", _factor),
        ("step_variance", NUMBER),
        ("last_residual", NUMBER),
    )


def _exact_totals() -> Record:
    return Record(
        ("skipped", COUNT),
        ("first", ListOf(INTEGER, 3)),
        ("last", ListOf(INTEGER, 3)),
        ("path", COUNT),
        ("monomials", ListOf(INTEGER)),
        ("lags", ListOf(INTEGER, 3)),
        ("tally", _tally),
    )


def _exact_sums() -> Record:
    return Record(("totals", _exact_totals))


def _source() -> Record:
    return Record(
        ("last", NUMBER),
        ("same", COUNT),
        ("varied", FLAG),
        ("resolution", NUMBER),
        ("last_error", NUMBER),
        ("plateau", COUNT),
        ("least_step", NUMBER),
    )


def drift_corrector() -> Record:
    return Record(
        ("result", maybe_result("drift")),
        ("solve_due", FLAG),
        ("skipped", COUNT),
        ("sums", _power_sums),
        ("noise", numbers("variance", "degrees_of_freedom")),
        ("source", _source),
        ("stuck", COUNT),
        ("last_miss", NUMBER),
        ("held", ListOf(Record(("inputs", NUMBERS), ("error", NUMBER)))),
        ("since_lapse", COUNT),
        ("recovering", FLAG),
        ("low", NUMBERS),
        ("high", NUMBERS),
        ("last", NUMBERS),
    )


def extremes() -> Record:
    return Record(("lowest", VECTOR), ("highest", VECTOR), ("started", FLAG))


def shape_result() -> Maybe:
    return maybe_result("circle", "ellipse", "sphere", "ellipsoid")


def _sieve() -> Record:
    return Record(
        ("ring", NUMBERS),
        ("latest", VECTOR),
        ("candidate", VECTOR),
        ("extremes", extremes),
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


def _surface() -> Record:
    return Record(
        ("center", NUMBERS), ("radius", NUMBER), ("matrix", ListOf(NUMBERS)), ("tolerance", NUMBER)
    )


def _room() -> Record:
    return Record(("level", COUNT), ("misses", COUNT), ("doubt", NUMBER), ("earned_error", ERRORS))


def magnetometer() -> Record:
    return Record(
        ("result", shape_result),
        ("solve_due", FLAG),
        ("skipped", COUNT),
        ("sieve", _sieve),
        ("sums", _moment_sums),
        ("surface", Maybe(_surface)),
        ("settled", FLAG),
        ("stale", FLAG),
        ("wait", COUNT),
        ("alarm", COUNT),
        ("room", _room),
        ("idle", COUNT),
        ("strays", COUNT),
        ("unsolved", COUNT),
        ("batch", COUNT),
        ("noise_solves", COUNT),
        ("coverage", NUMBER),
        ("needed_axis", Maybe(COUNT)),
        ("wrong_field", FLAG),
    )


def _texture() -> Record:
    return Record(
        ("changes", COUNT),
        ("least_squared_step", NUMBER),
        ("xy", NUMBER),
        ("xz", NUMBER),
        ("yz", NUMBER),
        *on_each_axis("steps", "low", "high"),
    )


def _window() -> Record:
    return Record(
        ("count", COUNT),
        ("temperatures", COUNT),
        ("temperature_sum", NUMBER),
        ("texture", Maybe(_texture)),
        *on_each_axis("first", "last", "sum", "squares"),
    )


def _poses() -> Record:
    return Record(
        ("recent", ListOf(Record(("point", VECTOR), ("temperature", NUMBER), ("seconds", NUMBER)))),
        ("older", _factor),
        ("retired", COUNT),
        ("coldest", NUMBER),
        ("warmest", NUMBER),
    )


def accelerometer() -> Record:
    return Record(
        ("result", maybe_result("accelerometer")),
        ("solve_due", FLAG),
        ("skipped", COUNT),
        ("window", _window),
        ("poses", _poses),
        ("fitted", maybe_result("accelerometer")),
        ("origin", VECTOR),
        ("origin_temperature", NUMBER),
        ("outliers", COUNT),
        ("unsolved", COUNT),
        ("since_leap", COUNT),
        ("size", NUMBER),
        ("resting", FLAG),
        ("determines_cross_terms", FLAG),
    )


def _rest() -> Record:
    return Record(
        ("rate", VECTOR), ("temperature", NUMBER), ("windows", NUMBER), ("scatter", NUMBER)
    )


def _trial() -> Record:
    return Record(
        ("white", COUNT),
        ("smooth", COUNT),
        ("needed", COUNT),
        ("loudest", NUMBER),
        ("variances", VECTOR),
        ("step_variances", VECTOR),
        ("covariances", VECTOR),
    )


def _noise_floor() -> Record:
    return Record(
        ("trial", Maybe(_trial)),
        ("variance", Maybe(NUMBER)),
        ("independent", NUMBER),
        ("count", NUMBER),
        ("unlike", INTEGER),
    )


def gyroscope() -> Record:
    return Record(
        ("result", maybe_result("gyroscope")),
        ("solve_due", FLAG),
        ("skipped", COUNT),
        ("window", _window),
        ("curve", Record(("bands", ListOf(_rest)), ("width", NUMBER))),
        ("noise", _noise_floor),
        ("pending", _rest),
        ("latest", _rest),
        ("suspect", _rest),
        ("quiet", COUNT),
        ("in_a_row", COUNT),
        ("unexpected", COUNT),
        ("unsolved", COUNT),
        ("has_temperature", FLAG),
        ("temperature", NUMBER),
        ("wrapped_axis", Maybe(COUNT)),
    )


def line() -> Record:
    return Record(("sums", _line_sums))


def curve() -> Record:
    return Record(("sums", _power_sums))


def shape() -> Record:
    return Record(("sums", _moment_sums))


def exact() -> Record:
    return Record(("sums", _exact_sums))
