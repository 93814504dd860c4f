"""k, the palette and the list of clusters."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from ...core.labels.classes import without_paint
from ...core.model.colours import PALETTES
from ...core.model.settings import MAX_K
from ..document import Document
from ..widgets import dialogs
from ..widgets.controls import Choice, Gesture, SliderSpin, Spin, action, boxed, button, column, label, row
from ..widgets.table import Cell, Column, Table, amount_text, share_text

_USUAL_K = 2, 32


class ClustersPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.k = SliderSpin(Spin("Number of clusters", 1, MAX_K), *_USUAL_K, spin_width=68)
        self.k.setToolTip("k, the number of clusters ([ and ])")
        self.k.edited.connect(self._set_k)
        self.refit = action(self, "Refit", lambda: document.set_recipe("Refit", document.recipe.with_settings()))
        self.refit.setToolTip("Fit new centroids to this image")
        self._frozen = boxed(row(label("The centroids are frozen.", "muted"), None, button(self.refit)))
        self.fewer = action(self, "F&ewer Clusters", lambda: self._step_k(-1), "[")
        self.more = action(self, "&More Clusters", lambda: self._step_k(1), "]")
        self.palette_choice = Choice("Palette", PALETTES)
        self.palette_choice.chosen.connect(
            lambda name: document.set_recipe("Change the palette", replace(document.recipe, palette=name))
        )
        self.reset = action(self, "Reset", lambda: document.set_recipe("Reset colours", without_paint(document.recipe)))
        self.reset.setToolTip("Undo the edits of single swatches")
        self._reset_button = button(self.reset)
        self.table = Table("Clusters", most_rows=8, several=True)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.table.selected.connect(self._select)
        self.table.clicked.connect(lambda index: self._assign(index.row()))
        self.table.activated.connect(lambda index: self._activate(index.row()))
        palette = row(label("Palette", "muted"), self.palette_choice, self._reset_button, spacing=10)
        palette.setStretch(1, 1)
        self.unfold = action(
            self, "Show the clusters", self._show_recipe, tip="The clusters that the classes are made of"
        )
        self.unfold.setCheckable(True)
        self._folded = boxed(row(button(self.unfold), None))
        self._all = boxed(column(label("Clusters (k)", "strong"), self.k, self._frozen, palette, self.table))
        self.setLayout(column(self._folded, self._all, margins=(14, 12)))
        document.tool_changed.connect(self._show_recipe)
        self.unfold.triggered.connect(self._show_frame)
        document.recipe_changed.connect(self._show_recipe)
        document.frame_changed.connect(self._show_frame)
        document.view_changed.connect(lambda: self.table.display_selection(document.view.highlight))
        self._show_recipe()

    def _set_k(self, value: float, gesture: Gesture | None) -> None:
        document = self._document
        document.edit_settings("Change k", gesture, k=max(round(value), len(document.recipe.settings.locks)))
        self.k.display(document.recipe.settings.k)

    def _step_k(self, direction: int) -> None:
        self._set_k(min(max(self._document.recipe.settings.k + direction, 1), MAX_K), None)

    def _show_recipe(self) -> None:
        recipe = self._document.recipe
        self.k.display(recipe.settings.k)
        self.k.setVisible(not recipe.frozen)
        self._frozen.setVisible(recipe.frozen)
        tool = self._document.tool
        # Clusters are only the means to classes that are painted or learned.
        is_folded = bool(tool.job or recipe.is_taught)
        self._folded.setVisible(is_folded)
        self._all.setVisible(not is_folded or self.unfold.isChecked())
        for each in (self.fewer, self.more):
            each.setEnabled(not (recipe.frozen or tool.job))  # the brush has their keys
        self.palette_choice.display(recipe.palette)
        self._reset_button.setVisible(any(anchor.paint for anchor in recipe.anchors))

    def _show_frame(self) -> None:
        frame = self._document.frame
        if frame is None or (frame.recipe.is_taught and not self.unfold.isChecked()):
            self.table.display([], [])
            return
        unit, locks = frame.unit if frame.sizing.pixel_area else None, len(frame.recipe.settings.locks)
        size = Column(f"{unit}²" if unit else "Pixels", 10, right=True)
        columns = [Column("#", 5 if locks else 3), Column("Colour"), size, Column("Share", 6, right=True)]
        if frame.classes:
            columns[1:3] = Column("Colour", 11), Column("Class")
        rows = []
        for part, number in zip(frame.clusters, frame.labelling.part_numbers, strict=True):
            is_locked = part.number < locks
            tip = f"{part.pixels:,} pixels{', locked' if is_locked else ''}. Double-click to change its colour."
            if frame.classes:
                middle = Cell(frame.classes[number].name, frame.classes[number].colour)
            else:
                middle = Cell(f"{part.pixels:,}" if part.area is None else amount_text(part.area), tip=tip)
            rows.append(
                [
                    Cell(str(part.number), tip=tip, icon="lock" if is_locked else ""),
                    Cell(part.colour, part.colour, tip=tip),
                    middle,
                    Cell(share_text(part.share)),
                ]
            )
        self.table.display(columns, rows)
        self.table.display_selection(self._document.view.highlight)

    def _is_current(self, label: int) -> bool:
        """Whether the row still stands for a cluster of the latest result."""
        frame, result = self._document.frame, self._document.result
        return bool(frame and result and frame.run.number == result.run.number and label < result.k)

    def _select(self) -> None:
        if self._document.tool.kind != "class":
            self._document.set_view(highlight=frozenset(self.table.selected_rows))

    def _assign(self, label: int) -> None:
        if self._document.tool.kind == "class" and self._is_current(label):
            self._document.choose_cluster(label)

    def _activate(self, label: int) -> None:
        """A double click or Enter."""
        if self._document.tool.kind != "class":
            self.recolour(label)
        elif self.table.hasFocus() and not QGuiApplication.mouseButtons():
            self._assign(label)

    def recolour(self, label: int) -> None:
        result = self._document.result
        if result and self._is_current(label):
            colour = dialogs.colour(self, f"Colour of cluster {label}", result.clusters[label].colour)
            if colour and self._document.result and self._document.result.run.number == result.run.number:
                self._document.edit_clusters("Change a swatch", [label], paint=colour)
                self._document.set_view(highlight=frozenset())

    def _menu_actions(self, labels: list[int]) -> list[QAction]:
        document, result = self._document, self._document.result
        assert result
        colours = [result.labelling.anchor_colours[label] for label in labels]
        text = ", ".join(result.clusters[label].colour for label in labels)
        lock = partial(document.pick_colours, result, colours, locked=True)
        return [
            action(self, "Change Colour…", partial(self.recolour, labels[0])),
            action(self, "Copy Hex Value", lambda: QGuiApplication.clipboard().setText(text)),
            action(self, "Lock This Centroid", lock),
            *(
                action(
                    self,
                    f"Put in {own.name.replace('&', '&&')}",
                    partial(document.edit_clusters, "Assign clusters", labels, class_number=number),
                )
                for number, own in enumerate(document.recipe.classes)
            ),
        ]

    def _show_menu(self, position: QPoint) -> None:
        labels = self.table.selected_rows
        if labels and self._is_current(labels[-1]):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for each in self._menu_actions(labels):
                each.setParent(menu)
                menu.addAction(each)
            menu.popup(self.table.viewport().mapToGlobal(position))
