"""The exact update in plain Python, for ports without viper. `exact_sums` describes the words.

Every value stays within a board's 31-bit small integers, so nothing allocates.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _add_product(words: "Any", at: int, a: int, b: int) -> None:
    # Halving one factor keeps (-32768)² small.
    half = (a >> 1) * b
    words[at] += 2 * (half & 16383) + (a & 1) * b
    words[at + 1] += half >> 14


def accumulate(words: "Any", x: int, y: int, z: int) -> bool:
    """Add a sample of signed readings."""
    x, y, z = x + 32768, y + 32768, z + 32768
    if not words[7]:
        words[7] = 1
        words[1] = words[4] = x
        words[2] = words[5] = y
        words[3] = words[6] = z
    a, b, c = abs(x - words[1]), abs(y - words[2]), abs(z - words[3])
    words[34] += 3 * max(a, b, c) + 2 * (a + b + c)
    words[1], words[2], words[3] = x, y, z
    # Here a reading is all low half, and signed.
    words[15], words[17], words[19] = x - 32768, y - 32768, z - 32768
    words[13], words[20] = 1, 0
    scratch = 21 if words[8] > 82 else 19

    at = 40
    while at < words[10]:
        a, b = words[at] & 255, words[at] >> 8
        if at >= words[8]:
            _add_product(words, at + 2, words[a], words[b + 1])
        elif a > 13:
            half = (words[a] >> 1) * words[b]
            low = 2 * (half & 16383) + (words[a] & 1) * words[b]
            words[scratch], words[scratch + 1] = low & 32767, (half >> 14) + (low >> 15)
            scratch += 2
        if at >= words[9]:
            _add_product(words, at + 2, words[a + 1], words[b])
            _add_product(words, at + 3, words[a + 1], words[b + 1])
        _add_product(words, at + 1, words[a], words[b])
        at += 7

    turn = words[0] = (words[0] + 1) & 0xFFFFFF
    at = 34 + 7 * (turn & 63) + (turn >> 6 & 7)
    if at < words[10] and turn >> 6 & 7 < 5:
        words[at + 1] += words[at] >> 15
        words[at] &= 32767
    return True
