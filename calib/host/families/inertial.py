"""An accelerometer or a gyroscope alone, calibrated from its rests."""

from functools import partial
from typing import Any

import numpy as np

from calib.base import FitError
from calib.calibrator import check_result
from calib.host.families.model import Findings, Model, Task
from calib.host.families.settings import GRAVITY_UNITS, gravity_of, rate_of
from calib.host.families.shapes import SHOWN, Affine
from calib.host.families.sweep import is_sweep, sweep_result
from calib.host.judging import residuals
from calib.host.judging.residuals import Residuals
from calib.host.kinds import Array
from calib.host.logs.source import Source
from calib.host.plots.shapes import draw_poses
from calib.host.plots.thermal import draw_gyroscope, draw_sweep
from calib.host.report import OWN_UNIT, amount
from calib.host.screening.outliers import check_wrap
from calib.host.stillness import still_means, window_length
from calib.sensors.results import AccelResult

_ZERO_SDS = 4  # Of a gyroscope's scatter: with a smaller bias, it really reads zeros.
# To a gyroscope, another sensor's readings have a length that is steady to this share, and is this
# many times the noise.
_STEADY_LENGTH, _FAR_FROM_BIAS = 0.1, 10
_TEMPERATURES = 5  # At which two gyroscopes' curves are compared.


def _arguments(result: Any) -> list[str]:
    return ["x", "y", "z", "temperature"] if result.follows_temperature else ["x", "y", "z"]


class Accelerometer(Affine):
    about = """Replay an accelerometer's log through AccelCalibrator.

    A sweep of temperature in one pose gives the change with temperature alone."""
    result_name = "accelerometer"
    compared = (*Affine.compared, "temperature_slope")

    def calibrate(self, found: Findings, task: Task) -> None:
        source, start = task.source, task.options.get("start")
        check_result(start, AccelResult, "an accelerometer")
        rows = found.sample = source.samples.thinned(SHOWN)
        gravity = task.options.get("gravity")
        gravity = gravity or (start.radius if start else gravity_of(source.log, rows, found.note))
        rate, unit = task.options.get("rate"), source.unit(0) or GRAVITY_UNITS.get(gravity, "")
        may_be_sweep = not start and is_sweep(rows, gravity)
        if rate or source.log.rate or not may_be_sweep:
            calibrator = self.new(rate_of(source.log, rate, found.note), gravity, start=start)
            rests = still_means(source.samples.chunks(), calibrator.window_length, gravity)
            rests = rests[:: len(rests) // SHOWN + 1]
            found.draw = partial(draw_poses, rows=rows, rests=rests, names=source.names)
            check_wrap(rows, is_refused=False)
            try:
                return self.replay(found, source, calibrator, unit)
            except FitError:  # A log that is mostly one pose may still have had enough others.
                if not may_be_sweep:
                    raise
                del found.facts["status"]
        found.draw = partial(draw_sweep, rows=rows, names=source.names)
        found.result = sweep_result(source.samples, gravity)
        found.learner = self.new(rate or source.log.rate or 1, start=found.result)
        found.facts["skipped"] = source.log.skipped_lines
        found.message = "For offsets and gains, rest it in many poses, with this as the `start`."
        found.advice = [found.message]
        self.judge(found, source, source.log.rate, unit)

    def accuracy(self, result: Any, unit: str) -> str:
        if max(result.center_error) < np.inf:
            return super().accuracy(result, unit)
        return "only the change with temperature is known, from a sweep in one pose"

    def residuals(self, result: Any, source: Source, rate: float | None, rows: Array) -> Residuals:
        return residuals.of_accel(result, window_length(rate), 0, rows)

    def arguments(self, result: Any) -> list[str]:
        return _arguments(result)

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        names, formula = super().constants(result)
        names["temperature_slope"] = "OFFSET_PER_DEGREE"
        return names | ({"temperature_curve": "OFFSET_CURVE"} if result.is_curved else {}), formula


class Gyroscope(Model):
    about = "Replay a gyroscope's log through GyroCalibrator."
    result_name = "gyroscope"
    compared = ("bias", "matrix")

    def calibrate(self, found: Findings, task: Task) -> None:
        source = task.source
        found.sample = source.samples.thinned(SHOWN)
        found.draw = partial(draw_gyroscope, rows=found.sample, names=source.names)
        check_wrap(found.sample, is_refused=False)
        rate = rate_of(source.log, task.options.get("rate"), found.note)
        calibrator = self.new(rate)
        calibrator.vouch_for_rest()  # Whoever gives a log for its bias knows that it rested.
        for chunk in source.samples.chunks("Calibrating"):
            calibrator.extend(chunk)
        self.take_result(found, source, calibrator)
        self.judge(found, source, rate, source.unit(0))

    def accuracy(self, result: Any, unit: str) -> str:
        return f"the bias is known to within {amount(2 * max(result.bias_error), unit or OWN_UNIT)}"

    def residuals(self, result: Any, source: Source, rate: float | None, rows: Array) -> Residuals:
        return residuals.of_gyro(result, window_length(rate), rows)

    def compared_values(self, result: Any, expected: Any, rows: Array) -> dict[str, Any]:
        """The two biases, across every temperature that either follows."""
        both = result, expected
        ends = [end for one in both if one.follows_temperature for end in one.temperatures]
        if not ends:
            return {}
        grid = np.linspace(min(ends), max(ends), _TEMPERATURES).tolist()
        return {"bias over temperature": [list(map(one.bias_at, grid)) for one in both]}

    def arguments(self, result: Any) -> list[str]:
        return _arguments(result)

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        names = {"bias": "BIAS", "coefficients": "BIAS"}
        formula = "corrected = raw - bias, times any MATRIX, which is row by row"
        return names | ({"matrix": "MATRIX"} if result.has_gains else {}), formula

    def may_read_zero(self, result: Any) -> bool:
        return bool(result and max(map(abs, result.bias)) < _ZERO_SDS * result.residual_sd)

    def is_foreign(self, result: Any, rows: Array) -> bool:
        low, raw, high = np.quantile(residuals.norms(rows.T), (0.25, 0.5, 0.75))
        is_far = np.median(residuals.lengths(result, rows)) > _FAR_FROM_BIAS * result.residual_sd
        return bool(is_far and high - low < _STEADY_LENGTH * raw)
