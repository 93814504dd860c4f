"""How long work reports its progress and learns that it was cancelled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import count


class Cancelled(BaseException):
    """Unwinds cancelled work. Like KeyboardInterrupt, it passes `except Exception`."""


class Watcher:
    """Follows the work that is done inside `watching`."""

    cancelled = False

    def progressed(self, activity: str, done: int, total: int) -> None:
        """Called as work advances; `total` is 0 where it is not known."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_nested: ContextVar[bool] = ContextVar("nested", default=False)


@contextmanager
def _setting[T](variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def watching(watcher: Watcher | None) -> AbstractContextManager[None]:
    return _setting(_watcher, watcher)


def checkpoint() -> None:
    watcher = _watcher.get()
    if watcher and watcher.cancelled:
        raise Cancelled


def report(activity: str, done: int = 0, total: int = 0) -> None:
    checkpoint()
    if (watcher := _watcher.get()) and not _nested.get():
        watcher.progressed(activity, done, total)


def counting[T, R](function: Callable[[T], R], activity: str, total: int) -> Callable[[T], R]:
    """`function`, reporting each call as one of `total`, and keeping its own reports quiet."""
    calls = count(1)
    report(activity, 0, total)

    def counted(item: T) -> R:
        with _setting(_nested, True):
            result = function(item)
        report(activity, next(calls), total)
        return result

    return counted


def map_with_progress[T, R](function: Callable[[T], R], items: Sequence[T], activity: str) -> list[R]:
    return list(map(counting(function, activity, len(items)), items))
