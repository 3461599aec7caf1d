"""A fit, a calibrator or a result as bytes or as a file, and back from any format.

A host replaces a file in one step. A board may have FAT, which cannot, so there a save writes a
complete spare copy, then the file itself, then removes the spare: one of the two is always whole.
"""

import gc
import io
import os
import sys

from calib import _loaded
from calib.base import StateError, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    Bytes = bytes | bytearray | memoryview


MAGIC = const(b"CALB")
LARGEST_SIZE = const(262144)  # Bytes; above any state that calib writes.
VERSION = const(4)
# Each thing is written in the oldest format that holds it, which older boards read: this one,
# unless its class has a `first_format`.
FITS_VERSION = const(2)
# Each class that is saved, and its options in order. Its kind is its place here.
KINDS = const("""\
LineFit through_origin half_life counts unsigned
PolynomialFit degree half_life
RegressionFit inputs half_life
CircleFit half_life counts unsigned
SphereFit half_life counts unsigned
EllipseFit axis_aligned half_life counts unsigned
EllipsoidFit axis_aligned half_life counts unsigned
DriftCorrector degree through_origin half_life inputs auto_solve start
MagCalibrator field planar counts auto_solve start
AccelCalibrator rate gravity auto_solve start
GyroCalibrator rate auto_solve start
ImuCalibrator rate gyro_unit gravity field mag_axes counts auto_solve start
ThermistorFit half_life
PowerFit half_life""")

_NO_SUCH_FILE = const(2)

ON_HOST = hasattr(os, "replace")
_ROUNDING = const(1e-6)  # Of a board's floats.

crc32: "Any"
try:
    from binascii import crc32
except ImportError:

    def crc32(data: "Bytes", so_far: int = 0) -> int:
        """In halves, so that no integer grows big."""
        high, low = so_far >> 16 ^ 0xFFFF, so_far & 0xFFFF ^ 0xFFFF
        for byte in data:
            low ^= byte
            for _ in range(8):
                odd = low & 1
                high, low = high >> 1, low >> 1 | (high & 1) << 15
                if odd:
                    high, low = high ^ 0xEDB8, low ^ 0x8320
        return (high ^ 0xFFFF) << 16 | low ^ 0xFFFF


def _borrowed(name: str) -> "Any":
    """A module of this folder. Saves and loads are rare, so a board does not keep it."""
    module = _loaded(name)
    _put_away(name)
    return module


def _put_away(name: str) -> None:
    if not ON_HOST:
        sys.modules.pop(name, None)
        globals().pop(name.split(".")[-1], None)


def _restored(file: "Any", thing: "Any") -> "Any":
    reading = _borrowed("calib.state.reading")
    version, value = reading.decode(file.read)
    found = reading.restored(version, value, thing)
    _put_away("calib.state.results")
    return found


def _pieces_of(thing: "Any") -> "list[bytes]":
    pieces: list[bytes] = _borrowed("calib.state.writing").pieces_of(thing)
    _put_away("calib.state.results")
    return pieces


def to_bytes(thing: "Any") -> bytes:
    return b"".join(_pieces_of(thing))


def from_bytes(data: "Bytes") -> "Any":
    """What `to_bytes` made, on any runtime. Padding may follow it, as in a page of EEPROM.

    Raises `StateError` if it is damaged.
    """
    return _restored(io.BytesIO(data), None)


def _size(path: str) -> int:
    """Zero if there is no such file."""
    try:
        size: int = os.stat(path)[6]
    except OSError as problem:
        if problem.args[0] != _NO_SUCH_FILE:
            raise
        return 0
    return size


def _read(path: str, thing: "Any" = None) -> "Any":
    size = _size(path)
    if not size:
        raise StateError("Nothing is saved at %s." % path)
    if size > LARGEST_SIZE:
        raise StateError("%s is too large to be calib state." % path)
    with open(path, "rb") as file:
        is_state = file.read(len(MAGIC)) == MAGIC
        file.seek(0)
        if not is_state:
            return None if thing else _borrowed("calib.state.calibration").from_json(file.read())
        return _restored(file, thing)


def _read_if_whole(path: str, thing: "Any" = None) -> "Any":
    try:
        return _read(path, thing)
    except StateError:
        return None


def load(path: "Any") -> "Any":
    """Read what `save` wrote, or a JSON calibration. Raises `StateError` if missing or damaged."""
    path = str(path)
    return (
        _size(path + ".spare") and (_read_if_whole(path) or _read_if_whole(path + ".spare"))
    ) or _read(path)


def is_same(ours: "Any", theirs: "Any") -> bool:
    """Whether two options differ by no more than a board's rounding."""
    if hasattr(ours, "model") and type(ours) is type(theirs):
        names_of = _borrowed("calib.state.results").names_of
        return is_same(
            *[tuple([getattr(one, name) for name in names_of(one.model)]) for one in (ours, theirs)]
        )
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    is_number = isinstance(ours, float) and isinstance(theirs, (int, float))
    return bool(ours == theirs or (is_number and abs(ours - theirs) < _ROUNDING * abs(ours)))


def resume(thing: "Any", source: "Any") -> bool:
    """Fill a calibrator from a path or bytes, as far as that holds under its options."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        try:
            found = _restored(io.BytesIO(source), thing)
        except StateError:
            return False
    else:
        found = _read_if_whole(str(source), thing) or _read_if_whole(str(source) + ".spare", thing)
    if found is None or found is thing:
        return found is thing
    changed = [at for at in thing.options if not is_same(thing.options[at], found.options[at])]
    return thing.take_over(found, changed)  # type: ignore[no-any-return]


def refill(thing: "Any", other: "Any") -> None:
    """Give a calibrator all that another has learnt, and leave it its own options."""
    state = _borrowed("calib.state.writing").saved(other)
    thing.reset()
    _borrowed("calib.state.reading").filled(thing, state)


def _write(path: str, pieces: "list[bytes]") -> None:
    with open(path, "wb") as file:
        for piece in pieces:
            file.write(piece)
        file.flush()


def save(path: "Any", thing: "Any") -> None:
    """Write an accumulator, calibrator or result to `path`. A result in `.json` is JSON."""
    path, pieces = str(path), _pieces_of(thing)
    if path.lower().endswith(".json") and hasattr(thing, "model"):
        pieces = [_borrowed("calib.state.calibration").to_json(thing).encode()]
    if ON_HOST:
        __import__("calib.host.files", None, None, ("*",)).replace(path, b"".join(pieces))
        return
    gc.collect()  # Among garbage, finding room takes longer than the save itself.
    spare = path + ".spare"
    # After a cut the spare may be the only whole copy, and must then stay so.
    if not (_size(spare) and _read_if_whole(spare) and not _read_if_whole(path)):
        _write(spare, pieces)
    _write(path, pieces)
    os.remove(spare)
