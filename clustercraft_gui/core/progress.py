"""How long work reports its progress and learns that it was cancelled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """Unwinds cancelled work. Like KeyboardInterrupt, it passes `except Exception`."""


class Watcher:
    """Follows the work that is done inside `watching`."""

    cancelled = False

    def progressed(self, activity: str, done: int, total: int) -> None:
        """Called as work advances; `total` is 0 where it is not known."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint() -> None:
    watcher = _watcher.get()
    if watcher and watcher.cancelled:
        raise Cancelled


def report(activity: str, done: int = 0, total: int = 0) -> None:
    checkpoint()
    if watcher := _watcher.get():
        watcher.progressed(activity, done, total)


def tracked(items: Sequence[T], activity: str) -> Iterator[T]:
    for done, item in enumerate(items):
        report(activity, done, len(items))
        yield item
