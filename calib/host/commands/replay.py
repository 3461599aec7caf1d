"""`calib mag`, `accel`, `gyro` and `drift`, and `calib simulate`, which makes logs for them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click
import numpy as np

import calib
from calib.host.columns import sample_rate
from calib.host.commands.shared import (
    OUTPUT,
    POSITIVE,
    Job,
    Unusable,
    check_outputs,
    log_options,
    say,
)
from calib.host.logs import Log
from calib.host.outliers import shape_filter
from calib.host.output import writing
from calib.host.samples import Samples

rate_option = click.option(
    "--rate", type=POSITIVE, help="Samples a second, if the log's times do not say."
)
_SIMULATIONS = {
    "tumble": "tumble",
    "mag": "wrist",
    "accel": "wear",
    "gyro": "warm_up",
    "drift": "walk",
    "imu": "imu",
}


def _replay(job: Job, role: str, make: Callable[[Log, Samples], Any]) -> None:
    with job.reading(role) as (log, samples):
        shown = samples.thinned(8000)
        if role != "drift":
            job.refuse_wrapped(log, shown)
        calibrator = make(log, samples)
        for chunk in samples.chunks():
            calibrator.extend(chunk.tolist())
        result, status = calibrator.solve(), calibrator.status
        facts = {
            "rows": log.rows,
            "skipped": log.skipped_lines + calibrator.skipped,
            "status": vars(status),
        }
        job.keep_state(calibrator)
        job.draw(
            role,
            shown,
            shown[:0],
            log.names,
            result,
            ("" if result else "no result. ") + status.message,
        )
        if result is None:
            if role in ("mag", "accel"):
                job.refuse_wrapped(log, shown, is_refused=True)
            raise job.refuse("partial", status.message, facts)
        job.deliver(result, facts, log.names, [("status", str(status))])


def rate_of(log: Log, given: float | None) -> float:
    rate = given or sample_rate(log.layout)
    if rate is None:
        raise Unusable(
            "The log has no times in a known unit: pass --rate with its samples a second."
        )
    if not given:
        say(f"The times give a rate of {rate:.4g} Hz.")
    return rate


def gravity_of(samples: Samples) -> float:
    """1 g in the log's unit: a standard value if the readings are near it, or else their own."""
    rows = samples.thinned()[:, :3]
    radius = float(np.median(np.linalg.norm(rows, axis=1))) if len(rows) else 1.0
    sphere = calib.SphereFit()
    sphere.extend(rows[shape_filter(rows)(rows)])
    with suppress(calib.FitError):
        radius = sphere.solve().radius
    gravity = next(
        (unit for unit in (1.0, 9.80665) if abs(radius / unit - 1) < 0.15), radius or 1.0
    )
    say(f"Taking 1 g as {gravity:.6g}; --gravity sets it.")
    return gravity


@click.command()
@log_options
@click.option("--field", type=POSITIVE, help="The rough field strength, in the readings' unit.")
@click.option("--planar", is_flag=True, help="For a device that only turns about z.")
def mag(field: float | None, planar: bool, **options: Any) -> None:
    """Replay a magnetometer's log through MagCalibrator."""
    _replay(
        Job(**options),
        "compass" if planar else "mag",
        lambda *_: calib.MagCalibrator(field, planar),
    )


@click.command()
@log_options
@rate_option
@click.option(
    "--gravity", type=POSITIVE, help="Roughly 1 g in the readings' unit. Default: from the log."
)
def accel(rate: float | None, gravity: float | None, **options: Any) -> None:
    """Replay an accelerometer's log through AccelCalibrator."""
    _replay(
        Job(**options),
        "accel",
        lambda log, samples: calib.AccelCalibrator(
            rate_of(log, rate), gravity or gravity_of(samples)
        ),
    )


@click.command()
@log_options
@rate_option
def gyro(rate: float | None, **options: Any) -> None:
    """Replay a gyroscope's log through GyroCalibrator."""
    _replay(Job(**options), "gyro", lambda log, _: calib.GyroCalibrator(rate_of(log, rate)))


@click.command()
@log_options
@click.option("--degree", type=click.IntRange(1, 8), default=1, show_default=True)
@click.option("--through-origin", is_flag=True, help="No error where x is zero.")
@click.option(
    "--half-life", type=click.FloatRange(1), help="Follow slow change, over this many references."
)
def drift(degree: int, through_origin: bool, half_life: float | None, **options: Any) -> None:
    """Replay rows of x, measured, reference through DriftCorrector."""
    _replay(
        Job(**options),
        "drift",
        lambda _, samples: calib.DriftCorrector(
            degree, through_origin, half_life, samples.width - 2, False
        ),
    )


@click.command()
@click.argument("kind", type=click.Choice(list(_SIMULATIONS)))
@click.option("-o", "--output", type=OUTPUT, help="Default: standard output.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--minutes", type=click.FloatRange(0.2, 1440), help="Default: enough for the kind.")
def simulate(kind: str, output: str | None, seed: int, minutes: float | None) -> None:
    """Write a simulated log, with its true calibration in the title."""
    from calib.host import simulate as simulations

    check_outputs([], output)
    made = getattr(simulations, _SIMULATIONS[kind])(
        seed, **({"minutes": minutes} if minutes else {})
    )
    truths = [
        f"{name} ({' '.join(f'{number:.5g}' for number in np.ravel(value))})"
        for name, value in made.truth.items()
        if np.size(value) <= 3
    ]
    with writing(output) as file:
        file.write(
            f"# Simulated by calib with seed {seed}, not recorded. "
            f"True at the end: {' and '.join(truths)}\n"
        )
        np.savetxt(
            file, made.rows, fmt="%.7g", delimiter=",", header=",".join(made.names), comments=""
        )
