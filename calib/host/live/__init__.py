"""Calibrating a magnetometer while a person turns it: what `calib live` does."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import IO

import calib
from calib.base import Result
from calib.host.calibrate.outcome import Outcome
from calib.host.families import settings as implied
from calib.host.files import require
from calib.host.kinds import FilePath, Notify
from calib.host.live.port import blocks_from, opening
from calib.host.live.session import Session
from calib.host.logs import Columns, Log, LogError, motioncal
from calib.host.logs.text import TextTable
from calib.host.models import model_for
from calib.imu.calibrator import LOWEST_RATE
from calib.sensors.results import SAME_AXES

_WHOLE_IMU = 9  # Columns.
_SHORTEST_PERIOD, _USUAL_RATE = 1e-3, 100  # Seconds; and Hz, as MotionCal assumes.


@dataclass(frozen=True)
class Options:
    """The command's. With `whole`, the result is that of all three sensors."""

    baud: int = 115200
    record: FilePath | None = None
    planar: bool = False
    whole: bool = False
    columns: Columns = None
    prefix: str | None = None
    decimal: str | None = None
    rate: float | None = None
    gyro_unit: str | float | None = None
    mag_axes: str | None = None


class _Recorder:
    """Writes lines as they come: to `path`, which is opened at the first, or else to a spare."""

    def __init__(self, path: FilePath | None, stack: ExitStack) -> None:
        self.path, self._stack = path, stack
        self.file: IO[bytes] | None = None

    def _open(self) -> IO[bytes]:
        return open(self.path, "wb", buffering=0) if self.path else tempfile.TemporaryFile()

    def write(self, block: bytes) -> None:
        try:
            self.file = self.file or self._stack.enter_context(self._open())
            self.file.write(block)
        except OSError as problem:  # It must not pass for an unplugged cable.
            raise ValueError(f"The lines cannot be recorded: {problem}") from None

    def keep(self) -> None:
        if self.file and not self.path:
            self.path = time.strftime("calib-live-%Y%m%d-%H%M%S.log")
            self.file.seek(0)
            with open(self.path, "wb") as kept:
                shutil.copyfileobj(self.file, kept)


def _log_of(table: TextTable, options: Options) -> Log:
    """With all three sensors' columns if the device prints them, or else the magnetometer's."""
    with suppress(LogError):
        log = Log(table, options.columns, "imu")
        # Sketches for MotionCal print zeros for the sensors that a board lacks.
        is_whole = len(log.columns) >= _WHOLE_IMU and table.values(log.columns[:3]).any()
        if is_whole and not options.planar:
            return log
    return Log(table, options.columns, "compass" if options.planar else "mag")


def _imus(log: Log, period: float, options: Options, notify: Notify) -> list[calib.ImuCalibrator]:
    """A calibrator for each unit that the gyroscope may be in. `period` is how the lines came."""
    rate = options.rate or log.rate
    if not rate:
        # Lines that arrive faster than any sensor's were waiting in a buffer.
        rate = 1 / period if period > _SHORTEST_PERIOD else _USUAL_RATE
        notify(f"Taking the rate as {rate:.3g} Hz; `rate` sets it.")
    known = options.gyro_unit or implied.stated_gyro_unit(log)
    gravity = implied.gravity_of(log, log.table.values(log.columns[:3]), lambda _: None)
    rate, axes = max(rate, LOWEST_RATE), options.mag_axes or SAME_AXES
    units = [known] if known else ["deg/s", "rad/s"]
    return [calib.ImuCalibrator(rate, unit, gravity, mag_axes=axes) for unit in units]


def _opened(blocks: Iterator[bytes], session: Session, options: Options, notify: Notify) -> Log:
    head, seconds = opening(blocks)
    table = TextTable(head, blocks, options.prefix, options.decimal)
    log = _log_of(table, options)
    if len(log.columns) >= _WHOLE_IMU:
        lines_for_a_sample = round((len(head) - table.layout.start) / len(table.layout.sample))
        session.imus = _imus(log, seconds * lines_for_a_sample, options, notify)
    return log


def _outcome(session: Session, log: Log | None, whole: bool, notify: Notify) -> Outcome:
    for note in log.notes() if log else ():
        notify(note)
    imu, status = session.imu(), session.status()
    if problem := session.problem():
        notify("The gyroscope was not used. " + problem)
    if not session.is_good():
        notify("Stopped before the calibration was good.")
    result: Result | None = (imu.solve() if imu else None) if whole else session.result()
    outcome = Outcome(result, learner=imu or session.compass)
    outcome.facts = {"rows": session.rows, "status": vars(status)}
    outcome.saved = motioncal.count_size(log.table, log.columns) if log else {}
    if result is None:
        lead = "--imu needs a gyroscope that turns with the field. " if whole and not imu else ""
        outcome.refuse("partial", lead + status.message)
    else:
        outcome.verdict = [f"Calibrated: {model_for(result).accuracy(result, '')}."]
        outcome.heed(status)
    return outcome


def live(port: str, options: Options, show: Callable[[Session], object], notify: Notify) -> Outcome:
    """Learn until the calibration is good, the cable is pulled, or there is a `KeyboardInterrupt`.

    `show` is called after each reading.
    """
    require("serial", "serial")
    import serial

    session, log = Session(options.planar), None
    with ExitStack() as stack:
        connection = stack.enter_context(serial.Serial(port, options.baud, timeout=0.2))
        recorder = _Recorder(options.record, stack)
        notify(f"Listening on {port}.")
        try:
            with suppress(KeyboardInterrupt, OSError):
                blocks = blocks_from(connection, recorder.write, notify)
                log = _opened(blocks, session, options, notify)
                for values in log:
                    session.update(values)
                    show(session)
                    if session.is_good():
                        break
        except LogError as problem:
            raise LogError(f"Cannot read {port}. {problem}") from None
        finally:
            if log and not session.is_good():
                recorder.keep()
            if recorder.file and recorder.path:
                notify(f"The lines received are in {recorder.path}.")
    return _outcome(session, log, options.whole, notify)
