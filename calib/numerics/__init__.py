"""Running sums and small dense linear algebra.

What all the sums share is here, not in a module of its own, which would cost a
board half a kilobyte. Each per-sample function keeps its locals and stack within
eleven words: MicroPython puts a larger frame on the heap, at several times the cost.
"""

INFINITY = float("inf")

# The gap between 1 and the next float: 2e-16 on a host, 1e-7 or 5e-7 on a board.
EPSILON = 1.0
while 1 + EPSILON / 2 > 1:
    EPSILON /= 2

# Readings and weights from here up could overflow the sums.
LARGEST = 10.0 ** (18 if EPSILON > 1e-10 else 60)


def fold(totals: "list[float]", block: "list[float]", lost: float) -> None:
    """Move the leading entries of `block` into `totals`, and forget the share `lost` of both.

    What a total is too coarse to take stays in the block: Kahan's compensation
    with no third array. A small loss goes through the block too, or it would round away.
    """
    for index in range(len(block)):
        part = block[index] * (1 - lost)
        if index < len(totals):
            if lost > 0.5:
                totals[index] *= 1 - lost
            elif lost:
                part -= totals[index] * lost
            old = totals[index]
            totals[index] = old + part
            part -= totals[index] - old
        block[index] = part


def moved(origin: float, shift: float, sample: float) -> float:
    """`origin + shift`, as an integer if `sample` is a large one, such as a timestamp.

    Integers then meet the origin before they become floats, and lose no digits.
    """
    if isinstance(sample, float) or abs(sample) < 1048576:
        return float(origin + shift)
    whole = int(origin)
    return whole + int(origin - whole + shift)
