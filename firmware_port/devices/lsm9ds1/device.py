"""An LSM9DS1, through micropython-lib's driver: mpremote mip install lsm9ds1

This has run on a fake bus only, and never on hardware.
"""

import struct
import time

from lsm9ds1 import LSM9DS1
from machine import I2C, Pin

BUS = I2C(1, scl=Pin(15), sda=Pin(14))  # As on an Arduino Nano 33 BLE.
ADDRESS, MAG_ADDRESS = 0x6B, 0x1E

RATE, GRAVITY, GYRO_UNIT, MAG_AXES = 59.5, 1.0, "deg/s", "x,y,z"
# The driver takes 32768 counts for 2000 °/s. By the data sheet each is 0.07 °/s, which is 15% more.
_GYRO_GAIN = 0.07 * 32768 / 2000
_MICROTESLA = 0.014 * 32768 / 4  # Likewise it takes them for 4 gauss, and each is 0.014 µT.

_GYRO_CONTROL, _TEMPERATURE, _MAG_CONTROL, _STATUS, _FIFO_CONTROL = 0x10, 0x15, 0x20, 0x27, 0x2E
_GYRO_ON, _GYRO_OFF = b"\x58", b"\x18"  # 59.5 Hz or none, at 2000 °/s.
_ACCEL_READY = 0x01
_SETTLING = 8  # Readings, after the gyroscope is switched on.

_chip = LSM9DS1(BUS, ADDRESS, MAG_ADDRESS, RATE, 2000, RATE, 8)
# The driver leaves the gyroscope in a reserved range, the magnetometer at 0.6 Hz, and a FIFO in the
# way, which would make the other two sensors late.
BUS.writeto_mem(ADDRESS, _GYRO_CONTROL, _GYRO_ON)
BUS.writeto_mem(MAG_ADDRESS, _MAG_CONTROL, b"\xdc")  # 80 Hz, compensated for temperature.
BUS.writeto_mem(ADDRESS, _FIFO_CONTROL, b"\x00")
_gyro_wait = _SETTLING  # None while it is off.
_is_ready = False


def power_gyro(is_on):
    global _gyro_wait
    if is_on == (_gyro_wait is None):
        BUS.writeto_mem(ADDRESS, _GYRO_CONTROL, _GYRO_ON if is_on else _GYRO_OFF)
        _gyro_wait = _SETTLING if is_on else None


def _right_handed(reading, gain=1):
    """The accelerometer's and the gyroscope's axes are the magnetometer's, with x reversed."""
    return -gain * reading[0], gain * reading[1], gain * reading[2]


def ready():
    """Whether `read` would return at once."""
    global _is_ready
    _is_ready = _is_ready or bool(BUS.readfrom_mem(ADDRESS, _STATUS, 1)[0] & _ACCEL_READY)
    return _is_ready


def read():
    """In g, °/s and µT."""
    global _is_ready, _gyro_wait
    while not ready():
        time.sleep_ms(1)
    _is_ready = False
    if _gyro_wait:
        _gyro_wait -= 1
    gyro = _right_handed(_chip.gyro(), _GYRO_GAIN) if _gyro_wait == 0 else None
    return _right_handed(_chip.accel()), gyro, [_MICROTESLA * gauss for gauss in _chip.magnet()]


def temperature():
    return 25 + struct.unpack("<h", BUS.readfrom_mem(ADDRESS, _TEMPERATURE, 2))[0] / 16


def show(readings, status):
    """Yours: feed an attitude filter, or a screen."""
    print(status.hint, readings)
