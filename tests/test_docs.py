"""The docs' examples run, their links resolve, and the reference names every option."""

import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT

from calib.host import simulate
from calib.host.commands import main

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def pattern_of(lines):
    """Dots stand for any lines."""
    return "".join("(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_the_examples_run(page, command, request, tmp_path):
    shutil.copytree(ROOT / "docs", "docs")
    shutil.copy(ROOT / "tests/replayed_device.py", "device.py")
    for language, code in examples(page):
        if "ImuCalibrator" in code:
            np.savetxt("readings.txt", simulate.imu(minutes=0.5, rate=50).rows[:, 1:10])
        else:
            np.savetxt("readings.txt", np.round(simulate.tumble().rows * 10), fmt="%d")
        (tmp_path / "example.py").write_text(code, encoding="utf-8")
        if language == "console":
            for call in code.split("$ calib ")[1:]:
                words, *shown = call.splitlines()
                printed = command(*shlex.split(words)).output
                assert not shown or re.fullmatch(pattern_of(shown), printed), printed
        elif "import device" in code:
            request.getfixturevalue("micropython")(
                "example.py", path=[ROOT, tmp_path, ".frozen"], cwd=tmp_path
            )
        else:
            runner = ["-m", "pytest"] if "def test_" in code else []
            done = subprocess.run(
                [sys.executable, *runner, "example.py"], capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    for page in PAGES:
        links = re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', page.read_text(encoding="utf-8"))
        for file, anchor in links:
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, anchor)


def test_every_option_is_in_the_reference():
    text = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for name, command in main.commands.items():
        assert f"`{name} " in text
        for parameter in command.params:
            assert parameter.param_type_name == "argument" or parameter.opts[0] in text
