"""Reading and restoring all that an object knows, as plain values.

A class names those attributes in `STATE`. They hold numbers, results, flat sequences,
tables of rows, or objects with a `STATE` of their own. A `restored` method, if
there is one, checks them afterwards and rebuilds what follows from them.
"""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def get_state(thing: "Any") -> "Any":
    if hasattr(thing, "STATE"):
        return [get_state(getattr(thing, name)) for name in thing.STATE.split()]
    if isinstance(thing, (list, tuple, array)):
        return [get_state(item) for item in thing]
    return thing


def set_state(thing: "Any", state: "list[Any]") -> None:
    """Restore from `state`, which is used up."""
    for name, value in zip(thing.STATE.split(), state):
        old = getattr(thing, name)
        if hasattr(old, "STATE"):
            set_state(old, value)
        elif isinstance(old, array):
            for index, item in enumerate(value):
                old[index] = item
        else:
            setattr(thing, name, value)
    if hasattr(thing, "restored"):
        thing.restored()
