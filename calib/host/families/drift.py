"""`calib drift`: what a device would have got, each row corrected before its reference."""

from functools import partial
from typing import Any

import numpy as np

from calib.drift.corrector import HIGHEST_DEGREE, DriftCorrector
from calib.host.families.curves import Curve
from calib.host.families.model import Findings, Given, Model, Task, Values
from calib.host.families.shapes import SHOWN
from calib.host.judging.agreement import MOST_ROWS, agreement, as_facts
from calib.host.judging.residuals import SCATTERS, Residuals, rms, robust_sd, rounding
from calib.host.kinds import Array
from calib.host.logs import Log
from calib.host.logs.source import Source
from calib.host.plots.curves import Track, draw_drift
from calib.host.report import amount
from calib.host.screening.outliers import DEVIATIONS

_TIME_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))
_FEWEST_UNITS = 3  # A log is drawn in the longest unit of which it has this many.
_CLEARLY_LESS = 0.7  # Of an RMS error.
_NEARLY_AS_GOOD = 1.2  # Likewise.
_ROWS_FOR_A_TERM = 5  # With fewer, a higher degree would fit the noise.
_HIGHER_DEGREES = 2  # That are tried: an odd curve gains nothing from a square.
_FURTHEST_LIMIT = 1e30  # Older results have limits that no 32-bit float holds.


def _times(log: Log, periods: Array) -> tuple[Array, str]:
    """For the picture's axis, with its label."""
    clock = log.timeline
    assert clock
    if clock.is_guessed or not np.isfinite(periods).any():
        return periods * clock.period, log.table.name(clock.place)
    seconds = (periods - np.nanmin(periods)) * clock.period * clock.unit
    for unit, length in _TIME_UNITS:
        if np.nanmax(seconds) >= _FEWEST_UNITS * length:
            return seconds / length, unit
    return seconds, "seconds"


def _replayed(source: Source, corrector: DriftCorrector, every: int) -> tuple[Array, Track]:
    """Each row's error as read and as a device would have corrected it; and some for a picture."""
    samples, width = source.samples, len(source.names)
    raw, corrected = errors = np.empty((2, samples.count))
    stride, at, picked = samples.count // SHOWN + 1, 0, [np.empty((0, samples.width))]
    for chunk in samples.chunks("Calibrating"):
        raw[at : at + len(chunk)] = chunk[:, width - 2] - chunk[:, width - 1]
        picked.append(chunk[-at % stride :: stride].copy())
        for *xs, measured, reference in chunk[:, :width].tolist():
            corrected[at] = corrector.correct(xs, measured) - reference
            if not at % every:
                corrector.learn(xs, measured, reference)
            at += 1
    places, shown = np.arange(0, samples.count, stride), np.vstack(picked)
    times, unit = _times(source.log, shown[:, -1]) if source.log.timeline else (places + 1, "row")
    return errors.T, Track(shown[:, :width], corrected[places], times, unit)


def _left_by(rows: Array, degree: int) -> float:
    """The scatter about one fixed polynomial."""
    inputs = rows[:, :-2] - rows[:, :-2].mean(axis=0)
    inputs /= np.maximum(np.abs(inputs).max(axis=0), np.finfo(float).tiny)
    terms = np.hstack([np.ones((len(rows), 1)), *(inputs ** (n + 1) for n in range(degree))])
    errors = rows[:, -2] - rows[:, -1]
    errors -= errors.mean()
    left = errors - terms @ np.linalg.lstsq(terms, errors, rcond=None)[0]
    return float(np.sqrt(left @ left / (len(rows) - terms.shape[1])))


def _curving(track: Track, degree: int) -> tuple[int, float] | None:
    """A higher degree and what it would leave, if the error curves.

    A level that wanders can pass for a curve, but not one that does as well as the tracker did.
    """
    is_usual = np.abs(track.errors) <= DEVIATIONS * robust_sd(track.errors)
    rows, tracked = track.rows[is_usual], track.errors[is_usual]
    for higher in range(degree + 1, min(degree + _HIGHER_DEGREES, HIGHEST_DEGREE) + 1):
        if len(rows) < _ROWS_FOR_A_TERM * (1 + higher * (rows.shape[1] - 2)):
            break
        left = _left_by(rows, higher)
        if left < min(_CLEARLY_LESS * _left_by(rows, degree), _NEARLY_AS_GOOD * rms(tracked)):
            return higher, left
    return None


class Drift(Curve):
    about = """Replay rows of x, measured, reference through DriftCorrector, as a device would.

    x may be the reading itself: name that column twice in --columns."""
    family_options = ""
    is_fit = predicts = False
    needed = MOST_ROWS
    gain, scatter = "", "residual_sd"
    input_role = "measured"
    solve, check_options, bad_rows = Model.solve, Model.check_options, Model.bad_rows

    def calibrate(self, found: Findings, task: Task) -> None:
        source, options = task.source, dict(task.options)
        every, unit = options.pop("every", 1), source.unit(-2)
        if not (isinstance(every, int) and every > 0):
            raise ValueError("`every` must be a whole number from 1 up.")
        corrector = self.new(inputs=len(source.names) - 2, **options)
        errors, track = _replayed(source, corrector, every)
        found.sample, found.draw = track.rows, partial(draw_drift, track=track, names=source.names)
        self.take_result(found, source, corrector)
        raw, first = errors[:, 0], int(len(errors) > 1)  # Nothing can correct the first row.
        last = rms(raw[1:] - raw[np.arange(len(raw) - 1) // every * every]) if first else np.nan
        tolerance = SCATTERS * found.required().residual_sd + rounding(raw)
        places = np.arange(first, len(raw))
        tracked = Residuals(places, raw[first:], errors[first:, 1], tolerance, {})
        whole = agreement([errors], len(errors), lambda _: tracked)
        assert whole
        found.facts |= as_facts({"": whole})
        found.facts["error"]["last_offset"] = last
        found.verdict = [
            f"Calibrated: on a device, the error would have been {amount(whole.after, unit, 3)} "
            f"RMS, and typically {amount(whole.median_after, unit)}.",
            f"It is {amount(whole.before, unit, 3)} RMS uncorrected, and {amount(last, unit, 3)} "
            "with the last reference's offset.",
        ]
        self._advise(found, source, track, options, whole.median_after)

    def _advise(
        self, found: Findings, source: Source, track: Track, options: Given, typical: float
    ) -> None:
        """Say why the result, kept as one fixed curve, would do worse than the tracker did."""
        fixed, unit = self.residuals(found.result, source, None, track.rows).after, source.unit(-2)
        if curving := _curving(track, options.get("degree", 1)):
            found.facts["better_degree"], left = degree, _ = curving
            text = f"The error curves: degree {degree} would leave {amount(left, unit)}."
            found.advice.insert(0, f"{text} Pass `degree={degree}`.")
        elif _CLEARLY_LESS * np.median(np.abs(fixed)) > typical > 0:
            text = f"Kept fixed, this last curve leaves {amount(rms(fixed), unit, 3)} RMS"
            found.advice.insert(0, f"The level moved. {text}: run DriftCorrector on the device.")

    def residuals(self, result: Any, source: Source, rate: float | None, rows: Array) -> Residuals:
        *inputs, measured, reference = rows.T
        before, after = measured - reference, result.correct(inputs, measured) - reference
        tolerance = SCATTERS * result.residual_sd + rounding(before)
        ranges = dict(zip(source.names, inputs))
        return Residuals(np.arange(len(rows)), before, after, tolerance, ranges)

    def arguments(self, result: Any) -> list[str]:
        return [*super().arguments(result), "measured"]

    def apply(self, result: Any, values: Values) -> Values:
        return [*values[:-1], result.correct(values[:-1], values[-1])]

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        formula = "measured less its error, a polynomial in (x - ORIGIN) * SCALE"
        return super().constants(result)[0], formula

    def near_zero(self, result: Any) -> tuple[Any, list[int]]:
        result, wholes = super().near_zero(result)
        limits = [[a - b for a, b in zip(ends, wholes)] for ends in (result.low, result.high)]
        low, high = np.clip(limits, -_FURTHEST_LIMIT, _FURTHEST_LIMIT).tolist()
        return result.replaced(low=low, high=high), wholes
