"""Helpers for the tests that run on every runtime, so with no pytest, NumPy or `random`."""

from math import cos, log, pi, sin, sqrt

import calib
from calib.base import EPSILON

SINGLE = EPSILON > 1e-10
TIGHT = 2e-4 if SINGLE else 1e-9
NAN, INFINITY = float("nan"), float("inf")
CENTER = (20.0, -10.0, 30.0)
SOFT = ((1.1, 0.05, -0.02), (0.05, 0.95, 0.03), (-0.02, 0.03, 0.96))


class Random:
    """The same numbers on every runtime."""

    def __init__(self, seed=1):
        self.state = seed * 7919 + 1

    def whole(self, limit):
        self.state = self.state * 48271 % 2147483647
        return (self.state >> 8) % limit

    def uniform(self, low=0.0, high=1.0):
        return low + (high - low) * ((self.whole(1 << 20) + 0.5) / (1 << 20))

    def normal(self, sd=1.0):
        return sd * sqrt(-2 * log(self.uniform())) * cos(2 * pi * self.uniform())

    def direction(self, size=3, degrees=180):
        """A unit vector within `degrees` of the last axis."""
        if size == 2:
            angle = self.uniform(-degrees, degrees) * pi / 180
            return sin(angle), cos(angle)
        z, angle = self.uniform(cos(degrees * pi / 180), 1), self.uniform(0, 2 * pi)
        ring = sqrt(max(1 - z * z, 0))
        return ring * cos(angle), ring * sin(angle), z

    def blur(self, point, sd):
        return [value + self.normal(sd) for value in point]

    def shell(self, count, size=3, degrees=180, noise=0.3, soft=None):
        """Noisy points at 50 from CENTER."""
        return [self.blur(place(self.direction(size, degrees), soft), noise) for _ in range(count)]


def place(direction, soft=None, center=CENTER):
    if soft:
        direction = [sum(a * b for a, b in zip(row, direction)) for row in soft[: len(direction)]]
    return [start + 50 * part for start, part in zip(center, direction)]


def wander(random, count, center=CENTER):
    """A magnetometer's readings through a smooth, wandering turn."""
    way, push = random.direction(), random.direction()
    for _ in range(count):
        push = random.blur([0.9 * part for part in push], 0.35)
        way = [a + 0.2 * b for a, b in zip(way, push)]
        size = sqrt(sum(part * part for part in way))
        way = [part / size for part in way]
        yield random.blur(place(way, SOFT, center), 0.3)


def fed(fit, rows):
    fit.extend(rows)
    return fit


def distance(a, b):
    assert len(a) == len(b), "%r and %r differ in length" % (a, b)
    return sqrt(sum((x - y) * (x - y) for x, y in zip(a, b)))


def near(got, expected, tolerance):
    """Two numbers, or nested sequences of the same lengths, agree to within `tolerance`."""
    if isinstance(got, (list, tuple)):
        assert len(got) == len(expected), "%r and %r differ in length" % (got, expected)
        for a, b in zip(got, expected):
            near(a, b, tolerance)
    else:
        assert abs(got - expected) <= tolerance, "%r is not within %r of %r" % (
            got,
            tolerance,
            expected,
        )


def raised(kind, action, *values, **named):
    try:
        action(*values, **named)
    except kind as problem:
        return problem
    raise AssertionError("%s was not raised" % kind.__name__)


def reason(fit, **options):
    return raised(calib.FitError, fit.solve, **options).reason


def every_fit(**options):
    """Each kind of accumulator, with rows that it can solve."""
    random = Random(3)
    curve = [[x / 10, 1 + x / 5 + x * x / 900 + random.normal(0.1)] for x in range(-40, 80)]
    plane, space = random.shell(120, 2, soft=SOFT), random.shell(120, soft=SOFT)
    return [
        (calib.LineFit(**options), curve),
        (calib.LineFit(through_origin=True, **options), curve),
        (calib.PolynomialFit(3, **options), curve),
        (calib.RegressionFit(2, **options), space),
        (calib.CircleFit(**options), plane),
        (calib.EllipseFit(**options), plane),
        (calib.EllipseFit(axis_aligned=True, **options), plane),
        (calib.SphereFit(**options), space),
        (calib.EllipsoidFit(**options), space),
        (calib.EllipsoidFit(axis_aligned=True, **options), space),
    ]


def answer(fit):
    """The numbers that matter in any fit's result."""
    result = fit.solve()
    if hasattr(result, "center"):
        # The sums resolve the residual's square, relative to the radius's.
        scatter = result.residual_sd**2 / result.radius
        return list(result.center + result.axes + result.center_error) + [scatter]
    result = fit.solve(method="ols")  # Correlation is estimated on the way, so only roughly alike.
    if hasattr(result, "slope"):
        return [result.slope, result.intercept, result.slope_error, result.residual_sd]
    return list(result.coefficients + result.errors) + [result.residual_sd]
