"""Tagged bytes as plain values, and those as a fit, a calibrator or a result, if they are sound."""

import struct
from array import array

import calib
from calib.base import INFINITY, SINGLE_PRECISION, StateError, Stateful, const
from calib.state import FITS_VERSION, KINDS, LARGEST_SIZE, MAGIC, VERSION, crc32, is_same

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CONSTANTS = const((None, False, True))
_DEEPEST = const(10)  # Levels of nesting, and
_MOST_BITS = const(119)  # bits of an integer: far above what calib writes.
# Between these, a board keeps more of a double's digits in an integer than in a float.
_SINGLE_WHOLE = const(1 << 24)
_LARGEST_WHOLE = const(4e18)


def _double(data: bytes) -> float:
    value: float = struct.unpack("<d", data)[0]
    if not (SINGLE_PRECISION and _SINGLE_WHOLE <= abs(value) < _LARGEST_WHOLE):
        return value
    bits: int = struct.unpack("<Q", data)[0]  # A timestamp would lose a minute as a board's float.
    fraction, exponent = bits & (1 << 52) - 1 | 1 << 52, (bits >> 52 & 2047) - 1023
    size = ((fraction << exponent >> 51) + 1) >> 1
    return -size if value < 0 else size


def _read(take: "Callable[[int], bytes]", depth: int) -> "Any":
    tag = take(1)
    if tag == b"f":
        return struct.unpack("<f", take(4))[0]
    if tag == b"d":
        return _double(take(8))
    number, shift, byte = 0, 0, 128
    while byte > 127 and shift < _MOST_BITS:
        byte = take(1)[0]
        number, shift = number | (byte & 127) << shift, shift + 7
    if tag == b"+" or tag == b"-":
        return number if tag == b"+" else -number
    if tag == b"F":
        data = take(4 * number)
        # Every board has its low bytes first.
        return array("f", data) if SINGLE_PRECISION else list(struct.unpack("<%df" % number, data))
    if tag == b"H":
        return array("h", struct.unpack("<%dh" % number, take(2 * number)))
    if tag == b"D":
        return [_double(take(8)) for _ in range(number)]
    if tag == b"c":
        return _CONSTANTS[number]
    if tag == b"s":
        return take(number).decode()
    if tag == b"l" and depth <= _DEEPEST:
        return [_read(take, depth + 1) for _ in range(number)]
    if tag != b"r" or depth > _DEEPEST:
        raise ValueError
    # MicroPython's comprehension would read each value before its name.
    return dict((_read(take, depth + 1), _read(take, depth + 1)) for _ in range(number))  # noqa: C402


def decode(read: "Callable[[int], bytes]") -> "tuple[int, Any]":
    """The version and the value of the record that `read` starts with. Padding may follow it."""
    if read(len(MAGIC)) != MAGIC:
        raise StateError("This is not saved calib state.")
    crc, left = crc32(MAGIC), LARGEST_SIZE

    def take(size: int) -> bytes:
        nonlocal crc, left
        left -= size
        data = read(size) if left > 0 else b""
        if len(data) != size:
            raise ValueError
        crc = crc32(data, crc)
        return data

    try:
        version, value = take(1)[0], _read(take, 0)
        if struct.pack("<I", crc) == read(4):
            return version, value
    except (ValueError, TypeError, IndexError, ArithmeticError):
        pass
    raise StateError("The saved state is damaged: its checksum is wrong.")


def _result_from(fields: "Any") -> "Any":
    return calib._loaded("calib.state.results").result_from(fields)


def filled(fresh: "Any", value: "Any") -> "Any":
    """A saved value, if it has the form of the `fresh` one that a new object has in its place."""
    if isinstance(fresh, Stateful):
        names = fresh.SAVED.split()
        if len(value) >= len(names):
            fresh.unpack(*value[len(names) :])
            for at, name in enumerate(names):
                item, value[at] = value[at], 0  # A board has no room for the state twice over.
                part = getattr(fresh, name)
                if part is None and item is not None and hasattr(fresh, "new_" + name):
                    part = getattr(fresh, "new_" + name)()  # A part that is made when it is needed.
                if isinstance(part, (bool, int)) and not (type(item) is type(part) and item >= 0):
                    raise ValueError(name + " is out of range")
                setattr(fresh, name, filled(part, item))
            fresh.after_loading()
            return fresh
    elif isinstance(fresh, (list, tuple, array)):
        if not fresh:  # It grows by rows of numbers.
            return [
                filled(row if isinstance(row, array) else [0.0] * (len(row) or 1), row)
                for row in value
            ]
        if len(value) == len(fresh):
            items = list(fresh) if isinstance(fresh, tuple) else fresh
            for at, item in enumerate(value):
                items[at] = filled(items[at], item)
            return tuple(items) if isinstance(fresh, tuple) else items
    elif isinstance(value, (bool, int, float)):  # On a board, the first is no kind of the second.
        if abs(value) < INFINITY and fresh is not None and not hasattr(fresh, "model"):
            return value
    elif fresh is None or hasattr(fresh, "model"):
        return value and _result_from(value)
    raise ValueError("a value has the wrong form, or is too large for these floats")


def _fill(thing: "Any", version: int, state: "Any") -> "Any":
    if version >= getattr(thing, "first_format", FITS_VERSION):
        return filled(thing, state)
    if not hasattr(thing, "migrate"):
        return filled(thing, calib._loaded("calib.state.older", "saving").migrated(thing, state))
    thing.migrate(version, state)
    return filled(thing, calib._loaded("calib.state.writing").saved(thing))


def _refill(thing: "Any", version: int, state: "Any") -> "Any":
    """In place, since a board may have no room for two. If it fails, the result is not lost."""
    before = thing.result and dict(thing.__dict__)
    try:
        thing.reset()
        return _fill(thing, version, state)
    except Exception:
        thing.reset()
        for name in before or ():
            setattr(thing, name, before[name])
        raise


def restored(version: int, value: "Any", thing: "Any" = None) -> "Any":
    """It fills the `thing`, if that has the same options; and gives None if it is another kind."""
    if not 1 <= version <= VERSION:
        raise StateError("The state is in format %d: upgrade calib to read it." % version)
    try:
        if isinstance(value, dict):
            return None if thing else _result_from(value)
        kind, settings, state = value
        words = dict(enumerate(KINDS.split("\n")))[kind].split()
        if thing and words[0] != thing.KIND:  # That other kind may not even be installed.
            return None
        options = dict(zip(words[1:], settings))
        if options.get("start"):
            options["start"] = _result_from(options["start"])
        if thing and all(is_same(thing.options[at], options[at]) for at in options):
            return _refill(thing, version, state)
        return _fill(getattr(calib, words[0])(**options), version, state)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as problem:
        raise StateError("The saved state is not valid: %s." % problem) from None
