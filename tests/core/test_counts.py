"""Exact sums of 16-bit readings."""

from array import array

from kit import NAN, SOFT, TIGHT, Random, answer, fed, near, raised, reason

import calib

EDGES = (-32768, -32767, -16384, -1, 0, 1, 181, 16384, 32767)


def moments(fit):
    return fit.sums.totals.monomials


def by_hand(fit, rows):
    def power(row, key):
        return row[0] ** (key % 5) * row[1] ** (key // 5 % 5) * row[-1] ** (key // 25)

    return [sum(power(row, key) for row in rows) for key in fit.sums.layout.keys]


def wild_rows(count, size):
    random = Random()
    return [
        [EDGES[random.whole(9)] if n % 2 else random.whole(65536) - 32768 for _ in range(size)]
        for n in range(count)
    ]


def test_sums_are_exact_in_any_order_and_after_any_merge():
    for kind in (calib.LineFit, calib.CircleFit, calib.EllipsoidFit):
        rows = wild_rows(700, kind.width)
        fit = fed(kind(counts=True), rows)
        assert moments(fit) == by_hand(fit, rows)
        assert moments(fed(kind(counts=True), sorted(rows))) == moments(fit)
        joined = (
            fed(kind(counts=True), rows[:123])
            + kind(counts=True)
            + fed(kind(counts=True), rows[123:])
        )
        assert joined.to_bytes() == fit.to_bytes()
        flat = array("h", [value for row in rows for value in row])
        assert fed(kind(counts=True), flat).to_bytes() == fit.to_bytes()


def test_the_extremes_are_exact_past_2_to_the_30_samples():
    for row in ([-32768] * 3, [32767, -32768, 32767], [32767] * 3):
        fit = fed(calib.SphereFit(counts=True), [row])
        for _ in range(31):
            fit.merge(fit)
        fit.extend([row] * 1100)
        assert fit.count == 2**31 + 1100
        assert moments(fit) == [value * fit.count for value in by_hand(fit, [row])]


def test_readings_out_of_range_are_skipped_not_wrapped():
    fit = calib.SphereFit(counts=True)
    for value in (32768, -32769, 65536, 2**32, 2**64 + 1, 1.5, NAN, 1e30):
        assert fit.add(value, 0, 0) is fit.add(0, 0, value) is False
    assert (fit.count, fit.skipped) == (0, 16)
    assert fit.add(1.0, 2.0, -3.0) is True
    raised(ValueError, fit.add, 1, 2, 3, 2)
    assert moments(fit) == by_hand(fit, [(1, 2, -3)])


def test_counts_give_the_answer_of_floats():
    shell = Random().shell(200, soft=SOFT)
    for unsigned, offset in ((False, -20000), (True, 60000)):
        for kind in (calib.LineFit, calib.EllipseFit, calib.EllipsoidFit):
            rows = Random().shell(200, 2, soft=SOFT) if kind.width == 2 else shell
            rows = [[round(value * 40) + offset for value in row] for row in rows]
            exact = fed(kind(counts=True, unsigned=unsigned), rows)
            near(answer(exact)[:2], answer(fed(kind(), rows))[:2], 500 * TIGHT)
    assert calib.LineFit(counts=True, unsigned=True).add(-1, 0) is False


def test_a_few_counts_of_noise_are_still():
    random = Random()
    for sd in (0.3, 0.5, 2):
        rows = [[round(value) for value in random.blur((100.4, 7.5, -3.3), sd)] for _ in range(300)]
        assert reason(fed(calib.SphereFit(counts=True), rows)) == "still"
