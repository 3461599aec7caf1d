"""Working out how a log is laid out, from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass
from dataclasses import field as _field
from itertools import groupby, pairwise

from calib.host.logs.fields import MISSING, SEPARATORS, SUMMARY, Field, printable, split
from calib.host.logs.table import LogError

# The nine fields of the `Raw:` and `Uni:` lines that MotionCal's sketches print.
_MOTIONCAL = ["ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"]

MOST_COLUMNS = 2000
_OFTEN = 0.02  # Of the lines.
_FIRST_LINES = 80
BLANK = " \t\n,;"  # All that a line with no cells can hold.
_ONE_DIGIT = str.maketrans("023456789", "1" * 9)
_SPACED_NUMBERS = re.compile(r"(?:^|[\t ])[-+]?[\d.,]+ +[-+]?[\d.,]+(?:\s|$)").search
_DIGIT = re.compile(r"\d").search
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+\s?([^\d\s.,]+)").fullmatch
_IS_SUMMARY = re.compile(SUMMARY).search
# These label known points as often as not, so they start a summary only after a blank line.
_IS_FIGURE = re.compile(r"(?i)(?:min|max)(?:imum)?|s[dt]d?|n|count|range|slope|offset").fullmatch
_PREFIXES = tuple("GMKmuµnp")
_IS_UNIT = re.compile(
    r"[(\[].*|-|%|[kmuµμn]?(?:g|V|A|N|Pa|T|m|s|Hz|bar|[Oo]hms?|\u03a9)|[KCF]|cm|lbs?|psi|ppm|lux|LSB"
    r"|counts?|raw|ADC|bits?|(?:°|deg) ?[CF]?|.+/s\S*"
).fullmatch
_GROUPED_BY_POINTS = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})*|0)").fullmatch
_LONGEST_FOOT = 12  # Lines of a summary, under the data.
_LONE_ROWS, _HEADER_ROWS = 3, 10  # That may pass for data in opening text; and above a new header.

Shape = tuple[str | None, ...]  # For each field, its number's label, or None if it has no number.


@dataclass
class Layout:
    """`start` is the index of the first data line; `headers` are those of any names and units."""

    separator: str
    decimal: str
    shape: Shape
    widest: int  # The most fields that a data line has, with trailing empty ones.
    sparse: set[int]  # Columns of numbers that are often empty, or left off the end of a line.
    words: dict[int, str] = _field(default_factory=dict)  # Text that every data line repeats.
    names: list[str] = _field(default_factory=list)
    units: list[str] = _field(default_factory=list)
    headers: list[int] = _field(default_factory=list)
    start: int = 0
    sample: list[list[Field]] = _field(default_factory=list)
    is_plain: bool = True  # Whether its fields have no quotes or padding to take off.

    def describe(self) -> str:
        text = "separated by " + SEPARATORS[self.separator]
        text += ", with decimal commas" if self.decimal == "," else ""
        if tag := self.words.get(0) or self.shape[0]:
            text += f", lines that start with {printable(tag)!r}"
        return text + (f", names on line {self.headers[0] + 1}" if self.headers else "")

    def mismatch(self, fields: list[Field]) -> str:
        """Why a line is not a data line; empty if it is one."""
        labels = tuple([one.label if one.number else 0 for one in fields])
        if labels == self.shape and not self.words:
            return ""
        if not any(field.number for field in fields):
            return "text"
        if any(_IS_SUMMARY(field.text) for field in fields):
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

    def foot(self, last: list[str]) -> list[str]:
        """Those of a file's `last` lines that are under its body: a run of labelled figures that
        starts as a summary does; or after a blank line, a row or two under names of their own.
        """
        for at in range(max(len(last) - _LONGEST_FOOT, 0), len(last)):
            if not re.search(r"[^\W\d]{2}", last[at]):
                continue
            rows = [split(line, self.separator) for line in last[at:] if line.strip(BLANK)]
            texts = [[one.text for one in row if one.text and not one.number] for row in rows]
            labels = ["".join(words[:1]) for words in texts]
            is_apart = at and not last[at - 1].strip(BLANK)
            starts = self.mismatch(rows[0]) == "a summary" or (is_apart and _IS_FIGURE(labels[0]))
            if starts and len(set(labels)) == len(rows) and not any(map(_DIGIT, labels)):
                return last[at:]
            names = is_apart and self.names and _header_names(last[at], self.separator, self.shape)
            if names and names != self.names and len(rows) <= _LONE_ROWS:
                return last[at:]
        return []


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


def _decimal(sample: list[list[Field]], separator: str) -> str:
    """Raises `LogError` if the one mark that the numbers have could as well group thousands."""
    numbers = [field.number for fields, _ in _distinct(sample) for field in fields if field.number]
    with_commas, with_points = ([one for one in numbers if mark in one] for mark in ",.")
    if any(one.rfind(".") > one.rfind(",") or one.count(",") > 1 for one in with_commas):
        return "."
    if with_commas:
        if not all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", one) for one in with_commas):
            return ","
        if any(re.search(r"\.(?!\d{3}$)", one) for one in numbers):  # Plainly a decimal point.
            return "."
    elif any(one.count(".") > 1 and _GROUPED_BY_POINTS(one) for one in with_points):
        return "," if all(map(_GROUPED_BY_POINTS, numbers)) else "."
    # Semicolons are the mark of a spreadsheet that has decimal commas. Whole numbers beside those
    # with a point show that it does not just print three places.
    elif separator != ";" or not (
        0 < len(with_points) < len(numbers) and all(map(_GROUPED_BY_POINTS, numbers))
    ):
        return "."
    raise LogError(
        f"The mark in {(with_commas or with_points)[0]} could be for decimals or for thousands: "
        'pass `decimal=","` if decimals follow a comma, or `decimal="."` if they follow a point.'
    )


def _kind(fields: list[Field]) -> str:
    """The word in a line's first two fields that says what it holds, such as `Raw` or `MAG`."""
    for field in fields[:2]:
        if field.label or (not field.number and re.fullmatch(r"\$?[^\W\d]\w*[:=]?", field.text)):
            return field.label or field.text.rstrip(":=")
    return ""


def _alternating(words: list[str], share: float, changes: float) -> list[str]:
    """The words that each have this `share` of the lines, if there are so many `changes` a line."""
    least = max(2, share * len(words))
    common = [word for word, count in Counter(words).items() if word and count > least]
    takes_turns = sum(a != b for a, b in pairwise(words)) >= changes * len(words)
    return sorted(common) if common[1:] and takes_turns else []


def _mixture(kinds: str) -> LogError:
    advice = 'pass `prefix` with the one to read, or `prefix=""` to read them all'
    return LogError(f"The log mixes lines of {printable(kinds)}: {advice}.")


def _pick_kind(table: list[list[Field]], prefix: str | None) -> str | None:
    """Which lines to read where kinds alternate; None if they do not."""
    kinds = [_kind(fields) for fields in table if sum(bool(field.number) for field in fields) > 1]
    if prefix and prefix.rstrip(":=") not in kinds:
        raise LogError(f"No line of numbers starts with {prefix!r}.")
    common = _alternating(kinds, 1 / 20, 1 / 10) if prefix is None else []
    if common and common != ["Raw", "Uni"]:
        raise _mixture(", ".join(common))
    kind = "Raw" if common else (prefix or "").rstrip(":=") or None
    # Lines of one kind may still alternate between sensors, as `GYR,0x6A` and `GYR,0x6B` do.
    tags = [
        f"{fields[0].text},{fields[1].text}"
        for fields in table
        if len(fields) > 3 and not (fields[0].number or fields[1].number)
        if _kind(fields) and kind in (None, _kind(fields))
    ]
    if prefix != "" and (sources := _alternating(tags, 1 / 10, 1 / 3)):
        raise _mixture(" and ".join(sources))
    return kind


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
        over_numbers = [name for name, label in zip(names, shape) if label is not None]
        numeric = any(re.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?", one) for one in over_numbers)
        named = sum(bool(re.search(r"[^\W\d]", name)) for name in over_numbers)
        # Rows may leave the last columns empty, except where blanks are the separator.
        may_be_wider = separator != " " and names is tries[0]
        fits = len(names) == len(shape) or (may_be_wider and len(names) > len(shape))
        if fits and not numeric and named >= max(1, len(over_numbers) - 1):
            return names
    return None


def _are_units(cells: list[str], above: list[str]) -> bool:
    """A row of units repeats itself, has gaps, or is in brackets or in well-known units."""
    are_names = all(above) and len(set(above)) == len(above)
    is_known = are_names and all(map(_IS_UNIT, filter(None, cells)))
    return is_known or len(set(cells)) < len(cells) or any(one[:1] in "([-" for one in cells[1:])


def _headers(lines: list[str], layout: Layout, start: int) -> dict[int, list[str]]:
    """By their index, the line of names that is over the data at `start`, and any of units."""
    found = []
    for index in [index for index in range(start) if lines[index].strip(BLANK)][:-5:-1]:
        if cells := _header_names(lines[index], layout.separator, layout.shape):
            found.append((index, cells))
        elif found:
            break
    are_units = [_are_units(cells, above) for (_, cells), (_, above) in pairwise(found)]
    names_at = [*are_units, False].index(False)
    return dict(found[: names_at + 1][::-1][:2])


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


def _find_body(lines: list[str], layout: Layout, order: list[int], rows: list[int]) -> None:
    """Set the first data line, and the names over it. `rows` are those of `order` that fit.

    A few may be figures in the opening text. The body then starts at the first long run.
    """
    data = set(rows)
    runs = [list(run) for fits, run in groupby(order, data.__contains__) if fits]
    steady = next(run[0] for run in runs if len(run) >= min(max(map(len, runs)), _HEADER_ROWS))
    first, later = (_headers(lines, layout, start) for start in (rows[0], steady))
    has_text = any(not _DIGIT(lines[index]) for index in order if rows[0] < index < steady)
    # Under a header the first lines are data, unless blanks let any title pass for one.
    is_headed = first and layout.separator != " "
    is_opening = has_text and rows.index(steady) <= _LONE_ROWS and not is_headed
    is_renamed = later and min(later) > rows[0] and list(later.values()) != list(first.values())
    is_late = is_opening or (is_renamed and rows.index(steady) < min(_HEADER_ROWS, len(rows) / 2))
    layout.start, headers = (steady, later) if is_late else (rows[0], first)
    layout.headers, (layout.names, *units) = list(headers), list(headers.values()) or [[]]
    layout.units = [unit.strip("()[] -") for row in units for unit in row]
    layout.shape += (None,) * (len(layout.names) - len(layout.shape))


def _separator(trial: list[str]) -> str:
    text = "".join(trial)
    # Those that are absent all give whole lines, so one stands for them all.
    absent = [mark for mark in SEPARATORS if mark not in text]
    marks = [mark for mark in SEPARATORS if mark not in absent[1:]]
    if max(map(trial[-1].count, marks)) >= MOST_COLUMNS <= len(re.split(r"[ \t,;|]+", trial[0])):
        raise LogError(f"It has over {MOST_COLUMNS:,} columns: save one sample a line, or fewer.")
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
    """A column of `2 kg` and `500 g` is text: its numbers cannot be compared. So is one in which
    numbers have a suffix that is not understood, or those rows would be lost.
    """
    suffixes = Counter(
        (at, found[1], bool(field.number))
        for fields, _ in _distinct(table)
        for at, field in enumerate(fields)
        if not field.number.endswith(("e3", "e6")) and (found := _WITH_UNIT(field.text))
    )
    kinds: Counter[int] = Counter()
    for (at, suffix, is_known), count in suffixes.items():
        if count > _OFTEN * len(table):
            kinds[at] += 2 if not is_known and (count > 1 or suffix in _PREFIXES) else 1
    return tuple(None if kinds[at] > 1 else label for at, label in enumerate(shape))


def _fitting_lines(
    table: list[list[Field]], kind: str | None, separator: str
) -> tuple[Layout, list[int]]:
    """The layout of the commonest lines of this `kind`, and the indices of all that fit it."""
    wanted = [fields for fields in table if kind is None or _kind(fields) == kind]
    if not (shape := _commonest(wanted)[1]):
        raise LogError("There are no lines of numbers in it." if any(table) else "It is empty.")
    shape, sparse = _with_sparse_columns(shape, wanted)
    layout = Layout(separator, ".", _with_one_unit_each(shape, wanted), len(shape), sparse)
    fits = {id(fields): not layout.mismatch(fields) for fields, _ in _distinct(table)}
    return layout, [index for index, fields in enumerate(table) if fits[id(fields)]]


def _name_fields(layout: Layout, kind: str | None, lead: list[str]) -> None:
    """With no header, the lines themselves may have names. Note the words that they start with."""
    if not layout.headers and _is_numbered_header(layout.sample):
        layout.names = [field.text and "#" + field.text for field in layout.sample.pop(0)]
        layout.headers, layout.start = [layout.start], layout.start + 1
    if not layout.headers:
        _label_fields(layout)
    starts = enumerate(field.text for field in layout.sample[0][:2])
    layout.words |= {at: text for at, text in starts if text.rstrip(":=") == kind}
    layout.words |= dict(enumerate(lead))


def infer(lines: list[str], prefix: str | None = None, decimal: str | None = None) -> Layout:
    """The layout of a log that starts with `lines`. Raises `LogError` unless there is just one."""
    # The separator shows in a few lines; the later ones are the likeliest to be data.
    filled = [line for line in lines if line.strip()]
    separator = _separator(filled[-200:]) if filled else ","
    table = _split_all(lines, separator, _FIRST_LINES)
    lead = _leading(table, prefix)
    kind = None if lead else _pick_kind(table, prefix)
    table = [[] if kind and _kind(fields) not in (kind, "") else fields for fields in table]
    layout, rows = _fitting_lines(table, kind, separator)
    if not rows:
        raise LogError("There are no lines of numbers in it.")
    order = [index for index, fields in enumerate(table) if any(one.text for one in fields)]
    _find_body(lines, layout, order, rows)
    layout.sample = [table[index] for index in rows if index >= layout.start]
    layout.widest = Counter(map(len, layout.sample)).most_common(1)[0][0]
    layout.decimal = decimal or _decimal(layout.sample, separator)
    _name_fields(layout, kind, lead)
    padding = r'(?m)"|\t|  |^ ' if separator == " " else r'(?m)"| (?:[,;|\t]|$)'
    layout.is_plain = not re.search(padding, "".join(lines[layout.start :][:_FIRST_LINES]))
    return layout
