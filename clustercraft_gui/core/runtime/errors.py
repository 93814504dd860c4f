"""The errors that users are meant to read."""

from typing import Any


class ClusterCraftError(Exception):
    """Something was refused; the message names the cause in one sentence."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Python would pass the message to `__init__`, which subclasses give other arguments.
        return _restored, (type(self), self.args), vars(self)


def _restored(kind: type[ClusterCraftError], arguments: tuple[Any, ...]) -> ClusterCraftError:
    return kind.__new__(kind, *arguments)


class FileError(ClusterCraftError):
    """An image, ground truth, recipe or output could not be used."""


class SettingError(ClusterCraftError, ValueError):
    """A setting has a value that cannot work."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise SettingError(message)


def explain(error: ClusterCraftError | MemoryError) -> str:
    return "There is not enough memory for this." if isinstance(error, MemoryError) else str(error)
