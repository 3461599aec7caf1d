"""A whole IMU on a wrist that moves as recorded ones do.

The arm hangs and swings with each stride, lies on a desk, or gestures. It never points every
way, and the field changes from one step to the next. The sizes were set by eye to match two
recorded wrists: about 75 °/s RMS while walking, in a field whose strength varies by a tenth.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from calib.host.kinds import Array
from calib.host.simulate.sensors import Simulation, cap, distortion

_FIELD = np.array([22.0, 0.0, -42.0])  # µT, with x north and z up.
_GRAVITY = 9.80665
_STRIDES_A_SECOND, _WALKING_SPEED, _ARM = 0.9, 1.3, 0.6  # And m/s, and m.
_UNEVENNESS, _UNEVEN_METRES = 4.0, 1.2  # µT on each axis, and how far it stays alike.
_MAG_LAG = 0.02  # Seconds.
NAMES = ("time", "ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz", "temperature")


class _Activity(NamedTuple):
    seconds: tuple[float, float]
    chance: float
    walks: bool
    fidget: float  # Radians of aimless movement.
    pitch: tuple[float, float]  # Of the forearm, in radians below level.
    roll: float  # How far it may be turned about its own length.


_ACTIVITIES = (
    _Activity((30, 150), 0.35, True, 0.06, (1.2, 1.45), 0.3),  # Walking.
    _Activity((20, 200), 0.25, False, 0.0, (-0.3, 0.4), 3.1),  # Lying on something.
    _Activity((10, 60), 0.2, False, 0.008, (1.2, 1.5), 0.4),  # Standing.
    _Activity((10, 60), 0.2, False, 0.25, (-0.6, 0.8), 1.0),  # Talking.
)


def _smooth_noise(rng: np.random.Generator, count: int, width: float) -> Array:
    """Three columns of unit variance, alike over about `width` rows."""
    noise = gaussian_filter1d(rng.normal(size=(count, 3)), width, axis=0, mode="wrap")
    return np.asarray(noise * np.sqrt(2 * np.sqrt(np.pi) * width))


def _wrist(rng: np.random.Generator, count: int, rate: float) -> tuple[Rotation, Array, Array]:
    """At each reading: the device's pose, how much it is walking, and the wrist's place."""
    # Heading, pitch, roll, walking and fidgeting. A day starts with a walk.
    plan, at, activity = np.zeros((count, 5)), 0, _ACTIVITIES[0]
    heading = rng.uniform(-np.pi, np.pi)
    while at < count:
        end = at + round(rng.uniform(*activity.seconds) * rate)
        pitch, roll = rng.uniform(*activity.pitch), rng.uniform(-1, 1) * activity.roll
        plan[at:] = heading, pitch, roll, activity.walks, activity.fidget
        while activity.walks and (at := at + round(rng.uniform(3, 15) * rate)) < end:
            plan[at:, 0] = heading = heading + rng.normal(0, 1.3)
        at = end
        activity = _ACTIVITIES[rng.choice(4, p=[one.chance for one in _ACTIVITIES])]
    headings, pitches, rolls, walking, fidget = gaussian_filter1d(plan, 0.5 * rate, axis=0).T
    stride = 2 * np.pi * np.cumsum(_STRIDES_A_SECOND + 0.03 * _smooth_noise(rng, count, rate)[:, 0])
    stride /= rate
    swing = np.column_stack([0.1 * np.cos(stride), 0.3 * np.sin(stride), 0.12 * np.sin(stride + 1)])
    angles = np.column_stack([headings, pitches, rolls]) + walking[:, None] * swing
    angles += fidget[:, None] * _smooth_noise(rng, count, rate / 4)
    poses = Rotation.from_euler("ZYX", angles)
    ahead = np.column_stack([np.cos(headings), np.sin(headings), 0.15 * np.sin(2 * stride)])
    body = np.cumsum(ahead * walking[:, None], axis=0) * _WALKING_SPEED / rate
    return poses, walking, body + poses.apply([_ARM, 0, 0])


def _field(rng: np.random.Generator, walking: Array, rate: float) -> Array:
    """An uneven field along the way walked, with a magnet beside it every 200 m or so."""
    metres = np.cumsum(walking) * _WALKING_SPEED / rate
    grid = np.arange(0, metres[-1] + 20, 0.1)
    uneven = _UNEVENNESS * _smooth_noise(rng, len(grid), _UNEVEN_METRES / 0.1)
    for place in rng.uniform(0, grid[-1], rng.poisson(grid[-1] / 200)):
        uneven += np.outer((1 + (grid - place) ** 2) ** -1.5, rng.normal(0, 40, 3))
    along_the_way = [np.interp(metres, grid, axis) for axis in uneven.T]
    return np.asarray(_FIELD + np.column_stack(along_the_way))


def imu(seed: int = 0, minutes: float = 10, rate: float = 25, part: int = 0) -> Simulation:
    """A worn IMU, in m/s², °/s and µT.

    The accelerometer has offsets to 60 mg and gains off by up to 2%. The gyroscope has a bias of
    up to 4 °/s that follows the temperature. The magnetometer has offsets to 300 µT and 5% soft
    iron, and is 20 ms late. Each `part` is other wear of the same device.
    """
    device, rng = np.random.default_rng(seed), np.random.default_rng([seed, part + 1])
    count = round(minutes * 60 * rate)
    seconds = np.arange(count) / rate
    poses, walking, places = _wrist(rng, count, rate)
    turns = (poses[:-1].inv() * poses[1:]).as_rotvec() * rate
    spin = (np.vstack([turns[:1], turns]) + np.vstack([turns, turns[-1:]])) / 2
    push = np.gradient(np.gradient(places, axis=0), axis=0) * rate**2
    force = poses.inv().apply(push + np.array([0, 0, _GRAVITY]))
    earlier = poses * Rotation.from_rotvec(-_MAG_LAG * spin)
    field = earlier.inv().apply(_field(rng, walking, rate))
    temperature = 29 + 4 * np.sin((seconds + 60 * minutes * part) / 3000)

    accel_center, gains = device.uniform(-0.06, 0.06, 3) * _GRAVITY, device.uniform(0.98, 1.02, 3)
    biases = device.uniform(-4, 4, 3) + np.outer(temperature - 29, device.uniform(-0.04, 0.04, 3))
    soft, center = distortion(device, 0.05), device.uniform(50, 300) * cap(device, 1, 180, 0)[0]
    readings = (
        force * gains + accel_center + rng.normal(0, 0.03, (count, 3)),
        np.degrees(spin) + biases + rng.normal(0, 0.1, (count, 3)),
        field @ soft + center + rng.normal(0, 0.4, (count, 3)),
    )
    truth = {"accel_center": accel_center, "bias": biases[-1], "center": center}
    truth |= {"matrix": np.linalg.inv(soft), "biases": biases, "fields": field}
    return Simulation(NAMES, np.column_stack([seconds, *readings, temperature]), truth)
