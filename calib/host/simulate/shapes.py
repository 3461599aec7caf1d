"""A simulated log, and random points and distortions to make one from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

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
