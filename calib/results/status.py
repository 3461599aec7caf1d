"""How far a calibrator has got."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    State = Literal["none", "offset", "gains", "bias", "partial", "full"]


class Status:
    """What an app can show.

    `state` is "none" until there is a result, then says what the result covers.
    `progress` runs from 0 to 1. `message` says what movement is still needed.
    `disturbed` is true while the readings disagree with what has been learnt.
    """

    def __init__(
        self, state: "State", progress: float, message: str, disturbed: bool = False
    ) -> None:
        self.state: State = state
        self.progress, self.message, self.disturbed = progress, message, disturbed

    def __repr__(self) -> str:
        return "%s, %d%%: %s" % (self.state, self.progress * 100, self.message)
