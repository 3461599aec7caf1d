"""The verdict on a magnetometer's axes, and on the gyroscope's unit and rate.

Small turns fit a wrong offset just as well under wrong axes, so none is offered until this
check has cleared it. The limits were tuned on half of the recorded walks, as they are and with
each mistake put in. Gaps between two fits are in variances of an independent residual.
"""

from calib.numerics.axes import SAME, parse_axes
from calib.numerics.linear import dot
from calib.numerics.rotation import minus, norm, plus_times
from calib.numerics.stateful import Stateful
from calib.sensors.imu.wiring_fit import WiringSums, WiringSurvey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from calib.numerics.axes import Axes
    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices

    Problem = Literal["axes", "unknown axes", "scale", "unrelated"]

_FIRST_CHECK, _SHORTEST_WAIT, _LONGEST_WAIT = 10, 5, 200  # Pairs.
_WAIT_SHARE = 6  # Between those, the wait is the pairs so far: over this, until it is cleared.
_TIED_GAP, _CLEAR_GAP, _CLEAR_RATIO = 9, 16, 1.3
_TIED_OFFSET = 0.15  # Of the field: arrangements that tie must agree on the offset this well.
# Shares of the field's change that a fit explains: enough for a close call, and for any.
_EXPLAINED, _LEAST_EXPLAINED = 0.7, 0.5
_UNRELATED_PAIRS = 150  # By then, a sound IMU has nearly always been cleared.
# How far the gyroscope's scale is from one, with this many of its errors added: cleared, and
# beyond need of checking.
_CLEARED_SCALE, _CLEARED_ERRORS, _SETTLED_SCALE, _SETTLED_ERRORS = 0.36, 1, 0.3, 2
_WRONG_SCALE, _WRONG_ERRORS, _GROSS_FACTOR = 0.25, 3.5, 4


class Wiring(Stateful):
    """`sums` is None once nothing is left to check. `problem` names a mistake, if there is one.

    `axes` is the arrangement that fits best, and `scale` what the gyroscope's turns must be
    multiplied by.
    """

    def __init__(self) -> None:
        self.sums: WiringSums | None = WiringSums()
        self.pairs, self.next_check = 0, _FIRST_CHECK
        self.cleared = False
        self.problem: Problem | None = None
        self.axes, self.scale = SAME, 1.0

    def add(self, turn: "Vector", before: "Vector", after: "Vector") -> None:
        """One pair, with the readings in the magnetometer's own axes."""
        if self.sums:
            self.sums.add(turn, before, after)
            self.pairs += 1

    def is_due(self) -> bool:
        return bool(self.sums and self.sums.count) and self.pairs >= self.next_check

    def check(self, given: "Axes", field: float, open_direction: "Vector") -> "Slices[None]":
        """`field` is its strength, or zero if that is not known yet.

        Along `open_direction`, in the magnetometer's axes, the offset is known to be unknown.
        """
        assert self.sums
        pairs, unit = self.pairs, self.sums.unit
        survey = yield from WiringSurvey(self.sums, given).take()
        self._judge(survey, field / unit, open_direction)
        wait = pairs if self.cleared else pairs // _WAIT_SHARE
        self.next_check = pairs + min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT)

    def _judge(self, survey: WiringSurvey, field: float, open_direction: "Vector") -> None:
        fit = survey.given
        mistake = _mistake(survey)
        # A mistake stays named through a disturbance, which hides it.
        if mistake and not (mistake == "unknown axes" and self.problem == "axes"):
            self.problem, self.axes, self.scale = mistake, str(survey.best.axes), fit.scale
        if mistake:
            self.cleared = False
            return
        tied = [
            other
            for other in survey.fits
            if other is not fit and other.misfit - fit.misfit < _TIED_GAP * survey.variance
        ]
        gaps = [minus(other.offset, fit.offset) for other in tied]
        across = [plus_times(gap, -dot(gap, open_direction), open_direction) for gap in gaps]
        disagreement = max(list(map(norm, across)) + [0])
        off_scale, error = abs(fit.scale - 1), fit.scale_error(survey.variance)
        if (
            off_scale + _CLEARED_ERRORS * error < _CLEARED_SCALE
            and disagreement < _TIED_OFFSET * field
            and survey.explained > (_EXPLAINED if self.is_mistaken() else _LEAST_EXPLAINED)
        ):
            self.cleared, self.problem = True, None
            if not tied and off_scale + _SETTLED_ERRORS * error < _SETTLED_SCALE:
                self.sums = None
        elif not (self.cleared or self.problem) and self.pairs > _UNRELATED_PAIRS:
            self.problem = "unrelated"

    def doubt(self) -> None:
        """Check again before any more is offered, unless every doubt has been settled."""
        if self.sums:
            self.cleared, self.next_check = False, self.pairs

    def is_mistaken(self) -> bool:
        """Whether the settings are wrong. Unrelated readings may just be a disturbed field."""
        return self.problem not in (None, "unrelated")

    def message(self) -> str:
        if self.problem == "axes":
            return (
                "The magnetometer's axes do not match the gyroscope's: pass mag_axes=\"%s\". A "
                "gyroscope cannot tell that from its mirror image, %s: use that one if the "
                "magnetometer's own axes are left-handed."
            ) % (self.axes, parse_axes(self.axes).negative())
        if self.problem == "unknown axes":
            return (
                "The magnetometer's axes do not match the gyroscope's. Tilt and turn the device, "
                "so that the right mag_axes can be found."
            )
        if self.problem == "scale":
            return (
                "The field turns %s than the gyroscope says: check gyro_unit and rate, and pass dt "
                "if samples are lost."
            ) % _comparison(self.scale)
        return (
            "The magnetometer has not been seen to follow the gyroscope. Turn the device further, "
            "away from magnets. If this lasts, it may lag far behind, samples may be lost, or "
            "gyro_unit, rate or mag_axes may be wrong."
        )

    def restore(self, saved: "dict[str, Any]") -> None:
        if saved["sums"] is None:
            self.sums = None
        super().restore(saved)
        parse_axes(self.axes)


def _mistake(survey: WiringSurvey) -> "Problem | None":
    least, misfit = survey.best.least_misfit, survey.given.least_misfit
    if misfit - least > _CLEAR_GAP * survey.variance and misfit > _CLEAR_RATIO * least:
        if survey.explained < _LEAST_EXPLAINED:
            return None
        runner_up = min(fit.least_misfit for fit in survey.fits if fit is not survey.best)
        return "axes" if runner_up - least > _TIED_GAP * survey.variance else "unknown axes"
    scale, error = survey.given.scale, survey.given.scale_error(survey.variance)
    is_gross = not 1 / _GROSS_FACTOR < scale < _GROSS_FACTOR
    is_wrong = abs(scale - 1) > max(_WRONG_SCALE, _WRONG_ERRORS * error)
    return (
        "scale"
        if is_wrong and survey.explained > (_LEAST_EXPLAINED if is_gross else _EXPLAINED)
        else None
    )


def _comparison(scale: float) -> str:
    if scale > 1:
        return "about %.2g times further" % scale
    return "about %.2g times less" % (1 / scale) if scale * _GROSS_FACTOR > 1 else "far less"
