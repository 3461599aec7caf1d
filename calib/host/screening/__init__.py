"""What in a log is no good reading, for `calibrate`, `check` and `batch` alike.

`defects` needs no calibration. The others know a shape: `rows` chooses what it is fitted to,
without the `outliers`, and `offset_change` refuses a log that has two shapes.
"""
