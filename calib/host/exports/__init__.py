"""A calibration as code or settings for other programs: what `calib export` does."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from calib.host.correcting import with_size
from calib.host.exports.adafruit import UNITS, to_adafruit
from calib.host.exports.code import to_c, to_micropython
from calib.host.files import check_outputs, write
from calib.host.kinds import FilePath, Notify
from calib.host.logs import motioncal
from calib.host.logs.source import paths_of
from calib.host.models import model_for
from calib.host.provenance import CalibrationLike, Provenance, as_comment, load_calibration
from calib.host.report import amount

TARGETS = ("micropython", "c", "adafruit")


def _about(result: Any, provenance: Provenance | None) -> list[str]:
    """What it is for; and for a curve, its range and its accuracy."""
    model, lines = model_for(result), provenance.lines() if provenance else []
    if not model.predicts:
        return lines
    unit = (provenance.units[-1] or "") if provenance else ""
    ends = [provenance.low[0], provenance.high[0]] if provenance else vars(result).get("readings")
    if len(model.arguments(result)) == 1:
        span = f"from {ends[0]:.6g} to {ends[-1]:.6g}" if ends else "not recorded"
        lines.append(f"Range of its input: {span}")
    if provenance and provenance.accuracy is not None:
        return [*lines, f"Accuracy: within {amount(provenance.accuracy, unit)} over that range"]
    return [*lines, f"Accuracy: by its scatter, {model.accuracy(result, unit)}"]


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
    result, provenance = load_calibration(calibration)
    note = notify or (lambda _: None)
    if to == "adafruit":
        if size:
            raise ValueError("Adafruit's format has its own units, so it takes no `size`.")
        if scale is None and (count := motioncal.saved_count_size(calibration)):
            scale, unit = count
            note(f"The log was MotionCal's, where a count is {scale:.4g} {unit}.")
        text = to_adafruit(result, unit or "uT", scale or 1.0, provenance)
        if model_for(result).parts(result) or (unit and UNITS[unit][0] != "mag"):
            note("Adafruit's format holds only the offsets of an accelerometer or a gyroscope.")
    elif unit or scale:
        raise ValueError("`unit` and `scale` go with Adafruit's format.")
    else:
        about = _about(result, provenance)
        if size:
            result = with_size(result, *size)
            about.append(f"Scaled to a length of {' and '.join(f'{one:g}' for one in size)}")
        about = [f"Written by calib from a fit of kind {result.model}.", *map(as_comment, about)]
        text = (partial(to_c, name) if to == "c" else to_micropython)(result, about, provenance)
    if output:
        write(output, text)
    return text
