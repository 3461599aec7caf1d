"""How well a calibration does on a log, for `calibrate` and `check` alike.

`residuals` are its errors row by row, and `agreement` sums those up. `prediction` judges a curve by
the points that it has not seen, and `changes` compares two calibrations of one sensor.
"""
