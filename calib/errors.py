"""The two ways in which calib refuses."""

from calib.numerics import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Literal

    Reason = Literal["too_few", "still", "flat", "partial", "misfit"]

WRAPPED = (
    "The readings of %s wrap from one end of their range to the other: read them as signed "
    "integers of the sensor's own width, or choose a wider range."
)


class FitError(ValueError):
    """The samples cannot determine the fit. `reason` says why, and the message what would help."""

    def __init__(self, reason: "Reason", message: str) -> None:
        super().__init__(reason, message)
        self.reason: Reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class StateError(ValueError):
    """Saved state or a saved calibration is missing, damaged, or from a newer release."""
