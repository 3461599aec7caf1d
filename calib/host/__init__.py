"""Tools for a workstation: the log reader, command line, plots, exports and simulator."""

from importlib import import_module


def public(name: str) -> object:
    """What `calib.NAME` is on a host. Each call lives in the module of its name, but for one."""
    if name == "reference":
        return import_module("calib.reference")
    return getattr(import_module("calib.host." + ("logs" if name == "read_log" else name)), name)
