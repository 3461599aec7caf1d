"""The alternative hypothesis: that only the last few references are right.

One is begun at any reference that surprises the tracker, and is given up unless it predicts the
next ones better. That serves for a new slope, and for wild first references.
"""

from calib.base import Stateful, const
from calib.drift.tracker import Tracker

# References. A tracker whose noise has grown to cover its faults is never surprised, so it is
# challenged throughout its first so many, and then once in so many.
_ROUTINE = const(30)
_TRIAL = const(3)  # Degrees of freedom that a challenger is given, before it must be ahead.

# The evidence is the logarithm of the challenger's likelihood over the tracker's.
_MOST_EVIDENCE = const(3.0)  # From one reference, so that a few wild ones cannot decide.
_HANDICAP = const(0.2)  # For each reference, so that one that is only as good is given up.
_HEAD_START = const(1.0)  # For one that begins at an outlier.
_DECISIVE = const(10.0)


class Challenger(Stateful):
    """`own` is None, or a tracker of one filter, with its own origin and noise."""

    SAVED = "own evidence"

    def __init__(self, tracker: Tracker) -> None:
        steadiest = [(tracker.filters[0].wander, 0.0)]
        self._settings = len(tracker.origin), tracker.degree, tracker.has_level, steadiest
        self.own: Tracker | None = None
        self.evidence = 0.0

    def new_own(self) -> Tracker:
        return Tracker(*self._settings)

    def _has_failed(self, own: Tracker, tracker: Tracker) -> bool:
        if own.outliers > 1:  # It began before the change, and cannot explain it either.
            return True
        return self.evidence <= 0 and (tracker.outliers > 0 or own.freedom >= _TRIAL)

    def challenge(
        self, tracker: Tracker, likelihood: float, xs: "list[float]", error: float, rounding: float
    ) -> None:
        """Take a reference, to which the tracker has just given this log `likelihood`."""
        if self.own and self._has_failed(self.own, tracker):
            self.own = None
        if not self.own:
            is_routine = tracker.count < _ROUTINE or not tracker.count % _ROUTINE
            if not (tracker.outliers or tracker.alike or is_routine):
                return
            self.own, self.evidence = self.new_own(), _HEAD_START if tracker.outliers else 0.0
        own = self.own
        better = own.learn(xs, error, rounding)
        if better is None:
            return
        is_far_better = better >= likelihood + _MOST_EVIDENCE
        self.evidence += (_MOST_EVIDENCE if is_far_better else better - likelihood) - _HANDICAP
        if self.evidence < _DECISIVE:
            return
        if _has_better_slopes(own, tracker, rounding):
            tracker.take_over(own)
            self.own = None
        else:  # A quiet spell at one speed must not cost the slope.
            for one in tracker.filters:
                one.noise = min(one.noise, own.noise_of(own.leader))
            self.evidence /= 2


def _has_better_slopes(own: Tracker, tracker: Tracker, rounding: float) -> bool:
    """Whether `own` knows any input's slope better than the tracker, or clearly contradicts it."""
    ours, theirs = own.leader.solve(0)[0], tracker.leader.solve(0)[0]
    for index, scale in enumerate(own.scales):
        # The highest power's is the one coefficient that does not depend on the origin.
        at = own.has_level + (index + 1) * own.degree - 1
        information = own.leader.information[at]
        slope, rival_information = theirs[at], tracker.leader.information[at]
        ratio = tracker.scales[index] / scale
        for _ in range(own.degree):
            slope, rival_information = slope * ratio, rival_information / ratio / ratio
        apart = ours[at] - slope
        if information > rival_information or own.is_outlier(apart * apart * information, rounding):
            return True
    return False
