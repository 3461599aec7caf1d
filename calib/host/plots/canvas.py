"""What every picture has in common. Matplotlib is imported only when one is drawn."""

import io
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calib.host.files import write
from calib.host.judging.residuals import robust_sd
from calib.host.kinds import Array, FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
else:
    Axes = Figure = Any

RAW, FIT, BAD, FAINT = "#3b6ea5", "#1b7f5c", "#c2402f", "#8a8f98"
SPIKE = 6  # Times the usual residual.
BAND = 1.96  # Standard deviations either way, that hold 95%.
_LINE_HEIGHT = 0.15  # Inches.

Page = Callable[[float], Any]  # It gives a figure to draw on, of this height in inches.


def drawn(
    draw: Callable[[Page], None], title: str, numbers: str, is_bad: bool, path: FilePath | None
) -> Figure:
    """A picture with `numbers` set beneath it, which is also written to any `path`."""
    import matplotlib.figure

    wrapper = textwrap.TextWrapper(128, subsequent_indent=" " * 16)
    lines = [part for line in numbers.splitlines() for part in wrapper.wrap(line)]
    foot = _LINE_HEIGHT * (len(lines) + 1)

    def page(height: float) -> Any:
        figure.set_size_inches(10, height + foot)
        top, bottom = figure.subfigures(2, squeeze=False, height_ratios=(height, foot))[:, 0]
        bottom.text(0.03, 0.97, "\n".join(lines), va="top", family="monospace", fontsize=8.5)
        return top

    def encoded(kind: str = "png") -> bytes:
        figure.savefig(data := io.BytesIO(), format=kind, dpi=110)
        return data.getvalue()

    # Column names are the user's text, not formulas.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "axes.titlesize": 10}):
        figure = matplotlib.figure.Figure(figsize=(10, 1), layout="constrained")
        figure.suptitle(textwrap.fill(title, 120), color=BAD if is_bad else "black", fontsize=11)
        draw(page)
        if path:
            write(path, encoded(Path(path).suffix[1:].lower()))
    vars(figure)["_repr_png_"] = encoded  # A notebook then shows it, even without pyplot.
    return figure


def dots(axes: Axes, x: Array, y: Array, color: str = RAW, label: str | None = None) -> None:
    size, is_dense = float(np.clip(3000 / max(len(x), 1), 1.5, 20)), len(x) > 3000
    axes.scatter(x, y, s=size, color=color, alpha=0.7, lw=0, label=label, rasterized=is_dense)


def crosses(axes: Axes, x: Array, y: Array, label: str) -> None:
    if len(x):
        axes.scatter(x, y, marker="x", s=18, color=BAD, linewidths=0.9, label=label)


def band(axes: Axes, x: Any, middle: Any, sd: Any, color: str = FIT, label: str = "") -> None:
    low, high = middle - BAND * sd, middle + BAND * sd
    axes.fill_between(x, low, high, color=color, alpha=0.18, linewidth=0, label=label)


def residuals(axes: Axes, x: Array, errors: Array, xlabel: str, ylabel: str) -> None:
    dots(axes, x, errors)
    axes.axhline(0, color=FIT, linewidth=1)
    axes.set(xlabel=xlabel, ylabel=ylabel, title="Residuals")


def usual_range(values: Array) -> tuple[float, float]:
    """Around all but the spikes, which would flatten the rest."""
    gaps = np.abs(values - np.median(values))
    kept = values[gaps <= SPIKE * (max(robust_sd(values), np.quantile(gaps, 0.75)) or gaps.max())]
    room = 0.08 * np.ptp(kept) or abs(kept[0]) / 20 or 1
    return kept.min() - room, kept.max() + room
