"""A whole IMU. `calibrator` has `ImuCalibrator`, and is the file to read first.

Readings are reduced to `steps` of a small turn. From one to the next, the `field` and `gravity`
stay as they were while the device turns, which makes measurements for one information `filter`.

Inside, everything is in the gyroscope's frame, in radians and seconds.
"""
