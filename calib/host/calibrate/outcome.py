"""What came of calibrating from a log: the result or the refusal, the report and the picture."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal

import numpy as np

from calib.base import FitError
from calib.host import report
from calib.host.files import check_outputs, write
from calib.host.kinds import Array, FilePath
from calib.host.logs.fields import printable
from calib.host.provenance import Provenance, as_saved
from calib.state import calibration

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from calib.base import Reason, Result

    Solved = TypeVar("Solved", bound=Result, default=Any)  # Where the model is not known.
else:
    from typing import TypeVar

    Solved = TypeVar("Solved")

PICTURES = (".png", ".svg", ".pdf")


def require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise ValueError(
            f'This needs the {extra} extra: in the checkout, run pip install ".[{extra}]"'
        )


def check_picture(path: FilePath) -> None:
    require("matplotlib", "plot")
    if Path(path).suffix.lower() not in PICTURES:
        raise ValueError("--plot needs a name that ends in .png, .svg or .pdf.")


@dataclass
class Outcome(Generic[Solved]):
    """With no `result`, `reason` and `message` say why. `learner` is the fit or calibrator.

    `notes` say what was inferred and what was passed over, and `facts` holds the counts.
    """

    result: Solved | None = None
    reason: Reason | Literal[""] = ""
    message: str = ""
    learner: Any = None
    provenance: Provenance | None = None
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    names: list[str] = field(default_factory=list, repr=False)
    sample: Array = field(default_factory=lambda: np.empty(0), repr=False)  # Of the rows used.
    file: str | None = field(default=None, repr=False)
    inputs: list[str] = field(default_factory=list, repr=False)  # The files that were read.
    lead: list[tuple[str, str]] = field(default_factory=list, repr=False)  # The report's first.
    rows: list[tuple[str, str]] = field(default_factory=list, repr=False)  # More, for the report.
    saved: dict[str, Any] = field(default_factory=dict, repr=False)  # More, for the file.
    draw: Callable[[str, str], None] | None = field(default=None, repr=False)  # Path and title.

    def refuse(self, reason: Reason, message: str) -> None:
        self.result, self.reason, self.message = None, reason, message

    def required(self) -> Solved:
        """The result. Raises `FitError` if there is none."""
        if self.result is None:
            raise FitError(self.reason or "too_few", self.message)
        return self.result

    def report(self) -> str:
        """What the command prints."""
        if self.result is None:
            return f"Refused ({self.reason}): {self.message}\n"
        return report.to_text(self.result, self.names, self.lead, self.rows)

    def numbers(self) -> str:
        """For the picture, whose title has the status."""
        rows = [row for row in self.rows if not row[0].endswith("status")]
        return report.to_text(self.result, self.names, self.lead, rows) if self.result else ""

    def to_json(self) -> str:
        """What it prints with `--json`."""
        refusal = {"reason": self.reason, "message": self.message}
        return report.to_json((vars(self.result) if self.result else refusal) | self.facts)

    def calibration(self) -> str:
        """What `save` writes."""
        saved = self.saved | (as_saved(self.provenance) if self.provenance else {})
        return calibration.to_json(self.required(), saved)

    def save(self, path: FilePath) -> None:
        """Write the calibration as JSON, with what it is for."""
        check_outputs(self.inputs, path)
        write(path, self.calibration())

    def plot(self, path: FilePath) -> None:
        """Draw the log and the result, or the refusal, to a .png, .svg or .pdf."""
        check_picture(path)
        check_outputs(self.inputs, path)
        if self.draw is None:
            raise ValueError("There is no log to draw.")
        result, verdict = self.result, f"refused ({self.reason}). {self.message}"
        if result:
            verdict = self.message or f"{result.model} from {result.count} {result.counted}"
            if (self.facts.get("error") or {}).get("holds") is False:
                verdict += " It fits only part of the log."
        self.draw(os.fspath(path), f"{printable(self.file)}: {verdict}" if self.file else verdict)


def drawing(
    role: str, outcome: Outcome, rows: Array, dropped: Array, rests: Array | None = None
) -> Callable[[str, str], None]:
    """An outcome's `draw` for one sensor. Matplotlib is imported only if it is called."""

    def draw(path: str, title: str) -> None:
        from calib.host.plots.sensor import plot

        plot(
            path,
            role,
            rows,
            dropped,
            outcome.names,
            outcome.result,
            title,
            outcome.numbers(),
            rests,
        )

    return draw
