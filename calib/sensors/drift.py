"""An error that depends on something measured, such as walking speed or temperature."""

from math import sqrt

from calib import FitError
from calib.fits.regression import RegressionResult, check_determined, check_size, describe
from calib.numerics import EPSILON, LARGEST
from calib.numerics.power_sums import PowerSums, as_list
from calib.numerics.state import get_state, set_state
from calib.sensors.base import Calibrator, Status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Rows = list[list[float]]  # Each is the inputs, then the error.

_MARGIN = 0.1  # How far past the range seen a curve is followed, as a share of that range.


class DriftResult(RegressionResult):
    """The error, `measured - reference`, as a function of the inputs.

    `correct` holds each input between `low` and `high`; `predict` does not.
    """

    low: "tuple[float, ...]"
    high: "tuple[float, ...]"

    @property
    def intercept(self) -> float:
        return self.coefficients[0]

    @property
    def slope(self) -> float:
        """The coefficient of the first input's first power."""
        return self.coefficients[1]

    def correct(self, x: "Any", measured: float) -> float:
        xs = as_list(x)
        for index, (low, high) in enumerate(zip(self.low, self.high)):
            xs[index] = low if xs[index] < low else high if xs[index] > high else xs[index]
        return measured - self.predict(xs)


def _miss(sums: PowerSums, row: "list[float]") -> "tuple[float, float]":
    """A row's residual from the fit, and its leverage."""
    features = sums.features(row[:-1])
    fitted = sum(a * b for a, b in zip(features, sums.factor.coefficients()))
    return (row[-1] - sums.origin[-1]) - fitted, sums.factor.leverage(features)


def _limit(spare: float) -> float:
    """The squared residual, in variances, that is wild: more while the noise is unsure."""
    return 20 * (1 + 4 / spare) ** 2


class DriftCorrector(Calibrator):
    """Learns `measured - reference` as a polynomial in each of `inputs` values.

    `half_life`, in references, forgets only what new references can replace: a day at
    one speed renews the error at that speed and leaves the slope. A reference that
    surprises is held back until others agree with it.
    """

    STATE = "result solve_due skipped held variance spare calm recovering low high last sums"
    result: "DriftResult | None"

    def __init__(
        self,
        degree: int = 1,
        through_origin: bool = False,
        half_life: "float | None" = None,
        inputs: int = 1,
        auto_solve: bool = True,
    ) -> None:
        check_size("degree", degree, 8)
        check_size("inputs", inputs, 8)
        if half_life is not None and not 1 <= half_life < 1e15:
            raise ValueError("half_life must be 1 or more")
        super().__init__(
            degree=degree,
            through_origin=through_origin,
            half_life=half_life,
            inputs=inputs,
            auto_solve=auto_solve,
        )
        self.sums = self._new_sums()
        self.held: Rows = []
        self.variance = self.spare = 0.0  # The noise, and the degrees of freedom behind it.
        self.calm = 0
        self.recovering = False
        self.low, self.high, self.last = [LARGEST] * inputs, [-LARGEST] * inputs, [0.0] * inputs
        self._parameters = inputs * degree + (not through_origin)

    def _new_sums(self, rows: "Any" = (), base: "PowerSums | None" = None) -> PowerSums:
        options = self.options
        sums = PowerSums(options["inputs"], options["degree"], None, options["through_origin"])
        if base:
            set_state(sums, get_state(base))
        for row in rows:
            sums.add(row[:-1], row[-1])
        return sums

    def learn(self, x: "Any", measured: float, reference: float) -> bool:
        """Take one reference. `x` is a number or a sequence. False if skipped or held back."""
        row = as_list(x)
        if len(row) != self.options["inputs"]:
            if self.sums.count or self.held:
                raise ValueError("expected %d inputs, got %d" % (self.options["inputs"], len(row)))
            self.options["inputs"] = len(row)
            DriftCorrector.__init__(self, **self.options)
        if not all(abs(value) < 1e14 for value in row + [measured, reference]):
            return self._skip()
        row = [value if isinstance(value, int) else float(value) for value in row]
        row.append(float(measured) - float(reference))
        # The subtraction's rounding is noise too.
        floor = (8 * EPSILON * (abs(float(measured)) + abs(float(reference)))) ** 2
        if self.sums.count:
            miss, leverage = _miss(self.sums, row)
            if miss * miss <= _limit(self.spare) * max(self.variance, floor) * (
                1 + min(1, leverage)
            ):
                self._accept(row, miss, leverage)
                self._request_solve()
                return True
        self.held.append(row)
        self._review(floor)
        self._request_solve()
        return not self.sums.count or row not in self.held

    def _accept(self, row: "list[float]", miss: float, leverage: float) -> None:
        sums, half_life = self.sums, self.options["half_life"]
        if half_life and 0 < leverage < LARGEST:
            # Take out a share of what is known at this very x, by unlearning the fit's own value.
            share = min(0.5, 0.6931472 * self._parameters / half_life)
            fitted = (row[-1] - sums.origin[-1]) - miss
            sums.factor.update(sums.features(row[:-1]) + [fitted], -share / leverage)
        sums.add(row[:-1], row[-1])
        self._note([row])
        if leverage < LARGEST:
            self.spare = min(self.spare + 1, 200.0)
            self.variance += (miss * miss / (1 + leverage) - self.variance) / self.spare
        # Lone wild references lapse, unless they come as often as one in five.
        self.calm = (self.calm + 1) % 4
        if not self.calm:
            for held in self.held:
                if _miss(sums, held)[1] < 1:
                    self.held.remove(held)
                    break

    def _note(self, rows: "Rows") -> None:
        for row in rows:
            self.last = row[:-1]
            self.low = [min(pair) for pair in zip(self.low, row)]
            self.high = [max(pair) for pair in zip(self.high, row)]

    def _screen(self, base: "PowerSums | None", floor: float) -> "tuple[Rows, float, float]":
        """The held rows that others vouch for, with their variance and its degrees of freedom."""
        rows = self.held[:]
        while rows:
            sums = self._new_sums(rows, base)
            misses = [_miss(sums, row) for row in rows]
            # What each row adds to the squares. One that the fit must pass through is unchecked.
            costs = [miss * miss / (1 - own) if own < 0.95 else -1 for miss, own in misses]
            squares = sum(miss * miss for miss, _ in misses)
            spare = len(rows) - sum(own for _, own in misses)
            if base:
                limit = _limit(self.spare) * max(self.variance, floor)
            elif spare > 1.5:
                limit = _limit(spare - 1) * max((squares - max(costs)) / (spare - 1), floor)
            else:
                break
            if min(costs) >= 0 and max(costs) <= limit:
                return rows, squares / max(spare, 1), spare
            rows.pop(costs.index(max(costs) if max(costs) > limit else min(costs)))
        return [], 0.0, 0.0

    def _review(self, floor: float) -> None:
        if self.sums.count and len(self.held) > 1:
            # References from new ground, where the fit could not have known better.
            rows = self._screen(self.sums, floor)[0]
            for row in rows:
                self.sums.add(row[:-1], row[-1])
                self.held.remove(row)
            self._note(rows)
        if len(self.held) < 2 * self._parameters + 8:
            return
        rows, variance, spare = self._screen(None, floor)
        if not rows:
            self.held.pop(0)
            return
        if not self.sums.count or variance <= 9 * max(self.variance, floor):
            # The first references, or a lasting change: start from them.
            self.recovering = self.sums.count > 0
            self.sums, self.variance, self.spare = self._new_sums(rows), variance, spare
            self._note(rows)
        else:
            # They agree with nothing: the noise itself may have grown.
            self.variance = sqrt(max(self.variance, floor)) * sqrt(variance)
        self.held = []

    def _solve(self) -> None:
        sums, variance, spare, low, high = self.sums, self.variance, self.spare, self.low, self.high
        if not sums.count:
            size = max([abs(row[-1]) for row in self.held] + [0])
            rows, variance, spare = self._screen(None, (1000 * EPSILON * size) ** 2)
            sums = self._new_sums(rows)
            low, high = ([pick(column) for column in zip(*rows)][:-1] for pick in (min, max))
        try:
            check_determined(sums)
            fields = describe(sums, sqrt(variance), model="drift", count=sums.count)
        except FitError:
            fields = {}
        if self.recovering and self.result and not (fields and self._spans_range()):
            # After a change, the old shape at the new level is better than a guessed slope.
            fields = dict(self.result.__dict__)
            if not sums.through_origin:
                level = -_miss(sums, self.last + [self.result.predict(self.last)])[0]
                for name in ("centered", "coefficients"):
                    fields[name] = (fields[name][0] + level,) + fields[name][1:]
            self.result = DriftResult(**fields)
        elif fields:
            self.recovering = False
            del fields["r_squared"]
            result = DriftResult(residual_sd=sqrt(variance), degrees_of_freedom=spare, **fields)
            reaches = [
                # A straight line whose slope is sure is safe to extend.
                1e15 if sums.degree == 1 and abs(slope) > 10 * error else _MARGIN * (b - a)
                for a, b, slope, error in zip(low, high, result.coefficients[1:], result.errors[1:])
            ]
            if sums.through_origin:
                low, high = [min(a, 0) for a in low], [max(b, 0) for b in high]
            result.low = tuple(a - reach for a, reach in zip(low, reaches))
            result.high = tuple(b + reach for b, reach in zip(high, reaches))
            self.result = result

    def _spans_range(self) -> bool:
        """Whether the sums alone predict each input's extremes as well as a sample would."""
        return all(
            _miss(self.sums, self.last[:index] + [end] + self.last[index + 1 :] + [0.0])[1] < 1
            for index in range(len(self.last))
            for end in (self.low[index], self.high[index])
        )

    def correct(self, x: "Any", measured: float) -> float:
        """`measured` less the error expected at `x`; unchanged while there is no result."""
        return self.result.correct(x, measured) if self.result else measured

    @property
    def status(self) -> Status:
        """The state is "none", "offset" while the slope is relearnt after a change, or "full"."""
        unsure = self.sums.count > 0 and len(self.held) > 2
        if self.result and not self.recovering:
            low, high, message = self.result.low[0], self.result.high[0], "Calibrated."
            if high - low < 1e15:
                message = "Calibrated for x from %.4g to %.4g." % (low, high)
            return Status("full", 1.0, message, unsure)
        needed = self._parameters + 2
        seen = self.sums.count + len(self.held)
        return Status(
            "offset" if self.result else "none",
            0.5 * min(seen / needed, 1),
            "Give more references."
            if seen < needed
            else "Give references over a wider range of x.",
            unsure,
        )
