"""A fit, a calibrator or a result as plain values, and those as tagged bytes with a checksum.

Bytes pass through a few at a time, since a board may have no room for a whole state in one piece.
"""

import struct
from array import array

import calib
from calib.numerics import SINGLE_PRECISION, Stateful, const
from calib.state.schema import FITS_VERSION, KINDS, MAGIC, crc32, fields_of, names_of

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from calib.state.schema import Bytes

_LARGEST_SINGLE = const(1e38)


def saved(value: "Any") -> "Any":
    """As plain values."""
    if isinstance(value, Stateful):
        return [saved(getattr(value, name)) for name in value.SAVED.split()] + value.packed()
    if isinstance(value, list) and value and isinstance(value[0], Stateful):
        return list(map(saved, value))
    if hasattr(value, "model"):
        return [saved(getattr(value, name)) for name in names_of(value.model)]
    return value


def record_of(thing: "Any") -> "tuple[int, Any]":
    """The version and the value to encode."""
    name = type(thing).__name__
    if getattr(calib, name, None) is type(thing):  # A subclass would come back as its base.
        version = getattr(thing, "first_format", FITS_VERSION)
        if hasattr(thing, "model"):
            from calib.state.reading import result_from

            return version, fields_of(result_from(fields_of(thing)))  # Only what can be read.
        for kind, line in enumerate(KINDS.split("\n")):
            words = line.split()
            if words[0] == name:
                if "start" in words:
                    thing.before_saving()
                return version, [kind, [saved(thing.options[at]) for at in words[1:]], saved(thing)]
    raise TypeError(
        "a %s cannot be saved: only calib's own fits, calibrators and results can, and not their "
        "subclasses. Keep one as an attribute of your class, and save that." % name
    )


def _tagged(tag: bytes, number: int) -> bytearray:
    data = bytearray(tag)
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    data.append(number)
    return data


def _list_code(values: "Any") -> str:
    """ "f" for floats that lose nothing as singles, "d" for others, and "l" for any other list."""
    for value in values:
        if not isinstance(value, float):
            return "l"
    if SINGLE_PRECISION or all(
        abs(value) < _LARGEST_SINGLE and array("f", [value])[0] == value for value in values
    ):
        return "f" if values else "l"
    return "d"


def _write(put: "Callable[[Bytes], None]", value: "Any") -> None:
    if isinstance(value, float):
        put(
            b"f" + struct.pack("<f", value) if SINGLE_PRECISION else b"d" + struct.pack("<d", value)
        )
    elif isinstance(value, array) and len(bytes(value)) == 2 * len(value) > 0:
        put(_tagged(b"H", len(value)) + struct.pack("<%dh" % len(value), *value))
    elif isinstance(value, (list, tuple, array)):
        code = _list_code(value)
        if code == "l":
            put(_tagged(b"l", len(value)))
            for item in value:
                _write(put, item)
        else:
            floats = struct.pack("<%d%s" % (len(value), code), *value)
            put(_tagged(code.upper().encode(), len(value)) + floats)
    elif value is None or isinstance(value, bool):
        put(_tagged(b"c", 0 if value is None else 1 + value))
    elif isinstance(value, int):
        put(_tagged(b"-" if value < 0 else b"+", abs(value)))
    elif isinstance(value, str):
        put(_tagged(b"s", len(value)) + value.encode())
    elif isinstance(value, dict):
        put(_tagged(b"r", len(value)))
        for name in sorted(value):
            _write(put, name)
            _write(put, value[name])
    else:  # A host's other numbers.
        _write(put, int(value) if hasattr(value, "__index__") else float(value))


def encode(write: "Callable[[Bytes], object]", version: int, value: "Any") -> None:
    """Hand `write` each piece in turn."""
    crc = 0

    def put(data: "Bytes") -> None:
        nonlocal crc
        crc = crc32(data, crc)
        write(data)

    put(MAGIC + bytes((version,)))
    _write(put, value)
    write(struct.pack("<I", crc))
