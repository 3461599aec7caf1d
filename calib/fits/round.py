"""Circles and spheres."""

from calib.fits import Accumulator
from calib.fits.gate import solve_shape
from calib.numerics.monomials import float_sums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.fits.geometry import ShapeResult
    from calib.fits.posterior import Posterior
    from calib.fits.signatures import AddPair, AddTriple


class _RoundFit(Accumulator):
    def __init__(
        self, half_life: "float | None" = None, counts: bool = False, unsigned: bool = False
    ) -> None:
        sums = float_sums(self.width, counts)
        super().__init__(sums, 4, half_life=half_life, counts=counts, unsigned=unsigned)

    def solve(
        self, method: str = "adjusted", check: bool = True, radius: "float | None" = None
    ) -> "ShapeResult":
        """The shape so far. Raises `FitError` if the samples cannot determine it.

        `method` is "adjusted" (corrected for noise), "ols" (the textbook regression),
        "pratt" or "taubin". `check=False` skips the quality gate. `radius` fixes a known radius.
        """
        if radius is None and method not in ("pratt", "taubin"):
            return solve_shape(self.sums, "round", method, check)
        from calib.fits import radial

        # Several passes over the sums follow, and an interrupt may be adding to them.
        sums = self.copy().sums
        if radius is None:
            return radial.classic(sums, method, check)
        if method != "adjusted":
            raise ValueError("a known radius goes with the default method only")
        return radial.known_radius(sums, radius, check)

    def posterior(self, radius: "tuple[float, float]", noise: "float | None" = None) -> "Posterior":
        """What a short arc or small cap can say, given that the radius is within (low, high).

        `noise` is the standard deviation across the surface, estimated if None. The
        samples' errors are taken to be independent.
        """
        from calib.fits.posterior import posterior

        return posterior(self.sums, radius, noise)


class CircleFit(_RoundFit):
    """A circle. `add(x, y)`."""

    width = 2
    add: "AddPair"


class SphereFit(_RoundFit):
    """A sphere: a sensor's offset. `add(x, y, z)`."""

    width = 3
    add: "AddTriple"


def circle_through(
    p: "Sequence[float]", q: "Sequence[float]", r: "Sequence[float]"
) -> "ShapeResult":
    """The circle through three points. Its errors are infinite: nothing is left to check it."""
    fit = CircleFit()
    fit.extend((p, q, r))
    return fit.solve()
