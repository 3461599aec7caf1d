"""Shapes against known truth: their values, their error bars and their refusals."""

from math import cos, pi, sin, sqrt

from kit import CENTER, INFINITY, SOFT, TIGHT, Random, distance, fed, near, place, raised, reason

import calib

SPATIAL = (calib.SphereFit, calib.EllipsoidFit)


def test_an_exact_ellipse_gives_its_own_geometry():
    turn, rows = 0.5, []
    for step in range(40):
        u, v = 6 * cos(step), 4 * sin(step)
        rows.append((1 + u * cos(turn) - v * sin(turn), 2 + u * sin(turn) + v * cos(turn)))
    result = fed(calib.EllipseFit(), rows).solve()
    near(result.center + result.axes + (result.angle,), (1, 2, 6, 4, turn), TIGHT)
    near(
        (result.area, result.eccentricity, result.radius),
        (24 * pi, sqrt(20) / 6, sqrt(24)),
        10 * TIGHT,
    )


def test_the_correction_undoes_soft_iron():
    result = fed(calib.EllipsoidFit(), Random().shell(100, noise=0, soft=SOFT)).solve()
    near(result.center, CENTER, 10 * TIGHT)
    for direction in ((1, 0, 0), (0, 0.6, -0.8)):
        near(
            result.correct(*place(direction, SOFT)),
            [result.radius * v for v in direction],
            20 * TIGHT,
        )
    near(result.axes[0] * result.axes[1] * result.axes[2] / result.radius**3, 1, TIGHT)
    assert result.matrix[0][1] == result.matrix[1][0]


def test_circle_through_three_points():
    circle = calib.circle_through((1, -1), (3, 3), (5, 2))
    near(circle.center + (circle.radius,), (3, 0.5, 2.5), TIGHT)
    assert circle.center_error + (circle.radius_error,) == (INFINITY,) * 3
    assert raised(calib.FitError, calib.circle_through, (0, 0), (1, 1), (2, 2)).reason == "flat"


def test_no_spare_samples_give_infinite_errors():
    fit = fed(calib.SphereFit(), Random().shell(4))
    assert reason(fit) == "too_few"
    assert fit.solve(check=False).center_error == (INFINITY,) * 3


def test_the_default_has_none_of_the_regressions_bias():
    fit = fed(calib.CircleFit(), Random().shell(3000, 2, 45, 2.5))
    assert distance(fit.solve(method="ols").center, CENTER[:2]) > 8
    for method in ("adjusted", "pratt", "taubin"):
        assert distance(fit.solve(method=method).center, CENTER[:2]) < 1.5
    assert distance(fit.solve(radius=50).center, CENTER[:2]) < 0.3


def test_unit_and_offset_change_neither_answer_nor_verdict():
    random = Random()
    good, still = random.shell(150, soft=SOFT), [random.blur(CENTER, 0.3) for _ in range(150)]
    expected = fed(calib.EllipsoidFit(), good).solve().center
    for unit, offset in ((1e-6, 0), (0.01, 5000), (1000, -5000), (1e7, 5000)):
        moved = [
            [[(value + offset) * unit for value in row] for row in rows] for rows in (good, still)
        ]
        center = fed(calib.EllipsoidFit(), moved[0]).solve().center
        near([value / unit - offset for value in center], expected, 25 * TIGHT)
        assert reason(fed(calib.EllipsoidFit(), moved[1])) == "still"


def test_a_still_sensor_is_refused():
    random = Random()
    rows = [random.blur(place((0, 0.6, 0.8)), 0.3) for _ in range(300)]
    flicker = [[100 + random.whole(2) for _ in range(3)] for _ in range(300)]
    for kind in SPATIAL:
        assert reason(fed(kind(), rows)) == reason(fed(kind(), flicker)) == "still"
    assert reason(fed(calib.SphereFit(), rows), radius=50) == "still"
    assert reason(fed(calib.CircleFit(), [row[:2] for row in flicker])) == "still"


def test_a_level_turn_is_flat_in_space_and_fine_in_the_plane():
    random = Random()
    rows = [random.blur(place((cos(t / 20) / 2, sin(t / 20) / 2, 0.866)), 0.3) for t in range(300)]
    for kind in SPATIAL:
        assert reason(fed(kind(), rows)) == "flat"
    assert reason(fed(calib.SphereFit(), rows), radius=50) == "flat"
    near(fed(calib.CircleFit(), [row[:2] for row in rows]).solve().center, CENTER[:2], 0.2)


def test_a_constant_axis_is_named():
    rows = [[x, 7.0, z] for x, z in Random().shell(100, 2)]
    for kind in SPATIAL:
        for check in (True, False):
            assert "y hardly changes" in str(
                raised(calib.FitError, fed(kind(), rows).solve, check=check)
            )


def test_a_band_a_short_arc_and_two_clusters_are_refused():
    random = Random()
    band = [
        random.blur(place((cos(t), sin(t), random.uniform(-0.05, 0.05))), 0.3) for t in range(300)
    ]
    assert reason(fed(calib.EllipsoidFit(), band)) == "flat"
    assert reason(fed(calib.EllipseFit(), random.shell(300, 2, 15))) == "partial"
    clusters = [random.blur(place((n // 150, 1 - n // 150)), 0.3) for n in range(300)]
    assert reason(fed(calib.CircleFit(), clusters)) == "flat"


def test_spikes_and_the_wrong_shape_are_misfits():
    random = Random()
    assert reason(fed(calib.EllipsoidFit(), random.shell(300) + [(900.0, 0.0, 0.0)])) == "misfit"
    squashed = ((1.15, 0, 0), (0, 1.15, 0), (0, 0, 0.8))
    assert reason(fed(calib.SphereFit(), random.shell(500, 3, 90, soft=squashed))) == "misfit"
    assert reason(fed(calib.SphereFit(), random.shell(300, 3, 90)), radius=60) == "misfit"


def test_usable_data_pass_in_any_order():
    random = Random()
    for kind, rows in (
        (calib.CircleFit, random.shell(300, 2, 45, 2.5)),
        (calib.EllipsoidFit, random.shell(300, 3, 90, 1.0, SOFT)),
    ):
        for ordered in (rows, sorted(rows)):
            result = fed(kind(), ordered).solve()
            near(result.center, CENTER[: kind.width], 4 * max(result.center_error))


def test_error_bars_hold():
    random = Random()
    for kind, size, degrees, noise in (
        (calib.CircleFit, 2, 60, 1.0),
        (calib.EllipsoidFit, 3, 100, 0.5),
    ):
        hits = []
        for _ in range(150):
            result = fed(kind(), random.shell(50, size, degrees, noise)).solve()
            hits += [
                abs(a - b) < 1.96 * e for a, b, e in zip(result.center, CENTER, result.center_error)
            ]
        assert 0.92 <= sum(hits) / len(hits) <= 0.98, sum(hits) / len(hits)


def test_error_bars_hold_when_rounding_outweighs_noise():
    random = Random()
    for _ in range(10):
        result = fed(calib.EllipsoidFit(), random.shell(200, 3, 60, 1e-5, SOFT)).solve()
        near(result.center, CENTER, 4 * max(result.center_error))


def test_the_posterior_agrees_with_a_well_determined_fit():
    for kind, size in ((calib.CircleFit, 2), (calib.SphereFit, 3)):
        for degrees in (50, 180):
            fit = fed(kind(), Random().shell(300, size, degrees))
            # Like the posterior, an unchecked fit does not allow for soft iron.
            result, belief = fit.solve(check=False), fit.posterior((1, 1000))
            assert belief.mirror < 1e-6
            parts = zip(
                belief.center + (belief.radius,),
                result.center + (result.radius,),
                result.center_error + (result.radius_error,),
            )
            for marginal, value, error in parts:
                near(
                    (marginal.mean, marginal.quantile(0.975)),
                    (value, value + 1.96 * error),
                    error / 2,
                )
            assert raised(calib.FitError, fit.posterior, (1, 20)).reason == "misfit"


def test_a_straight_stretch_may_bend_either_way():
    rows = [(x, y) for x in range(-10, 11) for y in (-0.5, 0.5)]
    fit = fed(calib.CircleFit(), rows)
    near(fit.posterior((100, 200), 0.5).mirror, 0.5, 0.01)
    assert reason(fit, radius=150) in ("partial", "still", "flat")
