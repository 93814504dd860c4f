"""Smoothing, and the minimum region size."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from ...core.model.recipe import MAX_MIN_SIZE, MAX_SMOOTH
from ..document import Document
from ..widgets.controls import Gesture, SliderSpin, Spin, column, label


class CleanupPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.smooth = SliderSpin(Spin("Smoothing radius in pixels", 0, MAX_SMOOTH), 0, 20)
        self.smooth.setToolTip("Calms ragged borders, and follows the edges in the photo")
        self.min_size = SliderSpin(Spin("Smallest region in pixels", 0, MAX_MIN_SIZE, step=10), 0, 1000)
        self.min_size.setToolTip("Smaller specks and holes join the regions around them")
        layout = column(spacing=4)
        for name, control in (("smooth", self.smooth), ("min_size", self.min_size)):
            control.spin.setSpecialValueText("Off")
            control.edited.connect(partial(self._edit, name))
            layout.addWidget(label(control.spin.accessibleName(), "muted"))
            layout.addWidget(control)
        self.setLayout(layout)
        document.recipe_changed.connect(self._refresh)

    def _edit(self, name: str, value: float, gesture: Gesture | None) -> None:
        recipe = self._document.recipe
        self._document.set_recipe(
            "Change the clean-up", replace(recipe, cleanup=replace(recipe.cleanup, **{name: round(value)})), gesture
        )

    def _refresh(self) -> None:
        self.smooth.display(self._document.recipe.cleanup.smooth)
        self.min_size.display(self._document.recipe.cleanup.min_size)
