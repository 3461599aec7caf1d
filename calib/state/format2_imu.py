"""The part of format 2 that only `ImuCalibrator` has. Once released, nothing here may change."""

from calib.state.schema import (
    COUNT,
    FLAG,
    INTEGER,
    MATRIX,
    NUMBER,
    NUMBERS,
    TEXT,
    VECTOR,
    ListOf,
    Maybe,
    Record,
    Type,
    on_each_axis,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _each(kind: Type, *names: str) -> "list[tuple[str, Type]]":
    return [(name, kind) for name in names]


def _record(*groups: "list[tuple[str, Type]]") -> Record:
    return Record(*[field for group in groups for field in group])


_ESTIMATE = Record(("values", NUMBERS), ("covariance", ListOf(NUMBERS)))
_SHIFTS = Record(("information", MATRIX), ("evidence", VECTOR), ("size", NUMBER), ("count", NUMBER))

_STEP_SUMS = _record(
    _each(COUNT, "count", "accels", "mags"),
    _each(NUMBER, "length", "times", "missed_times"),
    on_each_axis("angle", "angles", "missed_angles", "accel", "mag"),
    _each(FLAG, "clipped", "broken"),
)
_TREND = _record(
    _each(COUNT, "count"),
    _each(VECTOR, "first", "last", "total", "moment"),
    _each(NUMBER, "squared_steps"),
)
_STILLNESS = _record(
    _each(Maybe(VECTOR), "rate"),
    _each(NUMBER, "steady_seconds", "trend_seconds", "field_speed"),
    _each(FLAG, "shown_turning", "field_wanders", "gyro_moving", "accel_moving"),
    _each(_TREND, "force", "field"),
)

_GRAVITY_WINDOWS = _record(
    _each(Maybe(VECTOR), "previous"),
    _each(MATRIX, "previous_exposure", "rotation", "exposure"),
    _each(VECTOR, "previous_turn", "bias", "force", "turn", "turn_integral"),
    _each(NUMBER, "seconds", "size"),
    _each(FLAG, "moved", "is_wrong_size"),
)
_TURN_FOLLOWER = _record(
    _each(Maybe(VECTOR), "start"),
    _each(MATRIX, "rotation", "exposure"),
    _each(ListOf(VECTOR, 9), "slopes"),
    _each(VECTOR, "rest_force", "rest_turn"),
    _each(NUMBER, "seconds", "radians", "rest_seconds"),
)
_TURN = _record(
    _each(VECTOR, "start", "end"),
    _each(NUMBERS, "rotation", "slopes"),
    _each(NUMBER, "seconds", "radians"),
)
_TURN_GAINS = Record(
    ("estimate", _ESTIMATE), ("follower", _TURN_FOLLOWER), ("waiting", ListOf(_TURN))
)

_WIRING_SUMS = _record(
    _each(NUMBERS, "products"),
    _each(Maybe(VECTOR), "origin"),
    _each(NUMBER, "unit", "usual", "count", "trust"),
)
_WIRING = Record(
    ("sums", Maybe(_WIRING_SUMS)),
    ("pairs", COUNT),
    ("next_check", COUNT),
    ("cleared", FLAG),
    ("problem", Maybe(TEXT)),
    ("axes", TEXT),
    ("scale", NUMBER),
)
_FIELD_PAIRS = _record(
    _each(NUMBER, "strength", "variance", "last_variance", "leverage", "unwandered"),
    [("pool", Record(("gradient", NUMBERS), ("count", COUNT))), ("axis", COUNT)],
    [("count", COUNT), ("information", VECTOR), ("shifts", _SHIFTS)],
)
_FIELD_WATCH = _record(_each(NUMBER, "strength", "seconds", "disturbed_for"))
_FIELD_SAMPLE = _record(
    _each(VECTOR, "reading", "turn", "rate", "acceleration"), _each(NUMBER, "seconds")
)
_OPEN_OFFSET = Record(("direction", Maybe(VECTOR)), ("axis", VECTOR), ("tilt", NUMBER))


def imu_record(
    accelerometer: Record,
    gyroscope: Record,
    magnetometer: Record,
    extremes: Record,
    result: "Callable[..., Type]",
) -> Record:
    """The state, given the records of the single calibrators that nest inside it."""
    intake = _record(
        _each(_STEP_SUMS, "sums"),
        _each(VECTOR, "gyro", "mag", "zero"),
        _each(Maybe(VECTOR), "gyro_before"),
        _each(extremes, "gyro_extremes", "mag_extremes"),
        _each(INTEGER, "planned", "glance_at", "midway"),
    )
    gyro = _record(
        [("result", result("gyroscope")), ("rests", gyroscope), ("gains", _TURN_GAINS)],
        [("gravity", _GRAVITY_WINDOWS), ("shifts", _SHIFTS), ("windows", COUNT)],
        _each(Maybe(NUMBER), "temperature"),
        _each(NUMBER, "clipped", "speed", "disagreement", "gravity_variance"),
        _each(FLAG, "has_turned", "wrong_scale", "offered"),
    )
    mag = _record(
        [("result", result("sphere", "ellipsoid")), ("tumble", magnetometer), ("wiring", _WIRING)],
        [("pairs", _FIELD_PAIRS), ("watch", _FIELD_WATCH), ("open", _OPEN_OFFSET)],
        [("anchor", Maybe(_FIELD_SAMPLE)), ("first_bias", Maybe(VECTOR))],
        _each(NUMBER, "squared_turns", "squared_changes", "error"),
        _each(FLAG, "seen", "wrong_field", "lagging", "suspects_jump", "tumbled", "offered"),
    )
    return _record(
        [("solve_due", FLAG), ("estimate", _ESTIMATE)],
        _each(COUNT, "count", "solved_count", "skipped"),
        [("accel", accelerometer), ("gyro", gyro), ("mag", mag)],
        [("intake", intake), ("stillness", _STILLNESS)],
        [("temperature", Maybe(NUMBER)), ("unsolved_seconds", NUMBER)],
    )
