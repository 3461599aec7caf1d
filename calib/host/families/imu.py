"""A whole IMU, whose result is made of its three sensors'."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from calib.base import FitError, Result
from calib.host.families import settings as implied
from calib.host.families.imu_run import MAG, ImuRun, Settings, best_run, has_tilted, replay
from calib.host.families.model import Findings, Given, Model, Task, Values, Verdicts
from calib.host.families.shapes import SHOWN
from calib.host.judging import changes, residuals
from calib.host.judging.agreement import MOST_ROWS, Agreement, agreement, as_facts
from calib.host.logs.columns import SENSORS, TITLES, lacks_gravity, vectors_of
from calib.host.logs.source import Source
from calib.host.plots.imu import draw_imu
from calib.host.report import listed
from calib.host.screening.defects import bad_rows
from calib.host.screening.outliers import check_wrap
from calib.host.stillness import window_length
from calib.numerics.vectors import split_row
from calib.sensors.results import IDENTITY, SAME_AXES, arranged, parse_axes
from calib.shapes import SphereResult

_WEAKEST_FIELD, _STRONGEST_FIELD = 22, 67  # The Earth's, in µT.
_GYRO_UNITS = {1: "deg/s", 57.296: "rad/s", 0.001: "mdeg/s"}  # By their degrees a second.
_MOST_TURNS = 0.5  # The share of turns that must fit. In the others the room's field may change.
_NO_GRAVITY = (
    "The accelerometer's readings seem to have gravity taken out. Log the total acceleration, "
    "which a phone may call raw, uncalibrated or with g."
)


def _note_unused(found: Findings, source: Source) -> None:
    table, used = source.log.table, source.log.columns
    unused = [one for one in vectors_of(table, size=2) if one.places[0] not in used]
    # With no magnetometer found, any vector may be one under a name that is not known.
    if names := [table.name(one.places[0]) for one in unused if one.sensor or len(used) < MAG.stop]:
        found.note(f"Not used: {listed(names)}, and their other axes. `columns` picks others.")


def _run(found: Findings, source: Source, options: Given) -> tuple[ImuRun, Any]:
    """The replay with the settings that the log bears out, and its result."""
    log, rows, tilted = source.log, found.sample, has_tilted(found.sample)
    gravity = options.get("gravity") or implied.gravity_of(log, rows, found.note)
    rates = [implied.rate_of(log, options.get("rate"), found.note)]
    if "rate" not in options and log.clock and log.clock.is_guessed and log.clock.unit == 1e-3:
        rates.append(10 * rates[0])  # Some clocks tick in tenths of a millisecond.
    known = options.get("gyro_unit") or implied.stated_gyro_unit(log)
    units = [known] if known else implied.likely_gyro_units(rows[:, 3:6])
    others = gravity, options.get("field"), options.get("mag_axes", SAME_AXES)
    guesses = [Settings(rate, unit, *others) for rate in rates for unit in units]
    run = best_run(source, guesses, tilted)
    used, result = run.settings, run.imu.result
    if used.rate != rates[0]:
        found.note(f"The turns show that the rate is {used.rate:.4g} Hz; `rate` sets it.")
    if result and not known and not (run.imu.is_mistaken() or run.shows_unit(tilted)):
        found.note("The log does not show the gyroscope's unit: to save one, pass `gyro_unit`.")
        return run, result.replaced(gyro_unit=None)
    if not known:
        unit = used.gyro_unit if isinstance(used.gyro_unit, str) else f"{used.gyro_unit:g} deg/s"
        found.note(f"Taking the gyroscope to read {unit}; `gyro_unit` sets it.")
    return run, result


@dataclass(frozen=True)
class Imu(Model):
    """`sensors` are the models of its accelerometer, its gyroscope and its magnetometer."""

    sensors: Sequence[Model] = ()

    about = """Calibrate the accelerometer, the gyroscope and any magnetometer of a log.

    Several files, or a folder, with a sensor in each, are joined by their times."""
    compared = SENSORS
    gain, scatter = "mag_radius", ""

    def solve(self, learner: Any, options: Given) -> Any:
        result = super().solve(learner, options)
        if learner.is_mistaken():
            raise FitError("misfit", learner.status.message)
        return result

    def calibrate(self, found: Findings, task: Task) -> None:
        source, log = task.source, task.source.log
        found.sample = source.samples.thinned(SHOWN)[:, : len(source.names)]
        _note_unused(found, source)
        check_wrap(found.sample, is_refused=False)
        run, result = _run(found, source, task.options)
        units, statuses = self.units(result, source), run.statuses()
        status = run.mag_status or run.imu.status
        shown = {name: units[name] for name in statuses}
        found.draw = partial(draw_imu, history=run.history, rows=found.sample, units=shown)
        found.learner, found.message = run.imu, status.message
        found.facts["skipped"] = log.skipped_lines + run.imu.skipped
        found.facts["status"] = vars(status) | {name: vars(one) for name, one in statuses.items()}
        found.facts["status"] |= {"state": "partial"} if run.mag_status else {}
        if run.imu.is_mistaken():
            raise FitError("misfit", status.message)
        if result is None and lacks_gravity(log.table, log.columns[:3]):
            raise FitError("misfit", _NO_GRAVITY)
        if result is None:
            raise FitError("partial", status.message)
        found.result, found.figures["ready"] = result, int(status.ready and not status.mistake)
        sensors = self.agreements(result, source, run.settings.rate)
        found.facts |= as_facts(sensors)
        is_whole = found.figures["ready"] and statuses["gyro"].progress == 1
        found.verdict = ["Calibrated." if is_whole else "Calibrated only in part."]
        for name, model in zip(statuses, self.sensors):
            part, unit = getattr(result, name), units[name]
            clauses = [model.accuracy(part, unit) if part else "not calibrated"]
            clauses += [sensors[name].described(unit)] if name in sensors else []
            found.verdict.append(f"  {TITLES[name]:<15}{'; '.join(clauses)}")
            found.heed(statuses[name])

    def units(self, result: Any, source: Source) -> dict[str, str]:
        """Each sensor's as the log names it; or else as the result shows it, if it does."""
        shown = dict.fromkeys(SENSORS, "")
        if result:
            shown["accel"] = implied.GRAVITY_UNITS.get(result.accel and result.accel.radius, "")
            shown["gyro"] = _GYRO_UNITS.get(round(result.gyro_unit or 0, 3), "")
            if result.mag and _WEAKEST_FIELD < result.mag.radius < _STRONGEST_FIELD:
                shown["mag"] = "µT"
        named = {name: source.unit(own.start) for name, own in zip(SENSORS, source.sensors())}
        return {name: named.get(name) or shown[name] for name in SENSORS}

    def accuracy(self, result: Any, unit: str) -> str:
        names = [TITLES[name] for name in SENSORS if getattr(result, name)]
        return f"it covers the {' and the '.join(names)}"

    def bad_rows(self, found: Findings, source: Source) -> dict[str, int]:
        parts = zip(self.sensors, (getattr(found.result, name, None) for name in SENSORS))
        return bad_rows(source, [model.may_read_zero(part) for model, part in parts])

    def agreements(
        self, result: Any, source: Source, rate: float | None, tolerance: float | None = None
    ) -> dict[str, Agreement]:
        width, length, samples = len(source.names), window_length(rate), source.samples
        temperature = [width - 1] if width % 3 else []
        judges = {}  # For each sensor, its residuals and the columns that those take.
        if result.accel:
            # Movement alone gives a result that is only as good as its errors.
            margin = residuals.ERRORS * np.nan_to_num(max(result.accel.center_error), posinf=0)
            judges["accel"] = partial(residuals.of_accel, result.accel, length, margin), range(3)
        if result.gyro:
            judges["gyro"] = partial(residuals.of_gyro, result.gyro, length), range(3, 6)
        if result.mag and result.gyro_unit and rate and width >= MAG.stop:
            judges["mag"] = partial(residuals.of_turns, result, rate), range(MAG.stop)
        found = {}
        for name, (judge, columns) in judges.items():
            chunks = (chunk.T[[*columns, *temperature]].T for chunk in samples.chunks())
            needed = _MOST_TURNS if name == "mag" else MOST_ROWS
            found[name] = agreement(chunks, samples.count, judge, None, needed)
        return {name: one for name, one in found.items() if one}

    def check(self, result: Any, source: Source, tolerance: float | None) -> Verdicts:
        """The log is calibrated anew, and the two results are compared. That judges the sensors,
        where the lengths of their readings would judge the room and the wearer too.
        """
        if tolerance:
            raise ValueError("`tolerance` is in one sensor's unit, so it does not go with an IMU.")
        rate, rows = source.log.rate or result.rate, source.samples.thinned()
        found = self.agreements(result, source, rate)
        if not rate:
            return found, None
        gravity = result.accel.radius if result.accel else implied.gravity_of(source.log, rows, str)
        unit = result.gyro_unit or implied.likely_gyro_units(rows[:, 3:6])[0]
        settings = Settings(rate, unit, gravity, None, result.mag_axes, bool(result.mag))
        imu = replay(source, settings).imu
        if imu.is_mistaken() or imu.status.mistake == "stuck":
            is_at_fault = result.gyro_unit or imu.status.mistake == "stuck"
            return found, imu.status.message if is_at_fault else None
        for name, moves in changes.of_imu(result, imu.result, imu.learner.temperature).items():
            worst = max(moves, key=lambda one: abs(one.moved) / one.allowed)
            own = found.setdefault(name, Agreement())
            # An accelerometer's rests show its gains too, which its offset does not.
            if own.holds or name != "accel" or not worst.is_harmless:
                own.change = worst
        return {name: found[name] for name in SENSORS if name in found}, None

    def arguments(self, result: Any) -> list[str]:
        follows = any(part and part.follows_temperature for part in (result.accel, result.gyro))
        return [*SENSORS, "temperature"] if follows else list(SENSORS)

    def apply(self, result: Any, values: Values) -> Values:
        return [value for part in result.correct(*split_row(values)) for value in part or ()]

    def parts(self, result: Any) -> dict[str, Result]:
        """Each sensor that is changed. The magnetometer's matrix takes in the order of its axes."""
        mag, axes = result.mag, parse_axes(result.mag_axes)
        if result.mag_axes != SAME_AXES:
            neutral: Any = {"center": (0, 0, 0), "radius": 1, "matrix": IDENTITY}
            mag = mag or SphereResult(**neutral)
            columns = [arranged(axes, column) for column in zip(*mag.matrix)]
            mag = mag.replaced(matrix=tuple(zip(*columns)))
        return {name: part for name, part in zip(SENSORS, (result.accel, result.gyro, mag)) if part}

    def sized(self, result: Any, sizes: Sequence[float]) -> Any:
        if len(sizes) != 2:
            raise ValueError("An IMU needs two sizes, for gravity and the field, such as 1,50.")
        accel, _, mag = self.sensors
        return result.replaced(
            accel=result.accel and accel.sized(result.accel, sizes[:1]),
            mag=result.mag and mag.sized(result.mag, sizes[1:]),
        )
