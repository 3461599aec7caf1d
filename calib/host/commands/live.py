"""`calib live`: calibrate a magnetometer while a person turns it."""

from __future__ import annotations

import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import click
import numpy as np

import calib
from calib.host.blocks import LONGEST_LINE
from calib.host.commands.imu import imu_options
from calib.host.commands.live_session import Session
from calib.host.commands.shared import (
    OUTPUT,
    Job,
    Unusable,
    check_outputs,
    layout_options,
    result_options,
    say,
)
from calib.host.imu_replay import in_command_terms, standard_gravity, stated_gyro_unit
from calib.host.logs import Log, LogError
from calib.host.outcome import Outcome, require
from calib.host.output import writing
from calib.host.times import sample_rate

_OPENING = 30  # Lines of readings to infer the layout from.
_SILENCE = 5  # Seconds before a hint.
_LONGEST_OPENING = 1000  # Lines.
_NUMBER = r"[-+ ]*[\d.]+(e[-+]?\d+)?"
_WHOLE_IMU = 9  # Columns.
_SHORTEST_PERIOD, _USUAL_RATE = 1e-3, 100  # Seconds; and Hz, as MotionCal assumes.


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

    def show(self, session: Session) -> None:
        status, cells = session.status(), round(10 * session.compass.coverage)
        advice = (
            "Nearly there: keep turning into new directions."
            if status.message.startswith("Calibrated.")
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


def _opening(lines: Iterator[str]) -> tuple[list[str], float]:
    """Enough lines to show the layout, and how many seconds each took to arrive."""
    head: list[str] = []
    arrivals: list[float] = []
    forms = set()
    while len(arrivals) < _OPENING and len(head) < _LONGEST_OPENING:
        head.append(next(lines))
        # Readings repeat one form; a boot message's lines all differ.
        form, numbers = re.subn(_NUMBER, "0", head[-1])
        if numbers > 1 and form in forms:
            arrivals.append(time.monotonic())
        forms.add(form)
    return head, (arrivals[-1] - arrivals[0]) / (len(arrivals) - 1) if len(arrivals) > 1 else 0


def _open(head: list[str], lines: Iterator[str], job: Job, planar: bool) -> Log:
    """With all three sensors' columns if the device prints them, or else the magnetometer's."""
    with suppress(LogError):
        log = Log(head, lines, job.columns, "imu", job.prefix, job.decimal)
        # Sketches for MotionCal print zeros for the sensors that a board lacks.
        if len(log.columns) >= _WHOLE_IMU and not planar and any(log.layout.values(log.columns[2])):
            return log
    return Log(head, lines, job.columns, "compass" if planar else "mag", job.prefix, job.decimal)


def _imus(log: Log, line_seconds: float, lines: int, settings: dict[str, Any]) -> list[Any]:
    """A calibrator for each unit that the gyroscope may be in."""
    from calib.sensors.imu import LOWEST_RATE  # Every command loads this file.

    layout = log.layout
    rate = settings["rate"] or sample_rate(layout)
    if not rate:
        # Lines that arrive faster than any sensor's were waiting in a buffer.
        seconds = line_seconds * round(lines / len(layout.sample))
        rate = 1 / seconds if seconds > _SHORTEST_PERIOD else _USUAL_RATE
        say(f"Taking the rate as {rate:.3g} Hz; --rate sets it.")
    known = settings["gyro_unit"] or stated_gyro_unit(layout, log.columns[3])
    forces = np.column_stack([layout.values(column) for column in log.columns[:3]])
    gravity = standard_gravity(forces) or float(np.median(np.linalg.norm(forces, axis=1)))
    return [
        calib.ImuCalibrator(max(rate, LOWEST_RATE), unit, gravity, mag_axes=settings["mag_axes"])
        for unit in ([known] if known else ["deg/s", "rad/s"])
    ]


def _gather(
    lines: Iterator[str], session: Session, job: Job, settings: dict[str, Any], logs: list[Log]
) -> None:
    """Feed the session until it is good. The log goes into `logs` once its layout is known."""
    head, line_seconds = _opening(lines)
    log = _open(head, lines, job, session.compass.planar)
    logs.append(log)
    job.note_source(log)
    if len(log.columns) >= _WHOLE_IMU:
        session.imus = _imus(log, line_seconds, len(head) - log.layout.start, settings)
    display = _Display()
    try:
        for _, values in log.lines():
            session.update(values)
            display.show(session)
            if session.is_good():
                return
    finally:
        display.close()


def _deliver(session: Session, job: Job, rows: int, whole: bool) -> None:
    imu, status = session.imu(), session.status()
    if problem := session.problem():
        say("The gyroscope was not used. " + in_command_terms(problem))
    if not session.is_good():
        say("Stopped before the calibration was good.")
    job.keep_state(imu or session.compass)
    facts = {"rows": rows, "status": vars(status)}
    result: Any = session.result()
    if whole:
        result = imu and imu.solve()
    if result is None:
        message = "--imu needs a gyroscope that turns with the field. " * (whole and not imu)
        job.hand_over(Outcome(reason="partial", message=message + status.message, facts=facts))
    job.hand_over(Outcome(result, facts=facts, rows=[("status", str(status))]))


@click.command()
@click.argument("port")
@layout_options
@result_options
@click.option("--baud", type=click.IntRange(1), default=115200, show_default=True)
@click.option("--record", type=OUTPUT, help="Write the lines received to this log.")
@click.option("--planar", is_flag=True, help="For a device that only turns about z.")
@imu_options
@click.option("--imu", "whole", is_flag=True, help="Give the calibration of all three sensors.")
def live(
    port: str, baud: int, record: str | None, planar: bool, whole: bool, **options: Any
) -> None:
    """Calibrate a magnetometer that prints its readings to a serial port.

    If the device prints its accelerometer and gyroscope too, far less turning will do.
    Turn the device as it says; it stops when the calibration is good. After Ctrl-C or
    an unplugged cable the lines are kept, in calib-live-TIME.log if there is no --record.
    """
    require("serial", "serial")
    import serial

    settings = {name: options.pop(name) for name in ("rate", "gyro_unit", "mag_axes")}
    job, session = Job(**options), Session(planar)
    check_outputs([], record, job.save, job.state)
    logs: list[Log] = []
    with serial.Serial(port, baud, timeout=0.2) as connection, tempfile.TemporaryFile() as received:
        say(f"Listening on {port}.")
        try:
            with suppress(KeyboardInterrupt, OSError):
                _gather(_lines(connection, received), session, job, settings, logs)
        except LogError as problem:
            raise Unusable(f"Cannot read {port}. {problem}") from None
        finally:
            if not session.is_good() and logs:
                record = record or time.strftime("calib-live-%Y%m%d-%H%M%S.log")
            if record and received.tell():
                received.seek(0)
                with writing(record, binary=True) as file:
                    shutil.copyfileobj(received, file)
                say(f"The lines received are in {record}.")
    for note in logs[0].notes() if logs else ():
        say(note)
    _deliver(session, job, logs[0].rows if logs else 0, whole)
