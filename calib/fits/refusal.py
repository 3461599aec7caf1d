"""Why a shape was refused, and what would help."""

from calib import FitError
from calib.fits import gate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.quadric import Quadric


def refusal(quadric: "Quadric") -> FitError:
    cloud = quadric.cloud
    variances, noise = cloud.variances, max(quadric.noise, cloud.rounding)
    thinness = variances[0] / variances[-1]
    # One for Gaussian noise, near zero on a shell, and large with outliers.
    square = [(2 * axis, 1) for axis in cloud.axes]
    tails = (cloud.mean_product(square, square, cloud.moments) - 1) / (
        2 * sum(value * value for value in variances)
    )
    blob = cloud.stride > 0.3 and noise > 0.04 and (0.3 if thinness > 0.36 else 0.7) < tails < 8
    spare = cloud.effective - len(quadric.terms) + 1
    if gate.flickers(cloud) or (blob and spare > 8) or cloud.rounding > 0.02:
        return FitError(
            "still", "The sensor has hardly moved: turn it slowly through many directions."
        )
    # With nothing to spare, any cloud may be thin by chance.
    judged = spare > 0 or not quadric.weights
    if judged and tails < 8 and thinness < (gate.THINNEST**2 if len(variances) == 3 else 0.0025):
        named = [name for name, part in zip("xyz", cloud.directions[0]) if abs(part) > 0.98]
        detail = " (%s hardly changes)" % named[0] if named else ""
        if len(variances) == 2 or variances[1] < 0.0025:
            text = "The samples lie along one line%s: turn the sensor further round."
        else:
            text = "The samples lie in one plane%s: tilt the sensor as well as turning it."
        return FitError("flat", text % detail)
    if spare <= 8:
        return FitError("too_few", "Too few samples to check the fit: add more, in new directions.")
    if tails >= 8 or (thinness > 0.2 and noise > 0.012):
        return FitError(
            "misfit",
            "The samples stray from any such shape: remove spikes, keep magnets and jolts away, "
            "and turn the sensor slowly.",
        )
    return FitError(
        "partial",
        "The samples cover too little of the shape: turn the sensor through more directions.",
    )
