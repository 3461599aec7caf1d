"""MagCalibrator against the ways a calibrator fails in the field."""

from array import array
from math import cos, sin

from kit import CENTER, NAN, SOFT, Random, distance, near, place, wander

import calib


def tumble(*arguments):
    return list(wander(*arguments))


def replayed(rows, compass=None, **options):
    compass = compass or calib.MagCalibrator(**options)
    for row in rows:
        compass.update(*row)
    return compass


def test_it_learns_hard_and_soft_iron_in_any_unit():
    rows = tumble(Random(), 500)
    for unit, offset in ((0.01, 0), (0.44, 5000), (1000, 0)):
        compass = replayed([[(value + offset) * unit for value in row] for row in rows])
        assert compass.status.state == "full"
        corrected = compass.correct(
            *[(value + offset) * unit for value in place((0.6, 0, 0.8), SOFT)]
        )
        near([value / compass.result.radius for value in corrected], (0.6, 0, 0.8), 0.005)


def test_it_offers_the_offset_first():
    compass, states = calib.MagCalibrator(), []
    assert compass.correct(1, 2, 3) == (1, 2, 3)
    for row in Random().shell(120, soft=SOFT):
        compass.update(*row)
        if compass.status.state not in states:
            states.append(compass.status.state)
    assert states == ["none", "offset", "full"]


def test_a_still_or_level_device_gets_nothing():
    random = Random()
    assert replayed([random.blur(CENTER, 0.3) for _ in range(1500)]).result is None
    assert (
        replayed([[round(v) for v in random.blur(CENTER, 0.6)] for _ in range(1500)]).result is None
    )
    level = [
        random.blur(place((cos(t / 9) / 2, sin(t / 9) / 2, 0.866), SOFT), 0.3) for t in range(500)
    ]
    compass = replayed(level)
    assert compass.result is None
    assert "z axis" in compass.status.message
    planar = replayed(level, planar=True)
    near(planar.result.center, place((0, 0, 0.866), SOFT)[:2], 0.3)
    assert planar.correct(1, 2, 3)[2] == 3


def test_a_pose_counts_once():
    random = Random()
    rest = (random.blur(place((0, 0, 1.1), SOFT), 0.3) for _ in range(5000))
    near(replayed(rest, replayed(tumble(random, 400))).result.center, CENTER, 0.25)


def test_it_passes_over_clipping_zeros_spikes_and_nan():
    rows = [[min(x, 58.0), y, z] for x, y, z in tumble(Random(), 900)]
    for at in range(5, 900, 41):
        rows[at] = ([0, 0, 0], [NAN, 1, 1], [-400.0, 90.0, 10.0])[at % 3]
    compass = replayed([[0, 0, 0]] * 100 + rows)
    near(compass.result.center, CENTER, 0.4)
    assert compass.skipped == 100 + sum(at % 3 < 2 for at in range(5, 900, 41))


def test_a_magnet_is_flagged_and_changes_nothing():
    random = Random()
    compass = replayed(tumble(random, 500))
    assert not compass.status.disturbed
    replayed(
        [[x + 150 * sin(n / 13), y, z] for n, (x, y, z) in enumerate(tumble(random, 30))], compass
    )
    assert compass.status.disturbed
    replayed(tumble(random, 60), compass)
    assert not compass.status.disturbed
    near(compass.result.center, CENTER, 0.25)


def test_it_keeps_its_result_through_rubbish():
    random = Random()
    compass = replayed(tumble(random, 500))
    replayed([random.blur(CENTER, 60) for _ in range(300)], compass)
    near(compass.result.center, CENTER, 0.3)


def test_it_relearns_after_a_jump_or_a_change_of_gain():
    random = Random()
    compass = replayed(tumble(random, 400))
    replayed(tumble(random, 600, (40, 10, 20)), compass)
    near(compass.result.center, (40, 10, 20), 0.3)
    replayed(([value / 20 for value in row] for row in wander(random, 2500)), compass)
    near(compass.result.center, (1, -0.5, 1.5), 0.02)


def test_it_follows_a_slow_drift():
    rows = ([x + n / 800, y, z] for n, (x, y, z) in enumerate(wander(Random(), 4000)))
    # The offset moves by 5; the sums remember about the last 1,150 readings.
    assert distance(replayed(rows).result.center, (25, -10, 30)) < 1.7


def test_a_field_in_the_wrong_unit_is_not_believed():
    rows = tumble(Random(), 300)
    assert replayed(rows, field=48).result
    compass = replayed(rows, field=0.48)
    assert compass.result is None
    assert "unit" in compass.status.message


def test_solving_can_wait():
    compass = replayed(tumble(Random(), 300), auto_solve=False)
    assert (compass.result, compass.solve_due) == (None, True)
    near(compass.solve().center, CENTER, 1)
    assert not compass.solve_due


def test_counts_are_corrected_in_place_to_a_count():
    rows = [[round(value * 300) for value in row] for row in tumble(Random(), 400)]
    compass = replayed(rows, counts=True)
    buffer = array("h", [value for row in rows[:50] for value in row] + [-32768, -32768, -32768])
    compass.correct_into(buffer)
    near(list(buffer[:150]), [value for row in rows[:50] for value in compass.correct(*row)], 0.6)
    assert buffer[152] == -32768
    assert compass.update(40000, 0, 0) is compass.update(NAN, 0, 0) is False


def test_it_carries_on_from_a_save():
    rows = [[round(value * 30) for value in row] for row in tumble(Random(), 300)]
    for counts in (False, True):
        for stop in (20, 200):
            compass = replayed(rows[:stop], counts=counts)
            resumed = calib.from_bytes(compass.to_bytes())
            state = replayed(rows[stop:], compass).to_bytes()
            near(replayed(rows[stop:], resumed).solve().center, compass.result.center, 3)
            assert len(state) <= 2048


def test_steps_give_the_answer_of_a_whole_solve():
    rows = tumble(Random(), 200)
    whole, stepped = (replayed(rows, auto_solve=False) for _ in range(2))
    slices = 1
    while stepped.step():
        slices += 1
        assert stepped.solve_due
    assert slices > 5
    assert (stepped.solve_due, stepped.step()) == (False, False)
    assert stepped.result.center == whole.solve().center


def test_a_save_or_a_copy_in_the_middle_of_a_solve_is_whole():
    rows = tumble(Random(), 300)
    for clone in (lambda compass: calib.from_bytes(compass.to_bytes()), calib.MagCalibrator.copy):
        for cut in range(20, 120, 7):
            compass = replayed(rows[:cut])
            twin = clone(compass)
            assert repr(twin.result) == repr(compass.result)
            centers = [replayed(rows[cut:], one).solve().center for one in (twin, compass)]
            near(centers[0], centers[1], 0.2)
            assert distance(twin.result.center, CENTER) < 0.5


def test_a_settled_compass_solves_seldom():
    compass, solves = replayed(tumble(Random(), 400)), 0
    for row in tumble(Random(2), 600):
        was_due = compass.solve_due
        compass.update(*row)
        solves += compass.solve_due and not was_due
    assert 2 <= solves <= 7
