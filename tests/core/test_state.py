"""The saved-state format, on every runtime."""

import os

from kit import SOFT, Random, answer, every_fit, fed, near, raised

import calib
from calib.codec import checksum, to_bytes

FIXTURES = __file__.rsplit("/", 2)[0] + "/fixtures/format1/"


def test_a_resumed_fit_carries_on_bit_for_bit():
    for half_life in (None, 25):
        for fit, rows in every_fit(half_life=half_life):
            resumed = calib.from_bytes(fed(fit, rows[:77]).to_bytes())
            assert fed(resumed, rows[77:]).to_bytes() == fed(fit, rows[77:]).to_bytes()


def test_states_are_small():
    rows = Random().shell(300)
    for kind, limit in ((calib.LineFit, 192), (calib.CircleFit, 384), (calib.EllipsoidFit, 768)):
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
    raised(calib.StateError, calib.from_bytes, data + b"\0")


def test_a_newer_format_asks_for_an_upgrade():
    data = bytearray(calib.LineFit().to_bytes()[:-4])
    data[4] = 2
    assert "upgrade" in str(raised(calib.StateError, calib.from_bytes, data + checksum(data)))


def test_files_of_format_1_still_open():
    """They were written by a host and by a 32-bit board, and must never be regenerated."""
    names = os.listdir(FIXTURES)
    assert len(names) >= 30
    for name in names:
        thing = calib.load(FIXTURES + name)
        result = thing.solve() if hasattr(thing, "solve") else thing
        if result.model == "gyroscope":
            near(result.bias_at(30), (5, -2, 1.5), 0.05)
        elif hasattr(result, "center"):
            unit = 100 if "counts" in name else 0.002 if "accel" in name else 1
            near([value / unit for value in result.center], (20, -10, 30), 0.5)
        else:
            near(result.predict((3, 3) if result.model == "regression" else 3), 7, 0.5)


def test_a_hosts_sums_merge_with_a_boards():
    parts = [calib.load(FIXTURES + name) for name in ("ellipsoid_64.cal", "ellipsoid_32.cal")]
    joined = parts[0] + parts[1]
    assert joined.count == 400
    near(answer(joined)[:6], answer(parts[0])[:6], 1e-3)


def test_a_result_is_saved_whole():
    result = fed(calib.EllipseFit(), Random().shell(50, 2, soft=SOFT)).solve()
    loaded = calib.from_bytes(to_bytes(result))
    assert loaded.__dict__ == result.__dict__
    near(loaded.correct(1, 2) + (loaded.angle,), result.correct(1, 2) + (result.angle,), 0)
