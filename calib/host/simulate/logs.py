"""A simulation as a log file: what `calib simulate` does."""

import numpy as np

from calib.host import simulate
from calib.host.files import check_outputs, check_table_name, writing
from calib.host.kinds import FilePath

_BY_SENSOR = {"mag": "wrist", "accel": "wear", "gyro": "warm_up", "drift": "walk"}


def write_log(kind: str, output: FilePath | None, seed: int, minutes: float | None) -> None:
    check_table_name(output)
    check_outputs([], output)
    simulator = getattr(simulate, _BY_SENSOR.get(kind, kind))
    run = simulator(seed, minutes) if minutes else simulator(seed)
    truths = [
        f"{name} ({' '.join(f'{number:.5g}' for number in np.ravel(value))})"
        for name, value in run.truth.items()
        if np.size(value) <= 3
    ]
    title = f"# Simulated by calib with seed {seed}, not recorded. "
    title += f"True at the end: {' and '.join(truths)}"
    with writing(output) as file:
        header = f"{title}\n{','.join(run.names)}"
        np.savetxt(file, run.rows, "%.7g", ",", header=header, comments="")
