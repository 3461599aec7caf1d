"""A curve, judged by how well it predicts each point that is left out.

That one figure gives its accuracy, its suspect rows, and whether another model would do better.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from calib.host.judging.residuals import predictions, rms, rounding
from calib.host.kinds import Array

_LEAST_EXPLAINED = 0.5  # Of the values' variance, by points that were left out: Q².
_ALL_LEVERAGE = 1 - 1e-9  # A point with this much cannot be predicted from the others.
_GRID = 200  # Readings at which a curve is searched for a turn.
_HARMLESS_TURN = 0.005  # Of the values' range, beyond twice the points' own.
_STEPS_FOR_A_TURN = 3  # A table that turns more often than once in so many is in no order.
# A row is suspect if it holds this share of all the squares, is off by this share of the range,
# and leaving it out helps by more than it would with this chance. So many are sought.
_DOMINANT, _HARMLESS_ERROR, _CHANCE, _MOST_SOUGHT = 0.4, 5e-4, 0.002, 3
# Another model does better if it leaves under this share of the error, with this likelihood-ratio
# statistic. Of those within this many times the best one's error, the simplest is named.
_LESS_ERROR, _SIGNIFICANT, _AS_GOOD = 0.9, 12, 1.3


@dataclass
class Trial:
    """A `curve` through `rows` of inputs and a value. `name` is its model, with any degree.

    `errors` are its leave-one-out errors, in the value's unit. `influence` is what each row adds to
    the sum of squares, which has so much `freedom`. With no point to spare, `is_checked` is false.
    """

    name: str
    curve: Any
    rows: Array
    errors: Array
    influence: Array
    parameters: int
    freedom: float
    is_checked: bool

    @cached_property
    def rms(self) -> float:
        return rms(self.errors) + rounding(self.rows[:, -1])

    @cached_property
    def accuracy(self) -> float:
        """What about 95% of new readings will be within. Few points show no 95th percentile,
        and give only a rough RMS, which is widened much as Student's t would.
        """
        count = len(self.errors)
        percentile = float(np.sort(np.abs(self.errors))[count * 19 // 20])
        return max((2 + 4 / count) * self.rms, percentile)

    def predicts(self) -> bool:
        return bool(self.rms**2 < (1 - _LEAST_EXPLAINED) * self.rows[:, -1].var())

    def turn(self) -> float | None:
        """The reading near which the curve turns back, if it does and its points do not."""
        readings, values = self.rows[np.argsort(self.rows[:, 0])].T
        # Evenly spread, and as the readings are, since those may span decades.
        ranks = np.linspace(0, len(readings) - 1, _GRID)
        grid = np.interp(ranks, np.arange(len(readings)), readings)
        grid = np.sort(np.append(grid, np.linspace(readings[0], readings[-1], _GRID)))
        way = 1 if values[-1] > values[0] else -1
        curve, points = way * predictions(self.curve, grid[:, None]), way * values
        backwards, own = (np.maximum.accumulate(one) - one for one in (curve, points))
        if backwards.max() <= 2 * own.max() + _HARMLESS_TURN * np.ptp(values):
            return None
        return float(grid[backwards.argmax()])


def left_out(residuals: Array, leverages: Array, rows: Array) -> tuple[Array, bool]:
    """A least-squares fit's leave-one-out errors, with no need to fit again; and if any is known.

    The repeats of a known point leave together, or each would vouch for the others.
    """
    level = np.arange(len(rows))
    if rows.shape[1] == 2:
        level = min((np.unique(column, return_inverse=True)[1] for column in rows.T), key=np.max)
    leverage = np.bincount(level, leverages)
    has_spare = leverage < _ALL_LEVERAGE
    growth = 1 / np.where(has_spare, 1 - leverage, 1)
    if rows.shape[1] == 2:
        # Without an end the curve would be followed beyond its range, which it is not offered for.
        ends = level[[rows[:, 0].argmin(), rows[:, 0].argmax()]]
        growth[ends] = np.sqrt(growth[ends])
    means = np.bincount(level, residuals) / np.bincount(level)
    return residuals + (means * (growth - 1))[level], bool(has_spare.any())


def without_suspects(trial: Trial, refit: Callable[[Array], Trial | None]) -> Trial:
    """The same model without the few rows that spoil it: a generalised extreme studentised test."""
    best, harmless = trial, _HARMLESS_ERROR * np.ptp(trial.rows[:, -1])
    for _ in range(min(_MOST_SOUGHT, len(trial.rows) // 4)):
        worst, squares = int(trial.influence.argmax()), trial.influence.sum()
        largest = np.abs(trial.errors).max()
        if trial.influence[worst] < _DOMINANT * squares or largest <= harmless:
            break
        others = refit(np.delete(trial.rows, worst, axis=0))
        if not (others and others.is_checked):
            break
        # Rounded numbers may happen to lie on the curve exactly, which proves nothing.
        left = np.clip(others.influence.sum() / squares, (harmless / largest) ** 2, 1)
        if len(trial.rows) * left ** (others.freedom / 2) < _CHANCE:
            best = others
        trial = others
    return best


def better_than(own: Trial, rivals: Iterable[Trial]) -> Trial | None:
    """The simplest that clearly predicts the same rows better, and does not turn."""
    share = min(_LESS_ERROR, np.exp(-_SIGNIFICANT / 2 / len(own.rows)))
    if own.turn() is not None or not own.predicts():  # Any sound curve is better than none.
        share = np.inf
    better = [one for one in rivals if one.is_checked and one.rms < share * own.rms]
    better = [one for one in better if one.predicts() and one.turn() is None]
    best = min((one.rms for one in better), default=0)
    good = [one for one in better if one.rms <= _AS_GOOD * best]
    return min(good, key=lambda one: one.parameters, default=None)


def hysteresis(known: Array, residuals: Array) -> float | None:
    """The widest gap between going up and going down, if the `known` values do both."""
    steps = np.sign(np.diff(known))
    moves = np.flatnonzero(steps)
    if not 0 < np.count_nonzero(np.diff(steps[moves])) <= len(moves) / _STEPS_FOR_A_TURN:
        return None
    # Each row goes the way of the last step before it.
    ways = steps[moves][np.maximum(np.searchsorted(moves, np.arange(len(known))) - 1, 0)]
    branches = []
    for way in (1, -1):
        levels, level = np.unique(known[ways == way], return_inverse=True)
        branches.append((levels, np.bincount(level, residuals[ways == way]) / np.bincount(level)))
    (up, rising), (down, falling) = branches
    shared = np.union1d(up, down)
    shared = shared[(shared >= max(up[0], down[0])) & (shared <= min(up[-1], down[-1]))]
    gaps = np.interp(shared, up, rising) - np.interp(shared, down, falling)
    return float(np.abs(gaps).max()) if len(shared) else None
