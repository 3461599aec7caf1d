"""Handing an outcome over: its files, and what is printed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import click

from calib.host.calibrate.outcome import Outcome, check_picture
from calib.host.files import check_outputs, write
from calib.host.kinds import FilePath


def say(text: str) -> None:
    click.echo(text, err=True)


@dataclass
class Delivery:
    as_json: bool
    save: str | None
    state: str | None
    plot: str | None

    @classmethod
    def taken_from(cls, options: dict[str, Any], inputs: Iterable[FilePath]) -> Delivery:
        """Its own are removed from a command's options, and checked before any work."""
        own = cls(*(options.pop(name, None) for name in cls.__dataclass_fields__))
        check_outputs(inputs, own.save, own.state, own.plot)
        if own.plot:
            check_picture(own.plot)
        return own

    def hand_over(self, outcome: Outcome) -> None:
        """Raises `FitError` at the end if there is no result."""
        if self.state and outcome.learner:
            write(self.state, outcome.learner.to_bytes())
        if self.plot and outcome.draw:
            outcome.plot(self.plot)
        if self.save and outcome.result:
            outcome.save(self.save)
        if outcome.result or self.as_json:
            click.echo(outcome.to_json() if self.as_json else outcome.report(), nl=False)
        outcome.required()
