"""Plain values as tagged bytes, in a checksummed envelope. Every version shares this."""

import struct
from array import array

from calib.errors import StateError
from calib.numerics import SINGLE_PRECISION
from calib.numerics.scalars import SINGLE_WHOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Bytes = bytes | bytearray | memoryview

MAGIC = b"CALB"
LARGEST_SIZE = 262144  # Bytes; above any state that calib writes.
_CHECKSUM_SIZE = 4
_FLOAT = "f" if SINGLE_PRECISION else "d"
_LARGEST_SINGLE = 1e38
_LARGEST_WHOLE = 4e18  # From `SINGLE_WHOLE` up to this, an integer is the more exact.
_CONSTANTS = (None, False, True)
_DEEPEST = 10  # Levels of nesting, and
_MOST_BITS = 119  # bits of an integer: far above what calib writes.


def plain_crc32(data: "Bytes") -> int:
    """For boards with no `binascii.crc32`. In halves, so that no integer grows big."""
    high = low = 0xFFFF
    for byte in data:
        low ^= byte
        for _ in range(8):
            odd = low & 1
            high, low = high >> 1, low >> 1 | (high & 1) << 15
            if odd:
                high, low = high ^ 0xEDB8, low ^ 0x8320
    return (high ^ 0xFFFF) << 16 | low ^ 0xFFFF


crc32: "Any"
try:
    from binascii import crc32
except ImportError:
    crc32 = plain_crc32


def checksum(data: "Bytes") -> bytes:
    """CRC-32 as in zlib, low byte first."""
    return struct.pack("<I", crc32(data))


def _write_tag(out: bytearray, tag: str, number: int) -> None:
    out.append(ord(tag))
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)


def _is_single(value: float) -> bool:
    return abs(value) < _LARGEST_SINGLE and array("f", [value])[0] == value


def _write(out: bytearray, value: "Any") -> None:
    if value is None or isinstance(value, bool):
        _write_tag(out, "c", 0 if value is None else 1 + value)
    elif isinstance(value, str):
        _write_tag(out, "s", len(value))
        out.extend(value.encode())
    elif isinstance(value, dict):
        _write_tag(out, "r", len(value))
        for name in sorted(value):
            _write(out, name)
            _write(out, value[name])
    elif isinstance(value, (list, tuple)):
        if value and all(isinstance(item, float) for item in value):
            # Singles where they lose nothing, as for a ring of readings.
            code = "f" if SINGLE_PRECISION or all(map(_is_single, value)) else "d"
            _write_tag(out, code.upper(), len(value))
            out.extend(struct.pack("<%d%s" % (len(value), code), *value))
        else:
            _write_tag(out, "l", len(value))
            for item in value:
                _write(out, item)
    elif isinstance(value, int) or hasattr(value, "__index__"):
        _write_tag(out, "-" if value < 0 else "+", abs(int(value)))
    else:
        out.append(ord(_FLOAT))
        out.extend(struct.pack("<" + _FLOAT, value))


def encode(version: int, value: "Any") -> bytes:
    out = bytearray(MAGIC)
    out.append(version)
    _write(out, value)
    out.extend(checksum(out))
    return bytes(out)


def _nearest_integer(bits: int) -> int:
    """To a large double with these bits. A timestamp would lose a minute as a board's float."""
    fraction, exponent = bits & (1 << 52) - 1 | 1 << 52, (bits >> 52 & 2047) - 1023
    size = ((fraction << exponent >> 51) + 1) >> 1
    return -size if bits >> 63 else size


class _Reader:
    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = data, at

    def take(self, size: int) -> bytes:
        if size > len(self.data) - self.at:
            raise ValueError("it ends early")
        self.at += size
        return self.data[self.at - size : self.at]

    def _floats(self, code: str, count: int) -> "list[float]":
        data = self.take(count * (4 if code == "f" else 8))
        values = list(struct.unpack("<%d%s" % (count, code), data))
        for at in range(count if SINGLE_PRECISION and code == "d" else 0):
            if SINGLE_WHOLE <= abs(values[at]) < _LARGEST_WHOLE:
                values[at] = _nearest_integer(struct.unpack("<Q", data[8 * at : 8 * at + 8])[0])
        return values

    def _number(self) -> int:
        number = 0
        for shift in range(0, _MOST_BITS, 7):
            byte = self.take(1)[0]
            number |= (byte & 127) << shift
            if byte < 128:
                return number
        raise ValueError("an integer is too large")

    def value(self, depth: int = 0) -> "Any":
        tag = chr(self.take(1)[0])
        if tag in "fd":
            return self._floats(tag, 1)[0]
        number = self._number()
        if tag in "+-":
            return number if tag == "+" else -number
        if tag in "FD":
            return self._floats(tag.lower(), number)
        if tag == "s":
            return self.take(number).decode()
        if tag == "c":
            return _CONSTANTS[number]
        if tag not in "lr" or depth > _DEEPEST:
            raise ValueError("a tag is unknown")
        items = [self.value(depth + 1) for _ in range(number if tag == "l" else 2 * number)]
        return items if tag == "l" else {items[at]: items[at + 1] for at in range(0, len(items), 2)}


def is_whole(data: bytes) -> bool:
    """Whether `data` is one undamaged record, with nothing after it."""
    body = memoryview(data)[:-_CHECKSUM_SIZE]
    return data[: len(MAGIC)] == MAGIC and checksum(body) == data[-_CHECKSUM_SIZE:]


def decode(data: "Bytes") -> "tuple[int, Any]":
    """The version and the value of the record that `data` starts with. Padding may follow it."""
    data = bytes(memoryview(data)[:LARGEST_SIZE])
    if data[: len(MAGIC)] != MAGIC:
        raise StateError("This is not saved calib state.")
    reader = _Reader(data, len(MAGIC))
    try:
        version, value = reader.take(1)[0], reader.value()
        if checksum(memoryview(data)[: reader.at]) == reader.take(_CHECKSUM_SIZE):
            return version, value
    except (ValueError, TypeError, IndexError, ArithmeticError):
        pass
    raise StateError("The saved state is damaged: its checksum is wrong.")
