"""The surface p'Ap + b'p + c = 0 that best fits a cloud, corrected for noise.

This is adjusted least squares (Kukush, Markovsky and Van Huffel): take the noise
out of the moments, at the smallest variance that lets a surface fit exactly. For
circles it is Al-Sharadqah and Chernov's Hyper fit. Every shape is the same
problem with a different list of free terms.
"""

from math import sqrt

from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import backward, cholesky, combine, dot, forward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.cloud import Cloud


class Quadric:
    """A "round", "aligned" or "general" surface, in the cloud's frame.

    `terms` are polynomials, as pairs of a monomial's key and its coefficient; the last
    has the weight one. `weights` is empty if the samples leave one of them open.
    `noise` is the residual variance along the surface's normal, and `misses` the mean
    square of the equation's own residual. `textbook` leaves the noise in.
    """

    def __init__(self, cloud: "Cloud", kind: str, textbook: bool = False) -> None:
        self.cloud, axes = cloud, cloud.axes
        self.model = ["ellipse", "ellipsoid", "circle", "sphere"][
            len(axes) - 2 + 2 * (kind == "round")
        ]
        # The fixed term is |p|² and the free squares have no trace, which no rotation changes.
        # The textbook regression for an aligned surface fixes x² instead.
        alone = textbook and kind == "aligned"
        terms, fixed = [[(0, 1)]], []
        for i in axes:
            terms.append([(i, 1)])
            fixed.append((2 * i, 1))
        for i in axes[1:]:
            if kind != "round":
                terms.append([(2 * i, 1), (2, -1)][: 2 - alone])
            for j in axes:
                if j < i and kind == "general":
                    terms.append([(i + j, 1)])
        self.terms = terms + [fixed[:1] if alone else fixed]

        # Noise of variance s comes out of the moments as exp(-s/2 * Laplacian): a series in s.
        moments = cloud.moments
        self.series: list[list[list[float]]] = []
        for order in (1, 2, 3):
            table: list[list[float]] = []
            smoothed = {}
            for left in self.terms:
                row = []
                for right in self.terms[: len(table) + 1]:
                    row.append(cloud.mean_product(left, right, moments))
                table.append(row)
            self.series.append(table)
            for key in moments if order < 3 else ():
                smoothed[key] = 0.0
                for axis in axes:
                    power = key // axis % 5
                    if power > 1:
                        smoothed[key] -= (
                            moments[key - 2 * axis] * (power * (power - 1) // 2) / order
                        )
            moments = smoothed
        self.weights: list[float] = []
        self.noise = self.misses = 0.0
        self.textbook = textbook
        self.factor = factor = self.factor_at(0.0)
        if not factor:
            return

        # Newton's method on the last pivot, which falls through zero as the noise rises.
        noise, low, high = 0.0, 0.0, INFINITY
        for _ in range(40):
            step = -INFINITY
            if factor:
                self.weights = combine((-1,), (backward(factor[:-1], factor[-1]),)) + [1.0]
                slope = -self.mean_square(1) - 2 * noise * self.mean_square(2)
                step = factor[-1][-1] / slope if slope > 0 else 0.0
                self.factor, self.noise = factor, max(step, 0.0) if textbook else noise
            low, high = (noise, high) if step > 0 else (low, noise)
            if textbook or min(abs(step), high - low) <= EPSILON + 1000 * EPSILON * noise:
                break
            noise = noise + step if low < noise + step < high else (low + high) / 2
            factor = self.factor_at(noise)
        self.misses = max(self.mean_square(0), 0.0)

    def factor_at(self, noise: float) -> "list[list[float]]":
        """The moments' factor without that noise; empty if a free term has no signal left."""
        matrix = []
        for rows in zip(*self.series):
            matrix.append(combine((1, noise, noise * noise), rows))
        factor = cholesky(matrix)
        return factor if len(factor) == len(matrix) else []

    def mean_square(self, order: int) -> float:
        total = 0.0
        for weight, row in zip(self.weights, self.series[order]):
            total += weight * (2 * dot(row, self.weights) - row[-1] * weight)
        return total

    def parts(self, weights: "list[float]") -> "tuple[list[list[float]], list[float], float]":
        """A, b and c of the polynomial with these weights of the terms."""
        total = [0.0] * 51
        for weight, term in zip(weights, self.terms):
            for key, value in term:
                total[key] += weight * value
        form: list[list[float]] = []
        for i in self.cloud.axes:
            form.append([])
            for j in self.cloud.axes:
                form[-1].append(total[i + j] / (1 + (i != j)))
        return form, weights[1 : len(form) + 1], total[0]

    def wobbles(self) -> "list[list[float]]":
        """Independent changes of the weights, each one standard error for a residual of one.

        This is the sandwich: noisy moments between two inverses of the corrected ones. Fitting
        the noise level absorbs about half of the noise's part in the middle.
        """
        factor, found = self.factor[:-1], []
        middle = self.factor if self.textbook else self.factor_at(self.noise / 2) or self.factor
        for j in range(len(factor)):
            column = [0.0] * j
            for row in middle[j:-1]:
                column.append(row[j])
            found.append(backward(factor, forward(factor, column)))
        return found

    def emphasis(self, way: "list[float]") -> float:
        """How much noisier than average the equation is at the samples that lie far along `way`.

        On a long ellipse the same noise disturbs the equation most on the flat sides.
        """
        cloud = self.cloud
        form, linear, _ = self.parts(self.weights)
        slope = [(0, dot(linear, linear) / 4)]  # The polynomial |Ap + b/2|².
        along = []
        for i, row, a in zip(cloud.axes, form, way):
            slope.append((i, dot(row, linear)))
            for j, other, b in zip(cloud.axes, form, way):
                if j <= i:
                    slope.append((i + j, dot(row, other) * (1 + (j < i))))
                    if a and b:
                        along.append((i + j, a * b * (1 + (j < i))))
        one, mean, moments = self.terms[0], cloud.mean_product, cloud.moments
        apart = mean(slope, one, moments) * mean(along, one, moments)
        return sqrt(abs(mean(slope, along, moments) / (apart or 1)))
