"""Runs a program with an I2C bus and a clock that replay readings.txt: fake_bus.py CHIP PROGRAM

A line is in g, °/s and µT, along right-handed axes. Each chip turns that into counts as its data
sheet says, in the range that has been written to it. At the end, what was shown is printed as JSON.
"""

import json
import struct
import sys

CELSIUS = 31.5


class Clock:
    now = slept = 0  # Microseconds; and calls.

    def ticks_us(self):
        return self.now

    def ticks_ms(self):
        return self.now // 1000

    def ticks_diff(self, end, start):
        return end - start

    def sleep_ms(self, _):
        self.slept += 1


def words(values, unit):
    return struct.pack("<3h", *[max(-32768, min(32767, round(value / unit))) for value in values])


def lsm6dsox(written, row):
    accel, gyro = written.get((0x6A, 0x10), 0), written.get((0x6A, 0x11), 0)
    assert accel >> 4 == 3 and gyro >> 4 in (0, 3), "not 52 Hz"
    return {
        (0x6A, 0x20): struct.pack("<h", round((CELSIUS - 25) * 256)),
        (0x6A, 0x22): gyro >> 4 and words(row[3:6], 0.00875 * 2 ** (gyro >> 2 & 3)),
        (0x6A, 0x28): words(row[:3], (0.061e-3, 0.488e-3, 0.122e-3, 0.244e-3)[accel >> 2 & 3]),
    }


def lsm9ds1(written, row):
    accel, gyro = written[0x6B, 0x20], written[0x6B, 0x10]
    assert gyro >> 5 in (0, 2), "not 59.5 Hz"
    assert written[0x6B, 0x2E] == 0, "the FIFO holds readings back"
    assert written[0x1E, 0x20] >> 2 & 7 == 7, "the magnetometer is slow"
    assert written[0x1E, 0x20] >> 7, "the magnetometer is not compensated for temperature"
    ax, ay, az, gx, gy, gz = row[:6]
    return {
        (0x6B, 0x15): struct.pack("<h", round((CELSIUS - 25) * 16)),
        (0x6B, 0x18): gyro >> 5
        and words((-gx, gy, gz), (0.00875, 0.0175, None, 0.07)[gyro >> 3 & 3]),
        (0x6B, 0x28): words(
            (-ax, ay, az), (0.061e-3, 0.732e-3, 0.122e-3, 0.244e-3)[accel >> 3 & 3]
        ),
        (0x1E, 0x28): words(row[6:], (0.014, 0.029, 0.043, 0.058)[written[0x1E, 0x21] >> 5 & 3]),
    }


def bmi270(written, row):
    assert written[0x68, 0x40] & 15 == written[0x68, 0x42] & 15 == 7, "not 50 Hz"
    assert (written[0x10, 0x51], written[0x10, 0x52]) == (4, 7), "not the regular repetitions"
    # The magnetometer lies as on a Nano 33 BLE Rev2. The numbers follow from its trims, below.
    x, y, z = round((-row[7] - 1) / 0.25), round((row[6] + 2) / 0.25), round(row[8] / 0.25) - 10
    return {
        (0x68, 0x0C): words(row[:3], 2 ** written[0x68, 0x41] / 16384),
        (0x68, 0x12): written[0x68, 0x7D] & 2
        and words(row[3:6], 1 / 16.384 / 2 ** written[0x68, 0x43]),
        (0x68, 0x22): struct.pack("<h", round((CELSIUS - 23) * 512)),
        (0x10, 0x42): struct.pack("<4h", x << 3, y << 3, z << 1, 6000 << 2 | 1),
    }


FIXED = {
    (0x6A, 0x0F): b"\x6c", (0x6B, 0x0F): b"h", (0x1E, 0x0F): b"=",
    (0x68, 0x00): b"\x24", (0x68, 0x21): b"\x01", (0x10, 0x40): b"\x32",
    (0x10, 0x5D): struct.pack("<2b", 2, -4), (0x10, 0x62): struct.pack("<h2b", -10, -32, -32),
    (0x10, 0x68): struct.pack("<4H2B", 8192, 0, 6000, 0, 0, 0),
}  # fmt: skip
CHIPS = {
    "lsm6dsox": (lsm6dsox, 0x1E, 52),
    "lsm9ds1": (lsm9ds1, 0x27, 59.5),
    "bmi270": (bmi270, 0x03, 50),
}


class Bus:
    def __init__(self, chip):
        (self.chip, self.status, self.rate), self.polls = CHIPS[chip], 0
        self.written, self.data, self.log = {}, {}, open("readings.txt")  # noqa: SIM115

    def writeto_mem(self, address, register, data):
        for at, value in enumerate(bytes(data)):
            self.written[address, register + at] = value

    def readfrom_mem(self, address, register, size):
        if register == self.status and address != 0x10:
            self.polls += 1
            if self.polls % 2:  # Every reading has to be waited for.
                return b"\x00"
            row = [float(word) for word in self.log.readline().split()]
            if not row:
                raise EOFError
            clock.now += round(1e6 / self.rate)
            self.data = self.chip(self.written, row)
            return b"\xff"
        place = address, register & 0x7F
        data = self.data.get(place, FIXED.get(place, bytes(size)))
        assert data, "the gyroscope was read while it was off"
        return data

    def readfrom_mem_into(self, address, register, buffer):
        data = self.readfrom_mem(address, register, 2 * len(buffer))
        for at, value in enumerate(struct.unpack("<%dh" % len(buffer), data)):
            buffer[at] = value


class Machine:
    def __init__(self, bus):
        self.I2C, self.Pin = lambda *_, **pins: bus, int


def main(chip, program):
    import asyncio  # noqa: F401  It keeps the real clock.

    sys.modules["time"], sys.modules["machine"] = clock, Machine(Bus(chip))
    import device

    shown, clock.slept = {"count": 0, "with_gyro": 0}, 0

    def show(readings, status):
        shown["count"] += 1
        shown["with_gyro"] += readings[1] is not None
        seen = {"readings": readings, "state": status.state, "hint": status.hint}
        shown.setdefault("first", seen)
        shown["last"] = seen

    device.show = show
    try:
        with open(program) as file:
            exec(file.read(), {})
    except EOFError:
        print(json.dumps(dict(shown, celsius=device.temperature(), slept=clock.slept)))


clock = Clock()
main(*sys.argv[1:])
