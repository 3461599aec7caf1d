"""A whole IMU. `calibrator` has `ImuCalibrator`, and is the file to read first.

Readings are reduced to `steps` of a small turn. From one to the next, the `field` and `gravity`
stay as they were while the device turns, which makes rows of one regression. Those gather in a
batch, whose `trial` decides whether they count.

Inside, everything is in the gyroscope's frame, in radians and seconds.
"""
