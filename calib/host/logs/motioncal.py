"""The fixed scales of MotionCal's `Raw:` lines, and how a calibration file remembers one."""

import json
from pathlib import Path

from calib.host.kinds import is_path
from calib.host.logs.table import Table

KEY = "count_size"
# The size of one count and its unit, by the first letter of a column's name.
COUNTS = {"a": (1 / 8192, "g"), "g": (1 / 16, "deg/s"), "m": (0.1, "uT")}


def is_raw(table: Table) -> bool:
    return table.tag.rstrip(":") == "Raw" and "mz" in table.names


def count_size(table: Table, columns: list[int]) -> dict[str, object]:
    """What to add to the calibration of these columns. An IMU's size is its magnetometer's."""
    sensors = {table.names[column][0] for column in columns} if is_raw(table) else set()
    sensor = "m" if len(columns) > 3 and "m" in sensors else "".join(sensors)
    return {KEY: COUNTS[sensor]} if sensor in COUNTS else {}


def saved_count_size(calibration: object) -> tuple[float, str] | None:
    """From an outcome, or from a calibration's file that is known to load."""
    data = Path(calibration).read_bytes() if is_path(calibration) else b""
    saved = json.loads(data) if KEY.encode() in data else getattr(calibration, "saved", {})
    return next((size for size in COUNTS.values() if saved.get(KEY) in (size, list(size))), None)
