"""`calib live`: calibrate a magnetometer while a person turns it."""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import click

import calib
from calib.host.commands.shared import (
    OUTPUT,
    Job,
    Unusable,
    check_outputs,
    layout_options,
    require,
    result_options,
    say,
)
from calib.host.logs import LONGEST_LINE, Log, LogError
from calib.host.output import writing
from calib.sensors.survey import largest_error

_OPENING = 30  # Lines with digits to infer the layout from.
_SILENCE = 5  # Seconds before a hint.
GOOD_COVERAGE, GOOD_ERROR = 0.75, 0.01


def _lines(port: Any, record: IO[bytes]) -> Iterator[str]:
    """Whole lines, as they arrive. The first is dropped: the port may have opened inside it."""
    pending, started, heard = b"", False, time.monotonic()
    while True:
        *lines, pending = (pending + port.read(port.in_waiting or 1).replace(b"\r", b"\n")).split(
            b"\n"
        )
        if len(pending) > LONGEST_LINE:
            raise Unusable(
                "The port sends no line endings: check --baud, and that the device prints text."
            )
        for line in lines:
            if started and line:
                record.write(line + b"\n")
                heard = time.monotonic()
                yield line.decode(errors="replace") + "\n"
            started = True
        if time.monotonic() - heard > _SILENCE:
            say("No lines are arriving: check --baud, and that the device prints. Ctrl-C stops.")
            heard = float("inf")


class _Display:
    """One line that is redrawn on a terminal, and printed when it changes elsewhere."""

    def __init__(self) -> None:
        self.shown = ""

    def show(self, calibrator: Any) -> None:
        status, cells = calibrator.status, round(10 * calibrator.coverage)
        advice = (
            "Nearly there: keep turning into new directions."
            if status.message == "Calibrated."
            else status.message
        )
        text = f"coverage [{'#' * cells:.<10}] {advice}"
        if text != self.shown and sys.stderr.isatty():
            click.echo(
                "\r\x1b[K" + text[: shutil.get_terminal_size().columns - 1], err=True, nl=False
            )
        elif text != self.shown:
            say(text)
        self.shown = text

    def close(self) -> None:
        if self.shown and sys.stderr.isatty():
            say("")


def _is_good(calibrator: Any) -> bool:
    status = calibrator.status
    sure = (
        status.state == "full"
        and not status.disturbed
        and largest_error(calibrator.result) < GOOD_ERROR
    )
    return bool(sure and calibrator.coverage > GOOD_COVERAGE)


def _gather(lines: Iterator[str], calibrator: Any, job: Job, logs: list[Log]) -> None:
    """Feed the calibrator until it is good. The log goes into `logs` once its layout is known."""
    head: list[str] = []
    while (
        sum(any(char.isdigit() for char in line) for line in head) < _OPENING
        and len(head) < 10 * _OPENING
    ):
        head.append(next(lines))
    role = "compass" if calibrator.planar else "mag"
    log = Log(head, ([line] for line in lines), job.columns, role, job.prefix, job.decimal)
    logs.append(log)
    display = _Display()
    try:
        for _, values in log.lines():
            calibrator.update(*values)
            display.show(calibrator)
            if _is_good(calibrator):
                return
    finally:
        display.close()


@click.command()
@click.argument("port")
@layout_options
@result_options
@click.option("--baud", type=click.IntRange(1), default=115200, show_default=True)
@click.option("--record", type=OUTPUT, help="Write the lines received to this log.")
@click.option("--planar", is_flag=True, help="For a device that only turns about z.")
def live(port: str, baud: int, record: str | None, planar: bool, **options: Any) -> None:
    """Calibrate a magnetometer that prints its readings to a serial port.

    Turn the device as it says; it stops when the calibration is good. After Ctrl-C or
    an unplugged cable the lines are kept, in calib-live-TIME.log if there is no --record.
    """
    require("serial", "serial")
    import serial

    job, calibrator = Job(**options), calib.MagCalibrator(planar=planar)
    check_outputs([], record, job.save, job.state)
    logs: list[Log] = []
    with serial.Serial(port, baud, timeout=0.2) as connection, tempfile.TemporaryFile() as received:
        say(f"Listening on {port}.")
        try:
            with suppress(KeyboardInterrupt, OSError):
                _gather(_lines(connection, received), calibrator, job, logs)
        except LogError as problem:
            raise Unusable(f"Cannot read {port}. {problem}") from None
        finally:
            if not _is_good(calibrator) and logs:
                record = record or time.strftime("calib-live-%Y%m%d-%H%M%S.log")
            if record and received.tell():
                received.seek(0)
                with writing(record, binary=True) as file:
                    shutil.copyfileobj(received, file)
                say(f"The lines received are in {record}.")
    for note in logs[0].notes() if logs else ():
        say(note)
    if not _is_good(calibrator):
        say("Stopped before the calibration was good.")
    job.keep_state(calibrator)
    facts = {"rows": logs[0].rows if logs else 0, "status": vars(calibrator.status)}
    if calibrator.result is None:
        raise job.refuse("partial", calibrator.status.message, facts)
    job.deliver(calibrator.result, facts, extra=[("status", str(calibrator.status))])
