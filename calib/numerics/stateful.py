"""Objects that can be copied, and filled in from saved state."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self


def _copied(value: "Any") -> "Any":
    if isinstance(value, Stateful):
        return value.copy()
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return value[:] if isinstance(value, array) else value


class Stateful:
    """Keeps what it knows in attributes, under the names that the saved format gives them.

    The format itself is in `calib.state`, so that no change to a class can alter it.
    """

    def copy(self) -> "Self":
        """An independent copy, of the same class."""
        twin = object.__new__(type(self))
        for name, value in self.__dict__.items():
            setattr(twin, name, _copied(value))
        return twin

    def __copy__(self) -> "Self":
        return self.copy()

    def restore(self, saved: "dict[str, Any]") -> None:
        """Fill in a new object. Raises `ValueError` if the values cannot be its own.

        A subclass first turns any saved rows into its records, and afterwards checks ranges.
        """
        for name, value in saved.items():
            fresh = getattr(self, name)
            if isinstance(fresh, Stateful):
                fresh.restore(value)
                continue
            # A sequence that is not empty when new has a fixed length.
            if isinstance(fresh, (list, tuple, array)) and len(fresh) not in (0, len(value)):
                raise ValueError(name + " has the wrong length")
            if isinstance(fresh, array):
                for index, item in enumerate(value):
                    fresh[index] = item
            else:
                setattr(self, name, list(value) if isinstance(value, array) else value)
