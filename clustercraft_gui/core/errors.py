"""The errors that users are meant to read."""


class ClusterCraftError(Exception):
    """Something was refused; the message names the cause in one sentence."""


class FileError(ClusterCraftError):
    """An image, ground truth, recipe or output could not be used."""


class SettingError(ClusterCraftError, ValueError):
    """A setting has a value that cannot work."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise SettingError(message)


def explain(error: ClusterCraftError | MemoryError) -> str:
    return "There is not enough memory for this." if isinstance(error, MemoryError) else str(error)
