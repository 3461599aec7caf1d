"""The solver for shapes: `cloud`, `quadric`, `measure` and `gate`, in turn.

`radial` and `posterior` are the other estimators for circles and spheres.

Here they are solved, through the quality gate.
"""

from calib import _loaded
from calib.fits.accumulator import check_method
from calib.fits.surface.cloud import Cloud
from calib.fits.surface.gate import clipping, passes
from calib.fits.surface.measure import measure
from calib.fits.surface.quadric import Quadric, parameter_count
from calib.numerics import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Literal

    from calib.fits.accumulator import Method
    from calib.fits.surface.quadric import Form
    from calib.results.shapes import ShapeResult
    from calib.sums.monomials import Moments

    RoundMethod = Literal["adjusted", "ols", "pratt", "taubin"]


def _cloud(moments: "Moments", form: "Form") -> Cloud:
    dimensions = len(moments.origin)
    needed, for_aligned = parameter_count(dimensions, form), parameter_count(dimensions, "aligned")
    if for_aligned <= moments.count < needed:
        from calib.fits.surface.refusal import aligned_would_do

        problem = aligned_would_do(Cloud(moments, for_aligned))
        if problem:
            raise problem
    return Cloud(moments, needed)


def solve_shape(moments: "Moments", form: "Form", method: "Method", check: bool) -> "ShapeResult":
    check_method(method)
    textbook = method == "ols"
    cloud = _cloud(moments, form)
    quadric = Quadric(cloud, form)
    chosen = Quadric(cloud, form, textbook=True) if textbook else quadric
    result = measure(chosen)
    # The corrected fit judges the data for either method: a biased one makes bad data look good.
    if result is None or (check and not passes(quadric, result, textbook)):
        from calib.fits.surface.refusal import refusal

        raise refusal(quadric, result)
    if check:
        problem = clipping(cloud, result)
        if problem:
            raise problem
        if form != "general":
            _loaded("calib.fits.surface.soft_iron").compare_with_general(
                cloud, result, quadric if form == "round" else None
            )
    return result
