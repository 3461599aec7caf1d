"""Handing an outcome over: its files, and what is printed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import click

from calib.host.calibrate.outcome import Outcome
from calib.host.commands.options import OPTIONS, flag_of
from calib.host.files import check_outputs, check_picture, write
from calib.host.kinds import FilePath
from calib.state import to_bytes

# An option as a message marks it, perhaps after a model: `rate`, or `polynomial, degree=2`.
_MARKED = re.compile(r"`(?:(\w+), )?(\w+)(?:=([^`]+))?`")


def _as_typed(marked: re.Match[str]) -> str:
    model, name, value = marked.groups("")
    if name not in (*OPTIONS, "name"):
        return marked[0]
    # Text may start with a minus sign, which only an equals sign keeps from being an option.
    option = flag_of(name) + (f" {value}" if value.isdigit() else value and f"={value}")
    return f"`{model} {option}`" if model else option


def with_flags(text: str) -> str:
    """A message, with each option that it names as the command line takes it."""
    return _MARKED.sub(_as_typed, text)


def say(text: str) -> None:
    click.echo(with_flags(text), err=True)


def show(text: str) -> None:
    click.echo(with_flags(text), nl=False)


@dataclass
class Delivery:
    json: bool
    save: str | None
    state: str | None
    plot: str | None

    @classmethod
    def taken_from(cls, options: dict[str, Any], inputs: Iterable[FilePath]) -> "Delivery":
        """Its own are removed from a command's options, and checked before any work."""
        own = cls(*(options.pop(name, None) for name in cls.__dataclass_fields__))
        check_outputs(inputs, own.save, own.state, own.plot)
        if own.plot:
            check_picture(own.plot)
        return own

    def hand_over(self, outcome: Outcome) -> None:
        """Raises `FitError` at the end if there is no result."""
        if self.state and (learnt := outcome.learner or outcome.result):
            write(self.state, to_bytes(learnt))
        if self.plot and outcome.draw:
            outcome.plot(self.plot)
        if self.save and outcome:
            outcome.save(self.save)
        if outcome or self.json:
            show(outcome.to_json() if self.json else outcome.report())
        outcome.required()
