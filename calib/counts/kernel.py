"""The words that hold exact sums, and their update in plain Python, for ports without viper.

The state is one `array("i")`: a header, then a cell for each sum. A cell is one word that says
where the sum's two factors are, then six limbs of 15 bits. Limbs have room to spare, so each
sample passes on just one carry. Every value stays within a board's 31-bit small integers,
so nothing allocates.
"""

from calib.base import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

BIAS = const(32768)  # Added to a signed reading, so that its word is never negative.
LIMB_BITS = const(15)
LIMB_MASK = const(32767)
LIMBS = const(6)
CELL = const(7)  # Words.

# The header.
TURN = const(0)  # Samples added, modulo 2^24. It picks the limb that carries next.
LAST = const(1)  # The last sample's x, y and z, plus BIAS.
FIRST = const(4)  # The first sample's.
HAS_FIRST = const(7)
SQUARES = const(8)  # Where the cells of degree two start,
CUBES = const(9)  # those of degree three,
FOURTHS = const(10)  # those of degree four,
END = const(11)  # and where they end.
SKIPPED = const(12)  # Samples skipped, as two limbs.
# Scratch: the low and high halves of each factor. These are 1, x, y and z, then their products.
FACTOR_ONE = const(14)
FACTOR_X = const(16)
FACTOR_Y = const(18)
FACTOR_Z = const(20)
FACTOR_PRODUCTS = const(22)
# A shape's tally: for each axis, its lowest value and the hits there, then its highest and those.
ENDS = const(34)
WORDS_PER_AXIS = const(4)
REPEATS = const(46)
MOST_TALLIED = const(1 << 29)  # The hits and the repeats stop here, within a small integer.
# The cells: the path's length in fifths of a count; a line's sums of xx', xy' + x'y and yy',
# where the primes mark the sample before; then the monomials from 1 on.
PATH_CELL = const(47)
LAG_CELL = const(54)
COUNT_CELL = const(75)

_ONE = const(1)


def _add_product(words: "Any", limb: int, a: int, b: int) -> None:
    # Halving one factor keeps (-32768)² small.
    half = (a >> 1) * b
    words[limb] += 2 * (half & LIMB_MASK >> 1) + (a & 1) * b
    words[limb + 1] += half >> LIMB_BITS - 1


def path_step(across: int, along: int, up: int) -> int:
    """Five times the length of a step with these sides, within 8%, with no square root."""
    return 3 * max(across, along, up) + 2 * (across + along + up)


def _add_lags(words: "Any", x: int, y: int) -> None:
    _add_product(words, LAG_CELL + 1, x - BIAS, words[LAST] - BIAS)
    _add_product(words, LAG_CELL + CELL + 1, x - BIAS, words[LAST + 1] - BIAS)
    _add_product(words, LAG_CELL + CELL + 1, y - BIAS, words[LAST] - BIAS)
    _add_product(words, LAG_CELL + 2 * CELL + 1, y - BIAS, words[LAST + 1] - BIAS)


def _meet(words: "Any", end: int, value: int) -> None:
    words[end + 1] = min(words[end + 1] + 1, MOST_TALLIED) if value == words[end] else 1
    words[end] = value


def _tally(words: "Any", ends: int, value: int) -> None:
    if value <= words[ends]:
        _meet(words, ends, value)
    if value >= words[ends + 2]:
        _meet(words, ends + 2, value)


def _note_order(words: "Any", x: int, y: int, z: int) -> None:
    """What the monomials cannot show: a line's lagged products, or a shape's tally."""
    if words[CUBES] == words[END]:
        if words[HAS_FIRST]:
            _add_lags(words, x, y)
    elif words[HAS_FIRST] and x == words[LAST] and y == words[LAST + 1] and z == words[LAST + 2]:
        words[REPEATS] = min(words[REPEATS] + 1, MOST_TALLIED)
    else:
        _tally(words, ENDS, x)
        _tally(words, ENDS + WORDS_PER_AXIS, y)
        _tally(words, ENDS + 2 * WORDS_PER_AXIS, z)


def _extend_path(words: "Any", x: int, y: int, z: int) -> None:
    if not words[HAS_FIRST]:
        words[HAS_FIRST] = 1
        words[LAST] = words[FIRST] = x
        words[LAST + 1] = words[FIRST + 1] = y
        words[LAST + 2] = words[FIRST + 2] = z
    words[PATH_CELL + 1] += path_step(
        abs(x - words[LAST]), abs(y - words[LAST + 1]), abs(z - words[LAST + 2])
    )
    words[LAST], words[LAST + 1], words[LAST + 2] = x, y, z


def add(sums: "Any", x: int, y: int, z: int, weight: int) -> "Any":
    """Add a sample of 16-bit integers. Anything else goes to `sums.add_slowly`."""
    x += sums.bias
    y += sums.bias
    z += sums.bias
    # Only integers give the very object `_ONE`. A `try` or `isinstance` costs five times as much.
    if (x + y + z) * 0 + weight is _ONE and not (x | y | z) >> 16:
        return _accumulate(sums.words, x, y, z)
    return sums.add_slowly(x, y, z, weight)


def add_pair(sums: "Any", x: int, y: int, weight: int) -> "Any":
    return add(sums, x, y, sums.zero, weight)


def _accumulate(words: "Any", x: int, y: int, z: int) -> bool:
    """Add a sample of signed readings, each plus BIAS."""
    _note_order(words, x, y, z)
    _extend_path(words, x, y, z)
    # Here a reading is all low half, and signed.
    words[FACTOR_ONE] = 1
    words[FACTOR_X], words[FACTOR_Y], words[FACTOR_Z] = x - BIAS, y - BIAS, z - BIAS
    scratch, cell = FACTOR_PRODUCTS, COUNT_CELL
    while cell < words[END]:
        a, b = words[cell] & 255, words[cell] >> 8
        if cell >= words[CUBES]:
            _add_product(words, cell + 2, words[a], words[b + 1])
        elif cell >= words[SQUARES]:
            half = (words[a] >> 1) * words[b]
            low = 2 * (half & LIMB_MASK >> 1) + (words[a] & 1) * words[b]
            words[scratch] = low & LIMB_MASK
            words[scratch + 1] = (half >> LIMB_BITS - 1) + (low >> LIMB_BITS)
            scratch += 2
        if cell >= words[FOURTHS]:
            _add_product(words, cell + 2, words[a + 1], words[b])
            _add_product(words, cell + 3, words[a + 1], words[b + 1])
        _add_product(words, cell + 1, words[a], words[b])
        cell += CELL

    # The turn's low six bits pick a cell, and the next three a limb.
    turn = words[TURN] = (words[TURN] + 1) & 0xFFFFFF
    limb = PATH_CELL + 1 + CELL * (turn & 63) + (turn >> 6 & 7)
    if limb < words[END] and turn >> 6 & 7 < LIMBS - 1:
        words[limb + 1] += words[limb] >> LIMB_BITS
        words[limb] &= LIMB_MASK
    return True
