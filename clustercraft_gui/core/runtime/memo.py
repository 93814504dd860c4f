"""Keeps derived values, so that a stage is recomputed only when its inputs change."""

from collections.abc import Callable


class Memo[T]:
    """The value for the latest key. Threads may race to compute one, but never get a wrong one."""

    def __init__(self) -> None:
        self._entry: tuple[object, T] | None = None

    def get(self, key: object, compute: Callable[[], T]) -> T:
        entry = self._entry
        if entry is None or entry[0] != key:
            self._entry = entry = None  # frees the old value, which may be a whole image, before the new one is made
            self._entry = entry = key, compute()
        return entry[1]
