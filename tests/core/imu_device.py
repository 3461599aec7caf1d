"""A simulated IMU at 20 Hz, in g, °/s and µT, for the tests that run on every runtime."""

from math import cos, pi, sin, sqrt

from kit import SOFT, Random

RATE = 20
OFFSET, BIAS = (120.0, -80.0, 300.0), (3.0, -2.0, 1.5)


def turned(vector, turn):
    """A fixed vector, as a device sees it after this turn in radians."""
    angle = sqrt(sum(part * part for part in turn))
    if not angle:
        return vector
    (a, b, c), (x, y, z) = [part / angle for part in turn], vector
    along, across = (
        (a * x + b * y + c * z) * (1 - cos(angle)),
        (b * z - c * y, c * x - a * z, a * y - b * x),
    )
    return [
        v * cos(angle) - w * sin(angle) + u * along for v, w, u in zip(vector, across, (a, b, c))
    ]


def swinging(t):
    """°/s, for an arm that swings while its owner turns corners."""
    return 25 * sin(5.5 * t + 1), 90 * cos(5.5 * t), 45 * sin(t / 2) + 15 * sin(5.5 * t)


def level(t):
    return 0, 0, 45 * sin(t / 3) + 10


def tumbling(t):
    return 110 * sin(t / 1.3), 110 * cos(t / 2.1), 110 * sin(t / 1.7 + 1)


def still(t):
    return 0, 0, 0


class Device:
    def __init__(self, seed=1):
        self.random, self.seconds = Random(seed), 0.0
        self.up, self.field = [0.0, 0.0, 1.0], [22.0, 0.0, -42.0]
        self.offset, self.bias, self.gains = OFFSET, BIAS, (1, 1, 1)

    def _advance(self, motion):
        """By half a period."""
        turn = [rate * pi / 360 / RATE for rate in motion(self.seconds + 0.25 / RATE)]
        self.up, self.field = turned(self.up, turn), turned(self.field, turn)
        self.seconds += 0.5 / RATE

    def readings(self, motion, seconds):
        """Rows of accel, gyro and mag."""
        for _ in range(round(seconds * RATE)):
            self._advance(motion)
            rates = [a * b + c for a, b, c in zip(motion(self.seconds), self.gains, self.bias)]
            mag = [
                sum(a * b for a, b in zip(row, self.field)) + c for row, c in zip(SOFT, self.offset)
            ]
            blur = self.random.blur
            yield blur(self.up, 0.003), blur(rates, 0.1), blur(mag, 0.3)
            self._advance(motion)
