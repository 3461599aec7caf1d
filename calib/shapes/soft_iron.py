"""What a sphere leaves out: it fits part of an ellipsoid closely, about the wrong centre."""

from math import sqrt

from calib.base import EPSILON, FitError, const
from calib.shapes.cloud import combine, compose, difference, mean_product, scaled
from calib.shapes.gate import passes
from calib.shapes.measure import measure
from calib.shapes.quadric import Quadric

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.shapes import ShapeResult
    from calib.shapes.cloud import Cloud

# How far a simple shape's centre is from the general shape's, in the latter's errors.
_WIDENING_GAP = const(2.5)  # Beyond this, its error grows by the gap.
_CLEAR_GAP = const(4)  # Beyond this it is refused,
_HARMFUL_GAP = const(0.1)  # if the gap is also this share of the radius.

# The standard deviation of a sensor's unknown gains and cross-axis terms.
_USUAL_STRETCH = const(0.04)
_OVAL_EVIDENCE = const(4)  # Variances that each of the general shape's extra terms explains.
# Radii. A general shape whose centre is looser cannot vouch for a sphere.
_CHECKED_ERROR = const(0.03)
_LEAST_SIGNAL = const(0.25)  # Of a principal variance: what is left of it, whatever the noise.


def _unknown_stretch(cloud: "Cloud", sphere: "ShapeResult") -> "list[float]":
    """The standard error that usual soft iron gives each axis of a sphere's or circle's centre."""
    axes, noise = cloud.axes, (sphere.residual_sd / cloud.spread) ** 2
    center = scaled(1 / cloud.spread, difference(sphere.center, cloud.mean))
    signals = [max(value - noise, _LEAST_SIGNAL * value, EPSILON) for value in cloud.variances]
    inverse, variances = compose(signals, cloud.directions, -1), [0.0] * len(axes)
    for i, first in enumerate(axes):
        for j, second in enumerate(axes[: i + 1]):
            # This entry of the stretch adds a square to the equation. The part of that which
            # looks linear over the cloud passes for an offset.
            entries = 1.0 + (i != j)
            square = [(first + second, entries)]
            if i == j:  # The sphere has its own term for what the squares have in common.
                square += [(2 * axis, -1 / len(axes)) for axis in axes]
            linear = [mean_product([(axis, 1)], square, cloud.moments) for axis in axes]
            change = combine(linear, inverse)
            if i == j:
                change = combine((1, 2 / len(axes)), (change, center))
            change[i] -= 2 * center[j]
            change[j] -= 2 * center[i] * (i != j)
            variances = [total + part * part for total, part in zip(variances, change)]
    return [_USUAL_STRETCH * sqrt(variance) * cloud.spread for variance in variances]


def compare_with_general(cloud: "Cloud", result: "ShapeResult", free: "Quadric | None") -> None:
    """Widen the centre's error, or refuse, by what the general shape says or cannot rule out.

    `free` is the fit of a circle or sphere whose radius was not known.
    """
    quadric = Quadric(cloud, "general")
    general = measure(quadric)
    may_be_oval = free and _may_be_oval(free, quadric, general)
    biases = _unknown_stretch(cloud, result) if may_be_oval else []
    if general and passes(quadric, general):
        gaps = [abs(a - b) for a, b in zip(general.center, result.center)]
        surest = max(gap / error for gap, error in zip(gaps, general.center_error))
        if surest > _CLEAR_GAP and max(gaps) > _HARMFUL_GAP * general.radius:
            raise FitError(
                "misfit",
                "The samples are too oval for this shape: fit a general ellipse or ellipsoid, "
                "or turn the sensor through every direction.",
            )
        bounds = [sqrt(a * a + b * b) for a, b in zip(gaps, general.center_error)]
        biases = list(map(min, biases, bounds))
        # Widening costs less than refusing, so it asks only what independent samples show.
        if surest > _WIDENING_GAP * sqrt(cloud.independence):
            biases = list(map(max, biases or gaps, gaps))
    if biases:
        errors = zip(result.center_error, biases)
        result.center_error = tuple(sqrt(error * error + bias * bias) for error, bias in errors)


def _may_be_oval(free: Quadric, quadric: Quadric, general: "ShapeResult | None") -> bool:
    """A sphere is a sensor, and may be oval until checked. A circle may be plain geometry."""
    cloud = free.cloud
    is_checked = general and max(general.center_error) < _CHECKED_ERROR * general.radius
    if len(cloud.axes) == 3 and not is_checked:
        return True
    explained = (free.noise - quadric.noise) * cloud.degrees_of_freedom(quadric.parameters)
    extra_terms = quadric.parameters - free.parameters
    by_chance = _OVAL_EVIDENCE * extra_terms * max(quadric.noise, EPSILON)
    return bool(quadric.coefficients) and explained > by_chance
