"""How many of a curve's samples count as independent, when its noise wanders as drift does."""

from math import sqrt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Method = Literal["adjusted", "ols"]

_CLEAR_CORRELATION = 3.5  # Standard errors. With less, the textbook errors stand.
# A fit hides some correlation: about this, plus this times the correlation, over the count.
_HIDDEN, _HIDDEN_SHARE = 2, 4


def check_method(method: str) -> None:
    if method not in ("adjusted", "ols"):
        raise ValueError("unknown method %r" % method)


def independent_count(count: float, parameters: int, steps: float, squares: float) -> float:
    """`steps` is the sum of the squared changes between residuals, and `squares` that of theirs.

    The noise is taken to be a first-order autoregression, whose correlation those two give.
    """
    if not (squares > 0 and count > parameters + 1):
        return count
    correlation = 1 - steps / (2 * squares)
    if correlation * sqrt(count) < _CLEAR_CORRELATION:
        return count
    correlation += (_HIDDEN + _HIDDEN_SHARE * correlation) / count
    return max(count * (1 - correlation) / (1 + correlation), parameters + 1)
