"""Sensor calibration from running sums, on CPython and MicroPython.

Each public name is loaded on first use, so a board holds only the code that it runs.
`catalog` says where each one lives, and `__init__.pyi` lists them for type checkers.
"""

from calib import catalog

__version__ = "0.1.0"
__all__ = sorted(catalog.HOMES)


def __getattr__(name: str) -> object:
    if name != "reference":  # That one is not in `__all__`, since it needs SciPy.
        return catalog.find(name)
    try:
        return __import__("calib.reference", None, None, (name,))
    except ImportError as problem:  # A board's `dir` tries every name.
        raise AttributeError("calib.reference is for a host: %s" % problem) from None


def __dir__() -> "list[str]":
    return __all__ + ["__version__", "reference"]
