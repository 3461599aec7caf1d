"""Joining two sets of sums, as if the second's samples had followed the first's."""

from math import sqrt

from calib.numerics import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.exact_sums import ExactSums
    from calib.numerics.moment_sums import MomentSums


def merge(sums: "Any", other: "Any") -> None:
    """Add the samples of `other`, which is used up."""
    if hasattr(sums, "words"):
        _merge_exact(sums, other)
        return
    sums.skipped += other.skipped
    if other.count and hasattr(sums, "merge"):
        sums.merge(other)
    elif other.count:
        _merge_moments(sums, other)


def _merge_moments(sums: "MomentSums", other: "MomentSums") -> None:
    if not sums.count:
        sums.origin = other.origin
        sums.first = sums.last = other.first
    gap = [b - a for a, b in zip(sums.origin, other.origin)]
    for part in (sums, other):
        part.settle(max(abs(value) for value in gap))
    if sums.fading:
        fold(sums.totals, sums.block, sums.fading.lost(other.count))
    share = other.totals[0] / ((sums.totals[0] + other.totals[0]) or 1)
    origin = [a + share * (b - a) for a, b in zip(sums.origin, other.origin)]
    scale = min(sums.scale, other.scale)
    sums.move(origin, scale)
    other.move(origin, scale)
    for index in range(len(sums.block)):
        sums.block[index] += other.block[index] + other.totals[index]
    step = sqrt(sum((a - b) * (a - b) for a, b in zip(sums.last, other.first)))
    sums.block[-1] += step * (1 - sums.fading.lost(other.count - 1) if sums.fading else 1)
    sums.last = other.last
    sums.count += other.count
    sums.settle(0)


def _merge_exact(sums: "ExactSums", other: "ExactSums") -> None:
    ends, totals = sums.exact
    other_ends, more = other.exact
    if totals[2] and more[2]:
        step = [abs(ends[axis] - other_ends[axis + 3]) for axis in range(3)]
        totals[1] += 3 * max(step) + 2 * sum(step)
    ends = (other_ends if more[2] else ends)[:3] + (ends if totals[2] else other_ends)[3:]
    sums.exact = [ends, [a + b for a, b in zip(totals, more)]]
