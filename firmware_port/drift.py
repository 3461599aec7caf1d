"""A sensor that drifts: correct every reading, learn from each reference, and resume after a reset.

`device.py` is yours. Its `read()` waits for the next reading, and returns three things: what the
error depends on, such as a speed or a temperature; the reading; and a reference for it, or None.
Its `show(value, status)` uses the corrected reading.
"""

import gc

import device

import calib

STATE = "drift.cal"
SAVE_EVERY = 50  # References, at the most, which spares the flash.
AT_RISK = 0.1  # The share of this boot's references that a reset may lose.


def save(drift: "calib.DriftCorrector") -> None:
    try:
        calib.save(STATE, drift)
    except OSError as problem:  # A full flash must not stop the correcting.
        print("Not saved:", problem)


def main() -> None:
    gc.threshold(gc.mem_free() // 8)  # In a small heap, this keeps room for a file's buffer.
    drift = calib.DriftCorrector()
    drift.resume(STATE)
    references = unsaved = 0
    while True:
        x, measured, reference = device.read()
        if reference is not None:
            drift.learn(x, measured, reference)

            # Saves grow rarer as a boot goes on, so that short boots keep what they learn too.
            references, unsaved = references + 1, unsaved + 1
            if unsaved >= min(AT_RISK * references, SAVE_EVERY):
                save(drift)
                unsaved = 0
        device.show(drift.correct(x, measured), drift.status)


main()
