"""Speed on MicroPython, for each executable or mpremote device named.

python -m bench.device_speed micropython
python -m bench.device_speed --device /dev/ttyACM0
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from studies import wear

BENCH = Path(__file__).resolve().parent
sys.path.insert(0, str(BENCH.parent / "firmware_port"))

from build_mpy import compile_core  # noqa: E402

# By the number that MicroPython reports for its native code.
ARCHITECTURES = [
    "x64", "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp",
    "xtensa", "xtensawin", "rv32imc",
]  # fmt: skip
# The walk is of the half that is held back from tuning.
RECORDINGS = {"tumble.bin": "tumbles/nexus5_d2.csv", "walk.bin": "walks/front_pocket_nexus5.csv"}
ASK = "import sys; print(sys.implementation._mpy >> 10 & 15)"


def prepare(folder, ask):
    number = int(subprocess.check_output(ask).split()[-1])
    compile_core(ARCHITECTURES[number] if number < len(ARCHITECTURES) else "x64", Path(folder))
    for helper in ("plain_sums.py", "../firmware_port/selftest.py"):
        shutil.copy(BENCH / helper, folder)
    for name, recording in RECORDINGS.items() if wear.FOLDER.exists() else ():
        wear.table(recording)[:, [4, 5, 6, 1, 2, 3, 7, 8, 9]].astype("<f4").tofile(
            Path(folder, name)
        )


def on_executable(name, folder):
    program = Path(shutil.which(name) or sys.exit(f"{name} was not found")).resolve()
    prepare(folder, [program, "-c", ASK])
    where = {"cwd": folder, "env": {"MICROPYPATH": "."}}
    subprocess.run([program, BENCH / "on_device.py"], check=True, **where)


def on_board(port, folder):
    """The package is mounted from the host, so nothing is written to the board."""
    connect = [sys.executable, "-m", "mpremote", "connect", port]
    prepare(folder, [*connect, "exec", ASK])
    subprocess.run([*connect, "mount", folder, "run", BENCH / "on_device.py"], check=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("executables", nargs="*")
    parser.add_argument("--device", action="append", default=[])
    given = parser.parse_args()
    targets = [(on_executable, name) for name in given.executables] + [
        (on_board, port) for port in given.device
    ]
    for run, name in targets or [(on_executable, "micropython")]:
        print(f"\n{name}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            run(name, folder)


if __name__ == "__main__":
    main()
