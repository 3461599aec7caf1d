"""Tagged bytes as plain values, and those as a fit, a calibrator or a result, if they are sound."""

import struct
from array import array

import calib
from calib.errors import StateError
from calib.numerics import INFINITY, SINGLE_PRECISION, Stateful, const
from calib.state.schema import (
    FITS_VERSION,
    KINDS,
    LARGEST_SIZE,
    MAGIC,
    VERSION,
    crc32,
    names_of,
    words_of,
)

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
_SENSORS = const("accel:accelerometer gyro:gyroscope mag:sphere mag:ellipsoid")
_ROUNDING = const(1e-6)
_ANYWHERE = const(1e19)  # For the limits of 1e61 in older drift results, which overflow a board.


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


def _checked(name: str, value: "Any", shape: str, lengths: "dict[str, int]") -> "Any":
    if shape == "*":
        value = value if value is None else result_from(value)
        if value is None or name + ":" + value.model in _SENSORS.split():
            return value
    elif shape == ".":
        if isinstance(value, str):
            return value
    elif shape:
        if isinstance(value, (list, tuple, array)):
            size = int(shape[0]) if shape[0] < "a" else lengths.setdefault(shape[0], len(value))
            if len(value) == size > 0:
                return tuple([_checked(name, item, shape[1:], lengths) for item in value])
    elif isinstance(value, (int, float)) and abs(value) < INFINITY:
        return value
    elif name in ("low", "high") and value in (-INFINITY, INFINITY):
        return _ANYWHERE if value > 0 else -_ANYWHERE
    elif value is None and name in ("rate", "gyro_unit"):
        return None
    elif value in (None, INFINITY) and ("error" in name or name in ("residual_sd", "pivot")):
        return INFINITY
    raise ValueError(name + " has the wrong form, or is not finite")


def result_from(fields: "Any") -> "Any":
    """The result with these fields, by name or in order. Raises `ValueError` if unsound."""
    if not isinstance(fields, dict):
        fields = dict(zip(names_of(fields[0]), fields))
    model, checked = fields.get("model"), {}
    words = words_of(model)
    kind = getattr(calib, words[0] + "Result", None)
    if not kind:
        raise ValueError("the model is unknown")
    lengths = {"n": 2 if model in ("circle", "ellipse") else 3}
    for word in ["count", "residual_sd"] + words[1:]:
        name, shape = (word + ":").split(":")[:2]
        if name in fields:
            checked[name] = _checked(name, fields[name], shape, lengths)
        elif (
            model == "imu" and name != "rate"
        ) or name not in kind.optional.split():  # Those came later.
            raise ValueError(name + " is missing")
    degree = checked.get("degree", 0)
    if not isinstance(degree, int) or lengths.get("t", 1) != 1 + lengths.get("i", 0) * degree:
        raise ValueError("degree does not match the coefficients")
    if model == "imu":
        from calib.results.inertial import axes_text, parse_axes

        checked["mag_axes"] = axes_text(parse_axes(checked["mag_axes"]))
    return kind(**checked)


def filled(fresh: "Any", value: "Any") -> "Any":
    """A saved value, if it has the form of the `fresh` one that a new object has in its place."""
    if isinstance(fresh, Stateful):
        names = fresh.SAVED.split()
        if len(value) >= len(names):
            fresh.unpack(*value[len(names) :])
            for name, item in zip(names, value):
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
        return value and result_from(value)
    raise ValueError("a value has the wrong form, or is too large for these floats")


def is_same(ours: "Any", theirs: "Any") -> bool:
    """Whether two options differ by no more than a board's rounding."""
    if hasattr(ours, "model") and type(ours) is type(theirs):
        return is_same(
            *[tuple([getattr(one, name) for name in names_of(one.model)]) for one in (ours, theirs)]
        )
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    is_number = isinstance(ours, float) and isinstance(theirs, (int, float))
    return bool(ours == theirs or (is_number and abs(ours - theirs) < _ROUNDING * abs(ours)))


def restored(version: int, value: "Any", thing: "Any" = None) -> "Any":
    """It fills the `thing`, if that is of the same kind and has the same options."""
    if not 1 <= version <= VERSION:
        raise StateError("The state is in format %d: upgrade calib to read it." % version)
    try:
        if isinstance(value, dict):
            return result_from(value)
        kind, settings, state = value
        words = dict(enumerate(KINDS.split("\n")))[kind].split()
        options, make = dict(zip(words[1:], settings)), getattr(calib, words[0])
        if options.get("start"):
            options["start"] = result_from(options["start"])
        if isinstance(thing, make) and all(
            is_same(thing.options[at], options[at]) for at in options
        ):
            thing.reset()
        else:
            thing = make(**options)
        if version < getattr(thing, "first_format", FITS_VERSION):
            state = calib._loaded("calib.state.older").migrated(thing, version, state)
        return filled(thing, state)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as problem:
        raise StateError("The saved state is not valid: %s." % problem) from None
