"""Ellipses and ellipsoids."""

from calib.fits import Accumulator
from calib.fits.gate import solve_shape
from calib.numerics.monomials import float_sums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.geometry import ShapeResult
    from calib.fits.signatures import AddPair, AddTriple


class _OvalFit(Accumulator):
    def __init__(
        self,
        axis_aligned: bool = False,
        half_life: "float | None" = None,
        counts: bool = False,
        unsigned: bool = False,
    ) -> None:
        super().__init__(
            float_sums(self.width, counts),
            4,
            axis_aligned=axis_aligned,
            half_life=half_life,
            counts=counts,
            unsigned=unsigned,
        )

    def solve(self, method: str = "adjusted", check: bool = True) -> "ShapeResult":
        """The shape so far. Raises `FitError` if the samples cannot determine it.

        `method` is "adjusted" (corrected for noise) or "ols" (the textbook regression).
        `check=False` skips the quality gate.
        """
        kind = "aligned" if self.options["axis_aligned"] else "general"
        return solve_shape(self.sums, kind, method, check)


class EllipseFit(_OvalFit):
    """An ellipse, with its axes along x and y if `axis_aligned`. `add(x, y)`."""

    width = 2
    add: "AddPair"


class EllipsoidFit(_OvalFit):
    """A sensor's offset, gains and, unless `axis_aligned`, cross terms. `add(x, y, z)`."""

    width = 3
    add: "AddTriple"
