"""What the commands have in common: reading a log, and handing over a result."""

from __future__ import annotations

import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from calib.errors import FitError
from calib.host import motioncal
from calib.host.fields import printable
from calib.host.logs import Log, LogError, open_log
from calib.host.outliers import check_wrap
from calib.host.output import writing
from calib.host.report import to_json, to_text
from calib.host.samples import Array, Samples
from calib.state import calibration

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


def require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise Unusable(
            f'This needs the {extra} extra: in the checkout, run pip install ".[{extra}]"'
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


@contextmanager
def opened(path: str, role: str, **layout: Any) -> Iterator[Log]:
    """An open log, with a progress bar for a large file, and its notes once it has been read."""
    size = 0 if path == "-" else os.path.getsize(path)
    hidden = size < 5_000_000 or not sys.stderr.isatty()
    try:
        with (
            click.progressbar(
                length=size or 1, label="Reading", file=sys.stderr, hidden=hidden
            ) as bar,
            open_log(path, role=role, progress=bar.update, **layout) as log,
        ):
            yield log
    except LogError as problem:
        raise Unusable(
            f"Cannot read {'standard input' if path == '-' else path}. {problem}"
        ) from None
    for note in log.notes():
        say(note)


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

    @contextmanager
    def reading(self, role: str, timed: bool = False) -> Iterator[tuple[Log, Samples]]:
        check_outputs([self.log], self.save, self.state, self.plot)
        if self.plot:
            require("matplotlib", "plot")
            if Path(self.plot).suffix.lower() not in (".png", ".svg", ".pdf"):
                raise Unusable("--plot needs a name that ends in .png, .svg or .pdf.")
        with tempfile.TemporaryFile() as file:
            with opened(
                self.log,
                role,
                columns=self.columns,
                prefix=self.prefix,
                decimal=self.decimal,
                timed=timed,
            ) as log:
                samples = Samples(log.chunks(), len(log.columns), file)
            self.note_source(log)
            yield log, samples

    def draw(
        self, role: str, rows: Array, dropped: Array, names: list[str], result: Any, verdict: str
    ) -> None:
        if self.plot:
            from calib.host.plots.fits import plot

            plot(self.plot, role, rows, dropped, names, result, self.title(verdict))

    def title(self, verdict: str) -> str:
        return f"{printable(Path(self.log).name)}: {verdict}"

    def refuse_wrapped(self, log: Log, sample: Array, is_refused: bool = False) -> None:
        try:
            check_wrap(sample, is_refused)
        except FitError as problem:
            raise self.refuse(problem.reason, str(problem), {"rows": log.rows}) from None

    def keep_state(self, thing: Any) -> None:
        if self.state:
            with writing(self.state, binary=True) as file:
                file.write(thing.to_bytes())

    def refuse(self, reason: str, message: str, facts: dict[str, Any]) -> Refused:
        if self.as_json:
            click.echo(to_json({"reason": reason, "message": message} | facts), nl=False)
        return Refused(reason, message)

    def deliver(
        self,
        result: Any,
        facts: dict[str, Any],
        names: Sequence[str] = (),
        extra: Sequence[tuple[str, str]] = (),
    ) -> None:
        if self.save:
            with writing(self.save) as file:
                file.write(calibration.to_json(result, self._known))
        click.echo(
            to_json(vars(result) | facts) if self.as_json else to_text(result, names, extra),
            nl=False,
        )
