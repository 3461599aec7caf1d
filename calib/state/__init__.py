"""A fit, a calibrator or a result as bytes or as a file, and back from any format.

A host replaces a file in one step. A board may have FAT, which cannot, so there a save writes a
complete spare copy, then the file itself, then removes the spare: one of the two is always whole.
"""

import gc
import io
import os
import sys

from calib import _loaded, _tidily
from calib.errors import StateError
from calib.numerics import const
from calib.state.schema import LARGEST_SIZE, MAGIC

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.state.schema import Bytes

_NO_SUCH_FILE = const(2)

ON_HOST = hasattr(os, "replace")


def _borrowed(part: str) -> "Any":
    """A module of this folder. Saves and loads are rare, so a board does not keep it."""
    module = _loaded("calib.state." + part)
    if not ON_HOST:
        del sys.modules["calib.state." + part]
        globals().pop(part, None)
    return module


def _restored(file: "Any", thing: "Any") -> "Any":
    reading = _borrowed("reading")
    version, value = _tidily(reading.decode, file.read)
    return _tidily(reading.restored, version, value, thing)


def to_bytes(thing: "Any") -> bytes:
    data, writing = bytearray(), _borrowed("writing")
    writing.encode(data.extend, *_tidily(writing.record_of, thing))
    return bytes(data)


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
            return _borrowed("calibration").from_json(file.read())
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


def resumed(source: "Any", thing: "Any") -> "Any":
    """The calibrator itself, filled from a path or bytes; or one with other options; or None."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        try:
            found = _restored(io.BytesIO(source), thing)
        except StateError:
            return None
    else:
        found = _read_if_whole(str(source), thing) or _read_if_whole(str(source) + ".spare", thing)
    return found if isinstance(thing, type(found)) else None


def _write(path: str, text: "bytes | None", writing: "Any", record: "tuple[int, Any]") -> None:
    with open(path, "wb") as file:
        if text:
            file.write(text)
        else:
            writing.encode(file.write, *record)
        file.flush()


def save(path: "Any", thing: "Any") -> None:
    """Write an accumulator, calibrator or result to `path`. A result in `.json` is JSON."""
    writing = _borrowed("writing")
    path, record, text = str(path), _tidily(writing.record_of, thing), None
    if path.lower().endswith(".json") and hasattr(thing, "model"):
        text = _borrowed("calibration").to_json(thing).encode()
    if ON_HOST:
        __import__("calib.host.files", None, None, ("*",)).replace(path, text or to_bytes(thing))
        return
    gc.collect()  # Among garbage, finding room takes longer than the save itself.
    spare = path + ".spare"
    # After a cut the spare may be the only whole copy, and must then stay so.
    if not (_size(spare) and _read_if_whole(spare) and not _read_if_whole(path)):
        _write(spare, None, writing, record)
    _write(path, text, writing, record)
    os.remove(spare)
