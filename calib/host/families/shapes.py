"""Sensors whose corrected readings keep one length: the shapes, and the compass that learns one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import numpy as np

from calib.accumulator import Accumulator
from calib.base import LARGEST_SETTING, FitError
from calib.host.families.model import Findings, Fit, Given, Model, Task
from calib.host.judging import residuals
from calib.host.judging.residuals import Residuals, lengths
from calib.host.kinds import Array
from calib.host.logs.samples import Samples, spooled
from calib.host.logs.source import Source
from calib.host.plots.shapes import draw_plane, draw_space
from calib.host.provenance import provenance_of
from calib.host.report import OWN_UNIT, amount
from calib.host.screening.offset_change import check_one_offset
from calib.host.screening.outliers import check_wrap
from calib.host.screening.rows import Screen
from calib.shapes.cloud import as_tuples, scaled

SHOWN = 8000  # Rows of a replay.
RANGE_OF_RADII = "A range of radii gives a posterior, which takes no `save` or `method`."
# Another sensor's readings are this many times too long or short once corrected, or before it.
_WRONG_SIZE, _TINY = 1.5, 10
# A merged part's centre disagrees beyond this many radii and standard errors.
_HARMLESS_GAP, _CLEAR_GAP = 0.03, 4
_WELL_COVERED = 0.02  # Radii. A part with a looser centre is judged only by its scatter.
_HARMLESS_SCATTER = 0.025  # Radii.


def radii(options: Given) -> list[float]:
    return list(np.atleast_1d(options.get("radius", [])).tolist())


class Affine(Model):
    """A family whose results take off a centre, and multiply by a matrix."""

    compared: ClassVar[tuple[str, ...]] = ("center", "radius", "matrix")

    def accuracy(self, result: Any, unit: str) -> str:
        error = amount(2 * max(result.center_error), unit or OWN_UNIT)
        return f"the offset is known to within {error}"

    def residuals(self, result: Any, source: Source, rate: float | None, rows: Array) -> Residuals:
        return residuals.of_shape(result, rows)

    def arguments(self, result: Any) -> list[str]:
        return list("xyz"[: len(result.center)])

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        formula = "corrected = MATRIX * (raw - OFFSET); MATRIX is row by row"
        return {"center": "OFFSET", "matrix": "MATRIX"}, formula

    def sized(self, result: Any, sizes: Sequence[float]) -> Any:
        if len(sizes) != 1 or not 0 < sizes[0] < LARGEST_SETTING:
            raise ValueError("The size must be one positive number.")
        factor = sizes[0] / result.radius
        changes = {
            name: as_tuples([scaled(factor, row) for row in getattr(result, name)])
            for name in ("matrix", "matrix_error")
            if hasattr(result, name)
        }
        return result.replaced(radius=sizes[0], residual_sd=factor * result.residual_sd, **changes)

    def is_foreign(self, result: Any, rows: Array) -> bool:
        raw, size = np.median(residuals.norms(rows.T)), np.median(lengths(result, rows))
        is_near = 1 / _WRONG_SIZE < size / result.radius < _WRONG_SIZE
        return bool(not is_near or _TINY * raw < result.radius)

    def replay(self, found: Findings, source: Source, calibrator: Any, unit: str) -> None:
        for chunk in source.samples.chunks("Calibrating"):
            calibrator.extend(chunk)
        try:
            self.take_result(found, source, calibrator)
        except FitError:
            check_wrap(found.sample, is_refused=True)
            raise
        self.judge(found, source, calibrator.options.get("rate"), unit)


def _spread(result: Any, used: Samples) -> float:
    """The standard deviation of the corrected lengths over their mean."""
    total = square = 0.0
    for chunk in used.chunks():
        errors = lengths(result, chunk) / result.radius - 1
        total, square = total + errors.sum(), square + float(errors @ errors)
    mean = total / used.count
    return float(np.sqrt(max(square / used.count - mean * mean, 0)) / (1 + mean))


class Shape(Affine, Fit):
    """Bad rows are passed over, and a log whose offset changed is refused."""

    family_options = "no_check keep_outliers counts unsigned method half_life"

    def check_options(self, options: Given) -> None:
        if "noise" in options and len(radii(options)) != 2:
            raise ValueError("`noise` goes with a range of radii, from a low to a high.")
        if "method" in options and len(radii(options)) == 2:
            raise ValueError(RANGE_OF_RADII)

    def solve(self, learner: Any, options: Given) -> Any:
        if len(known := radii(options)) == 2:
            return learner.posterior(tuple(known), options.get("noise"))
        given = {"radius": known[0]} if known else {}
        method = options.get("method", "adjusted")
        return learner.solve(method, check="no_check" not in options, **given)

    def calibrate(self, found: Findings, task: Task) -> None:
        source, options = task.source, task.options
        # Sums that are refused alone may do once they are merged, so they are kept either way.
        found.learner = self.new_fit(source.samples.width, options)
        screen = Screen(source.samples, "keep_outliers" not in options)
        with spooled(screen.chunks(), source.samples.width) as used:
            for note in screen.notes():
                found.note(note)
            self.feed(found, source, used.chunks())
            found.sample, dropped = screen.sample[screen.is_used], screen.sample[~screen.is_used]
            draw = draw_plane if self.role == "plane" else draw_space
            found.draw = partial(draw, rows=found.sample, dropped=dropped, names=source.names)
            found.facts |= screen.passed_over
            found.facts["skipped"] += screen.passed_over["zeros"]
            if not options.keys() & {"no_check", "half_life"}:
                check_one_offset(screen)
            found.result = self.solve(found.learner, options)
            found.provenance = provenance_of(source, used)
            if len(radii(options)) == 2:
                found.verdict = ["This is what the arc can say of its centre. It corrects nothing."]
                found.advice = ["For a calibration, turn further, or give one `radius`."]
                return
            found.facts["spread"] = found.figures["spread"] = spread = _spread(found.result, used)
        found.verdict = [
            f"Calibrated: {self.accuracy(found.result, source.unit(0))}.",
            f"Corrected readings vary in length by {spread:.2%}.",
        ]

    def bad_rows(self, found: Findings, source: Source) -> dict[str, int]:
        """Those that the fit passed over, since it knows the surface, and sees what is off it."""
        facts = found.facts
        counts = {"zeros": facts["zeros"], "clipped": facts["clipped"], "spikes": facts["outliers"]}
        return counts if found.result else super().bad_rows(found, source)

    def loose_result(self, fit: Accumulator) -> Any:
        return fit.solve(check=False)

    def disagreement(self, part: Accumulator, own: Any, whole: Any) -> tuple[bool, float]:
        with suppress(FitError):
            own = part.solve()
            if max(own.center_error) <= _WELL_COVERED * own.radius:
                errors = _CLEAR_GAP * np.array(own.center_error)
                gaps = np.abs(np.subtract(own.center, whole.center))
                gap = float(np.max(gaps / np.maximum(_HARMLESS_GAP * own.radius, errors)))
                return gap > 1, gap
        return False, 0.0

    def harmless_scatter(self, whole: Any) -> float:
        return float(_HARMLESS_SCATTER * whole.radius)


class Compass(Affine):
    about = "Replay a magnetometer's log through MagCalibrator."
    result_name = "magnetometer"
    gives = ("plane", "space")

    def role_for(self, options: Given) -> str:
        return "compass" if options.get("planar") else self.role

    def calibrate(self, found: Findings, task: Task) -> None:
        source, draw = task.source, draw_plane if "planar" in task.options else draw_space
        rows = found.sample = source.samples.thinned(SHOWN)
        found.draw = partial(draw, rows=rows, dropped=rows[:0], names=source.names)
        check_wrap(rows, is_refused=False)
        self.replay(found, source, self.new(**task.options), source.unit(0))
