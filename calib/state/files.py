"""Saving to a file, so that an interrupted save leaves the old state or the new one.

A host replaces the file in one step. A board may have FAT, which cannot, so there a save writes a
complete spare copy, then the file itself, then removes the spare: one of the two is always whole.
Nothing here can help if a power cut destroys FAT's own tables.
"""

import gc
import os

from calib.errors import StateError
from calib.results.base import Result
from calib.state.calibration import from_json, to_json
from calib.state.encoding import (
    CHUNK,
    LARGEST_SIZE,
    MAGIC,
    decode_from,
    encode,
    encode_to,
    is_whole,
)
from calib.state.records import VERSION, from_decoded, saved_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from calib.state.encoding import Bytes

    Write = Callable[[Bytes], object]

ON_HOST = hasattr(os, "replace")
_SPARE = ".spare"
_NO_SUCH_FILE = 2


def _size(path: str) -> int:
    """Zero if there is no such file."""
    try:
        size: int = os.stat(path)[6]
    except OSError as problem:
        if problem.args[0] != _NO_SUCH_FILE:
            raise
        return 0
    if size > LARGEST_SIZE:
        raise StateError("%s is too large to be calib state." % path)
    return size


def _is_whole(path: str) -> bool:
    size = _size(path)
    if not size:
        return False
    with open(path, "rb") as file:
        return is_whole(file.read, size)


def _write(path: str, fill: "Callable[[Write], object]") -> None:
    with open(path, "wb") as file:
        fill(file.write)
        file.flush()


def _copy(path: str, write: "Write") -> None:
    with open(path, "rb") as file:
        for _ in range(0, _size(path), CHUNK):
            write(file.read(CHUNK))


def save(path: "Any", thing: "Any") -> None:
    """Write an accumulator, calibrator or result to `path`. A result in `.json` is JSON."""
    path, value = str(path), saved_value(thing)
    is_json = path.lower().endswith(".json") and isinstance(thing, Result)
    text = to_json(thing).encode() if is_json else None
    if ON_HOST:
        contents = text or encode(VERSION, value)
        __import__("calib.host.output", None, None, ("replace",)).replace(path, contents)
        return
    gc.collect()  # Among garbage, finding room takes longer than the save itself.
    spare = path + _SPARE
    # After a cut the spare may be the only whole copy: make the file whole again first.
    if _is_whole(spare) and not _is_whole(path):
        _write(path, lambda write: _copy(spare, write))
    _write(spare, lambda write: encode_to(write, VERSION, value))
    _write(path, lambda write: write(text) if text else _copy(spare, write))
    os.remove(spare)


def _read_json(path: str) -> "Result | None":
    with open(path, "rb") as file:
        start = file.read(len(MAGIC))
        data = b"" if start == MAGIC else start + file.read()
    is_json = data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{"
    return from_json(data[data.index(b"{") :]) if is_json else None


def load(path: "Any") -> "Any":
    """Read what `save` wrote, or a JSON calibration. Raises `StateError` if missing or damaged."""
    path = str(path)
    if not _is_whole(path):
        has_spare = _is_whole(path + _SPARE)
        try:
            result = _size(path) and _read_json(path)
            if result:
                return result
        except StateError:
            if not has_spare:
                raise
        if has_spare:
            path += _SPARE
    if not _size(path):
        raise StateError("Nothing is saved at %s." % path)
    with open(path, "rb") as file:
        version, value = decode_from(file.read)
    return from_decoded(version, value)
