"""Sensors with one channel: thermistors, power laws, and lines with noise in both instruments."""

from math import exp, log

from kit import INFINITY, NAN, Random, fed, near, raised, reason

import calib


def steinhart_hart(ohms):
    return 1 / (1.129148e-3 + 2.34125e-4 * log(ohms) + 8.76741e-8 * log(ohms) ** 3) - 273.15


def makers_table(unit=1):
    """Of a 10 kΩ part, by the kind of cubic in 1/T that its maker publishes."""
    kelvins = [celsius + 273.15 for celsius in range(-20, 151, 5)]
    return [
        (1e4 / unit * exp(-14.6337 + 4791.842 / t - 115334 / t**2 - 3.730535e6 / t**3), t - 273.15)
        for t in kelvins
    ]


def worst(result, rows):
    return max(abs(result.correct(reading) - value) for reading, value in rows)


def test_three_points_give_steinhart_and_harts_coefficients():
    result = fed(
        calib.ThermistorFit(), [(r, steinhart_hart(r)) for r in (32650, 3603, 680)]
    ).solve()
    a, b, square, c = result.coefficients
    near((a * 1e3, b * 1e4, square, c * 1e7), (1.129148, 2.34125, 0, 0.876741), 2e-3)
    assert result.residual_sd == result.predict_error(5000) == INFINITY
    near(result.correct(10000), 25, 0.01)


def test_a_makers_table_is_met_in_any_unit():
    for unit in (1, 1e3, 1e4):
        assert (
            worst(fed(calib.ThermistorFit(), makers_table(unit)).solve(), makers_table(unit)) < 0.02
        )
        assert (
            worst(fed(calib.ThermistorFit(), makers_table(unit)[2::15]).solve(), makers_table(unit))
            < 0.3
        )


def test_a_thermistors_errors_are_in_degrees_and_hold():
    random, misses, scatters = Random(), [], []
    for _ in range(30):
        rows = [
            (r, steinhart_hart(r) + random.normal(0.1)) for r in [700 * 1.4**at for at in range(12)]
        ]
        result = fed(calib.ThermistorFit(), rows).solve()
        misses.append((result.correct(900) - steinhart_hart(900)) / result.predict_error(900))
        scatters.append(result.residual_sd)
    near(sum(miss * miss for miss in misses) / 30, 1.2, 0.7)
    near(sum(scatters) / 30, 0.1, 0.015)


def test_a_power_law_is_found_with_relative_errors():
    random = Random()
    rows = [(x, 12000 * x**-1.1 * exp(random.normal(0.02))) for x in range(80, 600, 5)]
    result = fed(calib.PowerFit(), rows).solve()
    near(result.exponent, -1.1, 3 * result.exponent_error)
    near(result.factor, 12000, 3 * result.factor_error)
    near(result.residual_sd, 0.02, 0.004)
    near(result.correct(200), 12000 * 200**-1.1, 3 * result.predict_error(200))


def test_they_merge_save_and_turn_away_what_is_outside_the_model():
    for kind, rows in ((calib.ThermistorFit, makers_table()), (calib.PowerFit, makers_table()[6:])):
        whole = fed(kind(), rows).solve()
        joined = calib.from_bytes((fed(kind(), rows[:9]) + fed(kind(), rows[9:])).to_bytes())
        for row in ((0, 5), (-1, 5), (NAN, 5), (9, -300), (9, INFINITY)):
            assert not joined.add(*row)
        assert (joined.count, joined.skipped) == (len(rows), 5)
        near(joined.solve().correct(2000), whole.correct(2000), 0.01)
        shorted = whole.correct(0)
        assert shorted != shorted and kind.__name__[:5].lower() in str(whole)
        assert reason(fed(kind(), rows[:1])) == "too_few"
    assert reason(fed(calib.ThermistorFit(), makers_table()[:2] * 3)) == "partial"


def test_demings_line_is_not_flattened_by_noise_in_x():
    random = Random()
    truth = [random.uniform(10, 40) for _ in range(1000)]
    rows = [(round(x + random.normal(4)), round(5 + 1.5 * x + random.normal(6))) for x in truth]
    for fit in (fed(calib.LineFit(), rows), fed(calib.LineFit(counts=True), rows)):
        plain, line = fit.solve(), fit.solve(noise_ratio=1.5)
        assert plain.slope < 1.5 - 5 * plain.slope_error
        near(line.slope, 1.5, 3 * line.slope_error)
        near(line.intercept, 5, 3 * line.intercept_error)
        near(fit.solve(noise_ratio=1e6).slope, plain.slope, 1e-4)
        raised(ValueError, fit.solve, noise_ratio=0)
    unrelated = [(random.normal(), random.normal()) for _ in range(100)]
    assert reason(fed(calib.LineFit(), unrelated), noise_ratio=1) == "flat"


def test_digits_follow_the_error_unless_the_coefficients_cancel():
    random = Random()
    rows = [(x, 84000 + 41847 * x + random.normal(300)) for x in range(20)]
    assert "." not in str(fed(calib.LineFit(), rows).solve()).split("slope")[1].split("±")[0][:-4]
    far = fed(calib.LineFit(), [(x + 1000, y / 1000) for x, y in rows]).solve()
    slope, intercept = (float(text.split()[0]) for _, text in far.table()[:2])
    near(intercept + slope * 1010, far.predict(1010), far.predict_error(1010))
