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
_BASE, _WARM, _CROSS = [0, 1, 2, 3, 4, 5], [6, 7, 8, 9], [10, 11, 12]
DEGREES = 10  # The temperature columns' unit.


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

    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "tuple[float, ...]":
        low, reference, high = self.temperatures
        warmth = 0.0
        if temperature is not None and abs(temperature) < INFINITY:
            warmth = min(max(temperature, low), high) - reference
        parts = zip((x, y, z), self.center, self.temperature_slope)
        offset = [value - center - slope * warmth for value, center, slope in parts]
        return tuple([dot(row, offset) for row in self.matrix])


def row(pose: "list[float]") -> "list[float]":
    """The regression's columns for x, y, z in g and a temperature in `DEGREES`, then its response."""
    x, y, z, t = pose[:4]
    xx, yy, zz = x * x, y * y, z * z
    return [1.0, x, y, z, xx - zz, yy - zz, t, t * x, t * y, t * z, x * y, x * z, y * z, -xx - yy - zz]


class Model:
    """The fit of some of the columns, and the surface it describes. `center` is empty if none."""

    def __init__(self, whole: Factor, columns: "list[int]") -> None:
        self.columns, self.factor = columns, Factor(len(columns) + 1)
        self.factor.absorb(whole, columns + [COLUMNS - 1])
        self.center: list[float] = []
        if not all(self.factor.determined(column) for column in range(len(columns))):
            return
        weights = self.weights = [0.0] * (COLUMNS - 1) + [-1.0]
        for column, value in zip(columns, self.factor.coefficients()):
            weights[column] = value
        a, b = weights[4:6]
        xy, xz, yz = (value / 2 for value in weights[10:13])
        self.values, self.vectors = eigen([[1 + a, xy, xz], [xy, 1 + b, yz], [xz, yz, 1 - a - b]])
        if self.values[0] > 0.5:
            self.inverse = compose([-0.5 / value for value in self.values], self.vectors)
            center = combine(weights[1:4], self.inverse)
            self.level = -weights[0] - dot(center, weights[1:4]) / 2
            # Gravity is only roughly known, but not this roughly.
            if 0.4 < self.level < 2.5:
                self.center = center

    def leverage(self, full: "list[float]") -> float:
        return self.factor.leverage([full[column] for column in self.columns])

    def worst_leverage(self, temperatures: "list[float]") -> float:
        """How many times a pose's own variance the fit has, at its worst, over all directions."""
        ways = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.7, 0.7, 0), (0.7, 0, 0.7), (0, 0.7, 0.7)]
        ways += [(0.7, -0.7, 0), (0.7, 0, -0.7), (0, 0.7, -0.7)]
        return max(
            self.leverage(row([c + sign * part for c, part in zip(self.center, way)] + [t]))
            for way in (ways if _CROSS[0] in self.columns else ways[:3])
            for sign in (1, -1)
            for t in (temperatures if _WARM[0] in self.columns else [0.0])
        )

    def center_spread(self, warmth: float) -> "list[float]":
        """The centre's standard error for an equation whose own is one."""
        ends = [
            [row([c + sign * (axis == i) for i, c in enumerate(self.center)] + [warmth]) for sign in (1, -1)]
            for axis in range(3)
        ]
        return [sqrt(self.leverage([a - b for a, b in zip(*pair)])) / 4 for pair in ends]


def best_model(whole: Factor, poses: int, temperatures: "list[float]") -> "Model | None":
    """Offsets and gains, and each further group of terms that the poses determine."""
    model = Model(whole, _BASE)
    if not model.center or model.worst_leverage(temperatures) > 12:
        return None
    for group in (_WARM, _CROSS):
        columns = model.columns + group
        if poses < len(columns) + 2 or (group is _WARM and temperatures[1] - temperatures[0] < 0.2):
            continue
        richer = Model(whole, columns)
        if richer.center and richer.worst_leverage(temperatures) < 12:
            model = richer
    return model
