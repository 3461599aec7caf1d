"""What the raw values say of the sensor and its reference: how coarse they are, and if stuck."""

from calib.base import EPSILON, Stateful, const

# Runs of one value, in references.
_RUN_MEMORY = const(4)  # Runs.
_LONGEST_RUN = const(8)  # A longer one counts as this long.
_LIVE = const(2)  # A source whose runs are shorter than this is live;
_FROZEN = const(20)  # and has frozen once it repeats itself this many times more than usual.

_COARSEST = const(0.05)  # Of the values: a larger step is no rounding.
_FLOAT_ROUNDING = 4 * EPSILON  # Of a float, after a little arithmetic.
_LEAST_VARIANCE = const(1e-30)


class Source(Stateful):
    """The reading or the reference. Its last `run` values were all `last`, and its earlier runs
    have had about the length `usual_run`.
    """

    SAVED = "last run usual_run"

    def __init__(self) -> None:
        self.last, self.run, self.usual_run = 0.0, 0, float(_LONGEST_RUN)

    def note(self, value: float) -> None:
        if value != self.last and self.run:
            self.usual_run += (min(self.run, _LONGEST_RUN) - self.usual_run) / _RUN_MEMORY
            self.run = 0
        self.last, self.run = value, self.run + 1

    def is_live(self) -> bool:
        """False for a fixed standard, and for a coarse sensor of something slow."""
        return self.usual_run < _LIVE

    def is_frozen(self) -> bool:
        return self.is_live() and self.run - 1 > _FROZEN * (self.usual_run - 1)


class Resolution(Stateful):
    """The step to which errors are rounded.

    It is the `least_step` from one error to the next, once that `has_recurred`. Until then it is
    one, as long as every error `is_whole`.
    """

    SAVED = "last_error least_step has_recurred is_whole"

    def __init__(self) -> None:
        self.last_error = self.least_step = 0.0
        self.has_recurred, self.is_whole = False, True

    def note(self, measured: float, reference: float) -> float:
        """Take one comparison, and return the square of the most that rounding adds to it."""
        error = measured - reference
        # Integers are subtracted exactly.
        is_exact = isinstance(error, int)
        slack = _FLOAT_ROUNDING * abs(error if is_exact else abs(measured) + abs(reference))
        step, self.last_error = abs(error - self.last_error), error
        if slack < step < _COARSEST * min(abs(measured), abs(reference)):
            if abs(step - self.least_step) <= slack:
                self.has_recurred = True
            elif step < self.least_step or not self.least_step:
                self.least_step, self.has_recurred = step, False
        self.is_whole = self.is_whole and error == round(error)
        most = max(slack, self.step() / 2)
        return most * most + _LEAST_VARIANCE

    def step(self) -> float:
        if self.has_recurred:
            return self.least_step
        return 1.0 if self.is_whole else 0.0
