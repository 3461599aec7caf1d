"""`calib live`."""

from __future__ import annotations

import shutil
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from calib.host.commands import options as takes
from calib.host.commands.delivery import Delivery, say
from calib.host.files import check_outputs

if TYPE_CHECKING:
    from calib.host.live.session import Session


class _Display:
    """One line that is redrawn on a terminal, and printed when it changes elsewhere."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, session: Session) -> None:
        advice, cells = session.status().message, round(10 * session.compass.coverage)
        if advice.startswith("Calibrated."):
            advice = "Nearly there: keep turning into new directions."
        text = f"coverage [{'#' * cells:.<10}] {advice}"
        if text != self._shown and sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            click.echo("\r\x1b[K" + text[:width], err=True, nl=False)
        elif text != self._shown:
            say(text)
        self._shown = text

    def say(self, text: str) -> None:
        """On a line of its own."""
        say("\n" * (bool(self._shown) and sys.stderr.isatty()) + text)
        self._shown = ""


@click.command()
@click.argument("port")
@takes.layout
@takes.result
@click.option("--baud", type=click.IntRange(1), default=115200, show_default=True)
@click.option("--record", type=takes.OUTPUT, help="Write the lines to this log as they come.")
@takes.planar
@takes.imu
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
