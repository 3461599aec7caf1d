"""Each family of models knows how to calibrate, judge, draw and export its members.

`model` says what a family provides, and `calib.host.models` lists the members.
"""
