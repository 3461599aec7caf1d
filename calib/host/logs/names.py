"""What a column's name says: its words, its unit, and the sensor and axis that it belongs to."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_BRACKETS = re.compile(r"[(\[]((?:[^()\[\]]|\([^()]*\))*[^\d()\[\]](?:[^()\[\]]|\([^()]*\))*)[)\]]")
_WIDE_BRACKETS = str.maketrans("\uff08\uff09", "()")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_SUFFIX = re.compile(r"_(m?g|[uµnm]T|dps|gauss|counts)$")
_SPELLINGS = str.maketrans({"μ": "u", "°": "deg", "^": None, " ": None, "(": None, ")": None})
_AXES = {"x": 0, "y": 1, "z": 2}
_TURNS = {"roll": 0, "pitch": 1, "yaw": 2}

# Each sensor is known by a word; failing that by its unit; and failing that by a letter.
_WORDS = {
    "gyro": r"gyr|omega|\bang\w* ?(vel|rate|speed)|\brot\w* ?(rate|vel)|\b(body )?rate\b|角速度",
    "accel": r"acc(?!ur)|\bg ?f(orce)?\b|specific force|gravity|加速度",
    "mag": r"mag(?!nitude|e\b)|compass|磁",
}
_UNITS = {
    "gyro": r"(?i)m?(deg(ree)?|rad(ian)?)s?(/|per|_)?s(ec(ond)?)?(-1)?|m?dps|rpm",
    "accel": r"m?g|G|(?i:m/?s(ec)?(-?2|/?s))",
    "mag": r"[unm]?T|mG|(?i:ut|microt(esla)?|tesla|m?gauss|ga)",
}
_LETTERS = {"a": "accel", "ac": "accel", "g": "gyro", "gy": "gyro", "w": "gyro"}
_LETTERS |= dict.fromkeys(("m", "b", "h"), "mag")
_OTHER_UNITS = r"(?i)m|mm|cm|m/s|ms-1|deg|rad"  # With one of these, a letter is no sensor's.
# What is worked out from a sensor's readings, and so is not them.
_DERIVED = (
    r"bias|offset|varia|\bcov|\berr|\bstd|sigma|setpoint|target|innov|estimat|\bdelta|integral"
    r"|\binc\b|gravity|\bang\w* acc|deriv|earth|world|\bned\b|\benu\b"
)
_DEGREES = (  # A second, in one of each unit.
    (r"\bm(illi)? ?(deg|dps)", 1e-3),
    (r"\bmrad", 0.18 / math.pi),
    (r"\brad", "rad/s"),
    (r"deg|dps", "deg/s"),
    (r"\brpm", 6.0),
)
_SCALES = {  # To °C: an offset, and then a factor.
    r"(deg|degrees?|\W)?_?f(ahrenheit)?": (-32, 5 / 9),
    r"(deg)?_?k(elvin)?": (-273.15, 1),
}


class Vector(NamedTuple):
    """Columns that are named as the x, y and perhaps z of one thing.

    `words` are the rest of their name. `sensor` is "accel", "gyro", "mag", or empty.
    """

    places: list[int]
    words: str
    unit: str
    sensor: str


def bare(name: str) -> str:
    """A name in lower case, without its unit."""
    return _BRACKETS.sub("", name.translate(_WIDE_BRACKETS)).strip().lower()


def unit_of(name: str) -> str | None:
    """As in `mx (uT)` or `ax_mg`."""
    found = _BRACKETS.search(name.translate(_WIDE_BRACKETS)) or _SUFFIX.search(name)
    return found[1].strip() if found else None


def plain_unit(unit: str) -> str:
    """In one spelling, so that `m/s²` is `m/s^2`."""
    return unicodedata.normalize("NFKC", unit).translate(_SPELLINGS)


def celsius_from(name: str, unit: str | None) -> tuple[float, float] | None:
    """What to add to a column of temperatures, and then multiply it by; None if it needs none.

    With no `unit`, the last word of its name may be one, as in `TempF`.
    """
    unit = plain_unit(unit or "".join(words_of(name)[-1:])).lower()
    return next((step for form, step in _SCALES.items() if re.fullmatch(form, unit)), None)


def may_be_celsius(name: str, unit: str) -> bool:
    """Whether a column of known values is named as temperatures in °C, or as nothing at all."""
    if unit:
        return bool(re.fullmatch(r"(?i)(deg|\W)?_?c(elsius)?", plain_unit(unit)))
    is_named = re.search(r"temp|celsius|deg|^(t|y|value|known|ref\w*|column \d+)$", bare(name))
    return bool(is_named) and not celsius_from(name, unit)


def words_of(name: str) -> list[str]:
    """In lower case, without its unit, and split at capitals too."""
    without_unit = _BRACKETS.sub(" ", name.translate(_WIDE_BRACKETS))
    return [word.lower() for word in _WORD.findall(without_unit)]


def is_derived(words: str) -> bool:
    return bool(re.search(_DERIVED, words))


def sensor_in(words: str, unit: str = "", leading: Sequence[str] = ()) -> str:
    """`leading` are the words before the axis, where a letter may stand for the sensor."""
    unit = plain_unit(unit)
    found = [sensor for sensor, pattern in _WORDS.items() if re.search(pattern, words)]
    found += [sensor for sensor, pattern in _UNITS.items() if re.fullmatch(pattern, unit)]
    if not re.fullmatch(_OTHER_UNITS, unit):
        found += [_LETTERS[word] for word in leading if word in _LETTERS]
    return found[0] if found else ""


def gyro_unit_of(name: str, unit: str = "") -> str | float | None:
    """As `ImuCalibrator` takes it, if the name or the unit states it."""
    text = " ".join([plain_unit(unit_of(name) or unit).lower(), *words_of(name)])
    return next((known for pattern, known in _DEGREES if re.search(pattern, text)), None)


def _as_axis(words: list[str]) -> Iterator[tuple[str, int, list[str], list[str]]]:
    """Each way to read a name as an axis: the way, the axis, and the words before and after it."""
    for at, word in enumerate(words):
        before, after = words[:at], words[at + 1 :]
        if word[-1] in _AXES:  # x, or accx
            yield "letter", _AXES[word[-1]], before + [word[:-1]] * (len(word) > 1), after
        if word[0] in _AXES and len(word) > 1:  # xacc
            yield "letter", _AXES[word[0]], [*before, word[1:]], after
        if word in _TURNS:
            yield "turn", _TURNS[word], before, after
        if word.isascii() and word.isdigit() and not after:
            yield "number", int(word), before, after


def vectors_in(names: dict[int, str], units: Sequence[str] = (), size: int = 3) -> list[Vector]:
    """Among these names, by their places. With a `size` of 2, a z is not needed."""
    groups: dict[tuple[str, tuple[str, ...], tuple[str, ...], str], list[tuple[int, int]]] = {}
    for place, name in names.items():
        unit = unit_of(name) or "".join(units[place:][:1])
        for way, axis, before, after in _as_axis(words_of(name)):
            groups.setdefault((way, tuple(before), tuple(after), unit), []).append((axis, place))
    found = []
    for (way, before_axis, after_axis, unit), members in groups.items():
        axes, places = zip(*sorted(members))
        words = " ".join(before_axis + after_axis)
        is_whole = axes == (0, 1, 2) or (way, axes) in (("number", (1, 2, 3)), ("letter", (0, 1)))
        if is_whole and len(axes) >= size:
            sensor = sensor_in(words, unit, before_axis)
            if way == "letter" or sensor == "gyro" or (sensor and way == "number"):
                found.append(Vector(list(places), words, unit, sensor))
    return sorted(found)


def sensor_of(names: Sequence[str]) -> str | None:
    """ "mag", "accel" or "gyro", if these columns are named as the axes of one such sensor."""
    found = vectors_in(dict(enumerate(names[:3])), size=2)
    return (found[0].sensor or None) if found else None
