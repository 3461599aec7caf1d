"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def writing(path: str | None, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that replaces `path` once it is complete; standard output for None or "-"."""
    if path in (None, "-"):
        yield sys.stdout.buffer if binary else sys.stdout
        return
    options: dict[str, Any] = (
        {} if binary else {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}
    )
    mode, target = "wb" if binary else "w", Path(str(path))
    if target.exists() and not target.is_file():  # A pipe or a device cannot be replaced.
        with open(target, mode, **options) as file:
            yield file
        return
    target = target.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.{threading.get_ident()}.part")
    try:
        with open(draft, mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def replace(path: str, contents: bytes) -> None:
    """What `calib.save` does on a host. A spare that a board or 0.1.0 left is then out of date."""
    with writing(os.path.join(os.curdir, path), binary=True) as file:
        file.write(contents)
    Path(path + ".spare").unlink(missing_ok=True)
