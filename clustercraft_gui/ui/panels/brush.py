"""The brush's job, size and eraser, and the starting and saving of a ground truth."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QWidget

from ...core.model.drawing import MAX_RADIUS, Draft
from ...core.model.text import shown
from ...files.access import refuse_inputs
from ...files.formats import LABEL_FORMATS
from ...files.projects.pasted import is_pasted
from ...files.truth.own_masks import write_draft
from ...jobs.segment.result import Result
from ...project.brush import Job, drawing_for, with_drawing
from ...project.drafts import blank_draft, draft_of_mask, draft_of_result
from ...project.edits import with_current_photo
from ..canvas.brush import Brush
from ..document import Document, Tool
from ..opening import Opener
from ..widgets import dialogs
from ..widgets.controls import Choice, SliderSpin, Spin, action, boxed, button, column, label, row

_JOBS: dict[Job, tuple[str, str, str]] = {
    "teach": ("Teach", "", "Strokes that the recipe learns from, for every photo"),
    "correct": ("Correct", "Shift+B", "Fix the result on this photo alone"),
    "truth": ("Ground truth", "Shift+G", "Draw a mask to score against, and save it as a PNG"),
}
_CLEARING = {"teach": "Clear the strokes", "correct": "Clear the corrections", "truth": "Discard the ground truth"}


def _switch(owner: QWidget, text: str, slot: Callable[[], object], keys: str, tip: str, icon: str = "") -> QAction:
    made = action(owner, text, slot, keys, icon, tip)
    made.setCheckable(True)
    return made


class BrushPanel(QWidget):
    def __init__(self, document: Document, brush: Brush, opener: Opener) -> None:
        super().__init__()
        self._document, self._brush, self._opener = document, brush, opener
        self.toggle = _switch(self, "&Brush", self._toggle, "B", "Paint classes, and the rest follows", "brush")
        self.jobs = {
            job: _switch(self, text, partial(brush.pick_up, job), keys, tip) for job, (text, keys, tip) in _JOBS.items()
        }
        self.erase = _switch(self, "&Eraser", lambda: brush.adjust(erases=not brush.erases), "E", "Take marks away")
        self.fill = _switch(self, "&Fill", lambda: brush.adjust(fills=not brush.fills), "F", "Click a whole region")
        self.next_class = action(self, "Next C&lass", brush.next_class, "C")
        self.smaller = action(
            self, "&Smaller Brush", lambda: brush.adjust(size=min(brush.size - 1, brush.size / 1.25)), "["
        )
        self.larger = action(
            self, "L&arger Brush", lambda: brush.adjust(size=max(brush.size + 1, brush.size * 1.25)), "]"
        )
        self.clear = action(self, "Clear", self._clear, tip="Take away all that this job has painted on this photo")
        self.menu_actions = [
            self.toggle,
            *self.jobs.values(),
            self.erase,
            self.fill,
            self.next_class,
            self.smaller,
            self.larger,
        ]
        self.starts = {
            "blank": action(self, "Blank", partial(self._start, blank_draft)),
            "mask": action(self, "The mask", self._start_from_mask),
            "result": action(self, "The result", partial(self._start, draft_of_result)),
        }
        self.save = action(self, "Save…", self._save, tip="Save it as a PNG, which becomes this photo's mask")
        self.ink = Choice("Value to paint", {})
        self.ink.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.ink.chosen.connect(lambda: brush.pick_up("truth", self.ink.currentIndex()))
        self.diameter = SliderSpin(Spin("Brush size in pixels", 1, 2 * MAX_RADIUS), 1, 100, spin_width=68)
        self.diameter.setToolTip("The brush's size in pixels ([ and ])")
        self.diameter.edited.connect(lambda size, _: brush.adjust(size=size))
        choices = [button(each) for each in self.jobs.values()]
        for each in choices:
            each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._fill_button = button(self.fill)
        self._starting = boxed(row(label("Start from", "muted"), *map(button, self.starts.values()), None, spacing=4))
        self._saving = boxed(row(self.ink, button(self.save, "primary")))
        size = row(label("Size", "muted"), self.diameter, spacing=10)
        self._painting = boxed(
            column(size, row(button(self.erase), self._fill_button, None, button(self.clear)), spacing=6)
        )
        self.setLayout(column(row(*choices, spacing=4), self._starting, self._saving, self._painting, spacing=6))
        for signal in (brush.changed, document.project_changed, document.opened):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        brush, photo = self._brush, self._document.contents.photo
        job, is_ready = brush.job, self._document.result is not None
        is_drafting = job == "truth" and bool(photo and photo.draft)
        self.setVisible(job is not None)
        for each, is_down in ((self.toggle, bool(job)), (self.erase, brush.erases), (self.fill, brush.fills)):
            each.setChecked(is_down)
        for own, each in self.jobs.items():
            each.setChecked(own == job)
        for each in (self.toggle, *self.jobs.values(), *self.starts.values()):
            each.setEnabled(is_ready or bool(job))
        for each in (self.erase, self.next_class, self.smaller, self.larger):
            each.setEnabled(job is not None)
        self.fill.setEnabled(job in ("correct", "truth"))
        self._fill_button.setVisible(self.fill.isEnabled())
        self.clear.setEnabled(bool(job and photo and drawing_for(job, photo)))
        self.clear.setIconText("Discard" if job == "truth" else "Clear")
        self.starts["mask"].setEnabled(bool(photo and photo.mask))
        self._starting.setVisible(job == "truth" and not is_drafting)
        self._saving.setVisible(is_drafting)
        self._painting.setVisible(job != "truth" or is_drafting)
        self.diameter.display(brush.size)
        if is_drafting:
            self.ink.offer({name: name for name in brush.colours})
            self.ink.setCurrentIndex(min(self._document.tool.class_number, self.ink.count() - 1))

    def _toggle(self) -> None:
        photo = self._document.contents.photo
        if self._brush.job:
            self._document.set_tool(Tool())
        else:
            self._brush.pick_up("truth" if photo and photo.draft else "teach")

    def _clear(self) -> None:
        if job := self._brush.job:
            self._document.edit(_CLEARING[job], lambda contents: with_drawing(contents, job, None))

    def _start_from_mask(self) -> None:
        self._start(lambda result: draft_of_mask(result.truth, result.recipe))

    def _start(self, make: Callable[[Result], Draft]) -> None:
        document = self._document
        project, path, result = document.project, document.path, document.snapshot()

        def adopt(draft: Draft) -> None:
            if document.project is project and document.path == path:
                document.edit("Start a ground truth", partial(with_current_photo, draft=draft))

        self._opener.masks.replace("Starting the ground truth", lambda: make(result()), adopt)

    def _save(self) -> None:
        document, photo = self._document, self._document.contents.photo
        if not (photo and (draft := photo.draft)):
            return
        masks = photo.files[1:] or sorted(document.contents.album.images.mask_files)
        folder = next((path.parent for path in (*masks[:1], photo.path) if not is_pasted(path)), Path())
        path = dialogs.file_to_save(
            self, "Save the ground truth", str(folder / f"{photo.path.stem}_mask"), LABEL_FORMATS
        )
        if path is None:
            return
        # Its own mask may be replaced, since the dialog has asked.
        others = document.contents.album.images.files - set(photo.files[1:])

        def work() -> None:
            refuse_inputs(path, others)
            write_draft(draft, path)

        def done(_: None) -> None:
            document.tell(f"Saved the ground truth as {shown(path)}.")
            if document.contents.photo == photo:
                self._opener.open_truth(path)

        document.jobs.submit("Saving the ground truth", work, done).writes = True
