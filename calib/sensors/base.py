"""What the four calibrators share."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Status:
    """What an app can show.

    `state` is "none" until there is a result, then says what the result covers.
    `progress` runs from 0 to 1. `message` says what movement is still needed.
    `disturbed` is true while the readings disagree with what has been learnt.
    """

    def __init__(self, state: str, progress: float, message: str, disturbed: bool = False) -> None:
        self.state, self.progress, self.message, self.disturbed = (
            state,
            progress,
            message,
            disturbed,
        )

    def __repr__(self) -> str:
        return "%s, %d%%: %s" % (self.state, self.progress * 100, self.message)


class Calibrator:
    """Learns from a stream in fixed memory. `result` is None until there is one worth using.

    With `auto_solve=False` learning never solves: call `solve()` when `solve_due` is
    true and there is time. `skipped` counts readings that are not finite, or all zero.
    """

    result: "Any"
    _solve: "Any"

    def __init__(self, **options: "Any") -> None:
        self.options = options
        self.result = None
        self.solve_due = False
        self.skipped = 0

    def solve(self) -> "Any":
        """Bring `result` up to date, and return it. Data that cannot better it leave it alone."""
        self.solve_due = False
        self._solve()
        return self.result

    def _request_solve(self) -> None:
        self.solve_due = True
        if self.options["auto_solve"]:
            self.solve()

    def _skip(self) -> bool:
        self.skipped += 1
        return False

    def to_bytes(self) -> bytes:
        """The whole state, for `calib.from_bytes` on a board or a host."""
        from calib.codec import to_bytes

        return to_bytes(self)

    def __reduce__(self) -> "Any":
        import calib

        return calib.from_bytes, (self.to_bytes(),)


def check_positive(name: str, value: float) -> None:
    if not 0 < value < 1e15:
        raise ValueError(name + " must be a positive number")
