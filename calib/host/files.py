"""Files that appear whole or not at all, and never in place of an input."""

import importlib.util
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from calib.host.kinds import FilePath

_CSV_ENDINGS = ("", ".csv", ".txt", ".log", ".dat", ".out")
_PICTURES = (".png", ".svg", ".pdf")


def _identity(path: FilePath) -> object:
    if path == "-" or os.path.exists(path):
        found = os.stat(0 if path == "-" else path)
        return found.st_dev, found.st_ino
    return Path(path).resolve()


def check_outputs(inputs: Iterable[FilePath], *outputs: FilePath | None) -> None:
    """Refuse, before any work, an output that has no folder or would replace a file in use."""
    taken = set(map(_identity, inputs))
    for path in outputs:
        if path is None or path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            continue
        if _identity(path) in taken:
            raise ValueError(f"{path} is also an input or another output: choose a different name.")
        if not Path(path).resolve().parent.is_dir():
            raise ValueError(f"The folder for {path} does not exist.")
        taken.add(_identity(path))


def check_table_name(path: FilePath | None, *other_endings: str) -> None:
    """A table is written as CSV, or in the format of one of the `other_endings`."""
    if path and Path(path).suffix.lower() not in _CSV_ENDINGS + other_endings:
        endings = " or ".join((".csv", *other_endings))
        raise ValueError(f"{path} would not be what its name says: end it in {endings}.")


def require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        command = f'pip install ".[{extra}]"'
        raise ValueError(f"This needs the {extra} extra: in the checkout, run {command}")


def check_picture(path: FilePath | None) -> None:
    require("matplotlib", "plot")
    if path and Path(path).suffix.lower() not in _PICTURES:
        raise ValueError("A picture needs a name that ends in .png, .svg or .pdf.")


@contextmanager
def writing(path: FilePath | None) -> Iterator[IO[bytes]]:
    """A file that replaces `path` once it is complete; standard output for None or "-"."""
    if path is None or path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    target = Path(path)
    if target.exists() and not target.is_file():  # A pipe or a device cannot be replaced.
        with open(target, "wb") as file:
            yield file
        return
    target = target.resolve()
    draft = target.parent / f".calib.{os.getpid()}.{threading.get_ident()}.{target.name[:40]}.part"
    try:
        with open(draft, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write(path: FilePath | None, contents: str | bytes) -> None:
    with writing(path) as file:
        file.write(contents.encode(errors="replace") if isinstance(contents, str) else contents)


def replace(path: str, contents: bytes) -> None:
    """What `calib.save` does on a host. A spare that a board or 0.1.0 left is then out of date."""
    write(os.path.join(os.curdir, path), contents)
    Path(path + ".spare").unlink(missing_ok=True)
