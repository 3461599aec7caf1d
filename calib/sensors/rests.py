"""An accelerometer's poses at rest: when they are worth a solve, and when they are to be believed.

Lengths here are in g. The limits were tuned on simulated wear and on the recorded multi-pose logs.
"""

from math import sqrt

from calib.base import INFINITY, const
from calib.sensors.poses import (
    LONGEST_SECONDS,
    SAME_POSE,
    SAME_TEMPERATURE,
    SECONDS,
    SOLVE_AT_SECONDS,
    TEMPERATURE,
    Poses,
)
from calib.sensors.sphere import RADIUS

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.base import Slices
    from calib.calibrator import Status
    from calib.numerics.vectors import Vector
    from calib.sensors.gravity_fit import GravityFit
    from calib.sensors.sphere import Sphere

_HARMLESS_RESIDUAL = const(0.004)
_POSES_FOR_EACH_NEW = const(8)  # A settled result waits until its poses have grown by one in these.
_FEWEST_POSES = const(6)
_FIRM_ERROR = const(0.004)  # Of each offset and gain.
_LARGEST_RESIDUAL = const(0.015)
_ALTERNATIVE_WIDENING = const(20)  # Of the usual prior. An offset may be many times gravity.
_RADIUS_FACTOR = const(1.6)  # `gravity` is only roughly known, but not this roughly.
_FEW_OUTLIERS = const(4)
_MOST_PROGRESS = const(0.85)  # With no result.
_GROSS_RESIDUAL = const(0.05)
_ENOUGH_SPAN = const(1.5)  # An axis that has pointed up and down spans 2.
_FULL_SPANS = const(7)  # Over the three axes: a little more than they can reach.


class Rests(Poses):
    """`is_firm` once they have fixed every offset and gain. `unsolved` poses have come since."""

    SAVED = "recent retired noise is_firm"

    def __init__(self, most: int) -> None:
        super().__init__(_HARMLESS_RESIDUAL)
        self.most, self.unsolved, self.is_firm = most, 0, False

    def after_loading(self) -> None:
        super().after_loading()
        if not self.used():  # They came from an earlier format, and have yet to be judged.
            self.unsolved = len(self.recent)

    def residual_sd(self, sphere: "Sphere") -> float:
        """A typical pose's. It is unknown with no pose to spare."""
        used = self.used()
        if self.count() <= _FEWEST_POSES or not used:
            return INFINITY
        return sqrt(len(used) / sum([1 / self.variance(pose, sphere) for pose in used]))

    def take(self, fit: "GravityFit", reading: "Vector", temperature: float) -> bool:
        """One more second. True if that is worth a solve."""
        near, (x, y, z) = SAME_POSE * fit.gravity, reading
        for pose in reversed(self.recent):  # Every second at rest comes here, so it is written out.
            x_off, y_off, z_off = x - pose[0], y - pose[1], z - pose[2]
            if -near < x_off < near and -near < y_off < near and -near < z_off < near:
                warmer, seconds = temperature - pose[TEMPERATURE], pose[SECONDS]
                if -SAME_TEMPERATURE < warmer < SAME_TEMPERATURE:
                    if seconds < LONGEST_SECONDS:
                        seconds = pose[SECONDS] = seconds + 1
                    pose[0] += x_off / seconds
                    pose[1] += y_off / seconds
                    pose[2] += z_off / seconds
                    pose[TEMPERATURE] += warmer / seconds
                    return not self.retired and seconds in SOLVE_AT_SECONDS
        self.add(list(reading) + [temperature, 1], 2 * self.most if self.is_firm else self.most)
        self.unsolved += 1
        residual = abs(fit.sphere.row(reading, temperature)[1]) / fit.gravity
        wait = min(self.retired // _POSES_FOR_EACH_NEW, self.most // 2)
        return self.unsolved > wait or residual > _HARMLESS_RESIDUAL

    def _fixes(self, fit: "GravityFit", sphere: "Sphere") -> bool:
        gravity, radius = fit.gravity, sphere.values[RADIUS]
        error = max(max(fit.center_errors(sphere)) / gravity, *sphere.errors[:2])
        return (
            self.count() >= _FEWEST_POSES
            and error < _FIRM_ERROR
            and 1 / _RADIUS_FACTOR < radius / gravity < _RADIUS_FACTOR
            and not _LARGEST_RESIDUAL * gravity < self.residual_sd(sphere) < INFINITY
        )

    def solve(self, fit: "GravityFit") -> "Slices[None]":
        self.unsolved = 0
        yield from self.fit(fit.sphere)
        self.is_firm = self.is_firm or self._fixes(fit, fit.sphere)
        is_lost = not self.is_firm and self.outliers() and len(self.recent) >= _FEWEST_POSES
        if is_lost or self.calls_for_an_alternative():
            alternative, sphere = self.afresh(), fit.new_sphere(_ALTERNATIVE_WIDENING)
            center, radius = yield from alternative.rough_sphere()
            sphere.put(RADIUS, [radius] + list(center), sphere.errors[RADIUS:])
            yield from alternative.fit(sphere, is_new=True)
            is_better = (
                alternative.outliers() < self.outliers()
                and 4 * alternative.outliers() < len(alternative.recent)
            )
            if is_better and alternative._fixes(fit, sphere):
                # Poses that came meanwhile go with the old ones.
                fit.rests, fit.sphere, fit.windows = alternative, sphere, 0
                alternative.is_firm = True
                return
        if self.is_firm:
            yield from self.retire(fit.sphere, self.most)

    def explain(self, fit: "GravityFit", status: "Status") -> None:
        """Say what the poses lack, or how they disagree."""
        gravity, sphere = fit.gravity, fit.sphere
        if fit.result is None:
            spans = [(max(axis) - min(axis)) / gravity for axis in list(zip(*self.recent))[:3]]
            status.progress = min(sum(spans) / _FULL_SPANS, _MOST_PROGRESS)
            if len(self.recent) > 1:
                name = "xyz"[spans.index(min(spans))]
                status.advise("poses", "Rest the device with its %s axis up, then down." % name)
            if min(spans or [0]) > _ENOUGH_SPAN and len(self.recent) > 2 * _FEWEST_POSES:
                status.mistake = "gravity"
                status.message = (
                    "The poses do not lie at 1 g: check `gravity`, and rest on a steady surface."
                )
            return
        residuals = [
            sphere.row(pose, pose[TEMPERATURE])[1] / sphere.values[RADIUS]
            for pose in self.recent[-2:]
        ]
        if len(residuals) == 2 and min(map(abs, residuals)) > _GROSS_RESIDUAL:
            status.disturbed, status.mistake = True, "gravity"
            status.message = (
                "The readings at rest are now %.2g times 1 g. If the sensor's range was changed, "
                "start again with the new `gravity`." % (1 + residuals[1])
            )
        elif self.outliers() - self.unsolved > _FEW_OUTLIERS:
            status.advise(
                "disturbed",
                "The latest poses disagree: rest the device in many poses, out of any vehicle.",
            )
        elif self.is_firm and fit.result.residual_sd == INFINITY:
            status.advise(
                "poses",
                "Unchecked: so few poses fit perfectly even if one was moving. Rest the device in "
                "a few more, tilted.",
            )
