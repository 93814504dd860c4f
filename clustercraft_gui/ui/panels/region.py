"""The region that counts, and the scale."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from ...core.model.region import Region
from ...core.model.text import sentence
from ...project.edits import with_region_for_all, without_own_region
from ..document import Document, Tool
from ..widgets import dialogs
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
        self.pixel_size = action(self, "Type the Pixel Si&ze…", self._type_scale, tip="Type the length of one pixel")
        self.clear_own = action(self, "Clear", lambda: document.edit("Clear the region", without_own_region))
        self.apply_to_all = action(
            self,
            "Apply to all",
            lambda: document.edit("Apply the region to all", with_region_for_all),
            tip="Make these areas part of the recipe, so that they hold for every image",
        )
        self.clear_shared = action(
            self, "Clear", lambda: document.set_recipe("Clear the region", replace(document.recipe, region=None))
        )
        self.clear_scale = action(
            self, "Clear", lambda: document.set_recipe("Clear the scale", replace(document.recipe, scale=None))
        )
        self._own, self._shared, self._scale = ElidedLabel(), ElidedLabel(), ElidedLabel()
        buttons = row(button(self.apply_to_all), button(self.clear_own), None)
        self._own_row = boxed(column(self._own, buttons, spacing=4))
        self._shared_row = boxed(row(self._shared, button(self.clear_shared)))
        self._clear_button = button(self.clear_scale)
        self._scale_row = boxed(row(self._scale, self._clear_button))
        tools = (
            button(each, text=text)
            for each, text in ((self.include, "Include"), (self.exclude, "Exclude"), (self.scale, "Scale"))
        )
        typing = row(button(self.pixel_size, text="Type the pixel size…"), None)
        self.setLayout(column(row(*tools, None), typing, self._own_row, self._shared_row, self._scale_row))
        document.project_changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    def _type_scale(self) -> None:
        if scale := dialogs.pixel_size(self, self._document.recipe.scale):
            self._document.set_recipe("Set the scale", replace(self._document.recipe, scale=scale))

    @property
    def _own_region(self) -> Region | None:
        photo = self._document.contents.photo
        return photo.region if photo else None

    def is_in_use(self) -> bool:
        return bool(self._own_region or self._document.recipe.region or self._document.recipe.scale)

    def _refresh(self) -> None:
        recipe, result = self._document.recipe, self._document.result
        for whose, region, words, line in (
            ("This image", self._own_region, self._own, self._own_row),
            ("All images", recipe.region, self._shared, self._shared_row),
        ):
            line.setVisible(region is not None)
            if region:
                included = sum(shape.include for shape in region.shapes)
                words.setText(f"{whose}: {included} included, {len(region.shapes) - included} excluded")
        scale, size = recipe.scale, result.picture.calibration.pixel_size if result else None
        self._scale_row.setVisible(bool(scale or size))
        self._clear_button.setVisible(scale is not None)
        if scale:
            text = sentence(str(scale)).removesuffix(".")
            if scale.set_on and result and scale.set_on.sides != result.picture.extent.sides:
                text += f" at {scale.set_on.width} × {scale.set_on.height}"
            self._scale.setText(text)
        elif size:
            self._scale.setText(f"From the file: a pixel is {size.width:.4g} × {size.height:.4g} {size.unit}")
