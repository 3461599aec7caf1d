"""A calibration as code or settings for other programs: what `calib export` does."""

from __future__ import annotations

from collections.abc import Sequence

from calib.host.correcting import with_size
from calib.host.exports.adafruit import UNITS, to_adafruit
from calib.host.exports.code import to_c, to_micropython
from calib.host.files import check_outputs, write
from calib.host.kinds import FilePath, Notify, is_path
from calib.host.logs import motioncal
from calib.host.logs.source import paths_of
from calib.host.provenance import CalibrationLike, load_calibration

__all__ = ["TARGETS", "UNITS", "export"]

TARGETS = ("micropython", "c", "adafruit")


def export(
    calibration: CalibrationLike,
    to: str,
    output: FilePath | None = None,
    name: str = "calib",
    unit: str | None = None,
    scale: float | None = None,
    size: Sequence[float] | None = None,
    notify: Notify | None = None,
) -> str:
    """The text for one of the `TARGETS`, which is also written to any `output`."""
    if to not in TARGETS:
        raise ValueError(f"An export is to {' or '.join(TARGETS)}.")
    check_outputs(paths_of(calibration), output)
    result, known = load_calibration(calibration)
    note = notify or (lambda _: None)
    if to == "adafruit":
        if size:
            raise ValueError("Adafruit's format has its own units, so it takes no --size.")
        if (
            scale is None
            and is_path(calibration)
            and (count := motioncal.saved_count_size(calibration))
        ):
            scale, unit = count
            note(f"The log was MotionCal's, where a count is {scale:.4g} {unit}.")
        text = to_adafruit(result, unit, scale or 1.0, known.sensor if known else None)
        if result.model == "imu" or (unit and UNITS[unit][0] != "mag"):
            note("Adafruit's format holds only the offsets of an accelerometer or a gyroscope.")
    elif unit or scale:
        raise ValueError("--unit and --scale go with --to adafruit.")
    else:
        about = known.lines() if known else []
        if size:
            result = with_size(result, *size)
            about.append(f"Scaled to a length of {' and '.join(f'{one:g}' for one in size)}.")
        text = (
            to_c(result, name, about, known) if to == "c" else to_micropython(result, about, known)
        )
    if output:
        write(output, text)
    return text
