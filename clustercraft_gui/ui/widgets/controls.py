"""Small building blocks for the panels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from html import escape

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QIcon,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSizePolicy,
    QSlider,
    QStyle,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.model.colours import Colour
from ...core.runtime.arrays import Pixels
from .theme import set_icon

Shortcut = str | QKeySequence.StandardKey
Item = QWidget | QLayout | None


def plain_tip(text: str) -> str:
    """Qt would show a name that looks like HTML as HTML."""
    return f"<qt>{escape(text)}</qt>" if text else ""


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """Takes the room that is left, and keeps its whole text in the tooltip."""

    def __init__(self, role: str = "muted") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str, /) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, self.alignment(), text)


def action(
    owner: QWidget, text: str, slot: Callable[[], object], keys: Shortcut = "", icon: str = "", tip: str = ""
) -> QAction:
    made = QAction(text, owner)
    made.triggered.connect(lambda: slot())
    made.setShortcuts(QKeySequence.keyBindings(keys) if not isinstance(keys, str) else [QKeySequence(keys)])
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tip or made.iconText()) + (f" ({shortcut})" if shortcut else ""))
    made.setIconText(text.replace("&", ""))
    made.setIconVisibleInMenu(False)
    if icon:
        set_icon(made, icon)
    return made


def button(source: QAction, role: str = "outlined", text: str | None = None) -> QToolButton:
    """A button for an action. An empty `text` leaves only the icon."""
    made, style = QToolButton(), Qt.ToolButtonStyle
    if text:
        source.setIconText(text)
    made.setDefaultAction(source)
    with_text = style.ToolButtonTextOnly if source.icon().isNull() else style.ToolButtonTextBesideIcon
    made.setToolButtonStyle(style.ToolButtonIconOnly if text == "" else with_text)
    made.setIconSize(QSize(18, 18))
    made.setProperty("role", role)
    made.setAccessibleName(source.text().replace("&", ""))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def _filled(layout: QBoxLayout, items: tuple[Item, ...], margins: tuple[int, int], spacing: int) -> QBoxLayout:
    layout.setContentsMargins(*margins, *margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, isinstance(item, ElidedLabel) and isinstance(layout, QHBoxLayout))
    return layout


def row(*items: Item, margins: tuple[int, int] = (0, 0), spacing: int = 6) -> QBoxLayout:
    """None stretches."""
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: tuple[int, int] = (0, 0), spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def restyle(widget: QWidget, name: str, value: bool) -> None:
    widget.setProperty(name, value)
    widget.style().polish(widget)
    widget.update()


def to_image(rgba: Pixels) -> QImage:
    """Shares the array's memory, so the array must outlive it."""
    height, width = rgba.shape[:2]
    return QImage(rgba.data, width, height, 4 * width, QImage.Format.Format_RGBA8888_Premultiplied)


def to_icon(image: QImage) -> QIcon:
    """An icon that keeps its colours when its row is selected."""
    icon, pixmap = QIcon(), QPixmap.fromImage(image.copy())
    icon.addPixmap(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


@lru_cache(maxsize=512)
def swatch(colour: Colour) -> QIcon:
    image = QImage(32, 32, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(128, 128, 128, 150))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(1, 1, 30, 30, 8, 8)
    return to_icon(image)


@dataclass(frozen=True, eq=False)
class Gesture:
    """Edits of one gesture make one undo entry."""

    is_held: Callable[[], bool]


class Slider(QSlider):
    """Jumps to a click, and knows which of its changes belong to one gesture."""

    def __init__(self, name: str, low: int, high: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(low, high)
        self.setPageStep(max(1, (high - low) // 8))
        self.setAccessibleName(name)
        self.gesture: Gesture | None = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture = Gesture(self.isSliderDown)
        handle, ends = 16, (self.minimum(), self.maximum())
        x, span = round(event.position().x()) - handle // 2, self.width() - handle
        if abs(QStyle.sliderPositionFromValue(*ends, self.value(), span) - x) > handle // 2:
            self.setValue(QStyle.sliderValueFromPosition(*ends, x, span))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.gesture = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the side bar

    def display(self, value: int) -> None:
        with QSignalBlocker(self):
            self.setValue(value)


class Spin(QDoubleSpinBox):
    def __init__(self, name: str, low: float, high: float, step: float = 1, decimals: int = 0) -> None:
        super().__init__(decimals=decimals, minimum=low, maximum=high, singleStep=step)
        self.setAccessibleName(name)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(64)

    def event(self, event: QEvent) -> bool:
        """Keys that cannot be part of a number, and Undo, stay the window's shortcuts."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            letter = event.text().isprintable() and event.text() not in "0123456789.,"
            if (letter and not event.modifiers() & Qt.KeyboardModifier.ControlModifier) or event.matches(
                QKeySequence.StandardKey.Undo
            ):
                return False
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def display(self, value: float) -> None:
        if value != self.value():
            with QSignalBlocker(self):
                self.setValue(value)


class SliderSpin(QWidget):
    """A slider for the usual range, and a spin box for the whole."""

    edited = Signal(float, object)  # the value, and its Gesture or None

    def __init__(self, spin: Spin, low: float, high: float, spin_width: int = 84) -> None:
        super().__init__()
        step = self._step = spin.singleStep()
        self.spin, self.slider = spin, Slider(spin.accessibleName(), round(low / step), round(high / step))
        spin.setFixedWidth(spin_width)
        self.slider.valueChanged.connect(lambda ticks: self.edited.emit(round(ticks * step, 6), self.slider.gesture))
        spin.valueChanged.connect(lambda value: self.edited.emit(value, None))
        self.setLayout(row(self.slider, spin, spacing=10))

    def display(self, value: float) -> None:
        self.spin.display(value)
        self.slider.display(round(value / self._step))


class Choice(QComboBox):
    chosen = Signal(str)

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(options)
        self.activated.connect(lambda: self.chosen.emit(self.currentData()))

    def offer(self, options: Mapping[str, str]) -> None:
        self.clear()
        for key, text in options.items():
            self.addItem(text, key)

    def display(self, key: str) -> None:
        self.setCurrentIndex(self.findData(key))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
