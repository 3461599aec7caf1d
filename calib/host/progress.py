"""A bar for long work, if there is a terminal to show it on."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def progress(label: str, total: int, least: int) -> Iterator[Callable[[int], object]]:
    """A function to tell of each further count done. Work of under `least` gets no bar."""
    if total < least or not sys.stderr.isatty():
        yield lambda count: None
        return
    with click.progressbar(length=total, label=label, file=sys.stderr) as bar:
        yield bar.update
