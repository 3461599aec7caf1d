"""A whole IMU. `calibrator` has `ImuCalibrator`, and is the file to read first.

Readings are reduced to `steps` of a small turn. From one to the next, the `field` and `gravity`
stay as they were while the device turns, which makes measurements for one information `filter`.

Inside, everything is in the gyroscope's frame, in radians and seconds.
"""

import sys

from calib.base import FOREIGN_NUMBERS


def put_away(name: str) -> None:
    """Let a board free a module of this folder whose work is done."""
    if not FOREIGN_NUMBERS:
        sys.modules.pop("calib.imu." + name, None)
        globals().pop(name, None)
