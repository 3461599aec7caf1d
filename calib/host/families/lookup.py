"""A lookup table: straight lines between known points."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from calib.base import LARGEST, FitError
from calib.curves.table import TableResult
from calib.host.families.curves import Curve, whole_origin
from calib.host.families.model import Findings, Given, Task
from calib.host.judging.prediction import Trial
from calib.host.judging.residuals import curve_residuals, rms
from calib.host.kinds import Array
from calib.host.logs.source import Source

MOST_POINTS = 40
_MONOTONIC = 0.9  # The rank correlation from which readings only rise or fall, but for noise.
_BINS = 150  # Of a long sweep, evenly spread; and as many with equal counts.
_KNOT_COST = 3  # Degrees of freedom, since a knot's place is chosen too, as in Friedman's MARS.


def _means(chunks: Iterable[Array], column: int, edges: Array) -> tuple[Array, Array]:
    """The mean reading and value in each bin of one column, and its count."""
    sums = np.zeros((3, len(edges) + 1))
    for rows in chunks:
        bins = np.searchsorted(edges, rows[:, column])
        sums += [np.bincount(bins, weights, len(edges) + 1) for weights in (*rows.T, None)]
    sums = sums[:, sums[2] > 0]
    return (sums[:2] / sums[2]).T, sums[2]


def _pooled(points: Array, counts: Array) -> Array:
    """Pool adjacent violators: neighbours are averaged until the readings only rise."""
    pools: list[tuple[Array, float]] = []
    for point, count in zip(points, counts):
        while pools and pools[-1][0][0] >= point[0]:
            other, its = pools.pop()
            point, count = (count * point + its * other) / (count + its), count + its
        pools.append((point, count))
    return np.array([point for point, _ in pools])


def _reduced(points: Array, counts: Array, rows: Array) -> Array:
    """A least-squares linear spline through binned means, with knots added one by one where they
    help most. Of those, the one with the best generalised cross-validation on the `rows` is kept.
    """
    readings, roots = points[:, 0], np.sqrt(counts)[:, None]
    hinges = np.abs(readings[:, None] - readings) / np.ptp(readings) * roots
    left, knots, tried = points[:, 1:] * roots, list[int](), []
    for _ in range(min(MOST_POINTS, len(points))):
        sizes = np.einsum("ij,ij->j", hinges, hinges)
        gains = (left.T @ hinges)[0] ** 2 / (sizes + np.finfo(float).eps * counts.sum())
        gains[knots] = -1
        knots.append((0, len(points) - 1)[len(knots)] if len(knots) < 2 else int(gains.argmax()))
        # Gram-Schmidt: what this knot can explain is taken out of the rest.
        new = hinges[:, knots[-1:]] / np.sqrt(sizes[knots[-1]])
        hinges, left = hinges - new @ (new.T @ hinges), left - new @ (new.T @ left)
        places = np.sort(knots)
        table = np.column_stack([readings[places], (points[:, 1] - (left / roots)[:, 0])[places]])
        spare = max(len(rows) - _KNOT_COST * len(knots), 1)
        tried.append((rms(np.interp(rows[:, 0], *table.T) - rows[:, 1]) / spare, table))
    return min(tried[1:], key=lambda pair: pair[0])[1]


def _trend(rows: Array) -> int:
    """1 if the values only rise with the readings, but for noise; -1 if they only fall; or 0."""
    correlation = np.corrcoef([np.searchsorted(np.sort(one), one) for one in rows.T])[0, 1]
    return int(np.sign(correlation)) if abs(correlation) > _MONOTONIC else 0


def _points(rows: Array, chunks: Iterable[Array]) -> Array:
    """Of readings and values, by rising reading. `rows` are an even sample of the `chunks`."""
    readings, values = np.unique(rows[:, 0]), np.unique(rows[:, 1])
    if min(len(readings), len(values)) < 2:
        raise FitError("still", "A table needs two different readings, at two different values.")
    if not np.abs(rows).max() < LARGEST:
        raise FitError("misfit", "A number is too large to be a reading or a value.")
    if len(values) <= MOST_POINTS and (way := _trend(rows)):
        points, counts = _means(chunks, 1, (values[1:] + values[:-1]) / 2)
        return _pooled(points[::way], counts[::way])
    if len(readings) <= MOST_POINTS:
        return _means(chunks, 0, (readings[1:] + readings[:-1]) / 2)[0]
    shares = np.linspace(0, 1, _BINS)
    edges = np.union1d(readings[0] + shares * np.ptp(readings), np.quantile(rows[:, 0], shares))
    return _reduced(*_means(chunks, 0, edges), rows)


class Lookup(Curve):
    """It is made on a host from the rows themselves, and so has no sums."""

    family_options = ""

    def fitted(self, found: Findings, task: Task) -> Any:
        found.facts["skipped"], samples = task.source.log.skipped_lines, task.source.samples
        table = self.refitted(found.sample, {}, samples.chunks())
        own = self.trial(table, found.sample, {})
        scatter = own.rms if own.is_checked else np.inf
        return table.replaced(count=samples.count, residual_sd=scatter)

    def refitted(self, rows: Array, options: Given, chunks: Iterable[Array] | None = None) -> Any:
        readings, values = map(tuple, _points(rows, chunks or [rows]).T.tolist())
        return TableResult(count=len(rows), residual_sd=np.inf, readings=readings, values=values)

    def trial(self, curve: Any, rows: Array, options: Given) -> Trial:
        """A known point that is left out is bridged by its neighbours. An end takes the error of
        the next one in. A reduced sweep has many rows to a point, which hardly needs any one.
        """
        readings, values = np.array([curve.readings, curve.values])
        errors, count = curve_residuals(curve, rows), len(readings)
        is_reduced = min(len(np.unique(column)) for column in rows.T) > MOST_POINTS
        if is_reduced:
            errors /= 1 - min(_KNOT_COST * count / len(rows), 1 / 2)
        elif count > 2:
            share = (readings[1:-1] - readings[:-2]) / (readings[2:] - readings[:-2])
            bridged = values[:-2] + share * (values[2:] - values[:-2]) - values[1:-1]
            errors += np.interp(rows[:, 0], readings[1:-1], bridged)
        influence = np.where(np.isin(rows[:, 0], readings[[0, -1]]), 0, errors**2)
        freedom, is_checked = (len(rows) - 2) / 2, is_reduced or count > 2
        return Trial(self.name, curve, rows, errors, influence, MOST_POINTS, freedom, is_checked)

    def fault(self, own: Trial, better: Trial | None, source: Source) -> str:
        """Points in order do follow their values, however poorly a few far ones are bridged."""
        return "" if _trend(own.rows) else super().fault(own, better, source)

    def constants(self, result: Any) -> tuple[dict[str, str], str]:
        formula = "the value, on straight lines between the points, and level beyond the ends"
        return {"readings": "READINGS", "values": "VALUES"}, formula

    def near_zero(self, result: Any) -> tuple[Any, list[int]]:
        whole = whole_origin(result.readings[0])
        return result.replaced(readings=[one - whole for one in result.readings]), [whole]
