"""The user's classes: named, coloured sets of clusters."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ...core.labels.classes import add_class, edit_class
from ...core.model.recipe import NONE, Recipe
from ...core.model.text import score_text, sentence
from ...jobs.learn.verdict import advice_on, describe_validation
from ...project.brush import with_class_renamed, without_class
from ..canvas.brush import Brush
from ..document import Document, Tool
from ..opening import Opener
from ..widgets import dialogs
from ..widgets.controls import Choice, action, boxed, button, column, label, row
from ..widgets.table import Cell, Column, Table, amount_text, share_text
from .brush import BrushPanel

_NAME, _COUNTED = 0, 3
_INVITATION = "Paint named classes, such as leaf and soil, or group clusters into them, and measure those."


class ClassesPanel(QWidget):
    def __init__(self, document: Document, brush: Brush, opener: Opener) -> None:
        super().__init__()
        self._document, self._brush = document, brush
        self.brush = BrushPanel(document, brush, opener)
        self.verdict = label(role="alert", wrap=True)
        self._hint = label(role="muted", wrap=True)
        self.add = action(
            self, "Add &Class", self._add, "Ctrl+K", "plus", "Add a class, with the selected clusters in it"
        )
        self.adopt = action(
            self, "Adopt the Best &Match", self._adopt, tip="Make classes of the best match with the ground truth"
        )
        self._adopt_button = button(self.adopt, text="Adopt best match")
        self.recolour = action(self, "Colour…", self._recolour)
        self.remove = action(self, "Remove", self._remove)
        self.table = Table("Classes", most_rows=6)
        self.table.selected.connect(self._take_up)
        self.table.edited.connect(self._edit_row)
        self.pairing = Choice("Pairs with", {})
        self.pairing.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.pairing.chosen.connect(lambda value: self._edit("Pair a class", truth=value or None))
        pairing = row(label("Pairs with", "muted"), self.pairing)
        pairing.setStretch(1, 1)
        self._pairing_row = boxed(pairing)
        self._details = boxed(column(row(button(self.recolour), button(self.remove), None), self._pairing_row))
        buttons = row(button(self.add, text="Add class"), self._adopt_button, None)
        self.setLayout(column(self._hint, self.table, self.verdict, self.brush, self._details, buttons))
        for signal in (document.frame_changed, document.tool_changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def _active(self) -> int | None:
        tool = self._document.tool
        return tool.class_number if tool.has_class else None

    def _refresh(self) -> None:
        frame, active = self._document.frame, self._active
        parts = frame.classes if frame else []
        # While its photo cannot be shown, a recipe's classes have names but no numbers.
        self._hint.setText(", ".join(own.name for own in self._document.recipe.classes) or _INVITATION)
        is_drafting = self._brush.job == "truth"  # it has a list of its own
        self._hint.setVisible(not (parts or is_drafting))
        self.table.setVisible(bool(parts) and not is_drafting)
        advice = advice_on(frame.recipe) if frame else ""
        self.verdict.setText(sentence(advice))
        self.verdict.setVisible(bool(advice))
        self._details.setVisible(active is not None)
        self.add.setEnabled(frame is not None)
        self.adopt.setEnabled(bool(frame and frame.truth))
        self._adopt_button.setVisible(self.adopt.isEnabled() and not self._brush.job)
        if not (frame and parts):
            return
        unit = frame.unit if frame.sizing.pixel_area else None
        digits = len(f"{frame.picture.width * frame.picture.height:,}") - 1  # commas are narrow
        columns = [
            Column("Class"),
            Column(f"{unit}²" if unit else "Pixels", 8 if unit else digits, right=True),
            Column("Share", 6, right=True),
            Column("Total", 2, tip="Whether the class is part of the total that shares are of"),
        ]
        rows = [
            [
                Cell(part.name, part.colour, editable=True, tip=f"{part.name}. Double-click to rename."),
                Cell(
                    f"{part.pixels:,}" if part.area is None else amount_text(part.area), tip=f"{part.pixels:,} pixels"
                ),
                Cell(share_text(part.share)),
                Cell(ticked=own.counted, tip="In the total"),
            ]
            for part, own in zip(parts, frame.recipe.classes, strict=True)
        ]
        if (validation := frame.recipe.validation) and validation.by_class:
            where = "the painted pixels of " * validation.on_strokes
            columns.append(
                Column("Score", 4, True, f"The class's Jaccard on {where}photos that were left out in learning")
            )
            for cells, jaccard in zip(rows, validation.by_class, strict=True):
                cells.append(
                    Cell(score_text(jaccard, 2), faded=validation.is_earlier, tip=describe_validation(validation))
                )
        self.table.display(columns, rows)
        self.table.display_selection([] if active is None else [active])
        self.remove.setEnabled(bool(active))
        self._pairing_row.setVisible(frame.truth is not None and not self._brush.job)
        if active is not None and active < len(parts) and frame.truth:
            options = {each.values[0]: each.name for each in frame.truth_classes if not each.ignored}
            self.pairing.offer({"": "Automatic", **options, NONE: "Nothing"})
            chosen = frame.recipe.classes[active].truth
            self.pairing.display(next((c.values[0] for c in frame.truth_classes if chosen in c.values), chosen or ""))

    def _take_up(self) -> None:
        rows = [number for number in self.table.selected_rows if number < len(self._document.recipe.classes)]
        job = self._brush.job
        if rows and job != "truth" and (job or self._document.contents.album.images.strokes):
            self._brush.pick_up(job or "teach", rows[0])
        elif not job:
            self._document.set_tool(Tool("class", rows[0]) if rows else Tool())

    def _add(self) -> None:
        document, result = self._document, self._document.result
        if result is None:
            return
        before = len(document.recipe.classes)
        if self._brush.job or document.contents.album.images.strokes:
            document.edit_recipe("Add a class", lambda: add_class(document.recipe))
            self._brush.pick_up(self._brush.job or "teach", len(document.recipe.classes) - 1)
            return

        def added() -> Recipe:
            recipe = add_class(document.recipe)
            number = len(recipe.classes) - 1
            return result.labelling.with_edited_clusters(recipe, document.view.highlight, class_number=number)

        document.edit_recipe("Add a class", added)
        if len(document.recipe.classes) > before:
            document.set_view(highlight=frozenset())
            document.set_tool(Tool("class", len(document.recipe.classes) - 1))

    def _adopt(self) -> None:
        document, result = self._document, self._document.result
        if result and result.comparison:
            adopted, image = result.comparison.as_classes_of, result.source.record
            document.edit_recipe("Adopt the best match", lambda: adopted(document.recipe).tuned_with(image))

    def _edit(self, text: str, number: int | None = None, **changes: object) -> None:
        number, recipe = self._active if number is None else number, self._document.recipe
        if number is not None and number < len(recipe.classes):
            self._document.edit_recipe(text, lambda: edit_class(recipe, number, **changes))

    def _edit_row(self, number: int, place: int, value: object) -> None:
        if place == _NAME and number < len(self._document.recipe.classes):
            name = " ".join(str(value).split())
            self._document.edit("Rename a class", partial(with_class_renamed, number=number, name=name))
        elif place == _COUNTED:
            self._edit("Change the total", number, counted=value)

    def _recolour(self) -> None:
        if self._active is not None:
            own = self._document.recipe.classes[self._active]
            if colour := dialogs.colour(self, f"Colour of {own.name}", own.colour):
                self._edit("Change a class's colour", colour=colour)

    def _remove(self) -> None:
        if number := self._active:
            job = self._brush.job
            self._document.edit("Remove a class", partial(without_class, number=number))
            if job and self._document.recipe.classes:
                self._brush.pick_up(job, number - 1)
            else:
                self._document.set_tool(Tool())
