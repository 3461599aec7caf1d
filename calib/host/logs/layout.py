"""Working out how a log is laid out, from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from dataclasses import field as _field
from itertools import pairwise

from calib.host.logs.fields import MISSING, SEPARATORS, SUMMARIES, Field, printable, split
from calib.host.logs.table import LogError

# The nine fields of the `Raw:` and `Uni:` lines that MotionCal's sketches print.
_MOTIONCAL = ["ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"]

MOST_COLUMNS = 2000
_OFTEN = 0.02  # Of the lines.
_FIRST_LINES = 80
_ONE_DIGIT = str.maketrans("023456789", "1" * 9)
_SPACED_NUMBERS = re.compile(r"(?:^|[\t ])[-+]?[\d.,]+ +[-+]?[\d.,]+(?:\s|$)").search
_DIGIT = re.compile(r"\d").search
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+\s?([^\d\s.,]+)").fullmatch

Shape = tuple[str | None, ...]  # For each field, its number's label, or None if it has no number.


@dataclass
class Layout:
    """`start` is the index of the first data line; `header` that of the names, if any."""

    separator: str
    decimal: str
    shape: Shape
    widest: int  # The most fields that a data line has, with trailing empty ones.
    sparse: set[int]  # Columns of numbers that are often empty, or left off the end of a line.
    words: dict[int, str] = _field(default_factory=dict)  # Text that every data line repeats.
    names: list[str] = _field(default_factory=list)
    units: list[str] = _field(default_factory=list)
    header: int | None = None
    start: int = 0
    sample: list[list[Field]] = _field(default_factory=list)
    is_plain: bool = True  # Whether its fields have no quotes or padding to take off.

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
        missing = enumerate(self.shape[len(fields) :], len(fields))
        if any(label is not None and index not in self.sparse for index, label in missing):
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


def _shape(fields: list[Field]) -> Shape:
    while fields and not fields[-1].text:
        fields = fields[:-1]
    return tuple([field.label if field.number else None for field in fields])


def _is_missing(field: Field) -> bool:
    return field.text.lower() in MISSING


def _numbers(shape: Shape) -> int:
    return sum(label is not None for label in shape)


def _forms(lines: list[str]) -> list[str]:
    """Each line with its runs of digits as one digit, and its numbers' signs left out."""
    text = "\r".join(lines).translate(_ONE_DIGIT)
    while "11" in text:
        text = text.replace("1111", "1").replace("11", "1")
    for mark in (*SEPARATORS, "\r"):
        text = text.replace(mark + "-1", mark + "1")
    return text.split("\r")


def _split_all(lines: list[str], separator: str, in_full: int = 0) -> list[list[Field]]:
    """After the first `in_full`, lines of plain numbers that have one form share their fields."""
    table, known = [], dict[str, list[Field]]()
    for index, (line, form) in enumerate(zip(lines, _forms(lines))):
        fields = known.get(form) if index >= in_full else None
        if fields is None:
            fields = split(line, separator) if line.strip() else []
            if not in_full or all(one.text == one.number for one in fields):
                known[form] = fields
        table.append(fields)
    return table


def _distinct(table: list[list[Field]]) -> list[tuple[list[Field], int]]:
    """Each list of fields once, with how many lines share it."""
    counts = Counter(map(id, table))
    return [(fields, counts[key]) for key, fields in {id(one): one for one in table}.items()]


def _commonest(table: list[list[Field]]) -> tuple[float, Shape]:
    """The shape that holds the most numbers, and a score for the separator that gave it."""
    # Digits inside text are a sign of the wrong separator.
    scores: Counter[Shape] = Counter()
    for fields, count in _distinct(table):
        shape = _shape(fields)
        muddled = sum([1 for one in fields if not one.number and _DIGIT(one.text)])
        words = len(shape) - _numbers(shape) + sum(bool(label) for label in shape)
        if _numbers(shape):
            scores[shape] += count * (100 * _numbers(shape) - 45 * muddled - words)
    shape, score = scores.most_common(1)[0] if scores else ((), 0)
    return score, shape


def _decimal(sample: list[list[Field]], given: str | None) -> str:
    numbers = [field.number for fields, _ in _distinct(sample) for field in fields]
    with_commas = [number for number in numbers if "," in number]
    if given or not with_commas:
        return given or "."
    if any(
        number.rfind(".") > number.rfind(",") or number.count(",") > 1 for number in with_commas
    ):
        return "."
    if all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", number) for number in with_commas):
        if any(
            re.search(r"\.(?!\d{3}$)", number) for number in numbers
        ):  # Plainly a decimal point.
            return "."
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
    if quoted := re.fullmatch(r'[^",;\t]*:\s*"(.*)"\s*', line):  # Format: "%int(a),%float(b)"
        line = re.sub(r"%\w+\((\w+)\)", r"\1", quoted[1])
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
        or any(name[:1] in ("(", "[", "-", "") for name in found[0][1][1:])
        or found[0][1][0][:1] in ("(", "[")
    ):
        layout.units = [unit.strip("()[] -") for unit in found.pop(0)[1]]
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
    if max(map(trial[-1].count, marks)) >= MOST_COLUMNS <= len(re.split(r"[ \t,;|]+", trial[0])):
        raise LogError(
            f"It has over {MOST_COLUMNS:,} columns: save it with one sample a line, or with fewer."
        )
    # Between tabs, a space belongs to a note such as `step 3`, unless it parts two numbers.
    if 2 * text.count("\t") > 3 * len(trial) and not _SPACED_NUMBERS(trial[-1]):
        marks = [mark for mark in marks if mark != " "]
    return max(marks, key=lambda mark: _commonest(_split_all(trial, mark))[0])


def _with_sparse_columns(shape: Shape, table: list[list[Field]]) -> tuple[Shape, set[int]]:
    """A column that is often empty still belongs to the table. Also gives all such columns."""
    lines = [
        ({at: kind for at, kind in enumerate(own) if not _is_missing(fields[at])}, count, own)
        for fields, count in _distinct(table)
        if (own := _shape(fields)) == shape or _numbers(own) > 1
    ]
    usual = next(filled for filled, _, own in lines if own == shape)
    width = max(len(fields) for fields, _ in _distinct(table) if _shape(fields) == shape)
    seen, total = Counter[tuple[int, str | None]](), 0
    for filled, count, own in lines:
        if len(own) <= width and all(usual.get(at, kind) == kind for at, kind in filled.items()):
            seen.update(dict.fromkeys(filled.items(), count))
            total += count
    kinds = dict(item for item, _ in reversed(seen.most_common()))
    shape = tuple(kinds.get(at) for at in range(max(len(shape), max(kinds) + 1)))
    numeric = [(at, kind) for at, kind in enumerate(shape) if kind is not None]
    return shape, {at for at, kind in numeric if seen[at, kind] < (1 - _OFTEN) * total}


def _with_one_unit_each(shape: Shape, table: list[list[Field]]) -> Shape:
    """A column of `2 kg` and `500 g` is text: its numbers cannot be compared."""
    units = Counter(
        (at, found[1])
        for fields, _ in _distinct(table)
        for at, field in enumerate(fields)
        if field.text != field.number and (found := _WITH_UNIT(field.text))
    )
    mixed = Counter(at for (at, _), count in units.items() if count > _OFTEN * len(table))
    return tuple(None if mixed[at] > 1 else label for at, label in enumerate(shape))


def infer(lines: list[str], prefix: str | None = None, decimal: str | None = None) -> Layout:
    """The layout of a log that starts with `lines`. Raises `LogError` unless there is just one."""
    # The separator shows in a few lines; the later ones are the likeliest to be data.
    filled = [line for line in lines if line.strip()]
    separator = _separator(filled[-200:]) if filled else ","
    table = _split_all(lines, separator, _FIRST_LINES)
    lead = _leading(table, prefix)
    kind = None if lead else _pick_kind(table, prefix)
    if not lead and prefix != "":
        _check_one_source(table, kind)
    others = {
        index for index, fields in enumerate(table) if kind and _kind(fields) not in (kind, "")
    }
    wanted = [fields for fields in table if kind is None or _kind(fields) == kind]
    _, shape = _commonest(wanted)
    if not shape:
        raise LogError("There are no lines of numbers in it." if filled else "It is empty.")
    shape, sparse = _with_sparse_columns(shape, wanted)
    shape = _with_one_unit_each(shape, wanted)
    layout = Layout(separator, ".", shape, len(shape), sparse)
    order = [
        index
        for index, fields in enumerate(table)
        if any(field.text for field in fields) and index not in others
    ]
    is_data = {id(fields): not layout.mismatch(fields) for fields, _ in _distinct(table)}
    rows = [index for index in order if is_data[id(table[index])]]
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
    padding = r'"|\t|  |^ ' if separator == " " else r'"| (?:[,;|\t]|$)'
    layout.is_plain = not re.search(
        padding, "".join(lines[layout.start :][:_FIRST_LINES]), re.MULTILINE
    )
    return layout
