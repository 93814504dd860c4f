"""A set of images: flip through them, learn a recipe from them, measure them."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QItemSelectionModel, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QImage, QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from ...core.model.recipe import Cleanup, Recipe
from ...core.runtime.errors import FileError
from ...files.exports.names import display_names
from ...files.images.reading import read_picture
from ...files.sets.image_set import ImageSet
from ...jobs.learn.learn import Learned, learn_recipe
from ...jobs.segment.draw import Sampling, draw_photo
from ..document import LEARNING, Document
from ..opening import Loader
from ..widgets import dialogs
from ..widgets.controls import Choice, ElidedLabel, action, button, column, plain_tip, row, to_icon, to_image
from ..widgets.table import score_text
from ..workers import Worker

_THUMBNAIL = QSize(72, 46)
_MODES = {"alone": "Each image fitted alone", "frozen": "Frozen recipe"}


def _thumbnail(path: Path) -> QImage | None:
    try:
        picture = read_picture(path)
    except FileError:
        return None
    rgba = draw_photo(Sampling.reduced(picture, 2 * _THUMBNAIL.width()))
    return to_image(rgba).copy()


class Filmstrip(QFrame):
    def __init__(self, document: Document, loader: Loader, measure: QAction) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._document, self._loader = document, loader
        self._paths: tuple[Path, ...] = ()
        self._wanted = 0  # ahead of the open image while loading, or where a file was refused
        self._asked: set[int] = set()
        self._thumbnails = Worker(self)
        self.strip = self._make_strip()
        self.mode = Choice("How the images are segmented", _MODES)
        self.mode.setToolTip("A frozen recipe gives one colour the same class in every image")
        self.mode.chosen.connect(self._choose_mode)
        self.summary = ElidedLabel()
        self.previous = action(self, "&Previous Image", lambda: self._flip(-1), "PgUp")
        self.next = action(self, "&Next Image", lambda: self._flip(1), "PgDown")
        self.masks = action(self, "Pair &Masks from a Folder…", self._choose_masks)
        tip = "Fit one recipe on the selected images or, if only one is selected, on all"
        self.learn = action(self, "&Learn a Recipe", self._learn, "Ctrl+L", tip=tip)
        self.close_set = action(self, "&Close the Set", lambda: document.set_images(None), icon="close")
        self.keep = {
            name: QAction(f"Learn with My {text}", self, checkable=True)
            for name, text in (("k", "k"), ("lightness", "Lightness"), ("smooth", "Clean-up"))
        }
        self.menu_actions = [self.previous, self.next, self.masks, self.learn, *self.keep.values(), self.close_set]
        buttons = (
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
        document.opened.connect(self._follow_image)
        document.recipe_changed.connect(lambda: self.mode.display("frozen" if document.recipe.frozen else "alone"))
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
        return strip

    def _follow_image(self) -> None:
        if self._document.path in self._paths:
            self._wanted = self._paths.index(self._document.path)
        self._refresh()

    def _refresh(self) -> None:
        images, path = self._document.images, self._document.path
        self.setVisible(images is not None)
        for each in self.menu_actions:
            each.setEnabled(images is not None)
        self.strip.blockSignals(True)
        if (paths := images.images if images else ()) != self._paths:
            self._fill(paths)
        if path in paths and not self._loader.worker.tasks and self.strip.currentRow() != paths.index(path):
            self.strip.setCurrentRow(paths.index(path), QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.strip.blockSignals(False)
        if images:
            place = f"{paths.index(path) + 1} of " if path in paths else ""
            self.summary.setText(f"{place}{len(paths)} images, {len(images.masks) or 'none'} with a mask")
            self.summary.setToolTip(plain_tip("; ".join(images.notes)[:1500]))

    def _fill(self, paths: tuple[Path, ...]) -> None:
        self._paths, self._asked, self._wanted = paths, set(), 0
        self._thumbnails.cancel()
        self.strip.clear()
        blank = QImage(_THUMBNAIL, QImage.Format.Format_ARGB32)
        blank.fill(0x30808080)
        icon, size = to_icon(blank), QSize(_THUMBNAIL.width() + 20, self.strip.height() - 14)
        for name in display_names(paths):
            item = QListWidgetItem(icon, name, self.strip)
            item.setToolTip(plain_tip(name))
            item.setSizeHint(size)
        if paths:
            self._later.start()

    def make_room(self, needed: bool) -> None:
        """On a low screen, the thumbnails give way to the lower panel."""
        self.strip.setVisible(not needed or self.window().height() >= 900)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._later.start()

    def _load_thumbnail(self) -> None:
        """One at a time, and only those in sight."""
        first = max(0, self.strip.indexAt(self.strip.viewport().rect().adjusted(4, 10, 0, 0).topLeft()).row())
        in_sight = range(first, min(len(self._paths), first + self.strip.width() // _THUMBNAIL.width() + 1))
        number = next((number for number in in_sight if number not in self._asked), None)
        if number is None or any(not task.cancelled for task in self._thumbnails.tasks):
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
            self._wanted = number
            self._loader.flip(self._paths[number])

    def _flip(self, direction: int) -> None:
        number = (self._wanted + direction) % len(self._paths)
        self.strip.setCurrentRow(number, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _choose_mode(self, mode: str) -> None:
        document = self._document
        if mode == "alone":
            document.edit("Refit", document.recipe.with_settings())
        elif document.source:
            finished, state = document.snapshot(), self._state()
            document.jobs.submit(
                "Freezing", lambda: finished().frozen_recipe(), lambda recipe: self._adopt("Freeze", recipe, state)
            )

    def _state(self) -> object:
        return self._paths, self._document.recipe

    def _adopt(self, text: str, recipe: Recipe, state: object) -> bool:
        """A job's recipe must not land unasked on work that was done meanwhile."""
        question = "Use the new recipe?", "It replaces the changes made while it was being fitted."
        if agreed := state == self._state() or dialogs.confirm(self, *question):
            self._document.edit(text, recipe)
            self._document.recipe_file = None
        return agreed

    def _choose_masks(self) -> None:
        if folder := dialogs.folder(self, "Choose the folder of masks"):
            self._loader.open_truth(folder)

    def _learn(self) -> None:
        document, images = self._document, self._document.images
        assert images
        chosen = [self._paths[number] for number in sorted(index.row() for index in self.strip.selectedIndexes())]
        if len(chosen) > 1:
            images = ImageSet(tuple(chosen), {path: images.masks[path] for path in chosen if path in images.masks})
        recipe, fixed = document.recipe, {name for name, keep in self.keep.items() if keep.isChecked()}
        if len(chosen) > 1 and images.masks:
            recipe = replace(recipe, truth=document.survey.settle(recipe.truth))
        if images.masks and "smooth" not in fixed:
            recipe = replace(recipe, cleanup=Cleanup())

        state, levels = self._state(), document.survey.levels

        def done(learned: Learned) -> None:
            if not self._adopt("Learn a recipe", learned.recipe, state):
                return
            words = learned.summary + "."
            if learned.validation:
                words += (
                    f" Cross-validated Jaccard {score_text(learned.validation.jaccard)}, {learned.validation.subject}."
                )
            notes = "; ".join(learned.notes)
            document.conclude(words + (f" Note: {notes[:300]}{'…' * (len(notes) > 300)}" if notes else ""))

        document.jobs.submit(LEARNING, lambda: learn_recipe(images, recipe, fixed, levels), done)
