"""A fit, a calibrator or a result as bytes in the current format, and back from any format."""

from calib import catalog
from calib.errors import StateError
from calib.results.base import Result
from calib.state import format2
from calib.state.encoding import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.state.encoding import Bytes

VERSION = 2


def _module(name: str, version: int) -> "Any":
    """Imported by number, so that a board loads an old format only to read a file in it."""
    return __import__("calib.state.%s%d" % (name, version), None, None, ("*",))


def saved_value(thing: "Any") -> "Any":
    """What to encode. Raises `TypeError` for anything but calib's own classes."""
    if isinstance(thing, Result):
        fields = format2.RESULT.write(thing)()
        catalog.check_saveable(thing)
        return fields
    catalog.check_saveable(thing)
    if hasattr(thing, "finish_solve"):
        thing.finish_solve()
    for number, kind in enumerate(format2.kinds()):
        if kind.name == type(thing).__name__:
            state = kind.state(thing.options).write(thing)
            return [number, kind.options().write(thing.options), state]
    raise TypeError("only fits, calibrators and their results can be saved")


def to_bytes(thing: "Any") -> bytes:
    return encode(VERSION, saved_value(thing))


def read_named(version: int, value: "Any") -> "tuple[str, dict[str, Any], dict[str, Any]]":
    """A decoded file's kind, options and state, by the names of its own format."""
    number, options, state = value
    if number < 0:
        raise ValueError("its kind is unknown")
    kind = _module("format", version).kinds()[number]
    options = kind.options().read(options)
    return kind.name, options, kind.state(options).read(state)


def _restored(version: int, value: "Any") -> "Any":
    if isinstance(value, dict):
        return _module("format", version).RESULT.read(value)
    name, options, state = read_named(version, value)
    for older in range(version, VERSION):
        options, state = _module("migration", older).migrate(name, options, state)
    thing = catalog.find(name)(**options)
    thing.restore(state)
    return thing


def from_bytes(data: "Bytes") -> "Any":
    """What `to_bytes` made, on any runtime. Padding may follow it, as in a page of EEPROM.

    Raises `StateError` if it is damaged.
    """
    return from_decoded(*decode(data))


def from_decoded(version: int, value: "Any") -> "Any":
    if not 1 <= version <= VERSION:
        raise StateError("The state is in format %d: upgrade calib to read it." % version)
    try:
        return _restored(version, value)
    except (ValueError, TypeError, IndexError, ArithmeticError) as problem:
        raise StateError("The saved state is not valid: %s." % problem) from None
