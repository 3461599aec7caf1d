"""What a magnetometer's calibrator tells its user."""

from calib.results.status import Status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PROGRESS_WITH_OFFSET, _PROGRESS_TO_FULL = 0.5, 0.45

WRONG_FIELD = "The readings are far from the size of `field`: check its unit."
DISTURBED = "The field is disturbed: move away from magnets and steel, and keep turning."
_DOUBTED = (
    "The readings fit less well than they did: the field or the offset has changed. Turn the "
    "device every way to check."
)


def status_of(compass: "Any") -> Status:
    disturbed = compass.stale or compass.alarm > 0
    message = _message(compass, disturbed)
    if compass.result is None:
        return Status("none", _PROGRESS_WITH_OFFSET * compass.coverage, message, disturbed)
    if compass.result.is_round:
        progress = _PROGRESS_WITH_OFFSET + _PROGRESS_TO_FULL * compass.coverage
        return Status("offset", progress, message, disturbed)
    return Status("full", 1.0, message, disturbed)


def _message(compass: "Any", disturbed: bool) -> str:
    if compass.wrong_field:
        return WRONG_FIELD
    if disturbed:
        return DISTURBED
    if compass.result and not compass.result.is_round:
        return _DOUBTED if compass.room.doubt_of(compass.result) or compass.wait else "Calibrated."
    if compass.planar:
        return "Turn the device through full circles."
    if compass.needed_axis is not None:
        return "Keep turning, and point the %s axis up and down." % "xyz"[compass.needed_axis]
    return "Turn the device slowly through every direction."
