"""Counting objects: which class is in view, and the rules for what counts."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from ...core.model.object_rules import MAX_OBJECT_PIXELS, ObjectRules
from ..canvas.objects import Found, ShownObjects
from ..document import Document
from ..widgets.controls import Choice, Spin, action, boxed, button, column, label, row, swatch

_INVITATION = "Count the separate pieces of a class or cluster, and measure each one."
_INSIDE_TIP = "Each object then includes this class, and says how much of it there is: the nucleus of each cell"


class ObjectsPanel(QWidget):
    table_wanted = Signal()

    def __init__(self, document: Document, shown: ShownObjects) -> None:
        super().__init__()
        self._document, self._shown = document, shown
        self._latest = ObjectRules()  # for when counting is turned on again
        self.toggle = action(self, "Count &Objects", self._toggle, "O", "objects", "Count and measure objects")
        self.toggle.setCheckable(True)
        self.show_table = action(self, "Show the O&bjects", self.table_wanted.emit, "Ctrl+Shift+T")
        self.part, self.inside = Choice("The class to show", {}), Choice("The class to measure inside it", {})
        self.part.chosen.connect(shown.show_part)
        self.inside.chosen.connect(self._measure_inside)
        self.inside.setToolTip(_INSIDE_TIP)
        self.smallest = Spin("The smallest object, in pixels", 1, MAX_OBJECT_PIXELS, step=10)
        self.largest = Spin("The largest object, in pixels", 0, MAX_OBJECT_PIXELS, step=100)
        self.largest.setSpecialValueText("any")
        self.smallest.valueChanged.connect(lambda pixels: self._edit(min_pixels=round(pixels)))
        self.largest.valueChanged.connect(lambda pixels: self._edit(max_pixels=round(pixels) or None))
        self.whole, self.split = QCheckBox("Leave out those at the border"), QCheckBox("Split those that touch")
        for box in (self.whole, self.split):
            box.setAccessibleName(box.text())
        self.whole.clicked.connect(lambda ticked: self._edit(border=not ticked))
        self.split.clicked.connect(lambda ticked: self._edit(split=ticked))
        self.count, self.score = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self._hint, self._table_button = label(_INVITATION, "muted", wrap=True), button(self.show_table, text="Table")
        self._filtered = label(role="muted", wrap=True)
        self._rules = boxed(column(self.count, self.score, self._form(), self.whole, self.split, self._filtered))
        buttons = row(button(self.toggle, text="Count objects"), self._table_button, None)
        self.setLayout(column(self._hint, buttons, self._rules))
        for signal in (document.recipe_changed, shown.changed, shown.scored):
            signal.connect(self._refresh)
        self._refresh()

    def _form(self) -> QGridLayout:
        form = QGridLayout()
        for choice in (self.part, self.inside):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for spin in (self.smallest, self.largest):
            spin.setFixedWidth(92)
        sizes = row(self.smallest, label("to", "muted"), self.largest, None)
        for line, (words, field) in enumerate(
            {"Show": self.part, "Inside each": self.inside, "Pixels": boxed(sizes)}.items()
        ):
            form.addWidget(label(words, "muted"), line, 0)
            form.addWidget(field, line, 1)
        form.setColumnStretch(1, 1)
        return form

    def _toggle(self) -> None:
        recipe = self._document.recipe
        self._document.set_recipe("Count objects", replace(recipe, objects=None if recipe.objects else self._latest))
        if self._document.recipe.objects:
            self.table_wanted.emit()

    def _edit(self, **changes: Any) -> None:
        recipe = self._document.recipe
        if rules := recipe.objects:
            self._document.edit_recipe(
                "Change what is counted", lambda: replace(recipe, objects=replace(rules, **changes))
            )

    def _measure_inside(self, inner: str) -> None:
        """The class in view then holds this one alone, and neither has another part to play."""
        found, rules = self._shown.found, self._document.recipe.objects
        if found and rules:
            others = [
                pair
                for pair in rules.inside
                if found.name != pair[1] and not (inner and {found.name, inner} & set(pair))
            ]
            self._edit(inside=(*others, *[(inner, found.name)] * bool(inner)))

    def _refresh(self) -> None:
        rules, found = self._document.recipe.objects, self._shown.found
        self.toggle.setChecked(rules is not None)
        self.show_table.setEnabled(rules is not None)
        self._hint.setVisible(rules is None)
        for widget in (self._rules, self._table_button):
            widget.setVisible(rules is not None)
        if rules is None:
            return
        self._latest = rules
        self.smallest.display(rules.min_pixels)
        self.largest.display(rules.max_pixels or 0)
        self.whole.setChecked(not rules.border)
        self.split.setChecked(rules.split)
        outer = dict(rules.inside).get(found.name) if found else None
        self._filtered.setText(
            f"These rules act on “{outer}”. To drop specks of this class, use Clean-up." if outer else ""
        )
        self._filtered.setVisible(bool(outer))
        self.count.setText(found.summary if found else "Not counted yet")
        self.score.setText(found.score if found else "")
        self.score.setVisible(self._document.truth is not None)
        if found:
            self._offer_parts(found, rules)

    def _offer_parts(self, found: Found, rules: ObjectRules) -> None:
        parts = found.result.parts
        others = [part for part in parts if part.name != found.name]
        self.part.offer({part.name: part.name for part in parts})
        self.inside.offer({"": "Nothing", **{part.name: part.name for part in others}})
        for choice, listed, first in ((self.part, parts, 0), (self.inside, others, 1)):
            for place, part in enumerate(listed, first):
                choice.setItemIcon(place, swatch(part.colour))
        self.part.display(found.name)
        self.inside.display(next((inner for inner, outer in rules.inside if outer == found.name), ""))
