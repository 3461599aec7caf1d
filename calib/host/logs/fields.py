"""One line of a log, as fields."""

import csv
import re
import unicodedata
from typing import NamedTuple

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
SUMMARY = r"(?i)^(?:total|sum|mean|average|avg|median|(?:st|std|standard)[ ._]?dev\w*)[:s]*$"
FORMULA = r"^[=+\-@\t\r]."  # What a spreadsheet would run.
MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}

_MONITOR_TIME = re.compile(
    r"\s*(?:\[?\d\d:\d\d:\d\d[.:]\d{3}\]?\s*(?:->|>)|\[\d\d:\d\d:\d\d[.:\d]*\])\s*"
)
_FIELD = re.compile(
    # A label ends in a colon or an equals sign, or names an axis: "pose 2" is just text.
    r"(?:(?P<label>[^\W\d][\w ./%°()\[\]-]{0,40}?(?=\s*[:=])|[a-z_]{0,6}[xyz](?=\s))[\s:=]+[(\[]?)?"
    r"(?P<number>[-+]?(?:(?:[0-9][0-9.,]{0,60}|[.,][0-9]{1,60})(?:e[-+]?[0-9]+)?|nan|inf(?:inity)?))"
    r"(?:\s?(?P<prefix>(?-i:k|M(?=\u03a9|\s?[oO]hm)))?\s?(?:\u03a9|ohms?)?|\s?(?:[uµμnm]T|m?G|m/s(?:\^?2|²)|°?C|dps|(?:deg|rad|°)/s|ms|s|%))",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"\s*(-?[0-9]{1,30}(?:\.[0-9]{1,30})?)\s*").fullmatch
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_SPREADSHEET = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-|[-+]?\d{1,3}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?")
_PREFIXES = {"k": "e3", "M": "e6"}  # As resistances are written. A bare M or K is another unit.
_SWAP = str.maketrans(",.", ".,")


class Field(NamedTuple):
    """`number` is the text of the field's number, if it has one; `label` is the name before it."""

    text: str
    label: str = ""
    number: str = ""


def _respelled(text: str) -> str:
    """A number as a spreadsheet may show it, in plain form: (1.5) and 1.5- are negative."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if odd := _SPREADSHEET.fullmatch(text):
        return "-" + (odd[1] or odd[2]) if odd.lastindex else re.sub("[ '\u2019]", "", text)
    return text.strip("()[]{}' ")


def split(line: str, separator: str) -> list[Field]:
    """The fields of a line, without a serial monitor's timestamp or a tuple's brackets."""
    if stamp := _MONITOR_TIME.match(line):
        line = line[stamp.end() :]
    if separator == " ":
        texts = re.findall(r'"[^"]*"|\S+', line)
    elif '"' in line and len(line) < 100_000:
        (texts,) = csv.reader([line.replace("\0", "?")], delimiter=separator, skipinitialspace=True)
    else:
        texts = line.split(separator)
    fields = []
    for padded in texts:
        if plain := _PLAIN(padded):  # Nearly all are, and the rest takes five times as long.
            fields.append(Field(plain[1], "", plain[1]))
            continue
        text = padded.strip().strip('"\ufeff').strip()
        found = _FIELD.fullmatch(_respelled(text))
        # A space's neighbour that ends in a comma belongs to a comma-separated line.
        if found and not found["number"].endswith(","):
            exponent = _PREFIXES.get(found["prefix"], "")
            fields.append(Field(text, found["label"] or "", found["number"] + exponent))
        else:
            fields.append(Field(text))
    return fields


def plain_number(text: str, decimal: str) -> str:
    """A field's number with a decimal point, and no marks of thousands."""
    if decimal == ",":
        text = text.translate(_SWAP)
    return text.replace(",", "") if "," in text and _GROUPED.fullmatch(text) else text


def as_text(text: str) -> str:
    """Keep a spreadsheet from running a log's text as a formula."""
    return "'" + text if re.match(FORMULA, text) else text


def printable(text: str, limit: int = 60) -> str:
    """A log's own text, safe to show on a terminal."""
    shown = "".join(one if one.isprintable() else "?" for one in text[:limit].replace("\t", " "))
    return shown + "..." if text[limit:] else shown
