"""From a fitted quadric to a centre, axes and a correction."""

from math import sqrt

from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import as_tuples, combine, compose, dot, eigen, scaled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.surface.quadric import Equation, Quadric
    from calib.numerics.linear import Matrix

_LEAST_EIGENVALUE = 16 * EPSILON  # Of the largest: a smaller one is rounding, on an open surface.


class Geometry:
    """The surface (p - center)' A (p - center) = level, in the cloud's frame.

    A has the rising `eigenvalues`, their unit `eigenvectors`, and an `inverse`.
    `mean_eigenvalue` is the geometric mean.
    """

    def __init__(
        self, equation: "Equation", eigenvalues: "list[float]", eigenvectors: "Matrix"
    ) -> None:
        self.equation, self.eigenvalues, self.eigenvectors = equation, eigenvalues, eigenvectors
        self.inverse = compose(eigenvalues, eigenvectors, -1)
        self.center = scaled(-0.5, combine(equation.linear, self.inverse))
        self.level = -equation.constant - dot(equation.linear, self.center) / 2
        determinant = 1.0
        for value in eigenvalues:
            determinant *= value
        self.mean_eigenvalue: float = determinant ** (1 / len(eigenvalues))

    def radius(self) -> float:
        """That of the sphere with the same volume."""
        return sqrt(self.level / self.mean_eigenvalue)

    def semi_axes(self) -> "list[float]":
        """Longest first."""
        return [sqrt(self.level / value) for value in self.eigenvalues]

    def correction(self) -> "tuple[tuple[float, ...], ...]":
        """The symmetric matrix of determinant one that makes the surface round."""
        relative = scaled(1 / self.mean_eigenvalue, self.eigenvalues)
        return as_tuples(compose(relative, self.eigenvectors, 0.5))


def geometry_of(quadric: "Quadric") -> "Geometry | None":
    """None if the quadric is not a closed surface."""
    if not quadric.coefficients:
        return None
    equation = quadric.equation()
    eigenvalues, eigenvectors = eigen(equation.quadratic)
    if not eigenvalues[0] > _LEAST_EIGENVALUE * eigenvalues[-1]:
        return None
    geometry = Geometry(equation, eigenvalues, eigenvectors)
    return geometry if 0 < geometry.level < INFINITY else None
