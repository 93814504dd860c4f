"""The one way in for files, drops and pastes. It reads them in the background, and asks what only the user knows."""

import gc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtWidgets import QWidget

from ..core.model.recipe import Recipe
from ..core.model.text import count_of, shown
from ..core.runtime.jit import is_first_start
from ..core.scoring.ground_truth import GroundTruth
from ..files.exports.names import display_names
from ..files.formats import READABLE
from ..files.projects.finding import files_under, find_moved, with_moved
from ..files.projects.pasted import is_pasted
from ..files.recipes import LinkedRecipe
from ..files.sets.gathering import gather
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import MaskSource, read_truth
from ..jobs.warm_up import warm_up
from ..project.carrying_over import (
    Earlier,
    Opening,
    add_images,
    open_images,
    open_recipe,
    open_recipe_with,
    resume_recipe,
)
from ..project.dropped import Dropped, sort_out
from ..project.edits import with_foreign_recipe, with_masks
from ..project.project import Project
from ..project.shelf import Card
from .document import Document
from .lookout import Lookout
from .widgets import dialogs
from .widgets.mime import can_open, dropped_paths, image_in
from .widgets.remembered import add_recent
from .workers import Worker

FIRST_START = "First start: compiling the engine for this computer, which takes a few seconds"


def _warm_up() -> None:
    warm_up()
    gc.freeze()


class Opener(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._first_start = is_first_start()
        self.worker, self.masks, self.starter = Worker(self), Worker(self), Worker(self)
        for worker in (self.worker, self.masks):
            worker.failed.connect(document.complain)
        self.lookout = Lookout(document)
        self._recent: Path | None = None
        document.result_changed.connect(self._remember)

    def _remember(self) -> None:
        """Writing the list of recent files waits until the result is there."""
        if self._recent:
            add_recent(self._recent)
        self._recent = None

    def start(self, paths: Sequence[Path]) -> None:
        """Loads the kernels behind the window, while any file is being decoded."""
        if self._first_start:
            # A file would ask for kernels out of turn, and so compile those that the second process is busy with.
            self.starter.submit(FIRST_START, _warm_up, lambda _: self._open_unless_overtaken(paths))
        else:
            self.starter.submit("Starting", _warm_up, lambda _: None)
            self.open(paths)

    def _open_unless_overtaken(self, paths: Sequence[Path]) -> None:
        if not (self._document.path or self.worker.is_busy):
            self.open(paths)

    def open(self, paths: Sequence[Path]) -> None:
        if paths:
            self.worker.replace("Opening", lambda: sort_out(paths), self._route)

    def open_mime(self, mime: QMimeData) -> None:
        if paths := dropped_paths(mime):
            self.open(paths)
        elif can_open(mime):
            self.worker.replace("Opening the image", image_in(mime), lambda path: self.open([path]))
        else:
            self._document.complain("There is no image to paste.")

    def add(self, paths: Sequence[Path]) -> None:
        """Puts images into the open project."""

        def route(dropped: Dropped) -> None:
            if dropped.found.images and not dropped.linked:
                self._adopt("Add images", partial(add_images, self._with_chosen_masks(dropped.found)))
            else:
                self._route(dropped)

        if paths:
            self.worker.submit("Adding images", lambda: sort_out(paths), route)

    def add_mime(self, mime: QMimeData) -> None:
        if paths := dropped_paths(mime):
            self.add(paths)
        else:
            self.worker.submit("Adding the image", image_in(mime), lambda path: self.add([path]))

    def carry_on(self, card: Card) -> None:
        self._open_project(partial(self._document.workspace.autosave.carry_on, card))

    def _open_project(self, read: Callable[[], tuple[Project, str]]) -> None:
        def adopt(outcome: tuple[Project, str]) -> None:
            project, note = outcome
            self._document.workspace.open("Open a project", project)
            if note:
                self._document.conclude(note)
            if project.file:
                add_recent(project.file)

        self.worker.replace("Opening the project", read, adopt)

    def _route(self, dropped: Dropped) -> None:
        found = self._with_chosen_masks(dropped.found)
        if dropped.project_file:
            self._open_project(partial(self._document.workspace.autosave.open_file, dropped.project_file))
        elif dropped.lone_mask:
            self.open_truth(dropped.lone_mask)
        elif dropped.linked and dropped.recipe_file:
            self._open_recipe(dropped.linked, dropped.recipe_file, found, dropped.is_set)
        elif dropped.is_set:
            self._adopt(
                "Open images", partial(open_images, found, True), dropped.folder, partial(self._remark_on, dropped)
            )
        else:
            self._adopt("Open an image", partial(open_images, found, False), found.images[0])

    def _open_recipe(self, linked: LinkedRecipe, file: Path, found: ImageSet, is_set: bool) -> None:
        plan = partial(open_recipe, linked.recipe, file)
        if found.images:
            plan = partial(open_recipe_with, found, is_set, linked.recipe, file)
        elif not self._document.images and (own := self._linked_image(linked)):
            plan = partial(resume_recipe, own, linked.recipe, file)
        self._adopt("Open a recipe", plan, file)

    def _linked_image(self, linked: LinkedRecipe) -> ImageSet | None:
        image, mask = linked.image, linked.ground_truth
        if image and not image.exists():
            image = dialogs.moved_image(self._window, image, READABLE)
            if image and mask and not mask.exists():
                mask = image.parent / mask.name
        return ImageSet((image,), {image: mask} if mask else {}) if image else None

    def _adopt(
        self,
        text: str,
        plan: Callable[[Earlier], Opening],
        recent: Path | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        document, project = self._document, self._document.project
        earlier = Earlier.of(project, document.snapshot())

        def adopt(opening: Opening) -> None:
            is_outdated = document.project is not project or document.contents != earlier.contents
            if is_outdated and not opening.is_new:
                self._adopt(text, plan, recent, then)  # it would take back what was edited meanwhile
                return
            document.tell("")
            document.adopt(text, opening)
            if not opening.is_new:
                self.lookout.check_files()  # the same files again, which may have changed
            if opening.withheld:
                self._offer_recipe(opening.note, opening.withheld)
            elif opening.note:
                document.tell(opening.note)
            then()
            self._recent = recent if recent and not is_pasted(recent) else None
            if not document.live.is_busy:
                self._remember()

        self.worker.submit("Opening", partial(plan, earlier), adopt)

    def _offer_recipe(self, note: str, recipe: Recipe) -> None:
        def apply() -> None:
            self._document.edit("Apply the earlier recipe", lambda contents: with_foreign_recipe(contents, recipe))

        self._document.offered.emit(
            note, "Apply all of it" if self._document.recipe.frozen else "Apply it anyway", apply
        )

    def _remark_on(self, folder: Dropped) -> None:
        file = folder.project_inside
        if folder.found.unread:
            self._document.complain(folder.found.unread)
        elif file and file != self._document.project.file:
            self._document.offered.emit(
                f"This folder has a project, {shown(file)}.", "Open it", partial(self.open, [file])
            )

    def open_truth_mime(self, mime: QMimeData) -> None:
        if paths := dropped_paths(mime):
            self.open_truth(paths[0])
        else:
            self.masks.replace("Reading the ground truth", image_in(mime), self.open_truth)

    def open_truth(self, mask: MaskSource) -> None:
        document, project, path = self._document, self._document.project, self._document.path
        if path is None:
            document.complain("Open an image first, and then its ground truth.")
            return
        if isinstance(mask, Path) and mask.is_dir():
            self._pair(mask)
            return
        result = document.snapshot()

        def adopt(truth: GroundTruth) -> None:
            if document.project is project and document.path == path:
                document.set_mask(mask, truth)
                self.lookout.check_files()

        self.masks.replace("Reading the ground truth", lambda: read_truth(mask, result().picture), adopt)

    def _pair(self, folder: Path) -> None:
        document, project = self._document, self._document.project
        images = document.contents.album.images.images

        def adopt(found: ImageSet) -> None:
            if not (found.masks or found.rivals):
                document.complain(found.unread or f"No mask in {shown(folder)} pairs with an image by name.")
                return
            chosen = self._with_chosen_masks(found)
            if document.project is not project or not chosen.masks:
                return
            if document.images:
                document.edit("Pair masks", lambda contents: with_masks(contents, chosen))
            elif document.path in chosen.masks:
                self.open_truth(chosen.masks[document.path])

        self.masks.replace("Pairing masks", lambda: gather(images, folder), adopt)

    def _with_chosen_masks(self, found: ImageSet) -> ImageSet:
        if not found.rivals:
            return found
        names = display_names([rival.pattern for rival in found.rivals])
        choices = [f"{name} ({len(rival.masks)} masks)" for name, rival in zip(names, found.rivals, strict=True)]
        chosen = dialogs.set_of_masks(self._window, choices)
        return found.with_masks({} if chosen is None else found.rivals[chosen].masks)

    def find_missing(self, folder: Path) -> None:
        document, project = self._document, self._document.project
        missing, saved = project.missing_files, project.saved()

        def adopt(moved: dict[Path, Path]) -> None:
            if not moved:
                document.complain(f"None of the missing files is in {shown(folder)}, or they have been changed.")
            elif document.project is project:
                document.edit("Find missing files", lambda contents: with_moved(contents, moved))
                document.tell(f"Found {len(moved):,} of {count_of(len(missing), 'missing file')}.")

        self.worker.replace(
            "Looking for the files", lambda: find_moved(files_under(folder.resolve()), missing, saved), adopt
        )
