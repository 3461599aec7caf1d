"""Exact moment sums of 16-bit readings, added without allocating.

The state is one `array("i")`, whose words both kernels know by number:

    0      samples added, modulo 2^24      1-3  the last sample, plus 32768
    4-6    the first sample, plus 32768    7    whether there is a first
    8-10   where the sums of degree three start, where those of four do, and the end
    11-12  samples skipped, as two limbs   13-32 scratch: the halves of each factor
    33 on  seven words a sum: where its two factors are, then six limbs of 15 bits

The first sum is the path, in fifths of a count, and the monomials follow.
Limbs have room to spare; each sample passes on one carry.
"""

from array import array

from calib.numerics.monomials import degree, keys, shift


class ExactSums:
    STATE = "exact"
    fading = None

    def __init__(self, dimensions: int, order: int, unsigned: bool) -> None:
        self.dimensions = dimensions
        layout = self.layout = keys(dimensions, order)
        self.zero = 32768 if unsigned else 0  # Taken off each reading.
        words = self.words = array("i", bytes(160 + 28 * len(layout)))
        places: dict[int, int] = {}
        at = 40
        for key in layout:
            places[key] = 13 + 2 * len(places)
            for a in layout:
                if degree(a) == degree(key) // 2 and key - a in places and degree(key - a) < 3:
                    words[at] = places[a] | places[key - a] << 8
            at += 7
            for word in range(8 + max(degree(key) - 2, 0), 11):
                words[word] = at

    @property
    def exact(self) -> "list[list[int]]":
        """The last and first samples; and skipped, the path and the monomials. At one instant."""
        words = self.words[:]
        # An interrupt that adds during the copy changes word 0.
        while words != self.words:
            words = self.words[:]
        totals = [words[11] + (words[12] << 15)]
        for start in range(34, len(words), 7):
            totals.append(0)
            for limb in range(6):
                totals[-1] += words[start + limb] << 15 * limb
        return [list(words[1:7]), totals]

    @exact.setter
    def exact(self, state: "list[list[int]]") -> None:
        words, totals = self.words, state[1]
        for axis in range(6):
            words[1 + axis] = state[0][axis]
        words[7], words[11], words[12] = totals[2] > 0, totals[0] & 32767, totals[0] >> 15
        for at in range(34, len(words), 7):
            value = totals[at // 7 - 3]
            for limb in range(6):
                words[at + limb] = value & 32767 if limb < 5 else value
                value >>= 15

    def __getattr__(self, name: str) -> int:
        if name not in ("skipped", "count"):
            raise AttributeError(name)
        return self.exact[1][2 if name == "count" else 0]

    def snapshot(self) -> "tuple[int, list[int], float, list[int], float]":
        """Count, origin, unit, the monomials' sums in that frame, and the mean step."""
        totals = self.exact[1]
        count, sums, origin = totals[2] or 1, totals[2:], []
        # Centred as big integers, before any float can round them.
        for axis in range(self.dimensions):
            origin.append((2 * sums[1 + axis] + count) // (2 * count))
        shift(sums, self.layout, origin)
        for axis in range(self.dimensions):
            origin[axis] += self.zero
        return totals[2], origin, 1.0, sums, totals[1] / 5 / count

    def line(self) -> "tuple[float, ...]":
        """Count, origin, the means from it, variance of x, slope, mean squared residual, weight."""
        count, origin, _, (_, x, y, xx, xy, yy), _ = self.snapshot()
        n = count or 1
        xx, xy, yy = n * xx - x * x, n * xy - x * y, n * yy - y * y
        # Divided as integers, with 60 spare bits: the products overflow a board's floats.
        rr = ((xx * yy - xy * xy) << 60) // (xx * n * n) / 2**60 if xx else yy / (n * n)
        return count, origin[0], origin[1], x / n, y / n, xx / (n * n), xy / (xx or 1), rr, n
