"""A sensor that drifts: correct every reading, learn from each reference, and resume after a reset.

`device.py` is yours. Its `read()` waits for the next reading, and returns three things: what the
error depends on, such as a speed or a temperature; the reading; and a reference for it, or None.
Its `show(value, status)` uses the corrected reading.
"""

import device

import calib

STATE = "drift.cal"
SAVE_EVERY = 20  # References, which spares the flash.


def main() -> None:
    drift = calib.DriftCorrector(half_life=200)  # References. An older one counts for less.
    drift.resume(STATE)
    saved_state, unsaved = drift.status.state, 0
    while True:
        x, measured, reference = device.read()
        if reference is not None:
            drift.learn(x, measured, reference)

            # Save the first level and the first slope at once, and after that only now and then.
            unsaved += 1
            if drift.status.state != saved_state or unsaved >= SAVE_EVERY:
                calib.save(STATE, drift)
                saved_state, unsaved = drift.status.state, 0
        device.show(drift.correct(x, measured), drift.status)


main()
