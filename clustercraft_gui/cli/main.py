"""Runs a command, with progress and errors on standard error."""

import io
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any

from ..core.runtime.errors import ClusterCraftError, SettingError, explain
from ..core.runtime.progress import Watcher, watching
from ..files.access import ForeignFileError
from .parser import build_parser


class _ProgressBar(Watcher):
    """Shown on a terminal only, and only for work that takes a while."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._lock = threading.Lock()

    def progressed(self, activity: str, done: int, total: int) -> None:
        from tqdm import tqdm

        with self._lock:
            if self._bar is None or self._bar.desc != activity:
                self.close()
                self._bar = tqdm(desc=activity, total=total or None, delay=0.5, leave=False, disable=False)
            self._bar.update(done - self._bar.n)
            if done == total:
                self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def run(argv: Sequence[str]) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    bar = _ProgressBar()
    try:
        from ..files.content_model import FOLDER_VARIABLE
        from . import commands

        if arguments.model:
            os.environ[FOLDER_VARIABLE] = arguments.model

        with watching(bar if sys.stderr.isatty() else None):
            status: int = getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except (ClusterCraftError, MemoryError) as error:
        bar.close()
        advice = " Choose another name, or add --overwrite." if isinstance(error, ForeignFileError) else ""
        print(f"error: {explain(error)}{advice}", file=sys.stderr)
        return 2 if isinstance(error, SettingError) else 1
    except KeyboardInterrupt as stop:
        bar.close()
        print("cancelled", *getattr(stop, "__notes__", ()), sep=". ", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has gone, as after `| head`; keep Python from flushing again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
