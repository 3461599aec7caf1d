"""A text file, gzipped or not, as blocks of whole lines in UTF-8."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, Any

from calib.host.logs.table import LogError

LONGEST_LINE = 1_000_000
_FIRST_BLOCK, _BLOCK = 1 << 18, 1 << 22  # Bytes.
# The first that fits is taken, as the library's ranking takes a short μT in UTF-8 for cp1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a]")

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


def _in_utf8(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    """The first block that is not ASCII shows the encoding."""
    size, decoder = _FIRST_BLOCK, None
    while data := file.read(size) + file.readline(LONGEST_LINE + 1):
        if not (decoder or data.isascii()):
            from charset_normalizer import from_bytes  # It is slow to import.

            whole = data[: len(data) // 2 * 2] if data.endswith(b"\n") else data  # For UTF-16.
            matches = from_bytes(whole, cp_isolation=_ENCODINGS, threshold=1)
            found = [one.encoding for one in matches]
            encoding = min(found, key=_ENCODINGS.index, default="utf_8")
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        size = _BLOCK
        yield decoder.decode(data).encode() if decoder else data


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first, rest = next(blocks, b"").removeprefix(codecs.BOM_UTF8), b""
    if len(_NOT_TEXT.findall(text := first.decode())) > 2 + len(text) / 20:
        raise LogError("It is a binary file, or UTF-16 with no byte-order mark: export it as CSV.")
    for block in chain([first], blocks):
        data = rest + block if rest else block
        # A last carriage return may be half of a line's ending.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", -LONGEST_LINE, -1)) + 1
        end, rest = (end, data[end:]) if len(data) - end < LONGEST_LINE else (len(data), b"")
        if end:
            yield _checked(data[:end])
    if rest:
        yield _checked(rest)


def blocks_of(file: IO[bytes], is_gzipped: bool, watch: Watch) -> Iterator[bytes]:
    """Every line ends in a line feed, unless the file's last has no ending."""
    stream = io.BufferedReader(_Watched(file, watch))
    try:
        yield from _whole_lines(_in_utf8(gzip.GzipFile(fileobj=stream) if is_gzipped else stream))
    except (gzip.BadGzipFile, EOFError, zlib.error) as problem:
        raise LogError(f"Its gzip data are damaged or cut short: {problem}.") from None
