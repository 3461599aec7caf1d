"""Checking the arrays that the reference fits take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calib.base import FitError

Array = NDArray[Any]


def clean(points: ArrayLike, weights: ArrayLike | None, width: int | None) -> tuple[Array, Array]:
    """The finite rows, and their weights scaled to a mean of one."""
    rows = np.asarray(points, dtype=float)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != (width or max(rows.shape[1], 2))):
        raise ValueError(f"expected an array of shape (n, {width or 'k + 1'}), not {rows.shape}")
    share = np.ones(len(rows)) if weights is None else np.asarray(weights, dtype=float)
    good = np.isfinite(rows).all(axis=-1) & np.isfinite(share) & (share > 0)
    require(int(np.sum(good)), 1)
    return rows[good], share[good] / share[good].mean()


def require(count: int, needed: int) -> None:
    if count < needed:
        raise FitError("too_few", f"There are only {count} usable samples: add more.")


def nested(values: ArrayLike) -> Any:
    """An array as tuples of Python floats, as the core's results hold them."""
    array = np.asarray(values, dtype=float)
    return tuple(nested(part) for part in array) if array.ndim else float(array)
