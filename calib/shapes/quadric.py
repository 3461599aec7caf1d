"""The surface p'Ap + b'p + c = 0 that best fits a cloud, corrected for noise.

This is adjusted least squares (Kukush, Markovsky and Van Huffel): take the noise
out of the moments, at the smallest variance that lets a surface fit exactly. For
circles it is Al-Sharadqah and Chernov's Hyper fit. Every shape is the same
problem with a different list of free terms.
"""

from calib.base import EPSILON, INFINITY, const
from calib.numerics import LEAST_PIVOT, backward, cholesky, dot, forward
from calib.shapes.cloud import scaled
from calib.shapes.monomials import ONE, power

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Literal

    from calib.numerics import Matrix
    from calib.shapes.cloud import Cloud, Polynomial

    # A row and a column. Without noise of variance s, that entry gains first * s + second * s².
    NoisyEntry = tuple[int, int, float, float]

    # One radius; axes along x, y and z; or axes in any direction.
    Form = Literal["round", "aligned", "general"]

# It takes about five; the rest are for bisection, if it falls back on it.
_MOST_NEWTON_STEPS = const(40)
_NOISE_TOLERANCE = 1000 * EPSILON  # Of the noise variance.


def parameter_count(dimensions: int, form: "Form") -> int:
    """The centre's coordinates, and the free entries of the matrix."""
    if form == "general":
        return dimensions + dimensions * (dimensions + 1) // 2
    return dimensions + (1 if form == "round" else dimensions)


def _terms(axes: "tuple[int, ...]", form: "Form", textbook: bool) -> "list[Polynomial]":
    """1, then each axis, then the quadratic terms. The last has the coefficient one.

    That term is |p|², and the free squares have no trace, which no rotation changes.
    The textbook regression for an aligned surface fixes x² instead.
    """
    x_squared = 2 * axes[0]
    fixes_x_squared = textbook and form == "aligned"
    terms: list[Polynomial] = [((key, 1),) for key in (ONE,) + axes]
    for axis in axes[1:] if form != "round" else ():
        terms.append(((2 * axis, 1),) if fixes_x_squared else ((2 * axis, 1), (x_squared, -1)))
        if form == "general":
            terms += [((axis + other, 1),) for other in axes if other < axis]
    terms.append([(x_squared, 1)] if fixes_x_squared else [(2 * axis, 1) for axis in axes])
    return terms


def _next_noise_term(
    moments: "dict[int, float]", axes: "tuple[int, ...]", order: int
) -> "dict[int, float]":
    """Noise of variance s comes out of the moments as exp(-s/2 * Laplacian): a series in s.

    A monomial that is left out has no such term.
    """
    following: dict[int, float] = {}
    for key in _up_to_squares(axes):
        if key in moments:
            for axis in axes:
                exponent, raised = power(key, axis) + 2, key + 2 * axis
                part = moments[key] * (exponent * (exponent - 1) // 2) / order
                following[raised] = following.get(raised, 0.0) - part
    return following


def _up_to_squares(axes: "tuple[int, ...]") -> "list[int]":
    factors = (ONE,) + axes
    return [i + j for i in factors for j in factors if j <= i]


def _scatter(terms: "list[Polynomial]", cloud: "Cloud") -> "tuple[Matrix, list[NoisyEntry]]":
    """The lower triangle of the terms' mean products, and the entries of it that noise changes."""
    moments = cloud.moments
    per_noise = _next_noise_term(moments, cloud.axes, 1)
    per_squared_noise = _next_noise_term(per_noise, cloud.axes, 2)
    matrix: Matrix = []
    noisy = []
    for left in terms:
        row: list[float] = []
        matrix.append(row)
        for right in terms[: len(matrix)]:
            raw = first = second = 0.0
            for i, a in left:
                for j, b in right:
                    key, sign = i + j, a * b
                    raw += sign * moments[key]
                    if key in per_noise:
                        first += sign * per_noise[key]
                        if key in per_squared_noise:
                            second += sign * per_squared_noise[key]
            if first or second:
                noisy.append((len(matrix) - 1, len(row), first, second))
            row.append(raw)
    return matrix, noisy


class Equation:
    """The polynomial p'Ap + b'p + c, with A `quadratic`, b `linear` and c `constant`."""

    def __init__(self, quadratic: "Matrix", linear: "list[float]", constant: float) -> None:
        self.quadratic, self.linear, self.constant = quadratic, linear, constant


class Quadric:
    """A surface of the given form, in the cloud's frame. `textbook` leaves the noise in.

    The `coefficients` are those of `terms`. They stay empty if the samples leave one open.
    `noise` is the residual variance along the surface's normal, and `algebraic_variance`
    the mean square of the equation's own residual.
    """

    def __init__(self, cloud: "Cloud", form: "Form", textbook: bool = False) -> None:
        self.cloud, self.textbook = cloud, textbook
        self.form: Form = form
        self.terms = _terms(cloud.axes, form, textbook)
        self.parameters = len(self.terms) - 1
        self._raw, self._noisy = _scatter(self.terms, cloud)
        self.coefficients: list[float] = []
        self.noise = self.algebraic_variance = 0.0
        self._factor = self.factor_without(0.0)
        if self._factor:
            if self.textbook:
                self.noise = max(self._newton_step(0.0), 0.0)
            else:
                self._find_noise()
            self.algebraic_variance = max(self._mean_square(), 0.0)

    def _find_noise(self) -> None:
        """Newton's method on the last pivot, which falls through zero as the noise rises."""
        noise, low, high, factor = 0.0, 0.0, INFINITY, self._factor
        for _ in range(_MOST_NEWTON_STEPS):
            step = -INFINITY
            if factor:
                self._factor, self.noise = factor, noise
                step = self._newton_step(noise)
            low, high = (noise, high) if step > 0 else (low, noise)
            if min(abs(step), high - low) <= EPSILON + _NOISE_TOLERANCE * noise:
                break
            noise = noise + step if low < noise + step < high else (low + high) / 2
            factor = self.factor_without(noise)

    def _newton_step(self, noise: float) -> float:
        """Solve the factor for the coefficients, and say how much more noise they call for."""
        free, fixed = self._factor[:-1], self._factor[-1]
        values = self.coefficients = scaled(-1, backward(free, fixed)) + [1.0]
        slope, twice = 0.0, 2 * noise
        for i, j, first, second in self._noisy:
            part = values[i] * values[j] * (first + twice * second if second else first)
            slope -= part if i == j else 2 * part
        return fixed[-1] / slope if slope > 0 else 0.0

    def _mean_square(self) -> float:
        total = 0.0
        for value, row in zip(self.coefficients, self._raw):
            total += value * (2 * dot(row, self.coefficients) - row[-1] * value)
        return total

    def factor_without(self, noise: float) -> "Matrix":
        """The scatter matrix's factor without that noise; empty if a term has no signal left.

        Its last row ends in the pivot, which may be negative, and not in the root of that.
        """
        matrix = self._raw
        if noise:
            matrix = list(map(list, matrix))
            for i, j, first, second in self._noisy:
                matrix[i][j] += noise * (first + noise * second if second else first)
        factor = cholesky(matrix[:-1])
        for row, source in zip(factor, matrix):
            if not row[-1] * row[-1] > LEAST_PIVOT * (1 + source[-1]):
                return []
        last = forward(factor, matrix[-1])
        return factor + [last + [matrix[-1][-1] - dot(last, last)]]

    def equation(self, coefficients: "list[float]") -> Equation:
        axes = self.cloud.axes
        by_key: dict[int, float] = {}
        for coefficient, term in zip(coefficients, self.terms):
            for key, value in term:
                by_key[key] = by_key.get(key, 0.0) + coefficient * value
        return Equation(
            [[by_key.get(i + j, 0.0) / (1 + (i != j)) for j in axes] for i in axes],
            [by_key[axis] for axis in axes],
            by_key[ONE],
        )

    def perturbations(self) -> "Matrix":
        """Independent changes of the coefficients, each one standard error for a residual of one.

        Together they are a square root of the sandwich covariance: noisy moments between two
        inverses of the corrected ones. Fitting the noise level absorbs about half of the noise's
        part in the middle.
        """
        outer = self._factor[:-1]
        middle = (not self.textbook and self.factor_without(self.noise / 2)) or self._factor
        changes = []
        for j in range(self.parameters):
            below = forward(outer, [row[j] for row in middle[j:-1]], j)
            changes.append(backward(outer, [0.0] * j + below))
        return changes
