"""What only a real MicroPython can show: allocation, and live memory."""

import gc
from array import array

import micropython
from kit import CENTER, SOFT, Random, near

import calib
from calib.counts import kernel, kernel_viper
from calib.counts import sums as exact


def locked(action):
    """Run `action` as an interrupt would: any allocation raises MemoryError."""
    micropython.heap_lock()
    try:
        action()
    finally:
        micropython.heap_unlock()


def exact_without_allocating(kind, values):
    fit = kind(counts=True)
    view = memoryview(values)

    def interrupt():
        fit.extend(values)
        fit.extend(view)
        if kind.width == 2:
            fit.add(-32768, 32767)
            fit.add(40000, 0)
        else:
            fit.add(-32768, 32767, -32768)
            fit.add(0, 0, -40000)

    locked(interrupt)
    assert (fit.count, fit.skipped) == (2 * len(values) // kind.width + 1, 1)
    return fit.to_bytes()


def test_both_kernels_give_the_same_sums_without_allocating():
    random = Random()
    values = array("h", [random.whole(65536) - 32768 for _ in range(3600)])
    assert exact.USES_VIPER
    for kind in (calib.LineFit, calib.CircleFit, calib.EllipsoidFit):
        states = []
        for module in (kernel, kernel_viper):
            exact.ExactPlaneSums.add, exact.ExactSpaceSums.add = module.add_pair, module.add
            states.append(exact_without_allocating(kind, values))
        assert states[0] == states[1]


def test_a_solve_sees_whole_samples_while_an_interrupt_adds():
    fit = calib.SphereFit(counts=True)

    def interrupt(_):
        fit.add(3, 0, 0)
        if fit.sums.words[kernel.TURN] < 5000:
            micropython.schedule(interrupt, None)

    # The interrupt now runs at every jump of the code that reads the sums.
    micropython.schedule(interrupt, None)
    count = 0
    while count < 5000:
        count, x, _, _, xx = fit.sums.totals.monomials[:5]
        assert (x, xx) == (3 * count, 9 * count)


def test_a_merge_loses_no_sample_that_an_interrupt_adds_meanwhile():
    fit, other = calib.SphereFit(counts=True), calib.SphereFit(counts=True)
    other.add(0, 5, 0)
    added = [0]

    def interrupt(_):
        fit.add(3, 0, 0)
        added[0] += 1
        if added[0] < 20000:
            micropython.schedule(interrupt, None)

    micropython.schedule(interrupt, None)
    merges = 0
    while added[0] < 20000:
        fit.merge(other)
        merges += 1
    assert merges > 1
    assert fit.sums.totals.monomials[:3] == [20000 + merges, 3 * 20000, 5 * merges]
    assert fit.count == 20000 + merges


def test_the_magnetometer_passes_over_samples_and_corrects_without_allocating():
    rows = [[round(100 * value) for value in row] for row in Random().shell(200, soft=SOFT)]
    compass = calib.MagCalibrator(counts=True)
    for row in rows + [rows[0]] * 3:
        compass.update(*row)
    compass.solve()
    x, y, z = rows[0]
    buffer = array("h", rows[0])

    def resting():
        for step in range(2000):
            compass.update(x + step % 7, y, z - step % 3)
        for step in range(20):
            compass.update(0, 0, 0)
            compass.update(x, 50000, z)
            compass.update(x + 9000 + 900 * step, y, z)
        compass.correct_into(buffer)

    locked(resting)
    near(list(buffer), compass.correct(x, y, z), 0.6)
    near(compass.result.center, [100 * value for value in CENTER], 30)


def live_memory_after(add, rows, count):
    for index in range(count):
        row = rows[index % 997]
        add(row[0], row[1]) if len(row) == 2 else add(row[0], row[1], row[2])
    gc.collect()
    return gc.mem_alloc()


def test_live_memory_does_not_grow():
    space = Random().shell(997)
    plane = [row[:2] for row in space]
    for add, rows, count in (
        (calib.LineFit().add, plane, 1_000_000),
        (calib.CircleFit(half_life=1000).add, plane, 1_000_000),
        (calib.EllipsoidFit().add, space, 1_000_000),
        (calib.PolynomialFit(2).add, plane, 20_000),
    ):
        early = live_memory_after(add, rows, 1000)
        late = live_memory_after(add, rows, count)
        # The collector is conservative, so a few dead blocks come and go.
        assert abs(late - early) <= 512, (early, late)
