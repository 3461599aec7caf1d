"""An accelerometer's offset, gains and temperature terms, from poses at rest.

Every pose lies at 1 g once corrected. That is linear in the columns of `row`,
and still means are precise enough for plain least squares to be unbiased.
"""

from math import sqrt

from calib.fits import Result
from calib.numerics import INFINITY
from calib.numerics.factor import Factor
from calib.numerics.linear import combine, compose, dot, eigen

COLUMNS = 14
DEGREES = 10  # The temperature columns' unit.
_BASE, _WARM, _CROSS = [0, 1, 2, 3, 4, 5], [6, 7, 8, 9], [10, 11, 12]
_LOOSEST = 12  # Times a pose's own variance: the most that the fit may have in any direction.


class AccelResult(Result):
    """The correction is `matrix · (raw - center - temperature_slope * (T - reference))`.

    It makes a reading at rest `radius` long. `temperatures` is (low, reference, high),
    and T is held between low and high. `count` is the number of poses.
    """

    center: "tuple[float, ...]"
    center_error: "tuple[float, ...]"
    radius: float
    matrix: "tuple[tuple[float, ...], ...]"
    temperature_slope: "tuple[float, ...]"
    temperatures: "tuple[float, ...]"

    def correct(
        self, x: float, y: float, z: float, temperature: "float | None" = None
    ) -> "tuple[float, ...]":
        low, reference, high = self.temperatures
        warmth = 0.0
        if temperature is not None and abs(temperature) < INFINITY:
            warmth = min(max(temperature, low), high) - reference
        offset = combine((1, -1, -warmth), ((x, y, z), self.center, self.temperature_slope))
        return tuple(combine(offset, self.matrix))


def row(pose: "list[float]") -> "list[float]":
    """The columns for x, y, z in g and a temperature in `DEGREES`, then the response."""
    x, y, z, t = pose[:4]
    xx, yy, zz = x * x, y * y, z * z
    return [
        1.0,
        x,
        y,
        z,
        xx - zz,
        yy - zz,
        t,
        t * x,
        t * y,
        t * z,
        x * y,
        x * z,
        y * z,
        -xx - yy - zz,
    ]


class Model:
    """The fit of some of the columns to `count` poses, over the range `temperatures`.

    `sound` is whether the poses determine it, and it puts them about 1 g from its centre.
    `variance` is that of the equation, for a pose of weight one.
    """

    def __init__(
        self, whole: Factor, columns: "list[int]", count: int, temperatures: "list[float]"
    ) -> None:
        self.columns, self.factor = columns, Factor(len(columns) + 1)
        self.factor.absorb(whole, columns + [COLUMNS - 1])
        self.count, self.spare = count, count - len(columns)
        self.squares = self.factor.pivot(len(columns))
        self.variance = self.squares / self.spare if self.spare > 0 else INFINITY
        self.mean_weight = whole.pivot(0) / max(count, 1)
        self.temperatures = temperatures if _WARM[0] in columns else [0.0, 0.0]
        self.sound = self.tilted = False
        if not all(self.factor.determined(column) for column in range(len(columns))):
            return
        weights = self.weights = [0.0] * (COLUMNS - 1) + [-1.0]
        for column, value in zip(columns, self.factor.coefficients()):
            weights[column] = value
        a, b = weights[4:6]
        xy, xz, yz = (value / 2 for value in weights[10:13])
        self.values, self.vectors = eigen([[1 + a, xy, xz], [xy, 1 + b, yz], [xz, yz, 1 - a - b]])
        if self.values[0] > 0.5:
            inverse = compose([-0.5 / value for value in self.values], self.vectors)
            self.warmth = sum(self.temperatures) / 2
            self.slope = combine(weights[7:10], inverse)
            self.center = combine((1, self.warmth), (combine(weights[1:4], inverse), self.slope))
            self.level = -dot(weights, row(self.center + [self.warmth]))
            worst = self._worst_leverage()
            # Weaker poses will do where plenty to spare show the fit good to 1 mg all the same.
            precise = self.spare >= 5 and worst * self.variance < 0.002**2
            firm = worst * self.mean_weight < _LOOSEST * (20 if precise else 1)
            # Gravity is only roughly known, but not this roughly.
            self.sound = firm and 0.4 < self.level < 2.5

    def leverage(self, full: "list[float]") -> float:
        return self.factor.leverage([full[column] for column in self.columns])

    def _row_at(self, way: "list[float]", sign: int, warmth: float) -> "list[float]":
        return row(combine((1, sign), (self.center, way)) + [warmth])

    def _worst_leverage(self) -> float:
        ways = [[1.0, 0, 0], [0, 1.0, 0], [0, 0, 1.0]]
        if _CROSS[0] in self.columns:
            ways += [
                combine((0.7, turn), (ways[i], ways[i - 1]))
                for i in range(3)
                for turn in (0.7, -0.7)
            ]
        return max(
            self.leverage(self._row_at(way, sign, warmth))
            for way in ways
            for sign in (1, -1)
            for warmth in set(self.temperatures)
        )

    def residual(self) -> float:
        """A typical pose's distance from the surface, in g."""
        return sqrt(self.variance / self.mean_weight / self.level) / 2

    def result(self, origin: "list[float]", gravity: float, count: int) -> AccelResult:
        """In the readings' unit, given the `origin` that poses were measured from."""
        errors = []
        for way in ([1.0, 0, 0], [0, 1.0, 0], [0, 0, 1.0]):
            across = combine((1, -1), [self._row_at(way, sign, self.warmth) for sign in (1, -1)])
            errors.append(sqrt(self.variance * self.leverage(across)) / 4 * gravity)
        # The slope is followed a quarter of the range past each end.
        reach = 0.75 * (self.temperatures[1] - self.temperatures[0])
        gains = [value / self.level for value in self.values]
        return AccelResult(
            model="accelerometer",
            count=count,
            center=tuple(combine((1, gravity), (origin[:3], self.center))),
            center_error=tuple(errors),
            radius=float(gravity),
            matrix=tuple(map(tuple, compose(gains, self.vectors, 0.5))),
            temperature_slope=tuple(drift * gravity / DEGREES for drift in self.slope),
            temperatures=tuple(
                origin[3] + (self.warmth + side * reach) * DEGREES for side in (-1, 0, 1)
            ),
            residual_sd=self.residual() * gravity,
        )


def best_model(whole: Factor, count: int, temperatures: "list[float]") -> "Model | None":
    """Offsets and gains, and each further group of terms that the poses determine and call for."""
    base = Model(whole, _BASE, count, temperatures)
    if not base.sound:
        return None
    groups = [_WARM] * (temperatures[1] - temperatures[0] > 0.2) + [_CROSS]
    model = base
    for group in groups[:]:
        richer = Model(whole, model.columns + group, count, temperatures)
        if richer.spare >= 2 and richer.sound:
            model = richer
        else:
            groups.remove(group)
    # Terms that explain no more than chance would only add their own noise.
    for group in groups:
        simpler = Model(whole, [c for c in model.columns if c not in group], count, temperatures)
        if simpler.sound and simpler.squares - model.squares < 4 * len(group) * model.variance:
            model = simpler
    model.tilted = _CROSS in groups
    return model
