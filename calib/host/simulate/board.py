"""The unchanged core, run on a host with a board's arithmetic.

A private copy of the package is imported with its syntax tree rewritten: every float
operation is rounded as the board rounds it. It is some fifty times slower, and not thread-safe.
"""

import ast
import builtins
import json
import math
import operator
import struct
from array import array
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

_ROOT = Path(__file__).parents[3]
_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.LShift: "lshift",
}  # fmt: skip
_ENTRIES = {"add", "update", "learn", "correct", "predict", "predict_error", "solve"}


def rounder(bits: int) -> Callable[[float], float]:
    """A function that rounds as a board with 32-bit or 30-bit floats does."""
    if bits not in (30, 32):
        raise ValueError("a board's floats have 32 or 30 bits")
    single = array("f", [0.0])
    word = memoryview(single).cast("B").cast("I")

    def to_32(value: float) -> float:
        single[0] = value
        return single[0]

    def to_30(value: float) -> float:
        # MicroPython drops the last two bits, and refills them from the two before.
        single[0] = value
        kept = word[0] & ~3
        word[0] = kept | kept >> 2 & 3
        return single[0]

    return to_32 if bits == 32 else to_30


class _Rewriter(ast.NodeTransformer):
    def __init__(self, narrow: Callable[[float], float]) -> None:
        self.narrow = narrow
        self.prefix = "_board_"

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(self.narrow(node.value)) if isinstance(node.value, float) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return self._call(name, node.left, node.right) if name else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        if not name:
            return node
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        return ast.Assign([node.target], self._call("i" + name, current, node.value))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # An entry sees its caller's integers, which may be of any size.
        outer, self.prefix = self.prefix, "_entry_" if node.name in _ENTRIES else "_board_"
        self.generic_visit(node)
        self.prefix = outer
        if node.name in _ENTRIES:
            # A board never sees the digits that its floats cannot hold.
            for argument in [*node.args.args[1:], *filter(None, [node.args.vararg])]:
                node.body[:0] = ast.parse(f"{argument.arg} = _board_enter({argument.arg})").body
        return node

    def _call(self, name: str, *operands: ast.expr) -> ast.Call:
        return ast.Call(ast.Name(self.prefix + name, ast.Load()), list(operands), [])


def _operation(name: str, narrow: Callable[[float], float], bits: int | None) -> Any:
    apply = getattr(operator, name)

    def operate(a: Any, b: Any) -> Any:
        result = apply(a, b)
        if type(result) is float:
            # An integer becomes a float first, and is rounded on the way.
            return narrow(result if type(a) is type(b) is float else apply(narrow(a), narrow(b)))
        if bits and type(result) is int and not -(1 << bits - 1) <= result < 1 << bits - 1:
            raise OverflowError(f"{name}({a}, {b}) does not fit {bits} bits")
        return result

    return operate


class Board:
    """`Board(32).calib` is the package as a board with 32-bit floats runs it.

    `integer_bits` limits the integers of the modules that it names.
    """

    def __init__(self, bits: int, integer_bits: dict[str, int] | None = None) -> None:
        narrow = self.narrow = rounder(bits)
        self._integer_bits = integer_bits or {}

        def enter(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(enter, value))
            if isinstance(value, int) and abs(value) > 1e300:
                return math.inf  # What a board makes of it, where CPython raises.
            return narrow(value) if isinstance(value, float) else value

        def rounded(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *values: enter(function(*map(enter, values)))

        def total(values: Iterable[Any], start: Any = 0) -> Any:
            for value in values:
                start = add(start, value)
            return start

        class FloatType(type):
            __call__ = staticmethod(rounded(float))

            def __instancecheck__(cls, value: object) -> bool:
                return isinstance(value, float)

        add = _operation("add", narrow, None)
        functions = ("sqrt", "exp", "log", "atan2", "sin", "cos", "frexp", "ldexp", "floor")
        maths = {name: rounded(getattr(math, name)) for name in functions}
        readers = {name: rounded(getattr(struct, name)) for name in ("unpack", "unpack_from")}
        self.modules: dict[str, Any] = {
            "math": SimpleNamespace(pi=narrow(math.pi), **maths),
            "struct": SimpleNamespace(**vars(struct) | readers),
            "json": SimpleNamespace(loads=partial(json.loads, parse_float=rounded(float))),
            "sys": SimpleNamespace(implementation=SimpleNamespace(name="micropython")),
        }
        self.modules["sys"].modules = self.modules
        self.builtins = vars(builtins) | {"__import__": self.load, "_board_enter": enter}
        self.builtins |= {"float": FloatType("float", (), {}), "sum": total}
        self.calib = self._module("calib")

    def load(
        self, name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0
    ) -> Any:
        """This board's `__import__`."""
        if name.split(".")[0] != "calib":
            return self.modules.get(name) or builtins.__import__(name, scope, local, names, level)
        module = self._module(name)
        for part in names or ():
            if (_ROOT / name.replace(".", "/") / f"{part}.py").exists():
                setattr(module, part, self._module(f"{name}.{part}"))
        return module if names else self.calib

    def _module(self, name: str) -> Any:
        if name not in self.modules:
            path = _ROOT / name.replace(".", "/")
            path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
            tree = _Rewriter(self.narrow).visit(ast.parse(path.read_text(encoding="utf-8")))
            module = self.modules[name] = ModuleType(f"board.{name}")
            vars(module)["__builtins__"] = self.builtins | {
                scope + prefix + word: _operation(prefix + word, self.narrow, bits)
                for scope, bits in (("_board_", self._integer_bits.get(name)), ("_entry_", None))
                for word in _OPERATORS.values()
                for prefix in ("", "i")
            }
            try:
                exec(compile(ast.fix_missing_locations(tree), path, "exec"), vars(module))
            except ImportError:
                del self.modules[name]
                raise
        return self.modules[name]


@cache
def on_board(bits: int) -> Any:
    """The `calib` package with 32-bit or 30-bit floats."""
    return Board(bits).calib
