"""Keeps derived values, so that a stage is recomputed only when its inputs change."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """`cached_property` without the lock that Python 3.11 shares among all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class Memo(Generic[T]):
    """The value for the latest key. Threads may race to compute one, but never get a wrong one."""

    def __init__(self) -> None:
        self._entry: tuple[object, T] | None = None

    def get(self, key: object, compute: Callable[[], T]) -> T:
        entry = self._entry
        if entry is None or entry[0] != key:
            self._entry = entry = None  # frees the old value, which may be a whole image, before the new one is made
            self._entry = entry = key, compute()
        return entry[1]
