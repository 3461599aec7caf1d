"""An accelerometer's offset, gains and temperature terms, from poses at rest.

Every pose lies at 1 g once corrected. That is linear in the columns of `row`,
and still means are precise enough for plain least squares to be unbiased.
"""

from math import sqrt

from calib.numerics import INFINITY, const
from calib.numerics.linear import as_tuples, combine, compose, difference, dot, eigen, identity
from calib.results.inertial import AccelResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.numerics.factor import Factor
    from calib.numerics.slices import Slices

# The columns of `row`, in three groups.
_CONSTANT = const(0)
_OFFSETS, _GAINS = [1, 2, 3], [4, 5]
_BASE = [_CONSTANT] + _OFFSETS + _GAINS
_OFFSETS_PER_DEGREE = [7, 8, 9]
_THERMAL = [6] + _OFFSETS_PER_DEGREE
_CROSS = [10, 11, 12]
COLUMNS = 14  # With the response.

TEMPERATURE_UNIT = 10  # °C. It keeps the thermal columns near one, like the others.
LEAST_TEMPERATURE_SPAN = 0.2  # In that unit. Poses closer than this are at one temperature.
_FOLLOWED = 0.75  # Of the span seen: how far from its middle the slope is followed.

_LEAST_SQUARED_GAIN = 0.5  # Of the mean: no working sensor has an axis this weak.
_LEAST_LEVEL, _MOST_LEVEL = 0.4, 2.5  # In g²: gravity is only roughly known, but not this roughly.
_LOOSEST = 12  # Times a pose's own variance: the most that the fit may have in any direction.
# Poses this many times weaker will do, where this many to spare show the equation's error to be
# under this. The equation's error is twice the distance's, so that is 1 mg.
_PRECISE_ALLOWANCE, _PRECISE_SPARE, _PRECISE_ERROR = 20, 5, 0.002
_DIAGONAL = 0.7  # Each part of a unit vector halfway between two axes.
_LEAST_SPARE = 2  # Poses that must remain to check a further group of terms.
_SIGNIFICANT = 4  # Variances that each term of a group must explain, on average.
_DIRECTIONS_IN_SLICE = 2


def row(point: "Sequence[float]", t: float) -> "list[float]":
    """The columns for x, y, z in g and a temperature in `TEMPERATURE_UNIT`, then the response."""
    x, y, z = point
    xx, yy, zz = x * x, y * y, z * z
    base = [1.0, x, y, z, xx - zz, yy - zz]
    return base + [t, t * x, t * y, t * z] + [x * y, x * z, y * z] + [-xx - yy - zz]


class GravityModel:
    """The fit of some of the columns to `count` poses, from the `coldest` to the `warmest`.

    `judge` finds whether it is `sound`: whether the poses determine it, and it puts them about
    1 g from its centre. `variance` is that of the equation, for a pose of weight one.
    """

    def __init__(
        self, whole: "Factor", columns: "list[int]", count: int, coldest: float, warmest: float
    ) -> None:
        self.columns, self.factor = columns, whole.subset(columns)
        self.spare = count - len(columns)
        self.squares = self.factor.residual_squares()
        self.variance = self.squares / self.spare if self.spare > 0 else INFINITY
        self._mean_weight = whole.pivot(_CONSTANT) / max(count, 1)
        self._coldest, self._warmest = (coldest, warmest) if self._has(_THERMAL) else (0.0, 0.0)
        self._middle = (self._coldest + self._warmest) / 2
        self.determines_cross_terms = False
        self.sound = False

    def judge(self) -> "Slices[GravityModel]":
        yield
        determined = all(map(self.factor.determined, range(len(self.columns))))
        if determined and self._find_surface():
            self.sound = yield from self._is_firm()
        yield
        return self

    def _has(self, group: "list[int]") -> bool:
        return group[0] in self.columns

    def _find_surface(self) -> bool:
        """Set the centre, its slope with temperature and the gains. False if they are absurd."""
        coefficients = self._coefficients = [0.0] * (COLUMNS - 1) + [-1.0]
        for column, value in zip(self.columns, self.factor.coefficients()):
            coefficients[column] = value
        xx, yy = (coefficients[column] for column in _GAINS)
        xy, xz, yz = (coefficients[column] / 2 for column in _CROSS)
        form = [[1 + xx, xy, xz], [xy, 1 + yy, yz], [xz, yz, 1 - xx - yy]]
        self._eigenvalues, self._eigenvectors = eigen(form)
        if not self._eigenvalues[0] > _LEAST_SQUARED_GAIN:
            return False
        to_center = compose([-0.5 / value for value in self._eigenvalues], self._eigenvectors)
        self._slope = combine([coefficients[column] for column in _OFFSETS_PER_DEGREE], to_center)
        at_zero = combine([coefficients[column] for column in _OFFSETS], to_center)
        self._center = combine((1, self._middle), (at_zero, self._slope))
        self._level = -self.equation_residual(row(self._center, self._middle))
        return _LEAST_LEVEL < self._level < _MOST_LEVEL

    def _is_firm(self) -> "Slices[bool]":
        """Whether the fit is about as sure as a pose, in every direction and at each end."""
        directions = identity(3)
        if self._has(_CROSS):
            directions += [
                combine((_DIAGONAL, sign * _DIAGONAL), (directions[i], directions[(i + 1) % 3]))
                for i in range(3)
                for sign in (1, -1)
            ]
        worst = 0.0
        for index, direction in enumerate(directions):
            if index % _DIRECTIONS_IN_SLICE == 0:
                yield
            for temperature in {self._coldest, self._warmest}:
                for sign in (1, -1):
                    worst = max(worst, self.leverage(self._row_at(direction, sign, temperature)))
        precise = self.spare >= _PRECISE_SPARE and worst * self.variance < _PRECISE_ERROR**2
        return worst * self._mean_weight < _LOOSEST * (_PRECISE_ALLOWANCE if precise else 1)

    def _row_at(self, direction: "list[float]", sign: int, temperature: float) -> "list[float]":
        return row(combine((1, sign), (self._center, direction)), temperature)

    def leverage(self, full_row: "list[float]") -> float:
        return self.factor.leverage([full_row[column] for column in self.columns])

    def equation_residual(self, full_row: "list[float]") -> float:
        """About twice the pose's distance from the surface, in g."""
        return dot(self._coefficients, full_row)

    def residual_sd(self) -> float:
        """A typical pose's distance from the surface, in g."""
        return sqrt(self.variance / self._mean_weight / self._level) / 2

    def result(
        self, origin: "list[float]", origin_temperature: float, gravity: float, count: int
    ) -> AccelResult:
        """In the readings' unit, given the origin that the poses were measured from."""
        errors = []
        for axis in identity(3):
            up, down = (self._row_at(axis, sign, self._middle) for sign in (1, -1))
            errors.append(sqrt(self.variance * self.leverage(difference(up, down))) / 4 * gravity)
        followed = _FOLLOWED * (self._warmest - self._coldest)
        squared_gains = [value / self._level for value in self._eigenvalues]
        return AccelResult(
            count=count,
            residual_sd=self.residual_sd() * gravity,
            center=tuple(combine((1, gravity), (origin, self._center))),
            center_error=tuple(errors),
            radius=float(gravity),
            matrix=as_tuples(compose(squared_gains, self._eigenvectors, 0.5)),
            temperature_slope=tuple(value * gravity / TEMPERATURE_UNIT for value in self._slope),
            temperatures=tuple(
                origin_temperature + (self._middle + side * followed) * TEMPERATURE_UNIT
                for side in (-1, 0, 1)
            ),
        )


def best_model(
    whole: "Factor", count: int, coldest: float, warmest: float
) -> "Slices[GravityModel | None]":
    """Offsets and gains, and each further group of terms that the poses determine and call for."""

    def fitted(columns: "list[int]") -> "Slices[GravityModel]":
        return GravityModel(whole, columns, count, coldest, warmest).judge()

    model, groups = (yield from fitted(_BASE)), []
    if not model.sound:
        return None
    for group in [_THERMAL, _CROSS] if warmest - coldest > LEAST_TEMPERATURE_SPAN else [_CROSS]:
        richer = yield from fitted(model.columns + group)
        if richer.spare >= _LEAST_SPARE and richer.sound:
            model = richer
            groups.append(group)
    # Terms that explain no more than chance would only add their own noise.
    for group in groups:
        simpler = yield from fitted([column for column in model.columns if column not in group])
        explained = simpler.squares - model.squares
        if simpler.sound and explained < _SIGNIFICANT * len(group) * model.variance:
            model = simpler
    model.determines_cross_terms = _CROSS in groups
    return model
