"""An error that depends on something measured, such as walking speed or temperature."""

from math import log, sqrt

from calib.numerics import EPSILON, FOREIGN_NUMBERS, LARGEST, const, plain
from calib.numerics.scalars import as_list, check_whole
from calib.results.curves import DriftResult
from calib.sensors import Calibrator, Status, check_result
from calib.sensors.drift_fit import drift_result, has_slope, is_bounded, range_of
from calib.sensors.references import FAR_LEVERAGE, Fit, Source
from calib.sums.powers import PowerSums

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics import Slices
    from calib.results.curves import Inputs
    from calib.sensors.references import Reference

HIGHEST_DEGREE = const(8)
MOST_INPUTS = const(8)
_LARGEST_VALUE = const(1e14)
_FIRST_ROUNDING = const(1000)  # Last digits of the largest error, whose values are no longer known.
_NOISE_MEMORY = const(200)  # References.
_MOST_FORGOTTEN = const(0.5)  # Of what is known at one x, for one reference there.
_LAPSE_EVERY = const(4)  # Good references. Wild ones pile up only if they are one in five or more.
_REVIEW_SPARE = const(8)  # Held references beyond twice the coefficients: enough to judge a change.
_SIMILAR_NOISE = const(9)  # Times the variance: noisier references than this show no new curve.
_FEW_HELD = const(2)  # References. With more, the status is disturbed.
_GROSS_CHANGE = const(0.25)  # Of a fixed reference. With more, the reference is the one at fault.
_OTHER_SLOPE = const(4)  # Standard errors: a new slope this different owes nothing to the old one.
_FIRST_SPARE = const(2)  # References beyond the coefficients, for a first curve.
_WORK_IN_SLICE = const(14)  # Times that a reference is added to a fit, or judged by one.


def _is_usable(value: float) -> bool:
    """An integer, such as a timestamp, stays exact, and so may be far larger than a float."""
    return abs(value) < (10 * LARGEST if isinstance(value, int) else _LARGEST_VALUE)


class DriftCorrector(Calibrator):
    """Learns `measured - reference` as a polynomial in each of `inputs` values.

    `half_life`, in references, forgets only what new references can replace: a day at
    one speed renews the error at that speed and leaves the slope. A reference that
    surprises is held back until others agree with it.
    """

    SAVED = "result skipped fit source held recovering low high last"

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
        check_result(start, DriftResult, "a drift corrector")
        if start:
            inputs = len(start.origin)
        check_whole("degree", degree, HIGHEST_DEGREE)
        check_whole("inputs", inputs, MOST_INPUTS)
        if half_life is not None:
            from calib.sums.fading import check_half_life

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
        self.fit, self.source = self._empty_fit(), Source()
        self.held: list[Reference] = []
        self._on_trial: list[Reference] = []  # Of those, at a far x. They count until refuted.
        self._stuck = 0  # Reviews in a row that blamed the references, and not the sensor.
        self._last_miss = self._rounding = 0.0  # Of the last reference accepted; and of the last.
        self.recovering = bool(self.result)  # An old shape stands until new references span it.
        # Each input's range so far, and its last value.
        self.low, self.high, self.last = [LARGEST] * inputs, [-LARGEST] * inputs, [0.0] * inputs
        if self.result:
            self.low, self.high = range_of(self.result)

    def after_loading(self) -> None:
        check_result(self.result, DriftResult, "a drift corrector")
        self.held = list(map(list, self.held))
        if any(len(reference) != len(self.last) + 1 for reference in self.held):
            raise ValueError("a held reference has the wrong number of inputs")

    def _empty_fit(self) -> Fit:
        options = self.options
        return Fit(PowerSums(options["inputs"], options["degree"], None, options["through_origin"]))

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
        before = self.held[-1][:-1] if self.held and not self.fit.sums.count else self.last
        self._rounding = self.source.note(measured, reference, inputs != before)
        row = inputs + [float(measured - reference)]
        is_accepted = self._accepts(row)
        if not is_accepted:
            self.held.append(row)
        is_under_way, self.solve_due = bool(self._slices), True
        if self._auto_solve or is_under_way or not is_accepted:
            self.solve_due = self.step() or is_under_way
        return (
            not self.fit.sums.count or row not in self.held or row in self._on_trial or is_accepted
        )

    def _take_row(self, row: "Sequence[Any]") -> None:
        """`extend` takes what `learn` does, or all of it flat."""
        self.learn(row[0] if len(row) == 3 else row[:-2], row[-2], row[-1])

    def _set_inputs(self, count: int) -> None:
        """The first reference may say how many inputs there are."""
        if self.fit.sums.count or self.held or self.result:
            raise ValueError("expected %d inputs, got %d" % (self.options["inputs"], count))
        check_whole("inputs", count, MOST_INPUTS)
        self.options = self.options.copy()
        self.options["inputs"] = count
        self.reset()

    def _accepts(self, reference: "Reference", is_vouched: bool = False) -> bool:
        """Learn from a reference, unless it surprises."""
        fit, half_life = self.fit, self.options["half_life"]
        if not fit.sums.count:
            return False
        miss, leverage = fit.residual(reference)
        limit = fit.wild_square(self._rounding) * (1 + min(1, leverage))
        if not (is_vouched or (miss * miss <= limit and leverage < FAR_LEVERAGE)):
            return False
        if half_life and 0 < leverage < LARGEST:
            # Take out a share of what is known at this very x, by unlearning the fit's own value.
            share = min(_MOST_FORGOTTEN, log(2) * self._parameters / half_life)
            fitted = reference[-1] - fit.sums.y_origin - miss
            fit.sums.factor.update(fit.sums.features(reference[:-1]) + [fitted], -share / leverage)
        fit.add(reference)
        self._note_range([reference])
        self._stuck, self._last_miss = 0, miss
        if leverage < LARGEST:
            fit.spare = min(fit.spare + 1, _NOISE_MEMORY)
            fit.variance += (miss * miss / (1 + leverage) - fit.variance) / fit.spare
        for old in self.held if not fit.sums.count % _LAPSE_EVERY else ():
            # The oldest that it knows enough to call wild lapses.
            miss, leverage = fit.residual(old)
            if leverage < 1 or miss * (miss / (1 + leverage)) > fit.wild_square(self._rounding):
                self.held.remove(old)
                break
        return True

    def _note_range(self, references: "list[Reference]") -> None:
        for reference in references:
            self.last = reference[:-1]
            self.low = list(map(min, self.low, self.last))
            self.high = list(map(max, self.high, self.last))

    def _release(self, references: "list[Reference]") -> None:
        self.held = [one for one in self.held if one not in references]

    def solve(self) -> "DriftResult | None":
        """Bring `result` up to date, and return it."""
        self._solved()
        return self.result

    def _solve(self) -> "Slices[None]":
        work = 0
        for _ in self._review():
            work += 1
            if not work % _WORK_IN_SLICE:
                yield

    def _review(self) -> "Slices[None]":
        """Decide what the held references mean: new ground, a start, a change, or more noise."""
        held, fit, rounding = self.held[:], self.fit, self._rounding
        agreeing: list[Reference] = []
        if fit.sums.count:
            near, far = yield from fit.unrefuted(held, rounding)
            agreeing, fit = yield from fit.vouching(near + far, rounding)
            # Sums cannot drop a reference, so a few at a far x stay on trial.
            is_many = len(agreeing) >= self._parameters + _REVIEW_SPARE
            for reference in agreeing[:] if len(held) > 1 else ():
                if is_many or reference in near:
                    agreeing.remove(reference)
                    self.fit.add(reference)
                    self._note_range([reference])
                    self._release([reference])
                    yield
        held, self._on_trial = self.held[:], agreeing
        is_full = len(held) >= 2 * self._parameters + _REVIEW_SPARE
        if is_full and fit.sums.count and self._is_stuck():
            self._stuck += 1
            self.held = self.held[1 - 2 * self._parameters - _REVIEW_SPARE :]
        elif held and (is_full or not (fit.sums.count or self.recovering)):
            largest = max([abs(one[-1]) for one in held])
            rounding += (_FIRST_ROUNDING * EPSILON * largest) ** 2 * (not is_full)
            agreeing, rival = yield from self._empty_fit().consensus(held, rounding)
            if is_full:
                yield from self._try_rival(rival, agreeing, held)
                agreeing, fit = [], self.fit
            else:
                fit = rival
        yield from [None] * (_WORK_IN_SLICE // 3)  # Making a result is that much work.
        self._publish(fit if agreeing else self.fit, agreeing)

    def _try_rival(
        self, rival: Fit, agreeing: "list[Reference]", held: "list[Reference]"
    ) -> "Slices[None]":
        fit, self._stuck = self.fit, 0
        variance, misses = max(fit.variance, self._rounding), [self._last_miss]
        for reference in held if fit.sums.count else ():
            misses.append(fit.residual(reference)[0])
            yield
        steps = [abs(b - a) for a, b in zip(misses, misses[1:])]
        if not agreeing:
            held = held[: len(held) - 2 * self._parameters - _REVIEW_SPARE + 1]
        elif steps and not self.options["half_life"] and 2 * max(steps) < min(map(abs, misses[1:])):
            # The errors left the curve with no jump, so it is too simple for them.
            for reference in agreeing:
                self._accepts(reference, is_vouched=True)
                yield from (None, None)
            fit.variance = max(fit.variance, self._last_miss**2 / _SIMILAR_NOISE)
        elif not steps or rival.variance <= _SIMILAR_NOISE * variance:
            for reference in self.held[len(held) :]:  # These came while it was being fitted.
                if (yield from rival.unrefuted([reference], self._rounding))[0]:
                    rival.add(reference)
                    agreeing.append(reference)
                    yield
            self.fit, self.recovering = rival, self.recovering or bool(steps)
            self._note_range(agreeing)
            held = agreeing  # The others are judged by the new fit.
        else:
            fit.variance = sqrt(variance) * sqrt(rival.variance)
        self._release(held)

    def _is_stuck(self) -> bool:
        """Whether all that is held came with one reference value, the likelier to be at fault."""
        source, held = self.source, len(self.held)
        is_gross = 0 < _GROSS_CHANGE * abs(source.last) < abs(self.fit.residual(self.held[-1])[0])
        return source.same >= held and (source.varied or is_gross)

    def _publish(self, fit: Fit, on_trial: "list[Reference]") -> None:
        """`fit` has the references that are `on_trial` too."""
        low, high, old = self.low, self.high, self.result
        for reference in on_trial:
            low, high = list(map(min, low, reference)), list(map(max, high, reference))
        if not fit.sums.count:
            if (old and (self.recovering or old.errors[0] < LARGEST)) or not self.held:
                return
            # With too few to agree, the middle one gives the level.
            fit = self._empty_fit()
            reference = sorted(self.held, key=lambda one: one[-1])[len(self.held) // 2]
            fit.add(reference)
            low = high = reference[:-1]
        # Where there is forgetting, only the recent scatter is what the correction leaves.
        found = drift_result(
            fit, self.source.whole_steps(), bool(self.options["half_life"]), low, high
        )
        if not (self.recovering and old and has_slope(old)) or self._supersedes(found, old):
            self.result, self.recovering = found or old, self.recovering and not found
        elif not fit.sums.through_origin:  # The old shape at the new level beats a guessed slope.
            change = -fit.residual(self.last + [old.predict(self.last)])[0]
            self.result = old.replaced(
                centered=(old.centered[0] + change,) + old.centered[1:],
                coefficients=(old.coefficients[0] + change,) + old.coefficients[1:],
            )

    def _supersedes(self, found: "DriftResult | None", old: DriftResult) -> bool:
        """Whether it has another slope, or predicts each input's ends as well as a sample would."""
        if not (found and has_slope(found)):
            return False
        if (
            found.degree == old.degree == 1
            and abs(found.slope - old.slope) > _OTHER_SLOPE * found.errors[1] > 0
        ):
            return True
        for index in range(len(self.last)):
            for end in (self.low[index], self.high[index]):
                if (
                    not self.fit.residual(self.last[:index] + [end] + self.last[index + 1 :] + [0])[
                        1
                    ]
                    < 1
                ):
                    return False
        return True

    def correct(self, x: "Inputs", measured: float) -> float:
        """`measured` less the error expected at `x`; unchanged while there is no result."""
        return self.result.correct(x, measured) if self.result else measured

    @property
    def status(self) -> Status:
        """The state is "none", "offset" while only the level is known, or "full"."""
        doubted = len(self.held) - len(self._on_trial)
        disturbed = self.fit.sums.count > 0 and doubted > _FEW_HELD
        if self.result and has_slope(self.result) and not (self.recovering and self.fit.sums.count):
            low, high, message = self.result.low[0], self.result.high[0], "Calibrated."
            if is_bounded(self.result, 0):
                message = "Calibrated for x from %.4g to %.4g." % (low, high)
            if self._stuck:
                message = (
                    "The references are stuck at one value and disagree with the curve: check "
                    "their source."
                )
            return Status("full", 1.0, message, disturbed)
        share = (self.fit.sums.count + len(self.held)) / (self._parameters + _FIRST_SPARE)
        message = "Give more references." if share < 1 else "Give references at other values of x."
        return Status(
            "offset" if self.result else "none", min(share, 1) / 2, message, disturbed, "reference"
        )
