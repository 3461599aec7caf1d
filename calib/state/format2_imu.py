"""The part of format 2 that only `ImuCalibrator` has. Once released, nothing here may change."""

from calib.state.format2_parts import accelerometer, extremes, gyroscope, magnetometer, maybe_result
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
    on_each_axis,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.state.schema import Field, TypeOrMaker


def _each(kind: "TypeOrMaker", *names: str) -> "list[Field]":
    return [(name, kind) for name in names]


def _record(*groups: "list[Field]") -> Record:
    return Record(*[field for group in groups for field in group])


def _estimate() -> Record:
    return Record(("values", NUMBERS), ("covariance", ListOf(NUMBERS)))


def _shifts() -> Record:
    return Record(
        ("information", MATRIX), ("evidence", VECTOR), ("size", NUMBER), ("count", NUMBER)
    )


def _step_sums() -> Record:
    return _record(
        _each(COUNT, "count", "accels", "mags"),
        _each(NUMBER, "length", "times", "missed_times"),
        on_each_axis("angle", "angles", "missed_angles", "accel", "mag"),
        _each(FLAG, "clipped", "broken"),
    )


def _trend() -> Record:
    return _record(
        _each(COUNT, "count"),
        _each(VECTOR, "first", "last", "total", "moment"),
        _each(NUMBER, "squared_steps"),
    )


def _stillness() -> Record:
    return _record(
        _each(Maybe(VECTOR), "rate"),
        _each(NUMBER, "steady_seconds", "trend_seconds", "field_speed"),
        _each(FLAG, "shown_turning", "field_wanders", "gyro_moving", "accel_moving"),
        _each(_trend, "force", "field"),
    )


def _gravity_windows() -> Record:
    return _record(
        _each(Maybe(VECTOR), "previous"),
        _each(MATRIX, "previous_exposure", "rotation", "exposure"),
        _each(VECTOR, "previous_turn", "bias", "force", "turn", "turn_integral"),
        _each(NUMBER, "seconds", "size"),
        _each(FLAG, "moved", "is_wrong_size"),
    )


def _turn_follower() -> Record:
    return _record(
        _each(Maybe(VECTOR), "start"),
        _each(MATRIX, "rotation", "exposure"),
        _each(ListOf(VECTOR, 9), "slopes"),
        _each(VECTOR, "rest_force", "rest_turn"),
        _each(NUMBER, "seconds", "radians", "rest_seconds"),
    )


def _turn() -> Record:
    return _record(
        _each(VECTOR, "start", "end"),
        _each(NUMBERS, "rotation", "slopes"),
        _each(NUMBER, "seconds", "radians"),
    )


def _turn_gains() -> Record:
    return Record(("estimate", _estimate), ("follower", _turn_follower), ("waiting", ListOf(_turn)))


def _wiring_sums() -> Record:
    return _record(
        _each(NUMBERS, "products"),
        _each(Maybe(VECTOR), "origin"),
        _each(NUMBER, "unit", "usual", "count", "trust"),
    )


def _wiring() -> Record:
    return Record(
        ("sums", Maybe(_wiring_sums)),
        ("pairs", COUNT),
        ("next_check", COUNT),
        ("cleared", FLAG),
        ("problem", Maybe(TEXT)),
        ("axes", TEXT),
        ("scale", NUMBER),
    )


def _field_pairs() -> Record:
    return _record(
        _each(NUMBER, "strength", "variance", "last_variance", "leverage", "unwandered"),
        [("pool", Record(("gradient", NUMBERS), ("count", COUNT))), ("axis", COUNT)],
        [("count", COUNT), ("information", VECTOR), ("shifts", _shifts)],
    )


def _field_watch() -> Record:
    return _record(_each(NUMBER, "strength", "seconds", "disturbed_for"))


def _field_sample() -> Record:
    return _record(
        _each(VECTOR, "reading", "turn", "rate", "acceleration"), _each(NUMBER, "seconds")
    )


def _open_offset() -> Record:
    return Record(("direction", Maybe(VECTOR)), ("axis", VECTOR), ("tilt", NUMBER))


def _intake() -> Record:
    return _record(
        _each(_step_sums, "sums"),
        _each(VECTOR, "gyro", "mag", "zero"),
        _each(Maybe(VECTOR), "gyro_before"),
        _each(extremes, "gyro_extremes", "mag_extremes"),
        _each(INTEGER, "planned", "glance_at", "midway"),
    )


def _gyro() -> Record:
    return _record(
        [("result", maybe_result("gyroscope")), ("rests", gyroscope), ("gains", _turn_gains)],
        [("gravity", _gravity_windows), ("shifts", _shifts), ("windows", COUNT)],
        _each(Maybe(NUMBER), "temperature"),
        _each(NUMBER, "clipped", "speed", "disagreement", "gravity_variance"),
        _each(FLAG, "has_turned", "wrong_scale", "offered"),
    )


def _mag() -> Record:
    return _record(
        [
            ("result", maybe_result("sphere", "ellipsoid")),
            ("tumble", magnetometer),
            ("wiring", _wiring),
        ],
        [("pairs", _field_pairs), ("watch", _field_watch), ("open", _open_offset)],
        [("anchor", Maybe(_field_sample)), ("first_bias", Maybe(VECTOR))],
        _each(NUMBER, "squared_turns", "squared_changes", "error"),
        _each(FLAG, "seen", "wrong_field", "lagging", "suspects_jump", "tumbled", "offered"),
    )


def imu() -> Record:
    return _record(
        [("solve_due", FLAG), ("estimate", _estimate)],
        _each(COUNT, "count", "solved_count", "skipped"),
        [("accel", accelerometer), ("gyro", _gyro), ("mag", _mag)],
        [("intake", _intake), ("stillness", _stillness)],
        [("temperature", Maybe(NUMBER)), ("unsolved_seconds", NUMBER)],
    )
