"""ImuCalibrator on a battery: a gyroscope that is off, deep sleep, and settings that change."""

from array import array

from imu_device import BIAS, OFFSET, RATE, Device, still, swinging, tumbling
from kit import SINGLE, Random, distance, fed, near, raised, wander

import calib


def new(**options):
    return calib.ImuCalibrator(RATE, options.pop("gyro_unit", "deg/s"), **options)


def walked(device, seconds=25):
    return fed(new(), device.readings(swinging, seconds))


def without_gyro(rows):
    return ((accel, None, mag) for accel, _, mag in rows)


def test_with_the_gyroscope_off_results_stand_and_a_magnet_still_shows():
    device = Device()
    imu = walked(device)
    center, bias = imu.solve().mag.center, imu.gyro.result.bias
    imu.extend(without_gyro(device.readings(swinging, 10)))
    assert imu.status.ready and not imu.status.disturbed
    near(imu.solve().mag.center + imu.gyro.result.bias, center + bias, 1e-3)
    accel, _, mag = next(device.readings(still, 1))
    assert imu.correct(accel, None, mag) == (imu.accel.correct(*accel), None, imu.mag.correct(*mag))
    device.offset = (120, -80, 400)
    imu.extend(without_gyro(device.readings(swinging, 1)))
    assert (imu.status.disturbed, imu.status.hint) == (True, "disturbed")


def test_with_the_gyroscope_off_rests_teach_the_accelerometer():
    imu, random = new(), Random()
    for _ in range(14):
        pose = [
            1.02 * part + offset for part, offset in zip(random.direction(), (0.04, -0.02, 0.06))
        ]
        for _ in range(3 * RATE):
            imu.update(random.blur(pose, 0.003), None)
    near(imu.solve().accel.center, (0.04, -0.02, 0.06), 0.003)
    assert imu.gyro.result is None and imu.wants_gyro


def test_the_gyroscope_is_wanted_from_cold_but_not_through_a_rest():
    imu, seconds_on = new(), 0
    for accel, gyro, mag in Device().readings(still, 40):
        seconds_on += imu.wants_gyro / RATE
        imu.update(accel, gyro if imu.wants_gyro else None, mag)
    assert 2 < seconds_on < 8
    near(imu.gyro.result.bias, BIAS, 0.05)
    imu.extend(without_gyro(Device().readings(swinging, 1)))
    assert imu.wants_gyro


def test_it_learns_through_deep_sleeps_from_two_kilobytes():
    device, memory = Device(), b""
    for wake in range(9):
        imu = new()
        assert imu.resume(memory) == (wake > 0)
        memory = fed(imu, device.readings(swinging, 3)).to_bytes()
        assert len(memory) <= 2048 or not SINGLE
        list(device.readings(swinging, 1))
    assert imu.status.ready and distance(imu.mag.result.center, OFFSET) < 3.5


def test_what_is_missing_damaged_or_of_another_kind_is_not_resumed():
    imu = walked(Device())
    data, center = imu.to_bytes(), imu.mag.result.center
    others = calib.MagCalibrator().to_bytes(), calib.LineFit().to_bytes()
    for saved in (
        "no such file",
        b"",
        bytes(2048),
        data[:-1],
        data[:99] + b"x" + data[100:],
    ) + others:
        assert imu.resume(saved) is False
    assert imu.mag.result.center == center
    fresh = new()
    assert fresh.resume(bytearray(data) + bytes(99)) is True
    assert fresh.mag.result.center == center


def test_the_programs_settings_win_and_what_still_holds_is_kept():
    old = walked(Device(), 30)
    data = old.to_bytes()
    for options, kept in (
        ({"mag_axes": "y,x,-z"}, (True, True, True)),
        ({"gyro_unit": 0.5}, (True, False, True)),
        ({"gravity": 9.75}, (False, True, True)),
        ({"field": 500}, (True, True, False)),
        ({"auto_solve": False}, (True, True, True)),
    ):
        imu = new(**options)
        assert imu.resume(data) and imu.options == new(**options).options
        for name, is_kept in zip(("accel", "gyro", "mag"), kept):
            assert repr(getattr(imu.result, name)) == repr(
                getattr(old.result, name) if is_kept else None
            )
        assert calib.from_bytes(imu.to_bytes()).options == imu.options


def test_the_other_calibrators_resume_too():
    compass = fed(calib.MagCalibrator(), wander(Random(), 200))
    data = compass.to_bytes()
    for options, holds in (
        ({}, True),
        ({"field": 50}, True),
        ({"field": 1}, False),
        ({"planar": True}, False),
    ):
        other = calib.MagCalibrator(**options)
        assert other.resume(data) is holds
        assert repr(other.result) == repr(compass.result if holds else None)
    drift = fed(
        calib.DriftCorrector(), [(at % 5, 2 * (at % 5) + at % 3 / 99, 0) for at in range(20)]
    )
    slower = calib.DriftCorrector(half_life=500)
    assert slower.resume(drift.to_bytes()) and not calib.DriftCorrector(2).resume(drift.to_bytes())
    near(slower.correct(3, 6), 0, 0.05)


def test_a_start_in_another_unit_is_converted():
    start = fed(new(), Device().readings(still, 6)).result
    imu, counts = new(gyro_unit=0.061, start=start), [value / 0.061 for value in BIAS]
    near(imu.correct((0, 0, 1), counts)[1], (0, 0, 0), 1)
    near(imu.gyro.result.bias_at(20), counts, 1)


def test_the_status_says_when_it_is_ready_and_keeps_advice_apart_from_mistakes():
    imu = new()
    assert (imu.status.ready, imu.status.hint) == (False, "still")
    imu.extend(Device().readings(still, 6))
    assert (imu.status.ready, imu.status.hint) == (False, "walk")
    imu = walked(Device(), 20)
    assert (imu.status.ready, imu.status.progress, imu.problem()) == (True, 1, None)
    rows = [(a, g, (y, x, -z)) for a, g, (x, y, z) in Device().readings(tumbling, 15)]
    status = fed(new(), rows).status
    assert (status.ready, status.hint) == (False, "mag_axes")
    assert "mag_axes" in status.message and "mag_axes" not in status.advice
    singles = (
        calib.MagCalibrator(),
        calib.AccelCalibrator(9),
        calib.GyroCalibrator(9),
        calib.DriftCorrector(),
    )
    assert [one.status.hint for one in singles] == ["turn", "poses", "still", "reference"]


def test_a_fifo_may_be_in_the_chips_own_order():
    options = {"gyro_unit": 0.01, "gravity": 4000, "counts": True}
    usual, own = new(**options), new(**options)
    for accel, gyro, _ in Device().readings(still, 6):
        accel, gyro = (
            [round(4000 * value) for value in accel],
            [round(100 * value) for value in gyro],
        )
        first, second = array("h", accel + gyro), array("h", gyro + accel)
        usual.extend(first, 6)
        own.extend(second, order="gyro,accel")
    assert own.to_bytes() == usual.to_bytes()
    own.correct_into(second, order="gyro,accel")
    near(list(second), [0, 0, 0] + accel, 40)
    for order in ("gyro", "gyro,gyro", "gyro,mag", "gyro,accel,mag"):
        raised(ValueError, own.extend, second, order=order)
