"""From a fitted quadric to a centre, axes and a correction, each with its standard error."""

from math import sqrt

from calib.fits import Result
from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import combine, compose, dot, eigen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.quadric import Quadric


class ShapeResult(Result):
    """A circle, ellipse, sphere or ellipsoid, in the samples' unit.

    The correction is `matrix · (raw - center)`. `matrix` is symmetric with determinant
    one, so corrected readings keep their unit and lie at `radius`. `axes` are the
    semi-axes, longest first. `residual_sd` is the scatter across the surface.
    Each `_error` is a standard error: 1.96 of them either way make a 95% interval.

    Only ellipses have `area`, `eccentricity` and `angle`: radians from +x towards +y
    to the longest axis, above -π/2 and up to π/2.
    """

    center: "tuple[float, ...]"
    center_error: "tuple[float, ...]"
    radius: float
    radius_error: float
    axes: "tuple[float, ...]"
    axes_error: "tuple[float, ...]"
    matrix: "tuple[tuple[float, ...], ...]"
    matrix_error: "tuple[tuple[float, ...], ...]"
    angle: float
    angle_error: float
    area: float
    area_error: float
    eccentricity: float
    eccentricity_error: float

    def correct(self, *reading: float) -> "tuple[float, ...]":
        """The corrected x, y or x, y, z."""
        if len(reading) != len(self.center):
            raise ValueError("wrong number of axes")
        return tuple(combine(combine((1, -1), (reading, self.center)), self.matrix))


def measure(quadric: "Quadric") -> "ShapeResult | None":
    """The quadric as a result, or None if it is not a closed surface."""
    if not quadric.weights:
        return None
    cloud = quadric.cloud
    form, linear, constant = quadric.parts(quadric.weights)
    values, vectors = eigen(form)
    if not values[0] > 16 * EPSILON * values[-1]:
        return None
    size, span = len(values), range(len(values))
    inverse = compose(values, vectors, -1)
    center = combine((-0.5,), (combine(linear, inverse),))
    level = -constant - dot(linear, center) / 2
    if not 0 < level < INFINITY:
        return None
    mean = (values[0] * values[1] * (values[2] if size == 3 else 1)) ** (1 / size)
    radius = sqrt(level / mean) * cloud.spread

    # Push each wobble of the equation through to the geometry, and add up the squares:
    # of the centre, each log axis, the log radius and flattening, the matrix and the shears.
    errors, reach = [0.0] * (2 * size + 2 + 2 * size * size), 0.0
    for wobble in quadric.wobbles():
        reach += dot(wobble, wobble)
        bend, tilt, lift = quadric.parts(wobble)
        pull = combine(center, bend)
        swell = -(lift + dot(center, tilt) + dot(center, pull)) / level
        moves = combine(combine((1, 0.5), (pull, tilt)), inverse)
        shears, change = [], []
        for i in span:
            shears.append(combine(combine(vectors[i], bend), list(zip(*vectors))))
            moves.append((swell - shears[i][i] / values[i]) / 2)
        growth = sum(moves[size:]) / size
        moves += [growth, moves[size] - moves[size + 1]]
        for i in span:
            row = []
            for j in span:
                row.append(shears[i][j] / (sqrt(values[i] * mean) + sqrt(values[j] * mean)))
            row[i] += sqrt(values[i] / mean) * (growth - swell / 2)
            change.append(combine(row, vectors))
        for column in zip(*vectors):
            moves += combine(column, change)
        for index, move in enumerate(sum(shears, moves)):
            errors[index] += move * move

    spare, scale = cloud.error_scale(len(quadric.weights) - 1)
    # Rounding in the sums hides a small residual, and does not average out.
    blur = 4 * EPSILON * dot(quadric.weights, quadric.weights)
    scale = sqrt(scale * scale * max(quadric.misses, blur) + 4 * EPSILON * blur * reach)
    if spare and not quadric.textbook:
        # A loose fit of few samples looks surest when chance has made it too small.
        loose = scale * scale * cloud.independence * max(errors[:size]) * mean / level
        scale *= 1 + 1800 * loose / (spare + 10)
    for index, variance in enumerate(errors):
        errors[index] = scale * sqrt(variance) if spare else INFINITY
    center_error, axes, axes_error, matrix_error = [], [], [], []
    for i in span:
        unit = [0.0] * size
        unit[i] = 1.0
        center_error.append(errors[i] * quadric.emphasis(unit) * cloud.spread)
        variance = (errors[size + i] * quadric.emphasis(vectors[i])) ** 2
        for j in span:
            # Sorting pushes axes of nearly equal length apart.
            shear = errors[(i - size) * size + j]
            if j != i and 0 < shear < INFINITY:
                gap = max(2 * shear, abs(values[i] - values[j]))
                variance += (shear * shear / gap / values[i]) ** 2
        axes.append(sqrt(level / values[i]) * cloud.spread)
        axes_error.append(sqrt(variance) * axes[i])
        matrix_error.append(tuple(errors[(2 + i) * size + 2 :][:size]))

    result = ShapeResult(
        model=quadric.model,
        count=cloud.count,
        center=cloud.place(center),
        center_error=tuple(center_error),
        radius=radius,
        radius_error=errors[2 * size] * radius,
        axes=tuple(axes),
        axes_error=tuple(axes_error),
        matrix=tuple(map(tuple, compose(combine((1 / mean,), (values,)), vectors, 0.5))),
        matrix_error=tuple(matrix_error),
        residual_sd=sqrt(quadric.noise * cloud.effective / spare) * cloud.spread
        if spare
        else INFINITY,
    )
    if quadric.model == "ellipse":
        from calib.fits.ellipse import describe

        describe(result, values, vectors[0], errors[-3], errors[5])
    return result
