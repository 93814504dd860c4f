"""The ground truth, its classes and the score."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QWidget

from ...core.model.recipe import NONE, Merge, TruthRules
from ...core.model.text import score_text, sentence
from ...core.scoring.meaning import TruthClass
from ...core.scoring.metrics import ClassScore
from ...files.formats import READABLE
from ...jobs.report.tables import MEASURES
from ...jobs.segment.frame import Frame
from ...project.edits import with_mask
from ..document import Document
from ..opening import Opener
from ..widgets import dialogs
from ..widgets.controls import ElidedLabel, action, boxed, button, column, label, row
from ..widgets.drops import DropArea
from ..widgets.table import Cell, Column, Table

_COLUMNS = (
    Column("Class"),
    Column("Match", 5, tip="The clusters, or your classes, that stand for it"),
    Column("Jaccard", 5, right=True),
    Column("Bg", 2, tip="The background, which is not part of the headline"),
    Column("Skip", 2, tip="Ignore these pixels in the score"),
)
_BACKGROUND, _IGNORED = 3, 4


def _rows(frame: Frame) -> list[ClassScore]:
    """Without the classes that only other masks of the set have."""
    rows = frame.score.rows if frame.score else ()
    return [row for row in rows if row.actual or row.predicted or not row.is_object]


def _swappable(frame: Frame) -> TruthClass | None:
    """The object, where the mask has just that and a background."""
    scored = [each for each in frame.truth_classes if not each.ignored]
    objects = [each for each in scored if each.is_object]
    return objects[0] if len(scored) == 2 and len(objects) == 1 and not objects[0].instances else None


def _cells(frame: Frame, scored: ClassScore) -> list[Cell]:
    truth = scored.truth
    names = ", ".join(frame.parts[number].name if frame.classes else str(number) for number in scored.labels)
    figures = ", ".join(f"{measure} {score_text(getattr(scored, measure))}" for measure in MEASURES[1:])
    match = Cell("" if truth.ignored else names or "none")
    if frame.classes and scored.labels:
        match = Cell("+" if len(scored.labels) > 1 else "", frame.classes[scored.labels[0]].colour, tip=names)
    return [
        Cell(truth.name, truth.colour, editable=len(truth.values) > 1 and not truth.instances),
        match,
        Cell(
            "" if truth.ignored else score_text(scored.jaccard),
            tip=f"{scored.intersection:,} of {scored.union:,} pixels; {figures}",
        ),
        Cell(ticked=truth.background, tip="Background"),
        Cell(ticked=truth.ignored, tip="Ignored"),
    ]


class TruthPanel(DropArea):
    def __init__(self, document: Document, opener: Opener, tune: QAction, draw: Callable[[], object]) -> None:
        super().__init__("section")
        self._document, self._opener = document, opener
        self.load = action(
            self, "Load &Ground Truth…", self._load, "Ctrl+G", tip="A mask image, or LabelMe or COCO JSON"
        )
        self.remove = action(
            self,
            "&Remove Ground Truth",
            lambda: document.edit("Remove the ground truth", partial(with_mask, mask=None)),
            icon="close",
        )
        self.merge = action(self, "Merge", self._merge)
        self.merge.setToolTip("Merge the selected classes or, with none selected, all object classes")
        self.split = action(self, "Split", self._split, tip="Undo all merges, and score each value as a class")
        self.swap = action(self, "Swap", self._swap, tip="Swap the object and the background")
        self._swap_button, self.subject = button(self.swap), ElidedLabel("")
        self._split_button = button(self.split)
        self.draw = action(self, "Draw", draw, tip="Draw a ground truth with the brush")
        self._target = DropArea("drop")
        invitation = label("Drop a ground truth here to read the Jaccard.", "muted", wrap=True)
        self._target.setLayout(row(invitation, button(self.draw), button(self.load, text="Load…"), margins=(12, 10)))
        for area in (self, self._target):
            area.dropped.connect(opener.open_truth_mime)

        self.jaccard, self.basis, self.notes = (
            label(role="figure"),
            label(role="muted", wrap=True),
            label(role="muted", wrap=True),
        )
        self.jaccard.setAccessibleName("Jaccard coefficient")
        self.figures = {name: label() for name in ("Dice", "Precision", "Recall", "Intersection", "Union")}
        self._names = {name: label(name, "muted") for name in self.figures}
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        for number, (name, value) in enumerate(self.figures.items()):
            grid.addWidget(self._names[name], number // 3 * 2, number % 3)
            grid.addWidget(value, number // 3 * 2 + 1, number % 3)
            grid.setColumnStretch(number % 3, 1)
            value.setContentsMargins(0, 0, 0, 4)
        self.table = Table("Classes of the ground truth", most_rows=6, several=True)
        self.table.edited.connect(self._edit_row)
        self._title = label(role="strong")
        names = column(None, self._title, self.basis, None, spacing=0)
        headline = row(self.jaccard, names, spacing=10)
        headline.setStretch(1, 1)
        headline.addWidget(button(self.remove, "", ""), 0, Qt.AlignmentFlag.AlignTop)
        actions = row(button(self.merge), self._split_button, None, button(tune, text="Find best settings"))
        self._details = boxed(column(row(self.subject, self._swap_button), grid, self.table, self.notes, actions))
        self._score: QWidget = boxed(column(headline, self._details))
        self.setLayout(column(self._target, self._score, margins=(14, 12)))
        document.frame_changed.connect(self._refresh)
        # The brush's controls need the room.
        document.tool_changed.connect(lambda: self._details.setVisible(not document.tool.job))
        self._refresh()

    def _load(self) -> None:
        for path in dialogs.files_to_open(self, "Load a ground truth", (*READABLE, ".json")):
            self._opener.open_truth(path)

    def _refresh(self) -> None:
        frame = self._document.frame
        score = frame.score if frame else None
        self._target.setVisible(score is None)
        self._score.setVisible(score is not None)
        for each in (self.load, self.draw):
            each.setEnabled(frame is not None)
        self.merge.setEnabled(score is not None and len(score.rows) > 2)
        photo = self._document.contents.photo
        self.remove.setEnabled(bool(photo and photo.mask))
        if not (frame and score and frame.comparison):
            return
        self.jaccard.setText(score_text(score.jaccard, 5))
        self.basis.setText(frame.score_basis.replace(", ", "\n"))
        self._title.setText(score.title)
        self.basis.setToolTip("The clusters were matched to the classes with this mask" if score.best_match else "")
        texts = [
            *(score_text(score.mean(measure)) for measure in MEASURES[1:]),
            f"{score.intersection:,}",
            f"{score.union:,}",
        ]
        for value, text in zip(self.figures.values(), texts, strict=True):
            value.setText(text)
        for name in ("Intersection", "Union"):
            self._names[name].setText(f"Σ {name.lower()}s" if len(score.objects) > 1 else name)
        self.subject.setText(score.subject)
        self._swap_button.setVisible(_swappable(frame) is not None)
        self.table.display(_COLUMNS, [_cells(frame, scored) for scored in _rows(frame)])
        notes = " ".join(map(sentence, frame.comparison.notes))
        self.notes.setText(notes)
        self.notes.setVisible(bool(notes))
        self._split_button.setVisible(any(len(each.values) > 1 for each in frame.truth_classes))

    def _edit(self, text: str, **changes: Any) -> None:
        recipe = self._document.recipe
        self._document.set_recipe(text, replace(recipe, truth=replace(recipe.truth, **changes)))

    def _swap(self) -> None:
        if self._document.frame and (scored := _swappable(self._document.frame)):
            self._edit("Swap object and background", background=scored.values[0])

    def _split(self) -> None:
        frame = self._document.frame
        numbered = frame and any(each.instances for each in frame.truth_classes)
        self._edit("Split classes", merge=(), instances=False if numbered else self._document.recipe.truth.instances)

    def _edit_row(self, number: int, place: int, value: object) -> None:
        frame, rules = self._document.frame, self._document.recipe.truth
        assert frame
        values = _rows(frame)[number].truth.values
        ignore, keep = (tuple(text for text in texts if text not in values) for texts in (rules.ignore, rules.keep))
        if place == _BACKGROUND:
            self._edit("Choose the background", background=values[0] if value else NONE, ignore=ignore)
        elif place == _IGNORED:
            self._edit(
                "Ignore a class", ignore=ignore + values if value else ignore, keep=keep if value else keep + values
            )
        else:
            self._edit("Name a class", merge=(*_apart_from(rules, values), Merge(values, " ".join(str(value).split()))))

    def _merge(self) -> None:
        frame = self._document.frame
        assert frame
        classes, rows = frame.truth_classes, self.table.selected_rows
        chosen = (
            [_rows(frame)[number].truth for number in rows] if len(rows) > 1 else [c for c in classes if c.is_object]
        )
        if len(chosen) > 1:
            values = tuple(value for truth_class in chosen for value in truth_class.values)
            self._edit("Merge classes", merge=(*_apart_from(self._document.recipe.truth, values), Merge(values)))


def _apart_from(rules: TruthRules, values: tuple[str, ...]) -> list[Merge]:
    return [merge for merge in rules.merge if not set(merge.values) <= set(values)]
