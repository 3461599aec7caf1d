"""The commands' options. Those of a model are in `MODEL_OPTIONS`, by their Python names."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from calib.host.models import Model

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)
INPUTS = click.Path(exists=True, allow_dash=True)
OUTPUT = click.Path(dir_okay=False)
POSITIVE: Any = click.FloatRange(0, 1e15, min_open=True)
_METHODS = click.Choice(["adjusted", "ols", "pratt", "taubin"])


def radius(text: str) -> list[float]:
    values = [float(part) for part in text.split(":")]
    if not (len(values) in (1, 2) and 0 <= values[0] <= values[-1] < 1e15 and values[-1]):
        raise ValueError("give a radius such as 20, or a range such as 2:30.")
    return values


def unit(text: str) -> str | float:
    try:
        return text if text in ("deg/s", "rad/s") else POSITIVE(text)
    except click.BadParameter:
        raise ValueError("give deg/s, rad/s, or the degrees a second of a count.") from None


def sizes(text: str) -> tuple[float, ...]:
    return tuple(POSITIVE(part) for part in text.split(","))


# Each has its type, or `bool` for a flag, and its help.
MODEL_OPTIONS: dict[str, tuple[Any, str]] = {
    "reading": (str, "The column of what a one-channel sensor read."),
    "value": (str, "The column of the known values."),
    "degree": (click.IntRange(1, 20), "Of a polynomial. For drift, 1 unless given."),
    "through_origin": (bool, "No intercept: nothing where x is zero."),
    "noise_ratio": (POSITIVE, "For a line whose x, or reading, is noisy too: y's noise over x's."),
    "axis_aligned": (bool, "An ellipse or ellipsoid with no cross terms."),
    "radius": (radius, "A known radius; or a range, as LOW:HIGH, for a posterior."),
    "noise": (POSITIVE, "The known noise, for a posterior."),
    "method": (_METHODS, "Default: adjusted."),
    "no_check": (bool, "Give the result even if it fails the checks."),
    "keep_outliers": (bool, "Fit a shape to every row."),
    "half_life": (click.FloatRange(1), "Forget old samples, halving over this many."),
    "counts": (bool, "Sum signed 16-bit integers exactly, as a board can."),
    "unsigned": (bool, "As --counts, for readings from 0 to 65535."),
    "every": (click.IntRange(1), "Learn from one row in this many, and correct them all."),
    "rate": (POSITIVE, "Samples a second, if the log's times do not say."),
    "gyro_unit": (unit, "deg/s, rad/s, or the degrees a second of a count. Default: from the log."),
    "mag_axes": (str, "Which magnetometer axis lies along each of the gyroscope's, as in y,x,-z."),
    "gravity": (POSITIVE, "Roughly 1 g in the readings' unit. Default: from the log."),
    "field": (POSITIVE, "The rough field strength, in the readings' unit."),
    "planar": (bool, "For a device that only turns about z."),
    "start": (INPUT, "A calibration to improve on, such as a sweep's."),
}
_OTHERS: dict[str, tuple[Any, str]] = {
    "columns": (str, "Names, or field numbers from 1, separated by commas."),
    "prefix": (str, "Read only the lines that start with this word, such as Uni."),
    "decimal": (click.Choice([".", ","]), "The decimal mark, if it is ambiguous."),
    "json": (bool, "Print JSON."),
    "save": (OUTPUT, "Write the calibration, for apply, export or a board."),
    "state": (OUTPUT, "Write all that was learnt, which calib.load opens. A fit's can be merged."),
    "plot": (OUTPUT, "Draw the data and the result: .png, .svg or .pdf."),
    "size": (
        sizes,
        "Scale the output to this length, as 1 (g) or 50 (µT). For an IMU, both: 1,50.",
    ),
    "invert": (bool, "Read a line's or polynomial's y, and add its x."),
    "tolerance": (POSITIVE, "In the corrected unit. Default: from the fit."),
    "unit": (str, "For Adafruit: the readings' unit, such as gauss, g or deg/s. Default: uT."),
    "scale": (POSITIVE, "For Adafruit: one count, in that unit."),
    "keep": (click.Path(file_okay=False), "A folder for the calibration of each unit that passes."),
    "plots": (bool, "Draw the fleet beside the table, and each unit that is kept or fails."),
    "strict": (bool, "Exit with 1 unless every unit passes."),
    "jobs": (click.IntRange(1), "Processes. Default: one for each core."),
    "cluster": (str, "The address of a Dask scheduler to run on."),
    "record": (OUTPUT, "Write the lines to this log as they come."),
}
OPTIONS = MODEL_OPTIONS | _OTHERS
LOG, RESULT = "columns prefix decimal", "json save state"

output = click.option("-o", "--output", type=OUTPUT, default="-", help="Default: standard output.")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def options_of(models: Iterable[Model]) -> str:
    takers = list(models)
    return " ".join(name for name in MODEL_OPTIONS if any(one.takes(name) for one in takers))


def takes(*groups: str) -> Callable[[Command], Command]:
    """Give a command the options with these names, in this order."""

    def decorate(command: Command) -> Command:
        for name in reversed(" ".join(groups).split()):
            kind, text = OPTIONS[name]
            option = click.option(flag_of(name), type=kind, is_flag=kind is bool, help=text)
            command = option(command)
        return command

    return decorate
