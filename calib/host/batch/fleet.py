"""A batch's rows as one table, and a summary of them all."""

from __future__ import annotations

import io
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from calib.host.batch.journal import Record
from calib.host.batch.unit import BAD_ROWS
from calib.host.batch.verdicts import WORDS, Judge, Verdict
from calib.host.files import writing
from calib.host.logs.fields import as_text, printable
from calib.host.plots.canvas import drawn
from calib.host.plots.fleet import draw_fleet
from calib.host.report import counted

if TYPE_CHECKING:
    import polars

_PAGE = 2000  # Rows in memory at a time.
_MOST_NAMED = 20  # Units that do not pass.
_HEADINGS = ("mean", "sd", "lowest", "highest")
_UNSUMMARISED = ("error", "temperatures", "freedom", "dead_axes", "ready", "gyro_unit", *BAD_ROWS)

Judged = tuple[Record, Verdict, str]  # The last is the file that its calibration is kept in.


class Spread(NamedTuple):
    """Of one column, over the units that pass."""

    count: int  # type: ignore[assignment]
    mean: float
    sd: float
    low: float
    high: float


@dataclass(repr=False)
class Fleet:
    """How many units got each of the `verdicts`, and the `spreads` of the parameters of those that
    pass. `failed` has the first few of the others, by their files.
    """

    verdicts: Counter[str] = field(default_factory=Counter)
    spreads: dict[str, Spread] = field(default_factory=dict)
    failed: dict[str, Verdict] = field(default_factory=dict)

    @property
    def passed_share(self) -> float:
        """The yield."""
        return self.verdicts["pass"] / self.verdicts.total()

    def __repr__(self) -> str:
        return self.report().rstrip()

    def headline(self) -> str:
        counts = ", ".join(f"{self.verdicts[word]} {word}" for word in WORDS)
        percent = int(1000 * self.passed_share) / 10  # Never rounded up to all.
        return f"{counted(self.verdicts.total(), 'file')}: {counts}. The yield is {percent:g}%."

    def report(self) -> str:
        lines = [self.headline()]
        for file, (word, _, message) in self.failed.items():
            lines.append(f"  {word:<10}  {printable(file, 200)}: {printable(message, 200)}")
        if more := self.verdicts.total() - self.verdicts["pass"] - len(self.failed):
            lines.append(f"  and {more} more, which the table names")
        width = max(map(len, [*self.spreads, "Those that pass"]))
        if self.spreads:
            headings = "".join(map("{:>13}".format, _HEADINGS))
            lines.append(f"{'Those that pass':<{width + 2}}{headings}")
        for name, one in self.spreads.items():
            lines.append(f"  {name:<{width}}" + "".join(map("{:>13.5g}".format, one[1:])))
        return "\n".join(lines) + "\n"


def _is_summarised(column: str) -> bool:
    is_mirrored = column[-3:] in ("_yx", "_zx", "_zy")
    return not (is_mirrored or any(word in column for word in _UNSUMMARISED))


def _pages(
    units: Iterator[Judged], judge: Judge, fleet: Fleet, is_csv: bool
) -> Iterator[polars.DataFrame]:
    import polars

    def cell(text: str) -> str:
        text = text.encode(errors="replace").decode()
        return as_text(text) if is_csv else text

    texts = dict.fromkeys(("file", "verdict", "reason", "message"), str)
    while page := list(islice(units, _PAGE)):
        rows = []
        for record, verdict, kept in page:
            fleet.verdicts[verdict.word] += 1
            if verdict.word != "pass" and len(fleet.failed) < _MOST_NAMED:
                fleet.failed[record.file] = verdict
            words = [cell(text) or None for text in (record.file, *verdict)]
            rows.append([*words, *map(record.numbers.get, judge.columns), cell(kept) or None])
        schema = texts | judge.columns | {"kept": str}
        yield polars.DataFrame(rows, schema, orient="row", strict=False)


def _spreads(table: polars.LazyFrame, columns: list[str]) -> dict[str, Spread]:
    import polars

    found = {}
    for name in columns:  # One at a time, to keep the memory flat.
        column = polars.col(name).cast(polars.Float64)
        passed = table.filter(polars.col("verdict") == "pass", column.is_finite())
        figures = column.count(), column.mean(), column.std(), column.min(), column.max()
        row = passed.select(**dict(zip(Spread._fields, figures))).fill_null(0).collect().row(0)
        found[name] = Spread(*row)
    return {name: one for name, one in found.items() if one.count}


def summarised(
    units: Iterable[Judged], judge: Judge, path: Path, keeps: bool, picture: Path | None
) -> Fleet:
    """Write the table to `path`, and draw any `picture` of it."""
    import polars

    fleet, is_csv = Fleet(), path.suffix.lower() != ".parquet"
    with tempfile.TemporaryDirectory() as folder, writing(path) as file:
        parts: list[Path] = []
        for page in _pages(iter(units), judge, fleet, is_csv):
            page = page if keeps else page.drop("kept")
            if is_csv:
                file.write(page.write_csv(include_header=not parts).encode())
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            parts[-1].write_bytes(_as_parquet(page))
        table = polars.scan_parquet(parts, glob=False)
        if not is_csv:
            file.write(_as_parquet(table.collect()))
        columns = list(filter(_is_summarised, judge.columns))
        fleet.spreads = _spreads(table, columns)
        if picture:
            shown = [*judge.given, *columns]
            draw = partial(draw_fleet, table=table, limits=judge.limits, columns=shown)
            drawn(draw, fleet.headline(), "", not columns, picture)
    return fleet


def _as_parquet(table: polars.DataFrame) -> bytes:
    """Python then writes the file, so that a full disk is an `OSError`."""
    data = io.BytesIO()
    table.write_parquet(data)
    return data.getvalue()
