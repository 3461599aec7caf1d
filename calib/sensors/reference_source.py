"""What a drift corrector's raw values say of their source: how coarse it is, and if it is stuck."""

from calib.numerics import EPSILON
from calib.numerics.scalars import resolution
from calib.numerics.stateful import Stateful

_SUBTRACTION_ROUNDING = 8 * EPSILON  # Of the two values whose difference is the error.
_PLATEAU = 3  # Errors in a row that stay exactly the same while x moves. Only coarse ones do.
_COARSEST = 0.05  # Of the values: a larger step is no rounding.


class Source(Stateful):
    """`last` is the last reference value, `same` how many in a row have had it, and `varied`
    whether there have been others.

    Every error so far is a whole number of `resolution`. For steps of any other size there are
    the `last_error`, its `plateau`, and the `least_step` between two errors.
    """

    def __init__(self) -> None:
        self.last, self.same, self.varied, self.resolution = 0.0, 0, False, 1.0
        self.last_error, self.plateau, self.least_step = 0.0, 0, 0.0

    def note(self, measured: float, reference: float, has_moved: bool) -> float:
        """Take one comparison, and return the variance of its error's rounding."""
        # Integers are subtracted exactly.
        size = sum([abs(value) for value in (measured, reference) if isinstance(value, float)])
        floats, error = _SUBTRACTION_ROUNDING * size, measured - reference
        if self.resolution:
            self.resolution = min(self.resolution, resolution(error, floats))
        step = abs(error - self.last_error)
        if self.same and step > floats:
            if step < _COARSEST * min(abs(measured), abs(reference)):
                self.least_step = min(self.least_step or step, step)
            self.plateau *= self.plateau == _PLATEAU
        elif self.same and has_moved:
            self.plateau = min(self.plateau + 1, _PLATEAU)
        self.varied = self.varied or (self.same > 0 and reference != self.last)
        self.same = self.same + 1 if reference == self.last else 1
        self.last, self.last_error = reference, error
        return floats * floats + self.whole_steps()

    def whole_steps(self) -> float:
        """The variance that rounding to whole steps adds."""
        step = max(self.resolution, self.least_step * (self.plateau == _PLATEAU))
        return step * step / 12
