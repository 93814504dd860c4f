"""The project as the window sees it: widgets edit through the document, and redraw from its signals.

What is saved or undone belongs to the workspace. The document adds what is computed from that, and what is in view.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from ..core.drawing.styles import View
from ..core.kmeans.run import Step
from ..core.model.colours import Colour
from ..core.model.recipe import Recipe
from ..core.model.text import shown
from ..core.runtime.errors import ClusterCraftError, FileError
from ..core.scoring.ground_truth import GroundTruth
from ..files.content_model import ModelError
from ..files.projects.contents import Contents
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import MaskSource
from ..jobs.from_project import is_of_own_strokes, taught_recipe
from ..jobs.learn.learn import notes_on_skipped
from ..jobs.learn.tutor import Tutor
from ..jobs.segment.draw import styles_for
from ..jobs.segment.frame import Frame
from ..jobs.segment.result import Result
from ..jobs.survey import Survey
from ..jobs.warm_up import load_drawing_kernels
from ..project.autosave import Autosave
from ..project.brush import Job, noticing_lessons, with_taught
from ..project.carrying_over import Opening
from ..project.edits import with_hand_settings, with_mask, with_recipe, with_rules_checked
from ..project.open_photo import OpenPhoto
from ..project.project import Project
from ..project.workspace import Workspace
from .widgets.controls import Gesture
from .workers import KMeansWorker, Worker

LEARNING = "Learning"


@dataclass(frozen=True)
class Tool:
    """What a click in the image does."""

    kind: Literal["select", "lock", "start", "class", "include", "exclude", "scale"] | Job = "select"
    class_number: int = 0  # when a ground truth is drawn, the number of its ink

    @property
    def job(self) -> Job | None:
        """That of the brush, if it is the brush."""
        return self.kind if self.kind in ("teach", "correct", "truth") else None

    @property
    def has_class(self) -> bool:
        return self.kind in ("class", "teach", "correct")


class Document(QObject):
    project_changed = Signal()  # in any way
    recipe_changed = Signal()
    images_changed = Signal()  # the photos, what belongs to them, or which is the current one
    opened = Signal()  # the result is of another image or ground truth, or there is none
    result_changed = Signal(bool)  # whether the run should be played
    frame_changed = Signal()
    view_changed = Signal()
    tool_changed = Signal()
    hovered = Signal(object)  # (x, y) in the image, or None
    told = Signal(str, str)  # a message, and its kind: "passing", "lasting" or "failure"
    offered = Signal(str, str, object)  # a message, the text of a button, and what that does
    model_needed = Signal()
    skipped_in_teaching = Signal(str)  # from any thread
    files_may_have_changed = Signal()
    saving_failed = Signal(str)  # why; or nothing, once it works again

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = Workspace(Autosave(self.saving_failed.emit), self._follow)
        self.result: Result | None = None  # the latest one of the current photo, which may lag behind the recipe
        self.frame: Frame | None = None  # what is on screen: the result, or one of its steps
        self.problem = ""  # why the current photo cannot be shown
        self.view, self.tool = View(), Tool()
        self.survey = Survey()  # of the set, once it is made
        self._photo: OpenPhoto | None = None
        self._tutor = Tutor()
        self._seen = self.project, self.contents
        self._shown = self.contents  # what the result is of
        self._mask_problem, self._requests = "", 0
        self._gesture: Gesture | None = None
        self.live, self.jobs = KMeansWorker(self), Worker(self)
        self.live.failed.connect(self._give_up)
        self.jobs.failed.connect(self.complain)
        self.skipped_in_teaching.connect(self.conclude)

    def tell(self, message: str) -> None:
        self.told.emit(message, "passing")

    def conclude(self, message: str) -> None:
        self.told.emit(message, "lasting")

    def complain(self, message: str) -> None:
        self.told.emit(message, "failure")

    @property
    def project(self) -> Project:
        return self.workspace.project

    @property
    def contents(self) -> Contents:
        return self.workspace.contents

    @property
    def recipe(self) -> Recipe:
        return self.contents.recipe

    @property
    def path(self) -> Path | None:
        return self.contents.current

    @property
    def images(self) -> ImageSet | None:
        """The set, or None where a single photo is open."""
        return self.contents.album.images if self.contents.album.is_set else None

    @property
    def truth(self) -> GroundTruth | None:
        return self.result.truth if self.result else None

    @property
    def is_learning(self) -> bool:
        return any(task.title == LEARNING and not task.cancelled for task in self.jobs.tasks)

    @property
    def _own_survey(self) -> Survey:
        return self.survey if self.contents.album.is_set and self.path in self.survey.covered else Survey()

    def taught_contents(self) -> Callable[[], Contents]:
        """Gives a job the present contents, with a recipe that has learned from all their strokes."""
        photo, contents, survey, tutor = self._photo, self.contents, self._own_survey, self._tutor

        def taught() -> Contents:
            if not contents.needs_teaching:
                return contents
            is_painted = photo and photo.path in contents.album.images.strokes
            sources = {photo.path: photo.source(contents, survey)} if photo and is_painted else {}
            outcome = taught_recipe(contents, tutor, survey.levels, sources)
            for note in notes_on_skipped(outcome.skipped)[:1]:
                self.skipped_in_teaching.emit(note)
            return with_taught(contents, outcome.recipe)

        return taught

    def snapshot(self, on_step: Callable[[Step], object] | None = None) -> Callable[[], Result]:
        """Gives a job the finished result of the present state, whatever is edited meanwhile."""
        photo, survey, taught = self._photo, self._own_survey, self.taught_contents()

        def result() -> Result:
            if photo is None:
                raise FileError("No image is open.")
            return photo.result(taught(), survey, on_step)

        return result

    def edit(self, text: str, make: Callable[[Contents], Contents], gesture: Gesture | None = None) -> None:
        """An edit that can be undone. One that the user's input makes impossible is refused with a message."""
        self._gesture = gesture
        try:
            self.workspace.edit(text, noticing_lessons(self.contents, make(self.contents)), gesture)
        except ClusterCraftError as error:
            self.recipe_changed.emit()  # the controls show the recipe's values again
            self.complain(str(error))
        finally:
            self._gesture = None

    def set_recipe(self, text: str, recipe: Recipe, gesture: Gesture | None = None) -> None:
        self.edit_recipe(text, lambda: recipe, gesture)

    def edit_recipe(self, text: str, make: Callable[[], Recipe], gesture: Gesture | None = None) -> None:
        self.edit(text, lambda contents: with_recipe(contents, make()), gesture)

    def edit_settings(self, text: str, gesture: Gesture | None = None, **changes: Any) -> None:
        if any(getattr(self.recipe.settings, name) != value for name, value in changes.items()):
            self.edit(text, partial(with_hand_settings, **changes), gesture)

    def edit_clusters(self, text: str, labels: Collection[int], **changes: Any) -> None:
        if result := self.result:
            self.edit_recipe(text, lambda: result.labelling.with_edited_clusters(self.recipe, labels, **changes))

    def pick_colours(self, frame: Frame, colours: Sequence[Colour], *, locked: bool) -> None:
        """Locks or starts centroids on colours of the picture that k-means sees in this frame."""
        self.edit_recipe(
            "Pick a colour", lambda: frame.labelling.with_own_axes(self.recipe).with_picked(colours, locked=locked)
        )

    def adopt(self, text: str, opening: Opening) -> None:
        """Takes on what was opened, together with what has been read of it."""
        requests = self._requests
        if opening.photo:
            self._photo, self.result = opening.photo, None
        if opening.is_new:
            self.workspace.open(text, Project(opening.contents))
        else:
            self.workspace.edit(text, opening.contents)
        if opening.recipe_file:
            self.workspace.note_recipe_file(opening.recipe_file, opening.contents.recipe)
        if opening.photo and requests == self._requests:  # nothing changed, but the file was read anew
            self.refresh(play=not opening.contents.album.is_set)

    def set_mask(self, mask: MaskSource, truth: GroundTruth) -> None:
        """Gives the current photo a mask that has been read."""
        assert self._photo
        self._photo.set_ground_truth(mask, truth)
        self.edit("Load a ground truth", lambda contents: with_mask(contents, mask, truth))
        self.refresh()

    def set_survey(self, survey: Survey) -> None:
        """The photo in view takes on the scale of its set, and its mask the meaning of the set's masks."""
        self.survey = survey
        if survey.values and self.contents.masks_are_new:
            self.workspace.amend(with_rules_checked(self.contents, survey))
        if survey.values or survey.levels:
            self.refresh()

    def read_again(self) -> None:
        """For a photo whose files have changed on disk, or are back."""
        if self.path:
            self._photo, self.result = OpenPhoto(self.path), None
            self.refresh()

    def _follow(self) -> None:
        """Brings the window up to date with any change in the workspace."""
        (project, old), new = self._seen, self.contents
        self._seen = self.project, new
        is_other = project is not self.project or old.current != new.current
        has_lost_class = self.tool.has_class and self.tool.class_number >= len(new.recipe.classes)
        if has_lost_class or project is not self.project:
            self.set_tool(Tool())
        if project is not self.project:
            self.survey, self._tutor = Survey(), Tutor()
            left = project.file if not self.project.file else None
            self.tell(f"You have left {shown(left)}, which stays as it was saved." if left else "")
        if is_other:
            self.result, self._mask_problem = None, ""
        if not (self._photo and self._photo.path == new.current):
            self._photo = OpenPhoto(new.current) if new.current else None
        is_shown = self.result is not None and new is self._shown and not self.live.is_busy
        if is_other or ((old.recipe, old.photo) != (new.recipe, new.photo) and not is_shown):
            is_held = self._gesture is not None and self._gesture.is_held()
            self.refresh(play=not is_held and not (is_other and new.album.is_set))
        if is_other or old.album is not new.album:
            self.images_changed.emit()
        if is_other or old.recipe is not new.recipe:
            self.recipe_changed.emit()
        self.project_changed.emit()

    def refresh(self, play: bool = False) -> None:
        """Asks for the result of the present contents. Only the latest request is served."""
        self._requests += 1
        photo, contents, result = self._photo, self.contents, self.snapshot(self.live.announcer())
        if photo is None or contents.photo is None:
            self.live.cancel()
            self._show_nothing("")
            return
        mask, is_first = contents.photo.mask, self.result is None

        def work() -> Callable[[], None]:
            try:
                finished = result().prepared()
            except ModelError as error:
                return partial(self._wait_for_model, str(error))
            if is_first:
                load_drawing_kernels()
            return partial(self._accept, contents, finished, photo.ground_truth(mask)[1], play)

        title = f"Opening {shown(photo.path)}" if is_first else "Segmenting"
        self.live.replace(title, work, lambda show: show())

    def _wait_for_model(self, problem: str) -> None:
        """The contents stay as they are, so that their classes are not lost for want of a file."""
        self._show_nothing(problem)
        self.model_needed.emit()

    def _accept(self, contents: Contents, result: Result, mask_problem: str, play: bool) -> None:
        previous, self.result, self._shown, self.problem = self.result, result, contents, ""
        if contents.needs_teaching:
            had_classes = any(contents.recipe.class_anchors.values()) and not is_of_own_strokes(contents)
            if had_classes and result.recipe is not contents.recipe:
                self.conclude("The strokes have replaced the earlier recipe. Undo brings it back.")
            self._shown = with_taught(self.contents, result.recipe)
            self.workspace.amend(self._shown)
        is_new_run = previous is None or previous.run.number != result.run.number
        if is_new_run:
            self.set_view(highlight=frozenset())
        if self.view.style not in styles_for(result):
            self.set_view(style="flat")
        if mask_problem and mask_problem != self._mask_problem:
            self.complain(mask_problem)
        self._mask_problem = mask_problem
        self.result_changed.emit(play and is_new_run)
        if previous is None or previous.truth is not result.truth:
            self.opened.emit()

    def _show_nothing(self, problem: str) -> None:
        """No other photo's numbers may stay on screen."""
        self.result, self.frame, self.problem = None, None, problem
        self.result_changed.emit(False)
        self.frame_changed.emit()
        self.opened.emit()

    def _give_up(self, message: str) -> None:
        if self.result:
            self.workspace.take_back(self._shown)
            self.complain(message)
        else:
            self._show_nothing(message)

    def job_cancelled(self, worker: Worker) -> None:
        """The live worker's result will not come, so the controls return to the one that is shown."""
        if worker is self.live and self.result:
            self.workspace.take_back(self._shown)
        elif worker is self.live:
            self._show_nothing("Opening was cancelled.")

    def show(self, frame: Frame) -> None:
        self.frame = frame
        self.frame_changed.emit()

    def set_view(self, **changes: Any) -> None:
        view = replace(self.view, **changes)
        if view != self.view:
            self.view = view
            self.view_changed.emit()

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.set_view(assigning=tool.kind == "class")
        self.tool_changed.emit()

    def choose_cluster(self, label: int, extend: bool = False) -> None:
        """What a click on a cluster does, wherever it is shown."""
        lit, number = self.view.highlight, self.tool.class_number
        if self.tool.kind == "class" and self.result:
            is_inside = self.result.recipe.classes and self.result.labelling.part_numbers[label] == number
            self.edit_clusters("Assign a cluster", [label], class_number=0 if is_inside else number)
        elif extend or lit == {label}:
            self.set_view(highlight=lit ^ {label})
        else:
            self.set_view(highlight=frozenset({label}))
