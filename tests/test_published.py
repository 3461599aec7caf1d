"""Answers that others have published: the worked examples, and NIST's certified values."""

import numpy as np
import pytest
from kit import fed
from numpy.testing import assert_allclose

import calib
from calib import reference
from calib.host.logs import read_log
from studies import trials

REGRESSIONS = [
    "Norris",
    "Pontius",
    "NoInt1",
    "NoInt2",
    "Longley",
    "Filip",
    *(f"Wampler{n}" for n in range(1, 6)),
]


def agree(got, expected):
    assert_allclose(np.hstack(got), expected, rtol=0, atol=5e-9)


def test_worked_lines_and_shapes(worked):
    names = ("line", "three_points", "half_circle", "half_ellipse")
    line, three, circle, ellipse = (read_log(worked / f"{name}.csv").tolist() for name in names)
    for result in (fed(calib.LineFit(), line).solve(), reference.line(line)):
        agree([result.slope, result.intercept], [1.77373737, -2.06666667])
    for result in (fed(calib.LineFit(True), line).solve(), reference.line(line, True)):
        agree([result.slope], [1.67532468])
    result = calib.circle_through(*three)
    agree([result.center, result.radius], [3, 0.5, 2.5])
    for result in (fed(calib.CircleFit(), circle).solve("ols"), reference.circle(circle, "ols")):
        agree([result.center, result.radius], [2.96103989, 4.61632075, 19.97056148])
    for result in (
        fed(calib.EllipseFit(True), ellipse).solve("ols"),
        reference.ellipse(ellipse, "ols", True),
    ):
        agree(
            [result.center, result.axes, result.angle],
            [9.98982003, 14.73988856, 10.10374031, 5.86462743, 0],
        )


def summary(radius):
    return [radius.mean, radius.sd, *(radius.quantile(p) for p in (0.05, 0.5, 0.95))]


def test_the_worked_posterior(worked):
    points = read_log(worked / "short_arc.csv")
    exact = reference.circle_posterior(points, radius=(2, 30), noise=1)
    assert_allclose(summary(exact.radius), [20.72, 6.05, 10.16, 21.32, 29.29], atol=0.1)
    assert_allclose(
        [(part.mean, part.sd) for part in exact.near_center],
        [(0.10, 1.80), (-0.70, 5.97)],
        atol=0.07,
    )
    assert exact.mirror == pytest.approx(0.039, abs=5e-4)
    ours = fed(calib.CircleFit(), points).posterior(radius=(2, 30), noise=1)
    assert ours.radius.mean == pytest.approx(exact.radius.mean, abs=0.3)
    # From the sums alone it is typically a tenth of the posterior's width away.
    assert_allclose(summary(ours.radius), summary(exact.radius), atol=exact.radius.sd / 5)
    assert ours.mirror == pytest.approx(exact.mirror, abs=0.005)


def test_the_exact_posterior_matches_a_plain_fine_grid(worked):
    """The table is about 0.05 high in the radius; summing over a grid of 0.1 says who is right."""
    points = read_log(worked / "short_arc.csv")
    x, y = np.meshgrid(np.arange(-20, 30, 0.1), np.arange(-15, 55, 0.1))
    distances = np.abs((x + 1j * y).reshape(-1, 1) - points @ [1, 1j])
    weights, means = np.exp(-25 * distances.var(axis=1)), distances.mean(axis=1)
    likely, radii = weights > 1e-9 * weights.max(), np.arange(2.025, 30, 0.05)
    density = [weights[likely] @ np.exp(-25 * (means[likely] - radius) ** 2) for radius in radii]
    exact = reference.circle_posterior(points, (2, 30), 1)
    assert exact.radius.mean == pytest.approx(np.average(radii, weights=density), abs=0.002)


def digits(got, certified):
    return -np.log10(max(np.max(np.abs(np.divide(got, certified) - 1)), 1e-15))


@pytest.mark.parametrize("name", REGRESSIONS)
def test_nist_regression(logs, name):
    facts = trials.expected()[f"nist/{name}.dat"]
    rows = np.roll(trials.recorded(f"nist/{name}.dat"), -1, axis=1)
    certified, powers = facts["certified"], facts.get("powers")
    fits = [calib.RegressionFit(6)] if name == "Longley" else [calib.PolynomialFit(powers[-1])]
    fits = {"Norris": [*fits, calib.LineFit()], "NoInt": [calib.LineFit(True)]}.get(
        name.rstrip("12"), fits
    )
    design = (
        np.column_stack([np.ones(len(rows)), rows[:, :-1]])
        if name == "Longley"
        else rows[:, :1] ** powers
    )
    norms = np.linalg.norm(design, axis=0)
    batch = np.linalg.lstsq(design / norms, rows[:, -1], rcond=None)[0] / norms
    for fit in fits:
        result = fed(fit, rows.tolist()).solve(method="ols")
        if result.model == "line":
            values = [result.intercept, result.slope][-len(batch) :]
            errors = [result.intercept_error, result.slope_error][-len(batch) :]
        else:
            values, errors = result.coefficients, result.errors
        assert (
            digits(values, certified["coefficients"])
            > digits(batch, certified["coefficients"]) - 1.5
        )
        assert_allclose(
            errors,
            certified["coefficient_sd"],
            rtol=1e-11,
            atol=0 if certified["residual_sd"] else 1e-9,
        )
        assert result.residual_sd == pytest.approx(
            certified["residual_sd"], rel=1e-11, abs=1e-9 * (not certified["residual_sd"])
        )
        assert result.r_squared == pytest.approx(certified["r_squared"], abs=1e-11)


@pytest.mark.parametrize("number", range(1, 31))
def test_nist_circle(logs, number):
    name = f"nist/circle2d/cir2d{number}.ds"
    rows, certified = trials.recorded(name), trials.expected()[name]["certified"]
    streamed, geometric = (
        fed(calib.CircleFit(), rows.tolist()).solve(),
        reference.circle(rows, "geometric"),
    )
    for result, share in ((streamed, 1e-3), (geometric, 1e-8)):
        expected = [*certified["centre"], certified["radius"]]
        assert_allclose(
            [*result.center, result.radius], expected, rtol=0, atol=share * certified["radius"]
        )
