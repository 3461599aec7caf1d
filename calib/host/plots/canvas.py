"""What every picture has in common."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from calib.host.files import writing
from calib.host.kinds import Array

RAW, FIT, BAD, FAINT = "#3b6ea5", "#1b7f5c", "#c2402f", "#8a8f98"

SPIKE = 6  # Times the usual miss.
_LINE_HEIGHT = 0.15  # Inches.


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, 128, subsequent_indent=" " * 16)


@contextmanager
def picture(
    path: str, title: str, height: float, refused: bool, numbers: str = ""
) -> Iterator[Any]:
    """A figure to draw on, which is then written to `path`. `height` is in inches.

    `numbers` are set beneath it, as a table.
    """
    # Column names are the user's text, not formulas.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "axes.titlesize": 10}):
        lines = [part for line in numbers.splitlines() for part in _wrapped(line)]
        foot = _LINE_HEIGHT * (len(lines) + 1) if lines else 0
        figure = Figure(figsize=(10, height + foot), layout="constrained")
        figure.suptitle(textwrap.fill(title, 120), color=BAD if refused else "black", fontsize=11)
        if lines:
            grid = figure.add_gridspec(2, height_ratios=(height, foot))
            top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
            bottom.text(0.03, 0.97, "\n".join(lines), va="top", family="monospace", fontsize=8.5)
        yield top if lines else figure
        with writing(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=110)


def dots(axes: Axes, x: Array, y: Array, color: str = RAW, label: str | None = None) -> None:
    size = float(np.clip(3000 / max(len(x), 1), 1.5, 20))
    axes.scatter(
        x, y, s=size, color=color, alpha=0.7, linewidths=0, label=label, rasterized=len(x) > 3000
    )


def residuals(axes: Axes, x: Array, misses: Array, xlabel: str, ylabel: str) -> None:
    dots(axes, x, misses)
    axes.axhline(0, color=FIT, linewidth=1)
    axes.set(xlabel=xlabel, ylabel=ylabel, title="Residuals")
