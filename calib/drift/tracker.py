"""A bank of Kalman filters that differ in how fast they take the level to wander.

They are blended by how well each has predicted lately, so nobody has to choose a rate. One that
falls far behind starts again from the leader, as in an interacting multiple model.
"""

from math import exp

from calib.base import INFINITY, Stateful, const
from calib.drift.kalman import Filter
from calib.polynomial import powers, weighted_sum

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    # The level's wander between two references, as a share of the noise's variance; and the share
    # of a slope's information that a reference may replace.
    Model = tuple[float, float]

MODELS = const(((0.0, 0.0), (0.02, 0.03), (0.3, 0.03), (4.0, 0.03)))

# Blending.
_REMEMBERED = const(0.983)  # Of a likelihood, at each reference: a memory of sixty.
# These three are in log likelihood.
_STEADY_PRIOR = const(1.0)  # In favour of a level that does not wander.
_BEHIND = const(16.0)  # A filter this far behind starts again from the leader.
_NEGLIGIBLE = const(5.0)  # One this far behind is left out of the blend.
# A level that wanders is correlated from one reading to the next, more than sparse references can
# show. So at most this share of the last residual is taken to last.
_CARRIED_OVER = const(0.35)
_HALF_CARRIED = const(0.03)  # The wander at which half of that is.

# The noise.
_NOISE_MEMORY = const(25)  # References.
_LEAST_NOISE = const(1e-30)
_UNSURE = const(4)  # Over its degrees of freedom: the share by which a variance may be too small.

# Outliers and steps. The gates are on the normalised innovation squared.
_GATE = const(25)  # Beyond this, a reference is an outlier.
_STEP_GATE = const(5)  # Beyond this,
_STEP_RUN = const(3)  # this many innovations in a row that are alike are a step of the level.

# A reference at a far x would outweigh all before it, though that x may be a sensor's 255 for
# "unknown". The first in a row weighs only as much as they do, and each next one more.
_FAR = const(50)  # The variance of its prediction.
_FAR_GROWTH = const(10)
_LARGEST_TERM = const(1e12)  # Further out than this, a board's floats could overflow.

_LEAST_CHANGE = const(1e-24)  # Of an input: a smaller one has no reciprocal to spare.
_WIDEST = const(2)  # An input is given a larger unit when it is this many from its origin.


class Tracker(Stateful):
    """The error as a polynomial in each (x - `origin`) * `scales`, less the `offset`.

    The offset is the last error, so that integers stay exact and floats keep their digits. `low`
    and `high` are the range of each input. `count` references have been taken, and `freedom` of
    them have told of the noise. The last `outliers` references were outliers, the last `far` were
    at a far x, and the last `alike` each had about the innovation `jump`.
    """

    SAVED = "filters origin scales offset low high count freedom outliers far alike jump"

    def __init__(
        self, inputs: int, degree: int, has_level: bool, models: "Sequence[Model]"
    ) -> None:
        """With no level, the curve passes through zero, and its first slope wanders instead."""
        self.degree, self.has_level = degree, has_level
        self.filters = [Filter(inputs * degree + has_level, *model) for model in models]
        self.leader = self.filters[0]
        self.origin, self.scales = [0.0] * inputs, [1.0] * inputs
        self.low, self.high = [0.0] * inputs, [0.0] * inputs
        self.offset = self.jump = 0.0
        self.count = self.freedom = self.outliers = self.far = self.alike = 0
        self._last: list[float] = []  # The last sample's terms, if it counted in full.

    def after_loading(self) -> None:
        self._choose_leader()

    def copy(self) -> "Tracker":
        twin = super().copy()
        twin.leader = twin.filters[self.filters.index(self.leader)]
        return twin

    def take_over(self, other: "Tracker") -> None:
        """Start again from what another tracker's leader knows. The other is used up."""
        for one in self.filters:
            one.take_over(other.leader)
            one.likelihood = 0.0
        self.origin, self.scales, self.offset = other.origin, other.scales, other.offset
        self.low, self.high, self.freedom = other.low, other.high, other.freedom
        self.leader, self._last = self.filters[0], []
        self.outliers = self.far = self.alike = 0

    def assume(self, xs: "list[float]", error: float, weight: float) -> None:
        """Take a point of a known curve as this many references, with no judging."""
        self._begin_inputs(xs, error)
        self._follow(xs, error)
        for one in self.filters:
            one.update(self._sample(xs, error), weight)
        self.count += 1

    def assume_noise(self, noise: float, freedom: int, count: int) -> None:
        """Take the variance of `count` references from elsewhere, with its degrees of freedom."""
        self.freedom, self.count = freedom, count
        for one in self.filters:
            one.noise = noise

    def _sample(self, xs: "list[float]", error: float) -> "list[float]":
        sample = powers(xs, self.origin, self.scales, self.degree)
        sample.append(float(error - self.offset))
        return sample if self.has_level else sample[1:]

    def has_curve(self) -> bool:
        """Whether all the terms of some input are known, and the noise to judge them by."""
        slopes = self.leader.information[self.has_level :]
        for first in range(0, len(slopes), self.degree):
            if all(slopes[first : first + self.degree]):
                return self.freedom > 0
        return False

    def noise_freedom(self) -> int:
        """The degrees of freedom of the noise, whose running mean rests on twice its memory."""
        return min(self.freedom, 2 * _NOISE_MEMORY)

    def noise_of(self, one: Filter) -> float:
        """A filter's noise, with an allowance for how few references have shown it."""
        return one.noise * (1 + _UNSURE / self.freedom) if self.freedom else INFINITY

    def is_outlier(self, square: float, rounding: float) -> bool:
        """`square` is an innovation's, over one plus the variance of its prediction."""
        if not self.freedom:
            return False
        # Student's t has long tails while few references have shown the noise.
        widening = 1 + _UNSURE / self.freedom
        return square > _GATE * rounding and square > _GATE * widening**3 * self.leader.noise

    def predict(self, xs: "list[float]", error: float) -> "tuple[float, float]":
        """The leader's innovation, and the variance of its prediction over that of the noise."""
        innovation, variance = self.leader.update(self._sample(xs, error), 0)
        return innovation, variance + self.leader.wander

    def learn(self, xs: "list[float]", error: float, rounding: float) -> "float | None":
        """Take one reference, whose `rounding` is the least variance to believe.

        Returns the log likelihood that the leader gave it, or None if it knew too little at that x.
        """
        self._begin_inputs(xs, error)
        sample, self._last = self._sample(xs, error), []
        if not max(map(abs, sample[:-1])) < _LARGEST_TERM:
            self.outliers += 1
            return -INFINITY
        for one in self.filters:
            one.add_process_noise(one.wander)
        innovation, variance = self.leader.update(sample, 0)
        likelihood, weight = None, 1.0
        if variance == INFINITY:
            self.outliers = self.far = self.alike = 0
        else:
            square = innovation * innovation / (1 + variance)
            # A few references at a far x are no test of it, since that x may be wrong.
            if self.freedom and (variance < _FAR or self.outliers >= _STEP_RUN):
                likelihood = self.leader.log_likelihood(square, variance, rounding)
            if self._is_step(sample[0], innovation, variance, rounding):
                for one in self.filters:
                    one.forget_level()
                self.outliers = self.far = self.alike = 0
            else:
                weight = self._weigh(square, variance, rounding)
        self._update(sample, weight, rounding)
        if weight == 1:
            self._last = sample[:-1]
            self._follow(xs, error)
        return likelihood

    def _begin_inputs(self, xs: "list[float]", error: float) -> None:
        """The first reference gives the origin, and an input's first change gives its unit."""
        if not self.count and self.has_level:
            self.origin, self.low, self.high, self.offset = xs[:], xs[:], xs[:], error
        for index, x in enumerate(xs):
            if self.low[index] == self.high[index] and abs(x - self.origin[index]) > _LEAST_CHANGE:
                self.scales[index] = 1 / abs(x - self.origin[index])

    def _is_step(self, term: float, innovation: float, variance: float, rounding: float) -> bool:
        """Whether this innovation and those before it show a step. `term` is the level's own."""
        expected = max(self.leader.noise, rounding) * (1 + variance)
        # An innovation where the slopes are unsure may be theirs, or the fault of x.
        is_near = variance < 2 + 2 * self.leader.wander and term != 0
        if not (is_near and self.freedom and innovation * innovation > _STEP_GATE * expected):
            self.alike = 0
            return False
        last, self.jump = self.jump * term, innovation / term
        is_alike = innovation * last > 0 and (innovation - last) ** 2 < _GATE * expected
        self.alike = self.alike + 1 if is_alike else 1
        return self.alike >= _STEP_RUN

    def _weigh(self, square: float, variance: float, rounding: float) -> float:
        """The weight of a reference, which is one unless it is an outlier or is at a far x."""
        if self.is_outlier(square, rounding):
            self.outliers += 1
            # The further out, the less it counts, whatever its leverage.
            share = _GATE * max(self.leader.noise, rounding) / square
            return share * share / (1 + variance)
        self.outliers = 0
        if variance < _FAR:
            self.far = 0
            return 1.0
        self.far += 1
        return min(1.0, _FAR_GROWTH ** (self.far - 1) / variance)

    def _update(self, sample: "list[float]", weight: float, rounding: float) -> None:
        """Give each filter the sample, and judge it by its innovation."""
        memory = self.freedom + 1 if self.freedom < _NOISE_MEMORY else _NOISE_MEMORY
        is_judged = False
        for one in self.filters:
            innovation, variance = one.update(sample, weight)
            # A lone outlier says nothing of the noise, and none says which filter is right.
            if variance < INFINITY and self.outliers != 1:
                square, is_judged = innovation * innovation / (1 + variance), True
                if self.freedom and not self.outliers:
                    fit = one.log_likelihood(square, variance, rounding)
                    one.likelihood = _REMEMBERED * one.likelihood + fit
                one.learn_noise(square, rounding, memory)
        if is_judged:
            self.freedom += 1
            self._choose_leader()
            self._renew_filters()
        if not self.outliers:
            self.count += 1

    def _choose_leader(self) -> None:
        leader = self.filters[0]
        for one in self.filters:
            if one.likelihood > leader.likelihood:
                leader = one
        self.leader = leader

    def _renew_filters(self) -> None:
        leader = self.leader
        least = leader.likelihood - _BEHIND
        for one in self.filters:
            if one.likelihood < least:
                one.take_over(leader)
                one.likelihood = least + _BEHIND / 2

    def _follow(self, xs: "list[float]", error: float) -> None:
        """Move the offset, the range and the units to take in a reference."""
        if self.has_level:
            shift, self.offset = self.offset - error, error
            for one in self.filters:
                one.rows[0][-1] += shift
        for index, x in enumerate(xs):
            if not self.low[index] <= x <= self.high[index]:
                self.low[index], self.high[index] = (
                    min(self.low[index], x),
                    max(self.high[index], x),
                )
                distance = abs(x - self.origin[index]) * self.scales[index]
                if distance > _WIDEST:
                    self._rescale(index, 1 / distance)

    def _rescale(self, index: int, ratio: float) -> None:
        self.scales[index] *= ratio
        self._last = []
        factors = [1.0] * (len(self.leader.rows) + 1)
        for power in range(self.degree):
            factors[self.has_level + index * self.degree + power] = ratio ** (power + 1)
        for one in self.filters:
            one.rescale(factors)

    def blend(self) -> "tuple[list[float], list[float]]":
        """The filters' mean coefficients, by likelihood; and the leader's squared t values."""
        leader, size = self.leader, len(self.leader.rows)
        total = wandering = 0.0
        blend = significance = [0.0] * size
        for one in self.filters:
            behind = leader.likelihood - one.likelihood
            if behind < _NEGLIGIBLE:
                coefficients, own = one.solve(self.noise_of(one) + _LEAST_NOISE)
                if one is leader:
                    significance = own
                share = exp(-behind if one.wander else _STEADY_PRIOR - behind)
                total += share
                wandering += share * one.wander / (one.wander + _HALF_CARRIED)
                share /= total
                for index in range(size):
                    blend[index] += share * (coefficients[index] - blend[index])
        if self._last and self.has_level:
            # The offset is the last error, so what is predicted there is its residual, negated.
            blend[0] -= _CARRIED_OVER * wandering / total * weighted_sum(blend, self._last)
        return blend, significance
