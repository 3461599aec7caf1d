"""A fit's state in format 1, which is released. It is loaded only to read such a file."""

from calib.base import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

_END_BIAS = const(32768)  # Format 1 added it to the first and last samples of exact sums.
_LINE_MONOMIALS = const(6)


def _power_sums(sums: "Any") -> "list[Any]":
    """Format 1 knew nothing of correlation, so its samples get the steps of independent ones."""
    count, skipped, origin, scales, (cells, carry) = sums
    step_variance = 2 * cells[-1] / (count or 1)
    return [count, skipped, origin[:-1], origin[-1], scales, [cells, carry], step_variance, 0.0]


def _exact_totals(ends: "Any", totals: "Any", tally: "Any") -> "list[Any]":
    last, first = ([value - _END_BIAS for value in part] for part in (ends[:3], ends[3:]))
    lags = [0, 0, 0]
    if len(totals[2:]) == _LINE_MONOMIALS and totals[2]:
        count, x, y = totals[2:5]
        lags = [
            x * x // count - (first[0] * first[0] + last[0] * last[0] + 1) // 2,
            2 * x * y // count - first[0] * first[1] - last[0] * last[1],
            y * y // count - (first[1] * first[1] + last[1] * last[1] + 1) // 2,
        ]
    return [totals[0], first, last, totals[1], totals[2:], lags, tally]


def migrated(fit: "Any", sums: "Any") -> "list[Any]":
    """The state as today's format has it."""
    tally = [[0] * 2 * fit.width, [0] * 2 * fit.width, 0]
    if fit.options.get("counts"):
        return [[_exact_totals(sums[0][0], sums[0][1], tally)]]
    if "counts" not in fit.options:
        return [_power_sums(sums)]
    if "through_origin" not in fit.options:
        return [sums + [tally]]
    totals, block = (list(part[:3]) + [2 * part[2]] + list(part[3:]) for part in sums[7:])
    return [sums[:7] + [0.0] * 4 + [totals, block]]
