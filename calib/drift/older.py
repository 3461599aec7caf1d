"""A drift corrector's state in formats 1 to 3, which held one regression and no tracker."""

from calib.drift.start import begin_from
from calib.numerics import INFINITY, const
from calib.state.reading import result_from

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.drift.corrector import DriftCorrector
    from calib.drift.tracker import Tracker


def _take_sums(tracker: "Tracker", sums: "Any", low: "Any", high: "Any") -> None:
    """Their factor has the tracker's own form: each row is a sample, and its pivot the weight."""
    origin, tracker.offset, scales, (cells, _) = sums[2:6]
    tracker.origin, tracker.scales = list(origin), list(scales)
    tracker.low, tracker.high = list(low), list(high)
    size, at = len(origin) * tracker.degree + 2, 0
    for index in range(size - 1):
        sample = [0.0] * index + [1.0] + list(cells[at + 1 : at + size - index])
        for one in tracker.filters:
            one.update(sample[not tracker.has_level :], cells[at])
        at += size - index


def migrate(drift: "DriftCorrector", version: int, state: "Any") -> None:
    """Fill in a new corrector. References that were held back as wild do not carry over."""
    if version == 1:
        result, _, skipped, held, variance, spare, _, _, low, high, _, sums = state
        count, _, origin, scales, factor = sums
        sums = [count, 0, origin[:-1], origin[-1], scales, factor]
    elif version == 2:
        result, _, skipped, sums, (variance, spare), _, _, _, held, _, _, low, high, _ = state
        held = [list(inputs) + [error] for inputs, error in held]
    else:
        result, skipped, (sums, variance, spare), _, held, _, low, high, _ = state
    result, tracker = result and result_from(result), drift.new_tracker()
    if result and (result.errors[0] < INFINITY or not (sums[0] or held)):
        begin_from(tracker, result)
    elif sums[0]:  # They did not yet determine a curve.
        _take_sums(tracker, sums, low, high)
        tracker.assume_noise(variance, int(spare), sums[0])
    else:  # Too few had come to agree.
        for reference in held:
            xs, error = list(reference[:-1]), reference[-1]
            tracker.learn(xs, error, drift.resolution.note(error, 0))
    drift.tracker, drift.result, drift.skipped = tracker, result, skipped
