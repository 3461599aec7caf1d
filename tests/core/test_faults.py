"""Ordinary ways to a confident wrong answer. Each must give the right one, or name the cause."""

from array import array
from math import cos, sin

from kit import CENTER, NAN, SOFT, Random, distance, fed, near, place, raised, reason, wander

import calib

BIAS = (1.5, -0.8, 0.4)


def refusal(fit, **options):
    return str(raised(calib.FitError, fit.solve, **options))


def counts(rows, scale=10):
    return [[round(scale * value) for value in row] for row in rows]


def test_clipped_readings_are_named_in_floats_and_in_counts():
    rows = [(x, max(y, -40), z) for x, y, z in Random().shell(200, soft=SOFT)]
    assert "y are clipped at -40:" in refusal(fed(calib.EllipsoidFit(), rows))
    parts = [fed(calib.EllipsoidFit(counts=True), counts(rows[at::2])) for at in (0, 1)]
    assert "y are clipped at -400:" in refusal(calib.from_bytes((parts[0] + parts[1]).to_bytes()))
    assert "clipped" in refusal(fed(calib.CircleFit(), [(min(x, 50), y) for x, y in ring(150)]))


def ring(count):
    return Random().shell(count, 2)


def test_a_ring_of_good_readings_at_the_edge_of_a_cap_is_not_clipping():
    random = Random()
    rows = [row for row in random.shell(200) if row[2] > 30]
    rows += [(20 + 50 * cos(angle), -10 + 50 * sin(angle), 30) for angle in range(60)]
    near(fed(calib.EllipsoidFit(), rows).solve().center, CENTER, 2)


def test_wrapped_readings_are_named_at_any_width():
    rows = counts(Random().shell(200), 4)
    for bits in (12, 16, 24):
        for kind in (calib.SphereFit, calib.EllipsoidFit):
            unsigned = [[value % (1 << bits) for value in row] for row in rows]
            assert "wrap" in refusal(fed(kind(), unsigned))
    past_the_end = [((x + 4000) % 4096 - 2048, y, z) for x, y, z in rows]
    assert "x wrap" in refusal(fed(calib.EllipsoidFit(counts=True), past_the_end))


def test_a_repeat_is_no_spare_sample():
    for options in ({}, {"counts": True}):
        rows = counts(Random().shell(30))
        once = fed(calib.EllipsoidFit(**options), rows).solve()
        held = [row for row in rows for _ in range(20)]
        joined = fed(calib.EllipsoidFit(**options), held[:50])
        joined.merge(fed(calib.EllipsoidFit(**options), held[50:]))
        near(joined.solve().center_error, once.center_error, 0.05 * max(once.center_error))
        assert reason(fed(calib.EllipsoidFit(**options), held[:180])) == "too_few"


def test_six_faces_are_an_aligned_ellipsoid_with_unknown_errors():
    faces = [
        [1.02 * sign * (i == j) + 0.03 for j in range(3)] for i in range(3) for sign in (1, -1)
    ]
    result = fed(calib.EllipsoidFit(axis_aligned=True), faces).solve()
    near(result.center, (0.03, 0.03, 0.03), 1e-4)
    assert min(result.center_error) > 1e30
    random = Random()
    rests = [random.blur(face, 0.002) for face in faces for _ in range(20)]
    for rows in (faces, rests):
        assert "`axis_aligned`" in refusal(fed(calib.EllipsoidFit(), rows))


def test_a_spheres_error_allows_for_soft_iron_that_a_cap_hides():
    for seed in range(1, 5):
        result = fed(calib.SphereFit(), Random(seed).shell(200, 3, 55, 1.5, SOFT)).solve()
        for got, truth, error in zip(result.center, CENTER, result.center_error):
            assert abs(got - truth) < 4 * error


def wandering(random, count, memory):
    noise = 0.0
    for x in range(count):
        noise = memory * noise + random.normal(20)
        yield x, round(3 * x + noise)


def test_a_curves_errors_allow_for_correlated_noise():
    for make in (calib.LineFit, lambda: calib.LineFit(counts=True), lambda: calib.PolynomialFit(2)):
        for memory, widening in ((0, 1), (0.8, 3)):
            rows = list(wandering(Random(), 400, memory))
            joined = fed(make(), rows[:150]) + fed(make(), rows[150:])
            for fit in (fed(make(), rows), calib.from_bytes(joined.to_bytes())):
                result, textbook = fit.solve(), fit.solve(method="ols")
                assert result.predict(9) == textbook.predict(9)
                near(result.predict_error(9) / textbook.predict_error(9), widening, memory + 1e-6)
    raised(ValueError, fit.solve, method="pratt")


def test_bytes_are_not_summed_as_readings():
    fit = calib.SphereFit(counts=True)
    for data in (memoryview(bytearray(12)), bytearray(12)):
        assert 'array("h")' in str(raised(ValueError, fit.extend, data))
    fit.extend(memoryview(array("h", [1] * 6)))
    assert fit.count == 2


def drift_from(spoil, count=120):
    drift, random = calib.DriftCorrector(auto_solve=False), Random()
    for at in range(count):
        x = random.uniform(0.5, 2.5)
        drift.learn(*spoil(at, x, 70.3 + 0.8 * x + random.normal(0.05), 70))
    drift.solve()
    return drift


def test_drift_is_learnt_through_coarse_errors_and_wild_references():
    for spoil in (
        lambda at, x, measured, truth: (x, round(measured), truth),
        lambda at, x, measured, truth: (x, round(2 * measured) / 2, truth),
        lambda at, x, measured, truth: (255 if at in (2, 3) else x, measured, truth),
        lambda at, x, measured, truth: (255 if at % 9 == 8 else x, measured, truth),
        lambda at, x, measured, truth: (x, measured, 0 if at < 3 else truth),
    ):
        result = drift_from(spoil).result
        near((result.predict(0.5), result.predict(2.5)), (0.7, 2.3), 0.2)
        assert result.errors[1] > 0


def test_slowly_changing_x_does_not_hide_a_wild_x_or_a_coarse_step():
    for spoil in (
        lambda at, x, error: (255 if at in (2, 3, 30) else x, error),
        lambda at, x, error: (x, 0.7 * round(error / 0.7)),
    ):
        drift, random = calib.DriftCorrector(auto_solve=False), Random()
        for at in range(150):
            x = 1.5 - cos(at / 45)
            x, error = spoil(at, x, 0.3 + 0.8 * x + random.normal(0.05))
            drift.learn(x, 70 + error, 70)
        near(drift.solve().slope, 0.8, 0.15)


def test_a_few_references_at_a_second_x_give_the_slope():
    drift, random = calib.DriftCorrector(), Random()
    for x in [1] * 20 + [10] * 3:
        drift.learn(x, 0.8 * x + random.normal(0.05), 0)
    assert (drift.status.state, drift.status.disturbed) == ("full", False)
    near(drift.result.slope, 0.8, 0.02)


def test_stuck_references_are_held_back_until_they_move_again():
    drift = drift_from(lambda at, x, measured, truth: (x, measured, 0 if at > 60 else truth))
    assert drift.status.disturbed and "stuck" in drift.status.message
    near(drift.correct(2, 71.9), 70, 0.03)
    drift.extend([(2, 71.9 + at, 70 + at) for at in range(60)])
    assert not drift.status.disturbed


def test_a_clock_is_corrected_to_the_second_and_past_the_days_seen():
    start, drift = 1790000000, calib.DriftCorrector()

    def clock(seconds):
        return seconds + (seconds - start) * 40 // 1000000

    for day in range(start, start + 20 * 86400, 86400):
        drift.learn(clock(day), clock(day), day)
    later = start + 60 * 86400 + 77
    assert abs(drift.correct(clock(later), clock(later)) - later) <= 1.5


def gyro_after(*stretches):
    """Each stretch is a number of seconds at 20 Hz, and what turns a still reading into its own."""
    gyro, random = calib.GyroCalibrator(20, auto_solve=False), Random()
    for seconds, change in stretches:
        for at in range(20 * seconds):
            gyro.update(*change(at, random.blur(BIAS, 0.1)))
    gyro.solve()
    return gyro


def still(at, reading):
    return reading


def swinging(at, reading):
    return [value + 40 * sin(at / (3 + axis)) for axis, value in enumerate(reading)]


def turning(rate):
    return lambda at, reading: (reading[0], reading[1], reading[2] + rate)


def test_a_filtered_polled_coarse_or_briefly_still_gyroscope_gets_its_bias():
    last = list(BIAS)

    def filtered(at, reading):
        last[:] = [old + 0.3 * (new - old) for old, new in zip(last, reading)]
        return last

    def polled(at, reading):
        last[:] = last if at % 4 else reading
        return last

    for stretches in (
        [(25, filtered)],
        [(15, polled)],
        [(4, filtered), (1, swinging)] * 4,
        [(2, still), (1, swinging)] * 5,
        [(8, lambda at, reading: reading + [NAN])],
        [(20, still), (4, lambda at, reading: Random(at + 1).blur(BIAS, 0.02)), (5, still)],
    ):
        gyro = gyro_after(*stretches)
        gyro.vouch_for_rest()
        result = gyro.solve()
        near(result.bias, BIAS, 3 * result.bias_error[0])
        assert result.bias_error[0] < 0.05
    for size in (0.6, 1, 3.2):
        result = gyro_after((10, lambda at, row, s=size: [round(x / s) for x in row])).result
        near([size * value for value in result.bias], BIAS, 3 * size * result.bias_error[0])


def test_what_is_no_rest_gives_no_bias():
    for change in (
        lambda at, reading: [value + 80 * sin(at + axis) for axis, value in enumerate(reading)],
        lambda at, reading: [value + 4 * (at % 2) for value in reading],
        lambda at, reading: (reading[0], reading[1], 250),
        lambda at, reading: (round(9 * reading[0]), round(9 * reading[1]), 32767),
        lambda at, reading: [value + 200 * reading[2] for value in reading],
        lambda at, reading: (123.4, -56.7, 8.9),
    ):
        assert gyro_after((12, change)).result is None
    unsigned = gyro_after((6, lambda at, reading: [round(30 * x) % 65536 for x in reading]))
    assert unsigned.result is None and "y wrap" in unsigned.status.message


def test_a_new_steady_rate_is_not_believed_in_under_a_minute():
    for change in (turning(3), turning(0.3), lambda at, row: turning(0.3 + at / 300)(at, row)):
        gyro = gyro_after((5, still), (55, change))
        near(gyro.result.bias, BIAS, 0.06)
        assert gyro.status.disturbed
    gyro = gyro_after((5, still), *[(25, turning(3)), (2, swinging)] * 3)
    near(gyro.result.bias[2], 3.4, 0.05)


def rest_in(accel, random, points, glitches=0):
    for point in points:
        for step in range(40):
            x, y, z = random.blur(point, 0.003 if step < 30 else 0.2)
            accel.update(x + (random.uniform(0, 1) < glitches), y, z)
        if accel.solve_due:
            accel.solve()
    return accel


def test_an_accelerometers_result_stands_in_a_car_and_says_when_its_range_has_changed():
    random = Random()
    poses = [random.direction() for _ in range(18)]
    accel = rest_in(calib.AccelCalibrator(10, auto_solve=False), random, poses, 0.05)
    rest_in(accel, random, [(random.uniform(-0.25, 0.25), 0.1, 1) for _ in range(40)])
    near(accel.correct(0, 0, 1), (0, 0, 1), 0.003)
    assert accel.status.disturbed
    rest_in(accel, random, [[value / 2 for value in pose] for pose in poses[:3]])
    assert accel.status.disturbed and "`gravity`" in accel.status.message


def test_a_result_from_six_faces_stands_in_a_car():
    random = Random()
    faces = [[sign * (i == j) for j in range(3)] for i in range(3) for sign in (1, -1)]
    accel = rest_in(calib.AccelCalibrator(10, auto_solve=False), random, faces)
    rest_in(accel, random, [(random.uniform(-0.25, 0.25), 0.15, 1) for _ in range(30)])
    near(accel.correct(0, 0, 1), (0, 0, 1), 0.003)


def test_an_accelerometer_says_when_it_is_unchecked_or_in_another_unit():
    random = Random()
    faces = [[sign * (i == j) for j in range(3)] for i in range(3) for sign in (1, -1)]
    assert rest_in(calib.AccelCalibrator(10), random, faces).status.message.startswith("Unchecked")
    accel = fed(calib.AccelCalibrator(10), [random.blur((0, 0, 9.8), 0.04) for _ in range(50)])
    assert "are 9.7" in accel.status.message and "`gravity`" in accel.status.message


def test_a_compass_doubts_its_result_while_the_readings_disagree():
    for scale, options in ((1, {}), (10, {"counts": True})):
        random = Random()
        rows = wander(random, 400)
        compass = fed(calib.MagCalibrator(**options), counts(rows) if options else rows)
        earned = compass.result.center_error[0]
        turns = [place((0.45 * cos(at / 9), 0.45 * sin(at / 9), 0.893), SOFT) for at in range(150)]
        turns = [(x + 7, y, z) for x, y, z in turns]
        compass = calib.from_bytes(fed(compass, counts(turns) if options else turns).to_bytes())
        assert compass.status.message.startswith("The readings fit less well")
        assert compass.result.center_error[0] > 2 * scale > 4 * earned
        rows = wander(random, 500)
        assert fed(compass, counts(rows) if options else rows).status.message == "Calibrated."
        assert compass.result.center_error[0] < 2 * earned


def test_a_magnet_at_power_on_costs_a_compass_little_time():
    rows = list(wander(Random(), 450))
    for start in (2, 20):
        magnet = [1800 * sin((at - start) / 6.4) ** 2 * (0 < at - start < 20) for at in range(450)]
        compass = fed(calib.MagCalibrator(), [(x + b, y, z) for (x, y, z), b in zip(rows, magnet)])
        assert distance(compass.result.center, CENTER) < 3
