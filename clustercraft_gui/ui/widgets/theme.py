"""The light and dark looks, and icons that follow them."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from ...files.resources import RESOURCES
from .remembered import recall, remember

THEMES = {"system": "System", "light": "Light", "dark": "Dark"}


@dataclass(frozen=True)
class Tones:
    window: str
    canvas: str
    field: str
    hover: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    wash: str
    alert: str


LIGHT = Tones(
    *("#fafafb", "#e9ebef", "#ffffff", "#eceef2", "#d8dbe2", "#1b1e25", "#5d6573", "#a5abb6"),
    *("#3f5de8", "#e0e6fd", "#fde7d9"),
)
DARK = Tones(
    *("#1e2026", "#131418", "#292c34", "#33373f", "#363a44", "#e9ebf0", "#a0a7b4", "#626975"),
    *("#5672f5", "#2d3659", "#54301f"),
)


def tones() -> Tones:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def _palette(look: Tones) -> QPalette:
    palette, role = QPalette(QColor(look.field), QColor(look.window)), QPalette.ColorRole
    for colour, roles in (
        (look.field, (role.Base, role.ToolTipBase)),
        (look.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (look.muted, (role.PlaceholderText,)),
        (look.accent, (role.Highlight, role.Accent, role.Link)),
        ("#ffffff", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(look.faint))
    return palette


@lru_cache
def _drawn(name: str, look: Tones) -> QIcon:
    drawn, source = QIcon(), (RESOURCES / "icons" / f"{name}.svg").read_text()
    for mode, colour in ((QIcon.Mode.Normal, look.text), (QIcon.Mode.Disabled, look.faint)):
        renderer = QSvgRenderer(source.replace("#8b93a1", colour).encode())
        for side in (18, 36):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            drawn.addPixmap(pixmap, mode)
    return drawn


def icon(name: str) -> QIcon:
    return _drawn(name, tones())


def set_icon(target: QAction | QAbstractButton, name: str) -> None:
    target.setProperty("icon_name", name)
    target.setIcon(icon(name))


class Theme(QObject):
    changed = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.choice = choice if (choice := recall("theme", "")) in THEMES else "system"
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def choose(self, choice: str) -> None:
        self.choice = choice
        remember("theme", choice)
        self._apply()

    def _apply(self) -> None:
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        look = DARK if self.choice == "dark" or (self.choice == "system" and system_dark) else LIGHT
        if QApplication.style().name() != "fusion":
            QApplication.setStyle("fusion")
        QApplication.setPalette(_palette(look))
        sheet = Template((RESOURCES / "style.qss").read_text())
        self._window.setStyleSheet(sheet.substitute(asdict(look), icons=(RESOURCES / "icons").as_posix()))
        targets: list[QAction | QAbstractButton] = [*self._window.findChildren(QAction)]
        for target in (*targets, *self._window.findChildren(QAbstractButton)):
            if name := target.property("icon_name"):
                set_icon(target, name)
        self.changed.emit()
