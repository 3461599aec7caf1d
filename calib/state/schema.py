"""The words that a format's schema is written in.

A file holds values by position. Each type here reads one, checks it and names its parts;
and writes one from the attributes that have those names. A record is written as a function that
makes it, so that a board holds only the one that it is working on.
"""

from array import array

from calib.numerics import INFINITY
from calib.state.calibration import NUMBER_TYPES, are_finite, fields_of, result_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Type:
    def read(self, value: "Any") -> "Any":
        """Raises `ValueError` unless `value` is of this type. It may be changed."""
        raise NotImplementedError

    def write(self, value: "Any") -> "Any":
        return value


if TYPE_CHECKING:
    TypeOrMaker = Type | Callable[[], Type]
    Field = tuple[str, TypeOrMaker]


def _made(kind: "TypeOrMaker") -> Type:
    return kind if isinstance(kind, Type) else kind()


class _Number(Type):
    def read(self, value: "Any") -> "Any":
        if not (isinstance(value, NUMBER_TYPES) and abs(value) < INFINITY):
            raise ValueError("is not a number that these floats can hold")
        return value


class _Error(Type):
    """A standard error, which may be infinite."""

    def read(self, value: "Any") -> "Any":
        if not (isinstance(value, (int, float)) and value >= 0):
            raise ValueError("is not a standard error")
        return value


class _Exactly(Type):
    def __init__(self, kind: "Any", least: "int | None" = None) -> None:
        self.kind, self.least = kind, least

    def read(self, value: "Any") -> "Any":
        if type(value) is not self.kind or (self.least is not None and value < self.least):
            raise ValueError("has the wrong type, or is out of range")
        return value


class _Setting(Type):
    """An option. Its constructor checks it."""

    def read(self, value: "Any") -> "Any":
        return value


NUMBER, SETTING = _Number(), _Setting()
FLAG, TEXT, INTEGER, COUNT = _Exactly(bool), _Exactly(str), _Exactly(int), _Exactly(int, 0)


class Maybe(Type):
    """None, or a value of another type."""

    def __init__(self, item: "TypeOrMaker") -> None:
        self.item = item

    def read(self, value: "Any") -> "Any":
        return None if value is None else _made(self.item).read(value)

    def write(self, value: "Any") -> "Any":
        return None if value is None else _made(self.item).write(value)


class ListOf(Type):
    """Values of one type. With no `length`, the object that is restored checks it."""

    def __init__(self, item: "TypeOrMaker", length: "int | None" = None) -> None:
        self.item, self.length = item, length

    def read(self, value: "Any") -> "Any":
        if not isinstance(value, (list, array)) or self.length not in (None, len(value)):
            raise ValueError("has the wrong length")
        if self.item is NUMBER and are_finite(value):
            return value
        read = _made(self.item).read
        for index in range(len(value)):
            value[index] = read(value[index])
        return value

    def write(self, value: "Any") -> "Any":
        return value if self.item is NUMBER else list(map(_made(self.item).write, value))


NUMBERS, VECTOR = ListOf(NUMBER), ListOf(NUMBER, 3)
MATRIX, ERRORS = ListOf(VECTOR, 3), ListOf(_Error())


class Record(Type):
    """Pairs of a name and a type, in the order of the file. It reads as a dictionary."""

    def __init__(self, *fields: "Field") -> None:
        self.fields = fields

    def read(self, value: "Any") -> "dict[str, Any]":
        if not isinstance(value, (list, array)) or len(value) != len(self.fields):
            raise ValueError("has the wrong number of fields")
        named: dict[str, Any] = {}
        for name, kind in self.fields:
            try:
                named[name] = _made(kind).read(value[len(named)])
            except ValueError as problem:
                raise ValueError("%s %s" % (name, problem)) from None
        return named

    def write(self, value: "Any") -> "Any":
        field: Any = dict.get if isinstance(value, dict) else getattr
        return lambda: [_write_later(kind, field(value, name)) for name, kind in self.fields]


def _write_later(kind: "TypeOrMaker", value: "Any") -> "Any":
    return kind.write(value) if isinstance(kind, Type) else lambda: kind().write(value)


class SavedResult(Type):
    """A result of one of `models`, with the fields of that `version` of the JSON calibration."""

    def __init__(self, version: int, *models: str) -> None:
        self.version, self.models = version, models

    def read(self, value: "Any") -> "Any":
        if not isinstance(value, dict) or (self.models and value.get("model") not in self.models):
            raise ValueError("is not a result of the right model")
        return result_from(value, self.version)

    def write(self, value: "Any") -> "Any":
        return lambda: fields_of(value, self.version)


def numbers(*names: str) -> Record:
    return Record(*[(name, NUMBER) for name in names])


def on_each_axis(*names: str) -> "list[Field]":
    """Fields for numbers such as sum_x, sum_y and sum_z."""
    return [(name + "_" + axis, NUMBER) for name in names for axis in "xyz"]


class Kind:
    """A fit or a calibrator: its public name, its options and its state.

    With the option `counts`, a fit's state is `exact_state`. A calibrator's last option is the
    result that it may `start` from.
    """

    def __init__(
        self,
        name: str,
        options: "tuple[str, ...]",
        state: "TypeOrMaker",
        exact_state: "TypeOrMaker | None" = None,
        start: "TypeOrMaker | None" = None,
    ) -> None:
        self.name, self._options, self._start = name, options, start
        self._state, self._exact_state = state, exact_state

    def options(self) -> Record:
        fields: list[Field] = [(name, SETTING) for name in self._options]
        return Record(*(fields + [("start", self._start)] if self._start else fields))

    def state(self, options: "dict[str, Any]") -> Type:
        return _made(self._exact_state if self._exact_state and options["counts"] else self._state)
