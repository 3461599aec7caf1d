"""JSON Lines, as the labelled fields that the log reader already knows."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any


def is_json_lines(head: list[str]) -> bool:
    objects = sum(line.lstrip()[:1] == "{" and line.rstrip()[-1] == "}" for line in head)
    return objects > max(1, sum(bool(line.strip()) for line in head) / 2)


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = dict(zip("xyz", value, strict=True) if len(value) == 3 else enumerate(value, 1))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{name}.{key}" if name else key)
    else:
        yield name, value


def _record(line: str) -> dict[str, Any]:
    """Numbers stay text, so that a long timestamp keeps its digits."""
    try:
        value = json.loads(line, parse_int=_Digits, parse_float=_Digits, parse_constant=_Digits)
        return dict(_flat(value)) if isinstance(value, dict) else {}
    except (ValueError, RecursionError):
        return {}


class _Digits(str):
    pass


class JsonLines:
    """Rewrites each object as `name=number` fields between tabs, in one order of names."""

    def __init__(self, head: list[str]) -> None:
        self._names = list(dict.fromkeys(name for line in head for name in _record(line)))

    def _field(self, name: str, value: Any) -> str:
        if isinstance(value, _Digits):
            return f"{name}={value}"
        return "" if value is None else " ".join(str(value).replace('"', "'").split())

    def convert(self, lines: list[str]) -> list[str]:
        """A line that is no object becomes text, which the reader reports."""
        return [
            "\t".join(self._field(name, record.get(name)) for name in self._names) + "\n"
            if (record := _record(line))
            else "(not a JSON object)\n" * bool(line.strip()) or line
            for line in lines
        ]
