"""Whether the field is disturbed, judged against the field as it lately is.

A field's strength differs from room to room, so no fixed value will do. The limits were tuned
on half of the recorded walks, and are shares of the strength.
"""

from calib.numerics.stateful import Stateful
from calib.sensors.room import DISTURBANCE

_HOLD = 0.75  # Seconds that the verdict outlasts its cause.
_DRIFT = 0.008  # How far the running median moves in a second,
_SETTLING = 0.15  # and at first: this over the seconds so far.
_SETTLED_SECONDS = 60.0


class FieldWatch(Stateful):
    """`strength` is a running median of the corrected readings' length, over `seconds` so far."""

    def __init__(self, strength: float = 0.0) -> None:
        self.strength = strength
        self.seconds = self.disturbed_for = 0.0

    def add(self, length: float, seconds: float) -> None:
        self.strength = self.strength or length
        self.seconds = min(self.seconds + seconds, _SETTLED_SECONDS)
        most = max(_DRIFT, _SETTLING / self.seconds) * seconds * self.strength
        miss = length - self.strength
        self.strength += max(-most, min(most, miss))
        if abs(miss) > DISTURBANCE * self.strength:
            self.disturbed_for = _HOLD
        else:
            self.disturbed_for = max(self.disturbed_for - seconds, 0.0)
