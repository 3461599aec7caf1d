"""The calibrators of one sensor: `magnetometer`, `accelerometer` and `gyroscope`.

Each reduces every reading to a summary, in a few operations, and learns from those summaries a few
times a second at most. An IMU uses their fits too.
"""
