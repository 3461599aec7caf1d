"""Plain values as tagged bytes, in a checksummed envelope. Every version shares this.

Bytes pass through in small chunks. A board that has run for a while has floats all over its heap,
and so no room for a whole state in one piece, however much of it is free.
"""

import struct
from array import array

from calib.errors import StateError
from calib.numerics import SINGLE_PRECISION
from calib.numerics.scalars import SINGLE_WHOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Bytes = bytes | bytearray | memoryview

MAGIC = b"CALB"
LARGEST_SIZE = 262144  # Bytes; above any state that calib writes.
_CHECKSUM_SIZE = 4
CHUNK = 96  # Bytes.
_LONGEST_NUMBER = 40  # Bytes: the most that can be added to a chunk that is nearly full.
_LONG_LIST = 16  # Floats. A board reads so many into an array.
# The tags.
_SINGLE, _DOUBLE, _SINGLES, _DOUBLES = b"fdFD"
_PLUS, _MINUS, _TEXT, _CONSTANT, _LIST, _RECORD = b"+-sclr"
_LARGEST_SINGLE = 1e38
_LARGEST_WHOLE = 4e18  # From `SINGLE_WHOLE` up to this, an integer is the more exact.
_SEQUENCES = (list, tuple, array)
_CONSTANTS = (None, False, True)
_DEEPEST = 10  # Levels of nesting, and
_MOST_BITS = 119  # bits of an integer: far above what calib writes.


def plain_crc32(data: "Bytes", so_far: int = 0) -> int:
    """For boards with no `binascii.crc32`. In halves, so that no integer grows big."""
    high, low = so_far >> 16 ^ 0xFFFF, so_far & 0xFFFF ^ 0xFFFF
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


def checksum(data: "Bytes", so_far: int = 0) -> bytes:
    """CRC-32 as in zlib, low byte first."""
    return struct.pack("<I", crc32(data, so_far))


def _is_single(value: float) -> bool:
    return abs(value) < _LARGEST_SINGLE and array("f", [value])[0] == value


def _are_floats(values: "Any") -> bool:
    if isinstance(values, array):
        return len(values) > 0 and isinstance(values[0], float)
    for value in values:
        if not isinstance(value, float):
            return False
    return len(values) > 0


class _Writer:
    """Fills one chunk over and over: a board is slow to find room for anything but a number."""

    def __init__(self, write: "Callable[[Bytes], object]") -> None:
        self._write, self._crc = write, 0
        self._chunk, self._at = bytearray(CHUNK + _LONGEST_NUMBER), 0

    def record(self, version: int, value: "Any") -> None:
        self._pass_on(MAGIC + bytes((version,)))
        self._value(value)
        self._flush()
        self._write(checksum(b"", self._crc))

    def _pass_on(self, data: "Bytes") -> None:
        self._crc = crc32(data, self._crc)
        self._write(data)

    def _flush(self) -> None:
        self._pass_on(memoryview(self._chunk)[: self._at])
        self._at = 0

    def _tag(self, tag: int, number: int) -> None:
        chunk, at = self._chunk, self._at
        chunk[at] = tag
        while number > 127:
            at += 1
            chunk[at] = number & 127 | 128
            number >>= 7
        chunk[at + 1], self._at = number, at + 2
        if self._at >= CHUNK:
            self._flush()

    def _float(self, is_single: bool, value: float) -> None:
        struct.pack_into("<f" if is_single else "<d", self._chunk, self._at, value)
        self._at += 4 if is_single else 8
        if self._at >= CHUNK:
            self._flush()

    def _floats(self, values: "Any") -> None:
        # Singles where they lose nothing, as for a ring of readings.
        are_single = SINGLE_PRECISION or all(map(_is_single, values))
        self._tag(_SINGLES if are_single else _DOUBLES, len(values))
        if SINGLE_PRECISION and isinstance(values, array):
            self._flush()
            self._pass_on(bytes(values))  # Every board has its low bytes first.
        elif are_single and len(values) == 3:  # Most of a state is vectors.
            struct.pack_into("<3f", self._chunk, self._at, values[0], values[1], values[2])
            self._at += 12
        else:
            for value in values:
                self._float(are_single, value)

    def _text(self, text: str) -> None:
        self._tag(_TEXT, len(text))
        self._flush()
        self._pass_on(text.encode())

    def _value(self, value: "Any") -> None:
        if isinstance(value, float):
            self._chunk[self._at] = _SINGLE if SINGLE_PRECISION else _DOUBLE
            self._at += 1
            self._float(SINGLE_PRECISION, value)
        elif isinstance(value, _SEQUENCES):
            self._sequence(value)
        elif value is None or isinstance(value, bool):
            self._tag(_CONSTANT, 0 if value is None else 1 + value)
        elif isinstance(value, int):
            self._tag(_MINUS if value < 0 else _PLUS, abs(value))
        elif isinstance(value, str):
            self._text(value)
        elif isinstance(value, dict):
            self._fields(value)
        elif callable(value):
            self._value(value())
        else:  # A host's other numbers.
            self._value(int(value) if hasattr(value, "__index__") else float(value))

    def _fields(self, fields: "dict[str, Any]") -> None:
        self._tag(_RECORD, len(fields))
        for name in sorted(fields):
            self._text(name)
            self._value(fields[name])

    def _sequence(self, values: "Any") -> None:
        if _are_floats(values):
            self._floats(values)
            return
        self._tag(_LIST, len(values))
        for value in values:
            self._value(value)


def encode_to(write: "Callable[[Bytes], object]", version: int, value: "Any") -> None:
    """Hand `write` each chunk, to use at once. A function in `value` stands for its answer."""
    _Writer(write).record(version, value)


def encode(version: int, value: "Any") -> bytes:
    data = bytearray()
    encode_to(data.extend, version, value)
    return bytes(data)


def _nearest_integer(bits: int) -> int:
    """To a large double with these bits. A timestamp would lose a minute as a board's float."""
    fraction, exponent = bits & (1 << 52) - 1 | 1 << 52, (bits >> 52 & 2047) - 1023
    size = ((fraction << exponent >> 51) + 1) >> 1
    return -size if bits >> 63 else size


class _Reader:
    """`read` gives the next bytes, as a file does. The CRC and the size are of all before
    the present chunk.
    """

    def __init__(self, read: "Callable[[int], bytes]") -> None:
        self._read, self._chunk, self._at, self._crc, self._size = read, b"", 0, 0, 0

    def _refill(self, size: int) -> None:
        self._crc = crc32(self._chunk[: self._at], self._crc)
        self._size += self._at
        if self._size + size > LARGEST_SIZE:
            raise ValueError("it is too long")
        self._chunk, self._at = self._chunk[self._at :] + self._read(max(size, CHUNK)), 0
        if size > len(self._chunk):
            raise ValueError("it ends early")

    def take(self, size: int) -> bytes:
        if self._at + size > len(self._chunk):
            self._refill(size)
        self._at += size
        return self._chunk[self._at - size : self._at]

    def byte(self) -> int:
        if self._at == len(self._chunk):
            self._refill(1)
        self._at += 1
        return self._chunk[self._at - 1]

    def has_right_checksum(self) -> bool:
        return checksum(self._chunk[: self._at], self._crc) == self.take(_CHECKSUM_SIZE)

    def _double(self) -> float:
        data = self.take(8)
        value: float = struct.unpack("<d", data)[0]
        if SINGLE_PRECISION and SINGLE_WHOLE <= abs(value) < _LARGEST_WHOLE:
            return _nearest_integer(struct.unpack("<Q", data)[0])
        return value

    def _single(self) -> float:
        if self._at + 4 > len(self._chunk):
            self._refill(4)
        self._at += 4
        return struct.unpack_from("<f", self._chunk, self._at - 4)[0]  # type: ignore[no-any-return]

    def _singles(self, count: int) -> "Any":
        data = self.take(4 * count)
        if SINGLE_PRECISION and count >= _LONG_LIST:
            return array("f", data)
        return list(struct.unpack("<3f" if count == 3 else "<%df" % count, data))

    def _items(self, count: int, depth: int) -> "list[Any]":
        items = []
        for _ in range(count):
            items.append(self.value(depth + 1))
        return items

    def _number(self) -> int:
        number = self.byte()
        if number < 128:
            return number
        number, shift = number & 127, 7
        while shift < _MOST_BITS:
            byte = self.byte()
            number |= (byte & 127) << shift
            if byte < 128:
                return number
            shift += 7
        raise ValueError("an integer is too large")

    def value(self, depth: int = 0) -> "Any":
        tag = self.byte()
        if tag == _SINGLE:
            return self._single()
        if tag == _DOUBLE:
            return self._double()
        number = self._number()
        if tag == _PLUS or tag == _MINUS:
            return number if tag == _PLUS else -number
        if tag == _SINGLES:
            return self._singles(number)
        if tag == _CONSTANT:
            return _CONSTANTS[number]
        if tag == _LIST and depth <= _DEEPEST:
            return self._items(number, depth)
        return self._rarer_value(tag, number, depth)

    def _rarer_value(self, tag: int, number: int, depth: int) -> "Any":
        if tag == _DOUBLES:
            return [self._double() for _ in range(number)]
        if tag == _TEXT:
            return self.take(number).decode()
        if tag != _RECORD or depth > _DEEPEST:
            raise ValueError("a tag is unknown")
        items = self._items(2 * number, depth)
        return {items[at]: items[at + 1] for at in range(0, len(items), 2)}


def is_whole(read: "Callable[[int], bytes]", size: int) -> bool:
    """Whether the `size` bytes that `read` gives are one undamaged record, and no more."""
    if read(len(MAGIC)) != MAGIC:
        return False
    crc, end = crc32(MAGIC), size - _CHECKSUM_SIZE
    for at in range(len(MAGIC), end, CHUNK):
        crc = crc32(read(min(CHUNK, end - at)), crc)
    return checksum(b"", crc) == read(_CHECKSUM_SIZE)


def decode_from(read: "Callable[[int], bytes]") -> "tuple[int, Any]":
    """The version and the value of the record that `read` starts with. Padding may follow it."""
    reader = _Reader(read)
    try:
        is_state = reader.take(len(MAGIC)) == MAGIC
    except ValueError:
        is_state = False
    if not is_state:
        raise StateError("This is not saved calib state.")
    try:
        version, value = reader.byte(), reader.value()
        if reader.has_right_checksum():
            return version, value
    except (ValueError, TypeError, IndexError, ArithmeticError):
        pass
    raise StateError("The saved state is damaged: its checksum is wrong.")


def decode(data: "Bytes") -> "tuple[int, Any]":
    view, end = memoryview(data), 0

    def read(size: int) -> bytes:
        nonlocal end
        end += size
        return bytes(view[end - size : end])

    return decode_from(read)
