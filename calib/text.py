"""Results, as text for a person. It is loaded only when one is printed."""

from math import floor, log, pi

from calib.base import INFINITY, SINGLE_PRECISION, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Table = list[tuple[str, str]]  # Rows of a label and its text.

_MOST_DIGITS = 7 if SINGLE_PRECISION else 12
_PLAIN_EXPONENTS = range(-4, 9)  # Powers of ten that are shown without an exponent.
_NARROWEST = const(11)  # Letters, for a column of labels.


def _exponent(value: float) -> int:
    return floor(log(abs(value)) / log(10))


def _error(error: float) -> str:
    return "%g" % float("%.2g" % error) if error < INFINITY else "unknown"


def _coefficient(value: float, error: float, harmless: float) -> str:
    """To its error's second digit; or further, if rounding by more than `harmless` would show.

    Far from zero a curve's coefficients cancel, so they need more digits than their errors do.
    """
    if not (0 < error < INFINITY and harmless > 0):
        return "%.*g" % (_MOST_DIGITS, value) + (" ± " + _error(error) if error else "")
    return with_error(value, error, min(error, harmless) * 10)


def with_error(value: float, error: float, step: float = 0) -> str:
    """The value to the third digit of `step`, which is its error unless given."""
    if not 0 < error < INFINITY:
        return "%.*g" % (min(9, _MOST_DIGITS), value) + (" ± unknown" if error else "")
    exponent = _exponent(value or error)
    digits = min(max(3 + exponent - _exponent(step or error), 2), _MOST_DIGITS)
    if exponent in _PLAIN_EXPONENTS:
        return "%.*f ± %s" % (max(digits - 1 - exponent, 0), value, _error(error))
    return "%.*e ± %s" % (digits - 1, value, _error(error))


def vector(values: "Sequence[float]", errors: "Sequence[float]" = ()) -> str:
    if errors:
        return "   ".join(map(with_error, values, errors))
    return "   ".join("%.6g" % value for value in values)


def _matrix(rows: "Sequence[Sequence[float]]") -> "Table":
    texts = ["  ".join("% .6f" % value for value in row) for row in rows]
    return list(zip(("matrix", "", ""), texts))


def _line_rows(line: "Any") -> "Table":
    x0, dx, _, least = line.pivot
    harmless = least / abs(x0 + dx) if x0 + dx else INFINITY
    return [
        ("slope", _coefficient(line.slope, line.slope_error, harmless)),
        ("intercept", _coefficient(line.intercept, line.intercept_error, least)),
    ]


def _curve_rows(curve: "Any", names: "Sequence[str]") -> "Table":
    inputs = len(curve.origin)
    if curve.model == "power":
        return [
            ("factor", with_error(curve.factor, curve.factor_error)),
            ("exponent", with_error(curve.exponent, curve.exponent_error)),
        ]
    if inputs == 1 and not (names and curve.model == "drift"):
        names = ["x"]
    labels = ["intercept"] + [
        name + ("^%d" % power if power > 1 else "")
        for name in names[:inputs] or ["x%d" % (index + 1) for index in range(inputs)]
        for power in range(1, curve.degree + 1)
    ]
    harmless = [abs(curve.error_terms[0][0])]  # The error of the curve's mean.
    for origin, scale in zip(curve.origin, curve.scales):
        for power in range(curve.degree):
            harmless.append(harmless[-1 if power else 0] / (abs(origin) + 1 / scale))
    texts = list(map(_coefficient, curve.coefficients, curve.errors, harmless))
    if curve.model != "thermistor":
        return list(zip(labels, texts))
    has_square = bool(curve.coefficients[2])
    equation = "1/kelvin = A + B ln R + C (ln R)^3" + " + D (ln R)^2" * has_square
    rows = [("equation", equation), ("A", texts[0]), ("B", texts[1]), ("C", texts[3])]
    return rows + [("D", texts[2])] * has_square


def _shape_rows(shape: "Any") -> "Table":
    rows = [
        ("center", vector(shape.center, shape.center_error)),
        ("radius", with_error(shape.radius, shape.radius_error)),
    ]
    if shape.is_round:
        return rows + [("correction", "raw - center")]
    rows.append(("semi-axes", vector(shape.axes, shape.axes_error)))
    if shape.model == "ellipse":
        degrees = with_error(shape.angle * 180 / pi, shape.angle_error * 180 / pi)
        rows.append(("angle", degrees + " degrees"))
        rows.append(("area", with_error(shape.area, shape.area_error)))
        rows.append(("eccentricity", with_error(shape.eccentricity, shape.eccentricity_error)))
    return rows + _matrix(shape.matrix) + [("correction", "matrix * (raw - center)")]


def _temperature_row(result: "Any") -> "tuple[str, str]":
    low, reference, high = result.temperatures
    return "temperature", "T0 = %.6g, followed from %.4g to %.4g" % (reference, low, high)


def _power_rows(by_axis: "Any", first: int) -> "Table":
    return [("(T - T0)^%d" % at, vector(terms)) for at, terms in enumerate(zip(*by_axis), first)]


def _accel_rows(accel: "Any") -> "Table":
    rows = [("center", vector(accel.center, accel.center_error))] + _matrix(accel.matrix)
    rows.append(("gravity", "%.6g" % accel.radius))
    if accel.follows_temperature:
        rows += [_temperature_row(accel), ("per degree", vector(accel.temperature_slope))]
    return rows + _power_rows(accel.temperature_curve, 2) * bool(accel.is_curved)


def _gyro_rows(gyro: "Any") -> "Table":
    rows = [("bias", vector(gyro.bias, gyro.bias_error))]
    if gyro.has_gains:
        rows += _matrix(gyro.matrix)
    if gyro.follows_temperature:
        rows += [_temperature_row(gyro)] + _power_rows(gyro.coefficients, 0)
    return rows


def _point_rows(table: "Any") -> "Table":
    points = zip(table.readings, table.values)
    return [("reading", "value")] + [("%.6g" % x, "%.6g" % y) for x, y in points]


def _imu_rows(imu: "Any") -> "Table":
    rows = []
    for name, part in (("accel", imu.accel), ("gyro", imu.gyro), ("mag", imu.mag)):
        rows.append((name, "" if part else "no result"))
        rows += [("  " + label, text) for label, text in part.table()] if part else []
    return rows + [("mag_axes", imu.mag_axes)] * (imu.mag_axes != "x,y,z")


def table(result: "Any", names: "Sequence[str]") -> "Table":
    if result.model == "imu":
        return _imu_rows(result)
    rows = _curve_rows(result, names) if hasattr(result, "centered") else []
    for field, own_rows in (
        ("pivot", _line_rows),
        ("axes", _shape_rows),
        ("temperature_slope", _accel_rows),
        ("bias", _gyro_rows),
        ("readings", _point_rows),
    ):
        rows += own_rows(result) if hasattr(result, field) else []
    return rows


def aligned(rows: "Table") -> "list[str]":
    width = max([_NARROWEST] + [len(label) for label, _ in rows])
    return [("  " + label + " " * (width - len(label) + 2) + text).rstrip() for label, text in rows]


def titled(result: "Any") -> str:
    """Its table, with how many samples it rests on and how they scatter."""
    rows, scatter = result.table(), result.residual_sd
    shown = "%.3g%% of the value" % (100 * scatter) if result.model == "power" else "%.4g" % scatter
    if scatter < INFINITY:
        rows.append(("residual sd", shown))
    if hasattr(result, "r_squared"):
        rows.append(("r squared", "%.6f" % result.r_squared))
    counted = result.counted[:-1] if result.count == 1 else result.counted
    title = "%s from %d %s (± one standard error)" % (result.model, result.count, counted)
    return "\n".join([title] + aligned(rows))


def spelt_out(result: "Any") -> str:
    fields = sorted("%s=%r" % item for item in result.__dict__.items() if item[0] != "model")
    return "%s(%s)" % (type(result).__name__, ", ".join(fields))
