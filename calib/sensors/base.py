"""What the calibrators share."""

from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any


class Calibrator(Stateful):
    """Learns from a stream in fixed memory. `result` is None until there is one worth using.

    `start` is a result to correct with at once, from the factory or a file, and to improve on.
    With `auto_solve=False` learning never solves: call `solve()` when `solve_due` is
    true and there is time. `skipped` counts readings that are not finite, or all zero.
    """

    result: "Any"

    def __init__(self, **options: "Any") -> None:
        self.options = options
        self.reset()

    def reset(self) -> None:
        """Forget all that was learnt, and go back to `start`, if there is one."""
        self.result = self.options["start"]
        self.solve_due = False
        self.skipped = 0

    def extend(self, rows: "Iterable[Any]") -> None:
        """Take many readings, as `update` or `learn` would one by one."""
        for row in rows:
            self._take_row(row.tolist() if hasattr(row, "tolist") else row)

    def _take_row(self, row: "Sequence[Any]") -> None:
        self.update(*row)  # type: ignore[attr-defined]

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


def check_start(start: object, kind: type, name: str) -> None:
    if start is not None and not isinstance(start, kind):
        raise ValueError("start must be the result of %s" % name)
