"""A BMI270 and a BMM150, through micropython-lib's drivers: mpremote mip install bmi270 bmm150

This has run on a fake bus only, and never on hardware.
"""

import struct
import time

from bmi270 import BMI270
from bmm150 import BMM150
from machine import I2C, Pin

BUS = I2C(1, scl=Pin(15), sda=Pin(14))  # As on an Arduino Nano 33 BLE Sense Rev2.
ADDRESS, MAG_ADDRESS = 0x68, 0x10

RATE, GRAVITY, GYRO_UNIT = 50, 1.0, "deg/s"
# Each chip is right-handed, but the board decides how they lie: this is the Nano's. On another, a
# short walk puts the right one in the status's message. Take the first of the two.
MAG_AXES = "y,-x,z"

_STATUS, _TEMPERATURE, _ACCEL_CONFIG, _GYRO_CONFIG, _POWER = 0x03, 0x22, 0x40, 0x42, 0x7D
_MAG_REPEATS_XY, _MAG_REPEATS_Z = 0x51, 0x52
_SIGNED_TRIMS = {
    "x1": 8,
    "y1": 8,
    "x2": 8,
    "y2": 8,
    "xy2": 8,
    "z2": 16,
    "z3": 16,
    "z4": 16,
}  # Bits.
_GYRO_ON, _GYRO_OFF = b"\x0e", b"\x0c"
_ACCEL_READY = 0x80
_NO_TEMPERATURE = -32768
_SETTLING = 5  # Readings, after the gyroscope is switched on.
_MAG_PERIOD = 36  # Milliseconds. It makes 30 readings a second, and its driver waits for a new one.

_chip, _compass = BMI270(BUS, address=ADDRESS, accel_scale=8), BMM150(BUS)
# The driver sets 400 Hz or more, whatever is asked. This is 50 Hz, with the normal filter.
BUS.writeto_mem(ADDRESS, _ACCEL_CONFIG, b"\xa7")
BUS.writeto_mem(ADDRESS, _GYRO_CONFIG, b"\xa7")
# The other driver leaves each reading a single, noisy measurement. This is Bosch's regular preset.
BUS.writeto_mem(MAG_ADDRESS, _MAG_REPEATS_XY, b"\x04")
BUS.writeto_mem(MAG_ADDRESS, _MAG_REPEATS_Z, b"\x07")
for _name, _bits in _SIGNED_TRIMS.items():  # It also reads these as unsigned.
    _trim = getattr(_compass, "trim_" + _name)
    if _trim >= 1 << _bits - 1:
        setattr(_compass, "trim_" + _name, _trim - (1 << _bits))
_gyro_wait, _mag_time = _SETTLING, time.ticks_ms()  # The first is None while it is off.
_is_ready = False


def power_gyro(is_on):
    global _gyro_wait
    if is_on == (_gyro_wait is None):
        BUS.writeto_mem(ADDRESS, _POWER, _GYRO_ON if is_on else _GYRO_OFF)
        _gyro_wait = _SETTLING if is_on else None


def ready():
    """Whether `read` would return at once."""
    global _is_ready
    _is_ready = _is_ready or bool(BUS.readfrom_mem(ADDRESS, _STATUS, 1)[0] & _ACCEL_READY)
    return _is_ready


def read():
    """In g, °/s and µT."""
    global _is_ready, _gyro_wait, _mag_time
    while not ready():
        time.sleep_ms(1)
    _is_ready = False
    if _gyro_wait:
        _gyro_wait -= 1
    accel, gyro, mag = _chip.accel(), _chip.gyro() if _gyro_wait == 0 else None, None
    if time.ticks_diff(time.ticks_ms(), _mag_time) >= _MAG_PERIOD:
        mag, _mag_time = _compass.magnet(), time.ticks_ms()
    return accel, gyro, mag


def temperature():
    (counts,) = struct.unpack("<h", BUS.readfrom_mem(ADDRESS, _TEMPERATURE, 2))
    return None if counts == _NO_TEMPERATURE else 23 + counts / 512


def show(readings, status):
    """Yours: feed an attitude filter, or a screen."""
    print(status.hint, readings)
