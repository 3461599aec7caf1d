"""DriftCorrector. The error is 0.8 * speed + 0.3 unless a test says otherwise."""

from kit import NAN, Random, fed, near, raised

import calib


def walk(drift, random, count, speeds=(0.5, 2.5), slope=0.8, intercept=0.3, noise=0.05):
    for _ in range(count):
        speed = random.uniform(*speeds)
        drift.learn(speed, 70 + slope * speed + intercept + random.normal(noise), 70)
    return drift


def test_it_passes_readings_through_until_it_has_learnt():
    drift, random = calib.DriftCorrector(), Random()
    assert (drift.correct(2, 71.5), drift.result, drift.status.state) == (71.5, None, "none")
    near(walk(drift, random, 200).correct(2, 71.9), 70, 0.02)
    assert drift.status.state == "full"
    assert drift.learn(NAN, 1, 1) is drift.learn(1, 1, NAN) is False
    assert drift.skipped == 2


def test_a_few_exact_references_are_enough():
    drift = calib.DriftCorrector(through_origin=True)
    for speed in (1, 2, 3):
        drift.learn(speed, 10 + speed / 2, 10)
    near((drift.result.slope, drift.result.intercept, drift.correct(8, 14)), (0.5, 0, 10), 1e-4)
    near(walk(calib.DriftCorrector(), Random(), 100, noise=0).result.slope, 0.8, 1e-4)


def test_it_takes_several_inputs_and_higher_degrees():
    drift, random = calib.DriftCorrector(degree=2), Random()
    for _ in range(300):
        speed, warmth = random.uniform(0, 3), random.uniform(20, 35)
        drift.learn((speed, warmth), speed * speed / 4 + warmth / 10 + random.normal(0.02), 0)
    near(drift.correct((2, 30), 4), 0, 0.02)


def test_a_day_at_one_speed_keeps_the_slope():
    for speeds in ((1.4, 1.4), (1.39, 1.41)):
        random = Random()
        drift = walk(calib.DriftCorrector(half_life=50, auto_solve=False), random, 300)
        walk(drift, random, 5000, speeds).solve()
        near(drift.result.slope, 0.8, 0.05)
        near(drift.correct(2.5, 72.3), 70, 0.08)


def test_it_learns_the_slope_after_starting_at_one_speed():
    random = Random()
    drift = walk(calib.DriftCorrector(degree=2), random, 100, (1.4, 1.4))
    assert drift.status.state == "offset"
    near([drift.correct(speed, 71.42) for speed in (1.4, 9)], (70, 70), 0.02)
    near(walk(drift, random, 60).correct(2.2, 72.06), 70, 0.05)


def test_one_wild_reference_does_not_move_it():
    for before in (0, 2, 8, 100):
        for speed in (1.0, 9.0):
            random = Random()
            drift = walk(calib.DriftCorrector(), random, before)
            drift.learn(speed, 120, 70)
            walk(drift, random, 40)
            near((drift.result.slope, drift.result.intercept), (0.8, 0.3), 0.08)


def test_a_lasting_change_moves_it():
    for half_life in (None, 200):
        random = Random()
        drift = walk(calib.DriftCorrector(half_life=half_life), random, 300)
        walk(drift, random, 60, slope=-0.5, intercept=5)
        near((drift.result.slope, drift.result.intercept), (-0.5, 5), 0.08)


def test_a_change_seen_at_one_speed_keeps_the_slope():
    random = Random()
    drift = walk(walk(calib.DriftCorrector(), random, 300), random, 100, (1.39, 1.41), intercept=3)
    near((drift.result.slope, drift.result.intercept), (0.8, 3), 0.05)


def test_it_follows_slow_change_and_rising_noise():
    drift, random = calib.DriftCorrector(half_life=50, auto_solve=False), Random()
    for step in range(101):
        walk(drift, random, 20, intercept=step / 100)
    near(drift.solve().predict(1.5), 2.2, 0.07)
    walk(drift, random, 600, intercept=1, noise=2)
    near(drift.solve().residual_sd, 2, 0.5)


def test_a_polynomial_is_not_run_far_outside_its_range():
    drift = walk(calib.DriftCorrector(degree=3), Random(), 100)
    assert drift.correct(50, 0) == drift.correct(500, 0)
    near(drift.correct(50, 0), -0.8 * 2.7 - 0.3, 0.2)


def test_it_resumes_as_if_it_had_never_stopped():
    for count in (3, 100):
        drift = walk(calib.DriftCorrector(half_life=30), Random(), count)
        resumed = calib.from_bytes(drift.to_bytes())
        assert walk(resumed, Random(2), 30).to_bytes() == walk(drift, Random(2), 30).to_bytes()


def test_wild_references_among_good_ones_count_for_nothing():
    drift, random = calib.DriftCorrector(auto_solve=False), Random()
    for at in range(200):
        x, is_wild = random.uniform(0, 2), at > 20 and at % 6 == 0
        assert drift.learn(x, x + random.normal(0.05) + 9 * is_wild, 0) is not is_wild or at < 20
        assert at < 20 or not drift.status.disturbed
    near(drift.solve().intercept, 0, 0.03)


def test_a_step_is_followed_within_three_references_and_a_new_slope_within_twenty():
    for seed in range(1, 5):
        random = Random(seed)
        drift = walk(walk(calib.DriftCorrector(), random, 80), random, 3, intercept=1.3)
        near((drift.correct(0.5, 71.7), drift.correct(2.5, 73.3)), (70, 70), 0.15)
        walk(walk(drift, random, 30, intercept=1.3), random, 20, slope=-0.5)
        near((drift.correct(0.5, 70.05), drift.correct(2.5, 69.05)), (70, 70), 0.1)


def test_a_slope_from_four_noisy_references_is_not_applied_in_full():
    rows = [(1.0, 70.0, 70), (1.1, 70.9, 70), (1.2, 70.1, 70), (1.3, 71.0, 70)]  # Its slope is 2.2.
    drift = fed(calib.DriftCorrector(), rows)
    assert 0 < drift.result.slope < 0.5
    near(drift.correct(50, 70.5), 70, 0.3)


def test_an_input_that_never_changes_costs_the_others_nothing():
    one, two, random = calib.DriftCorrector(), calib.DriftCorrector(), Random()
    for _ in range(100):
        speed = random.uniform(0, 3)
        measured = 75 + 2 * speed + random.normal(0.1)
        one.learn(speed, measured, 70)
        two.learn((32, speed), measured, 70)
    near(two.correct((32, 3), 81), one.correct(3, 81), 1e-3)
    near(two.correct((99, 3), 81), 70, 0.05)
    near(two.result.predict_error((32, 3)), one.result.predict_error(3), 1e-3)
    assert two.status.state == "full" and two.result.predict_error((33, 3)) > 1e30


def test_inputs_that_move_together_share_one_slope():
    drift, random = calib.DriftCorrector(), Random()
    for _ in range(100):
        celsius = random.uniform(10, 30)
        drift.learn((celsius, 1.8 * celsius + 32), 70 + celsius / 10 + random.normal(0.05), 70)
    near(drift.correct((25, 77), 72.5), 70, 0.05)


def test_an_error_that_scales_with_the_reading_is_followed_as_its_gain_moves():
    drift, random = calib.DriftCorrector(through_origin=True), Random()
    for gain in [1.05] * 50 + [1.1] * 3:
        truth = random.uniform(2, 5)
        measured = gain * truth + random.normal(0.005)
        drift.learn(measured, measured, truth)
    near((drift.correct(4.4, 4.4), drift.correct(0, 0)), (4, 0), 0.02)


def test_a_reading_or_a_reference_that_freezes_teaches_nothing():
    for stuck in ("reading", "references"):
        drift, random, speed = calib.DriftCorrector(), Random(), 3.0
        for at in range(200):
            speed += random.normal(0.05)
            measured = 1.06 * speed + random.normal(0.02)
            if at < 100:
                last = measured, speed
                drift.learn(measured, measured, speed)
            elif stuck == "reading":  # A footpod in a car.
                drift.learn(0.0, 0.0, speed + 10)
            else:  # The truth creeps away from it.
                drift.learn(measured + at / 100 - 1, measured + at / 100 - 1, last[1])
        near(drift.correct(*[last[0]] * 2), last[1], 0.05)
        assert drift.status.disturbed and stuck in drift.status.message


def test_a_clock_set_to_another_epoch_is_exact_after_a_wild_first_reference():
    drift, epoch = calib.DriftCorrector(), 1790000000
    drift.learn(0, 0, 0)  # The receiver had no fix yet.
    for uptime in range(86400, 30 * 86400, 86400):
        drift.learn(uptime, uptime, epoch + uptime - uptime * 40 // 1000000)
    uptime = 35 * 86400
    assert abs(drift.correct(uptime, uptime) - (epoch + uptime - 121)) <= 1


def test_inputs_may_be_of_any_size():
    for size in (1e-12, 1e12):
        drift, random = calib.DriftCorrector(degree=3), Random()
        for at in range(80):
            x = random.uniform(0, 1) * (0.001 if at < 5 else 1)
            drift.learn(size * x, x * x * x + random.normal(0.01), 0)
        near(drift.correct(size * 0.9, 0.729), 0, 0.02)


def test_several_inputs_resume_under_the_line_that_made_them():
    rows = [((at % 5, at % 3), 2 * (at % 5) - at % 3, 0) for at in range(20)]
    data, drift = fed(calib.DriftCorrector(), rows).to_bytes(), calib.DriftCorrector()
    assert drift.resume(data)
    near(drift.correct((4, 1), 7), 0, 1e-3)
    assert drift.learn((4, 1), 7, 0)
    raised(ValueError, drift.learn, 4, 7, 0)
    assert not calib.DriftCorrector(inputs=3).resume(data)
    # A program that has since dropped an input starts again, and does not crash at every boot.
    for first_call, arguments in (("correct", (4, 7)), ("learn", (4, 7, 0))):
        drift = calib.DriftCorrector()
        assert drift.resume(data)
        getattr(drift, first_call)(*arguments)
        assert drift.options["inputs"] == 1 and drift.status.state != "full"


def test_a_start_of_another_degree_is_carried_on():
    factory = walk(calib.DriftCorrector(degree=2), Random(), 200).result
    for options in ({}, {"degree": 3}):
        drift = walk(calib.DriftCorrector(start=factory, **options), Random(2), 5, (1.4, 1.4))
        near((drift.correct(0.5, 70.7), drift.correct(2.5, 72.3)), (70, 70), 0.06)
