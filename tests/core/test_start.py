"""Factory, then field: `start`, `reset` and `extend` on each single calibrator."""

from kit import CENTER, SOFT, Random, fed, near, place, raised, wander

import calib

FACES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))


def poses(random, directions, offset):
    """Rests of an accelerometer with a cross-axis term, with a jolt after each."""
    for x, y, z in directions:
        point = [a + b for a, b in zip((1.02 * x + 0.03 * y, y + 0.03 * x, 0.98 * z), offset)]
        for step in range(40):
            yield random.blur(point, 0.003 if step < 30 else 0.3)


def rests(random, temperatures, shift=0):
    for celsius in temperatures:
        for _ in range(110):
            yield random.blur((celsius / 20 + shift, 1, 1), 0.1) + [celsius]


def references(random, count, speeds=(0.5, 2.5), intercept=0.3):
    for _ in range(count):
        speed = random.uniform(*speeds)
        yield speed, 0.8 * speed + intercept + random.normal(0.05), 0


def test_the_magnetometer_starts_from_a_fit():
    factory = fed(calib.EllipsoidFit(), Random().shell(200, soft=SOFT)).solve()
    compass, reading = calib.MagCalibrator(start=factory), place((0, 0.6, 0.8), SOFT)
    assert (compass.correct(*reading), compass.status.state) == (factory.correct(*reading), "full")
    for center in ((23, -10, 28), (60, 20, 0)):
        near(fed(compass, wander(Random(), 500, center)).result.center, center, 0.4)
        compass.reset()
        near(compass.result.center, CENTER, 0.2)
    raised(ValueError, calib.MagCalibrator, planar=True, start=factory)


def test_six_faces_improve_an_accelerometers_offsets_and_keep_its_cross_terms():
    random = Random()
    many = poses(random, [random.direction() for _ in range(24)], (0.04, 0, 0))
    factory = fed(calib.AccelCalibrator(10, auto_solve=False), many).solve()
    accel = calib.AccelCalibrator(10, start=factory)
    assert fed(accel, poses(random, FACES, (0.04, 0, 0))).result is factory
    accel.reset()
    accel = calib.from_bytes(fed(accel, poses(random, FACES, (0.06, -0.02, 0))).to_bytes())
    assert accel.status.state == "full"
    near(accel.correct(0.696, 0.798, 0), (0.6, 0.8, 0), 0.003)


def test_a_rest_moves_a_gyroscopes_curve_and_keeps_its_shape():
    random = Random()
    factory = fed(calib.GyroCalibrator(10), rests(random, range(10, 41, 5))).result
    gyro = calib.GyroCalibrator(10, start=factory)
    near(gyro.correct(1, 1, 1, 20), (0, 0, 0), 0.03)
    near(fed(gyro, rests(random, [20], 0.7)).correct(2.45, 1, 1, 35), (0, 0, 0), 0.05)
    gyro.reset()
    assert gyro.result is factory


def test_a_drift_correctors_slope_stands_until_new_references_span_its_range():
    random = Random()
    factory = fed(calib.DriftCorrector(), references(random, 100)).result
    drift = calib.DriftCorrector(start=factory)
    assert (drift.correct(2, 5), drift.status.state) == (factory.correct(2, 5), "full")
    drift.extend(references(random, 40, (1.39, 1.41), 2))
    near((drift.result.slope, drift.result.intercept), (0.8, 2), 0.05)
    assert fed(drift, references(random, 60, intercept=2)).status.state == "full"


def test_reset_with_no_start_is_a_new_calibrator():
    random = Random()
    for calibrator, rows in (
        (calib.MagCalibrator(), wander(random, 500)),
        (calib.AccelCalibrator(10), poses(random, FACES, (0, 0, 0))),
        (calib.GyroCalibrator(10), rests(random, [20])),
        (calib.DriftCorrector(), references(random, 20)),
    ):
        fresh = calibrator.to_bytes()
        assert fed(calibrator, rows).result
        calibrator.reset()
        assert calibrator.to_bytes() == fresh


def test_another_sensors_result_is_no_start():
    line = fed(calib.LineFit(), [(0, 1), (1, 2)]).solve()
    for kind in (calib.AccelCalibrator, calib.GyroCalibrator):
        raised(ValueError, kind, 10, start=line)
    for kind in (calib.MagCalibrator, calib.DriftCorrector):
        raised(ValueError, kind, start=line)
