"""An LSM6DSOX, through micropython-lib's driver: mpremote mip install lsm6dsox

It has no magnetometer. This has run on a fake bus only, and never on hardware.
"""

import struct
import time

from lsm6dsox import LSM6DSOX
from machine import I2C, Pin

BUS = I2C(0, scl=Pin(13), sda=Pin(12))  # As on an Arduino Nano RP2040 Connect.
ADDRESS = 0x6A

RATE, GRAVITY, GYRO_UNIT, MAG_AXES = 52, 1.0, "deg/s", "x,y,z"
# The driver takes 32768 counts for 2000 °/s. By the data sheet each is 0.07 °/s, which is 15% more.
_GYRO_GAIN = 0.07 * 32768 / 2000

_GYRO_CONTROL, _STATUS, _TEMPERATURE = 0x11, 0x1E, 0x20
_GYRO_ON, _GYRO_OFF = b"\x3c", b"\x0c"  # 52 Hz or none, at 2000 °/s.
_ACCEL_READY = 0x01
_SETTLING = 8  # Readings, after the gyroscope is switched on.

_chip = LSM6DSOX(BUS, address=ADDRESS, gyro_odr=RATE, accel_odr=RATE, accel_scale=8)
_gyro_wait = _SETTLING  # None while it is off.
_is_ready = False


def power_gyro(is_on):
    global _gyro_wait
    if is_on == (_gyro_wait is None):
        BUS.writeto_mem(ADDRESS, _GYRO_CONTROL, _GYRO_ON if is_on else _GYRO_OFF)
        _gyro_wait = _SETTLING if is_on else None


def ready():
    """Whether `read` would return at once."""
    global _is_ready
    _is_ready = _is_ready or bool(BUS.readfrom_mem(ADDRESS, _STATUS, 1)[0] & _ACCEL_READY)
    return _is_ready


def read():
    """In g and °/s."""
    global _is_ready, _gyro_wait
    while not ready():
        time.sleep_ms(1)
    _is_ready = False
    if _gyro_wait:
        _gyro_wait -= 1
    gyro = [_GYRO_GAIN * rate for rate in _chip.gyro()] if _gyro_wait == 0 else None
    return _chip.accel(), gyro, None


def temperature():
    return 25 + struct.unpack("<h", BUS.readfrom_mem(ADDRESS, _TEMPERATURE, 2))[0] / 256


def show(readings, status):
    """Yours: feed an attitude filter, or a screen."""
    print(status.hint, readings)
