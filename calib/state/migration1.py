"""From format 1 to format 2, which names the values that had only a place, and adds `start`.

Format 1 knew nothing of a curve's correlation, so its samples are given the steps of independent
ones. A value that a migration leaves out, such as a shape's tally, starts as in a new object.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Named = dict[str, Any]

_END_BIAS = 32768
_LINE_MONOMIALS = 6


def _renamed(state: "Named", **new_names: str) -> "Named":
    return {new_names.get(name, name): value for name, value in state.items()}


def _power_sums(sums: "Named") -> "Named":
    sums["y_origin"] = sums["origin"].pop()
    residual_squares = sums["factor"]["cells"][-1]
    sums["step_variance"] = 2 * residual_squares / (sums["count"] or 1)
    return sums


def _line_sums(sums: "Named") -> "Named":
    for part in ("totals", "block"):
        sums[part] = dict(zip(("weight", "xx", "rr", "x", "r", "xr"), sums[part]))
        sums[part]["steps"] = 2 * sums[part]["rr"]
    return sums


def _exact_sums(exact: "Named") -> "Named":
    ends, totals = [value - _END_BIAS for value in exact["ends"]], exact["totals"]
    named = {"skipped": totals[0], "path": totals[1], "monomials": totals[2:]}
    named["last"], named["first"] = ends[:3], ends[3:]
    if len(totals[2:]) == _LINE_MONOMIALS and totals[2]:
        (count, x, y), (last_x, last_y, _, first_x, first_y, _) = totals[2:5], ends
        named["lags"] = [
            x * x // count - (first_x * first_x + last_x * last_x + 1) // 2,
            2 * x * y // count - first_x * first_y - last_x * last_y,
            y * y // count - (first_y * first_y + last_y * last_y + 1) // 2,
        ]
    return {"totals": named}


def _sums(sums: "Named") -> "Named":
    if "exact" in sums:
        return _exact_sums(sums["exact"])
    if "slope" in sums:
        return _line_sums(sums)
    return _power_sums(sums) if "factor" in sums else sums


def _drift(state: "Named") -> "Named":
    state["sums"] = _power_sums(state["sums"])
    state["held"] = [{"inputs": row[:-1], "error": row[-1]} for row in state["held"]]
    state["noise"] = {"variance": state.pop("variance"), "degrees_of_freedom": state.pop("spare")}
    state["source"] = {"resolution": 0.0 if state["sums"]["count"] else 1.0}
    return _renamed(state, calm="since_lapse")


def _magnetometer(state: "Named") -> "Named":
    rows, sieve, need = state["surface"], state["sieve"], state.pop("need")
    state["surface"] = None
    if rows:
        radius, tolerance = rows[1][:2]
        state["surface"] = {
            "center": rows[0],
            "radius": radius,
            "matrix": rows[2:],
            "tolerance": tolerance,
        }
    recent, extremes = sieve.pop("recent"), sieve.pop("extremes")
    sieve["latest"], sieve["candidate"] = recent[:3], recent[3:]
    sieve["extremes"] = {"lowest": extremes[:3], "highest": extremes[3:]}
    sieve["extremes"]["started"] = sieve["filled"] > 0
    state["needed_axis"], state["wrong_field"] = need - 1 if need > 0 else None, need < 0
    return _renamed(state, doubt="wait", fresh="unsolved")


def _window(values: "list[float]", textured: bool) -> "Named":
    window: Named = {"count": int(values[0]), "temperatures": int(values[1])}
    texture = {}
    for index, axis in enumerate("xyz"):
        first, last, total, squares, texture["steps_" + axis] = values[3 + 5 * index :][:5]
        window["first_" + axis], window["last_" + axis] = first, last
        window["sum_" + axis], window["squares_" + axis] = total, squares
    window["temperature_sum"], window["texture"] = values[2], texture if textured else None
    return window


def _accelerometer(state: "Named") -> "Named":
    state["window"] = _window(state["window"], textured=False)
    coldest, warmest = state.pop("extremes")
    state["poses"] = {
        "recent": [
            {"point": [x, y, z], "temperature": temperature, "seconds": seconds}
            for x, y, z, temperature, seconds in state["poses"]
        ],
        "older": state.pop("older"),
        "retired": state.pop("retired"),
        "coldest": coldest,
        "warmest": warmest,
    }
    state["fitted"] = state["result"]
    state["origin_temperature"] = state["origin"].pop()
    return _renamed(state, doubted="outliers", tilted="determines_cross_terms")


def _rest(x: float, y: float, z: float, temperature: float, windows: float = 1.0) -> "Named":
    return {"rate": [x, y, z], "temperature": temperature, "windows": windows}


def _gyroscope(state: "Named") -> "Named":
    state["window"] = _window(state["window"], textured=True)
    bands = [_rest(*row) for row in state.pop("bins")]
    state["curve"] = {"bands": bands, "width": state.pop("width")}
    state["pending"], state["latest"] = _rest(*state["pending"]), _rest(*state["latest"])
    variance = None if state["noise"] < 0 else state["noise"]
    state["noise"] = {"variance": variance, "unlike": -state.pop("calmer")}
    state["noise"]["trial"] = None if bands else {}
    state["in_a_row"], state["temperature"] = state["quiet"], state["pending"]["temperature"]
    state["suspect"] = state["pending"]
    return _renamed(state, doubt="unexpected")


_CALIBRATORS = {
    "DriftCorrector": _drift,
    "MagCalibrator": _magnetometer,
    "AccelCalibrator": _accelerometer,
    "GyroCalibrator": _gyroscope,
}


def migrate(kind: str, options: "Named", state: "Named") -> "tuple[Named, Named]":
    """The options and the state, as the next format names them."""
    if kind in _CALIBRATORS:
        options["start"] = None
        return options, _CALIBRATORS[kind](state)
    return options, {"sums": _sums(state)}
