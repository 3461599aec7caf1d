"""`DriftCorrector`: it checks each reference, and says what has been learnt."""

from calib import _loaded
from calib.base import FOREIGN_NUMBERS, LARGEST, are_plain, check_half_life, const, plain
from calib.calibrator import Calibrator, Status, check_result
from calib.drift import Curve, corrected
from calib.drift.challenger import Challenger
from calib.drift.sources import Resolution, Source
from calib.drift.tracker import MODELS, Tracker
from calib.polynomial import as_list, check_whole

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.base import Slices
    from calib.calibrator import State
    from calib.drift.result import DriftResult
    from calib.drift.tracker import Model
    from calib.polynomial import Inputs

HIGHEST_DEGREE = const(8)
MOST_INPUTS = const(8)
_LARGEST_VALUE = const(1e14)

# Stuck sources.
_SETTLED = const(8)  # References. Before these, the curve is as likely to be wrong as a source.
_GROSS = const(0.25)  # Of a fixed reference: a larger outlier is not the sensor's drift.
_DISTURBING = const(2)  # Outliers in a row.

_FIRST_SPARE = const(2)  # References beyond the coefficients, for a first curve.


def _is_usable(value: float) -> bool:
    """An integer, such as a timestamp, stays exact, and so may be far larger than a float."""
    return abs(value) < (10 * LARGEST if isinstance(value, int) else _LARGEST_VALUE)


class DriftCorrector(Calibrator):
    """Tracks `measured - reference`: a level that wanders, and a polynomial in each of `inputs`.

    It finds for itself how fast the level wanders. `half_life`, in references, is a least rate of
    forgetting, and only of what new references can replace.
    """

    KIND = "DriftCorrector"
    SAVED = "given skipped tracker curve challenger reading reference resolution largest stuck"
    first_format = 4

    # It corrects with its own `curve`; or until it has one, with a result that it was `given`.
    curve: "Curve | None"
    given: "DriftResult | None"
    _result: "DriftResult | None"

    def __init__(
        self,
        degree: int = 1,
        through_origin: bool = False,
        half_life: "float | None" = None,
        inputs: int = 1,
        auto_solve: bool = True,
        start: "DriftResult | None" = None,
    ) -> None:
        if start is not None:
            check_result(start, _loaded("calib.drift.result").DriftResult, "a drift corrector")
            inputs = len(start.origin)
        check_whole("degree", degree, HIGHEST_DEGREE)
        check_whole("inputs", inputs, MOST_INPUTS)
        if half_life is not None:
            check_half_life(half_life)
        super().__init__(
            degree=degree,
            through_origin=through_origin,
            half_life=half_life,
            inputs=inputs,
            auto_solve=auto_solve,
            start=start,
        )

    def reset(self) -> None:
        super().reset()
        self.tracker = self.new_tracker()
        self.challenger = Challenger(self.tracker)
        self.reading, self.reference, self.resolution = Source(), Source(), Resolution()
        self.largest = 0.0  # Of the references that it has believed.
        self.stuck = 0  # Outliers in a row that came from a stuck source.
        self._knows_inputs = bool(self.result)
        if self.result:
            _loaded("calib.drift.start").begin_from(self.tracker, self.result)

    def after_loading(self) -> None:
        if self.given and self.given.model != "drift":
            raise ValueError("the result is not a drift corrector's")
        self._knows_inputs = bool(self.given) or self.tracker.count > 0

    def new_curve(self) -> Curve:
        return Curve(self.tracker)

    def before_saving(self) -> None:
        if self.solve_due:
            self._publish()

    def take_over(self, old: "Any", changed: "list[str]") -> bool:
        if "degree" in changed or "through_origin" in changed:
            return False
        if "inputs" not in changed:
            return super().take_over(old, changed)
        if self._knows_inputs or self.options["inputs"] > 1:
            return False
        # Its first reference would have said how many there are, and still may.
        self._set_inputs(old.options["inputs"])
        super().take_over(old, changed)
        self._knows_inputs = False
        return True

    def migrate(self, version: int, state: "Any") -> None:
        _loaded("calib.drift.start").migrate(self, version, state)

    def new_tracker(self) -> Tracker:
        """An empty one, under these options."""
        options = self.options
        models: Sequence[Model] = MODELS
        if options["half_life"]:
            # A level with this wander settles to the gain of an exponential mean.
            lost = 1 - 0.5 ** (1 / options["half_life"])
            least = lost * lost / (1 - lost)
            models = [(max(wander, least), max(forgetting, lost)) for wander, forgetting in models]
        return Tracker(options["inputs"], options["degree"], not options["through_origin"], models)

    def learn(self, x: "Inputs", measured: float, reference: float) -> bool:
        """Take one reference. `x` is a number or a sequence. False if skipped or not believed."""
        xs = as_list(x)
        if len(xs) != self.options["inputs"]:
            self._set_inputs(len(xs))
        if FOREIGN_NUMBERS:
            xs, measured, reference = list(map(plain, xs)), plain(measured), plain(reference)
        if not (
            all(map(_is_usable, xs + [measured, reference]))
            and abs(measured - reference) < _LARGEST_VALUE
        ):
            return self._skip()
        self._knows_inputs = True
        error, rounding = measured - reference, self.resolution.note(measured, reference)
        self.reading.note(measured)
        self.reference.note(reference)
        if self._is_stuck(xs, error, rounding):
            return False
        likelihood = self.tracker.learn(xs, error, rounding)
        if likelihood is not None:
            self.challenger.challenge(self.tracker, likelihood, xs, error, rounding)
        self.solve_due = True
        if self._auto_solve:
            self._publish()
        if self.tracker.outliers:
            return False
        self.largest = max(self.largest, abs(reference))
        return True

    def _take_row(self, row: "Sequence[Any]") -> None:
        """`extend` takes what `learn` does, or all of it flat."""
        self.learn(row[0] if len(row) == 3 else row[:-2], row[-2], row[-1])

    def _set_inputs(self, count: int) -> None:
        """The first reference may say how many inputs there are."""
        if self._knows_inputs:
            raise ValueError("expected %d inputs, got %d" % (self.options["inputs"], count))
        check_whole("inputs", count, MOST_INPUTS)
        self.options = dict(self.options, inputs=count)
        self.reset()

    def _is_stuck(self, xs: "list[float]", error: float, rounding: float) -> bool:
        """Whether the reading or the reference repeats its last value, and should not."""
        source = self.reference if self.reference.run > 1 else self.reading
        if source.run > 1 and self.tracker.count >= _SETTLED:
            innovation, variance = self.tracker.predict(xs, error)
            is_gross = abs(innovation) > _GROSS * self.largest > 0
            is_outlier = self.tracker.is_outlier(innovation * innovation / (1 + variance), rounding)
            if is_outlier and (is_gross or source.is_live()):
                self.stuck += 1
                return True
            if source.is_frozen():
                return True
        self.stuck = 0
        return False

    def _publish(self) -> None:
        self.curve, self.given, self._result = Curve(self.tracker), None, None
        self.solve_due = False

    def _solve(self) -> "Slices[None]":
        self._publish()
        yield from ()  # It is short enough for one slice.

    def solve(self) -> "DriftResult | None":
        """Bring `result` up to date, and return it."""
        return self.result

    @property
    def result(self) -> "DriftResult | None":
        """The curve at the latest level. Its errors are worked out when it is first asked for."""
        if self.solve_due:
            self._publish()
        if self.curve and not self._result:
            result_of = _loaded("calib.drift.result").result_of
            self._result = result_of(self.curve, self.tracker, self.resolution.step())
        return self.given or self._result

    @result.setter
    def result(self, result: "DriftResult | None") -> None:
        self.given, self.curve, self._result = result, None, None

    def correct(self, x: "Inputs", measured: float) -> float:
        """`measured` less the error expected at `x`; unchanged while there is no result."""
        if (
            not self._knows_inputs
            and self.tracker.count
            and len(as_list(x)) != self.options["inputs"]
        ):
            self._set_inputs(len(as_list(x)))  # What it resumed was saved by another program.
        curve = self.curve or self.given
        if not curve:
            return measured
        if FOREIGN_NUMBERS and not are_plain((x, measured)):
            return self.result.correct(x, measured)  # type: ignore[union-attr]
        return corrected(curve, x, measured)  # type: ignore[no-any-return]

    @property
    def status(self) -> Status:
        """The state is "none", "offset" while only the level is known, or "full"."""
        tracker, curve = self.tracker, self.curve or self.given
        disturbed = tracker.outliers + self.stuck >= _DISTURBING
        if curve and tracker.has_curve():
            status = Status("full", 1.0, _range_message(curve, tracker), disturbed)
        else:
            share = tracker.count / (len(tracker.leader.rows) + _FIRST_SPARE)
            message = (
                "Give references at other values of x." if share >= 1 else "Give more references."
            )
            state: State = "offset" if curve else "none"
            status = Status(state, min(share, 1) / 2, message, disturbed, "reference")
        if self.stuck >= _DISTURBING:
            stuck = "references are" if self.reference.run > 1 else "reading is"
            status.advise("disturbed", "The %s stuck at one value: check the source." % stuck)
        return status


def _range_message(curve: "Any", tracker: Tracker) -> str:
    """It names the range, unless the curve is followed well beyond what was seen."""
    low, high = curve.low[0], curve.high[0]
    if high - low >= 2 * (tracker.high[0] - tracker.low[0]):
        return "Calibrated."
    return "Calibrated for x from %.4g to %.4g." % (low, high)
