"""The words that a format's schema is written in.

A file holds values by position. Each type here reads one, checks it and names its parts;
and writes one from the attributes that have those names.
"""

from calib.numerics import INFINITY
from calib.state.calibration import fields_of, result_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Type:
    def read(self, value: "Any") -> "Any":
        """Raises `ValueError` unless `value` is of this type."""
        raise NotImplementedError

    def write(self, value: "Any") -> "Any":
        return value


class _Number(Type):
    def read(self, value: "Any") -> "Any":
        if not (isinstance(value, (int, float)) and abs(value) < INFINITY):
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

    def __init__(self, item: Type) -> None:
        self.item = item

    def read(self, value: "Any") -> "Any":
        return None if value is None else self.item.read(value)

    def write(self, value: "Any") -> "Any":
        return None if value is None else self.item.write(value)


class ListOf(Type):
    """Values of one type. With no `length`, the object that is restored checks it."""

    def __init__(self, item: Type, length: "int | None" = None) -> None:
        self.item, self.length = item, length

    def read(self, value: "Any") -> "Any":
        if not isinstance(value, list) or self.length not in (None, len(value)):
            raise ValueError("has the wrong length")
        return list(map(self.item.read, value))

    def write(self, value: "Any") -> "Any":
        return list(map(self.item.write, value))


NUMBERS, VECTOR = ListOf(NUMBER), ListOf(NUMBER, 3)
MATRIX, ERRORS = ListOf(VECTOR, 3), ListOf(_Error())


class Record(Type):
    """Pairs of a name and a type, in the order of the file. It reads as a dictionary."""

    def __init__(self, *fields: "tuple[str, Type]") -> None:
        self.fields = fields

    def read(self, value: "Any") -> "dict[str, Any]":
        if not isinstance(value, list) or len(value) != len(self.fields):
            raise ValueError("has the wrong number of fields")
        named = {}
        for (name, kind), item in zip(self.fields, value):
            try:
                named[name] = kind.read(item)
            except ValueError as problem:
                raise ValueError("%s %s" % (name, problem)) from None
        return named

    def write(self, value: "Any") -> "list[Any]":
        if isinstance(value, dict):
            return [kind.write(value[name]) for name, kind in self.fields]
        return [kind.write(getattr(value, name)) for name, kind in self.fields]


class SavedResult(Type):
    """A result of one of `models`, with the fields of that `version` of the JSON calibration."""

    def __init__(self, version: int, *models: str) -> None:
        self.version, self.models = version, models

    def read(self, value: "Any") -> "Any":
        if not isinstance(value, dict) or (self.models and value.get("model") not in self.models):
            raise ValueError("is not a result of the right model")
        return result_from(value, self.version)

    def write(self, value: "Any") -> "Any":
        return fields_of(value, self.version)


def numbers(*names: str) -> Record:
    return Record(*[(name, NUMBER) for name in names])


def on_each_axis(*names: str) -> "list[tuple[str, Type]]":
    """Fields for numbers such as sum_x, sum_y and sum_z."""
    return [(name + "_" + axis, NUMBER) for name in names for axis in "xyz"]


def settings(*names: str, start: "Type | None" = None) -> Record:
    """A constructor's options. A calibrator's last is the result that it may `start` from."""
    fields: list[tuple[str, Type]] = [(name, SETTING) for name in names]
    return Record(*(fields + [("start", start)] if start else fields))


class Kind:
    """A fit or a calibrator: its public name, its options and its state.

    With the option `counts`, a fit's state is `exact_state`. A large `state` may be a function
    that gives it, so that a board loads it only to save or read that kind.
    """

    def __init__(
        self,
        name: str,
        options: Record,
        state: "Record | Callable[[], Record]",
        exact_state: "Record | None" = None,
    ) -> None:
        self.name, self.options = name, options
        self._state, self._exact_state = state, exact_state

    def state(self, options: "dict[str, Any]") -> Record:
        if self._exact_state and options["counts"]:
            return self._exact_state
        return self._state if isinstance(self._state, Record) else self._state()
