"""A wearable's compass: read, learn, correct, save now and then, and resume after a reset.

`device.py` is yours. It has `read()`, which waits for the magnetometer's next x, y, z
in counts, and `show(field, status)`, which uses the corrected reading.
"""

import device

import calib

STATE = "compass.cal"
SAVE_EVERY = 36_000  # Readings: an hour at 10 Hz, which spares the flash.

try:
    compass = calib.load(STATE)
except calib.StateError:  # The first start, or a damaged file.
    compass = calib.MagCalibrator(counts=True)

saved_result, saved_state, waited = compass.result, compass.status.state, 0
while True:
    x, y, z = device.read()
    compass.update(x, y, z)
    status = compass.status
    device.show(compass.correct(x, y, z), status)

    # Save the first full calibration at once; after that, only news, and only hourly.
    waited += 1
    first = status.state == "full" and saved_state != "full"
    if first or (
        waited >= SAVE_EVERY and compass.result is not saved_result and status.state == "full"
    ):
        calib.save(STATE, compass)
        saved_result, saved_state, waited = compass.result, status.state, 0
