"""Long work done a slice at a time, so that a board's loop never stalls.

Such work is a generator. Each `yield` ends a slice, and what it returns is the answer. A slice
is kept under about two million instructions of a Cortex-M3, which is 5,000 operations on floats.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import TypeVar

    Answer = TypeVar("Answer")
    Slices = Generator[None, None, Answer]


def finish(slices: "Slices[Answer]") -> "Answer":
    """Do all the slices that are left, and return the answer."""
    try:
        while True:
            next(slices)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
