"""Whether a round or axis-aligned shape is too simple for its samples."""

from math import sqrt

from calib import FitError
from calib.fits.gate import passes
from calib.fits.geometry import ShapeResult, measure
from calib.fits.quadric import Quadric

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.cloud import Cloud


def compare_with_general(cloud: "Cloud", result: ShapeResult) -> None:
    """Widen the centre's error, or refuse, where the general shape has a clearly different centre.

    A sphere fits part of an ellipsoid closely, about the wrong centre.
    """
    quadric = Quadric(cloud, "general")
    general = measure(quadric)
    if general is None or not passes(quadric, general):
        return
    gaps = [abs(a - b) for a, b in zip(general.center, result.center)]
    surest = max(gap / error for gap, error in zip(gaps, general.center_error))
    if surest > 4 and max(gaps) > 0.1 * general.radius:
        raise FitError(
            "misfit",
            "The samples are too oval for this shape: fit a general ellipse or ellipsoid, "
            "or turn the sensor through every direction.",
        )
    # Doubt is cheaper than refusal, so it needs only what independent samples would show.
    if surest > 2.5 * sqrt(cloud.independence):
        result.center_error = tuple(sqrt(a * a + b * b) for a, b in zip(result.center_error, gaps))
