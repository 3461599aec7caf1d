"""An error that wanders with time, and depends on something measured, such as speed or temperature.

`corrector` is `DriftCorrector`, and the file to read first. It hands each reference to a `tracker`,
which is a bank of the filters in `kalman`, and to a `challenger`. `sources` watches the raw values.
`curve` corrects a reading, and `result` adds its errors. `start` begins from a known result,
and `older` from the state of an earlier release.
"""
