"""Logs unexpected errors to a file. It imports nothing heavy, so that it can go in first."""

import faulthandler
import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from platformdirs import user_log_path

_LARGEST = 1 << 20
listeners: list[Callable[[str], object]] = []


def log_file() -> Path:
    return user_log_path("ClusterCraft", False) / "errors.log"


def log_error(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    details = "".join(traceback.format_exception(kind, error, trace))
    # A read-only home must not turn one error into two.
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        with log_file().open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{details}\n")
    if sys.stderr:
        sys.stderr.write(details)
    for listener in listeners:
        listener(details)


def log_crashes() -> None:
    sys.excepthook = log_error
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        if log_file().exists() and log_file().stat().st_size > _LARGEST:
            log_file().replace(log_file().with_suffix(".old"))
        faulthandler.enable(os.open(log_file(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600))
