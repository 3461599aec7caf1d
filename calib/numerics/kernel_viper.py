"""The exact update as machine code. `exact_sums` describes the words.

Every value fits a signed 32-bit integer. A 64-bit port loads words without their
sign, so a loaded word is either never negative or is only added to and stored.
"""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as ptr32


@micropython.viper
def accumulate(words: ptr32, at: int, y: int, z: int):  # type: ignore[no-untyped-def]
    """Add a sample, each reading plus 32768.

    The first two arguments live in registers, so x arrives in `at`, the busiest name.
    """
    if not words[7]:
        words[7] = 1
        words[1] = words[4] = at
        words[2] = words[5] = y
        words[3] = words[6] = z
    # The step's length within 8%, with no square root: (3 * longest + 2 * all) / 5.
    a = at - words[1]
    b = y - words[2]
    c = z - words[3]
    a = a if a > 0 else 0 - a
    b = b if b > 0 else 0 - b
    c = c if c > 0 else 0 - c
    low = a if a > b else b
    words[34] += 3 * (low if low > c else c) + 2 * (a + b + c)
    words[1] = words[15] = at
    words[2] = words[17] = y
    words[3] = words[19] = z

    words[41] += 1
    words[48] += at - 32768
    words[55] += y - 32768
    at = 61
    scratch = 19
    if words[8] > 82:
        words[62] += z - 32768
        at = 68
        scratch = 21

    end = words[8]
    while at < end:
        a = words[at]
        a = (words[a & 255] - 32768) * (words[a >> 8] - 32768)
        low = a & 32767
        a >>= 15
        words[scratch] = low
        words[scratch + 1] = a + 32768
        scratch += 2
        words[at + 1] += low
        words[at + 2] += a
        at += 7

    end = words[9]
    while at < end:
        a = words[at]
        c = words[a & 255] - 32768
        a >>= 8
        low = c * words[a]
        c *= words[a + 1] - 32768
        words[at + 1] += low & 32767
        words[at + 2] += (low >> 15) + (c & 32767)
        words[at + 3] += c >> 15
        at += 7

    end = words[10]
    while at < end:
        a = words[at]
        b = a >> 8
        a &= 255
        y = words[a + 1] - 32768
        z = words[b + 1] - 32768
        a = words[a]
        b = words[b]
        low = a * b
        c = y * b + z * a
        y *= z
        words[at + 1] += low & 32767
        words[at + 2] += (low >> 15) + (c & 32767)
        words[at + 3] += (c >> 15) + (y & 32767)
        words[at + 4] += y >> 15
        at += 7

    # One carry a sample visits each limb every 512 samples, long before it can reach 2^29.
    a = words[0] = (words[0] + 1) & 0xFFFFFF
    at = 34 + 7 * (a & 63) + (a >> 6 & 7)
    if at < end and a >> 6 & 7 < 5:
        a = (words[at] + 0x20000000) & 0x3FFFFFFF
        words[at] = a & 32767
        words[at + 1] += (a >> 15) - 16384
