"""The lines that a serial port sends."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from calib.host.kinds import Notify
from calib.host.logs.blocks import LONGEST_LINE, lines_of

if TYPE_CHECKING:
    import serial

_OPENING = 30  # Lines of readings to infer the layout from.
_SILENCE = 5  # Seconds before a hint.
_LONGEST_OPENING = 1000  # Lines.
_NUMBER = r"[-+ ]*[\d.]+(e[-+]?\d+)?"


def blocks_from(
    port: serial.Serial, record: Callable[[bytes], object], notify: Notify
) -> Iterator[bytes]:
    """Whole lines, as they arrive. The first is dropped: the port may have opened inside it."""
    pending, started, heard = b"", False, time.monotonic()
    while True:
        *lines, pending = re.split(b"[\r\n]", pending + port.read(port.in_waiting or 1))
        if len(pending) > LONGEST_LINE:
            raise ValueError("The port sends no line endings: check --baud, and that it is text.")
        block = b"".join(line + b"\n" for line in lines[not started :] if line)
        started = started or bool(lines)
        if block:
            record(block)
            heard = time.monotonic()
            yield block
        elif time.monotonic() - heard > _SILENCE:
            notify("No lines are arriving: check --baud, and that the device prints. Ctrl-C stops.")
            heard = float("inf")


def opening(blocks: Iterator[bytes]) -> tuple[list[str], float]:
    """Enough lines to show the layout, and how many seconds each took to arrive."""
    head, arrivals, forms = list[str](), list[float](), set[str]()
    while len(arrivals) < _OPENING and len(head) < _LONGEST_OPENING:
        for line in lines_of(next(blocks)):
            head.append(line)
            # Readings repeat one form; a boot message's lines all differ.
            form, numbers = re.subn(_NUMBER, "0", line)
            if numbers > 1 and form in forms:
                arrivals.append(time.monotonic())
            forms.add(form)
    return head, (arrivals[-1] - arrivals[0]) / (len(arrivals) - 1) if len(arrivals) > 1 else 0
