"""The `clustercraft` program: a command if one is named, and else the window."""

import sys
import warnings
from collections.abc import Sequence

from .cli.main import run
from .cli.parser import COMMANDS


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    # Pillow warns of odd metadata in files that it then reads correctly.
    warnings.filterwarnings("ignore", module="PIL")
    if arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-")):
        return run(arguments)
    from .ui.crashes import log_crashes

    log_crashes()
    from .ui.application import run_window

    return run_window(arguments)
