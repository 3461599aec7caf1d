"""Simulated logs of one sensor at a time, and the random points and distortions that make them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from calib.host.kinds import Array


@dataclass(frozen=True)
class Simulation:
    """`rows` are what a logger would write, under `names`. `truth` is what made them."""

    names: tuple[str, ...]
    rows: Array
    truth: dict[str, Any]

    def columns(self, *names: str) -> Array:
        return self.rows[:, [self.names.index(name) for name in names]]


def distortion(rng: np.random.Generator, size: float, dimensions: int = 3) -> Array:
    """A symmetric matrix of determinant one that stretches by up to `size`, along random axes."""
    turn = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
    stretch = 1 + size * np.linspace(-1, 1, dimensions)
    return np.asarray(turn * (stretch / stretch.prod() ** (1 / dimensions)) @ turn.T)


def arc(rng: np.random.Generator, count: int, degrees: float, noise: float) -> Array:
    """Points on an arc of the unit circle about +y, in random order, with noise on each axis."""
    angles = np.radians(rng.uniform(-degrees / 2, degrees / 2, count))
    points = np.column_stack([np.sin(angles), np.cos(angles)])
    return np.asarray(points + rng.normal(0, noise, (count, 2)))


def cap(rng: np.random.Generator, count: int, degrees: float, noise: float) -> Array:
    """Points on the unit sphere within `degrees` of +z, in random order: 90 is a hemisphere."""
    z = rng.uniform(np.cos(np.radians(degrees)), 1, count)
    angles, ring = rng.uniform(0, 2 * np.pi, count), np.sqrt(1 - z * z)
    points = np.column_stack([ring * np.cos(angles), ring * np.sin(angles), z])
    return np.asarray(points + rng.normal(0, noise, (count, 3)))


def _activity(
    rng: np.random.Generator,
    count: int,
    rate: float,
    rests: tuple[float, float],
    moves: tuple[float, float],
) -> Array:
    """For each sample, whether the device is moving. It starts at rest."""
    moving, at = np.zeros(count, dtype=bool), 0
    while at < count:
        at += int(rng.uniform(*rests) * rate)
        length = int(rng.uniform(*moves) * rate)
        moving[at : at + length] = True
        at += length
    return moving


def _spin(rng: np.random.Generator, moving: Array, rate: float, speed: float) -> Array:
    """Angular velocity in rad/s: `speed` RMS on each axis, changing about once a second."""
    seconds = np.arange(len(moving)) / rate
    knots = rng.normal(0, speed * 1.22, (3, int(seconds[-1]) + 2))
    speeds = np.column_stack([np.interp(seconds, np.arange(len(k)), k) for k in knots])
    return np.asarray(speeds * moving[:, None])


def _directions(rng: np.random.Generator, spin: Array, rate: float) -> Array:
    """A fixed direction in the world, as the turning device sees it."""
    active = spin.any(axis=1)
    direction = cap(rng, 1, 180, 0)[0]
    path = [direction]
    for turn in Rotation.from_rotvec(spin[active] / rate).as_matrix() if active.any() else ():
        direction = direction @ turn
        path.append(direction)
    return np.array(path)[np.cumsum(active)]


def tumble(seed: int = 0, minutes: float = 0.7) -> Simulation:
    """A magnetometer turned by hand at 10 Hz, in µT: a 48 µT field, 8% soft iron, 0.5 µT noise."""
    rng = np.random.default_rng(seed)
    count = round(minutes * 600)
    directions = _directions(rng, _spin(rng, np.ones(count, dtype=bool), 10, 1.8), 10)
    soft, center = distortion(rng, 0.08), rng.uniform(-60, 60, 3)
    rows = 48 * directions @ soft + center + rng.normal(0, 0.5, (count, 3))
    truth = {"center": center, "matrix": np.linalg.inv(soft), "radius": 48.0}
    return Simulation(("x", "y", "z"), rows, truth)


def wrist(seed: int = 0, minutes: float = 60, speed: float = 1.0, jump: float = 0.6) -> Simulation:
    """A worn magnetometer at 10 Hz, in µT, with everything that goes wrong.

    Rests of 20 to 200 s between swings of 10 to 45 s at `speed` rad/s on each axis; a 48 µT
    field, 0.5 µT noise, offsets to 120 µT and 8% soft iron; one spike in 500; a magnet that
    passes for 2 to 6 s every four minutes; and halfway, a jump in the offset of `jump` fields.
    """
    rng = np.random.default_rng(seed)
    count = round(minutes * 600)
    moving = _activity(rng, count, 10, (20, 200), (10, 45))
    directions = _directions(rng, _spin(rng, moving, 10, speed), 10)
    soft = distortion(rng, 0.08)
    centers = np.tile(rng.uniform(-120, 120, 3), (count, 1))
    centers[count // 2 :] += jump * 48 * cap(rng, 1, 180, 0)
    readings = 48 * directions @ soft + centers + rng.normal(0, 0.5, (count, 3))
    disturbed = rng.random(count) < 1 / 500
    spikes = int(disturbed.sum())
    readings[disturbed] += cap(rng, spikes, 180, 0) * rng.uniform(20, 300, (spikes, 1))
    for start in range(int(rng.integers(2400)), count - 60, 2400):
        length = int(rng.integers(20, 60))
        swell = np.sin(np.linspace(0, np.pi, length))[:, None] ** 2
        readings[start : start + length] += swell * cap(rng, 1, 180, 0) * rng.uniform(20, 150)
        disturbed[start : start + length] = True
    truth = {"center": centers[-1], "matrix": np.linalg.inv(soft), "radius": 48.0}
    truth |= {"directions": directions, "disturbed": disturbed}
    rows = np.column_stack([np.arange(count) / 10, readings])
    return Simulation(("time", "x", "y", "z"), rows, truth)


def wear(seed: int = 0, minutes: float = 1440, rate: float = 10, warm: bool = True) -> Simulation:
    """A worn accelerometer, in g: offsets to 80 mg, gains off by up to 4%, 6 mg noise.

    Rests of 10 to 300 s between movements of 5 to 120 s. If `warm`, the offsets
    follow a temperature of 22 to 34 °C by up to 1 mg/°C.
    """
    rng = np.random.default_rng(seed)
    count = round(minutes * 60 * rate)
    seconds = np.arange(count) / rate
    moving = _activity(rng, count, rate, (10, 300), (5, 120))
    directions = _directions(rng, _spin(rng, moving, rate, 0.5), rate)
    force = directions + moving[:, None] * rng.normal(0, 0.15, (count, 3))
    temperature = 28 + 4 * np.sin(seconds / 5000) + 2 * np.sin(seconds / 700)
    center, gains = rng.uniform(-0.08, 0.08, 3), rng.uniform(0.96, 1.04, 3)
    slope = rng.uniform(-0.001, 0.001, 3) * warm
    clean = force * gains + center + np.outer(temperature - 28, slope)
    rows = np.column_stack([seconds, clean + rng.normal(0, 0.006, (count, 3)), temperature])
    truth = {"center": center, "gains": gains, "temperature_slope": slope}
    truth |= {"clean": clean, "force": force}
    return Simulation(("time", "x", "y", "z", "temperature"), rows, truth)


def warm_up(seed: int = 0, minutes: float = 30, rate: float = 50) -> Simulation:
    """A gyroscope warming from 20 to 45 °C, in °/s: noise 0.1, and a curved bias of up to 5."""
    rng = np.random.default_rng(seed)
    count = round(minutes * 60 * rate)
    seconds = np.arange(count) / rate
    spin = np.degrees(_spin(rng, _activity(rng, count, rate, (5, 40), (10, 60)), rate, 0.7))
    temperature = 45 - 25 * np.exp(-seconds / 400)
    coefficients = rng.uniform(-1, 1, (3, 3)) * [[5], [0.05], [0.001]]
    bias = np.vander(temperature - 30, 3, increasing=True) @ coefficients
    rows = np.column_stack([seconds, spin + bias + rng.normal(0, 0.1, (count, 3)), temperature])
    truth = {"bias": bias[-1], "biases": bias}
    return Simulation(("time", "x", "y", "z", "temperature"), rows, truth)


def walk(seed: int = 0, minutes: float = 30) -> Simulation:
    """A reading a second, off by 0.8 * speed + 0.3, with noise 0.05 and some wild references."""
    rng = np.random.default_rng(seed)
    count = round(minutes * 60)
    seconds = np.arange(count)
    knots = np.arange(0, count + 30, 30)
    speed = np.interp(seconds, knots, rng.uniform(0.3, 2.5, len(knots)))
    true = 70 + 5 * np.sin(seconds / 200)
    measured = true + 0.8 * speed + 0.3 + rng.normal(0, 0.05, count)
    reference = true + (rng.random(count) < 0.01) * rng.normal(0, 20, count)
    rows = np.column_stack([speed, measured, reference])
    return Simulation(("x", "measured", "reference"), rows, {"slope": 0.8, "intercept": 0.3})
