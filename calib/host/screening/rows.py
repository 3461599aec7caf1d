"""Which rows of a log a shape is fitted to: no zeros, long rests, clipped readings or outliers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from calib.host.kinds import Array
from calib.host.logs.samples import MOST_SHOWN, Samples
from calib.host.report import counted
from calib.host.screening import outliers
from calib.host.screening.long_rests import long_rests

_DOMINANT_REST = 0.4  # Of the log. A shorter rest is good data, unless it is off the surface.
_CAUSES = {
    "zeros": "Skipped {} of zeros",
    "resting": "Passed over {} of a long rest, so that its pose counts once",
    "clipped": "Passed over {} clipped at the end of the sensor's range",
    "outliers": "Dropped {} far off the surface",
}


class Screen:
    """With `drop` false, every row is used.

    `sample` is evenly spaced through the rows that are readings and no surplus of a rest, at the
    `places` in the log; `is_used` says which of those pass. `passed_over` counts the others by
    cause, once `chunks` has been gone through.
    """

    def __init__(self, samples: Samples, drop: bool) -> None:
        self._samples = samples
        self.sample = samples.thinned()
        self.places = np.arange(len(self.sample)) * samples.count // max(len(self.sample), 1)
        is_zero = ~self.sample.any(axis=1)
        # One may be a point of a shape. More are what a sleeping logger writes.
        self._drops_zeros = drop and 1 < np.count_nonzero(is_zero) < len(self.sample)
        readings = self.sample[~is_zero] if self._drops_zeros else self.sample
        self._rests = long_rests(readings, samples.count) if drop else []
        if self._drops_zeros or self._rests:
            self._sample_again()
        if any(rest.share < _DOMINANT_REST for rest in self._rests):
            is_near = outliers.shape_filter(self.sample)
            self._rests = [
                rest
                for rest in self._rests
                if rest.share >= _DOMINANT_REST or not is_near(rest.middle[None])[0]
            ]
            self._sample_again()
        self._is_unclipped = outliers.clip_filter(self.sample) if drop else outliers.keep_all
        unclipped = self._is_unclipped(self.sample)
        self.sample, self.places = self.sample[unclipped], self.places[unclipped]
        self._is_near = outliers.shape_filter(self.sample) if drop else outliers.keep_all
        self.is_used = self._is_near(self.sample)

    def _candidates(self) -> Iterator[tuple[Array, Array]]:
        self.passed_over, start = dict.fromkeys(_CAUSES, 0), 0
        for rows in self._samples.chunks():
            places, start = np.arange(start, start + len(rows)), start + len(rows)
            if self._drops_zeros:
                rows, places = self._only("zeros", np.count_nonzero(rows, axis=1) > 0, rows, places)
            for rest in self._rests:
                rows, places = self._only("resting", ~rest.surplus(rows, places), rows, places)
            yield rows, places

    def _only(self, cause: str, kept: Array, *columns: Array) -> list[Array]:
        self.passed_over[cause] += int(np.count_nonzero(~kept))
        return [column if kept.all() else column[kept] for column in columns]

    def _sample_again(self) -> None:
        step = -(-sum(len(rows) for rows, _ in self._candidates()) // MOST_SHOWN) or 1
        parts = [(rows[::step].copy(), at[::step].copy()) for rows, at in self._candidates()]
        self.sample, self.places = (np.concatenate(part) for part in zip(*parts, strict=True))

    def chunks(self) -> Iterator[Array]:
        """The rows to fit."""
        for rows, _ in self._candidates():
            (rows,) = self._only("clipped", self._is_unclipped(rows), rows)
            yield self._only("outliers", self._is_near(rows), rows)[0]

    def notes(self) -> list[str]:
        return [
            text.format(counted(count, "outlier" if cause == "outliers" else "row"))
            + "; `keep_outliers` keeps them."
            for cause, text in _CAUSES.items()
            if (count := self.passed_over[cause])
        ]
