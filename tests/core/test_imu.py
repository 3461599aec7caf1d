"""ImuCalibrator against known truth."""

from array import array
from math import pi, sin

from imu_device import BIAS, OFFSET, RATE, Device, level, still, swinging, tumbling
from kit import NAN, SINGLE, SOFT, distance, fed, near, raised

import calib


def new(**options):
    return calib.ImuCalibrator(RATE, options.pop("gyro_unit", "deg/s"), **options)


def walked(seconds=25, **options):
    return fed(new(**options), Device().readings(swinging, seconds))


def test_it_passes_readings_through_and_then_corrects_them():
    imu, device = new(), Device()
    assert (imu.result, imu.status.state) == (None, "none")
    assert imu.correct((1, 2, 3), (4, 5, 6), (7, 8, 9)) == ((1, 2, 3), (4, 5, 6), (7, 8, 9))
    assert imu.correct((1, 2, 3), (4, 5, 6))[2] is None
    imu.extend(device.readings(swinging, 40))
    assert (imu.status.state, imu.result.mag) == ("full", imu.mag.result)
    assert imu.accel.result and imu.result.accel is imu.accel.result
    for got, truth, error in zip(imu.mag.result.center, OFFSET, imu.mag.result.center_error):
        assert abs(got - truth) < min(3 * error, 1.5)
    _, gyro, mag = imu.correct(*next(device.readings(still, 1)))
    near(gyro, (0, 0, 0), 0.5)
    near(mag, device.field, 1.8)


def test_a_tumble_gives_the_soft_iron():
    imu = fed(new(), Device().readings(tumbling, 25))
    assert imu.mag.status.state == "full"
    near(imu.mag.result.center, OFFSET, 0.3)
    undone = [imu.mag.correct(*[a + 50 * b for a, b in zip(OFFSET, axis)]) for axis in SOFT]
    near(undone, [[50 * (i == j) for j in range(3)] for i in range(3)], 0.5)


def test_level_turns_give_a_heading_and_leave_the_vertical_open():
    imu = fed(new(), Device().readings(level, 50))
    mag = imu.mag.result
    for got, truth, error in zip(mag.center, OFFSET, mag.center_error):
        assert abs(got - truth) < 3 * error
    assert mag.center_error[2] > 20 > 3 * max(mag.center_error[:2])
    near(mag.center[:2], OFFSET[:2], 2.5)
    assert "along z" in imu.mag.status.message


def test_it_follows_an_offset_that_jumps_and_says_so_meanwhile():
    device = Device()
    imu, flagged = fed(new(), device.readings(swinging, 20)), 0
    device.offset = (140, -60, 290)
    for row in device.readings(swinging, 35):
        imu.update(*row)
        flagged += imu.status.disturbed
    assert flagged > RATE and not imu.status.disturbed
    near(imu.mag.result.center, device.offset, 2)


def test_a_passing_magnet_is_flagged_and_changes_little():
    device = Device()
    imu = fed(new(), device.readings(swinging, 25))
    before = imu.mag.result.center
    for at, (accel, gyro, (x, y, z)) in enumerate(device.readings(swinging, 3)):
        imu.update(accel, gyro, (x, y, z - 90 * sin(pi * at / 60) ** 2))
        assert imu.mag.status.disturbed or not 20 < at < 45
    imu.extend(device.readings(swinging, 3))
    assert not imu.status.disturbed
    near(imu.mag.result.center, before, 0.7)


def test_gravity_alone_gives_the_bias_while_moving():
    imu = fed(new(), (row[:2] for row in Device().readings(swinging, 45)))
    for got, truth, error in zip(imu.gyro.result.bias, BIAS, imu.gyro.result.bias_error):
        assert abs(got - truth) < 3 * error
    assert distance(imu.gyro.result.bias, BIAS) < 1
    assert imu.mag.result is None and "magnetometer" not in imu.status.message


def test_a_rest_gives_the_bias_and_a_steady_turn_does_not():
    near(fed(new(), Device().readings(still, 6)).gyro.result.bias, BIAS, 0.05)
    assert fed(new(), Device().readings(lambda t: (0, 0, 4), 15)).gyro.result is None
    tilting = Device().readings(lambda t: (2, 0, 0), 15)
    assert fed(new(), (row[:2] for row in tilting)).gyro.result is None


def test_a_pose_that_turns_is_no_rest_for_the_accelerometer():
    device = Device()
    imu = fed(new(), device.readings(still, 6))
    for accel, gyro, _ in device.readings(lambda t: (0, 0, 12), 10):
        imu.update((accel[0] + 0.2, accel[1], accel[2]), gyro)  # A car on a roundabout.
    assert imu.accel.status.progress == 0  # One pose spans nothing.


def turned_between_rests(imu, gains, dt):
    device = Device()
    device.gains = gains
    imu.extend(row[:2] for row in device.readings(still, 5))
    for _ in range(22):
        axis, start = device.random.direction(), device.seconds

        def turn(t, axis=axis, start=start):
            return [260 * sin(pi * (t - start)) ** 2 * part for part in axis]

        for motion, seconds in ((turn, 1), (still, 2.4)):
            imu.extend(row[:2] + (None, None, dt) for row in device.readings(motion, seconds))
    return imu


def test_turns_between_rests_give_the_gains():
    imu = turned_between_rests(new(), (1.04, 0.97, 1.02), 1 / RATE)
    assert imu.status.state == imu.gyro.status.state == "full"
    near(imu.gyro.result.matrix, ((1 / 1.04, 0, 0), (0, 1 / 0.97, 0), (0, 0, 1 / 1.02)), 0.006)


def test_a_gain_common_to_all_axes_is_put_down_to_the_clock():
    imu = turned_between_rests(calib.ImuCalibrator(RATE / 0.9, "deg/s"), (1, 1, 1), None)
    near(imu.correct((0, 0, 1), [100 + value for value in BIAS])[1], (100, 100, 100), 0.6)
    near(imu.result.rate, RATE, 0.1)
    near(calib.from_bytes(imu.to_bytes()).result.rate, RATE, 0.1)
    assert len(imu.to_bytes()) < 1800 or not SINGLE  # That leaves room for a curve and a rival.


def test_swapped_axes_are_named_and_then_undone():
    rows = [(a, g, (y, x, -z)) for a, g, (x, y, z) in Device().readings(swinging, 20)]
    imu = fed(new(), rows)
    assert imu.mag.result is None and imu.is_mistaken()
    assert 'mag_axes="y,x,-z"' in imu.status.message
    imu = fed(new(mag_axes="y,x,-z"), rows)
    near(imu.mag.result.center, (-80, 120, -300), 2.5)
    x, y, z = rows[-1][2]
    near(imu.correct(*rows[-1])[2], walked(20).mag.correct(y, x, -z), 0.01)


def test_a_wrong_unit_or_rate_is_named():
    rows = list(Device().readings(swinging, 26))
    for imu in (new(gyro_unit="rad/s"), new(gyro_unit=pi / 180), calib.ImuCalibrator(2 * RATE, 1)):
        assert fed(imu, rows).result is None
        assert "`gyro_unit` and `rate`" in imu.status.message


def test_clipping_a_slow_magnetometer_and_lost_samples_give_the_right_answer():
    clipped, slow, gappy, last = new(), new(), new(), 0
    for at, (accel, gyro, mag) in enumerate(Device().readings(swinging, 35)):
        clipped.update(accel, [max(-80, min(80, rate)) for rate in gyro], mag)
        slow.update(accel, gyro, None if at % 4 else mag)
        if at % 7 and at % 100 > 8:
            gappy.update(accel, gyro, mag, dt=(at - last) / RATE)
            last = at
    assert "clipped" in clipped.status.message
    assert clipped.mag.result is None or distance(clipped.mag.result.center, OFFSET) < 3
    for imu in (slow, gappy):
        assert distance(imu.mag.result.center, OFFSET) < 3


def test_bad_readings_are_skipped_and_bad_settings_refused():
    imu = new()
    for at, (accel, gyro, mag) in enumerate(Device().readings(swinging, 25)):
        bad = (NAN, 1e30, 0)
        row = [bad if at % 150 == 40 * part else one for part, one in enumerate((accel, gyro, mag))]
        assert imu.update(*row, temperature=NAN) == (row[1] is not bad)
    assert not imu.update((0, 0, 0), (0, 0, 0), (0, 0, 0))
    assert imu.skipped == 5
    assert distance(imu.mag.result.center, OFFSET) < 2.5
    for options in ({"gyro_unit": "rpm"}, {"gyro_unit": 0}, {"mag_axes": "x,x,z"}, {"start": 3}):
        raised(ValueError, new, **options)
    raised(ValueError, calib.ImuCalibrator, 1, "deg/s")
    raised(ValueError, imu.extend, [[1] * 8])


def test_a_copy_goes_on_alike_and_a_loaded_one_nearly_so():
    rows = list(Device().readings(still, 4)) + list(Device().readings(swinging, 40))
    for stop in (0, 93, 301):
        imu = fed(new(), rows[:stop])
        loaded, twin = calib.from_bytes(imu.to_bytes()), imu.copy()
        assert fed(twin, rows[stop:]).to_bytes() == fed(imu, rows[stop:]).to_bytes()
        near(fed(loaded, rows[stop:]).solve().mag.center, imu.mag.result.center, 0.5)
        near(loaded.gyro.result.bias, imu.gyro.result.bias, 0.05)


def test_solving_can_wait():
    imu = walked(15, auto_solve=False)
    assert (imu.result, imu.solve_due) == (None, True)
    assert distance(imu.solve().mag.center, OFFSET) < 4


def test_it_corrects_with_a_start_at_once_improves_on_it_and_resets_to_it():
    factory, device = fed(new(), Device().readings(tumbling, 20)).result, Device(2)
    imu = new(start=factory)
    assert imu.correct((0, 0, 1), BIAS, OFFSET) == factory.correct((0, 0, 1), BIAS, OFFSET)
    device.offset, device.bias = (124, -83, 302), (3.8, -2.6, 1.5)
    imu.extend(device.readings(swinging, 35))
    near(imu.mag.result.center, device.offset, 0.7)
    near(imu.mag.result.matrix, factory.mag.matrix, 0.01)
    near(imu.gyro.result.bias, device.bias, 0.4)
    imu = calib.from_bytes(imu.to_bytes())
    imu.reset()
    assert imu.mag.result.center == factory.mag.center
    assert new(start=factory.mag).result.gyro is None


def at_50_hz(**options):
    """Told that time runs faster, so that it learns from each step in slices."""
    return calib.ImuCalibrator(2.5 * RATE, 2.5, **options)


def test_steps_reach_the_truth_and_so_does_saving_between_slices():
    stepped, device = at_50_hz(auto_solve=False), Device()
    for at, row in enumerate(Device().readings(swinging, 60)):
        stepped.update(*row)
        if at % 2:
            stepped.step()
    near(stepped.mag.result.center, OFFSET, 1.5)
    imu = fed(at_50_hz(), device.readings(swinging, 7))
    for row in device.readings(swinging, 3):
        twin = calib.from_bytes(imu.to_bytes())
        assert repr(twin.result) == repr(imu.result)
        imu.update(*row)
    near(fed(imu, device.readings(swinging, 50)).mag.result.center, OFFSET, 1.5)


def in_counts(rows):
    scales = (4000, 100, 30)
    return [[round(k * value) for k, one in zip(scales, row) for value in one] for row in rows]


def test_a_fifos_counts_are_learnt_from_and_corrected_in_place():
    rows = in_counts((a, g, (y, x, -z)) for a, g, (x, y, z) in Device().readings(swinging, 30))
    options = {"gyro_unit": 0.01, "gravity": 4000, "counts": True, "mag_axes": "y,x,-z"}
    for width in (6, 9):
        imu, one_by_one = new(**options), fed(new(**options), [row[:width] for row in rows])
        for at in range(0, len(rows), 10):
            fifo = array("h", [value for row in rows[at : at + 10] for value in row[:width]])
            imu.extend(memoryview(fifo), width)
        assert imu.to_bytes() == one_by_one.to_bytes()
        near(imu.gyro.result.bias, [100 * value for value in BIAS], 100)
        imu.correct_into(fifo, width)
        row = rows[-1]
        expected = sum(imu.correct(row[:3], row[3:6], row[6:]), ())
        near(list(fifo[-width:]), expected[:width], 0.6)
    near(imu.mag.result.center, (-2400, 3600, -9000), 60)
    raised(ValueError, imu.extend, array("h", [1] * 12))
    raised(ValueError, imu.extend, bytes(18))
    raised(ValueError, new().correct_into, fifo)
