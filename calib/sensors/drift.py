"""An error that depends on something measured, such as walking speed or temperature."""

from math import sqrt

from calib.numerics import EPSILON, LARGEST, LARGEST_SETTING
from calib.numerics.fading import LOG_OF_TWO, check_half_life
from calib.numerics.scalars import FOREIGN_NUMBERS, as_list, check_whole, plain
from calib.results.curves import DriftResult
from calib.results.status import Status
from calib.sensors.base import Calibrator, check_start
from calib.sensors.drift_fit import drift_result, has_slope, is_bounded, range_of
from calib.sensors.reference_source import Source
from calib.sensors.references import (
    Noise,
    Reference,
    Residual,
    consensus,
    contradicts,
    far_ones,
    is_far,
    vouched_for,
    with_references,
)
from calib.sums.powers import PowerSums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics.slices import Slices
    from calib.results.curves import Inputs

HIGHEST_DEGREE = MOST_INPUTS = 8
_LARGEST_VALUE, _LARGEST_INTEGER = LARGEST_SETTING / 10, 10 * LARGEST
_FIRST_ROUNDING = 1000 * EPSILON  # Of the largest error, where those values are no longer known.
_NOISE_MEMORY = 200.0  # References.
_MOST_FORGOTTEN = 0.5  # Of what is known at one x, for one reference there.
_LAPSE_EVERY = 4  # Good references. Wild ones pile up only if they are one in five or more.
_REVIEW_SPARE = 8  # Held references beyond twice the coefficients: enough to judge a change.
_SIMILAR_NOISE = 9  # Times the variance: noisier references than this show no new curve.
_FEW_HELD = 2  # References. With more, the status is disturbed.
_GROSS_CHANGE = 0.25  # Of a fixed reference. More needs as many references as the curve had.
_OTHER_SLOPE = 4  # Standard errors: a new slope this different owes nothing to the old one.
_FIRST_SPARE = 2  # References beyond the coefficients, for a first result.

_STUCK = "The references are stuck at one value and disagree with the curve: check their source."


def _is_usable(value: float) -> bool:
    """An integer, such as a timestamp, stays exact, and so may be far larger than a float."""
    return abs(value) < (_LARGEST_INTEGER if isinstance(value, int) else _LARGEST_VALUE)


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
        self.source = Source()
        self.held: list[Reference] = []
        self.stuck = 0  # Reviews in a row that blamed the references, and not the sensor.
        self.last_miss = 0.0  # Of the last reference accepted.
        self.since_lapse = 0  # Good references since a held one last lapsed.
        self.recovering = False  # Whether the curve is being relearnt after a change.
        # Each input's range so far, and its last value.
        self.low, self.high, self.last = [LARGEST] * inputs, [-LARGEST] * inputs, [0.0] * inputs
        if self.result:  # Its shape stands until new references span its range.
            self.recovering = True
            self.low, self.high = range_of(self.result)

    def _new_sums(self) -> PowerSums:
        options = self.options
        return PowerSums(options["inputs"], options["degree"], None, options["through_origin"])

    def learn(self, x: "Inputs", measured: float, reference: float) -> bool:
        """Take one reference. `x` is a number or a sequence. False if skipped or held back."""
        inputs = as_list(x)
        if len(inputs) != self.options["inputs"]:
            self._set_inputs(len(inputs))
        values = inputs + [measured, reference]
        if FOREIGN_NUMBERS:
            values = list(map(plain, values))
        inputs, measured, reference = values[:-2], values[-2], values[-1]
        if not (all(map(_is_usable, values)) and abs(measured - reference) < _LARGEST_VALUE):
            return self._skip()
        before = self.held[-1].inputs if self.held and not self.sums.count else self.last
        rounding = self.source.note(measured, reference, inputs != before)
        is_used = self.learn_reference(Reference(inputs, float(measured - reference)), rounding)
        if self._auto_solve:  # References are rare, so a solve cannot wait for the next.
            self._solve_now()
        return is_used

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
            if residual.value * residual.value <= limit and not residual.is_far:
                self._accept(reference, residual, rounding)
                self._request_solve()
                return True
        self.held.append(reference)
        self._admit_new_ground(rounding)
        if len(self.held) >= 2 * self._parameters + _REVIEW_SPARE:
            self._review_held(rounding)
        self._request_solve()
        return not self.sums.count or reference not in self.held or reference in self._on_trial()

    def _accept(self, reference: Reference, residual: Residual, rounding: float) -> None:
        half_life, leverage, noise = self.options["half_life"], residual.leverage, self.noise
        if half_life and 0 < leverage < LARGEST:
            # Take out a share of what is known at this very x, by unlearning the fit's own value.
            share = min(_MOST_FORGOTTEN, LOG_OF_TWO * self._parameters / half_life)
            self.sums.factor.update(residual.features + [residual.fitted], -share / leverage)
        self.sums.add(reference.inputs, reference.error)
        self._note_range([reference])
        self.stuck, self.last_miss = 0, residual.value
        if leverage < LARGEST:
            noise.degrees_of_freedom = min(noise.degrees_of_freedom + 1, _NOISE_MEMORY)
            square = residual.value * residual.value / (1 + leverage)
            noise.variance += (square - noise.variance) / noise.degrees_of_freedom
        self.since_lapse = (self.since_lapse + 1) % _LAPSE_EVERY
        if not self.since_lapse:
            self._lapse_one(rounding)

    def _lapse_one(self, rounding: float) -> None:
        """Drop the oldest held reference that the fit knows enough to call wild."""
        for reference in self.held:
            is_known = Residual(self.sums, reference.inputs).leverage < 1
            if is_known or contradicts(reference, self.sums, self.noise, rounding):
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
        possible = [
            one for one in self.held if not contradicts(one, self.sums, self.noise, rounding)
        ]
        agreeing, _ = vouched_for(possible, self.sums, self.noise, rounding)
        # Sums cannot drop a reference, so a few at a far x stay on trial.
        if len(agreeing) < self._parameters + _REVIEW_SPARE:
            agreeing = [one for one in agreeing if not is_far(one, self.sums)]
        for reference in agreeing:
            self.sums.add(reference.inputs, reference.error)
            self.held.remove(reference)
        self._note_range(agreeing)

    def _on_trial(self) -> "list[Reference]":
        """Held references at a far x that agree. They count until the others can refute them."""
        sums, noise, rounding = self.sums, self.noise, self._held_rounding()
        possible = [
            one
            for one in (self.held if sums.count else ())
            if is_far(one, sums) and not contradicts(one, sums, noise, rounding)
        ]
        return vouched_for(possible, sums, noise, rounding)[0]

    def _held_rounding(self) -> float:
        largest = max([abs(one.error) for one in self.held] + [0])
        return (_FIRST_ROUNDING * largest) ** 2 + self.source.whole_steps()

    def _review_held(self, rounding: float) -> None:
        """Decide what many held references mean: a start, a lasting change, or more noise."""
        if self.sums.count and self._is_stuck():
            self.stuck += 1
            self.held.pop(0)
            return
        agreeing, noise = consensus(self.held, self._new_sums(), rounding)
        if not agreeing:
            self.held.pop(0)
            return
        variance, self.stuck = max(self.noise.variance, rounding), 0
        if self.sums.count and self._is_gradual():
            for reference in agreeing:
                self._accept(reference, Residual(self.sums, reference.inputs, reference.error), 0)
            self.noise.variance = max(self.noise.variance, self.last_miss**2 / _SIMILAR_NOISE)
            self.held = []
            return
        if not self.sums.count or noise.variance <= _SIMILAR_NOISE * variance:
            self.recovering = self.recovering or self.sums.count > 0
            self.held = far_ones(agreeing, self._new_sums())
            agreeing = [one for one in agreeing if one not in self.held]
            self.sums, self.noise = with_references(self._new_sums(), agreeing), noise
            self._note_range(agreeing)
        else:
            self.noise.variance, self.held = sqrt(variance) * sqrt(noise.variance), []

    def _is_stuck(self) -> bool:
        """Whether all that is held came with one reference value, the likelier to be at fault."""
        source = self.source
        if source.same < len(self.held):
            return False
        latest = self.held[-1]
        change = abs(Residual(self.sums, latest.inputs, latest.error).value)
        is_gross = 0 < _GROSS_CHANGE * abs(source.last) < change
        is_new = self.stuck + len(self.held) < self.noise.degrees_of_freedom
        return source.varied or (is_gross and is_new)

    def _is_gradual(self) -> bool:
        """Whether the errors left the curve with no jump. The curve is then too simple for them."""
        misses = [Residual(self.sums, one.inputs, one.error).value for one in self.held]
        steps = [abs(b - a) for a, b in zip([self.last_miss] + misses, misses)]
        return not self.options["half_life"] and 2 * max(steps) < min(map(abs, misses))

    def solve(self) -> "DriftResult | None":
        """Bring `result` up to date, and return it."""
        self._solve_now()
        return self.result

    def _solve(self) -> "Slices[None]":
        yield from ()  # It is one slice.
        if self.sums.count:
            sums, low, high, on_trial = self.sums, self.low, self.high, self._on_trial()
            if on_trial:
                sums, xs = with_references(sums, on_trial), [one.inputs for one in on_trial]
                low, high = list(map(min, low, *xs)), list(map(max, high, *xs))
            found = self._fit(sums, self.noise, low, high)
        elif self.recovering:
            return
        else:
            found = self._fit_held()
        old = self.result
        if self.recovering and old and has_slope(old) and not self._supersedes(found, old):
            self.result = self._at_new_level(old)
        elif found:
            self.result, self.recovering = found, False

    def _fit(
        self, sums: PowerSums, noise: Noise, low: "list[float]", high: "list[float]"
    ) -> "DriftResult | None":
        # Where there is forgetting, only the recent scatter is what the correction leaves.
        recent = bool(self.options["half_life"])
        return drift_result(sums, noise, self.source.whole_steps(), recent, low, high)

    def _supersedes(self, found: "DriftResult | None", old: DriftResult) -> bool:
        if not (found and has_slope(found)):
            return False
        gap = abs(found.slope - old.slope) if found.degree == old.degree == 1 else 0
        return self._spans_range() or gap > _OTHER_SLOPE * found.errors[1] > 0

    def _fit_held(self) -> "DriftResult | None":
        """The first result, from references that are still held."""
        agreeing, noise = consensus(self.held, self._new_sums(), self._held_rounding())
        columns = list(zip(*[one.inputs for one in agreeing]))
        sums = with_references(self._new_sums(), agreeing)
        return self._fit(sums, noise, list(map(min, columns)), list(map(max, columns)))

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
        """The state is "none", "offset" while only the level is known, or "full"."""
        doubted = len(self.held) - len(self._on_trial())
        disturbed = self.sums.count > 0 and doubted > _FEW_HELD
        if self.result and has_slope(self.result) and not (self.recovering and self.sums.count):
            low, high, message = self.result.low[0], self.result.high[0], "Calibrated."
            if is_bounded(self.result, 0):
                message = "Calibrated for x from %.4g to %.4g." % (low, high)
            return Status("full", 1.0, _STUCK if self.stuck else message, disturbed)
        share = (self.sums.count + len(self.held)) / (self._parameters + _FIRST_SPARE)
        message = "Give more references." if share < 1 else "Give references at other values of x."
        return Status("offset" if self.result else "none", min(share, 1) / 2, message, disturbed)
