"""The exact update as machine code. `kernel` describes the words.

Every value fits a signed 32-bit integer. A 64-bit port loads words without their
sign, so a loaded word is either never negative or is only added to and stored.
"""

import micropython

from calib.base import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.counts.viper_types import ptr8, ptr32

# Viper needs constants of its own file. A test holds these equal to those in `kernel`.
_BIAS = const(32768)
_LIMB_BITS = const(15)
_LIMB_MASK = const(32767)
_LIMBS = const(6)
_CELL = const(7)
_TURN = const(0)
_LAST = const(1)
_FIRST = const(4)
_HAS_FIRST = const(7)
_SQUARES = const(8)
_CUBES = const(9)
_FOURTHS = const(10)
_END = const(11)
_FACTOR_X = const(16)
_FACTOR_Y = const(18)
_FACTOR_Z = const(20)
_FACTOR_PRODUCTS = const(22)
_ENDS = const(34)
_WORDS_PER_AXIS = const(4)
_REPEATS = const(46)
_MOST_TALLIED = const(0x20000000)
_PATH_CELL = const(47)
_LAG_CELL = const(54)
_COUNT_CELL = const(75)

# Integers as objects, which a literal in viper is not. Nor does it allow `Any` for an object.
_ONE, _SIXTEEN = 1, 16


@micropython.viper
def add(sums, x, y, z, weight):  # type: ignore[no-untyped-def]
    """As `kernel.add`. The test is on objects, since viper would cut a big integer short."""
    bias = sums.bias
    x += bias
    y += bias
    z += bias
    try:
        beyond = (x | y | z) >> _SIXTEEN
    except TypeError:  # A float.
        beyond = _ONE
    if beyond or weight is not _ONE:
        return sums.add_slowly(x, y, z, weight)
    return _accumulate(sums.words, x, y, z)


@micropython.viper
def add_pair(sums, x, y, weight):  # type: ignore[no-untyped-def]
    return add(sums, x, y, sums.zero, weight)  # type: ignore[no-untyped-call]


@micropython.viper
def _tally(words: ptr32):  # type: ignore[no-untyped-def]
    """Note the sample that is in the factors at any end that it has reached."""
    for end in range(6):  # Each axis's lowest, then its highest.
        at, value = _ENDS + 2 * end, words[_FACTOR_X + (end & 6)]
        if value == words[at]:
            if words[at + 1] < _MOST_TALLIED:
                words[at + 1] += 1
        elif (value > words[at]) if end & 1 else (value < words[at]):
            words[at] = value
            words[at + 1] = 1


@micropython.viper
def _accumulate(cell: ptr32, a: int, y: int, z: int) -> bool:
    """Add a sample of signed readings, each plus the bias; x arrives in `a`.

    The first two arguments live in registers, so they have the busiest names.
    """
    words = cell
    cell[_COUNT_CELL + 1] = cell[_COUNT_CELL + 1] + 1
    cell[_COUNT_CELL + _CELL + 1] = cell[_COUNT_CELL + _CELL + 1] + a - _BIAS
    cell[_COUNT_CELL + 2 * _CELL + 1] = cell[_COUNT_CELL + 2 * _CELL + 1] + y - _BIAS
    # In a plane the next cell is another sum's, and z adds zero to it.
    cell[_COUNT_CELL + 3 * _CELL + 1] = cell[_COUNT_CELL + 3 * _CELL + 1] + z - _BIAS
    cell[_FACTOR_X] = a
    cell[_FACTOR_Y] = y
    cell[_FACTOR_Z] = z

    # As `kernel._note_order`.
    if cell[_CUBES] == cell[_END]:
        if cell[_HAS_FIRST]:
            b = cell[_LAST] - _BIAS
            c = cell[_LAST + 1] - _BIAS
            low = (a - _BIAS) * b
            cell[_LAG_CELL + 1] += low & _LIMB_MASK
            cell[_LAG_CELL + 2] += low >> _LIMB_BITS
            low = (y - _BIAS) * c
            cell[_LAG_CELL + 2 * _CELL + 1] += low & _LIMB_MASK
            cell[_LAG_CELL + 2 * _CELL + 2] += low >> _LIMB_BITS
            b *= y - _BIAS
            c *= a - _BIAS
            cell[_LAG_CELL + _CELL + 1] += (b & _LIMB_MASK) + (c & _LIMB_MASK)
            cell[_LAG_CELL + _CELL + 2] += (b >> _LIMB_BITS) + (c >> _LIMB_BITS)
    elif a == cell[_LAST] and y == cell[_LAST + 1] and z == cell[_LAST + 2] and cell[_HAS_FIRST]:
        if cell[_REPEATS] < _MOST_TALLIED:
            cell[_REPEATS] += 1
    elif not (
        cell[_ENDS] < a
        and a < cell[_ENDS + 2]
        and cell[_ENDS + _WORDS_PER_AXIS] < y
        and y < cell[_ENDS + _WORDS_PER_AXIS + 2]
        and cell[_ENDS + 2 * _WORDS_PER_AXIS] < z
        and z < cell[_ENDS + 2 * _WORDS_PER_AXIS + 2]
    ):
        _tally(cell)

    if not cell[_HAS_FIRST]:
        cell[_HAS_FIRST] = 1
        cell[_LAST] = cell[_FIRST] = a
        cell[_LAST + 1] = cell[_FIRST + 1] = y
        cell[_LAST + 2] = cell[_FIRST + 2] = z

    # The path grows by `kernel.path_step`.
    b = a - cell[_LAST]
    c = y - cell[_LAST + 1]
    low = z - cell[_LAST + 2]
    cell[_LAST] = a
    cell[_LAST + 1] = y
    cell[_LAST + 2] = z
    if b < 0:
        b = 0 - b
    if c < 0:
        c = 0 - c
    if low < 0:
        low = 0 - low
    a = b + c + low
    if c > b:
        b = c
    if low > b:
        b = low
    cell[_PATH_CELL + 1] = 3 * b + a + a + cell[_PATH_CELL + 1]

    # A moving pointer makes every index a constant, which halves the instructions.
    # The first two bytes of a cell are the places of its factors.
    start = int(cell)
    scratch = ptr32(start + 4 * _FACTOR_PRODUCTS)
    end = start + 4 * cell[_CUBES]
    cell = ptr32(start + 4 * cell[_SQUARES])
    while int(cell) != end:
        a = (words[ptr8(cell)[0]] - _BIAS) * (words[ptr8(cell)[1]] - _BIAS)
        y = a & _LIMB_MASK
        a >>= _LIMB_BITS
        scratch[0] = y
        scratch[1] = a + _BIAS
        cell[1] = cell[1] + y
        cell[2] = cell[2] + a
        scratch = ptr32(int(scratch) + 8)
        cell = ptr32(int(cell) + 4 * _CELL)

    highs = ptr32(start + 4)
    end = start + 4 * words[_FOURTHS]
    while int(cell) != end:
        y = words[ptr8(cell)[0]] - _BIAS
        b = ptr8(cell)[1]
        a = words[b] * y
        cell[1] = (a & _LIMB_MASK) + cell[1]
        a = (highs[b] - _BIAS) * y + (a >> _LIMB_BITS)
        cell[2] = (a & _LIMB_MASK) + cell[2]
        cell[3] = (a >> _LIMB_BITS) + cell[3]
        cell = ptr32(int(cell) + 4 * _CELL)

    end = start + 4 * words[_END]
    while int(cell) != end:
        a = ptr8(cell)[0]
        y = highs[a] - _BIAS
        b = words[a]
        a = ptr8(cell)[1]
        z = highs[a] - _BIAS
        c = words[a]
        a = c * b
        cell[1] = (a & _LIMB_MASK) + cell[1]
        a = (a >> _LIMB_BITS) + c * y + z * b
        cell[2] = (a & _LIMB_MASK) + cell[2]
        a = (a >> _LIMB_BITS) + y * z
        cell[3] = (a & _LIMB_MASK) + cell[3]
        cell[4] = (a >> _LIMB_BITS) + cell[4]
        cell = ptr32(int(cell) + 4 * _CELL)

    # One carry a sample visits each limb every 512 samples, long before it can reach 2^29.
    a = words[_TURN] = (words[_TURN] + 1) & 0xFFFFFF
    b = _PATH_CELL + 1 + _CELL * (a & 63) + (a >> 6 & 7)
    if b < words[_END] and a >> 6 & 7 < _LIMBS - 1:
        # Adding 2^29 makes the limb positive, whether or not it was loaded with its sign.
        a = (words[b] + 0x20000000) & 0x3FFFFFFF
        words[b] = a & _LIMB_MASK
        highs[b] += (a >> _LIMB_BITS) - (0x20000000 >> _LIMB_BITS)
    return True
