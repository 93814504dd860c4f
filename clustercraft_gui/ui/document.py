"""The one thing that widgets edit and redraw from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from ..core.drawing.styles import View
from ..core.labels.classes import edit_clusters
from ..core.model.recipe import Recipe, TruthRules
from ..core.runtime.errors import SettingError
from ..core.scoring.ground_truth import GroundTruth
from ..core.scoring.meaning import belies
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import MaskSource
from ..jobs.segment.frame import Frame
from ..jobs.segment.result import Result, derive
from ..jobs.segment.source import Source
from ..jobs.survey import Survey
from .widgets.controls import Gesture
from .workers import KMeansWorker, Worker

LEARNING = "Learning"


@dataclass(frozen=True)
class Tool:
    """What a click in the image does."""

    kind: Literal["select", "lock", "start", "class", "include", "exclude", "scale"] = "select"
    class_number: int = 0


class _Edit(QUndoCommand):
    def __init__(self, text: str, adopt: Callable[[Recipe], None], before: Recipe, after: Recipe) -> None:
        super().__init__(text)
        self._adopt, self._before, self.after = adopt, before, after

    def undo(self) -> None:
        self._adopt(self._before)

    def redo(self) -> None:
        self._adopt(self.after)


class Document(QObject):
    opened = Signal()  # another image, or another ground truth
    recipe_changed = Signal()
    result_changed = Signal(bool)  # whether the run should be played
    frame_changed = Signal()
    view_changed = Signal()
    tool_changed = Signal()
    images_changed = Signal()
    hovered = Signal(object)  # (x, y) in the image, or None
    told = Signal(str, str)  # a message, and its kind: "passing", "lasting" or "failure"

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.truth: GroundTruth | None = None
        self.recipe = Recipe()
        self.result: Result | None = None  # the latest finished one, which may lag behind the recipe
        self.frame: Frame | None = None  # what is on screen: the result, or one of its steps
        self.view, self.tool = View(), Tool()
        self.images: ImageSet | None = None
        self.survey = Survey()  # of the images, once it is made
        self.recipe_file: Path | None = None
        self.history = QUndoStack(self)
        self._saved = self.recipe
        self._shown_index = 0  # where in the history the result is from
        self._opened: Recipe | None = None
        self._inherited_rules: TruthRules | None = None
        self._tuned: object = None
        self._gesture: tuple[Gesture, _Edit] | None = None
        self.live, self.jobs = KMeansWorker(self), Worker(self)
        self.live.failed.connect(self._give_up)
        self.jobs.failed.connect(self.complain)

    def tell(self, message: str) -> None:
        self.told.emit(message, "passing")

    def conclude(self, message: str) -> None:
        self.told.emit(message, "lasting")

    def complain(self, message: str) -> None:
        self.told.emit(message, "failure")

    @property
    def path(self) -> Path | None:
        return self.source.picture.path if self.source else None

    def open(self, result: Result, *, same_work: bool, play: bool = True) -> None:
        """Shows another image. With `same_work` the recipe and its history carry on."""
        self.live.cancel()
        self.source, self.truth = result.source, result.truth
        if not self.recipe.frozen:
            self.recipe_file = None  # saving would put this image's fit over the other's
        if not same_work:
            self.history.clear()
            self.recipe, self._gesture = result.recipe, None
            self.mark_saved(None, result.recipe)
            self.set_tool(Tool())
        self._accept(result, play)
        self.opened.emit()
        self.recipe_changed.emit()
        if self.recipe != result.recipe:
            self._request()

    def set_truth(self, truth: GroundTruth | None, mask: MaskSource | None = None) -> None:
        """`mask` is where it was read from, if that is more than one file."""
        shown_truth = self.result.truth if self.result else None
        self.truth, mask = truth, mask or (truth.path if truth else None)
        if self.images and self.path:
            masks = {image: own for image, own in self.images.masks.items() if image != self.path}
            self.set_images(self.images.with_masks(masks | ({self.path: mask} if mask else {})))
        if truth and not self.images and belies(truth.values, self.recipe.truth) and truth is not shown_truth:
            self._forget_truth_rules()
        self._request()
        self.opened.emit()

    def set_images(self, images: ImageSet | None) -> None:
        self.images = images
        self.images_changed.emit()

    def set_survey(self, survey: Survey) -> None:
        """The open image takes on the scale of its set, and its mask the meaning of the set's masks."""
        self.survey, source, truth = survey, self.source, self.truth
        if source is None or (survey.images and self.path not in survey.images):
            return
        if source.picture.deep and source.set_levels != survey.levels:
            self.source = Source(source.picture, survey.levels)
        self.truth = survey.adopt(self.path, truth) if truth else None
        if self.source is not source or self.truth is not truth:
            self._request(play=False)
        if survey.values:
            inherited, self._inherited_rules = self._inherited_rules, None
            if inherited == self.recipe.truth and survey.belies(self.recipe.truth):
                self._forget_truth_rules()
                self.tell("These masks have another background than the earlier ones, so it was worked out anew.")

    def expect_other_masks(self) -> None:
        """The rules stay only if the next survey bears them out, or if they come from a recipe just opened."""
        self._inherited_rules = None if self.recipe == self._opened else self.recipe.truth

    def _forget_truth_rules(self) -> None:
        """For masks of another convention than those that the rules, and the classes' pairings, were made for."""
        classes = tuple(replace(own, truth=None) for own in self.recipe.classes)
        self.edit("Reset the ground truth's classes", replace(self.recipe, truth=TruthRules(), classes=classes))

    @property
    def is_learning(self) -> bool:
        return any(task.title == LEARNING and not task.cancelled for task in self.jobs.tasks)

    def snapshot(self) -> Callable[[], Result]:
        """Gives a job the finished result of the present state, whatever is edited meanwhile."""
        assert self.source
        return partial(derive, self.source, self.recipe, self.truth)

    def edit(self, text: str, recipe: Recipe, gesture: Gesture | None = None) -> None:
        if recipe == self.recipe:
            return
        if gesture and self._gesture and self._gesture[0] is gesture:
            self._gesture[1].after = recipe
            self._adopt(recipe, gesture)
            return
        command = _Edit(text, self._adopt, self.recipe, recipe)
        self.history.push(command)
        self._gesture = (gesture, command) if gesture else None
        if gesture and gesture.is_held():
            self._request(play=False)

    def attempt(self, text: str, make: Callable[[], Recipe], gesture: Gesture | None = None) -> None:
        """An edit from the user's own input, which may be refused."""
        try:
            self.edit(text, make(), gesture)
        except SettingError as error:
            self.complain(str(error))
            self.recipe_changed.emit()

    def edit_settings(self, text: str, gesture: Gesture | None = None, **changes: Any) -> None:
        if any(getattr(self.recipe.settings, name) != value for name, value in changes.items()):
            self.attempt(text, lambda: self.recipe.with_settings(**changes), gesture)

    def edit_clusters(self, text: str, labels: Collection[int], **changes: Any) -> None:
        if self.result:
            self.edit(text, edit_clusters(self.recipe, self.result.labelling.cluster_colours, labels, **changes))

    def _adopt(self, recipe: Recipe, gesture: Gesture | None = None) -> None:
        self.recipe = recipe
        if gesture is None:
            self._gesture = None
        if self.tool.kind == "class" and self.tool.class_number >= len(recipe.classes):
            self.set_tool(Tool())
        self._request(play=not (gesture and gesture.is_held()))
        self.recipe_changed.emit()

    def _request(self, play: bool = True) -> None:
        if self.source:
            self.live.segment(self.source, self.recipe, self.truth, lambda result: self._accept(result, play))

    def _accept(self, result: Result, play: bool) -> None:
        previous, self.result, self._shown_index = self.result, result, self.history.index()
        new_run = previous is None or previous.run.number != result.run.number
        if new_run:
            self.set_view(highlight=frozenset())
        if result.truth is None and self.view.style == "errors":
            self.set_view(style="flat")
        self.result_changed.emit(play and new_run)

    def _give_up(self, message: str) -> None:
        self.job_cancelled(self.live)
        self.complain(message)

    def job_cancelled(self, worker: Worker) -> None:
        """The live worker's result will not come, so the controls return to the one that is shown."""
        if worker is self.live and self.result:
            if self.truth is not self.result.truth:
                self.set_truth(self.result.truth)
            if self.recipe != self.result.recipe:
                self.history.setIndex(self._shown_index)
            self.edit("Take back an edit", self.result.recipe)

    def show(self, frame: Frame) -> None:
        self.frame = frame
        self.frame_changed.emit()

    def set_view(self, **changes: Any) -> None:
        if (view := replace(self.view, **changes)) != self.view:
            self.view = view
            self.view_changed.emit()

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.set_view(assigning=tool.kind == "class")
        self.tool_changed.emit()

    def choose_cluster(self, label: int, extend: bool = False) -> None:
        """What a click on a cluster does, wherever it is shown."""
        if self.tool.kind == "class" and self.result:
            inside = self.result.recipe.classes and self.result.labelling.part_numbers[label] == self.tool.class_number
            self.edit_clusters("Assign a cluster", [label], class_number=0 if inside else self.tool.class_number)
        else:
            lit = self.view.highlight
            self.set_view(highlight=lit ^ {label} if extend or lit == {label} else frozenset({label}))

    def mark_tuned(self) -> None:
        self._tuned = self._tunables(self.recipe, self.truth)

    def is_tuned(self, frame: Frame) -> bool:
        """Whether its settings were found with its own mask, which flatters the score."""
        return self._tuned == self._tunables(frame.recipe, frame.truth)

    @staticmethod
    def _tunables(recipe: Recipe, truth: GroundTruth | None) -> object:
        return truth and truth.path, recipe.settings.space, recipe.settings.lightness, recipe.cleanup.smooth

    def mark_saved(self, file: Path | None, recipe: Recipe, *, opened: bool = False) -> None:
        self.recipe_file, self._saved, self._opened = file, recipe, recipe if opened else None

    def recipe_to_apply(self, to_set: bool) -> Recipe | None:
        """The work that carries on with other images, or None where they start afresh.

        A frozen recipe is there to be applied, and so is one just opened. Classes are frozen for
        a set too, since fitting each image alone would shuffle their clusters.
        """
        recipe, result = self.recipe, self.result
        meant = recipe == self._opened or (to_set and bool(recipe.classes) and not self.images)
        if meant and result and result.recipe == recipe and not recipe.frozen:
            return result.frozen_recipe()
        return recipe if recipe.frozen or meant or to_set else None

    def carry_on(self, result: Result, play: bool) -> None:
        """Shows another image with the recipe from `recipe_to_apply`."""
        was_saved = not self.has_unsaved_work
        if result.recipe != self.recipe:
            self.source = None  # no use segmenting the old image again
            self.edit("Freeze", result.recipe)
            self._saved = result.recipe if was_saved else self._saved
        self.open(result, same_work=True, play=play)

    @property
    def has_unsaved_work(self) -> bool:
        """Settings are quick to redo; classes, locks, regions and learned centroids are not."""
        now, saved = (
            (each.classes, each.classes and each.anchors, each.settings.locks, each.region, each.scale, each.centroids)
            for each in (self.recipe, self._saved)
        )
        return any(part and part != old for part, old in zip(now, saved, strict=True))
