"""What pixels are clustered by, and the choice of bands."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from ...core.model.band_numbers import band_list, parse_bands
from ...core.model.bands import Bands
from ...core.model.settings import LENSES, Lens
from ...core.runtime.errors import ClusterCraftError
from ...project.edits import with_other_lens
from ...project.project import Project
from ..document import Document
from ..widgets.controls import Spin, action, boxed, button, column, label, row
from .model import ModelGetter

_GOOD_FOR = {
    "colour": "For palettes, inks and stains.",
    "texture": "For grain, weave and pattern, in grey too.",
    "content": "For whole things, whatever their colours.",
    "bands": "For all that a sensor recorded, at full depth.",
}


class LensPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.model = document, ModelGetter(self, document)
        self.lenses = {
            lens: action(self, lens.capitalize(), partial(self._choose, lens), f"Alt+{key}", tip=_GOOD_FOR[lens])
            for key, lens in enumerate(LENSES, 1)
        }
        self.buttons = {lens: button(each) for lens, each in self.lenses.items()}
        for lens, each in self.lenses.items():
            each.setCheckable(True)
            self.buttons[lens].setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.hint = label(role="muted", wrap=True)

        self.counted = QLineEdit()
        self.counted.setAccessibleName("Bands that count")
        self.counted.setToolTip("The bands that count, such as 1-4, 7")
        self.counted.editingFinished.connect(self._count_bands)
        self.shown = [Spin(f"Band shown as {colour}", 1, 1) for colour in ("red", "green", "blue")]
        for spin in self.shown:
            spin.setToolTip(spin.accessibleName())
            spin.valueChanged.connect(self._show_bands)
        self._counted_row, self._shown_row = _titled("Use", self.counted), _titled("Show", *self.shown)

        choices = row(*self.buttons.values(), spacing=4)
        layout = column(
            label("Cluster by", "strong"), choices, self.hint, self._counted_row, self._shown_row, spacing=6
        )
        layout.setContentsMargins(14, 10, 14, 0)
        self.setLayout(layout)
        document.model_needed.connect(self._offer_model)
        document.recipe_changed.connect(self._refresh)
        document.result_changed.connect(self._refresh)
        self._refresh()

    @property
    def _bands(self) -> Bands | None:
        return self._document.result.picture.bands if self._document.result else None

    @property
    def _may_change(self) -> bool:
        """A frozen recipe would be lost with its lens, unless it can be taught again."""
        return not self._document.recipe.frozen or self._document.contents.album.has_lessons

    def _refresh(self) -> None:
        recipe, bands = self._document.recipe, self._bands
        by = recipe.settings.by
        for lens, each in self.lenses.items():
            is_offered = lens != "bands" or by == "bands" or (bands is not None and len(bands.numbers) > 1)
            each.setChecked(lens == by)
            each.setEnabled(is_offered and (lens == by or self._may_change))
            self.buttons[lens].setHidden(not is_offered)
        self.hint.setText(_GOOD_FOR[by])
        self._counted_row.setVisible(by == "bands")
        self._counted_row.setEnabled(self._may_change)
        self.counted.setPlaceholderText(f"All {len(bands.numbers)}, or such as 1-3, 5" if bands else "All")
        if not self.counted.isModified():
            self.counted.setText(band_list(recipe.settings.bands))
        has_choice = bands and len(bands.shown) == 3 and (len(bands.numbers) > 3 or by == "bands" or recipe.shown_bands)
        self._shown_row.setVisible(bool(has_choice))
        if bands and has_choice:
            self._shown_row.setEnabled(by == "bands" or self._may_change)
            for spin, number in zip(self.shown, recipe.shown_bands or bands.shown, strict=True):
                with QSignalBlocker(spin):
                    spin.setMaximum(len(bands.numbers))
                spin.display(number)

    def _choose(self, lens: Lens) -> None:
        self._refresh()  # a button is down only once its lens is in use
        if lens == "content":
            self.model.get(partial(self._use_content, self._document.project, self._document.recipe.settings.by))
        else:
            self.model.worker.cancel()
            self._change(by=lens)

    def _offer_model(self) -> None:
        self._document.offered.emit(
            "This is clustered by content, which needs a model.", "Get the model…", partial(self._choose, "content")
        )

    def _use_content(self, project: Project, earlier: Lens) -> None:
        """Unless the user has moved on while the model came."""
        document = self._document
        if document.recipe.settings.by == "content":
            document.tell("")
            document.refresh(play=True)
        elif document.project is project and document.recipe.settings.by == earlier and self._may_change:
            self._change(by="content")

    def _change(self, **changes: object) -> None:
        with self._saying_what_is_lost():
            self._document.edit_settings("Change the lens", None, **changes)

    @contextmanager
    def _saying_what_is_lost(self) -> Iterator[None]:
        had_edits = self._document.recipe.has_edits
        yield
        if had_edits and not self._document.recipe.has_edits:
            self._document.conclude(
                "Classes and picked colours belong to what they were made on. Undo brings them back."
            )

    def _count_bands(self) -> None:
        if not self.counted.isModified():
            return
        self.counted.setModified(False)
        text, bands = self.counted.text().strip(), self._bands
        try:
            numbers = () if text.casefold() == "all" else tuple(sorted(set(parse_bands(text))))
            if bands and numbers:
                bands.check(numbers)
        except ClusterCraftError as error:
            self._document.complain(str(error))
        else:
            self._change(bands=() if bands and numbers == tuple(bands.numbers) else numbers)
        self._refresh()

    def _show_bands(self) -> None:
        red, green, blue = (round(spin.value()) for spin in self.shown)
        with self._saying_what_is_lost():
            self._document.edit(
                "Show other bands",
                lambda contents: with_other_lens(contents, contents.recipe.with_shown_bands((red, green, blue))),
            )


def _titled(title: str, *controls: QWidget) -> QWidget:
    name = label(title, "muted")
    name.setFixedWidth(name.fontMetrics().horizontalAdvance("Palette") + 4)
    return boxed(row(name, *controls))
