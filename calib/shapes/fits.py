"""Circles, ellipses, spheres and ellipsoids."""

from calib import _loaded
from calib.accumulator import Accumulator, PairAccumulator
from calib.base import FOREIGN_NUMBERS, const, plain
from calib.shapes.monomials import HIGHEST_DEGREE
from calib.shapes.solver import solve_shape

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal

    from calib.accumulator import Method
    from calib.shapes import CircleResult, EllipseResult, EllipsoidResult, SphereResult
    from calib.shapes.marginals import Posterior
    from calib.shapes.monomials import Moments

    RoundMethod = Literal["adjusted", "ols", "pratt", "taubin"]


class _PlaneFit(PairAccumulator):
    def new_sums(self) -> "Any":
        if self.options["counts"]:
            exact = _loaded("calib.counts.sums", "counts")
            return exact.ExactPlaneSums(HIGHEST_DEGREE, self.options["unsigned"])
        from calib.shapes.plane import PlaneSums

        return PlaneSums(self._fading())


class _SpaceFit(Accumulator):
    """A fit whose samples have three values."""

    width = 3

    def add(self, x: float, y: float, z: float, weight: float = 1) -> bool:
        """Take one sample. Weights are relative precisions: scaling them all changes nothing.

        Returns False, and counts the sample in `skipped`, if a value is not finite
        or would overflow, or the weight is not positive.
        """
        if FOREIGN_NUMBERS:
            x, y, z, weight = plain(x), plain(y), plain(z), plain(weight)
        return self.sums.add(x, y, z, weight)  # type: ignore[no-any-return]

    def _add_buffer(self, values: "Any") -> None:
        at = 0  # Counted by hand, since an interrupt may not allocate.
        while at < len(values):
            self.add(values[at], values[at + 1], values[at + 2])
            at += 3

    def new_sums(self) -> "Any":
        if self.options["counts"]:
            exact = _loaded("calib.counts.sums", "counts")
            return exact.ExactSpaceSums(HIGHEST_DEGREE, self.options["unsigned"])
        from calib.shapes.space import SpaceSums

        return SpaceSums(self._fading())


def _solve_round(
    moments: "Moments", method: "RoundMethod", check: bool, radius: "float | None"
) -> "Any":
    if radius is not None:
        if method != "adjusted":
            raise ValueError("a known radius goes with the default method only")
        from calib.shapes.radial import solve_known_radius

        return solve_known_radius(moments, radius, check)
    if method == "pratt" or method == "taubin":
        from calib.shapes.radial import solve_pratt_or_taubin

        return solve_pratt_or_taubin(moments, method == "pratt", check)
    return solve_shape(moments, "round", method, check)


def _solve_oval(fit: "_PlaneFit | _SpaceFit", method: "Method", check: bool) -> "Any":
    moments, aligned = fit.sums.moments(), fit.options["axis_aligned"]
    return solve_shape(moments, "aligned" if aligned else "general", method, check)


def _posterior(
    moments: "Moments", radius: "tuple[float, float]", noise: "float | None"
) -> "Posterior":
    from calib.shapes.posterior import posterior

    return posterior(moments, radius, noise)


class CircleFit(_PlaneFit):
    """A circle."""

    def __init__(
        self, half_life: "float | None" = None, counts: bool = False, unsigned: bool = False
    ) -> None:
        super().__init__(half_life=half_life, counts=counts, unsigned=unsigned)

    def solve(
        self, method: "RoundMethod" = "adjusted", check: bool = True, radius: "float | None" = None
    ) -> "CircleResult":
        """The circle so far. Raises `FitError` if the samples cannot determine it.

        `method` is "adjusted" (corrected for noise), "ols" (the textbook regression),
        "pratt" or "taubin". `check=False` skips the quality gate. `radius` fixes a known radius.
        """
        result: CircleResult = _solve_round(self.sums.moments(), method, check, radius)
        return result

    def posterior(self, radius: "tuple[float, float]", noise: "float | None" = None) -> "Posterior":
        """What a short arc can say, given that the radius is within (low, high).

        `noise` is the standard deviation across the arc, estimated if None. The
        samples' errors are taken to be independent.
        """
        return _posterior(self.sums.moments(), radius, noise)


class SphereFit(_SpaceFit):
    """A sphere: a sensor's offset."""

    def __init__(
        self, half_life: "float | None" = None, counts: bool = False, unsigned: bool = False
    ) -> None:
        super().__init__(half_life=half_life, counts=counts, unsigned=unsigned)

    def solve(
        self, method: "RoundMethod" = "adjusted", check: bool = True, radius: "float | None" = None
    ) -> "SphereResult":
        """The sphere so far, or a `FitError`. The options are those of `CircleFit.solve`."""
        result: SphereResult = _solve_round(self.sums.moments(), method, check, radius)
        return result

    def posterior(self, radius: "tuple[float, float]", noise: "float | None" = None) -> "Posterior":
        """What a small cap can say, given a range for the radius. See `CircleFit.posterior`."""
        return _posterior(self.sums.moments(), radius, noise)


class EllipseFit(_PlaneFit):
    """An ellipse, with its axes along x and y if `axis_aligned`."""

    def __init__(
        self,
        axis_aligned: bool = False,
        half_life: "float | None" = None,
        counts: bool = False,
        unsigned: bool = False,
    ) -> None:
        super().__init__(
            axis_aligned=axis_aligned, half_life=half_life, counts=counts, unsigned=unsigned
        )

    def solve(self, method: "Method" = "adjusted", check: bool = True) -> "EllipseResult":
        """The ellipse so far. Raises `FitError` if the samples cannot determine it.

        `method` is "adjusted" (corrected for noise) or "ols" (the textbook regression).
        `check=False` skips the quality gate.
        """
        result: EllipseResult = _solve_oval(self, method, check)
        return result


class EllipsoidFit(_SpaceFit):
    """A sensor's offset, gains and, unless `axis_aligned`, cross-axis terms."""

    def __init__(
        self,
        axis_aligned: bool = False,
        half_life: "float | None" = None,
        counts: bool = False,
        unsigned: bool = False,
    ) -> None:
        super().__init__(
            axis_aligned=axis_aligned, half_life=half_life, counts=counts, unsigned=unsigned
        )

    def solve(self, method: "Method" = "adjusted", check: bool = True) -> "EllipsoidResult":
        """The ellipsoid so far, or a `FitError`. The options are those of `EllipseFit.solve`."""
        result: EllipsoidResult = _solve_oval(self, method, check)
        return result


def circle_through(
    p: "Sequence[float]", q: "Sequence[float]", r: "Sequence[float]"
) -> "CircleResult":
    """The circle through three points. Its errors are infinite: nothing is left to check it."""
    fit = CircleFit()
    fit.extend((p, q, r))
    return fit.solve()
