"""The region that counts, and the scale."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from ..document import Document, Tool
from ..widgets.controls import ElidedLabel, action, boxed, button, column, row
from .tool_action import tool_action


class RegionPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.include = tool_action(
            self, document, Tool("include"), "&Include an Area", "A", "include", "Draw an area to count"
        )
        self.exclude = tool_action(
            self, document, Tool("exclude"), "E&xclude an Area", "X", "exclude", "Draw an area to leave out"
        )
        self.scale = tool_action(
            self, document, Tool("scale"), "Set the Scal&e", "S", "ruler", "Draw a line of known length"
        )
        self.clear_region = action(
            self, "Clear", lambda: document.edit("Clear the region", replace(document.recipe, region=None))
        )
        self.clear_scale = action(
            self, "Clear", lambda: document.edit("Clear the scale", replace(document.recipe, scale=None))
        )
        self._shapes, self._scale = ElidedLabel(), ElidedLabel()
        self._region_row = boxed(row(self._shapes, button(self.clear_region)))
        self._clear_button = button(self.clear_scale)
        self._scale_row = boxed(row(self._scale, self._clear_button))
        tools = (
            button(each, text=text)
            for each, text in ((self.include, "Include"), (self.exclude, "Exclude"), (self.scale, "Scale"))
        )
        self.setLayout(column(row(*tools, None), self._region_row, self._scale_row))
        document.recipe_changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        region, scale = self._document.recipe.region, self._document.recipe.scale
        self._region_row.setVisible(region is not None)
        source = self._document.source
        own = source.picture.calibration.pixel_size if source else None
        self._scale_row.setVisible(bool(scale or own))
        self._clear_button.setVisible(scale is not None)
        if region:
            included = sum(shape.include for shape in region.shapes)
            self._shapes.setText(f"Areas: {included} included, {len(region.shapes) - included} excluded")
        if scale:
            other = scale.set_on and source and scale.set_on.sides != source.picture.extent.sides
            where = f" at {scale.set_on.width} × {scale.set_on.height}" if scale.set_on and other else ""
            self._scale.setText(f"{scale.pixels:.1f} pixels are {scale.length:g} {scale.unit}{where}")
        elif own:
            self._scale.setText(f"From the file: a pixel is {own.width:.4g} × {own.height:.4g} {own.unit}")
