"""Compile the core to .mpy for each processor, and keep package.json in step with it.

python firmware_port/build_mpy.py [ARCH ...]    writes build/mpy/ARCH/calib
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ARCHITECTURES = ("armv6m", "armv7emsp", "xtensawin", "rv32imc")
HOST_ONLY = ("host", "reference", "testing.py", "__main__.py")


def core_files() -> list[str]:
    """The one list of what goes on a board."""
    paths = (path.relative_to(ROOT) for path in (ROOT / "calib").rglob("*.py"))
    return sorted(path.as_posix() for path in paths if path.parts[1] not in HOST_ONLY)


def package_json() -> str:
    source = (ROOT / "calib/__init__.py").read_text(encoding="utf-8")
    (version,) = re.findall(r'__version__ = "(.*)"', source)
    urls = ",\n".join("    " + json.dumps([name, name]) for name in core_files())
    return f'{{\n  "version": "{version}",\n  "urls": [\n{urls}\n  ]\n}}\n'


def compile_core(architecture: str, folder: Path) -> None:
    for name in core_files():
        target = (folder / name).with_suffix(".mpy")
        target.parent.mkdir(parents=True, exist_ok=True)
        # Only the file's own name goes into tracebacks: a path would take up RAM.
        options = [f"-march={architecture}", "-s", Path(name).name, "-o", str(target)]
        subprocess.run([sys.executable, "-m", "mpy_cross", *options, str(ROOT / name)], check=True)


def main() -> None:
    (ROOT / "package.json").write_text(package_json(), encoding="utf-8")
    for architecture in sys.argv[1:] or ARCHITECTURES:
        folder = ROOT / "build/mpy" / architecture
        for stale in folder.rglob("*.mpy"):
            stale.unlink()
        compile_core(architecture, folder)
        size = sum(path.stat().st_size for path in folder.rglob("*.mpy"))
        print(f"{folder.relative_to(ROOT)}: {size // 1024} KB")


if __name__ == "__main__":
    main()
