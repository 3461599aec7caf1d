"""Lines and curves, which give a value from a reading or from several inputs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from calib.accumulator import LARGE_INTEGER, Accumulator
from calib.base import LARGEST, FitError
from calib.host.families.model import Findings, Fit, Given, Task, Values, Verdicts
from calib.host.judging import prediction
from calib.host.judging.agreement import Point
from calib.host.judging.prediction import Trial
from calib.host.judging.residuals import (
    SCATTERS,
    Residuals,
    curve_residuals,
    predictions,
    robust_sd,
    rounding,
)
from calib.host.kinds import Array
from calib.host.logs.names import celsius_from, may_be_celsius
from calib.host.logs.source import Source
from calib.host.plots.curves import draw_curve
from calib.host.provenance import provenance_of
from calib.host.report import amount, listed, rough

_MOST_SUSPECTS = 100
_FEWEST_FOR_ROBUST = 20  # Rows, for a robust scatter to be believed.
_ADVISED_DEGREES = range(2, 6)
_FALSE_ALARMS = 20  # Chance takes a point past its tolerance in under one table in so many.
_MERGED_ROUNDING = 1e-6  # Of a curve's standard deviation in y.
# A thermistor's equation is not at work if it errs by this share of the range, and this many times
# as much as another model.
_UNLAWFUL_ERROR, _UNLAWFUL_RATIO = 0.02, 3
_ROUGH = 0.1  # Of the range.
_OVERRIDE = " To have it anyway, pass `no_check`."


def whole_origin(origin: float) -> int:
    """A large origin, such as a timestamp's, which exported code takes off before all else."""
    return int(origin) if abs(origin) >= LARGE_INTEGER else 0


@dataclass(frozen=True)
class Curve(Fit):
    """A model whose results `predict`, from the powers of x or of what is made of x.

    `formula` describes it in exported code. With `is_logarithmic`, its readings span decades. With
    `is_relative`, its scatter is a share of the value.
    """

    formula: str = "the fitted value, as a polynomial in (x - ORIGIN) * SCALE"
    is_logarithmic: bool = False
    is_relative: bool = False

    family_options = "method half_life"
    predicts = True
    needed = 1.0  # Known points are few and dear, so every one counts.
    gain, scatter = "gain", "accuracy"
    input_role = "inputs"

    def check_options(self, options: Given) -> None:
        if self.takes("degree") and "degree" not in options:
            raise ValueError(f"A {self.name} needs a degree, such as `degree=2`.")

    def role_for(self, options: Given) -> str:
        return "channel" if options.get("reading") is not None else self.role

    def new_fit(self, width: int, options: Given) -> Accumulator:
        if self.role != "regression":
            return super().new_fit(width, options)
        fit: Accumulator = self.new(width - 1, options.get("half_life"))
        return fit

    def fitted(self, found: Findings, task: Task) -> Any:
        """The curve through the whole log."""
        found.learner = self.new_fit(task.source.samples.width, task.options)
        self.feed(found, task.source, task.source.samples.chunks())
        return self.solve(found.learner, task.options)

    def refitted(self, rows: Array, options: Given) -> Any:
        """Likewise through a few rows; or None if some of them are outside the model."""
        fit = self.new_fit(rows.shape[1], options)
        fit.extend(rows)
        return None if fit.skipped else self.solve(fit, options)

    def parameters(self, curve: Any, options: Given) -> int:
        return int(np.count_nonzero(curve.errors) or np.count_nonzero(curve.coefficients))

    def trial(self, curve: Any, rows: Array, options: Given) -> Trial:
        """The leverages are in proportion to the variances of the predictions."""
        rows = rows[np.abs(rows).max(axis=1) < LARGEST]
        is_taken = np.isfinite(residuals := curve_residuals(curve, rows))
        rows, residuals = rows[is_taken], residuals[is_taken]
        parameters = self.parameters(curve, options)
        scale = np.abs(residuals + rows[:, -1]) if self.is_relative else 1.0
        variances = np.ones(len(rows))
        if 0 < curve.residual_sd < np.inf:
            inputs = rows[:, 0] if rows.shape[1] == 2 else rows[:, :-1]
            variances = (curve.predict_error(inputs) / curve.residual_sd / scale) ** 2
        leverages = parameters * variances / variances.sum()
        errors, is_checked = prediction.left_out(residuals, leverages, rows)
        influence = (residuals / scale) ** 2 / np.maximum(1 - leverages, np.finfo(float).eps)
        name = self.name + (f", degree={options['degree']}" if "degree" in options else "")
        freedom = len(rows) - parameters
        return Trial(name, curve, rows, errors, influence, parameters, freedom, is_checked)

    def tried(self, options: Given, rows: Array) -> Trial | None:
        with suppress(FitError):
            if curve := self.refitted(rows, options):
                return self.trial(curve, rows, options)
        return None

    def variants(self, source: Source, rows: Array) -> list[Given]:
        """The options with which it is worth advising for this table; none if it is not."""
        degrees = _ADVISED_DEGREES[: max(len(np.unique(rows[:, 0])) - 4, 0)]  # With two to spare.
        return [{"degree": one} for one in degrees] if self.takes("degree") else [{}]

    def _rivals(self, task: Task, own: Trial) -> Iterator[Trial]:
        for model in task.models:
            if isinstance(model, Curve) and model.takes("reading"):
                variants = model.variants(task.source, own.rows)
                trials = (model.tried(options, own.rows) for options in variants)
                yield from (one for one in trials if one and one.name != own.name)

    def fault(self, own: Trial, better: Trial | None, source: Source) -> str:
        """Why a curve of one reading is not to be offered; empty if it is."""
        reading, value = source.names
        if not own.predicts():
            if better:
                return f"A {self.name} does not predict these points."
            return f"The reading does not follow the value: {reading} says little of {value}."
        if (turn := own.turn()) is not None:
            return f"The curve turns back where {reading} is near {turn:.4g}; its points do not."
        return ""

    def calibrate(self, found: Findings, task: Task) -> None:
        source, options = task.source, task.options
        unit, found.sample = self.unit_of(source), source.samples.thinned()
        found.draw = partial(draw_curve, rows=found.sample, names=source.names, kind=self)
        curve = found.result = self.fitted(found, task)
        curve.input_names = tuple(source.names[:-1])
        own = self.trial(curve, found.sample, options)
        clean, better = prediction.without_suspects(own, partial(self.tried, options)), None
        is_gated = self.takes("reading") and not options.keys() & {"no_check", "half_life"}
        if self.takes("reading") and not (task.is_brief and self.is_plainly_sound(own, clean)):
            better = prediction.better_than(own, self._rivals(task, own))
            if better and better.rms < 2 * clean.rms:  # The model was at fault, and not a row.
                clean = own
            elif clean is not own:
                better = prediction.better_than(clean, self._rivals(task, clean))
        self._describe(found, source, own, clean, unit)
        found.facts["better_model"] = better and better.name.replace(", degree=", " --degree ")
        if better:
            accuracy = amount(better.accuracy, unit)
            found.advice.append(f"`{better.name}` would do better, to within {accuracy}.")
        if is_gated and (fault := self.fault(own, better, source)):
            if clean is not own and clean.predicts():
                fault = f"With every row, a {self.name} does not predict these points."
            raise FitError("misfit", " ".join([fault, *found.advice]) + _OVERRIDE)
        if not found.advice and own.accuracy > _ROUGH * np.ptp(own.rows[:, -1]):
            found.advice.append("That is rough: add points, or average more readings at each.")
        found.provenance = provenance_of(source, accuracy=found.facts["accuracy"])

    def is_plainly_sound(self, own: Trial, clean: Trial) -> bool:
        """Whether no other model could change the verdict."""
        return clean is own and own.predicts()

    def unit_of(self, source: Source) -> str:
        """That of the values."""
        return source.unit(-1)

    def _suspect_limit(self, own: Trial, clean: Trial) -> float:
        """The residual from the clean curve, in the terms of its scatter, that is suspect."""
        sizes, limit = np.sort(self._sizes(clean.curve, own.rows)), np.inf
        if len(clean.rows) >= _FEWEST_FOR_ROBUST:
            # Readings with few distinct values have no median deviation to speak of.
            scatter = max(robust_sd(np.append(sizes, -sizes)), sizes[len(sizes) * 4 // 5] / 1.28)
            limit = (4 + np.log10(clean.curve.count) / 2) * scatter + rounding(own.rows[:, -1])
        return float(min(limit, *sizes[len(clean.rows) :], np.inf))

    def _sizes(self, curve: Any, rows: Array) -> Array:
        residuals = curve_residuals(curve, rows)
        scale = residuals + rows[:, -1] if self.is_relative else 1
        return np.asarray(np.abs(np.nan_to_num(residuals / scale)))

    def _search(self, source: Source, own: Trial, clean: Trial) -> tuple[Point, list[int]]:
        """The worst of all the log's rows, and the numbers of the suspect ones."""
        limit, start, worst, suspects = self._suspect_limit(own, clean), 1, [], list[int]()
        for rows in source.samples.chunks():
            residuals = np.nan_to_num(curve_residuals(own.curve, rows))
            at = int(np.abs(residuals).argmax())
            worst.append(Point(start + at, float(rows[at, -1]), float(residuals[at])))
            if limit < np.inf:
                is_far = self._sizes(clean.curve, rows) >= limit
                suspects += (start + np.flatnonzero(is_far)).tolist()
            start += len(rows)
        return max(worst, key=lambda point: abs(point.error)), suspects

    def _describe(
        self, found: Findings, source: Source, own: Trial, clean: Trial, unit: str
    ) -> None:
        *inputs, value = source.names
        samples, facts, rows = source.samples, found.facts, own.rows
        span = float(samples.high[-1] - samples.low[-1])

        def sized(error: float) -> str:
            share = f", {rough(100 * error / span)}% of the range" if span else ""
            return amount(error, unit) + share

        gives = f"Calibrated: it gives {value} from {', '.join(inputs)}"
        worst, suspects = self._search(source, own, clean)
        facts["suspect_rows"], facts["accuracy"] = suspects[:_MOST_SUSPECTS], None
        if own.is_checked:
            facts["accuracy"] = found.figures["accuracy"] = own.accuracy
            found.verdict = [f"{gives} to within {sized(own.accuracy)}."]
        else:
            found.verdict = [f"{gives}, but its accuracy is unknown."]
            found.advice.append("Add a point at another value: with none to spare, any curve fits.")
        if self.is_relative:
            found.details.append(("by the value", self.accuracy(own.curve, unit)))
        if suspects:
            found.advice.append(f"Check data row {listed(suspects)}: far off, yet in the fit.")
        if own.is_checked and abs(worst.error) > rounding(rows[:, -1]):
            found.details.append(("worst error", f"{sized(abs(worst.error))}, at {worst.place()}"))
        if own.curve.residual_sd < np.inf:
            facts["worst"] = asdict(worst) | {"share": abs(worst.error) / span if span else None}
            found.figures["worst_error"] = abs(worst.error)
        if len(inputs) > 1:
            return
        low, high = samples.low[0], samples.high[0]
        found.details.insert(0, ("range", f"{inputs[0]} from {low:.6g} to {high:.6g}"))
        ends = rows[[rows[:, 0].argmin(), rows[:, 0].argmax()], :1]
        if np.ptp(ends):
            found.figures["gain"] = float(np.diff(predictions(own.curve, ends))[0] / np.ptp(ends))
        known = rows[:, 1 if source.log.role == "channel" else 0]
        facts["hysteresis"] = prediction.hysteresis(known, curve_residuals(own.curve, rows))
        if facts["hysteresis"] is not None:
            found.figures["hysteresis"] = facts["hysteresis"]
            found.details.append(("hysteresis", sized(facts["hysteresis"])))

    def accuracy(self, result: Any, unit: str) -> str:
        if result.residual_sd == np.inf:
            return "its accuracy is unknown"
        error = 2 * result.residual_sd
        size = f"{error:.2%}" if self.is_relative else amount(error, unit)
        return f"it is accurate to about {size}"

    def bad_rows(self, found: Findings, source: Source) -> dict[str, int]:
        return {"spikes": len(found.facts.get("suspect_rows", ()))}

    def residuals(self, result: Any, source: Source, rate: float | None, rows: Array) -> Residuals:
        values, after = rows[:, -1], curve_residuals(result, rows)
        # Every point counts, and among many some are far out by chance.
        scatters = max(np.sqrt(2 * np.log(_FALSE_ALARMS * source.samples.count)), SCATTERS)
        tolerance = scatters * result.residual_sd * (np.abs(values) if self.is_relative else 1)
        before, ranges = values - values.mean(), {"the value": values}
        return Residuals(np.arange(len(rows)), before, after, tolerance + rounding(values), ranges)

    def check(self, result: Any, source: Source, tolerance: float | None) -> Verdicts:
        self.unit_of(source)  # It refuses values in a unit that the model cannot take.
        return self.agreements(result, source, None, tolerance), None

    def compared_values(self, result: Any, expected: Any, rows: Array) -> dict[str, Any]:
        inputs = rows[:, : len(getattr(result, "origin", "x"))]
        return {"prediction": (predictions(result, inputs), predictions(expected, inputs))}

    def disagreement(self, part: Accumulator, own: Any, whole: Any) -> tuple[bool, float]:
        return False, float(np.linalg.norm(np.subtract(own.coefficients, whole.coefficients)))

    def harmless_scatter(self, whole: Any) -> float:
        return float(_MERGED_ROUNDING * whole.residual_sd / max(1 - whole.r_squared, 1e-300) ** 0.5)

    def arguments(self, result: Any) -> list[str]:
        if (count := len(getattr(result, "origin", "x"))) > 1:
            return [f"x{index + 1}" for index in range(count)]
        return ["reading" if self.role == "channel" else "x"]

    def apply(self, result: Any, values: Values) -> Values:
        return [result.predict(values[0] if len(values) == 1 else values)]

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        return {"origin": "ORIGIN", "scales": "SCALE", "centered": "TERMS"}, self.formula

    def near_zero(self, result: Any) -> tuple[Any, list[int]]:
        wholes = list(map(whole_origin, result.origin))
        return result.replaced(origin=[a - b for a, b in zip(result.origin, wholes)]), wholes


class Line(Curve):
    def parameters(self, curve: Any, options: Given) -> int:
        return 1 if "through_origin" in options else 2

    def calibrate(self, found: Findings, task: Task) -> None:
        super().calibrate(found, task)
        line = found.required()
        is_straight = not (found.facts["better_model"] or found.facts["suspect_rows"])
        if is_straight and line.r_squared and "noise_ratio" not in task.options:
            steepest = line.slope / line.r_squared  # If all the noise were in x.
            if abs(steepest - line.slope) > line.slope_error:
                found.advice.append(
                    f"If {found.names[0]} is noisy too, the true slope may be as much as "
                    f"{rough(steepest, 3)}: pass `noise_ratio`."
                )

    def disagreement(self, part: Accumulator, own: Any, whole: Any) -> tuple[bool, float]:
        return False, float(np.hypot(own.intercept - whole.intercept, own.slope - whole.slope))

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        formula = "the fitted value, on a line through the point (PIVOT[0] + PIVOT[1], PIVOT[2])"
        return {"pivot": "PIVOT", "slope": "SLOPE"}, formula

    def near_zero(self, result: Any) -> tuple[Any, list[int]]:
        x0, dx, y, _ = result.pivot
        return result.replaced(pivot=(x0 - whole_origin(x0), dx, y, 0.0)), [whole_origin(x0)]


class Thermistor(Curve):
    """Its equation is a law of ohms and °C. Other numbers may fit it roughly, and then mislead."""

    def unit_of(self, source: Source) -> str:
        if celsius_from(source.names[-1], source.unit(-1)):
            raise ValueError(f"A thermistor's values must be in °C, and {source.names[-1]} is not.")
        return source.unit(-1) or "°C"

    def variants(self, source: Source, rows: Array) -> list[Given]:
        falls = np.cov(rows.T)[0, 1] < 0  # Its resistance falls as it warms.
        return [{}] if falls and may_be_celsius(source.names[-1], source.unit(-1)) else []

    def is_plainly_sound(self, own: Trial, clean: Trial) -> bool:
        return clean is own and own.rms < _UNLAWFUL_ERROR * np.ptp(own.rows[:, -1])

    def fault(self, own: Trial, better: Trial | None, source: Source) -> str:
        is_poor = own.rms > _UNLAWFUL_ERROR * np.ptp(own.rows[:, -1])
        if is_poor and better and own.rms > _UNLAWFUL_RATIO * better.rms:
            return f"The readings in {source.names[0]} are not a thermistor's ohms."
        return super().fault(own, better, source)
