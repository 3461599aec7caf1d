"""The two ways in which calib refuses."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Reason = Literal["too_few", "still", "flat", "partial", "misfit"]


class FitError(ValueError):
    """The samples cannot determine the fit. `reason` says why, and the message what would help."""

    def __init__(self, reason: "Reason", message: str) -> None:
        super().__init__(reason, message)
        self.reason: Reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class StateError(ValueError):
    """Saved state or a saved calibration is missing, damaged, or from a newer release."""
