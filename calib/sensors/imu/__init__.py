"""`ImuCalibrator`: the three single calibrators, and what each sensor can tell of the others.

Readings are reduced to `steps` of a tenth of a second, and steps to `stretches` of a small turn.
Over a step, the field and gravity stay as they were while the device turns. That makes
`field_pairs` and `gravity_pairs` into rows of one regression, whose unknowns are in `parameters`.
Inside, everything is in the gyroscope's frame, in radians and seconds.
"""
