"""The small parts, against values worked out by hand. A calibrator's tolerances would hide them."""

from kit import NAN, TIGHT, Random, fed, near, raised

import calib
from calib.sensors.selection import Selection
from calib.sensors.window import Window, WindowSummary
from calib.state.results import fields_of, result_from


def test_a_windows_summary():
    window = Window(textured=True)
    for x, y, celsius in ((1, 2, 20), (3, 6, 2e9), (3, 6, NAN), (1, 6, 30)):
        window.add(x, y, 7)
        window.add_temperature(celsius)
    summary = WindowSummary(window)
    near(summary.means + summary.variances, (2, 5, 7, 4 / 3, 4, 0), 1e-5)
    near(summary.step_variances + summary.covariances, (8 / 6, 16 / 6, 0, 4 / 3, 0, 0), 1e-5)
    assert (summary.lowest, summary.ranges) == ([1, 2, 7], [2, 4, 0])
    assert (summary.changes, summary.least_step, summary.temperature) == (2, 2, 25)


def test_the_selection_passes_over_a_spike_and_keeps_its_neighbours():
    sieve = Selection(counts=True)
    sieve.spacing = 5
    rows = [(10 * at, 20 * at + 900 * (at == 4), -7 * at) for at in range(8)]
    for row in rows:
        sieve.offer(*row)
    assert [pose[0] for pose in sieve.take()] == [10, 20, 30, 50, 60]


def test_exact_sums_give_a_lines_scatter_and_steps_as_floats_do():
    rows = [(0, 1), (1, 0), (2, 5), (3, 4)]  # Off 1.4 x + 0.4 by 0.6, -1.8, 1.8 and -0.6.
    exact = fed(calib.LineFit(counts=True), rows)
    near(exact.sums.line().step_variance, (2.4**2 + 3.6**2 + 2.4**2) / 4, 1e-4)
    for fit in (exact, fed(calib.LineFit(), rows)):
        near(fit.solve().residual_sd, (7.2 / 2) ** 0.5, 1e-4)


def test_exact_sums_count_more_skipped_samples_than_one_limb_holds():
    fit = calib.LineFit(counts=True)
    totals = fit.sums.totals
    totals.skipped = 32767
    fit.sums.totals = totals
    fit.add(40000, 0)
    assert calib.from_bytes(fit.to_bytes()).skipped == 32768


def test_a_polynomials_origin_follows_its_samples():
    rows = [(0, 0)] + [(1000 + at / 8, at * at) for at in range(130)]
    assert 900 < fed(calib.PolynomialFit(2), rows).sums.origin[0] < 1020


def test_a_known_radius_has_the_scatter_of_its_samples():
    rows = Random().shell(300, 2, 60)
    result = fed(calib.CircleFit(), rows).solve(radius=50)
    x0, y0 = result.center
    squares = sum((((x - x0) ** 2 + (y - y0) ** 2) ** 0.5 - 50) ** 2 for x, y in rows)
    near(result.residual_sd, (squares / 298) ** 0.5, 0.01 + TIGHT)


def test_a_posteriors_prior_is_checked():
    fit = fed(calib.CircleFit(), Random().shell(50, 2))
    for radius, noise in (((5, 5), 1), ((-1, 99), 1), ((1, 99), 0), ((1, NAN), None)):
        assert not isinstance(raised(ValueError, fit.posterior, radius, noise), calib.FitError)


def test_saved_values_of_the_wrong_length_or_not_finite_are_refused():
    fit = calib.CircleFit()
    fit.sums.origin = [0.0] * 3
    raised(calib.StateError, calib.from_bytes, fit.to_bytes())
    fields = fields_of(fed(calib.CircleFit(), Random().shell(50, 2)).solve())
    for center in ((NAN, 0), (float("inf"), 0), (0, 0, 0)):
        raised(ValueError, result_from, dict(fields, center=center))
