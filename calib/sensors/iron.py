"""A sensor's gains and cross-axis terms, such as soft iron, as five parameters: its stretch.

They are x against y, z against both, and the shears yz, zx and xy. None changes the mean gain, and
one prior for all five favours no direction.
"""

from math import sqrt

from calib.numerics import const
from calib.numerics.vectors import eigenvalues, times
from calib.results.shapes import EllipsoidResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.numerics.vectors import Matrix, Vector

ROOT_THIRD = const(0.57735027)
IRON_SD = const(0.04)  # Of each term of a magnetometer's, in phones and common parts.
_CHANCE = const(8)  # The χ² that a few terms reach by their errors alone.

DISTURBANCE = const(0.14)  # Of the field as it lately is. Indoors, it varies nearly this much.
WRONG_FIELD = "The readings are far from the size of `field`: check its unit."
DISTURBED = "The field is disturbed: move away from magnets and steel, and keep turning."


def stretch_matrix(stretch: "Vector") -> "tuple[tuple[float, ...], ...]":
    """The correction, from the first five of some parameters."""
    across, along, yz, zx, xy = stretch[:5]
    along *= ROOT_THIRD
    return (1 + along + across, xy, zx), (xy, 1 + along - across, yz), (zx, yz, 1 - 2 * along)


def stretch_of(matrix: "Matrix") -> "list[float]":
    (xx, xy, zx), (_, yy, yz), (_, _, zz) = matrix
    unit = 3 / (xx + yy + zz)
    return [
        unit * part for part in ((xx - yy) / 2, (xx + yy - 2 * zz) * ROOT_THIRD / 2, yz, zx, xy)
    ]


def iron_result(
    count: int,
    residual_sd: float,
    radius: float,
    center: "Vector",
    center_error: "Vector",
    stretch: "Vector",
    stretch_error: "Vector",
) -> EllipsoidResult:
    """`radius` is the readings' length once the stretch is applied."""
    matrix = stretch_matrix(stretch)
    gains = eigenvalues(matrix)
    unit = (gains[0] * gains[1] * gains[2]) ** (-1 / 3)
    across, along, yz, zx, xy = stretch_error[:5]
    gain = sqrt(across * across + along * along / 3)
    radius_error = min(max(center_error), radius)
    return EllipsoidResult(
        count=count,
        residual_sd=residual_sd,
        center=tuple(center),
        center_error=tuple(center_error),
        radius=radius * unit,
        radius_error=radius_error,
        axes=tuple([radius / gain for gain in gains]),
        axes_error=(radius_error + gain * radius,) * 3,
        matrix=tuple([times(unit, row) for row in matrix]),
        matrix_error=((gain, xy, zx), (xy, gain, yz), (zx, yz, 2 * ROOT_THIRD * along)),
    )


def clear_share(evidence: float) -> float:
    """How much of a correction to apply, given its χ². A sensor that is good must stay so."""
    return max(1 - (_CHANCE / (evidence or 1)) ** 3, 0)


def fits_field(radius: float, field: "float | None") -> bool:
    """Whether it is within a factor of two of the strength that the user expects."""
    return not field or field / 2 < radius < field * 2
