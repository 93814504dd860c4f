"""The `clustercraft` program: a command if one is named, and else the window."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from .cli.main import run
from .cli.parser import COMMANDS


def _is_command(arguments: Sequence[str]) -> bool:
    """A mistyped command deserves a usage error, not a window."""
    if any(argument.startswith("-") for argument in arguments):
        return True
    return any(first in COMMANDS or not (Path(first).suffix or os.path.lexists(first)) for first in arguments[:1])


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if sys.stdout is None:
        # A windowed program on Windows has neither stream.
        sys.stdout = sys.stderr = io.StringIO()
    # Pillow warns of odd metadata in files that it then reads correctly.
    warnings.filterwarnings("ignore", module="PIL")
    if argv is None and not {"-h", "--help"} & set(arguments):
        # As a program of our own we need only our own size limit. In someone else's, Pillow's is theirs.
        import PIL.Image

        PIL.Image.MAX_IMAGE_PIXELS = None
    if _is_command(arguments):
        return run(arguments)
    from .ui.crashes import log_crashes

    log_crashes()
    from .ui.window.application import run_window

    return run_window(arguments)
