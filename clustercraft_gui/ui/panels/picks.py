"""Colours that the user gives: locked centroids, and starting ones."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from ...core.model.colours import Colour, parse_colours
from ...core.runtime.errors import ClusterCraftError
from ...files.exports.palettes import read_gpl
from ..document import Document, Tool
from ..widgets import dialogs
from ..widgets.controls import action, boxed, button, column, row
from ..widgets.table import Cell, Column, Table
from .tool_action import tool_action

_COLUMNS = Column("Colour"), Column("Locked", 2, tip="A locked centroid never moves; the others only start here")


class PicksPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.lock = tool_action(
            self, document, Tool("lock"), "Pick and &Lock a Colour", "L", "lock", "Pick a centroid that never moves"
        )
        self.start = tool_action(
            self, document, Tool("start"), "Pick a &Starting Colour", "I", "pick", "Pick a starting centroid"
        )
        self.load = action(self, "Import a GIMP Palette…", self._import, tip="Lock the colours of a .gpl file")
        self.entry = QLineEdit(placeholderText="Hex values to lock, then Enter")
        self.entry.setAccessibleName("Hex values to lock")
        self.entry.returnPressed.connect(self._typed)
        self.table = Table("Picked colours", most_rows=6, several=True)
        self.table.edited.connect(lambda number, _, locked: self._add([self._colours[number]], bool(locked)))
        self.only = action(
            self, "Use only these", self._use_only, tip="Lock them all and map the image onto just these colours"
        )
        self.remove = action(
            self, "Remove", self._remove, tip="Remove the selected colours or, with none selected, all"
        )
        self._listed = boxed(column(self.table, row(button(self.only), button(self.remove), None)))
        tools = row(
            button(self.lock, text="Lock"), button(self.start, text="Start"), button(self.load, text="Import…"), None
        )
        self.setLayout(column(tools, self.entry, self._listed))
        document.recipe_changed.connect(self._refresh)
        self._refresh()

    @property
    def _colours(self) -> tuple[Colour, ...]:
        return self._document.recipe.settings.locks + self._document.recipe.settings.starts

    def _refresh(self) -> None:
        recipe = self._document.recipe
        locks = len(recipe.settings.locks)
        self.table.display(
            _COLUMNS,
            [[Cell(colour, colour), Cell(ticked=n < locks, tip="Locked")] for n, colour in enumerate(self._colours)],
        )
        self._listed.setVisible(bool(self._colours))
        for each in (self, self.lock, self.start):
            each.setEnabled(not recipe.frozen)
        # A palette's colours mean nothing on the axes of another lens.
        for control in (self.entry, self.load):
            control.setEnabled(recipe.settings.by == "colour")

    def _add(self, colours: Sequence[Colour], locked: bool = True) -> None:
        if colours:
            self._document.edit_recipe(
                "Pick colours", lambda: self._document.recipe.with_picked(colours, locked=locked)
            )

    def _typed(self) -> None:
        try:
            self._add(parse_colours(self.entry.text()))
            self.entry.clear()
        except ClusterCraftError as error:
            self._document.complain(str(error))

    def _import(self) -> None:
        for path in dialogs.files_to_open(self, "Import a GIMP palette", [".gpl"]):
            try:
                self._add(read_gpl(path))
            except ClusterCraftError as error:
                self._document.complain(str(error))

    def _use_only(self) -> None:
        if colours := tuple(dict.fromkeys(self._colours)):
            self._document.edit_settings("Use only the picked colours", locks=colours, starts=(), k=len(colours))

    def _remove(self) -> None:
        settings = self._document.recipe.settings
        gone = {self._colours[number] for number in self.table.selected_rows} or set(self._colours)
        locks, starts = (
            tuple(colour for colour in colours if colour not in gone) for colours in (settings.locks, settings.starts)
        )
        self._document.edit_settings("Remove picked colours", locks=locks, starts=starts)
