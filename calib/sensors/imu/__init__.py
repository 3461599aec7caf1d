"""`ImuCalibrator`: the three single calibrators, and what each sensor can tell of the others.

Readings are reduced to `steps` of a small turn, or a third of a second, and each is corrected into
a `motion`. From step to step, the field and gravity stay as they were while the device turns. That
makes `field_pairs` and `gravity_pairs` into rows of one regression, with unknown `parameters`.
Inside, everything is in the gyroscope's frame, in radians and seconds.
"""
