"""From a cloud of samples to a shape, through the quality gate."""

from calib import _loaded
from calib.accumulator import check_method
from calib.base import const
from calib.shapes.cloud import Cloud
from calib.shapes.gate import clipping, passes
from calib.shapes.measure import measure
from calib.shapes.quadric import Quadric, parameter_count

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.accumulator import Method
    from calib.shapes import ShapeResult
    from calib.shapes.monomials import Moments
    from calib.shapes.quadric import Form


def _cloud(moments: "Moments", form: "Form") -> Cloud:
    dimensions = len(moments.origin)
    needed, for_aligned = parameter_count(dimensions, form), parameter_count(dimensions, "aligned")
    if for_aligned <= moments.count < needed:
        from calib.shapes.refusal import aligned_would_do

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
        from calib.shapes.refusal import refusal

        raise refusal(quadric, result)
    if check:
        problem = clipping(cloud, result)
        if problem:
            raise problem
        if form != "general":
            own = quadric if form == "round" else None
            _loaded("calib.shapes.soft_iron").compare_with_general(cloud, result, own)
    return result
