"""What a family of models provides, and what it finds in a log."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

import calib
from calib.accumulator import Accumulator
from calib.base import FitError, Result
from calib.calibrator import Status
from calib.host.judging.agreement import MOST_ROWS, Agreement, agreement, as_facts
from calib.host.judging.residuals import Residuals
from calib.host.kinds import Array, Notify
from calib.host.logs.source import Source
from calib.host.plots.canvas import Page
from calib.host.provenance import Provenance
from calib.host.report import counted
from calib.host.screening.defects import bad_rows

if TYPE_CHECKING:
    import typing_extensions

    from calib.base import Reason

    Solved = typing_extensions.TypeVar("Solved", bound=Result, default=Any)
else:
    Solved = TypeVar("Solved")

Given = dict[str, Any]  # The options that are set.
Values = Sequence[Any]  # Numbers, whole columns or symbols: a result's own formula takes any.
Verdicts = tuple[dict[str, Agreement], str | None]  # By sensor; and any fault of the whole log.


@dataclass(repr=False, eq=False)
class Findings(Generic[Solved]):
    """With no `result`, `reason` and `message` say why. `learner` is the fit or calibrator.

    `notes` say what was inferred and what was passed over, and `facts` holds the counts. A report
    has the `verdict`, then the `advice`, then the result's parameters and the `details`.
    """

    result: Solved | None = None
    reason: Reason | Literal[""] = ""
    message: str = ""
    learner: Any = None
    provenance: Provenance | None = None
    notes: list[str] = field(default_factory=list)
    notify: Notify | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    verdict: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    details: list[tuple[str, str]] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)  # For a batch's table.
    saved: dict[str, Any] = field(default_factory=dict)  # More, for the calibration's file.
    names: list[str] = field(default_factory=list)  # Of the columns.
    sample: Array = field(default_factory=lambda: np.empty(0))  # Some of the rows used.
    draw: Callable[[Page, Any], None] | None = None  # It takes the result, or None.

    def note(self, text: str) -> None:
        self.notes.append(text)
        if self.notify:
            self.notify(text)

    def refuse(self, reason: Reason, message: str) -> None:
        self.result, self.reason, self.message = None, reason, message

    def required(self) -> Solved:
        """The result. Raises `FitError` if there is none."""
        if self.result is None:
            raise FitError(self.reason or "too_few", self.message)
        return self.result

    def heed(self, status: Status) -> None:
        """Pass on whatever a calibrator still asks for."""
        if (status.hint != "ok" or status.progress < 1) and status.message not in self.advice:
            self.advice.append(status.message)


class Task(NamedTuple):
    """A log to calibrate from. Unless it `is_brief`, one of the other `models` may be advised."""

    source: Source
    options: Given
    models: Iterable[Model]
    is_brief: bool = False


@dataclass(frozen=True)
class Model:
    """One row of the table of models. Its class is its family.

    `name` is as the commands take it, and `learner` is the public name of its fit or calibrator.
    `role` is what it reads from a log. `options` are those that it takes beside its family's.
    """

    name: str
    learner: str
    role: str
    options: str = ""

    family_options: ClassVar[str] = ""
    gives: ClassVar[tuple[str, ...]] = ()  # The roles of any other models whose results it gives.
    is_fit: ClassVar[bool] = False  # Whether `calib fit` has it. Any other has its own command,
    about: ClassVar[str] = ""  # which this describes.
    predicts: ClassVar[bool] = False  # Whether it gives a new value, or replaces the readings.
    needed: ClassVar[float] = MOST_ROWS  # The share of a log that must agree with it.
    compared: ClassVar[tuple[str, ...]] = ()  # The fields that make two results the same.
    gain: ClassVar[str] = "radius"  # The column of a batch that is held against the fleet's gain,
    scatter: ClassVar[str] = "residual_sd"  # and against its scatter.

    @property
    def result_name(self) -> str:
        """The `model` of the results that it applies."""
        return self.name

    def new(self, *options: Any, **named: Any) -> Any:
        """A learner. Its code is loaded only now, so that a command starts quickly."""
        return getattr(calib, self.learner)(*options, **named)

    def takes(self, option: str) -> bool:
        return option in f"{self.family_options} {self.options}".split()

    def check_options(self, options: Given) -> None:
        """Raise `ValueError` for any that do not go together."""

    def role_for(self, options: Given) -> str:
        return self.role

    # Calibrating.

    def calibrate(self, found: Findings, task: Task) -> None:
        """Fill in the findings. Raises `FitError` if the log gives no result."""
        raise NotImplementedError

    def solve(self, learner: Any, options: Given) -> Any:
        """The result of a fit or calibrator that has had its samples. Raises `FitError` if none."""
        if (result := learner.solve()) is None:
            raise FitError("partial", learner.status.message)
        return result

    def take_result(self, found: Findings, source: Source, calibrator: Any) -> None:
        """From a calibrator that has had the whole log."""
        found.learner = calibrator
        try:
            found.result = self.solve(calibrator, {})
        finally:
            status = calibrator.status
            found.message, found.facts["status"] = status.message, vars(status)
            found.facts["skipped"] = source.log.skipped_lines + calibrator.skipped
        found.heed(calibrator.status)

    def units(self, result: Any, source: Source) -> dict[str, str]:
        """That of what it corrects, named "", or nothing if the log does not say."""
        return {"": source.unit(0 if source.sensors() else -1)}

    def accuracy(self, result: Any, unit: str) -> str:
        """How well a result says that it is known, as a clause."""
        raise NotImplementedError

    def bad_rows(self, found: Findings, source: Source) -> dict[str, int]:
        """How many of a log's rows were bad readings, by their kind."""
        return bad_rows(source, [self.may_read_zero(found.result)])

    # Judging.

    def residuals(self, result: Any, source: Source, rate: float | None, rows: Array) -> Residuals:
        """Of some `rows` of the source."""
        raise NotImplementedError

    def agreements(
        self, result: Any, source: Source, rate: float | None, tolerance: float | None = None
    ) -> dict[str, Agreement]:
        """That of the one sensor, named "", unless the log has nothing to judge it by."""

        def residuals(rows: Array) -> Residuals:
            return self.residuals(result, source, rate, rows[:, : len(source.names)])

        samples = source.samples
        found = agreement(samples.chunks(), samples.count, residuals, tolerance, self.needed)
        return {"": found} if found else {}

    def judge(self, found: Findings, source: Source, rate: float | None, unit: str) -> None:
        """Give the verdict on a replay: its accuracy, and its error over the whole log."""
        sensors = self.agreements(found.result, source, rate)
        found.facts |= as_facts(sensors)
        found.verdict = [f"Calibrated: {self.accuracy(found.result, unit)}."]
        found.verdict += [f"In this log {one.described(unit)}." for one in sensors.values()]
        if not all(one.holds for one in sensors.values()):
            found.advice.append("It fits only part of the log. If that is not the end, log again.")

    def check(self, result: Any, source: Source, tolerance: float | None) -> Verdicts:
        """Whether it still holds."""
        return self.agreements(result, source, source.log.rate, tolerance), None

    def compared_values(self, result: Any, expected: Any, rows: Array) -> dict[str, Any]:
        """Whatever else must match for two results to be the same, on these rows."""
        return {}

    # Applying and exporting.

    @property
    def input_role(self) -> str:
        """What it reads from a log to correct."""
        return self.role

    def arguments(self, result: Any) -> list[str]:
        """The names of the values that its formula takes."""
        raise NotImplementedError

    def apply(self, result: Any, values: Values) -> Values:
        return list(result.correct(*values))

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        """The names of its fields in exported code, and a comment on how that code uses them."""
        raise NotImplementedError

    def near_zero(self, result: Any) -> tuple[Any, list[int]]:
        """The same result for inputs less any large origins, which a float rounds; and those."""
        return result, []

    def parts(self, result: Any) -> dict[str, Result]:
        """The results of the sensors that it is made of, if there are several."""
        return {}

    def sized(self, result: Any, sizes: Sequence[float]) -> Any:
        raise ValueError(f"The output of a {result.model} has no size to set.")

    def may_read_zero(self, result: Any) -> bool:
        """Whether zeros on every axis can be a reading, and not only a logger's filler."""
        return False

    def is_foreign(self, result: Any, rows: Array) -> bool:
        """Whether readings whose names say nothing cannot be those of this result's sensor."""
        return False


class Fit(Model):
    """A family whose learners are accumulators, which can be merged."""

    is_fit = True

    def new_fit(self, width: int, options: Given) -> Accumulator:
        names = ("half_life", "degree", "through_origin", "axis_aligned", "counts", "unsigned")
        given = {name: options[name] for name in names if name in options}
        fit: Accumulator = self.new(**given | ({"counts": True} if "unsigned" in given else {}))
        return fit

    def feed(self, found: Findings, source: Source, chunks: Iterable[Array]) -> None:
        for chunk in chunks:
            found.learner.extend(chunk)
        if skipped := found.learner.skipped:
            found.note(f"Skipped {counted(skipped, 'row')} out of this model's range.")
        found.facts["skipped"] = source.log.skipped_lines + skipped

    def solve(self, learner: Any, options: Given) -> Any:
        given = {name: options[name] for name in ("method", "noise_ratio") if name in options}
        return learner.solve(**given)

    def loose_result(self, fit: Accumulator) -> Any:
        """One that shows the samples' scatter, however little they determine."""
        return fit.solve(method="ols")

    def disagreement(self, part: Accumulator, own: Any, whole: Any) -> tuple[bool, float]:
        """Whether a part, with its `own` loose result, plainly belies the whole; and how far."""
        raise NotImplementedError

    def harmless_scatter(self, whole: Any) -> float:
        """What merging may add to the scatter of the parts."""
        raise NotImplementedError
