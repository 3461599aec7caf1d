"""A drift corrector's curve, with its errors. It is loaded when a result is first asked for."""

from math import sqrt

from calib.base import INFINITY, const, takes_columns
from calib.curve_result import CurveResult, expanded, length
from calib.drift import Curve, corrected

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.base import Vector
    from calib.drift.tracker import Tracker
    from calib.polynomial import Inputs


class DriftResult(CurveResult):
    """The error, `measured - reference`, as a function of the inputs, at the latest level.

    `correct` holds each input between `low` and `high`; `predict` does not. `residual_sd` is the
    scatter to expect until the next reference: the noise, and the level's wander.
    """

    model = "drift"
    counted = "references"

    low: "Vector"
    high: "Vector"

    @property
    def intercept(self) -> float:
        return self.coefficients[0]

    @property
    def slope(self) -> float:
        """The coefficient of the first input's first power."""
        return self.coefficients[1]

    @takes_columns
    def correct(self, x: "Inputs", measured: float) -> float:
        """`measured`, less the error expected at `x`.

        An integer with more digits than this runtime's floats keep gives an integer.
        """
        return corrected(self, x, measured)  # type: ignore[no-any-return]


def _error_terms(tracker: "Tracker", noise: float) -> "list[list[float]]":
    """The leader's covariance is the sum of the outer products of these rows."""
    rows, terms = tracker.leader.rows, []
    for index, information in enumerate(tracker.leader.information):
        # A column of the inverse of U, by back substitution.
        column = [0.0] * len(rows)
        column[index] = sqrt(noise / information) if information else 0.0
        for above in range(index - 1, -1, -1):
            for later in range(above + 1, index + 1):
                column[above] -= rows[above][later - above - 1] * column[later]
        terms.append(column if tracker.has_level else [0.0] + column)
    return terms


def result_of(curve: Curve, tracker: "Tracker", step: float) -> DriftResult:
    """`step` is that to which the errors are rounded, which no error bar may ignore."""
    leader, basis = tracker.leader, (curve.origin, curve.scales, curve.degree)
    noise = max(tracker.noise_of(leader), step * step / 12) if tracker.freedom else 0.0
    terms = _error_terms(tracker, noise)
    # How far the blend and its shrunk slopes are from the leader's own curve is an error too.
    own = [0.0] * (not tracker.has_level) + leader.solve(0)[0]
    blend = [curve.centered[0] - tracker.offset] + curve.centered[1:]
    terms.append([ours - leaders for ours, leaders in zip(blend, own)])
    errors = list(map(length, zip(*[expanded(row, *basis) for row in terms])))
    for index, information in enumerate(leader.information, not tracker.has_level):
        if not (information and tracker.freedom):
            errors[index] = INFINITY
    return DriftResult(
        count=tracker.count,
        residual_sd=sqrt(tracker.noise_of(leader) * (1 + leader.wander)),
        coefficients=tuple(expanded(curve.centered, *basis)),
        errors=tuple(errors),
        degrees_of_freedom=tracker.noise_freedom(),
        degree=curve.degree,
        origin=tuple(curve.origin),
        scales=tuple(curve.scales),
        centered=tuple(curve.centered),
        error_terms=tuple(map(tuple, terms)),
        low=tuple(curve.low),
        high=tuple(curve.high),
    )
