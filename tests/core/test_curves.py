"""Lines, polynomials and regressions against known truth."""

from kit import INFINITY, SINGLE, TIGHT, Random, fed, near, raised, reason

import calib

TIME = 1_700_000_000


def test_exact_data_give_exact_coefficients():
    line = fed(calib.LineFit(), [(x, 2 * x + 1) for x in range(300)]).solve()
    near((line.slope, line.intercept, line.residual_sd, line.r_squared), (2, 1, 0, 1), TIGHT)
    curve = fed(calib.PolynomialFit(2), [(x, 3 - x + x * x / 2) for x in range(-5, 9)]).solve()
    near(curve.coefficients + (curve.predict(4),), (3, -1, 0.5, 7), TIGHT)
    rows = [((a, b), 1 + 2 * a - 3 * b) for a in range(4) for b in range(5)]
    plane = fed(calib.RegressionFit(2), rows).solve()
    near(plane.coefficients + (plane.predict((1, 1)),), (1, 2, -3, 0), TIGHT)


def test_integer_timestamps_keep_their_slope():
    for start in (TIME, TIME * 10**9):
        rows = [(start + step, 5 + step / 4) for step in range(8)]
        line = fed(calib.LineFit(), rows).solve()
        near((line.slope, line.predict(start + 2)), (0.25, 5.5), TIGHT / 100)
        near(fed(calib.PolynomialFit(1), rows).solve().predict(start + 2), 5.5, TIGHT / 100)


def test_a_forgetting_line_follows_a_clock():
    fit = fed(calib.LineFit(half_life=50), [(TIME + 10 * n, n % 3000 / 8) for n in range(5500)])
    near(fit.solve().slope, 1 / 80, 1e-6)


def test_a_small_residual_survives_a_long_line():
    random = Random()
    rows = [(float(x), x / 2 + random.normal(0.01)) for x in range(4000)]
    for fit in (calib.LineFit(), calib.PolynomialFit(1)):
        near(fed(fit, rows).solve().residual_sd, 0.01, 0.0005)


def test_any_unit_gives_the_same_curve():
    for unit in (1e-6, 1.0, 1e7):
        rows = [(x * unit, (x - 3) ** 3 * unit) for x in range(12)]
        near(fed(calib.PolynomialFit(4), rows).solve().predict(5 * unit) / unit, 8, 10 * TIGHT)


def test_no_spare_samples_give_infinite_errors():
    line = fed(calib.LineFit(), [(0, 1), (2, 2)]).solve()
    assert line.slope_error == line.intercept_error == line.predict_error(1) == INFINITY
    curve = fed(calib.PolynomialFit(2), [(0, 1), (2, 2), (3, 7)]).solve()
    assert curve.errors + (curve.predict_error(1), curve.residual_sd) == (INFINITY,) * 5
    assert fed(calib.LineFit(through_origin=True), [(2, 4)]).solve().slope_error == INFINITY


def test_undetermined_coefficients_are_refused():
    assert reason(fed(calib.PolynomialFit(2), [(x % 2 * 0.3, x) for x in range(50)])) == "partial"
    assert (
        reason(fed(calib.RegressionFit(2), [(x / 7, x * 3 / 7 + 1, x % 3) for x in range(50)]))
        == "flat"
    )
    assert reason(fed(calib.RegressionFit(2), [(x, 0.1, x % 3) for x in range(50)])) == "still"
    if SINGLE:
        assert reason(fed(calib.LineFit(), [(TIME + x / 2, x) for x in range(8)])) == "still"


def test_prediction_intervals_hold():
    random, hits = Random(), [0, 0, 0]
    for _ in range(200):
        rows = [(x, 1 + x + random.normal(0.5)) for x in range(60)]
        fits = (calib.LineFit(), calib.PolynomialFit(2), calib.LineFit(half_life=15))
        for index, fit in enumerate(fits):
            result = fed(fit, rows).solve()
            hits[index] += abs(result.predict(30) - 31) < 2 * result.predict_error(30)
    assert 184 <= min(hits) <= max(hits) <= 198, hits


def test_a_line_and_a_monotonic_polynomial_are_inverted_with_errors_that_hold():
    random = Random(6)
    for bend, degree in ((0, 1), (-0.002, 2)):
        held = 0
        for _ in range(40):
            rows = [(x, 900 - 3 * x + bend * x * x + random.normal(2)) for x in range(0, 400, 10)]
            result = fed(calib.PolynomialFit(2) if degree > 1 else calib.LineFit(), rows).solve()
            near(result.invert(result.predict(123.0)), 123, 0.01)
            x = random.uniform(0, 390)
            y = 900 - 3 * x + bend * x * x + random.normal(2)
            held += abs(result.invert(y) - x) < 1.96 * result.invert_error(y)
            assert result.invert_error(y, readings=100) < 0.6 * result.invert_error(y) < 0.7
        assert held >= 34


def test_a_curve_that_turns_or_is_level_is_not_inverted():
    random = Random(7)
    bowl = [(x, (x - 30) ** 2 + random.normal()) for x in range(100)]
    assert (
        raised(calib.FitError, fed(calib.PolynomialFit(2), bowl).solve().invert, 9).reason
        == "misfit"
    )
    one_side = fed(calib.PolynomialFit(2), bowl[36:]).solve()
    near(one_side.invert(400), 50, 0.1)
    for impossible in (-50, 1e9):
        assert one_side.invert(impossible) != one_side.invert(impossible)
    level = fed(calib.LineFit(), [(x, random.normal()) for x in range(50)]).solve()
    assert raised(calib.FitError, level.invert, 0).reason == "flat"
