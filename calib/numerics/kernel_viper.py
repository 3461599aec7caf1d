"""The exact update as machine code. `exact_sums` describes the words.

Every value fits a signed 32-bit integer. A 64-bit port loads words without their
sign, so a loaded word is either never negative or is only added to and stored.
"""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.viper_types import ptr32


@micropython.viper
def accumulate(cell: ptr32, a: int, y: int, z: int) -> bool:
    """Add a sample of signed readings; x arrives in `a`.

    The first two arguments live in registers, so they have the busiest names.
    """
    words = cell
    words[41] += 1
    words[48] += a
    words[55] += y
    if words[8] > 82:
        words[62] += z
    a += 32768
    y += 32768
    z += 32768
    if not words[7]:
        words[7] = 1
        words[1] = words[4] = a
        words[2] = words[5] = y
        words[3] = words[6] = z
    # The step's length within 8%, with no square root: (3 * longest + 2 * all) / 5.
    b = a - words[1]
    c = y - words[2]
    low = z - words[3]
    words[1] = words[15] = a
    words[2] = words[17] = y
    words[3] = words[19] = z
    if b < 0:
        b = 0 - b
    if c < 0:
        c = 0 - c
    if low < 0:
        low = 0 - low
    end = b + c + low
    if c > b:
        b = c
    if low > b:
        b = low
    words[34] += 3 * b + end + end

    a = 68 if words[8] > 82 else 61
    # A moving pointer makes every index a constant, which halves the instructions.
    cell = ptr32(int(words) + 4 * a)
    scratch = ptr32(int(words) + (76 if a == 61 else 84))

    end = int(words) + 4 * words[8]
    while int(cell) != end:
        a = cell[0]
        a = (words[a & 255] - 32768) * (words[a >> 8] - 32768)
        low = a & 32767
        a >>= 15
        scratch[0] = low
        scratch[1] = a + 32768
        cell[1] = cell[1] + low
        cell[2] = cell[2] + a
        scratch = ptr32(int(scratch) + 8)
        cell = ptr32(int(cell) + 28)

    highs = ptr32(int(words) + 4)
    end = int(words) + 4 * words[9]
    while int(cell) != end:
        a = cell[0]
        c = words[a & 255] - 32768
        a >>= 8
        low = words[a] * c
        cell[1] = (low & 32767) + cell[1]
        a = (highs[a] - 32768) * c + (low >> 15)
        cell[2] = (a & 32767) + cell[2]
        cell[3] = (a >> 15) + cell[3]
        cell = ptr32(int(cell) + 28)

    end = int(words) + 4 * words[10]
    while int(cell) != end:
        a = cell[0] & 255
        y = highs[a] - 32768
        b = words[a]
        a = cell[0] >> 8
        z = highs[a] - 32768
        c = words[a]
        a = c * b
        cell[1] = (a & 32767) + cell[1]
        a = (a >> 15) + c * y + z * b
        cell[2] = (a & 32767) + cell[2]
        a = (a >> 15) + y * z
        cell[3] = (a & 32767) + cell[3]
        cell[4] = (a >> 15) + cell[4]
        cell = ptr32(int(cell) + 28)

    # One carry a sample visits each limb every 512 samples, long before it can reach 2^29.
    a = words[0] = (words[0] + 1) & 0xFFFFFF
    b = 34 + 7 * (a & 63) + (a >> 6 & 7)
    if b < words[10] and a >> 6 & 7 < 5:
        a = (words[b] + 0x20000000) & 0x3FFFFFFF
        words[b] = a & 32767
        highs[b] += (a >> 15) - 16384
    return True
