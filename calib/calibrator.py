"""What every calibrator has. One chooses its own samples, and keeps its last good result."""

from calib import _loaded
from calib.base import Stateful, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from calib.base import Slices

    State = Literal["none", "offset", "gains", "bias", "partial", "full"]

_LARGEST = const(1e15)  # Of a reading: its square then fits any float.
_LOWEST = -_LARGEST


class Status:
    """What an app can show.

    `state` is "none" until there is a result, then says what the result covers. `progress` runs
    from 0 to 1. `ready` is whether the corrected readings are fit for use. `disturbed` is true
    while they disagree with what has been learnt. `advice` says what the wearer can do, and
    `message` is the same unless there is a mistake for the programmer to mend.
    """

    def __init__(
        self,
        state: "State",
        progress: float,
        message: str,
        disturbed: bool = False,
        need: str = "ok",
    ) -> None:
        self.state: State = state
        self.progress, self.disturbed, self.ready = progress, disturbed, state != "none"
        self.advice = self.message = message
        self.need, self.mistake = need, ""

    @property
    def hint(self) -> str:
        """A short and stable code for the message."""
        return self.mistake or ("disturbed" if self.disturbed else self.need)

    def advise(self, need: str, advice: str) -> None:
        self.need, self.advice, self.message = need, advice, advice
        self.disturbed = self.disturbed or need == "disturbed"

    def __repr__(self) -> str:
        return "%s, %d%%: %s" % (self.state, self.progress * 100, self.message)


class Calibrator(Stateful):
    """Learns from a stream in fixed memory. `result` is None until there is one worth using.

    `start` is a result to correct with at once, from the factory or a file, and to improve on.
    While `solve_due` is true, each reading does one slice of a solve. With `auto_solve=False` it
    does none: call `step()` or `solve()` when there is time. `skipped` counts readings that are
    not finite, or all zero.
    """

    KIND: str  # Its name in a saved state, which a subclass keeps.
    result: "Any"
    first_format = 3

    def __init__(self, **options: "Any") -> None:
        self.options = options
        self.reset()

    def reset(self) -> None:
        """Forget all that was learnt, and go back to `start`, if there is one."""
        self.result = self.options["start"]
        self.solve_due = False
        self.skipped = 0
        self._auto_solve: bool = self.options["auto_solve"]
        self._slices: Slices[None] | None = None  # What is left of a solve that is under way.

    def extend(self, rows: "Iterable[Any]") -> None:
        """Take many readings, as `update` or `learn` would one by one. A frame goes by name."""
        if hasattr(rows, "__array__"):  # Only a host has such arrays, and this module.
            __import__("calib.host.arrays.windows", None, None, ("*",)).extend(self, rows)
            return
        for row in rows:
            self._take_row(row.tolist() if hasattr(row, "tolist") else row)

    def _take_row(self, row: "Sequence[Any]") -> None:
        self.update(*row)  # type: ignore[attr-defined]

    def _solve(self) -> "Slices[None]":
        """Bring `result` up to date. Readings go on arriving between the slices."""
        raise NotImplementedError

    def step(self) -> bool:
        """Do one slice of a solve, if one is due. True if there is more to do."""
        if self.solve_due:
            self._slices = self._slices or self._solve()
            for _ in self._slices:
                return True
            self._slices, self.solve_due = None, False
        return False

    def finish_solve(self) -> None:
        """Finish any solve that is under way, which can be neither saved nor copied."""
        while self._slices:
            self.step()

    def _solved(self) -> "Any":
        self.finish_solve()
        self.solve_due = True
        while self.step():
            pass
        return self.result

    def before_saving(self) -> None:
        """Put all that has been learnt where it is saved from."""
        self.finish_solve()

    def dispensable(self) -> "list[Any]":
        """The work in progress that a save can do without, the least valuable first."""
        return []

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
        """What has been learnt, for `calib.from_bytes` on a board or a host."""
        return _loaded("calib.state").to_bytes(self)  # type: ignore[no-any-return]

    def resume(self, saved: "Any") -> bool:
        """Take over what a saved calibrator had learnt, as far as it holds under these settings.

        `saved` is a path, or bytes. False, with nothing changed, if there was nothing to take.
        """
        return _loaded("calib.state").resume(self, saved)  # type: ignore[no-any-return]

    def take_over(self, old: "Any", changed: "list[str]") -> bool:
        """Take what holds of a calibrator whose `changed` options differ. False if nothing does."""
        _loaded("calib.state").refill(self, old)
        return True

    def migrate(self, version: int, state: "Any") -> None:
        """Fill a new calibrator in from the state of an older format."""
        raise NotImplementedError


def check_result(result: object, kind: type, name: str) -> None:
    if result is not None and not isinstance(result, kind):
        raise ValueError("start must be the result of " + name)


def is_finite(x: float, y: float, z: float) -> bool:
    """And small enough to square. Comparing, unlike `abs`, allocates nothing."""
    try:
        return _LOWEST < x < _LARGEST and _LOWEST < y < _LARGEST and _LOWEST < z < _LARGEST
    except TypeError:  # None, for a value that a driver could not read.
        return False
