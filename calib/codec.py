"""The saved-state format, as `docs/formats.md` specifies it.

Every release must read every earlier version. To change what a class keeps in its
state, raise VERSION and migrate the older values in `_restore`.
"""

import struct
from array import array

import calib
from calib.fits import Accumulator, Result
from calib.numerics import EPSILON, INFINITY, LARGEST
from calib.numerics.state import get_state, set_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAGIC = b"CALB"
VERSION = 1
LARGEST_SIZE = 262144  # Bytes; above any state that calib writes.

# A kind's number is its place here: only ever append. Its options are stored in this order.
_KINDS = (
    "LineFit through_origin half_life counts unsigned",
    "PolynomialFit degree half_life",
    "RegressionFit inputs half_life",
    "CircleFit half_life counts unsigned",
    "SphereFit half_life counts unsigned",
    "EllipseFit axis_aligned half_life counts unsigned",
    "EllipsoidFit axis_aligned half_life counts unsigned",
    "DriftCorrector degree through_origin half_life inputs auto_solve",
    "MagCalibrator field planar counts auto_solve",
    "AccelCalibrator rate gravity auto_solve",
    "GyroCalibrator rate auto_solve",
)
_FLOAT = "f" if EPSILON > 1e-10 else "d"
_CONSTANTS = (None, False, True)


class StateError(ValueError):
    """Saved state or a saved calibration is missing, damaged, or from a newer release."""


def checksum(data: "bytes | bytearray") -> bytes:
    """CRC-32 as in zlib, which some boards lack. In halves, so that no integer grows big."""
    high = low = 0xFFFF
    for byte in data:
        low ^= byte
        for _ in range(8):
            odd = low & 1
            high, low = high >> 1, low >> 1 | (high & 1) << 15
            if odd:
                high, low = high ^ 0xEDB8, low ^ 0x8320
    return struct.pack("<HH", low ^ 0xFFFF, high ^ 0xFFFF)


def _write(out: bytearray, value: "Any") -> None:
    def tagged(tag: str, number: int) -> None:
        out.append(ord(tag))
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out.append(number)

    if value is None or isinstance(value, bool):
        tagged("c", 0 if value is None else 1 + value)
    elif isinstance(value, str):
        tagged("s", len(value))
        out.extend(value.encode())
    elif isinstance(value, Result):
        tagged("r", len(value.__dict__))
        for name in sorted(value.__dict__):
            _write(out, name)
            _write(out, getattr(value, name))
    elif isinstance(value, (list, tuple)):
        if value and all(isinstance(item, float) for item in value):
            # Singles where they lose nothing, as for a ring of readings.
            code = (
                "f"
                if all(abs(item) < 1e38 and array("f", [item])[0] == item for item in value)
                else _FLOAT
            )
            tagged(code.upper(), len(value))
            out.extend(struct.pack("<%d%s" % (len(value), code), *value))
        else:
            tagged("l", len(value))
            for item in value:
                _write(out, item)
    elif isinstance(value, int) or hasattr(value, "__index__"):
        tagged("-" if value < 0 else "+", abs(int(value)))
    else:
        out.append(ord(_FLOAT))
        out.extend(struct.pack("<" + _FLOAT, value))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        if size > len(self.data) - self.at:
            raise ValueError("it ends early")
        self.at += size
        return self.data[self.at - size : self.at]

    def floats(self, code: str, count: int) -> "list[float]":
        data = self.take(count * (4 if code == "f" else 8))
        return list(struct.unpack("<%d%s" % (count, code), data))

    def value(self, depth: int = 0) -> "Any":
        tag = chr(self.take(1)[0])
        if tag in "fd":
            return self.floats(tag, 1)[0]
        number = shift = 0
        byte = 128
        while byte > 127:
            if shift > 112 or depth > 5:
                raise ValueError("a value is too large")
            byte = self.take(1)[0]
            number |= (byte & 127) << shift
            shift += 7
        if tag in "+-":
            return number if tag == "+" else -number
        if tag in "FD":
            return self.floats(tag.lower(), number)
        if tag == "s":
            return self.take(number).decode()
        if tag == "c":
            return _CONSTANTS[number]
        if tag == "l":
            return [self.value(depth + 1) for _ in range(number)]
        if tag != "r":
            raise ValueError("a tag is unknown")
        from calib.calibration import from_fields

        items = [self.value(depth + 1) for _ in range(2 * number)]
        return from_fields({items[at]: items[at + 1] for at in range(0, len(items), 2)})


def _holder(thing: "Any") -> "Any":
    """The object that has the state: a calibrator itself, or an accumulator's sums."""
    return thing.sums if isinstance(thing, Accumulator) else thing


def to_bytes(thing: "Any") -> bytes:
    """An accumulator, calibrator or result, in the current format."""
    content = thing
    if isinstance(thing, Result):
        from calib.calibration import from_fields

        content = from_fields(thing.__dict__)
    else:
        kinds = [kind.split() for kind in _KINDS]
        family = type(thing)
        while family is not object and family.__name__ not in [kind[0] for kind in kinds]:
            family = family.__bases__[0]
        if family is object:
            raise TypeError("only fits, calibrators and their results can be saved")
        number = [kind[0] for kind in kinds].index(family.__name__)
        options = [thing.options[name] for name in kinds[number][1:]]
        content = [number, options, get_state(_holder(thing))]
    out = bytearray(MAGIC)
    out.append(VERSION)
    _write(out, content)
    return bytes(out + checksum(out))


def _conforms(value: "Any", fresh: "Any") -> bool:
    """Whether a saved value has the form that it has in a new object."""
    if fresh is None:
        return value is None or isinstance(value, Result)
    if isinstance(fresh, list):
        if not isinstance(value, list):
            return False
        if not fresh:  # A table of rows.
            return all(_conforms(row, [0.0] * len(value[0])) for row in value)
        return len(value) == len(fresh) and all(_conforms(a, b) for a, b in zip(value, fresh))
    if isinstance(fresh, float):
        return isinstance(value, (int, float)) and abs(value) < INFINITY
    return type(value) is type(fresh)


def _restore(content: "Any") -> "Any":
    if isinstance(content, Result):
        return content
    number, options, state = content
    names = _KINDS[number].split()
    if number < 0 or len(options) != len(names) - 1:
        raise ValueError("its options are wrong")
    thing = getattr(calib, names[0])(**dict(zip(names[1:], options)))
    if not _conforms(state, get_state(_holder(thing))):
        raise ValueError("its values are wrong, or too large for these floats")
    set_state(_holder(thing), state)
    sums = getattr(thing, "sums", None)
    for name, least in (("count", 0), ("skipped", 0), ("boost", 0), ("scale", 1 / LARGEST / 100)):
        if getattr(sums, name, least) < least:
            raise ValueError("its %s is out of range" % name)
    return thing


def is_whole(data: bytes) -> bool:
    return len(data) > 9 and data[:4] == MAGIC and checksum(data[:-4]) == data[-4:]


def from_bytes(data: "bytes | bytearray | memoryview") -> "Any":
    """What `to_bytes` made, on any runtime. Raises `StateError` if it is damaged."""
    if len(data) > LARGEST_SIZE or bytes(data[:4]) != MAGIC:
        raise StateError("This is not saved calib state.")
    data = bytes(data)
    if not is_whole(data):
        raise StateError("The saved state is damaged: its checksum is wrong.")
    if data[4] != VERSION:
        raise StateError("The state is in format %d: upgrade calib to read it." % data[4])
    reader = _Reader(data[5:-4])
    try:
        thing = _restore(reader.value())
        if reader.at != len(reader.data):
            raise ValueError("it runs on")
    except (ValueError, TypeError, IndexError, ArithmeticError) as problem:
        raise StateError("The saved state is not valid: %s" % problem) from None
    return thing
