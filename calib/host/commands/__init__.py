"""The `calib` command.

It exits with 1 for a failed check or unit, 2 for a wrong call or unreadable input, and 3 for a
refusal.
"""

import io
import sys
from typing import Any

import click

import calib
from calib.host.commands import calibrating, live, use
from calib.host.commands.delivery import say, with_flags
from calib.host.models import MODELS


class Unusable(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        try:
            return super().invoke(context)
        except calib.FitError as problem:
            say(f"Refused ({problem.reason}): {problem}")
            sys.exit(3)
        except BrokenPipeError:
            raise
        except OSError as problem:
            where = f"{problem.filename}: " if problem.filename else ""
            raise Unusable(where + (problem.strerror or str(problem))) from None
        except ValueError as problem:
            raise Unusable(with_flags(str(problem))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(calib.__version__, prog_name="calib")
def main() -> None:
    """Calibrate a sensor from its log. Start with: calib imu LOG, or calib fit ellipsoid LOG"""


for _command in (
    *(calibrating.fit, calibrating.merge, calibrating.batch, live.live),
    *(use.apply, use.check, use.export, use.simulate),
    *(calibrating.command_of(model) for model in MODELS.values() if not model.is_fit),
):
    main.add_command(_command)
