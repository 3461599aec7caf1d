"""What the commands have in common: reading a log, and handing over a result."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from calib.host import motioncal
from calib.host.calibrate import calibrate
from calib.host.logs import Log
from calib.host.outcome import Outcome, check_picture
from calib.host.output import writing

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)
OUTPUT = click.Path(dir_okay=False)
POSITIVE = click.FloatRange(0, 1e15, min_open=True)


class Unusable(click.ClickException):
    exit_code = 2


class Refused(click.ClickException):
    exit_code = 3

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(f"Refused ({reason}): {message}")

    def show(self, file: IO[Any] | None = None) -> None:
        say(self.message)


def say(text: str) -> None:
    click.echo(text, err=True)


def stack(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


layout_options = stack(
    click.option("--columns", help="Names, or field numbers from 1, separated by commas."),
    click.option("--prefix", help="Read only the lines that start with this word, such as Uni."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."
    ),
)
result_options = stack(
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    click.option(
        "--save", type=OUTPUT, help="Write the calibration, for apply, export or a board."
    ),
    click.option("--state", type=OUTPUT, help="Write the running state, to merge or resume."),
)
log_options = stack(
    click.argument("log", type=INPUT),
    layout_options,
    result_options,
    click.option("--plot", type=OUTPUT, help="Draw the data and the fit: .png, .svg or .pdf."),
)


def _identity(path: str) -> Any:
    if path == "-" or os.path.exists(path):
        found = os.stat(0 if path == "-" else path)
        return found.st_dev, found.st_ino
    return Path(path).resolve()


def check_outputs(inputs: Sequence[str], *outputs: str | None) -> None:
    """Refuse, before any work, an output that has no folder or would replace a file in use."""
    taken = {_identity(path) for path in inputs}
    for path in outputs:
        if path in (None, "-") or (os.path.exists(str(path)) and not os.path.isfile(str(path))):
            continue
        if _identity(str(path)) in taken:
            raise Unusable(f"{path} is also an input or another output: choose a different name.")
        if not Path(str(path)).resolve().parent.is_dir():
            raise Unusable(f"The folder for {path} does not exist.")
        taken.add(_identity(str(path)))


@dataclass
class Job:
    """The options that `log_options` and `result_options` add."""

    log: str = ""
    columns: str | None = None
    prefix: str | None = None
    decimal: str | None = None
    as_json: bool = False
    save: str | None = None
    state: str | None = None
    plot: str | None = None

    def __post_init__(self) -> None:
        self._known: dict[str, Any] = {}

    def note_source(self, log: Log) -> None:
        """Keep what the log's format says of its readings, to save with the calibration."""
        self._known = motioncal.count_size(log.layout, log.columns)

    @classmethod
    def calibrate(cls, model: str, options: dict[str, Any]) -> None:
        """A whole command that calibrates from a log."""
        job = cls(**{name: options.pop(name) for name in cls.__dataclass_fields__})
        check_outputs([job.log], job.save, job.state, job.plot)
        if job.plot:
            check_picture(job.plot)
        outcome = calibrate(model, job.log, job.columns, job.prefix, job.decimal, say, **options)
        if outcome.learner:
            job.keep_state(outcome.learner)
        if job.plot and outcome.draw:
            outcome.plot(job.plot)
        job.hand_over(outcome)

    def keep_state(self, thing: Any) -> None:
        if self.state:
            with writing(self.state, binary=True) as file:
                file.write(thing.to_bytes())

    def hand_over(self, outcome: Outcome) -> None:
        outcome.saved |= self._known
        if outcome.result and self.save:
            outcome.save(self.save)
        if outcome.result or self.as_json:
            click.echo(outcome.to_json() if self.as_json else outcome.report(), nl=False)
        outcome.required()
