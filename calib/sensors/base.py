"""What the calibrators share."""

from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Calibrator(Stateful):
    """Learns from a stream in fixed memory. `result` is None until there is one worth using.

    With `auto_solve=False` learning never solves: call `solve()` when `solve_due` is
    true and there is time. `skipped` counts readings that are not finite, or all zero.
    """

    result: "Any"

    def __init__(self, **options: "Any") -> None:
        self.options = options
        self.reset()

    def reset(self) -> None:
        """Forget all that was learnt, and keep the options."""
        self.result = None
        self.solve_due = False
        self.skipped = 0

    def _solve(self) -> None:
        """Bring `result` up to date. Data that cannot better it leave it alone."""
        raise NotImplementedError

    def _solve_now(self) -> None:
        self.solve_due = False
        self._solve()

    def _request_solve(self) -> None:
        self.solve_due = True
        if self.options["auto_solve"]:
            self._solve_now()

    def _skip(self) -> bool:
        self.skipped += 1
        return False

    def to_bytes(self) -> bytes:
        """The whole state, for `calib.from_bytes` on a board or a host."""
        from calib.state.records import to_bytes

        return to_bytes(self)
