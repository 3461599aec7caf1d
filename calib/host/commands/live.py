"""`calib live`."""

from __future__ import annotations

import shutil
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from calib.host.commands.delivery import Delivery, say
from calib.host.commands.options import LOG, RESULT, takes
from calib.host.files import check_outputs

if TYPE_CHECKING:
    from calib.host.live.session import Session

_NEARLY = "Nearly there: keep turning into new directions."


class _Display:
    """One line that is redrawn on a terminal, and printed when it changes elsewhere."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, session: Session) -> None:
        status, cells = session.status(), round(10 * session.compass.coverage)
        advice = _NEARLY if status.hint == "ok" and status.ready else status.message
        text = f"coverage [{'#' * cells:.<10}] {advice}"
        if text != self._shown and sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            click.echo("\r\x1b[K" + text[:width], err=True, nl=False)
        elif text != self._shown:
            say(text)
        self._shown = text

    def say(self, text: str) -> None:
        """On a line of its own."""
        say(f"\n{text}" if self._shown and sys.stderr.isatty() else text)
        self._shown = ""


@click.command()
@click.argument("port")
@takes(LOG, RESULT, "record planar rate gyro_unit mag_axes")
@click.option("--baud", type=click.IntRange(1), default=115200, show_default=True)
@click.option("--imu", "whole", is_flag=True, help="Give the calibration of all three sensors.")
def live(port: str, **options: Any) -> None:
    """Calibrate a magnetometer that prints its readings to a serial port.

    If the device prints its accelerometer and gyroscope too, far less turning will do.
    Turn the device as it says; it stops when the calibration is good. After Ctrl-C or
    an unplugged cable the lines are kept, in calib-live-TIME.log if there is no --record.
    """
    from calib.host import live as listening  # It needs Polars at once.

    check_outputs([], options["record"], options["save"], options["state"])
    delivery, display = Delivery.taken_from(options, []), _Display()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcome = listening.live(port, listening.Options(**options), display.show, display.say)
    finally:
        signal.signal(signal.SIGTERM, usual)
    delivery.hand_over(outcome)
