"""Whether a sensor's offset changed within a log, and where.

The log is split in two at each of many rows, and the parts are fitted with one shape but a
centre each. That is a linear regression of |p|² on the other terms, so every split is cheap.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from calib.base import FitError
from calib.host.kinds import Array
from calib.host.screening.rows import Screen

_MOST_ROWS, _FEWEST_ROWS = 2000, 20  # In all, and in a part.
_SPLITS, _LEAPS = 32, 4  # Tried at even places, and at the longest steps.
_RUN_SHARE = 0.3  # Outliers that are this share of an end of the log may be a change.
_FURTHEST = 1000  # Spreads. A spike is held here, so that its powers cannot overflow.
_TRIMMED = 4  # Times the median residual: rows further off are left out of the next round.
# A change is this many radii and standard errors, leaves the radius the same to this share, and
# cuts the residuals to this share of what one centre leaves. Tuned on the recorded tumbles.
_LEAST_SHIFT, _CLEAR_SHIFT, _SAME_RADIUS, _SCATTER_LEFT = 0.03, 6, 0.08, 0.72
# One centre must leave a scatter of this share of the shift. A small patch can fit a far
# centre by chance.
_SCATTER_PER_SHIFT = 0.12
# So can a slab. Each part must be this many radii thick, and this many times its residuals.
_THINNEST, _THICKNESS = 0.06, 2.5


@dataclass(frozen=True)
class Change:
    """Near the row `at`, the centre moves by `shift` radii. A scatter of `left` radii remains."""

    at: int
    shift: float
    left: float


def _shape_terms(points: Array) -> Array:
    axes = range(points.shape[1])
    squares = [points[:, axis] ** 2 - points[:, 0] ** 2 for axis in axes[1:]]
    products = [points[:, i] * points[:, j] for i, j in combinations(axes, 2)]
    return np.column_stack(squares + products)


def _form(coefficients: Array, dimensions: int) -> Array:
    """The surface's quadratic form, from the coefficients of `_shape_terms`."""
    squares, products = coefficients[: dimensions - 1], coefficients[dimensions - 1 :]
    form = np.diag(1 - np.append(-squares.sum(), squares))
    for (i, j), value in zip(combinations(range(dimensions), 2), products, strict=True):
        form[i, j] = form[j, i] = -value / 2
    return form


def _regress(terms: Array, squares: Array, used: Array) -> tuple[Array, Array, Array]:
    """The coefficients, their covariance for a residual of one, and every row's residual."""
    kept = used
    for _ in range(2):
        inverse = np.linalg.pinv(terms[kept].T @ terms[kept], hermitian=True)
        coefficients = inverse @ (squares[kept] @ terms[kept])
        residuals = squares - terms @ coefficients
        sizes = np.abs(residuals)
        before, kept = kept, used & (sizes <= _TRIMMED * np.median(sizes[used]))
        if np.array_equal(before, kept):
            break
    return coefficients, inverse, residuals


def _usual(residuals: Array) -> float:
    """Their RMS, with the few wildest held back."""
    limit = np.quantile(np.abs(residuals), 0.9)
    return float(np.sqrt(np.mean(np.minimum(residuals**2, limit**2))))


class _Log:
    """Rows in units of their spread. `is_near` marks those that are no outliers of one surface."""

    def __init__(self, rows: Array, is_near: Array) -> None:
        points = rows - np.median(rows[is_near], axis=0)
        spread = np.median(np.abs(points[is_near]).max(axis=1)) or np.abs(points).max()
        self.points = np.clip(points / spread, -_FURTHEST, _FURTHEST)
        self.is_near, self.squares = is_near, np.sum(self.points**2, axis=1)
        self.own = np.column_stack([np.ones(len(rows)), 2 * self.points])
        self.shared = _shape_terms(self.points)
        self.single = _regress(np.hstack([self.own, self.shared]), self.squares, is_near)[2]

    def change_at(self, at: int) -> Change | None:
        is_later, size = np.arange(len(self.points)) >= at, self.own.shape[1]
        parts, used = (~is_later, is_later), self.is_near.copy()
        for part in parts:
            used[part] |= np.mean(~self.is_near[part]) > _RUN_SHARE
        terms = np.hstack([self.own * part[:, None] for part in parts] + [self.shared])
        coefficients, inverse, residuals = _regress(terms, self.squares, used)
        own = coefficients[: 2 * size].reshape(2, size)
        centers = own[:, 1:] @ np.linalg.pinv(_form(coefficients[2 * size :], size - 1))
        radii = np.sqrt(np.abs(own[:, 0] + np.sum(own[:, 1:] * centers, axis=1)))
        shift, radius = centers[1] - centers[0], float(radii.mean())
        distance = float(np.linalg.norm(shift))
        if not (distance > _LEAST_SHIFT * radius and np.ptp(radii) < _SAME_RADIUS * radius):
            return None
        scatters = [_usual(residuals[part & used]) for part in parts]
        singles = [_usual(self.single[part & used]) for part in parts]
        contrast = np.zeros(len(coefficients))
        contrast[1:size], contrast[size + 1 : 2 * size] = -shift / distance, shift / distance
        # As in a fit's own errors, no more rows count than the path is long.
        step = np.median(np.linalg.norm(np.diff(self.points, axis=0), axis=1))
        error = max(scatters) * np.sqrt(abs(contrast @ inverse @ contrast) / np.clip(step, 1e-3, 1))
        thinnest = min(np.linalg.eigvalsh(np.cov(self.points[part & used].T))[0] for part in parts)
        least = max(_THINNEST * radius, _THICKNESS * max(scatters) / (2 * radius))
        is_solid = thinnest > least**2
        is_better = is_solid and max(scatters) < _SCATTER_LEFT * max(singles)
        is_felt = max(singles) / (2 * radius) > _SCATTER_PER_SHIFT * min(distance, radius)
        if not (is_better and is_felt and distance > _CLEAR_SHIFT * error):
            return None
        left = np.mean(np.minimum(np.abs(residuals), _TRIMMED * max(singles))) / (2 * radius**2)
        return Change(at, distance / radius, float(left))


def check_one_offset(screen: Screen) -> None:
    """Raise `FitError` if there is a clear change, naming the likeliest row."""
    step = -(-len(screen.sample) // _MOST_ROWS) or 1
    rows, is_near = screen.sample[::step], screen.is_used[::step]
    if np.count_nonzero(is_near) < 3 * _FEWEST_ROWS or not np.ptp(rows[is_near], axis=0).all():
        return
    log, low, high = _Log(rows, is_near), _FEWEST_ROWS, len(rows) - _FEWEST_ROWS
    steps = np.linalg.norm(np.diff(rows[low - 1 : high], axis=0), axis=1)
    best, leaps = None, np.argsort(steps)[-_LEAPS:] + low
    for _ in range(2):  # All over, and then around the best.
        splits = np.union1d(np.linspace(low, high, _SPLITS).astype(int), leaps).tolist()
        found = list(filter(None, map(log.change_at, splits)))
        if not found:
            break
        best, reach = min(found, key=lambda change: change.left), (high - low) // _SPLITS + 1
        low, high = max(best.at - reach, low), min(best.at + reach, high)
    if best:
        raise FitError(
            "misfit",
            f"The offset changed near data row {screen.places[best.at * step] + 1}, by about "
            f"{best.shift:.0%} of the radius. Fit the rows after that alone, or follow the change "
            "with the model mag, or with `half_life`.",
        )
