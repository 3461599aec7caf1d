"""DriftCorrector. The error is 0.8 * speed + 0.3 unless a test says otherwise."""

from kit import NAN, Random, near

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
    assert drift.status.state == "offset"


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
