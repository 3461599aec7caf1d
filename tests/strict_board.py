"""A simulated board that also runs viper code, and checks the size of the kernels' integers."""

import struct
from types import SimpleNamespace

from calib.host.simulate.board import Board

# Viper wraps past 32 bits; elsewhere an integer past 31 bits is a new object on the heap.
INTEGER_BITS = {"calib.counts.kernel_viper": 32, "calib.counts.kernel": 31}


class _Pointer:
    """Viper's `ptr32`, into the one array that the running kernel was given."""

    words = None

    def __init__(self, address):
        self.start = address // 4

    def __int__(self):
        return 4 * self.start

    def __getitem__(self, index):
        return self.words[self.start + index]

    def __setitem__(self, index, value):
        self.words[self.start + index] = value


def _bytes_at(pointer):
    """Viper's `ptr8`, for reading one word's bytes."""
    return struct.pack("<i", pointer[0])


def _viper(function):
    if _Pointer not in function.__annotations__.values():
        return function

    def call(words, *values):
        if not isinstance(words, _Pointer):  # Or else one kernel function is calling another.
            _Pointer.words = words
        return function(_Pointer(0), *values)

    return call


def strict_board(bits, viper):
    board = Board(bits, INTEGER_BITS)
    board.builtins |= {"ptr32": _Pointer, "ptr8": _bytes_at}
    if viper:
        board.modules["micropython"] = SimpleNamespace(viper=_viper)
    return board
