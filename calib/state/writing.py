"""A fit, a calibrator or a result as plain values, and those as tagged bytes with a checksum.

The bytes are kept in short pieces, since a board may have no gap in its heap for a whole state.
"""

import struct
from array import array

import calib
from calib.base import SINGLE_PRECISION, Stateful, const
from calib.state import FITS_VERSION, KINDS, MAGIC, crc32

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from calib.state import Bytes

_LARGEST_RECORD = const(2048)  # Bytes: an ESP32's RTC memory, which outlasts a deep sleep.
_PIECE = const(96)  # Bytes.
_LARGEST_SINGLE = const(1e38)


def saved(value: "Any", left_out: "Any" = ()) -> "Any":
    """As plain values. The parts that are `left_out` become None."""
    if isinstance(value, Stateful):
        if value in left_out:
            return None
        names = value.SAVED.split()
        return [saved(getattr(value, name), left_out) for name in names] + value.packed()
    if isinstance(value, list) and value and isinstance(value[0], Stateful):
        return list(map(saved, value))
    if hasattr(value, "model"):
        from calib.state.results import names_of

        return [saved(getattr(value, name)) for name in names_of(value.model)]
    return value


def _calibrator_pieces(kind: int, options: "list[Any]", thing: "Any") -> "list[bytes]":
    """A board leaves out as much work in progress as it must, to keep within `_LARGEST_RECORD`."""
    thing.before_saving()
    dispensable = thing.dispensable() if SINGLE_PRECISION else []
    for count in range(len(dispensable) + 1):
        pieces = encoded(thing.first_format, [kind, options, saved(thing, dispensable[:count])])
        if count == len(dispensable) or sum(map(len, pieces)) <= _LARGEST_RECORD:
            break
        pieces.clear()  # There may be no room for two.
    return pieces


def pieces_of(thing: "Any") -> "list[bytes]":
    """Its whole record."""
    name = type(thing).__name__
    if getattr(calib, name, None) is type(thing):  # A subclass would come back as its base.
        version = getattr(thing, "first_format", FITS_VERSION)
        if hasattr(thing, "model"):
            from calib.state.results import fields_of, result_from

            return encoded(version, fields_of(result_from(fields_of(thing))))  # Only what is sound.
        for kind, line in enumerate(KINDS.split("\n")):
            words = line.split()
            if words[0] == name:
                options = [saved(thing.options[at]) for at in words[1:]]
                if "start" in words:
                    return _calibrator_pieces(kind, options, thing)
                return encoded(version, [kind, options, saved(thing)])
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


def encoded(version: int, value: "Any") -> "list[bytes]":
    pieces, piece = [], bytearray(MAGIC + bytes((version,)))

    def put(data: "Bytes") -> None:
        piece.extend(data)
        if len(piece) > _PIECE:
            pieces.append(bytes(piece))
            piece[:] = b""

    _write(put, value)
    pieces.append(bytes(piece))
    crc = 0
    for data in pieces:
        crc = crc32(data, crc)
    return pieces + [struct.pack("<I", crc)]
