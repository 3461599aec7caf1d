"""Why a shape was refused, and what would help.

These limits only choose the reason. They were tuned on the poor data of studies/trials.py.
Variances are shares of the whole cloud's, and thinness is the least over the greatest.
"""

from calib.base import FitError, const
from calib.shapes import gate
from calib.shapes.gate import clipping, wrap
from calib.shapes.measure import measure
from calib.shapes.quadric import Quadric, parameter_count

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.shapes import ShapeResult
    from calib.shapes.cloud import Cloud

_FEW_SPARE = const(8)  # Degrees of freedom: with no more than these, nothing else can be told.
_SPIKED_KURTOSIS = const(8)  # Only outliers give tails this heavy.

# A still sensor's noise jumps about, fills a volume, and has about a Gaussian's tails.
_NOISE_STEP = const(0.3)  # Spreads between samples.
_NOISE_VARIANCE = const(0.04)
_ROUND_THINNESS = const(0.36)
_ROUND_NOISE_KURTOSIS, _THIN_NOISE_KURTOSIS = 0.3, 0.7  # A thin cloud may be a noisy arc instead.
_COARSE_ROUNDING = const(0.02)  # The cloud is only a few counts across.

_ALL_ROUND = const(0.9)  # The spread, in radii.
_LINE_THINNESS = const(0.0025)
_ALONG_AN_AXIS = const(0.98)  # The cosine of the angle from it.
_MISFIT_THINNESS, _MISFIT_VARIANCE = 0.2, 0.012  # Wide enough to show the shape, and yet off it.


def _kurtosis(cloud: "Cloud") -> float:
    """One for Gaussian noise, near zero on a shell, and large with outliers."""
    return cloud.squared_length_variance() / (2 * sum(value * value for value in cloud.variances))


def _flat(cloud: "Cloud") -> FitError:
    named = [name for name, part in zip("xyz", cloud.directions[0]) if abs(part) > _ALONG_AN_AXIS]
    detail = " (%s hardly changes)" % named[0] if named else ""
    if len(cloud.axes) == 2 or cloud.variances[1] < _LINE_THINNESS:
        text = "The samples lie along one line%s: turn the sensor further round."
    else:
        text = "The samples lie in one plane%s: tilt the sensor as well as turning it."
    return FitError("flat", text % detail)


def aligned_would_do(cloud: "Cloud") -> "FitError | None":
    """The refusal of a general shape, for samples that show all but its cross-axis terms."""
    aligned = Quadric(cloud, "aligned")
    shape = measure(aligned)
    if not (shape and gate.passes(aligned, shape) and cloud.spread > _ALL_ROUND * shape.radius):
        return None
    has_spare = cloud.degrees_of_freedom(parameter_count(len(cloud.axes), "general")) > 0
    return FitError(
        "partial" if has_spare else "too_few",
        "The samples show the offsets and gains, but not the cross-axis terms: add tilted "
        "poses, or pass `axis_aligned`.",
    )


def refusal(quadric: Quadric, shape: "ShapeResult | None" = None) -> FitError:
    cloud = quadric.cloud
    is_general = quadric.form == "general"
    plain = _plain_refusal(quadric)
    # A still sensor's flicker gathers at two ends too, so it takes full proof to call that a wrap.
    is_still = plain.reason == "still"
    wrapped = wrap(cloud) or (not is_still and wrap(cloud, is_refused=True))
    if wrapped or is_still:
        return wrapped or plain
    return (shape and clipping(cloud, shape)) or (is_general and aligned_would_do(cloud)) or plain


def _plain_refusal(quadric: Quadric) -> FitError:
    cloud = quadric.cloud
    noise = max(quadric.noise, cloud.rounding_variance)
    thinness, kurtosis = cloud.variances[0] / cloud.variances[-1], _kurtosis(cloud)
    spare, spiked = cloud.degrees_of_freedom(quadric.parameters), kurtosis >= _SPIKED_KURTOSIS
    only_noise = (
        spare > _FEW_SPARE
        and cloud.mean_step > _NOISE_STEP
        and noise > _NOISE_VARIANCE
        and kurtosis
        > (_ROUND_NOISE_KURTOSIS if thinness > _ROUND_THINNESS else _THIN_NOISE_KURTOSIS)
        and not spiked
    )
    if only_noise or gate.flickers(cloud) or cloud.rounding_variance > _COARSE_ROUNDING:
        return FitError("still", "The sensor has hardly moved: turn it through many directions.")
    # With nothing to spare, any cloud may be thin by chance.
    judged = spare > 0 or not quadric.coefficients
    flat = thinness < (gate.THINNEST**2 if len(cloud.axes) == 3 else _LINE_THINNESS)
    if judged and flat and not spiked:
        return _flat(cloud)
    if spare <= _FEW_SPARE:
        return FitError("too_few", "There are too few samples to check the fit: add directions.")
    if spiked or (thinness > _MISFIT_THINNESS and noise > _MISFIT_VARIANCE):
        return FitError(
            "misfit",
            "The samples do not lie on a shape of this kind: remove spikes, keep magnets and "
            "jolts away, and turn the sensor slowly.",
        )
    advice = "turn the sensor through more directions."
    return FitError("partial", "The samples cover too little of the shape: " + advice)
