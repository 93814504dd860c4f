"""A set of images: flip through them, learn a recipe from them, measure them."""

from pathlib import Path

from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QImage, QResizeEvent
from PySide6.QtWidgets import QListWidget

from ...core.model.text import shown
from ...core.runtime.errors import FileError
from ...core.runtime.memo import Memo
from ...files.images.reading import read_picture
from ...jobs.learn.verdict import describe_validation
from ...jobs.segment.draw import Sampling, draw_photo
from ...project.edits import without_photos
from ..canvas.brush import Brush
from ..document import Document
from ..opening import Opener
from ..widgets import dialogs
from ..widgets.controls import Choice, ElidedLabel, action, button, column, plain_tip, row, to_icon, to_image
from ..widgets.drops import DropArea
from ..widgets.table import rows_selected, select_rows
from ..workers import Worker
from .learn import LearnActions
from .suggestion import Suggestion

_THUMBNAIL = QSize(72, 46)
_DRESSED_AT_ONCE = 40
_MODES = {"alone": "Each image fitted alone", "frozen": "Frozen recipe"}


def _thumbnail(path: Path) -> QImage | None:
    try:
        picture = read_picture(path)
    except FileError:
        return None
    rgba = draw_photo(Sampling.reduced(picture, 2 * _THUMBNAIL.width()))
    return to_image(rgba).copy()


class Filmstrip(DropArea):
    """Images that are dropped on it join the set."""

    selected = Signal(list)  # the paths that Learn and Remove would take

    def __init__(self, document: Document, opener: Opener, brush: Brush, add: QAction, measure: QAction) -> None:
        super().__init__("bar")
        self._document, self._opener = document, opener
        self._paths: tuple[Path, ...] = ()
        self._notes: Memo[list[str]] = Memo()
        self._asked: set[int] = set()
        self._painted: set[Path] = set()
        self._thumbnails = Worker(self)
        self.strip = self._make_strip()
        blank = QImage(_THUMBNAIL, QImage.Format.Format_ARGB32)
        blank.fill(0x30808080)
        self._blank = to_icon(blank)
        self.mode = Choice("How the images are segmented", _MODES)
        self.mode.setToolTip("A frozen recipe gives one colour the same class in every image")
        self.mode.chosen.connect(self._choose_mode)
        self.summary = ElidedLabel()
        self.previous = action(self, "&Previous Image", lambda: self._flip(-1), "PgUp")
        self.next = action(self, "&Next Image", lambda: self._flip(1), "PgDown")
        self.masks = action(self, "Pair &Masks from a Folder…", self._choose_masks)
        self.learning = LearnActions(self, document, self._selected)
        self.learn = self.learning.learn
        self.suggestion = Suggestion(self, document, brush)
        self.remove = action(self, "&Remove the Selected Images", self._remove, "Del", tip="The files stay on disk")
        self.remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.strip.addActions([add, self.remove])
        self.strip.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.close_set = action(self, "&Close the Set", document.workspace.close_set, icon="close")
        self.menu_actions = [
            *(self.previous, self.next, self.remove, self.masks),
            *(self.learn, *self.learning.keep.values(), self.close_set),
        ]
        buttons = (
            self.suggestion.button,
            button(add, "", ""),
            button(self.masks, text="Masks…"),
            button(self.learn, text="Learn"),
            button(measure, "primary", "Measure all…"),
        )
        header = row(self.mode, self.summary, *buttons, button(self.close_set, "", ""), spacing=8)
        self.setLayout(column(header, self.strip, margins=(10, 4), spacing=2))
        self._later = QTimer(self, singleShot=True, interval=120)
        self._later.timeout.connect(self._load_thumbnail)
        self.strip.horizontalScrollBar().valueChanged.connect(lambda: self._later.start())
        document.images_changed.connect(self._refresh)
        document.recipe_changed.connect(self._show_summary)
        self.dropped.connect(opener.add_mime)
        self._refresh()

    def _make_strip(self) -> QListWidget:
        strip = QListWidget()
        strip.setAccessibleName("Images")
        strip.setViewMode(strip.ViewMode.IconMode)
        strip.setMovement(strip.Movement.Static)
        strip.setWrapping(False)
        strip.setUniformItemSizes(True)
        strip.setIconSize(_THUMBNAIL)
        strip.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        strip.setSelectionMode(strip.SelectionMode.ExtendedSelection)
        strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        strip.setFixedHeight(_THUMBNAIL.height() + strip.fontMetrics().height() + 24)
        strip.currentRowChanged.connect(self._open_row)
        strip.itemSelectionChanged.connect(lambda: self.selected.emit(self._selected()))
        return strip

    def _refresh(self) -> None:
        images, path = self._document.images, self._document.path
        self.setVisible(images is not None)
        for each in self.menu_actions:
            each.setEnabled(images is not None)
        paths = images.images if images else ()
        with QSignalBlocker(self.strip):
            if paths != self._paths:
                self._fill(paths)
            place = self.strip.currentRow()
            if path and paths and (place < 0 or paths[place] != path):
                self.strip.setCurrentRow(paths.index(path), QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.selected.emit(self._selected())
        self._mark_painted(set(images.paintings) if images else set())
        self._show_summary()

    def _mark_painted(self, painted: set[Path]) -> None:
        for path in (painted ^ self._painted).intersection(self._paths) if painted != self._painted else ():
            item, font = self.strip.item(self._paths.index(path)), self.strip.font()
            font.setUnderline(path in painted)
            item.setFont(font)
        self._painted = painted

    def _show_summary(self) -> None:
        images, validation = self._document.images, self._document.recipe.validation
        self.mode.display("frozen" if self._document.recipe.frozen else "alone")
        if images is None:
            return
        words = f"{self.strip.currentRow() + 1} of {len(images.images)}, {len(images.masks) or 'none'} with a mask"
        if painted := images.strokes:
            words = words.removesuffix(", none with a mask") + f", {len(painted)} painted"
        if validation:
            # First, so that a narrow window cuts the count short and not the score.
            words = f"{describe_validation(validation)} · {words}"
        self.summary.setText(words)
        self.summary.setToolTip(plain_tip("; ".join([words, *self._notes.get(images, lambda: images.notes)])[:1500]))

    def _fill(self, paths: tuple[Path, ...]) -> None:
        self._paths, self._asked, self._painted = paths, set(), set()
        self._thumbnails.cancel()
        self.strip.clear()
        self.strip.addItems([shown(path) for path in paths])
        # Qt takes the size of all items from the last. The others are dressed as they come into sight.
        for number in {*range(len(paths))[:_DRESSED_AT_ONCE], *range(len(paths))[-1:]}:
            self._dress(number)
        if paths:
            self._later.start()

    def _dress(self, number: int) -> None:
        item, path = self.strip.item(number), self._paths[number]
        if item.icon().isNull():
            item.setIcon(self._blank)
            item.setToolTip(plain_tip(f"{shown(path.parent)}/{shown(path)}"))
            item.setSizeHint(QSize(_THUMBNAIL.width() + 20, self.strip.height() - 14))

    def make_room(self, needed: bool) -> None:
        """On a low screen, the thumbnails give way to the lower panel."""
        self.strip.setVisible(not needed or self.window().height() >= 900)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._later.start()

    def _load_thumbnail(self) -> None:
        """One at a time, and only those in sight."""
        first = max(0, self.strip.indexAt(self.strip.viewport().rect().adjusted(4, 10, 0, 0).topLeft()).row())
        in_sight = range(first, min(len(self._paths), first + self.strip.width() // _THUMBNAIL.width() + 1))
        for each in in_sight:
            self._dress(each)
        number = next((number for number in in_sight if number not in self._asked), None)
        if number is None or self._thumbnails.is_busy:
            return
        self._asked.add(number)
        path = self._paths[number]

        def done(image: QImage | None) -> None:
            if image is not None:
                self.strip.item(number).setIcon(to_icon(image))
            self._load_thumbnail()

        self._thumbnails.submit("Making thumbnails", lambda: _thumbnail(path), done)

    def _open_row(self, number: int) -> None:
        if number >= 0:
            self._document.workspace.go_to(self._paths[number])

    def _flip(self, direction: int) -> None:
        number = (self.strip.currentRow() + direction) % len(self._paths)
        self.strip.setCurrentRow(number, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _selected(self) -> list[Path]:
        return [self._paths[number] for number in rows_selected(self.strip)]

    def select(self, paths: list[Path]) -> None:
        wanted = set(paths)
        with QSignalBlocker(self.strip):
            select_rows(self.strip, [number for number, path in enumerate(self._paths) if path in wanted])

    def _remove(self) -> None:
        paths = set(self._selected())
        self._document.edit("Remove images", lambda contents: without_photos(contents, paths))

    def _choose_mode(self, mode: str) -> None:
        document = self._document
        if mode == "frozen":
            self.learning.freeze(ended=self._show_summary)
        elif document.recipe.frozen:
            document.set_recipe("Refit", document.recipe.with_settings())

    def _choose_masks(self) -> None:
        if folder := dialogs.folder(self, "Choose the folder of masks"):
            self._opener.open_truth(folder)
