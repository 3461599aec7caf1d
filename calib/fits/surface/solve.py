"""Solving moment sums as a shape, through the quality gate."""

from math import sqrt

from calib.errors import FitError
from calib.fits.surface.cloud import Cloud
from calib.fits.surface.measure import measure
from calib.fits.surface.quadric import Quadric, parameter_count
from calib.fits.surface.quality import passes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from calib.fits.surface.quadric import Form
    from calib.results.shapes import ShapeResult
    from calib.sums.base import Moments

    Method = Literal["adjusted", "ols"]
    RoundMethod = Literal["adjusted", "ols", "pratt", "taubin"]

# How far a simple shape's centre is from the general shape's, in the latter's errors.
_DOUBTFUL_GAP = 2.5  # Beyond this, its error grows by the gap.
_CLEAR_GAP = 4  # Beyond this it is refused,
_HARMFUL_GAP = 0.1  # if the gap is also this share of the radius.


def solve_shape(moments: "Moments", form: "Form", method: "Method", check: bool) -> "ShapeResult":
    if method not in ("adjusted", "ols"):
        raise ValueError("unknown method %r" % method)
    textbook = method == "ols"
    cloud = Cloud(moments, parameter_count(len(moments.origin), form))
    quadric = Quadric(cloud, form)
    result = measure(Quadric(cloud, form, textbook=True) if textbook else quadric)
    # The corrected fit judges the data for either method: a biased one makes bad data look good.
    if result is None or (check and not passes(quadric, result, textbook)):
        from calib.fits.surface.refusal import refusal

        raise refusal(quadric)
    if check and form != "general":
        compare_with_general(cloud, result)
    return result


def compare_with_general(cloud: Cloud, result: "ShapeResult") -> None:
    """Widen the centre's error, or refuse, where the general shape has a clearly different centre.

    A sphere fits part of an ellipsoid closely, about the wrong centre.
    """
    quadric = Quadric(cloud, "general")
    general = measure(quadric)
    if general is None or not passes(quadric, general):
        return
    gaps = [abs(a - b) for a, b in zip(general.center, result.center)]
    surest = max(gap / error for gap, error in zip(gaps, general.center_error))
    if surest > _CLEAR_GAP and max(gaps) > _HARMFUL_GAP * general.radius:
        raise FitError(
            "misfit",
            "The samples are too oval for this shape: fit a general ellipse or ellipsoid, "
            "or turn the sensor through every direction.",
        )
    # Doubt is cheaper than refusal, so it needs only what independent samples would show.
    if surest > _DOUBTFUL_GAP * sqrt(cloud.independence):
        result.center_error = tuple(sqrt(a * a + b * b) for a, b in zip(result.center_error, gaps))
