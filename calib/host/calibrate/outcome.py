"""What came of calibrating from a log: the result or the refusal, and what to do with it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from calib import text
from calib.host import exports, report
from calib.host.check import Check, check
from calib.host.families.model import Findings, Solved
from calib.host.files import check_outputs, check_picture, write
from calib.host.kinds import FilePath, LogLike
from calib.host.logs import Columns
from calib.host.logs.fields import printable
from calib.host.plots.canvas import Page, drawn
from calib.host.provenance import as_saved
from calib.state import calibration

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTHING_MORE = "It is ready to save, and then to apply or export."


@dataclass(repr=False, eq=False)
class Outcome(Findings[Solved]):
    """It prints as its report, and is false if there is no `result`.

    Then `reason` and `message` say why. `learner` is the fit or calibrator, `notes` say what was
    inferred and what was passed over, and `facts` holds the counts.
    """

    file: str | None = None
    inputs: list[str] = field(default_factory=list)  # The files that were read.

    def __bool__(self) -> bool:
        return self.result is not None

    def __repr__(self) -> str:
        return self.report().rstrip()

    def report(self) -> str:
        """What the command prints: the verdict, what to do next, and the parameters."""
        if self.result is None:
            return f"Refused ({self.reason}): {self.message}\n"
        advice = [f"Next: {one}" for one in self.advice or [_NOTHING_MORE]]
        table = text.aligned(self.result.table(self.names) + self.details)
        key = " (± is one standard error)" if any("±" in line for line in table) else ""
        title = f"Details of the {self.result.model} fit{key}:"
        return "\n".join([*self.verdict, *advice, "", title, *table, ""])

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

    def apply(self, log: LogLike, output: FilePath | None = None, columns: Columns = None) -> Any:
        """Correct a log. A frame gives a frame, and an array an array; `output` is a CSV file."""
        from calib.host import rewriting  # It needs Polars at once.

        check_outputs(self.inputs, output)
        return rewriting.apply(self, log, output, columns)

    def check(self, log: LogLike, columns: Columns = None, tolerance: float | None = None) -> Check:
        """Whether it still holds for another log. The answer is false if not."""
        return check(self, log, columns, tolerance)

    def export(self, to: str, output: FilePath | None = None, name: str = "calib") -> str:
        """As "c", "micropython" or "adafruit". The text is also written to any `output`."""
        check_outputs(self.inputs, output)
        return exports.export(self, to, output, name)

    def plot(self, path: FilePath | None = None) -> Figure:
        """Draw the log and the result, or the refusal; and write any .png, .svg or .pdf."""
        check_picture(path)
        check_outputs(self.inputs, path)
        if (draw := self.draw) is None:
            raise ValueError("There is no log to draw.")
        title, _, numbers = self.report().partition("\n")
        title = f"{printable(self.file)}: {title}" if self.file else title

        def whole(page: Page) -> None:
            if len(self.sample):
                draw(page, self.result)

        return drawn(whole, title, numbers, not self, path)
