"""The types of `add`, which each accumulator binds when it is made."""

from collections.abc import Sequence
from typing import Protocol

class AddPair(Protocol):
    def __call__(self, x: float, y: float, weight: float = 1) -> bool: ...

class AddTriple(Protocol):
    def __call__(self, x: float, y: float, z: float, weight: float = 1) -> bool: ...

class AddInputs(Protocol):
    def __call__(self, xs: Sequence[float], y: float, weight: float = 1) -> bool: ...
