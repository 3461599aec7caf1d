"""List each job's files for `mip`, and compile them to .mpy for each processor.

    python firmware_port/build_mpy.py [ARCH ...]

It rewrites package.json, which is everything, and firmware_port/packages/NAME.json. In
build/mpy/ARCH it writes all of `calib`; and for each part, NAME.json for `mip` and NAME/calib for a
ROMFS.
"""

import ast
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ARCHITECTURES = ("armv6m", "armv7emsp", "xtensawin", "rv32imc")
HOST_ONLY = ("host", "reference", "testing.py", "__main__.py")
LOADERS = ("_loaded", "_borrowed")  # They import the module that their first argument names.


def core_files() -> list[str]:
    """All that may go on a board."""
    paths = (path.relative_to(ROOT) for path in (ROOT / "calib").rglob("*.py"))
    return sorted(path.as_posix() for path in paths if path.parts[1] not in HOST_ONLY)


def _uses(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each module that this code may import, with its part if a board need not have it."""
    if isinstance(node, ast.ImportFrom):
        yield from ((f"{node.module}.{name.name}", "") for name in node.names)
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(LOADERS):
        texts = [str(one.value) for one in node.args if isinstance(one, ast.Constant)]
        if len(texts) == len(node.args):
            yield texts[0], "".join(texts[1:])
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _uses(child)


def parts() -> dict[str, list[str]]:
    """Each part's files: the homes of its public names, and all that those import."""
    files = {
        re.sub(r"(/__init__)?\.py$", "", name).replace("/", "."): name for name in core_files()
    }
    sources = {module: (ROOT / name).read_text(encoding="utf-8") for module, name in files.items()}
    uses = {module: list(_uses(ast.parse(source))) for module, source in sources.items()}
    (homes,) = re.findall(r'_HOMES = """\\\n(.*?)"""', sources["calib"], re.DOTALL)
    roots = [("calib." + line.split()[0], line.split()[1]) for line in homes.splitlines()]
    found: dict[str, set[str]] = {}

    def gather(name: str, modules: set[str]) -> None:
        if name in files and name not in modules:
            modules.add(name)
            for other, part in uses[name]:
                if not part:
                    gather(other, modules)
        if "." in name:
            gather(name.rpartition(".")[0], modules)

    for module, part in roots + [use for some in uses.values() for use in some if use[1]]:
        gather(module, found.setdefault(part, set()))
    return {part: sorted(files[module] for module in modules) for part, modules in found.items()}


def listing(names: list[str], source: str = "") -> str:
    """What `mip` reads. `source` is the way from that file to the folder that holds `calib`."""
    text = (ROOT / "calib/__init__.py").read_text(encoding="utf-8")
    (version,) = re.findall(r'__version__ = "(.*)"', text)
    urls = ",\n".join("    " + json.dumps([name, source + name]) for name in names)
    return f'{{\n  "version": "{version}",\n  "urls": [\n{urls}\n  ]\n}}\n'


def listings() -> dict[Path, str]:
    """The lists of source files, by their paths."""
    folder = ROOT / "firmware_port/packages"
    own = {folder / f"{part}.json": listing(names, "../../") for part, names in parts().items()}
    return {ROOT / "package.json": listing(core_files()), **own}


def compile_core(architecture: str, folder: Path) -> None:
    for name in core_files():
        target = (folder / name).with_suffix(".mpy")
        target.parent.mkdir(parents=True, exist_ok=True)
        # Paths and line numbers for tracebacks would take up RAM, so only the file's name is kept.
        options = [f"-march={architecture}", "-O3", "-s", Path(name).name, "-o", str(target)]
        subprocess.run([sys.executable, "-m", "mpy_cross", *options, str(ROOT / name)], check=True)
    for part, names in parts().items():
        compiled = [name.removesuffix(".py") + ".mpy" for name in names]
        (folder / f"{part}.json").write_text(listing(compiled), encoding="utf-8")
        for name in compiled:
            (folder / part / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / name, folder / part / name)


def main() -> None:
    for path, text in listings().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    for architecture in sys.argv[1:] or ARCHITECTURES:
        folder = ROOT / "build/mpy" / architecture
        if folder.exists():
            shutil.rmtree(folder)
        compile_core(architecture, folder)
        print(folder.relative_to(ROOT))


if __name__ == "__main__":
    main()
