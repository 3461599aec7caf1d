"""Beginning from a known calibration, or from the state of an earlier release.

Formats 1 and 2 held its every attribute, by position. Its options, its results and what they rest
on carry over. A half-finished window does not, nor does a verdict on the settings.
"""

from math import sqrt

from calib import _loaded
from calib.base import INFINITY, const
from calib.numerics import dot
from calib.numerics.vectors import apply, cross, plus, times
from calib.sensors.sphere import soft_iron_of

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.sensors.results import AccelResult

_CLEAR_CHANGE = const(3)  # Standard errors.
_UNCHECKED_ERROR = const(0.002)  # g: what is taken for the error of a fit with no pose to spare.
_TEMPERATURE_UNIT = const(10)  # °C, of an accelerometer's poses.
_LEAST_ERROR = const(1e-5)  # g.


def _is_improvement(start: "AccelResult", later: "AccelResult") -> bool:
    """Whether the later fit is surer than the start, or clearly shows it to be off."""
    error = max(later.center_error)
    if error < max(start.center_error):
        return True
    gains = [row[axis] - 1 for axis, row in enumerate(later.matrix)]
    change = max(max(map(abs, later.center)), max(map(abs, gains)) * later.radius)
    return change > _CLEAR_CHANGE * (error if error < INFINITY else _UNCHECKED_ERROR * later.radius)


def refined(start: "AccelResult", later: "AccelResult") -> "AccelResult":
    """One correction that does `start`, and then `later`, which was fitted to its output."""
    if not _is_improvement(start, later):
        return start
    a, b, c = start.matrix
    undo = [
        times(1 / dot(a, cross(b, c)), row) for row in zip(cross(b, c), cross(c, a), cross(a, b))
    ]
    slope, center = apply(undo, later.temperature_slope), apply(undo, later.center)
    temperatures = start.temperatures if start.follows_temperature else later.temperatures
    (_, reference, _), (_, later_reference, _) = temperatures, later.temperatures
    center = plus(center, slope, reference - later_reference)
    return later.replaced(
        center=plus(start.center, center, 1),
        matrix=tuple([apply(list(zip(a, b, c)), row) for row in later.matrix]),
        temperature_slope=plus(start.temperature_slope, slope, 1),
        temperatures=temperatures,
        temperature_curve=start.temperature_curve,
    )


def result_or_none(fields: "Any") -> "Any":
    return fields and _loaded("calib.state.results").result_from(fields)


def magnetometer(compass: "Any", version: int, state: "Any") -> None:
    selection, compass.coverage = (state[12], state[10]) if version == 1 else (state[3], state[16])
    ring, (spacing, head, held) = selection[0], selection[3:6] if version == 1 else selection[4:7]
    result, poses, compass.skipped = result_or_none(state[0]), compass.poses, state[2]
    compass.selection.spacing = spacing
    if result:
        margin, earned_error = (0, ()) if version == 1 else state[10][2:]
        compass.result = result.replaced(center_error=tuple(earned_error)) if margin else result
        compass.seed(0)
        compass.result, compass.margin = result, margin
        poses.retired = max(int(result.count) - held, 0)
        poses.noise = min(result.residual_sd / result.radius, poses.noise) or poses.noise
    for back in range(min(held, len(ring) // 3) - 1, -1, -1):
        at = (head - 3 * back) % len(ring)
        poses.add(list(ring[at : at + 3]) + [0, 1], len(ring), is_new=not result)


def _seed_sphere(fit: "Any", fitted: "Any", has_cross_terms: bool) -> None:
    """Let the older poses stand as a prior, with their share of what the result knew."""
    rests, sphere, gravity, matrix = fit.rests, fit.sphere, fit.gravity, fitted.matrix
    radius = 3 * fitted.radius / (matrix[0][0] + matrix[1][1] + matrix[2][2])
    low, reference, high = fitted.temperatures
    temperature = reference - (fit.temperatures or [reference])[0]
    center = [
        value - temperature * slope for value, slope in zip(fitted.center, fitted.temperature_slope)
    ]
    sds = list(sphere.errors)
    if rests.retired:
        error = max(max(fitted.center_error) / gravity, _LEAST_ERROR)
        error *= sqrt(abs(fitted.count) / rests.retired)
        known = [error] * 2 + [error if has_cross_terms else 1] * 3 + [error * gravity] * 4
        sds = list(map(min, sds, known + [4 * error * gravity / ((high - low) or error)] * 3))
    sphere.put(0, soft_iron_of(matrix) + [radius] + center + list(fitted.temperature_slope), sds)
    rests.is_firm = True
    if has_cross_terms:  # The recent poses will show as much at the next solve.
        sphere.errors[2] = sphere.errors[3] = sphere.errors[4] = _LEAST_ERROR


def accelerometer(fit: "Any", version: int, state: "Any") -> None:
    if version == 1:
        poses, origin, extremes, retired = state[4:8]
        fitted, celsius, has_cross_terms = state[0], origin[3], state[10]
    else:
        (poses, _, retired, coldest, warmest), fitted, origin, celsius = state[4:8]
        poses = [list(point) + [temperature, seconds] for point, temperature, seconds in poses]
        extremes, has_cross_terms = (coldest, warmest), state[13]
    fit.result, fitted = result_or_none(state[0]), result_or_none(fitted)
    if extremes[0] <= extremes[1]:
        fit.temperatures = [celsius] + [celsius + _TEMPERATURE_UNIT * end for end in extremes]
    if not poses:
        return
    rests = fit.rests = fit.new_rests()
    rests.retired = retired
    for pose in poses:
        point = [origin[axis] + fit.gravity * pose[axis] for axis in range(3)]
        rests.add(point + [_TEMPERATURE_UNIT * pose[3], pose[4]], len(poses))
    if fitted:
        _seed_sphere(fit, fitted, has_cross_terms)


def bands_of(version: int, state: "Any") -> "tuple[list[Any], float]":
    """And their width."""
    if version == 1:
        return [list(band) + [0.0] for band in state[4]], state[5]
    return [list(band[0]) + band[1:] for band in state[4][0]], state[4][1]


def gyroscope(gyro: "Any", version: int, state: "Any") -> None:
    if state[0]:  # It was ready when it was saved.
        gyro.vouch_for_rest()
    if version == 3:
        _loaded("calib.state.reading").filled(gyro, list(state) + [gyro.rests])
        return
    gyro.result, gyro.skipped, noise = result_or_none(state[0]), state[2], gyro.noise
    gyro.curve.bands, gyro.curve.width = bands_of(version, state)
    if version == 1:
        noise.variance = max(state[6], 0)
        gyro.latest = list(state[11]) + [1, 0]
        gyro.has_temperature = state[12]
        gyro.temperature = state[7][3]
    else:
        noise.variance, noise.independent, noise.count = state[5][1] or 0, state[5][2], state[5][3]
        gyro.latest = list(state[7][0]) + state[7][1:]
        gyro.has_temperature = state[13]
        gyro.temperature = state[14]
