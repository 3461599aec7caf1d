"""What the calibrators share."""

from calib.numerics.slices import finish
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from typing_extensions import Self

    from calib.numerics.slices import Slices


class Calibrator(Stateful):
    """Learns from a stream in fixed memory. `result` is None until there is one worth using.

    `start` is a result to correct with at once, from the factory or a file, and to improve on.
    While `solve_due` is true, each reading does one slice of a solve. With `auto_solve=False` it
    does none: call `step()` or `solve()` when there is time. `skipped` counts readings that are
    not finite, or all zero.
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
        self._auto_solve: bool = self.options["auto_solve"]
        self._slices: Slices[None] | None = None  # What is left of a solve that is under way,
        self._is_outdated = False  # and whether another has been asked for since it began.

    def extend(self, rows: "Iterable[Any]") -> None:
        """Take many readings, as `update` or `learn` would one by one. A frame goes by name."""
        if hasattr(rows, "__array__"):  # Only a host has such arrays, and this module.
            __import__("calib.host.streams", None, None, ("extend",)).extend(self, rows)
            return
        for row in rows:
            self._take_row(row.tolist() if hasattr(row, "tolist") else row)

    def _take_row(self, row: "Sequence[Any]") -> None:
        self.update(*row)  # type: ignore[attr-defined]

    def _solve(self) -> "Slices[None]":
        """Bring `result` up to date. Data that cannot better it leave it alone.

        Readings arrive between the slices. So it works on a copy of what they change, and it
        changes nothing itself until it can do so within one slice.
        """
        raise NotImplementedError

    def step(self) -> bool:
        """Do one slice of a solve, if one is due. True if there is more to do."""
        if self._slices is None:
            if not self.solve_due:
                return False
            self._slices, self._is_outdated = self._solve(), False
        for _ in self._slices:
            return True
        self._slices, self.solve_due = None, self._is_outdated
        return self.solve_due

    def solve_in_slices(self) -> "Slices[None]":
        """A whole new solve, for the caller to see through."""
        self._slices, self.solve_due = None, False
        return self._solve()

    def _solve_now(self) -> None:
        finish(self.solve_in_slices())

    def _request_solve(self) -> None:
        self.solve_due = self._is_outdated = True

    def finish_solve(self) -> None:
        """Finish any solve that is under way, which can be neither saved nor copied."""
        while self._slices is not None:
            self.step()

    def copy(self) -> "Self":
        self.finish_solve()
        return super().copy()

    def __getstate__(self) -> "dict[str, Any]":
        self.finish_solve()
        return self.__dict__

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
