"""What the window remembers between starts. A damaged value counts as unset."""

from pathlib import Path

from PySide6.QtCore import QSettings

from ...files.formats import PROJECT_SUFFIX
from ...files.resources import RESOURCES

_RECENT = 10


def _settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "ClusterCraft", "ClusterCraft")


def recall[T](key: str, default: T) -> T:
    value = _settings().value(key, default)
    return value if isinstance(value, type(default)) else default


def remember(key: str, value: object) -> None:
    _settings().setValue(key, value)


def recent_files() -> list[Path]:
    return [Path(line) for line in recall("recent", "").splitlines() if "\0" not in line]


def add_recent(path: Path) -> None:
    if not path.is_relative_to(RESOURCES):
        remember("folder", str(path.parent))
    # Projects have places of their own, so that browsing photos does not push them out.
    paths = list(dict.fromkeys([path, *recent_files()]))
    projects = [each for each in paths if each.suffix == PROJECT_SUFFIX][:_RECENT]
    others = [each for each in paths if each.suffix != PROJECT_SUFFIX][:_RECENT]
    remember("recent", "\n".join(str(each) for each in paths if each in projects or each in others))
