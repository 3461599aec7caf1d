"""Saving to a file, so that an interrupted save leaves the old state or the new one.

A host replaces the file in one step. A board may have FAT, which cannot, so there a save writes a
complete spare copy, then the file itself, then removes the spare: one of the two is always whole.
Nothing here can help if a power cut destroys FAT's own tables.
"""

import os

from calib.errors import StateError
from calib.results.base import Result
from calib.state.calibration import from_json, to_json
from calib.state.encoding import LARGEST_SIZE, is_whole
from calib.state.records import from_bytes, to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ON_HOST = hasattr(os, "replace")
_SPARE = ".spare"
_NO_SUCH_FILE = 2


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            # Sized first: a board would allocate the whole limit to read up to it.
            if os.stat(path)[6] > LARGEST_SIZE:
                raise StateError("%s is too large to be calib state." % path)
            data: bytes = file.read()
            return data
    except OSError as problem:
        if problem.args[0] != _NO_SUCH_FILE:
            raise
        return b""


def _write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)
        file.flush()


def save(path: "Any", thing: "Any") -> None:
    """Write an accumulator, calibrator or result to `path`. A result in `.json` is JSON."""
    path, data = str(path), to_bytes(thing)
    is_json = path.lower().endswith(".json") and isinstance(thing, Result)
    contents = to_json(thing).encode() if is_json else data
    if ON_HOST:
        __import__("calib.host.output", None, None, ("replace",)).replace(path, contents)
        return
    # After a cut the spare may be the only whole copy: leave it until the file is whole again.
    if not is_whole(_read(path + _SPARE)) or is_whole(_read(path)):
        _write(path + _SPARE, data)
    _write(path, contents)
    os.remove(path + _SPARE)


def load(path: "Any") -> "Any":
    """Read what `save` wrote, or a JSON calibration. Raises `StateError` if missing or damaged."""
    path = str(path)
    data = _read(path)
    if not is_whole(data):
        spare = _read(path + _SPARE)
        if data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{":
            try:
                return from_json(data[data.index(b"{") :])
            except StateError:
                if not is_whole(spare):
                    raise
        if is_whole(spare):
            data = spare
    if not data:
        raise StateError("Nothing is saved at %s." % path)
    return from_bytes(data)
