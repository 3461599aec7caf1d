"""Fitting a shape to a log: bad rows are passed over, and a changed offset is refused."""

from __future__ import annotations

from typing import Any

import numpy as np

import calib
from calib.host.calibrate import fitting, outliers
from calib.host.calibrate.offset_change import find_change
from calib.host.calibrate.outcome import Outcome, drawing
from calib.host.calibrate.screening import Screen
from calib.host.kinds import Notify
from calib.host.logs.samples import Samples, spooled
from calib.host.logs.source import Source
from calib.host.provenance import provenance_of


def _check_one_offset(screen: Screen) -> None:
    if change := find_change(screen.sample, screen.is_used):
        row = screen.places[change.at] + 1
        raise calib.FitError(
            "misfit",
            f"The offset changed near data row {row}, by about {change.shift:.0%} of the radius. "
            "Fit the rows after that alone, or follow the change with calib mag or --half-life.",
        )


def _spread(result: calib.ShapeResult, used: Samples) -> float:
    """The standard deviation of the corrected lengths over their mean."""
    total = square = 0.0
    for chunk in used.chunks():
        misses = outliers.lengths(result, chunk) / result.radius - 1
        total, square = total + misses.sum(), square + float(misses @ misses)
    mean = total / used.count
    return float(np.sqrt(max(square / used.count - mean * mean, 0)) / (1 + mean))


def fit(
    model: str, role: str, outcome: Outcome, source: Source, notify: Notify, **options: Any
) -> None:
    # Sums that are refused alone may do once they are merged, so they are kept either way.
    sums = outcome.learner = fitting.new_fit(model, source.samples.width, options)
    screen, facts = Screen(source.samples, "keep_outliers" not in options), outcome.facts
    with spooled(screen.chunks(), source.samples.width) as used:
        for note in screen.notes():
            notify(note)
        fitting.feed(sums, used.chunks(), notify)
        shown, dropped = screen.sample[screen.is_used], screen.sample[~screen.is_used]
        outcome.sample, outcome.draw = shown, drawing(role, outcome, shown, dropped)
        facts["skipped"] = source.log.skipped_lines + sums.skipped + screen.passed_over["zeros"]
        facts |= {name: screen.passed_over[name] for name in ("outliers", "clipped", "resting")}
        if not options.keys() & {"no_check", "half_life"}:
            _check_one_offset(screen)
        result = outcome.result = fitting.solved(sums, options)
        outcome.provenance = provenance_of(source, role, used)
        if isinstance(result, calib.ShapeResult):
            facts["spread"] = _spread(result, used)
            text = f"{facts['spread']:.2%} of the corrected length, over the rows used"
            outcome.rows.append(("spread", text))
