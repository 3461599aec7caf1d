"""`calib merge`."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import click

import calib
from calib.fits.accumulator import Accumulator
from calib.host.agreement import worst_disagreement
from calib.host.commands.shared import INPUT, Job, Unusable, check_outputs, result_options, say
from calib.host.outcome import Outcome


def _parts(paths: Sequence[str]) -> Iterator[tuple[str, Any]]:
    for path in paths:
        try:
            part = calib.load(path)
        except ValueError as problem:
            raise Unusable(f"{path}: {problem}") from None
        if not isinstance(part, Accumulator):
            raise Unusable(f"{path}: This is not a fit's sums: write those with calib fit --state.")
        yield path, part


def _summed(paths: Sequence[str]) -> tuple[Any, list[str]]:
    """The total, and the paths that went into it. The same samples count only once."""
    total, distinct = None, dict[bytes, str]()
    for path, part in _parts(paths):
        digest = hashlib.sha256(part.to_bytes()).digest()
        if digest in distinct:
            if os.path.samefile(path, distinct[digest]):
                raise Unusable(f"{path} is named twice: the same samples cannot count twice.")
            say(f"{path} has the same samples as {distinct[digest]}, so they count once.")
            continue
        distinct[digest] = path
        try:
            total = part if total is None else total + part
        except ValueError as problem:
            raise Unusable(f"{path}: {problem}") from None
    return total, list(distinct.values())


@click.command()
@click.argument("states", type=INPUT, nargs=-1, required=True)
@result_options
@click.option("--no-check", is_flag=True, help="Merge the parts even if they disagree.")
def merge(states: tuple[str, ...], no_check: bool, **options: Any) -> None:
    """Combine saved sums from many runs or processes, and solve them."""
    job = Job(**options)
    check_outputs(states, job.save, job.state)
    total, paths = _summed(states)
    facts = {"count": total.count}
    if total.options["half_life"] and len(paths) > 1:
        say("These sums forget old samples. Each file is taken to be later than the one before.")
    elif not no_check and len(paths) > 1 and (odd := worst_disagreement(total, _parts(paths))):
        message = (
            f"{odd} does not agree with the other parts: they may be from unlike devices, or the "
            "offset changed between them. Fit each alone, or pass --no-check."
        )
        job.hand_over(Outcome(reason="misfit", message=message, facts=facts))
    job.keep_state(total)
    try:
        outcome = Outcome(total.solve(), facts={"skipped": total.skipped})
    except calib.FitError as problem:
        outcome = Outcome(reason=problem.reason, message=str(problem), facts=facts)
    job.hand_over(outcome)
