"""ImuCalibrator on recordings of real people, and on a simulated wrist."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calib.sensors.results import arranged, axes_text, parse_axes
from studies import wear, week

SOME_WALKS = ["walks/front_pocket_nexus5.csv", "walks/phoning_iphone4s_disturbed.csv"]


def test_the_walks_meet_every_goal(logs):
    runs = {name: wear.judged(name) for name in wear.walks()}
    for names in (wear.walks("held"), wear.walks()):
        got = wear.figures([runs[name] for name in names])
        assert got.answered >= 0.9 and got.seconds <= 20
        assert got.clean <= 1.5 and got.disturbed <= 2.2 and got.worst < 10 and got.held >= 0.9
        assert got.bias <= 0.7
        assert got.flagged_far >= 0.85 and got.flagged_near < 0.12 and got.flagged_clean < 0.08


@pytest.mark.parametrize("step", [8, 30])
def test_a_step_in_the_offset_is_followed(logs, step):
    names = wear.steppable(wear.walks("held"))
    assert np.median([wear.judged(name, step=step).miss for name in names]) < 3


@pytest.mark.parametrize("name", ["wrist_a.csv", "wrist_b.csv"])
def test_a_wrist_is_calibrated_soon_after_it_starts_to_walk(logs, name):
    run = wear.judged(name)
    assert run.seconds < 275 + 120
    assert run.miss < 3


def test_hands_a_magnet_and_a_mall(logs):
    for name in ("fast", "near_magnet", "slow_rotation", "translation"):
        assert wear.judged(f"hand_{name}.csv").miss < 2
    assert max(wear.attached_magnet_misses()) < 2
    mall = wear.judged("mall.csv")
    assert np.abs(mall.gaps[:2]).max() < 3
    assert mall.errors[2] > mall.errors[:2].max()


def test_a_tumble_has_its_full_accuracy(logs):
    for name, truth in wear.truths().items():
        if name.startswith("tumbles/"):
            mag = wear.replayed(wear.table(name), truth["rate"])[0].mag
            assert mag.status.state == "full"
            assert_allclose(mag.result.center, truth["mag_offset"], atol=0.4)
            assert_allclose(mag.result.matrix, truth["mag_matrix"], atol=0.015)


@pytest.mark.parametrize("unit", [wear.XSENS_UNIT, 1.05 * wear.XSENS_UNIT])
def test_the_xsens_gyroscopes_matrix(logs, unit):
    assert wear.xsens_miss(unit=unit) < 0.005


@pytest.mark.parametrize("floats", [32, 30])
def test_a_boards_floats_give_the_same_answer(logs, floats):
    rows = wear.table(SOME_WALKS[1])[:2500]
    host, board = (wear.replayed(rows, 50, bits)[0].result for bits in (64, floats))
    assert_allclose(board.mag.center, host.mag.center, atol=0.1)
    assert_allclose(board.gyro.bias, host.gyro.bias, atol=2e-4)


def test_micropython_replays_a_wrist_to_the_commands_answer(logs, command, micropython):
    path = logs / "wear/wrist_a.csv"
    host = json.loads(command("imu", path, "--json", "--rate", 25.6).stdout)
    board = json.loads(micropython("firmware_port/replay.py", "imu", path, 25.6, "rad/s", 9.80665))
    assert_allclose(board["mag"]["center"], host["mag"]["center"], atol=1e-3)
    assert_allclose(board["gyro"]["bias"], host["gyro"]["bias"], atol=1e-6)


@pytest.mark.parametrize("name", SOME_WALKS)
@pytest.mark.parametrize("axes", ["y,x,-z", "-x,-y,z", "y,z,x", "x,y,-z"])
def test_wrong_axes_are_named(logs, name, axes):
    rows, true = wear.table(name)[:3000], parse_axes(axes)
    matrix = np.array(arranged(true, np.eye(3)))
    rows[:, 7:10] = rows[:, 7:10] @ matrix
    imu, centers, _ = wear.replayed(rows, 50)
    assert np.isnan(centers).all()
    right_handed = [(place, sign * round(np.linalg.det(matrix))) for place, sign in true]
    assert f'mag_axes="{axes_text(right_handed)}"' in imu.status.message


def lagged(rows, count):
    return np.column_stack([rows[count:, :7], rows[:-count, 7:]])


def held(rows, count):
    return np.column_stack([rows[:, :7], rows[np.arange(len(rows)) // count * count, 7:]])


def clipped(rows):
    return np.column_stack([rows[:, :1], rows[:, 1:4].clip(-1, 1), rows[:, 4:]])


def thinned(rows, share):
    return rows[np.random.default_rng(0).random(len(rows)) > share]


MISTAKES = {
    "radians as degrees": (lambda rows: (rows, 50, 64, "deg/s"), "gyro_unit"),
    "degrees as radians": (lambda rows: (rows, 50, 64, 57.3**2), "gyro_unit"),
    "twice the rate": (lambda rows: (rows, 100), "rate"),
    "half the rate": (lambda rows: (rows, 25), "rate"),
    "a slow clock": (lambda rows: (rows, 44), "rate"),
    "clipped": (lambda rows: (clipped(rows), 50), "clipped"),
    "60 ms late": (lambda rows: (lagged(rows, 3), 50), "lag"),
    "300 ms late": (lambda rows: (lagged(rows, 15), 50), "lag"),
    "a magnetometer at 10 Hz": (lambda rows: (held(rows, 5), 50), "none"),
    "a tenth lost": (lambda rows: (thinned(rows, 0.1), 50), "lost"),
    "a third lost": (lambda rows: (thinned(rows, 0.33), 50), "lost"),
}


@pytest.mark.parametrize("name", SOME_WALKS)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gives_the_right_answer_or_is_named(logs, name, mistake):
    spoil, word = MISTAKES[mistake]
    imu, centers, disturbed = wear.replayed(*spoil(wear.table(name)))
    misses = np.linalg.norm(centers - wear.truths()[name]["mag_offset"], axis=1)
    assert not np.any(misses[~disturbed] > 10)
    assert misses[-1] < 6 if imu.mag.result else word in imu.status.message


def test_hours_on_a_simulated_wrist_with_jumps_neither_diverge_nor_lock_out():
    offsets, biases, _ = np.array(list(week.hourly_misses(6, minutes=20, jump_every=2))).T
    assert offsets.max() < 2
    assert biases.max() < 0.3
