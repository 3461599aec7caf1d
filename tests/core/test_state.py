"""The saved-state format, on every runtime."""

import struct
from array import array

from imu_device import BIAS, RATE, Device, swinging
from kit import SINGLE, SOFT, Random, every_fit, fed, near, raised, wander

import calib
from calib.state import VERSION, crc32, to_bytes


def checksum(data):
    return struct.pack("<I", crc32(data))


def test_a_resumed_fit_carries_on_bit_for_bit():
    for half_life in (None, 25):
        for fit, rows in every_fit(half_life=half_life):
            resumed = calib.from_bytes(fed(fit, rows[:77]).to_bytes())
            assert fed(resumed, rows[77:]).to_bytes() == fed(fit, rows[77:]).to_bytes()


def test_states_are_small():
    rows = Random().shell(300)
    for kind, limit in ((calib.LineFit, 256), (calib.CircleFit, 512), (calib.EllipsoidFit, 896)):
        fit = fed(kind(half_life=1234.5), (row[: kind.width] for row in rows * 60))
        assert len(fit.to_bytes()) <= limit


def test_the_checksum_is_crc32():
    assert checksum(b"123456789") == bytes((0x26, 0x39, 0xF4, 0xCB))


def test_every_cut_and_flipped_bit_is_noticed():
    data = fed(calib.LineFit(), [(1, 2), (3, 5), (4, 4)]).to_bytes()
    for at in range(len(data)):
        raised(calib.StateError, calib.from_bytes, data[:at])
        for bit in range(8):
            damaged = bytearray(data)
            damaged[at] ^= 1 << bit
            raised(calib.StateError, calib.from_bytes, damaged)


def test_a_page_of_eeprom_may_have_padding_after_the_record():
    data = fed(calib.SphereFit(), Random().shell(9)).to_bytes()
    for padding in (b"\0", b"\xff" * 4000, data):
        for page in (data + padding, memoryview(bytearray(data + padding))):
            assert calib.from_bytes(page).to_bytes() == data
        raised(calib.StateError, calib.from_bytes, data[:-1] + bytes([data[-1] ^ 1]) + padding)
    raised(calib.StateError, calib.from_bytes, b"\xff" * 4096)


def test_a_subclass_can_override_add_and_be_copied_but_not_saved():
    class Mirrored(calib.LineFit):
        def add(self, x, y, weight=1):
            return super().add(x, -y, weight)

    for counts in (False, True):
        fit = fed(Mirrored(counts=counts), [(0, 1), (1, 3)])
        fit.extend(array("h", [2, 5]))
        twin = fit.copy() + fit
        assert (type(twin), twin.count, fit.count) == (Mirrored, 6, 3)
        near(twin.solve().slope, -2, 1e-5)
        assert "Mirrored cannot be saved" in str(raised(TypeError, fit.to_bytes))


def attributes(thing):
    """All that an object holds, as plain values. Those with a leading underscore are scratch."""
    if isinstance(thing, (list, tuple, array)):
        return [attributes(item) for item in thing]
    if not hasattr(thing, "__dict__"):
        return thing
    return {name: attributes(value) for name, value in thing.__dict__.items() if name[0] != "_"}


def test_the_format_leaves_out_nothing_that_a_fit_knows():
    for fit, rows in every_fit(half_life=30):
        assert attributes(calib.from_bytes(fed(fit, rows).to_bytes())) == attributes(fit)


def test_a_loaded_calibrator_has_the_options_the_result_and_the_state():
    random = Random()
    things = [calib.DriftCorrector(), calib.AccelCalibrator(7), calib.GyroCalibrator(7)]
    things.append(calib.MagCalibrator())
    for step, row in enumerate(wander(random, 400)):
        things[-4].learn(step % 7, step % 7 + random.normal() + 50 * (step > 397), 0)
        for calibrator in things[-3:-1]:
            calibrator.update(*random.blur((0.1, 0.2, 1), 0.001), temperature=20 + step / 50)
        things[-1].update(*row)
    for seconds in (2, 20):
        things.append(fed(calib.ImuCalibrator(RATE, "deg/s"), Device().readings(swinging, seconds)))
    for thing in things:
        loaded = calib.from_bytes(thing.to_bytes())
        assert (loaded.options, loaded.skipped) == (thing.options, thing.skipped)
        assert attributes(loaded.result) == attributes(thing.result)
        assert loaded.status.state == thing.status.state


def test_a_newer_format_asks_for_an_upgrade():
    data = bytearray(calib.LineFit().to_bytes()[:-4])
    data[4] = VERSION + 1
    assert "upgrade" in str(raised(calib.StateError, calib.from_bytes, data + checksum(data)))


def test_a_result_is_saved_whole():
    result = fed(calib.EllipseFit(), Random().shell(50, 2, soft=SOFT)).solve()
    loaded = calib.from_bytes(to_bytes(result))
    assert loaded.__dict__ == result.__dict__
    near(loaded.correct(1, 2) + (loaded.angle,), result.correct(1, 2) + (result.angle,), 0)


def test_a_boards_imu_state_fits_an_rtcs_memory_whatever_it_holds():
    """Every part is at its largest at once, which no recording has shown."""
    imu, random = calib.ImuCalibrator(RATE, "deg/s"), Random()
    imu.extend(Device().readings(swinging, 10))
    learner, gyro = imu.learner, imu.gyro
    for at in range(30):
        learner.accel.learn_rest(random.direction(), 20 + at)
        imu.solve()
    for at in range(9):
        learner.accel.learn_rest(random.blur(random.direction(), 0.1), 20 + at)
    gyro.curve, gyro.gains = gyro.new_curve(), gyro.new_unfinished_gains()
    for at in range(20):
        gyro.curve.add(random.blur(BIAS, 0.1) + [at, 1, 0])
    gyro.result.coefficients = (tuple(random.blur((1, 0, 0, 0), 0.1)),) * 3
    imu.solve()
    learner.tracker.alternative, imu.mag.wiring.sums = (
        learner.tracker.new_alternative(),
        imu.mag.wiring.new_sums(),
    )
    data = imu.to_bytes()
    assert len(data) <= 2048 or not SINGLE
    assert repr(calib.from_bytes(data).result.mag) == repr(imu.result.mag)
