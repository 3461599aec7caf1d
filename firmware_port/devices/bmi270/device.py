"""A BMI270 and a BMM150, through micropython-lib's drivers: mpremote mip install bmi270 bmm150

This has run on a fake bus only, and never on hardware.
"""

import struct
import time

from bmi270 import BMI270
from bmm150 import BMM150
from machine import I2C, Pin

BUS = I2C(1, scl=Pin(15), sda=Pin(14))  # As on an Arduino Nano 33 BLE Sense Rev2.
ADDRESS = 0x68

RATE, GRAVITY, GYRO_UNIT = 50, 1.0, "deg/s"
# Each chip is right-handed, but the board decides how they lie. If this is wrong, a short walk puts
# the right one in the status's message: take the first of the two.
MAG_AXES = "x,y,z"

_STATUS, _TEMPERATURE, _ACCEL_CONFIG, _GYRO_CONFIG, _POWER = 0x03, 0x22, 0x40, 0x42, 0x7D
_GYRO_ON, _GYRO_OFF = b"\x0e", b"\x0c"
_ACCEL_READY = 0x80
_NO_TEMPERATURE = -32768
_SETTLING = 5  # Readings, after the gyroscope is switched on.
_MAG_PERIOD = 36  # Milliseconds. It makes 30 readings a second, and its driver waits for a new one.

_chip, _compass = BMI270(BUS, address=ADDRESS, accel_scale=8), BMM150(BUS)
for _register in (
    _ACCEL_CONFIG,
    _GYRO_CONFIG,
):  # The driver sets 400 Hz or more, whatever is asked.
    BUS.writeto_mem(ADDRESS, _register, b"\xa7")  # 50 Hz, with the normal filter.
_gyro_wait, _mag_time = _SETTLING, time.ticks_ms()  # The first is None while it is off.


def power_gyro(is_on):
    global _gyro_wait
    if is_on == (_gyro_wait is None):
        BUS.writeto_mem(ADDRESS, _POWER, _GYRO_ON if is_on else _GYRO_OFF)
        _gyro_wait = _SETTLING if is_on else None


def read():
    global _gyro_wait, _mag_time
    while not BUS.readfrom_mem(ADDRESS, _STATUS, 1)[0] & _ACCEL_READY:
        time.sleep_ms(1)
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
