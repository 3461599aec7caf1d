"""AccelCalibrator and GyroCalibrator, at 10 Hz."""

from math import sin

from kit import NAN, Random, near

import calib

OFFSET, GAINS = (0.04, -0.02, 0.06), (1.03, 0.97, 1.01)
FACES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))


def raw(way, offset=OFFSET):
    return [part * gain + start for part, gain, start in zip(way, GAINS, offset)]


def rest(accel, random, point, seconds=3, temperature=None, unit=1, limit=9):
    for step in range(10 * seconds + 10):
        x, y, z = random.blur(point, 0.004 if step < 10 * seconds else 0.3)
        accel.update(min(x, limit) * unit, y * unit, z * unit, temperature)


def worn(random, poses, offset=OFFSET, accel=None):
    accel = accel or calib.AccelCalibrator(10, auto_solve=False)
    for pose in range(poses):
        rest(accel, random, raw(random.direction(), offset))
        if pose % 4 == 3:
            accel.solve()
    return accel


def test_six_faces_give_offsets_and_gains_but_no_cross_terms():
    accel, random = calib.AccelCalibrator(10, gravity=9.8), Random()
    for face in FACES:
        assert accel.result is None
        assert accel.correct(1, 2, 3) == (1, 2, 3)
        rest(accel, random, raw(face), unit=10)
    assert (accel.status.state, accel.result.matrix[0][1]) == ("gains", 0)
    near(accel.correct(*[10 * value for value in raw((0.6, 0, -0.8))]), (5.88, 0, -7.84), 0.03)


def test_it_asks_for_the_missing_axis():
    accel, random = calib.AccelCalibrator(10), Random()
    for face in FACES[:4] * 2:
        rest(accel, random, raw(face))
    assert accel.result is None
    assert "z axis" in accel.status.message


def test_many_poses_give_cross_and_temperature_terms():
    accel, random = calib.AccelCalibrator(10, auto_solve=False), Random()

    def skewed(way, warmth):
        x, y, z = raw(way)
        return x + 0.02 * way[1] + 0.002 * (warmth - 25), y + 0.02 * way[0], z

    for pose in range(48):
        warmth = random.uniform(15, 35)
        rest(accel, random, skewed(random.direction(), warmth), temperature=warmth)
        if pose % 4 == 3:
            accel.solve()
    assert accel.status.state == "full"
    near(accel.correct(*skewed((0.6, 0.8, 0), 33), temperature=33), (0.6, 0.8, 0), 0.002)


def test_a_long_bad_pose_zeros_and_clipping_do_not_pull_it():
    random = Random()
    accel = worn(random, 20)
    rest(accel, random, raw((0, 0.66, 0.88)), 500)
    rest(accel, random, raw((1, 0, 0)), limit=0.9)
    for row in [(0, 0, 0)] * 100 + [(NAN, 0, 1)]:
        accel.update(*row)
    assert accel.skipped == 101
    near(accel.solve().center, OFFSET, 0.002)


def test_it_relearns_an_offset_that_jumps():
    random = Random()
    accel = worn(random, 60)
    near(accel.result.center, OFFSET, 0.001)
    near(worn(random, 40, (0.1, 0.02, 0), accel).result.center, (0.1, 0.02, 0), 0.002)


def hold(gyro, random, seconds, rate, temperature=None, moving=False, swing=0):
    for step in range(10 * seconds):
        x, y, z = random.blur(rate, 0.1)
        gyro.update(x + swing * sin(step / 7), y, z, temperature, moving)
    return gyro


def test_rest_is_found_by_variance_whatever_the_bias_or_unit():
    gyro, random = calib.GyroCalibrator(10), Random()
    assert hold(gyro, random, 30, (5, -2, 1), swing=40).result is None
    near(hold(gyro, random, 30, (5, -2, 1)).correct(5, -2, 1), (0, 0, 0), 0.03)
    near(hold(gyro, random, 60, (5, -2, 1), swing=1).result.bias, (5, -2, 1), 0.03)
    radians = calib.GyroCalibrator(10)
    for _ in range(300):
        radians.update(*random.blur((0.08, 0, 0), 0.002))
    near(radians.result.bias, (0.08, 0, 0), 0.0005)


def test_a_steady_turn_is_not_learnt_when_flagged_or_brief():
    random = Random()
    assert hold(calib.GyroCalibrator(10), random, 60, (0, 0, 3), moving=True).result is None
    gyro = hold(hold(calib.GyroCalibrator(10), random, 120, (1, 1, 1)), random, 40, (1, 1, 4))
    assert gyro.status.disturbed
    near(gyro.result.bias, (1, 1, 1), 0.03)
    near(hold(gyro, random, 200, (1, 1, 4)).result.bias, (1, 1, 4), 0.03)


def test_time_at_one_temperature_does_not_outweigh_the_rest():
    gyro, random = calib.GyroCalibrator(10, auto_solve=False), Random()
    for warmth in range(10, 41, 2):
        hold(gyro, random, 12, (warmth / 20, 1, 1), warmth)
    hold(gyro, random, 1500, (2.1, 1, 1), 40)
    assert gyro.solve() and gyro.status.state == "full"
    for warmth in (12, 20, 30):
        near(gyro.correct(warmth / 20, 1, 1, warmth), (0, 0, 0), 0.04)
    assert gyro.correct(0, 0, 0, 100) == gyro.correct(0, 0, 0, 900)


def test_zeros_and_a_stuck_gyroscope_are_passed_over():
    gyro = hold(calib.GyroCalibrator(10), Random(), 30, (5, -2, 1))
    for row in [(0, 0, 0)] * 2000 + [(250, 250, 250)] * 2000 + [(NAN, 0, 0)]:
        gyro.update(*row)
    near(gyro.result.bias, (5, -2, 1), 0.03)


def test_both_carry_on_from_a_save():
    accel = worn(Random(), 28)
    loaded = calib.from_bytes(accel.to_bytes())
    before, (kept, resumed) = (
        accel.result,
        [worn(Random(2), 4, accel=one).solve() for one in (accel, loaded)],
    )
    assert resumed.count == kept.count > before.count
    near(resumed.center + resumed.center_error, kept.center + kept.center_error, 1e-4)
    gyro = hold(calib.GyroCalibrator(10), Random(), 21, (5, -2, 1), 20)
    loaded = calib.from_bytes(gyro.to_bytes())
    kept, resumed = [hold(one, Random(2), 20, (5.1, -2, 1), 23).solve() for one in (gyro, loaded)]
    for celsius in (20, 23):
        near(resumed.bias_at(celsius), kept.bias_at(celsius), 0.03)


def test_a_steady_turn_gives_way_to_a_rest_within_seconds():
    gyro = hold(calib.GyroCalibrator(20), Random(), 200, (1, 1, 4))
    near(hold(gyro, Random(2), 10, (1, 1, 1)).solve().bias, (1, 1, 1), 0.05)


def test_a_first_rest_says_that_it_may_be_a_turn_until_another_agrees():
    gyro = hold(calib.GyroCalibrator(20), Random(), 20, (1, 1, 4))
    assert not gyro.status.ready and "steady turn" in gyro.status.message
    assert gyro.solve().bias_error[2] > 3 and not calib.from_bytes(gyro.to_bytes()).status.ready
    assert "steady turn" in hold(gyro, Random(2), 10, (1, 1, 1)).status.message
    hold(gyro, Random(3), 2, (30, 1, 1), moving=True)
    assert hold(gyro, Random(4), 6, (1, 1, 1)).status.message == "Calibrated."
    assert max(gyro.solve().bias_error) < 0.1 and calib.from_bytes(gyro.to_bytes()).status.ready


def test_one_rest_is_enough_if_it_is_vouched_for():
    gyro = hold(calib.GyroCalibrator(20), Random(), 20, (1, 1, 4))
    gyro.vouch_for_rest()
    assert max(gyro.solve().bias_error) < 0.1 and gyro.status.ready
