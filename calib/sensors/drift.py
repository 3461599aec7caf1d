"""An error that depends on something measured, such as walking speed or temperature."""

from math import sqrt

from calib.errors import FitError
from calib.fits.curve import check_determined, curve_fields
from calib.numerics import EPSILON, LARGEST, LARGEST_SETTING
from calib.numerics.fading import LOG_OF_TWO, check_half_life
from calib.numerics.scalars import as_list, check_whole
from calib.results.curves import DriftResult
from calib.results.status import Status
from calib.sensors.base import Calibrator, check_start
from calib.sensors.references import Noise, Reference, Residual, vouched_for, with_references
from calib.sums.powers import PowerSums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.results.curves import Inputs

HIGHEST_DEGREE = MOST_INPUTS = 8
_LARGEST_VALUE = LARGEST_SETTING / 10
_SUBTRACTION_ROUNDING = 8 * EPSILON  # Of the two values whose difference is the error.
_FIRST_ROUNDING = 1000 * EPSILON  # Of the largest error, where those values are no longer known.
_NOISE_MEMORY = 200.0  # References.
_MOST_FORGOTTEN = 0.5  # Of what is known at one x, for one reference there.
_LAPSE_EVERY = 4  # Good references. Wild ones pile up only if they are one in five or more.
_REVIEW_SPARE = 8  # Held references beyond twice the coefficients: enough to judge a change.
_SIMILAR_NOISE = 9  # Times the variance: noisier references than this show no new curve.
_FEW_HELD = 2  # References. With more, the status is disturbed.
_MARGIN = 0.1  # Of the range seen: how far past it a curve is followed.
_SURE_SLOPE = 10  # Standard errors. A straight line with such a slope is followed anywhere.
_FIRST_SPARE = 2  # References beyond the coefficients, for a first result.


class DriftCorrector(Calibrator):
    """Learns `measured - reference` as a polynomial in each of `inputs` values.

    `half_life`, in references, forgets only what new references can replace: a day at
    one speed renews the error at that speed and leaves the slope. A reference that
    surprises is held back until others agree with it.
    """

    result: "DriftResult | None"

    def __init__(
        self,
        degree: int = 1,
        through_origin: bool = False,
        half_life: "float | None" = None,
        inputs: int = 1,
        auto_solve: bool = True,
        start: "DriftResult | None" = None,
    ) -> None:
        check_start(start, DriftResult, "a drift corrector")
        if start:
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
        inputs = self.options["inputs"]
        self._parameters = inputs * self.options["degree"] + (not self.options["through_origin"])
        self.sums, self.noise = self._new_sums(), Noise()
        self.held: list[Reference] = []
        self.since_lapse = 0  # Good references since a held one last lapsed.
        self.recovering = False  # Whether the curve is being relearnt after a change.
        # Each input's range so far, and its last value.
        self.low, self.high, self.last = [LARGEST] * inputs, [-LARGEST] * inputs, [0.0] * inputs
        if self.result:  # Its shape stands until new references span its range.
            self.recovering = True
            self.low, self.high = _range_of(self.result)

    def _new_sums(self) -> PowerSums:
        options = self.options
        return PowerSums(options["inputs"], options["degree"], None, options["through_origin"])

    def learn(self, x: "Inputs", measured: float, reference: float) -> bool:
        """Take one reference. `x` is a number or a sequence. False if skipped or held back."""
        inputs = as_list(x)
        if len(inputs) != self.options["inputs"]:
            self._set_inputs(len(inputs))
        if not all(abs(value) < _LARGEST_VALUE for value in inputs + [measured, reference]):
            return self._skip()
        inputs = [value if isinstance(value, int) else float(value) for value in inputs]
        measured, reference = float(measured), float(reference)
        rounding = (_SUBTRACTION_ROUNDING * (abs(measured) + abs(reference))) ** 2
        return self.learn_reference(Reference(inputs, measured - reference), rounding)

    def _take_row(self, row: "Sequence[Any]") -> None:
        """`extend` takes what `learn` does, or all of it flat."""
        self.learn(row[0] if len(row) == 3 else row[:-2], row[-2], row[-1])

    def _set_inputs(self, count: int) -> None:
        """The first reference may say how many inputs there are."""
        if self.sums.count or self.held or self.result:
            raise ValueError("expected %d inputs, got %d" % (self.options["inputs"], count))
        check_whole("inputs", count, MOST_INPUTS)
        self.options = self.options.copy()
        self.options["inputs"] = count
        self.reset()

    def learn_reference(self, reference: Reference, rounding: float) -> bool:
        """Learn from one reference, whose rounding has this variance. False if it is held back."""
        if self.sums.count:
            residual = Residual(self.sums, reference.inputs, reference.error)
            limit = self.noise.wild_square(rounding) * (1 + min(1, residual.leverage))
            if residual.value * residual.value <= limit:
                self._accept(reference, residual)
                self._request_solve()
                return True
        self.held.append(reference)
        self._admit_new_ground(rounding)
        if len(self.held) >= 2 * self._parameters + _REVIEW_SPARE:
            self._review_held(rounding)
        self._request_solve()
        return not self.sums.count or reference not in self.held

    def _accept(self, reference: Reference, residual: Residual) -> None:
        half_life, leverage, noise = self.options["half_life"], residual.leverage, self.noise
        if half_life and 0 < leverage < LARGEST:
            # Take out a share of what is known at this very x, by unlearning the fit's own value.
            share = min(_MOST_FORGOTTEN, LOG_OF_TWO * self._parameters / half_life)
            self.sums.factor.update(residual.features + [residual.fitted], -share / leverage)
        self.sums.add(reference.inputs, reference.error)
        self._note_range([reference])
        if leverage < LARGEST:
            noise.degrees_of_freedom = min(noise.degrees_of_freedom + 1, _NOISE_MEMORY)
            square = residual.value * residual.value / (1 + leverage)
            noise.variance += (square - noise.variance) / noise.degrees_of_freedom
        self.since_lapse = (self.since_lapse + 1) % _LAPSE_EVERY
        if not self.since_lapse:
            self._lapse_one()

    def _lapse_one(self) -> None:
        """Drop the oldest held reference from ground that the fit knows."""
        for reference in self.held:
            if Residual(self.sums, reference.inputs).leverage < 1:
                self.held.remove(reference)
                return

    def _note_range(self, references: "list[Reference]") -> None:
        for reference in references:
            self.last = reference.inputs
            self.low = list(map(min, self.low, self.last))
            self.high = list(map(max, self.high, self.last))

    def _admit_new_ground(self, rounding: float) -> None:
        """Take held references that agree, from where the fit could not have known better."""
        if not (self.sums.count and len(self.held) > 1):
            return
        agreeing, _ = vouched_for(self.held, self.sums, self.noise, rounding)
        for reference in agreeing:
            self.sums.add(reference.inputs, reference.error)
            self.held.remove(reference)
        self._note_range(agreeing)

    def _review_held(self, rounding: float) -> None:
        """Decide what many held references mean: a start, a lasting change, or more noise."""
        agreeing, noise = vouched_for(self.held, self._new_sums(), None, rounding)
        if not agreeing:
            self.held.pop(0)
            return
        variance = max(self.noise.variance, rounding)
        if not self.sums.count or noise.variance <= _SIMILAR_NOISE * variance:
            self.recovering = self.recovering or self.sums.count > 0
            self.sums, self.noise = with_references(self._new_sums(), agreeing), noise
            self._note_range(agreeing)
        else:
            self.noise.variance = sqrt(variance) * sqrt(noise.variance)
        self.held = []

    def solve(self) -> "DriftResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def _solve(self) -> None:
        if self.sums.count:
            found = _fit(self.sums, self.noise, self.low, self.high)
        elif self.recovering:
            return
        else:
            found = self._fit_held()
        if self.recovering and self.result and not (found and self._spans_range()):
            self.result = self._at_new_level(self.result)
        elif found:
            self.result, self.recovering = found, False

    def _fit_held(self) -> "DriftResult | None":
        """The first result, from references that are still held."""
        rounding = (_FIRST_ROUNDING * max([abs(one.error) for one in self.held] + [0])) ** 2
        agreeing, noise = vouched_for(self.held, self._new_sums(), None, rounding)
        columns = list(zip(*[one.inputs for one in agreeing]))
        sums = with_references(self._new_sums(), agreeing)
        return _fit(sums, noise, list(map(min, columns)), list(map(max, columns)))

    def _at_new_level(self, old: DriftResult) -> DriftResult:
        """After a change, the old shape at the new level is better than a guessed slope."""
        if self.sums.through_origin:
            return old
        change = -Residual(self.sums, self.last, old.predict(self.last)).value
        return old.replaced(
            centered=(old.centered[0] + change,) + old.centered[1:],
            coefficients=(old.coefficients[0] + change,) + old.coefficients[1:],
        )

    def _spans_range(self) -> bool:
        """Whether the sums alone predict each input's extremes as well as a sample would."""
        return all(
            Residual(self.sums, self.last[:index] + [end] + self.last[index + 1 :]).leverage < 1
            for index in range(len(self.last))
            for end in (self.low[index], self.high[index])
        )

    def restore(self, saved: "dict[str, Any]") -> None:
        saved["held"] = [Reference(**reference) for reference in saved["held"]]
        super().restore(saved)
        if any(len(reference.inputs) != len(self.last) for reference in self.held):
            raise ValueError("a held reference has the wrong number of inputs")

    def correct(self, x: "Inputs", measured: float) -> float:
        """`measured` less the error expected at `x`; unchanged while there is no result."""
        return self.result.correct(x, measured) if self.result else measured

    @property
    def status(self) -> Status:
        """The state is "none", "offset" while the slope is relearnt after a change, or "full"."""
        disturbed = self.sums.count > 0 and len(self.held) > _FEW_HELD
        if self.result and not (self.recovering and self.sums.count):
            low, high, message = self.result.low[0], self.result.high[0], "Calibrated."
            if high - low < LARGEST_SETTING:
                message = "Calibrated for x from %.4g to %.4g." % (low, high)
            return Status("full", 1.0, message, disturbed)
        share = (self.sums.count + len(self.held)) / (self._parameters + _FIRST_SPARE)
        message = "Give more references." if share < 1 else "Give references at other values of x."
        return Status("offset" if self.result else "none", min(share, 1) / 2, message, disturbed)


def _range_of(result: DriftResult) -> "tuple[list[float], list[float]]":
    """About the range that each input had. A line that is followed anywhere has only its scale."""
    low, high = [], []
    for least, most, origin, scale in zip(result.low, result.high, result.origin, result.scales):
        margin = _MARGIN * (most - least)
        is_bounded = most - least < LARGEST_SETTING
        low.append(least + margin if is_bounded else origin - 0.5 / scale)
        high.append(most - margin if is_bounded else origin + 0.5 / scale)
    return low, high


def _fit(
    sums: PowerSums, noise: Noise, low: "list[float]", high: "list[float]"
) -> "DriftResult | None":
    """The curve, if the sums determine it, for inputs that were seen from `low` to `high`."""
    try:
        check_determined(sums)
        fields = curve_fields(sums, sqrt(noise.variance))
    except FitError:
        return None
    lowest, highest = [], []
    for least, most, slope, error in zip(
        low, high, fields["coefficients"][1:], fields["errors"][1:]
    ):
        is_sure_line = sums.degree == 1 and abs(slope) > _SURE_SLOPE * error
        margin = LARGEST_SETTING if is_sure_line else _MARGIN * (most - least)
        lowest.append((min(least, 0) if sums.through_origin else least) - margin)
        highest.append((max(most, 0) if sums.through_origin else most) + margin)
    return DriftResult(
        residual_sd=sqrt(noise.variance),
        degrees_of_freedom=noise.degrees_of_freedom,
        low=tuple(lowest),
        high=tuple(highest),
        **fields,
    )
