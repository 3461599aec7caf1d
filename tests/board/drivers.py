"""Stand-ins for micropython-lib's drivers: the registers that they write, and how they scale
counts.

To test with the real ones, set MICROPYTHON_LIB to a clone of micropython-lib.
"""

from array import array


class Chip:
    def write(self, address, settings):
        for register, value in settings.items():
            self.bus.writeto_mem(address, register, bytes([value]))

    def read(self, address, register, full_scale):
        counts = array("h", [0] * 3)
        self.bus.readfrom_mem_into(address, register, counts)
        return tuple(value * full_scale / 32768 for value in counts)

    def accel(self):
        return self.read(self.address, self.registers[0], self.accel_scale)

    def gyro(self):
        return self.read(self.address, self.registers[1], 2000)


class LSM6DSOX(Chip):
    registers = 0x28, 0x22

    def __init__(self, bus, address, gyro_odr, accel_odr, accel_scale):
        self.bus, self.address, self.accel_scale = bus, address, accel_scale
        assert gyro_odr == accel_odr == 52
        self.write(address, {0x10: 0x32 | (2, 16, 4, 8).index(accel_scale) << 2, 0x11: 0x3C})


class LSM9DS1(Chip):
    registers = 0x28, 0x18

    def __init__(self, bus, address, mag_address, gyro_odr, gyro_scale, accel_odr, accel_scale):
        self.bus, self.address, self.mag_address = bus, address, mag_address
        assert (gyro_odr, gyro_scale, accel_odr) == (59.5, 2000, 59.5)
        self.accel_scale, range_bits = accel_scale, (2, 16, 4, 8).index(accel_scale) << 3
        self.write(address, {0x10: 0x50, 0x20: 0x40 | range_bits, 0x2E: 0xC0})
        self.write(mag_address, {0x20: 0x40, 0x21: 0})

    def magnet(self):
        return self.read(self.mag_address, 0x28, 4)


class BMI270(Chip):
    registers = 0x0C, 0x12

    def __init__(self, bus, address, accel_scale):
        self.bus, self.address, self.accel_scale = bus, address, accel_scale
        range_bits = (2, 4, 8, 16).index(accel_scale)
        self.write(address, {0x40: 0x0A, 0x41: range_bits, 0x42: 0x0A, 0x43: 0, 0x7D: 0x0E})


class BMM150:
    """It takes every trim as unsigned. Only some are applied here: the bus's others do nothing."""

    def __init__(self, bus):
        self.bus, self.counts = bus, array("h", [0] * 4)
        self.trim_x1, self.trim_y1 = bus.readfrom_mem(0x10, 0x5D, 2)
        low, high, self.trim_x2, self.trim_y2 = bus.readfrom_mem(0x10, 0x62, 4)
        self.trim_z4 = high << 8 | low
        self.trim_xy2, self.trim_z2, self.trim_z3 = 0, 8192, 0

    def magnet(self):
        self.bus.readfrom_mem_into(0x10, 0x42, self.counts)
        x, y, z, _ = self.counts
        return (
            (x >> 3) * (self.trim_x2 + 160) / 512 + self.trim_x1 / 2,
            (y >> 3) * (self.trim_y2 + 160) / 512 + self.trim_y1 / 2,
            ((z >> 1) - self.trim_z4) * 2048 / self.trim_z2,
        )
