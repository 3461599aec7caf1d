"""Short, seeded runs of the studies in `studies/`."""

import numpy as np
import pytest
from kit import fed
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

import calib
from calib.host import simulate
from calib.host.simulate import cap, distortion
from calib.testing import replay
from studies import long_runs, trials, wearables


@pytest.mark.parametrize("case", trials.CASES)
def test_the_default_is_as_accurate_as_the_geometric_fit(case):
    ours, geometric = trials.median_errors(case, 300, 300)
    assert ours < 1.15 * geometric


def test_a_known_radius_is_as_accurate_as_the_geometric_fit():
    ours, geometric = trials.median_errors("90° arc, 5% noise", 1000, 100, radius=1.0)
    assert ours < 1.1 * geometric


@pytest.mark.parametrize(
    ("case", "options"),
    [*((case, {}) for case in trials.CASES), ("90° arc, 5% noise", {"radius": 1.0})],
)
def test_every_parameters_interval_holds(case, options):
    accepted, held = trials.coverage(case, 300, 1000, **options)
    assert accepted > (0.7 if "cap" in case else 0.995)
    assert all(0.92 <= share <= 0.98 for share in held.values()), held


@pytest.mark.parametrize("case", ["90° arc, 5% noise", "half ellipsoid, 2% noise"])
def test_samples_in_order_are_accepted_and_covered(case):
    accepted, held = trials.coverage(case, 300, 200, ordered=True)
    assert accepted > 0.99
    assert min(held.values()) >= 0.92


@pytest.mark.parametrize("kind", trials.POOR)
def test_poor_data_rarely_give_a_wrong_center(kind):
    assert trials.sweep(kind, 600)["wrong"] < 6


def test_halves_of_real_logs_hold_the_whole_logs_center(logs):
    accepted, held = trials.halves("ellipsoid", 40)
    assert accepted > 0.8
    assert held >= 0.9


def test_the_posterior_is_nearly_the_exact_one():
    (ours, exact), (held, exactly_held) = trials.short_arcs(150, 1.0)
    assert ours < 1.1 * exact
    assert abs(held - exactly_held) <= 0.05


@pytest.mark.parametrize("bits", [32, 30])
@pytest.mark.parametrize("scenario", long_runs.SCENARIOS)
def test_a_boards_floats_hold_over_a_long_run(scenario, bits):
    errors = long_runs.errors(scenario, bits, 12_000)
    assert all(error < long_runs.limit(model, bits) for model, error in errors.items()), errors


def test_a_wrist_is_calibrated_through_spikes_magnets_and_a_jump():
    assert sum(max(wearables.wrist_errors(seed)) < 1 for seed in range(20)) >= 19


def test_hours_of_wear_calibrate_an_accelerometer():
    assert wearables.accel_error(wearables.simulate.wear(1, minutes=360)) < 0.2e-3


def test_a_warming_gyroscope_is_corrected_while_it_moves():
    corrected, constant = wearables.gyro_errors(1)
    assert corrected < 0.02 < constant / 10


@pytest.mark.parametrize("seed", range(6))
def test_magnets_during_a_small_swing_give_no_wrong_calibration(seed):
    rng, seconds = np.random.default_rng(seed), np.arange(6000)[:, None] / 10
    turns = Rotation.from_euler("xyz", [0.6, 0.3, 0.3] * np.sin(seconds * [5, 0.7, 0.3]))
    readings = 48 * turns.apply(cap(rng, 1, 180, 0)[0]) @ distortion(rng, 0.08)
    for start in range(300, 6000, 600):
        along = np.linspace(-2, 2, 40)[:, None]
        field, swirl = rng.normal(0, 40, (2, 3))
        readings[start : start + 40] += (field + swirl * along) / (1 + along**2) ** 2
    compass = calib.MagCalibrator()
    for row in (readings + rng.normal(0, 0.5, readings.shape)).tolist():
        compass.update(*row)
        assert compass.result is None or np.linalg.norm(compass.result.center) < 4.8


@pytest.mark.parametrize("memory", [0.5, 0.9])
def test_a_lines_intervals_hold_with_correlated_noise(memory):
    rng, x, held = np.random.default_rng(3), np.arange(500.0), 0
    for _ in range(300):
        y = 2 * x + lfilter([1], [1, -memory], rng.normal(size=600))[100:]
        line = fed(calib.LineFit(), np.column_stack([x, y]).tolist()).solve()
        held += abs(line.slope - 2) < 1.96 * line.slope_error
    assert 0.9 <= held / 300 <= 0.99


def test_a_sphere_on_a_noisy_cap_with_soft_iron_is_right_or_refused():
    wrong = 0
    for rng in map(np.random.default_rng, range(200, 300)):
        rows = simulate.cap(rng, 300, 55, 0) @ simulate.distortion(rng, 0.08)
        result = replay(rows + rng.normal(0, 0.03, (300, 3)), calib.SphereFit()).result
        wrong += result and any(np.abs(result.center) > 4 * np.array(result.center_error))
    assert wrong <= 5


def test_the_posterior_of_a_short_noisy_arc_always_has_an_answer():
    rng, held = np.random.default_rng(5), 0
    for _ in range(60):
        fit = fed(calib.CircleFit(), 8 * simulate.arc(rng, 50, 30, 1 / 8))
        radius = fit.posterior((2, 30), noise=1).radius
        held += radius.quantile(0.025) < 8 < radius.quantile(0.975)
    assert held >= 54


def test_the_errors_of_a_compasss_offset_allow_for_soft_iron():
    held = []
    for seed in range(40):
        tumble, compass = simulate.tumble(seed, 1), calib.MagCalibrator()
        rows = iter(tumble.rows.tolist())
        while compass.result is None:
            compass.update(*next(rows))
        if compass.status.state == "offset":
            misses = np.abs(compass.result.center - tumble.truth["center"])
            held.append(all(misses < 4 * np.array(compass.result.center_error)))
    assert len(held) > 10
    assert np.mean(held) > 0.95
