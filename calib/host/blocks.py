"""A file as blocks of whole lines, whether it is text, gzipped text or Parquet."""

from __future__ import annotations

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import IO, Any

from calib.host.layout import LogError

LONGEST_LINE = 1_000_000
_BLOCK, _LONG_BLOCK = 1 << 18, 1 << 22  # Characters: the first block, and the others.
_PARQUET_ROWS = 1 << 17
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\udc80-\udcff]")


class _Watched(io.RawIOBase):
    """A file whose bytes are shown to `watch` as they are read."""

    def __init__(self, file: IO[bytes], watch: Callable[[bytes], object]) -> None:
        self._file, self._watch = file, watch

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        self._watch(data)
        buffer[: len(data)] = data
        return len(data)


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()


def _text_blocks(file: IO[str]) -> Iterator[str]:
    checked = False
    while text := file.read(_LONG_BLOCK if checked else _BLOCK):
        if not checked and len(_NOT_TEXT.findall(text)) > 2 + len(text) / 10:
            raise LogError("It is a binary file, or UTF-16 text: export it as CSV in UTF-8.")
        checked = True
        if not text.endswith("\n"):
            text += file.readline(LONGEST_LINE + 1)
        starts = range(0, len(text) - LONGEST_LINE, LONGEST_LINE // 2)
        last = len(text) - text.rfind("\n", 0, -1) - 1
        if last > LONGEST_LINE or any(text.find("\n", at, at + LONGEST_LINE) < 0 for at in starts):
            raise LogError("It has a line of over 1 MB, so it is not a log with one sample a line.")
        yield text


def _parquet_blocks(path: str) -> Iterator[str]:
    import polars

    try:
        table = polars.scan_parquet(os.path.abspath(path), glob=False)
        for start in range(0, table.select(polars.len()).collect().item(), _PARQUET_ROWS):
            text = table.slice(start, _PARQUET_ROWS).collect().write_csv(include_header=not start)
            yield from _text_blocks(io.StringIO(text))
    except polars.exceptions.PolarsError as problem:
        raise LogError(f"It is not a flat Parquet table: {problem}".splitlines()[0]) from None


def text_blocks(path: str, watch: Callable[[bytes], object]) -> Generator[str, None, None]:
    """The name's ending says what the file is. `watch` sees all of its bytes. "-" is the input."""
    with ExitStack() as stack:
        file = stack.enter_context(open(0 if path == "-" else path, "rb", closefd=path != "-"))
        if path.lower().endswith((".parquet", ".pq")):
            yield from _parquet_blocks(path)
            while data := file.read(_BLOCK):
                watch(data)
            return
        stream: Any = io.BufferedReader(_Watched(file, watch), _BLOCK)
        if path.lower().endswith(".gz"):
            stream = gzip.open(stream)  # noqa: SIM115
        try:
            yield from _text_blocks(io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"))
        except (gzip.BadGzipFile, EOFError, zlib.error) as problem:
            raise LogError(f"Its gzip data are damaged or cut short: {problem}.") from None
