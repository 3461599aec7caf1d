"""A text file, gzipped or not, as blocks of whole lines."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from calib.host.logs.table import LogError

LONGEST_LINE = 1_000_000
_FIRST_BLOCK, _BLOCK = 1 << 18, 1 << 22  # Bytes.
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\ufffd]")

Watch = Callable[[memoryview], object]


class _Watched(io.RawIOBase):
    """A file whose bytes are shown to `watch` as they are read."""

    def __init__(self, file: Any, watch: Watch) -> None:
        self._file, self._watch = file, watch

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._watch(memoryview(buffer)[:count])
        return count


def lines_of(block: bytes) -> list[str]:
    return io.StringIO(block.decode(errors="replace"), newline="\n").readlines()


def _checked(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    starts = range(0, len(block) - LONGEST_LINE, LONGEST_LINE // 4)
    if any(block.find(b"\n", at, at + LONGEST_LINE) < 0 for at in starts):
        raise LogError("It has a line of over 1 MB, so it is not a log with one sample a line.")
    return block


def _whole_lines(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    data = file.read(_FIRST_BLOCK).removeprefix(codecs.BOM_UTF8)
    if len(_NOT_TEXT.findall(data.decode(errors="replace"))) > 2 + len(data) / 10:
        raise LogError("It is a binary file, or UTF-16 text: export it as CSV in UTF-8.")
    while data:
        data += file.readline(LONGEST_LINE + 1)
        # Where lines end in carriage returns alone, that has stopped inside one.
        end = len(data) if data.endswith(b"\n") else data.rfind(b"\r", 0, -1) + 1 or len(data)
        yield _checked(data[:end])
        data = data[end:] + file.read(_BLOCK)


def blocks_of(file: IO[bytes], is_gzipped: bool, watch: Watch) -> Iterator[bytes]:
    """Every line ends in a line feed, unless the file's last has no ending."""
    stream = io.BufferedReader(_Watched(file, watch))
    try:
        yield from _whole_lines(gzip.GzipFile(fileobj=stream) if is_gzipped else stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as problem:
        raise LogError(f"Its gzip data are damaged or cut short: {problem}.") from None
