"""The NumPy twin of the sums: for `extend`, sum a slice of an array at once, then merge it in."""

from functools import cache
from typing import Any

import numpy as np

from calib.accumulator import shifted_origin
from calib.base import LARGEST, evaluate
from calib.counts.sums import ExactSums, ExactTotals
from calib.curves.sums import PowerSums
from calib.host.kinds import Array, is_frame
from calib.line import LineSums
from calib.shapes.monomials import AXES, Tally, degree
from calib.shapes.sums import MomentSums

SLICE = 1 << 18  # Rows per merge: bounds the memory.
TILE = 1 << 14  # Rows per pass: stays in the processor's cache.
MOMENT_TILE = 100_000  # Moments take many short calls a pass, so their passes are longer.
RUN = 5000  # Rows per product: too few for BLAS to start threads, which would only slow it.
CACHE_LINE = 64  # Bytes.
FEW = 64  # Below this many rows, one at a time is as fast.


def extend(fit: Any, rows: Any, weights: Any) -> None:
    """Add the rows of an array to `fit`, as `fit.add` would one by one."""
    if is_frame(rows):  # Only a frame needs the rest of the host.
        from calib.host.arrays.frames import rows_for
        from calib.host.models import role_of

        rows, names = rows_for(rows, role_of(fit), fit.width)
        if hasattr(fit, "input_names"):
            fit.input_names = tuple(names[:-1])
    masked = np.ma.isMaskedArray(rows)
    rows = rows if masked else np.asarray(rows)
    if rows.size == 0:
        return
    if rows.ndim != 2 or rows.shape[1] != fit.width:
        raise ValueError(f"expected an array of shape (n, {fit.width}), not {rows.shape}")
    if weights is not None:
        weights = np.asarray(weights, dtype=float)
        if weights.shape != rows.shape[:1]:
            raise ValueError("there must be one weight for each row")
    if not fit.add.__module__.startswith("calib."):  # A subclass's own `add` sees every row.
        fit.extend((rows.astype(float).filled(np.nan) if masked else rows).tolist(), weights)
        return
    exact = isinstance(fit.sums, ExactSums)
    if exact and weights is not None and np.any(weights != 1):
        raise ValueError("counts=True takes no weights")
    plain = weights is None and not (masked or fit.sums.fading) and rows.dtype.kind in "iuf"
    if plain and isinstance(fit.sums, MomentSums) and len(rows) >= FEW:
        # Clean samples are the rule, need no copy, and show in the moments that they were clean.
        part = fit.new_sums()
        with np.errstate(all="ignore"):
            if _sum_moments(part, rows, None, None):
                fit.sums.merge(part)
                return
    # A slice shares one origin, so it must not outlast the samples that are remembered.
    length = int(min(SLICE, max(FEW, 8 * (fit.options["half_life"] or SLICE))))
    for start in range(0, len(rows), length):
        piece = rows[start : start + length]
        if masked:
            piece = piece.astype(float).filled(np.nan)
        if piece.dtype.kind not in "iu":
            piece = piece.astype(float, copy=False)
        share = None if weights is None else weights[start : start + length]
        if len(piece) < FEW:
            fit.extend(piece.tolist(), share)
            continue
        part = fit.new_sums()
        if hasattr(fit, "transformed"):
            piece, share = _transformed(fit, piece, share)
        if exact:
            _sum_exactly(part, piece)
        else:
            _sum_floats(part, piece, share)
        fit.sums.merge(part)


def _transformed(fit: Any, rows: Array, weights: Array | None) -> tuple[Array, Array]:
    """A sample that is outside the model becomes NaN, and so is skipped."""
    is_usable = np.all((rows > (0, fit.least_value)) & (rows < LARGEST), axis=1, keepdims=True)
    weights = np.ones(len(rows)) if weights is None else weights
    x, y, weights = fit.transformed(*np.where(is_usable, rows, np.nan).T, weights, np.log)
    return np.array([x, y]).T, weights


def _sum_floats(sums: Any, rows: Array, weights: Array | None) -> None:
    if weights is not None or not -LARGEST < rows.min() <= rows.max() < LARGEST:
        good = np.all(np.abs(rows) < LARGEST, axis=1)
        if weights is not None:
            good &= (weights > 0) & (weights < LARGEST)
            weights = weights[good]
        sums.skipped = int(np.count_nonzero(~good))
        rows = rows[good]
    sums.count, fading = len(rows), None
    if not sums.count:
        return
    if sums.fading:
        fading = np.exp2(np.arange(1 - len(rows), 1) / sums.fading.half_life)
        weights = fading if weights is None else weights * fading
    if isinstance(sums, MomentSums):
        _sum_moments(sums, rows, weights, fading)
    else:
        (_sum_line if isinstance(sums, LineSums) else _sum_powers)(sums, rows, weights)


@cache
def _pairs(layout: bytes) -> tuple[list[int], list[tuple[int, int]]]:
    """The keys up to degree two, and for each key in `layout` two of them that multiply to it.

    The first of the two is 1 or a square wherever it can be, so that few different ones are used.
    """
    low = [key for key in layout if degree(key) <= 2]
    firsts = [0, *(2 * axis for axis in AXES if axis in low), *low]
    chosen = [next(a for a in firsts if key - a in low) for key in layout]
    return low, [(low.index(a), low.index(key - a)) for a, key in zip(chosen, layout, strict=True)]


def _multiply_out(table: Any, low: list[int], dimensions: int) -> None:
    """Fill the rows of pair products, given the rows 1, x, y and z."""
    for a in range(1, dimensions + 1):
        for b in range(1, a + 1):
            np.multiply(table[a], table[b], out=table[low.index(low[a] + low[b])])


def _aligned(rows: int, columns: int) -> Array:
    """An empty table that starts on a line of the cache, where vector instructions are fastest."""
    room = np.empty(rows * columns + CACHE_LINE // 8)
    start = -room.ctypes.data % CACHE_LINE // 8
    return room[start : start + rows * columns].reshape(rows, columns)


def _steps(rows: Array, scratch: Array) -> Array:
    """The distance from each row to the next, worked out in `scratch`, which is in the cache."""
    count, size = len(rows) - 1, rows.shape[1]
    steps, lengths = scratch[: count * size].reshape(count, size), scratch[count * size :][:count]
    np.subtract(rows[1:], rows[:-1], out=steps, dtype=float)
    if size == 2:
        np.abs(steps.view(complex)[:, 0], out=lengths)  # Twice as fast.
    else:
        np.sqrt(np.einsum("ij,ij->i", steps, steps), out=lengths)
    return lengths


def _tally(
    tally: Tally, rows: Array, columns: Array, is_new: Array | None, fading: Array | None = None
) -> None:
    """Add `rows`, which are quicker to search as `columns`, from any origin.

    `is_new` marks the rows that are no repeat, and is None if all are.
    """
    if is_new is not None:
        tally.repeats += np.sum(~is_new * (1 if fading is None else fading)).item()
    for axis, column in enumerate(columns):
        for ends, at, sign in (
            (tally.lowest, column.argmin(), -1),
            (tally.highest, column.argmax(), 1),
        ):
            value = rows[at, axis].item()
            if sign * value >= sign * ends[axis].value:
                hits = column == column[at] if is_new is None else (column == column[at]) & is_new
                count = np.count_nonzero(hits) if fading is None else np.ceil(fading[hits].sum())
                ends[axis].meet(value, int(count))


def _sum_moments(
    sums: MomentSums, rows: Array, weights: Array | None, fading: Array | None
) -> bool:
    """False if a value was not finite, or was too large."""
    size = sums.dimensions
    low, pairs = _pairs(sums.layout.keys)
    if weights is None:
        origin = rows[:: 1 + len(rows) // 1000].mean(axis=0, dtype=float)
    else:
        origin = np.average(rows, axis=0, weights=weights)
    firsts, gram, path = sorted({a for a, _ in pairs}), np.zeros((len(low), len(low))), 0.0
    run = min(RUN, len(rows))
    whole = _aligned(len(low), min(MOMENT_TILE, len(rows) + -len(rows) % run))
    whole[0] = 1
    for start in range(0, len(rows), MOMENT_TILE):
        span = slice(start, start + MOMENT_TILE)
        steps = _steps(rows[max(start - 1, 0) : span.stop], whole[size + 1 :].ravel())
        path += (steps if fading is None else steps * fading[max(start, 1) : span.stop]).sum()
        has_repeats = not steps.min(initial=1) > 0
        is_new = np.append([True] * (not start), steps != 0) != 0 if has_repeats else None
        tile = rows[span]
        count, padding = len(tile), -len(tile) % run
        table = whole[:, : count + padding]
        table[1 : size + 1, count:] = 0
        for axis in range(size):
            np.subtract(tile[:, axis], origin[axis], out=table[1 + axis, :count], dtype=float)
        faded = None if fading is None else fading[span]
        _tally(sums.tally, tile, table[1 : size + 1, :count], is_new, faded)
        _multiply_out(table, low, size)
        runs = table[1:].reshape(len(low) - 1, -1, run).transpose(1, 0, 2)
        # Row by row: a matrix product this thin is slower, and finds most sums twice.
        for a in firsts:
            row = table[a] if weights is None else table[a] * np.pad(weights[span], (0, padding))
            gram[a, 1:] += (runs @ row.reshape(-1, run, 1)).sum(axis=(0, 2))
    gram[0, 0] = len(rows) if weights is None else weights.sum()
    sums.fill(len(rows), origin.tolist(), [float(gram[pair]) for pair in pairs], float(path))
    sums.first, sums.last = rows[0].astype(float).tolist(), rows[-1].astype(float).tolist()
    limit = LARGEST / 2
    return bool(np.all(np.abs(gram) < limit**4) and np.all(np.abs(origin) < limit))


def _center(rows: Array, weights: Array | None) -> tuple[list[float], list[Array]]:
    """An origin near the mean, and each column measured from it. Large integers lose no digits."""
    origin, columns = [], []
    for column in rows.T:
        first = column[0].item()
        if column.dtype.kind in "iu":
            column = column.astype(np.int64)
        start = shifted_origin(first, float(np.average(column - first, weights=weights)), first)
        origin.append(start)
        columns.append((column - start).astype(float, copy=False))
    return origin, columns


def _sum_line(sums: LineSums, rows: Array, weights: Array | None) -> None:
    origin, (x, y) = _center(rows, weights)
    wx = x if weights is None else weights * x
    xx = float(wx @ x)
    slope = float(wx @ y) / xx if xx else 0.0
    r = y - slope * x
    wr = r if weights is None else weights * r
    sums.x0, sums.y0, sums.slope = *origin, slope
    block = sums.block
    block.weight = float(len(x) if weights is None else weights.sum())
    block.xx, block.rr, block.xr = xx, float(wr @ r), float(wx @ r)
    block.x, block.r = float(wx.sum()), float(wr.sum())
    steps = np.diff(r)
    block.steps = float(steps @ (steps if weights is None else weights[1:] * steps))
    sums.first_x, sums.last_x = x[[0, -1]].tolist()
    sums.first_r, sums.last_r = r[[0, -1]].tolist()


def _sum_powers(sums: PowerSums, rows: Array, weights: Array | None) -> None:
    (*sums.origin, sums.y_origin), columns = _center(rows, weights)
    for index, column in enumerate(columns[:-1]):
        if column.any():
            exponent = int(np.frexp(np.abs(column).max())[1])
            sums.scales[index] = min(sums.scales[index], 2.0**-exponent)
    triangle = np.zeros((0, sums.factor.size))
    for start in range(0, len(rows), TILE):
        tile = [column[start : start + TILE] for column in columns]
        design = [np.ones(len(tile[0]))]
        for column, scale in zip(tile, sums.scales, strict=False):
            design.append(column * scale)
            for _ in range(1, sums.degree):
                design.append(design[-1] * column * scale)
        table = np.array([*design, tile[-1]])
        if weights is not None:
            table *= np.sqrt(weights[start : start + TILE])
        triangle = np.asarray(np.linalg.qr(np.hstack([triangle.T, table]).T, mode="r"))
    for row in triangle.tolist():
        sums.factor.update(row, 1.0)
    residuals, coefficients = columns[-1], sums.factor.coefficients()
    residuals -= coefficients[0]
    for index, (column, scale) in enumerate(zip(columns, sums.scales, strict=False)):
        column *= scale
        own = coefficients[1 + index * sums.degree :][: sums.degree]
        residuals -= evaluate([0.0, *own], column)
    if weights is not None:
        residuals *= np.sqrt(weights)
    steps = np.diff(residuals)
    sums.step_variance = float(steps @ steps) / sums.faded(sums.count)
    sums.last_residual = float(residuals[-1])


def _sum_exactly(sums: ExactSums, rows: Array) -> None:
    values = rows.astype(float) - sums.zero
    good = np.all((values >= -32768) & (values <= 32767) & (values == np.floor(values)), axis=1)
    points = np.zeros((np.count_nonzero(good), 3), dtype=np.int64)
    points[:, : sums.dimensions] = values[good]
    low, pairs = _pairs(sums.layout.keys)
    gram = np.zeros((2 * len(low), 2 * len(low)), dtype=np.int64)
    for start in range(0, len(points), TILE):
        tile = points[start : start + TILE, : sums.dimensions]
        table = np.ones((len(low), len(tile)), dtype=np.int64)
        table[1 : sums.dimensions + 1] = tile.T
        _multiply_out(table, low, sums.dimensions)
        # Products of 15-bit halves, and a tile's sums of them, are exact in float64.
        halves = np.vstack([table & 32767, table >> 15]).astype(float)
        gram += (halves @ halves.T).astype(np.int64)
    cells, high = gram.tolist(), len(low)
    totals = [
        cells[a][b]
        + (cells[a + high][b] + cells[a][b + high] << 15)
        + (cells[a + high][b + high] << 30)
        for a, b in pairs
    ]
    steps = np.abs(np.diff(points, axis=0))
    path = int(3 * steps.max(axis=1).sum() + 2 * steps.sum())
    first, last = points[[0, -1]].tolist() if len(points) else ([], [])
    lags, tally = [0, 0, 0], Tally(sums.dimensions)
    if sums.is_line:
        products = (points[1:, :2].T @ points[:-1, :2]).tolist()
        lags = [products[0][0], products[0][1] + products[1][0], products[1][1]]
    elif len(points):
        _tally(tally, points, points.T[: sums.dimensions], np.append(True, steps.any(axis=1)))
    sums.totals = ExactTotals(len(rows) - len(points), first, last, path, totals, lags, tally)
