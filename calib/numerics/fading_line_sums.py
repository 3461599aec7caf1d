"""A line's sums with forgetting, apart so that a line without it pays nothing per sample."""

from calib.numerics.line_sums import LineSums


class FadingLineSums(LineSums):
    def _add(self, x: float, r: float, weight: float) -> bool:
        boost = self.boost + self.fading.growth * (1 + self.boost)
        if LineSums._add(self, x, r, weight + weight * boost):
            self.boost = boost
            return True
        return False
