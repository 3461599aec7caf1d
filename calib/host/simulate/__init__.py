"""Simulated sensors with known truth, for tests, benchmarks and trying things out."""

from calib.host.simulate.sensors import (
    Simulation,
    arc,
    cap,
    distortion,
    tumble,
    walk,
    warm_up,
    wear,
    wrist,
)
from calib.host.simulate.wearer import imu

__all__ = [
    "Simulation", "arc", "cap", "distortion", "imu", "tumble", "walk", "warm_up", "wear", "wrist",
]  # fmt: skip
