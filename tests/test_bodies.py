"""ImuCalibrator on other bodies and vehicles, on bad days, and with broken sensors."""

import numpy as np
import pytest
from imu_device import BIAS, OFFSET, RATE, Device, still, swinging
from kit import fed

import calib
from calib.host import simulate
from calib.host.calibrate import calibrate
from studies import bodies, scenes, wear, week


@pytest.mark.parametrize("case", [(0, 1, 25), (1, 1, 25), (2, 1, 25), (11, 1.3, 40)], ids=str)
@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_a_bad_day_comes_out_right(scene, case):
    assert not scenes.faults(scene, *case)


@pytest.mark.parametrize(
    "case",
    [
        (scenes.beside_a_laptop, 21, 1.95, 50),
        (scenes.treadmill_from_cold, 42, 1.64, 25),
        (scenes.treadmill_from_cold, 66, 0.55, 50),
        (scenes.boat, 22, 0.58, 25),
    ],
    ids=lambda case: f"{case[0].__name__}-{case[1]}",
)
def test_what_narrow_movement_teaches_does_not_outlast_a_walk(case):
    assert not scenes.faults(*case)


def test_other_bodies_get_honest_results_and_no_blame(logs):
    got = bodies.figures([bodies.judged(name, seed) for name, seed in bodies.cases(range(1, 5))])
    assert got.answered >= 0.93 and got.blamed == got.wrong == 0
    assert got.accel_after < 0.7 * got.accel_before and got.accel_worse <= 1


def test_a_good_sensor_is_not_made_worse(logs):
    runs = [
        bodies.judged(name, 0) for name, truth in bodies.truths().items() if truth["calibrated"]
    ]
    assert np.median([run.accel_after for run in runs]) < 3
    assert np.median([np.linalg.norm(run.gaps) for run in runs if run.gaps is not None]) < 0.5
    assert np.linalg.norm(bodies.judged("wand_6.csv", 0).gaps) < 1


def test_an_uneven_clip_is_named_and_a_seated_head_is_asked_to_move(logs):
    assert bodies.judged("wand_clipped.csv").imu.status.hint == "clipped"
    imu, hints = calib.ImuCalibrator(50, "rad/s", 9.81), set()
    for row in np.hstack(bodies.readings("head_1.csv"))[:15000].tolist():
        imu.update_flat(row)
        hints.add(imu.status.hint)
    assert "walk" in hints and not hints & {"unrelated", "gyro_unit", "mag_axes"}


def test_a_start_from_another_phone_is_given_up(logs):
    start = wear.replayed(wear.table("walks/swinging_nexus5.csv"), 50)[0].result
    name = "walks/texting_iphone5.csv"
    _, centers, disturbed = wear.replayed(wear.table(name), 50, start=start)
    misses = np.linalg.norm(centers - wear.truths()[name]["mag_offset"], axis=1)
    assert misses[-1] < 5 and misses[50:][~disturbed[50:]].max() < 10
    name = "walks/swinging_iphone4s.csv"  # A cold start takes 7 s.
    centers = wear.replayed(wear.table(name), 50, start=start)[1]
    assert np.linalg.norm(centers - wear.truths()[name]["mag_offset"], axis=1)[500:].max() < 10


def new():
    return calib.ImuCalibrator(RATE, "deg/s")


@pytest.mark.parametrize("signs", [(-1, -1, -1), (-1, 1, 1)])
def test_a_reversed_gyroscope_is_named(signs):
    rows = [(a, np.multiply(g, signs), m) for a, g, m in Device().readings(swinging, 30)]
    imu = fed(new(), rows)
    assert imu.is_mistaken() and imu.result is None
    assert (imu.status.hint, "gyroscope's axes" in imu.status.message) == ("gyro_axes", True)


@pytest.mark.parametrize("after", [0, 30])
@pytest.mark.parametrize(("frozen", "names"), [([0, 1, 2], "x, y, z"), ([0, 2], "x, z")])
def test_a_frozen_magnetometer_is_named_and_the_others_carry_on(after, frozen, names):
    rows = np.array(list(Device().readings(swinging, 90)))
    rows[after * RATE :, 2, frozen] = rows[after * RATE, 2, frozen]
    imu = fed(new(), rows.tolist())
    assert f"magnetometer is stuck on {names}" in imu.status.message
    assert imu.mag.status.disturbed and not (imu.is_mistaken() or imu.gyro.status.disturbed)
    assert np.abs(np.subtract(imu.gyro.result.bias, BIAS)).max() < 1 and imu.accel.result
    assert not after or np.abs(np.subtract(imu.mag.result.center, OFFSET)).max() < 3


def test_none_as_one_value_is_skipped():
    imu = new()
    assert imu.update((0, None, 1), (1, 2, 3), (None, 2, 3)) and not imu.update(
        (0, 0, 1), (None, 2, 3)
    )
    for single in (calib.MagCalibrator(), calib.AccelCalibrator(9), calib.GyroCalibrator(9)):
        single.update(1, None, 1)
        assert single.skipped == 1


@pytest.mark.parametrize("sensors", [2, 3])
def test_a_slow_turn_is_within_the_error_and_a_rest_soon_wins(sensors):
    device = Device()
    imu = fed(new(), (row[:sensors] for row in device.readings(lambda t: (0, 0, 0.4), 30)))
    bias = imu.gyro.result
    assert np.all(np.abs(np.subtract(bias.bias, BIAS)) < 3 * np.array(bias.bias_error))
    imu.extend(row[:sensors] for row in device.readings(still, 10))
    assert np.abs(np.subtract(imu.solve().gyro.bias, BIAS)).max() < 0.05


def test_the_biass_error_grows_with_the_time_since_a_rest():
    device = Device()
    imu = fed(new(), device.readings(swinging, 30))
    for motion, seconds in ((still, 8), (swinging, 2), (still, 8)):
        imu.extend(device.readings(motion, seconds))
    at_rest = max(imu.solve().gyro.bias_error)
    imu.extend((accel, None, mag) for accel, _, mag in device.readings(swinging, 1200))
    assert at_rest < 0.05 and max(imu.solve().gyro.bias_error) > 0.5 / 3


def test_firmware_that_obeys_wants_gyro_keeps_it_off_and_stays_right():
    shares, miss = week.battery_day(hours=3, seed=1)
    assert np.mean(shares[1:]) < 0.05 and miss < 3


def test_the_walks_survive_a_second_of_deep_sleep_in_every_four(logs):
    assert np.median([wear.sleeping_miss(name) for name in wear.walks("held")]) < 3.5


@pytest.mark.parametrize("gravity", [0.8, 1.2])
def test_a_rough_gravity_is_not_taken_for_an_offset(gravity):
    accel = fed(calib.ImuCalibrator(RATE, "deg/s", gravity), Device().readings(swinging, 60)).accel
    assert np.all(np.abs(accel.result.center) < 0.06)
    assert np.linalg.norm(accel.correct(*Device().up)) == pytest.approx(gravity, abs=0.03)


def test_a_passing_magnets_loop_is_no_turn_of_a_planar_compass():
    rng, compass = np.random.default_rng(0), calib.MagCalibrator(planar=True)

    def circle(center, radius, turns):
        angles = np.linspace(0, 2 * np.pi * turns, int(300 * turns))
        points = center + radius * np.c_[np.cos(angles), np.sin(angles)]
        compass.extend((points + rng.normal(0, 0.2, points.shape)).tolist())

    circle(np.array([45 - 170, -40]), 170, 1)
    assert compass.solve() is None
    circle(np.array([25, -40]), 20, 5)
    assert np.allclose(compass.solve().center, (25, -40), atol=0.5)


def test_a_small_jump_of_the_offset_is_refused_by_a_fit():
    rng = np.random.default_rng(0)
    rows = 50 * simulate.cap(rng, 2000, 180, 0) + rng.normal(0, 0.4, (2000, 3))
    rows[1000:, 0] += 2.8
    assert "offset changed" in calibrate("ellipsoid", rows).message


def test_a_reference_that_stays_while_the_truth_moves_is_never_learnt():
    rng, drift = np.random.default_rng(0), calib.DriftCorrector()
    for at, x in enumerate(rng.uniform(0.5, 2.5, 900)):
        drift.learn(x, 70.3 + 0.8 * x + 40 * (at > 100) + rng.normal(0, 0.05), 70)
        assert drift.status.disturbed or at < 105
    assert drift.correct(2, 71.9) == pytest.approx(70, abs=0.05)
