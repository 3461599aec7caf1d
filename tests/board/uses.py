"""All that the manual says of one part's classes, on MicroPython: uses.py PART [saving | counts]"""

import gc
import os
import sys
from array import array

from imu_device import BIAS, OFFSET, RATE, Device, still, swinging, tumbling
from kit import CENTER, SOFT, Random, fed, near, raised, wander

import calib

FIXTURES = __file__.rsplit("/", 2)[0] + "/fixtures/"
CURVE = [(x, 1 + 2 * x + x % 3 / 10) for x in range(1, 20)]


def shown(result):
    assert str(result) and repr(result)
    return result


def fixtures(*starts):
    for folder in ("format1", "format2", "format3", "format4"):
        for name in os.listdir(FIXTURES + folder):
            if any(name.startswith(start) for start in starts) and "counts" not in name:
                yield calib.load(FIXTURES + folder + "/" + name)


def use_fit(make, rows, extra, **options):
    """`make` takes the options that all fits have."""
    assert "add more" in str(raised(calib.FitError, make().solve))
    fit = fed(make(half_life=500), rows)
    result = shown((fit + fit.copy()).solve(**options))
    shown(fit.solve(method="ols"))
    if extra == "saving":
        for path, thing in (("fit.cal", fit), ("result.cal", result), ("result.json", result)):
            calib.save(path, thing)
            assert type(calib.load(path)) is type(thing)
        assert calib.from_bytes(fit.to_bytes()).count == len(rows)
    if extra == "counts" and "counts" in fit.options:
        counts = array("h", [round(100 * value) for row in rows for value in row])
        shown(fed(make(counts=True), counts).solve())
    return result


def use_calibrator(make, rows, name):
    taught = fed(make(), rows)
    result = shown(taught.solve())
    assert str(taught.status) and taught.copy().result
    calib.save("state.cal", taught)
    calib.save("result.json", result)
    assert make().resume("state.cal") and make(auto_solve=False).resume(taught.to_bytes())
    assert not make().resume(FIXTURES + "format1/line_32.cal")
    started = fed(make(start=calib.load("result.json")), rows)
    assert calib.from_bytes(started.to_bytes()).solve()
    assert len([shown(getattr(one, "result", one)) for one in fixtures(name)]) > 3
    return result


def line(extra):
    result = use_fit(calib.LineFit, CURVE, extra)
    near(result.invert(result.correct(5)), 5, 1e-4)
    assert result.invert_error(9) > 0 and result.predict_error(9) > 0
    use_fit(lambda **options: calib.LineFit(True, **options), CURVE, extra, noise_ratio=1)
    raised(calib.FitError, fed(calib.LineFit(), [(0, 1), (1, 1), (2, 1)]).solve().invert, 1)
    assert extra != "saving" or len(list(fixtures("line"))) > 5


def curves(extra):
    result = use_fit(lambda **options: calib.PolynomialFit(2, **options), CURVE, extra)
    near(result.invert(result.correct(5)), 5, 1e-4)
    assert result.invert_error(9) > 0
    rows = [(x, x * x % 7, y) for x, y in CURVE]
    assert use_fit(lambda **options: calib.RegressionFit(2, **options), rows, extra).predict((1, 1))
    table = [(32650, 0), (19900, 10), (10000, 25), (3603, 50), (1481, 75)]
    near(use_fit(calib.ThermistorFit, table, extra).correct(10000), 25, 0.1)
    assert use_fit(calib.PowerFit, CURVE, extra).predict_error(3) > 0
    assert extra != "saving" or len(list(fixtures("polynomial", "regression", "therm"))) > 5


def shapes(extra):
    plane, space = Random().shell(80, 2), Random().shell(80)
    for kind, rows in ((calib.CircleFit, plane), (calib.SphereFit, space)):
        for options in ({}, {"radius": 50}, {"method": "pratt"}, {"method": "taubin"}):
            near(use_fit(kind, rows, extra, **options).center, CENTER[: len(rows[0])], 0.5)
        near(shown(fed(kind(), rows).posterior((30, 80))).radius.quantile(0.5), 50, 1)
    assert use_fit(calib.EllipseFit, Random().shell(80, 2, soft=SOFT), extra).correct(1, 2)
    assert use_fit(calib.EllipsoidFit, Random().shell(80, soft=SOFT), extra).correct(1, 2, 3)
    raised(calib.FitError, fed(calib.EllipsoidFit(), Random().shell(80, degrees=10)).solve)
    near(calib.circle_through((0, 1), (1, 0), (0, -1)).radius, 1, 1e-4)
    assert extra != "saving" or len(list(fixtures("circle", "ellips", "sphere"))) > 5


def drift(_):
    rows = [(x, y, 0) for x, y in CURVE]
    result = use_calibrator(
        lambda **options: calib.DriftCorrector(half_life=99, **options), rows, "drift"
    )
    near(result.correct(5, 11.1), 0, 0.2)
    assert result.predict_error(5) > 0


def compass(_):
    rows = list(wander(Random(), 400))
    near(use_calibrator(calib.MagCalibrator, rows, "mag").center, CENTER, 1)
    counted = fed(calib.MagCalibrator(counts=True), [[round(9 * v) for v in row] for row in rows])
    counted.correct_into(array("h", [1, 2, 3]))
    circles = [point for _ in range(3) for point in sorted(Random().shell(80, 2), key=angle)]
    near(shown(fed(calib.MagCalibrator(50, True), circles).solve()).center, CENTER[:2], 1)


def angle(point):
    return (point[1] > CENTER[1], point[0] if point[1] > CENTER[1] else -point[0])


def rests(count, seconds, rate):
    random = Random()
    for at in range(count):
        up = random.direction()
        for _ in range(seconds * rate):
            yield random.blur(up, 0.002), random.blur(BIAS, 0.05), 20 + at / 2


def accelerometer(_):
    rows = [up + [celsius] for up, _, celsius in rests(30, 3, 10)]
    assert use_calibrator(lambda **options: calib.AccelCalibrator(10, **options), rows, "accel")


def gyroscope(_):
    rows = [rate + [celsius] for _, rate, celsius in rests(30, 3, 10)]
    result = use_calibrator(lambda **options: calib.GyroCalibrator(10, **options), rows, "gyro")
    near(result.bias, BIAS, 0.05)


def imu(_):
    def make(**options):
        return calib.ImuCalibrator(RATE, "deg/s", **options)

    near(use_calibrator(make, list(Device().readings(swinging, 20)), "imu").mag.center, OFFSET, 3)
    assert make(field=50).resume("state.cal")
    rested = fed(make(), ((up, rate, None, celsius) for up, rate, celsius in rests(20, 5, RATE)))
    assert rested.solve().accel and rested.gyro.gains and rested.gyro.curve
    swapped = [(a, g, (y, x, -z)) for a, g, (x, y, z) in Device().readings(tumbling, 15)]
    assert "mag_axes" in fed(make(), swapped).problem()
    counted = make(counts=True, gravity=999)
    for accel, gyro, _ in Device().readings(still, 6):
        fifo = array("h", [round(999 * value) for value in accel] + list(map(round, gyro)))
        counted.extend(fifo, 6)
        counted.correct_into(fifo, 6)


def main(part, extra=""):
    before = gc.threshold()
    globals()[part](extra)
    assert gc.threshold() == before
    print("done")


if __name__ == "__main__":
    main(*sys.argv[1:])
