"""What every accumulator promises."""

from array import array

from kit import INFINITY, NAN, TIGHT, Random, answer, every_fit, fed, near, raised, reason

import calib


def add(fit, row, *weight):
    values = [row[:-1], row[-1]] if isinstance(fit, calib.RegressionFit) else list(row)
    return fit.add(*(values + list(weight)))


def test_split_and_merge_equals_one_pass():
    for half_life in (None, 40):
        for fit, rows in every_fit(half_life=half_life):
            parts = [fed(fit.copy(), part) for part in (rows[:1], rows[1:50], [], rows[50:])]
            before = parts[1].to_bytes()
            joined = fit + parts[0] + parts[1] + parts[2] + parts[3]
            assert joined.count == len(rows)
            assert parts[1].to_bytes() == before
            near(answer(joined), answer(fed(fit, rows)), 10 * TIGHT)


def test_a_fit_merges_with_itself():
    for fit, rows in every_fit():
        twice = fed(fit.copy(), rows + rows)
        fed(fit, rows).merge(fit)
        near(answer(fit), answer(twice), 10 * TIGHT)


def test_a_weight_counts_as_repeats():
    for fit, rows in every_fit():
        repeated = fed(fit.copy(), rows + rows[:30] * 2)
        for index, row in enumerate(rows):
            add(fit, row, 3 if index < 30 else 1)
        near(answer(fit)[:2], answer(repeated)[:2], 10 * TIGHT)


def test_scaling_every_weight_changes_nothing():
    for fit, rows in every_fit():
        plain = fed(fit.copy(), rows)
        fit.extend(rows, [1e-6] * len(rows))
        near(answer(fit), answer(plain), 10 * TIGHT)


def test_forgetting_equals_halving_weights():
    for (fit, rows), (plain, _) in zip(every_fit(half_life=50), every_fit()):
        plain.extend(rows, [0.5 ** ((len(rows) - index) / 50) for index in range(len(rows))])
        near(answer(fed(fit, rows))[:2], answer(plain)[:2], 10 * TIGHT)


def test_forgetting_leaves_a_stray_first_sample_behind():
    random = Random()
    fit = fed(calib.SphereFit(half_life=20), [(1e6, 0.0, -1e6)] + random.shell(2000))
    near(fit.solve().center, (20, -10, 30), 0.4)


def test_bad_samples_are_counted_and_change_nothing():
    for half_life in (None, 30):
        for fit, rows in every_fit(half_life=half_life):
            clean, bad = fed(fit.copy(), rows), 0
            for index, row in enumerate(rows):
                if index % 59 == 0:
                    for value in (NAN, INFINITY, -INFINITY, 1e200, 10**400):
                        assert add(fit, [value] + row[1:]) is False
                        assert add(fit, row[:-1] + [value]) is False
                        assert add(fit, row, value) is False
                    assert add(fit, row, 0) is False
                    assert add(fit, row, -1) is False
                    bad += 17
                assert add(fit, row) is True
            assert (fit.count, fit.skipped) == (len(rows), bad)
            assert answer(fit) == answer(clean)


def test_solve_changes_nothing_and_reset_everything():
    for fit, rows in every_fit():
        empty = fit.to_bytes()
        state = fed(fit, rows).to_bytes()
        fit.solve()
        assert fit.to_bytes() == state
        fit.reset()
        assert fit.to_bytes() == empty
        assert fed(fit, rows).to_bytes() == state


def test_unlike_fits_do_not_merge():
    circle = fed(calib.CircleFit(), Random().shell(20, 2))
    state = circle.to_bytes()
    for other in (
        calib.EllipseFit(),
        calib.CircleFit(half_life=9),
        calib.CircleFit(counts=True),
        3,
    ):
        raised(ValueError, circle.merge, other)
    raised(ValueError, calib.PolynomialFit(2).merge, calib.PolynomialFit(3))
    assert circle.to_bytes() == state


def test_too_few_and_identical_samples_are_refused():
    for fit, rows in every_fit():
        assert reason(fit) == "too_few"
        same = [0.0, 1.0] if fit.options.get("through_origin") else rows[0]
        assert reason(fed(fit, [same] * 200)) == "still"


def test_a_spare_column_is_not_taken_for_a_weight():
    fit = calib.CircleFit()
    raised(ValueError, fit.extend, [(1.0, 2.0, 3.0)])
    raised(ValueError, fit.extend, array("h", [1, 2, 3]))
    raised(ValueError, fit.extend, [(1.0, 2.0)], [])
    assert fit.count == 0


def test_options_are_checked():
    for options in ({"half_life": 0}, {"half_life": NAN}, {"half_life": 5, "counts": True}):
        raised(ValueError, calib.SphereFit, **options)
    raised(ValueError, calib.PolynomialFit, 0)
    raised(ValueError, calib.RegressionFit, 1.5)
    raised(ValueError, calib.EllipseFit().solve, method="pratt")
    raised(ValueError, calib.CircleFit().solve, radius=-1)
