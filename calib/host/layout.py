"""Working out how a log is laid out, from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from calib.host.fields import (
    MISSING,
    SEPARATORS,
    SUMMARIES,
    Field,
    has_monitor_time,
    printable,
    split,
    to_number,
)

# The nine fields of the `Raw:` and `Uni:` lines that MotionCal's sketches print.
_MOTIONCAL = ["ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"]

_DIGIT = re.compile(r"\d").search

Shape = tuple[str | None, ...]  # For each field, its number's label, or None if it has no number.


class LogError(ValueError):
    """A log cannot be read. The message names the cause, and the option that settles it."""


@dataclass
class Layout:
    """`start` is the index of the first data line; `header` that of the names, if any."""

    separator: str
    decimal: str
    shape: Shape
    widest: int  # The most fields that a data line has, with trailing empty ones.
    words: dict[int, str]  # Text fields that every data line must repeat.
    names: list[str]
    header: int | None
    start: int
    sample: list[list[Field]]
    plain: bool  # Whether NumPy can parse the lines as they are.

    def describe(self) -> str:
        text = "separated by " + SEPARATORS[self.separator]
        text += ", with decimal commas" * (self.decimal == ",")
        if tag := self.words.get(0) or self.shape[0]:
            text += f", lines that start with {printable(tag)!r}"
        return text + ("" if self.header is None else f", names on line {self.header + 1}")

    def mismatch(self, fields: list[Field]) -> str:
        """Why a line is not a data line; empty if it is one."""
        if (
            tuple([one.label if one.number else 0 for one in fields]) == self.shape
            and not self.words
        ):
            return ""
        if not any(field.number for field in fields):
            return "text"
        if any(field.text.lower().rstrip(":s") in SUMMARIES for field in fields):
            return "a summary"
        extra = fields[len(self.shape) :]
        # Under a header, rows may leave off its last columns if those are text.
        needed = max(index for index, label in enumerate(self.shape) if label is not None) + 1
        if len(fields) < needed:
            return "too few fields"
        if any(field.text for field in extra):
            return "too many fields"
        for index, (field, label) in enumerate(zip(fields, self.shape, strict=False)):
            if index in self.words and field.text != self.words[index]:
                return "another kind of line"
            if label is not None and field.text.lower() not in MISSING:
                if not field.number:
                    return "text in place of a number"
                if field.label != label:
                    return "another kind of line"
        return ""

    def values(self, column: int) -> list[float]:
        """The numbers that the sampled lines have in one field."""
        found = []
        for fields in self.sample:
            try:
                found.append(to_number(fields[column].number, self.decimal))
            except (ValueError, IndexError):
                continue
        return found


def _shape(fields: list[Field]) -> Shape:
    while fields and not fields[-1].text:
        fields = fields[:-1]
    return tuple([field.label if field.number else None for field in fields])


def _numbers(shape: Shape) -> int:
    return sum(label is not None for label in shape)


def _commonest(table: list[list[Field]]) -> tuple[float, Shape]:
    """The shape that holds the most numbers, and a score for the separator that gave it."""
    # Digits inside text are a sign of the wrong separator.
    kinds = Counter(
        (_shape(fields), sum([1 for one in fields if not one.number and _DIGIT(one.text)]))
        for fields in table
    )
    scores: Counter[Shape] = Counter()
    for (shape, muddled), count in kinds.items():
        words = len(shape) - _numbers(shape) + sum(bool(label) for label in shape)
        if _numbers(shape):
            scores[shape] += count * (100 * _numbers(shape) - 45 * muddled - words)
    shape, score = scores.most_common(1)[0] if scores else ((), 0)
    return score, shape


def _decimal(sample: list[list[Field]], given: str | None) -> str:
    numbers = [field.number for fields in sample for field in fields]
    with_commas = [number for number in numbers if "," in number]
    if given or not with_commas:
        return given or "."
    if any(
        number.rfind(".") > number.rfind(",") or number.count(",") > 1 for number in with_commas
    ):
        return "."
    if all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", number) for number in with_commas):
        raise LogError(
            f"The comma in {with_commas[0]} could mark decimals or thousands: "
            "pass --decimal , for decimals, or --decimal . for thousands."
        )
    return ","


def _kind(fields: list[Field]) -> str:
    """The word in a line's first two fields that says what it holds, such as `Raw` or `MAG`."""
    for field in fields[:2]:
        if field.label or (not field.number and re.fullmatch(r"\$?[^\W\d]\w*[:=]?", field.text)):
            return field.label or field.text.rstrip(":=")
    return ""


def _pick_kind(table: list[list[Field]], prefix: str | None) -> str | None:
    """Which lines to read where kinds alternate; None if they do not."""
    kinds = [_kind(fields) for fields in table if sum(bool(field.number) for field in fields) > 1]
    if prefix is not None:
        if prefix and prefix.rstrip(":=") not in kinds:
            raise LogError(f"No line of numbers starts with {prefix!r}.")
        return prefix.rstrip(":=") or None
    common = sorted(
        kind for kind, count in Counter(kinds).items() if kind and count > max(2, len(kinds) / 20)
    )
    if len(common) < 2 or sum(a != b for a, b in pairwise(kinds)) < len(kinds) / 10:
        return None
    if common == ["Raw", "Uni"]:
        return "Raw"
    raise LogError(
        f"The log mixes lines of {printable(', '.join(common))}: pass --prefix with the one "
        "to read, or --prefix '' to read them all."
    )


def _check_one_source(table: list[list[Field]], kind: str | None) -> None:
    """Lines of one kind may still alternate between sensors, as `GYR,0x6A` and `GYR,0x6B` do."""
    tags = [
        f"{fields[0].text},{fields[1].text}"
        for fields in table
        if len(fields) > 3 and _kind(fields) and kind in (None, _kind(fields))
        if not (fields[0].number or fields[1].number)
    ]
    common = sorted(tag for tag, count in Counter(tags).items() if count > max(2, len(tags) / 10))
    if len(common) > 1 and sum(a != b for a, b in pairwise(tags)) > len(tags) / 3:
        raise LogError(
            f"The log mixes lines of {printable(' and '.join(common))}: pass --prefix with the one "
            "to read, or --prefix '' to read them all."
        )


def _leading(table: list[list[Field]], prefix: str | None) -> list[str]:
    """The fields of a prefix that has several. Other lines are blanked in `table`."""
    lead = re.split(r"[,;|\s]+", (prefix or "").strip(",;| \t"))
    if len(lead) < 2 or any(_kind(fields) == prefix for fields in table):
        return []
    for index, fields in enumerate(table):
        is_own = [field.text for field in fields[: len(lead)]] == lead
        table[index] = [Field(text) for text in lead] + fields[len(lead) :] if is_own else []
    if not any(table):
        raise LogError(f"No line of numbers starts with {prefix!r}.")
    return lead


def _header_names(line: str, separator: str, shape: Shape) -> list[str] | None:
    line = re.sub(r"^\s*(?:[#%]+|//|Data:)\s*", "", line)
    tries = [[field.text for field in split(line, separator)]]
    if separator == " ":
        tries += [re.split(r"\s{2,}", line.strip()), re.split(r"\s+(?![(\[])", line.strip())]
    tries += [[field.text for field in split(line, other)] for other in ",\t;"]
    for names in tries:
        over_numbers = [
            name for name, label in zip(names, shape, strict=False) if label is not None
        ]
        numeric = sum(
            bool(re.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?", name)) for name in over_numbers
        )
        named = sum(bool(re.search(r"[^\W\d]", name)) for name in over_numbers)
        # Rows may leave the last columns empty, except where blanks are the separator.
        fits = len(names) == len(shape) or (
            len(names) > len(shape) and separator != " " and names is tries[0]
        )
        if fits and not numeric and named >= max(1, len(over_numbers) - 1):
            return names
    return None


def _find_header(lines: list[str], layout: Layout) -> None:
    above = [index for index in range(layout.start) if lines[index].strip(" \t,;")]
    found = []
    for index in reversed(above[-4:]):
        if names := _header_names(lines[index], layout.separator, layout.shape):
            found.append((index, names))
        elif found:
            break
    # A row of units repeats itself, or is in brackets; the names are above it.
    while len(found) > 1 and (
        len(set(found[0][1])) < len(found[0][1])
        or any(name[:1] in ("(", "[") for name in found[0][1])
    ):
        found.pop(0)
    if found:
        layout.header, layout.names = found[0]
        layout.shape += (None,) * (len(layout.names) - len(layout.shape))


def _label_fields(layout: Layout) -> None:
    """Take names from the lines themselves, as in `Mx 22 My -347` and `x=1,y=2`."""
    first, shape = layout.sample[0], layout.shape
    for index, label in enumerate(shape):
        texts = Counter(fields[index].text for fields in layout.sample if index < len(fields))
        if label is None and texts:
            text, count = texts.most_common(1)[0]
            if text and count >= 0.9 * len(layout.sample) > 2 and not re.search(r"\d\d", text):
                layout.words[index] = text
    names = [
        "" if label is None else label or layout.words.get(index - 1, "").rstrip(":=")
        for index, label in enumerate(shape)
    ]
    if _kind(first) in ("Raw", "Uni") and _numbers(shape) == len(_MOTIONCAL):
        spare = iter(_MOTIONCAL)
        layout.names = ["" if label is None else next(spare) for label in shape]
    elif sum(map(bool, names)) > 1:
        layout.names = names


def _is_numbered_header(sample: list[list[Field]]) -> bool:
    """pandas names unnamed columns 0, 1, 2. Above rows of decimals, that is no sample."""
    texts = [field.text for field in sample[0] if field.text]
    below = [field.text for fields in sample[1:5] for field in fields[-len(texts) :]]
    counting = len(texts) > 2 and texts == [str(number) for number in range(len(texts))]
    return counting and bool(below) and all("." in text for text in below)


def _steady_start(table: list[list[Field]], order: list[int], rows: list[int]) -> int:
    """The first data line that is not a lone one, such as offsets, among the opening text."""
    data = set(rows)
    runs = (a for a, b, c in zip(order, order[1:], order[2:], strict=False) if {a, b, c} <= data)
    steady = next(runs, rows[0])
    between = [table[index] for index in order if rows[0] < index < steady]
    has_text = any(not any(field.number for field in fields) for fields in between)
    return steady if has_text and rows.index(steady) <= 3 else rows[0]


def _separator(trial: list[str]) -> str:
    text = "".join(trial)
    # Those that are absent all give whole lines, so one stands for them all.
    absent = [mark for mark in SEPARATORS if mark not in text]
    marks = [mark for mark in SEPARATORS if mark not in absent[1:]]
    return max(marks, key=lambda mark: _commonest([split(line, mark) for line in trial])[0])


def infer(lines: list[str], prefix: str | None = None, decimal: str | None = None) -> Layout:
    """The layout of a log that starts with `lines`. Raises `LogError` unless there is just one."""
    # The separator shows in a few lines; the later ones are the likeliest to be data.
    filled = [line for line in lines if line.strip()]
    separator = _separator(filled[-200:])
    table = [split(line, separator) if line.strip() else [] for line in lines]
    lead = _leading(table, prefix)
    kind = None if lead else _pick_kind(table, prefix)
    if not lead and prefix != "":
        _check_one_source(table, kind)
    others = {
        index for index, fields in enumerate(table) if kind and _kind(fields) not in (kind, "")
    }
    _, shape = _commonest([fields for fields in table if kind is None or _kind(fields) == kind])
    if not shape:
        raise LogError("There are no lines of numbers in it." if filled else "It is empty.")
    # A column that is often empty still belongs to the table.
    width = max((len(fields) for fields in table if _shape(fields) == shape), default=0)
    for other in sorted(set(map(_shape, table)), key=len):
        if len(shape) < len(other) <= width and other[: len(shape)] == shape:
            shape = other
    layout = Layout(separator, ".", shape, len(shape), {}, [], None, 0, [], False)
    order = [
        index
        for index, fields in enumerate(table)
        if any(field.text for field in fields) and index not in others
    ]
    rows = [index for index in order if not layout.mismatch(table[index])]
    if not rows:
        raise LogError("There are no lines of numbers in it.")
    layout.start, steady = rows[0], _steady_start(table, order, rows)
    _find_header(lines, layout)
    # Under a header the first lines are data, unless blanks let any title pass for one.
    if steady != rows[0] and (layout.header is None or separator == " "):
        layout.start, layout.header, layout.names = steady, None, []
        _find_header(lines, layout)
    layout.sample = [table[index] for index in rows if index >= layout.start]
    layout.widest = Counter(map(len, layout.sample)).most_common(1)[0][0]
    layout.decimal = _decimal(layout.sample, decimal)

    if layout.header is None and _is_numbered_header(layout.sample):
        layout.names = [field.text and "#" + field.text for field in layout.sample.pop(0)]
        layout.header, layout.start = layout.start, layout.start + 1
    if layout.header is None:
        _label_fields(layout)
    if kind:
        layout.words |= {
            index: field.text
            for index, field in enumerate(layout.sample[0][:2])
            if field.text.rstrip(":=") == kind
        }
    layout.words |= dict(enumerate(lead))
    layout.plain = not (layout.words or any(shape) or has_monitor_time(lines[layout.start]))
    return layout
