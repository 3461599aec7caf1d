"""Hard and soft iron: from the estimate to a result in the magnetometer's own axes, and back."""

from math import sqrt

from calib.numerics.linear import as_tuples, compose, eigen
from calib.numerics.rotation import times
from calib.results.shapes import EllipsoidResult
from calib.sensors.imu.field_pairs import REMEMBERED_PAIRS
from calib.sensors.imu.parameters import GAINS, OFFSET, SHEARS, SOFT_IRON_SD, soft_iron

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.axes import Axes
    from calib.numerics.kalman import Estimate
    from calib.numerics.rotation import Matrix, Vector
    from calib.results.shapes import ShapeResult
    from calib.sensors.imu.field_pairs import FieldPairs

# Part of the field's change goes with the movement, as when a step both tilts and lifts the
# device, and that part never averages out. So this many pairs are worth half as many,
_CORRELATED_PAIRS = 600
# and an axis keeps this share of one pair's error, up to this many times the error that it has.
_CORRELATED_SHARE, _MOST_WIDENING = 0.12, 4
_IRON_WIDENING = 2  # Soft iron from pairs alone also takes up the gyroscope's own gain errors.
_LEAST_ERROR = 0.004  # Of the field: what the model leaves out of any real sensor.


def soft_iron_errors(estimate: "Estimate") -> "Matrix":
    (x, y), (yz, zx, xy) = estimate.errors(GAINS), estimate.errors(SHEARS)
    z = sqrt(abs(sum(map(sum, estimate.block(GAINS)))))
    return (x, xy, zx), (xy, y, yz), (zx, yz, z)


def iron_result(
    estimate: "Estimate", pairs: "FieldPairs", strength: float, axes: "Axes", tumbled: bool
) -> "EllipsoidResult | None":
    """None if the soft iron is absurd. `tumbled` is whether an ellipsoid vouches for it."""
    gains, directions = eigen(list(map(list, soft_iron(estimate))))
    if not gains[0] > 0:
        return None
    gains = list(times((gains[0] * gains[1] * gains[2]) ** (-1 / 3), gains))
    widening = 1 + min(pairs.count, REMEMBERED_PAIRS) / _CORRELATED_PAIRS
    errors = []
    for error, information in zip(estimate.errors(OFFSET), pairs.information):
        lasting = (_MOST_WIDENING * error) ** 2
        if information * lasting > _CORRELATED_SHARE**2:
            lasting = _CORRELATED_SHARE**2 / information
        errors.append(sqrt(widening * error * error + lasting + (_LEAST_ERROR * strength) ** 2))
    own, matrix_errors = axes.inverse(), soft_iron_errors(estimate)
    iron_widening = 1 if tumbled else _IRON_WIDENING * sqrt(widening)
    radius_error = min(max(errors), strength)
    axes_error = radius_error + max(map(max, matrix_errors)) * strength
    return EllipsoidResult(
        count=pairs.count,
        residual_sd=pairs.residual_sd(),
        center=own.apply(estimate.of(OFFSET)),
        center_error=tuple(map(abs, own.apply(errors))),
        radius=strength,
        radius_error=radius_error,
        axes=tuple(strength / gain for gain in gains),
        axes_error=(axes_error,) * 3,
        matrix=own.apply_to_matrix(compose(gains, directions)),
        matrix_error=as_tuples(
            [
                [abs(error) * iron_widening for error in row]
                for row in own.apply_to_matrix(matrix_errors)
            ]
        ),
    )


def _doubted(errors: "Vector", most: float, doubt: float) -> "list[float]":
    return [sqrt(min(abs(error), most) ** 2 + doubt * doubt) for error in errors]


def put_iron(
    estimate: "Estimate", shape: "ShapeResult", axes: "Axes", offset_doubt: float, iron_doubt: float
) -> None:
    """Start from a result. Its errors grow by the doubts, the first of which is in radii."""
    errors = _doubted(axes.apply(shape.center_error), shape.radius, offset_doubt * shape.radius)
    estimate.put(OFFSET, axes.apply(shape.center), errors)
    if shape.is_round:
        return
    (xx, xy, zx), (_, yy, yz), (_, _, zz) = axes.apply_to_matrix(shape.matrix)
    unit = 3 / (xx + yy + zz)
    values = [xx * unit - 1, yy * unit - 1, yz * unit, zx * unit, xy * unit]
    (xx, xy, zx), (_, yy, yz), _ = axes.apply_to_matrix(shape.matrix_error)
    estimate.put(GAINS + SHEARS, values, _doubted([xx, yy, yz, zx, xy], SOFT_IRON_SD, iron_doubt))
