"""Merging saved sums, if they describe one and the same sensor: what `calib merge` does."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

import calib
from calib.accumulator import Accumulator
from calib.host.calibrate.outcome import Outcome
from calib.host.families.model import Fit
from calib.host.kinds import FilePath, Notify
from calib.host.models import model_of

# The parts disagree if together they scatter this many times more than apart, in variance, and
# chance would do that less often than this.
_SCATTER_GROWTH, _CHANCE = 1.5, 1e-4


def _loose(model: Fit, fit: Accumulator) -> Any:
    with suppress(calib.FitError):
        if (result := model.loose_result(fit)).residual_sd < np.inf:
            return result
    return None


def _scatters_more(model: Fit, whole: Any, squares: float, count: int) -> bool:
    """Than the parts do apart, where `count` samples leave these `squares`."""
    apart, together = squares / count, whole.residual_sd**2
    if together <= _SCATTER_GROWTH * apart + model.harmless_scatter(whole) ** 2:
        return False
    from scipy.special import fdtrc  # Slow to import, and seldom needed.

    # Each part has lost about half of its samples' freedom, at worst, to its own parameters.
    return not apart or bool(fdtrc(whole.count, count / 2, together / apart) < _CHANCE)


def _check_agreement(model: Fit, total: Accumulator, paths: list[str]) -> None:
    """Raise `FitError`, naming the part that is furthest from the total, if they disagree."""
    whole, squares, count, gaps = _loose(model, total), 0.0, 0, []
    for path, part in _parts(paths) if whole else ():
        if own := _loose(model, part):
            squares, count = squares + own.residual_sd**2 * own.count, count + own.count
            gaps.append((*model.disagreement(part, own, whole), path))
    if gaps and (max(gaps)[0] or _scatters_more(model, whole, squares, count)):
        raise calib.FitError(
            "misfit",
            f"{max(gaps)[2]} does not agree with the other parts: they may be from unlike devices, "
            "or the offset changed between them. Fit each alone, or pass `no_check`.",
        )


def _parts(paths: Iterable[str]) -> Iterator[tuple[str, Accumulator]]:
    for path in paths:
        try:
            part = calib.load(path)
        except ValueError as problem:
            raise ValueError(f"{path}: {problem}") from None
        if not isinstance(part, Accumulator):
            raise ValueError(f"{path}: This is not a fit's sums, which are saved as its `state`.")
        yield path, part


def _summed(paths: Sequence[str], notify: Notify) -> tuple[Accumulator, list[str]]:
    """The total, and the paths that went into it. The same samples count only once."""
    total, distinct = None, dict[bytes, str]()
    for path, part in _parts(paths):
        digest = hashlib.sha256(part.to_bytes()).digest()
        if digest in distinct:
            if os.path.samefile(path, distinct[digest]):
                raise ValueError(f"{path} is named twice: the same samples cannot count twice.")
            notify(f"{path} has the same samples as {distinct[digest]}, so they count once.")
            continue
        distinct[digest] = path
        try:
            total = part if total is None else total + part
        except ValueError as problem:
            raise ValueError(f"{path}: {problem}") from None
    if total is None:
        raise ValueError("There is nothing to merge.")
    return total, list(distinct.values())


def merge(
    states: Iterable[FilePath], no_check: bool = False, notify: Notify | None = None
) -> Outcome:
    """Add up the sums in these files, and solve them. Parts that disagree give no result."""
    outcome = Outcome(notify=notify, inputs=[os.fspath(path) for path in states])
    total, paths = _summed(outcome.inputs, outcome.note)
    model = model_of(total)
    assert isinstance(model, Fit)
    try:
        if total.options["half_life"] and paths[1:]:
            outcome.note("These sums forget old samples, so the files are taken in order of time.")
        elif paths[1:] and not no_check:
            _check_agreement(model, total, paths)
        outcome.learner = total
        outcome.result, outcome.facts["skipped"] = total.solve(), total.skipped
        outcome.verdict = [f"Merged {total.count} samples: {model.accuracy(outcome.result, '')}."]
    except calib.FitError as problem:
        outcome.refuse(problem.reason, str(problem))
        outcome.facts["count"] = total.count
    return outcome
