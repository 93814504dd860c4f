"""The one way in for files, drops and pastes. A file is read whole before it replaces the open work."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMimeData, QObject
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QWidget

from ..core.model.recipe import Recipe
from ..core.model.text import shown
from ..core.runtime.errors import FileError
from ..core.runtime.jit import is_first_start
from ..core.runtime.progress import report
from ..core.scoring.ground_truth import GroundTruth
from ..files.access import refusing
from ..files.exports.names import display_names
from ..files.formats import READABLE
from ..files.images.reading import read_picture
from ..files.sets.gathering import gather
from ..files.sets.image_set import ImageSet
from ..files.truth.reading import ClassMasks, MaskSource, read_truth, try_truth
from ..jobs.opening import Dropped, sort_out
from ..jobs.segment.result import Result, derive
from ..jobs.segment.source import Source
from ..jobs.survey import Survey, survey
from ..jobs.warm_up import load_drawing_kernels, warm_up
from .document import Document
from .widgets import dialogs
from .widgets.mime import can_open, dropped_paths, image_in
from .widgets.remembered import add_recent
from .workers import Worker

FIRST_START = "First start: compiling the engine for this computer, which takes a few seconds"

Incoming = Path | bytes | QImage


def _as_file(image: Incoming) -> Path | bytes:
    if not isinstance(image, QImage):
        return image
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"png")
    writer.setCompression(0)
    if not writer.write(image):
        raise FileError("The image data cannot be read.")
    return bytes(buffer.data().data())


def _warm_up() -> None:
    warm_up()
    gc.freeze()


def _carried_over(recipe: Recipe) -> Recipe:
    """What still makes sense on an unrelated image."""
    return Recipe(replace(recipe.settings, starts=(), locks=()), recipe.palette)


class Loader(QObject):
    """`may_replace` asks the user about unsaved work."""

    def __init__(self, window: QWidget, document: Document, may_replace: Callable[[], bool]) -> None:
        super().__init__(window)
        self._window, self._document, self._may_replace = window, document, may_replace
        self._first_start = is_first_start()
        self.worker, self.masks, self.starter = Worker(self), Worker(self), Worker(self)
        for worker in (self.worker, self.masks):
            worker.failed.connect(document.complain)
        self.worker.failed.connect(document.images_changed)
        self.surveyor, self._surveyed = Worker(self), document.images
        document.images_changed.connect(self._survey)

    def start(self, paths: Sequence[Path]) -> None:
        """Loads the kernels behind the window, while any file is being decoded."""
        self.starter.submit(FIRST_START if self._first_start else "Starting", _warm_up, lambda _: None)
        if paths:
            self.open(paths)

    def open(self, paths: Sequence[Path]) -> None:
        if paths:
            self.worker.replace("Opening", lambda: sort_out(paths), self._route)

    def open_mime(self, mime: QMimeData) -> None:
        if paths := dropped_paths(mime):
            self.open(paths)
        elif can_open(mime):
            self._open_alone(image_in(mime), None)
        else:
            self._document.complain("There is no image to paste.")

    def open_truth_mime(self, mime: QMimeData) -> None:
        paths = dropped_paths(mime)
        self.open_truth(paths[0] if paths else image_in(mime))

    def open_truth(self, mask: Incoming | ClassMasks) -> None:
        document = self._document
        source, images = document.source, document.images
        if source is None:
            document.complain("Open an image first, and then its ground truth.")
        elif isinstance(mask, Path) and mask.is_dir():
            self._pair(mask, images.images if images else [path for path in [source.picture.path] if path])
        else:

            def adopt(truth: GroundTruth) -> None:
                if document.source and document.source.picture is source.picture:
                    document.set_truth(truth, mask if isinstance(mask, ClassMasks) else None)

            self.masks.replace(
                "Reading the ground truth",
                lambda: read_truth(mask if isinstance(mask, ClassMasks) else _as_file(mask), source.picture),
                adopt,
            )

    def _pair(self, folder: Path, images: Sequence[Path]) -> None:
        document = self._document

        def adopt(found: ImageSet) -> None:
            if not (found.masks or found.rivals):
                document.complain(found.unread or f"No mask in {shown(folder)} pairs with an image by name.")
                return
            if not (found := self._with_chosen_masks(found)).masks:
                return
            if document.images and document.images.images == tuple(images):
                document.expect_other_masks()
                document.set_images(replace(found, images=tuple(images)))
            if document.path in found.masks:
                self.open_truth(found.masks[document.path])

        self.masks.replace("Pairing masks", lambda: gather(images, folder), adopt)

    def _with_chosen_masks(self, found: ImageSet) -> ImageSet:
        if not found.rivals:
            return found
        names = display_names([rival.pattern for rival in found.rivals])
        choices = [f"{name} ({len(rival.masks)} masks)" for name, rival in zip(names, found.rivals, strict=True)]
        chosen = dialogs.set_of_masks(self._window, choices)
        return found.with_masks({} if chosen is None else found.rivals[chosen].masks)

    def _survey(self) -> None:
        document, images = self._document, self._document.images
        if images is self._surveyed:
            return
        self._surveyed, earlier = images, document.survey
        self.surveyor.cancel()
        if earlier.images and (images is None or images.images != earlier.images):
            document.set_survey(Survey())
        if images:
            self.surveyor.submit("Looking through the set", lambda: survey(images, earlier), document.set_survey)

    def flip(self, image: Path) -> None:
        """Another image of the set, with the same recipe."""
        document = self._document
        mask = document.images.masks.get(image) if document.images else None
        self._load(image, mask, document.recipe, lambda result: document.open(result, same_work=True, play=False))

    def _route(self, dropped: Dropped) -> None:
        document, found = self._document, self._with_chosen_masks(dropped.found)
        if dropped.lone_mask:
            self.open_truth(dropped.lone_mask)
        elif dropped.work:
            self._open_work(replace(dropped, found=found))
        elif dropped.is_set:
            image = document.path if document.path in found.images else found.images[0]
            recipe = document.recipe_to_apply(to_set=True) or document.recipe
            other_masks = not (document.truth and document.path in found.masks)

            def adopt(result: Result) -> None:
                if other_masks:
                    document.expect_other_masks()
                document.carry_on(result, play=False)

            document.set_images(found)
            self._load(image, found.masks.get(image), recipe, adopt, unread=found.unread)
        else:
            self._open_alone(found.images[0], found.masks.get(found.images[0]))

    def _open_alone(self, image: Incoming, mask: MaskSource | None) -> None:
        document = self._document
        kept = document.recipe_to_apply(to_set=False)

        def adopt(result: Result) -> None:
            if not (kept or self._may_replace()):
                return
            document.set_images(None)
            if kept:
                document.carry_on(result, play=True)
                document.tell("The open recipe was applied. Edit > Start Over segments this image afresh.")
            else:
                document.open(result, same_work=False)
            self._remember(result.picture.path)

        self._load(image, mask, kept or _carried_over(document.recipe), adopt)

    def _open_work(self, dropped: Dropped) -> None:
        document, work, found = self._document, dropped.work, dropped.found
        assert work
        image = found.images[0] if found.images else None if document.images else work.image
        mask = found.masks.get(image) if image and found.images else work.ground_truth
        if image and not image.exists():
            moved = dialogs.moved_image(self._window, image, READABLE)
            if moved and isinstance(mask, Path) and not mask.exists():
                mask = moved.parent / mask.name
            image = moved

        def finish(recipe: Recipe) -> None:
            document.mark_saved(dropped.recipe_file, recipe, opened=True)
            self._remember(dropped.recipe_file)

        def adopt(result: Result) -> None:
            if self._may_replace():
                document.set_images(found if dropped.is_set else None)
                document.open(result, same_work=False)
                finish(result.recipe)

        if image:
            self._load(image, mask, work.recipe, adopt, resume=not found.images)
        elif self._may_replace():
            document.edit("Open a recipe", work.recipe)
            finish(work.recipe)
            if not document.source:
                document.tell("The recipe is open. Now drop an image or a folder to apply it to.")

    def _remember(self, path: Path | None) -> None:
        if path:
            add_recent(path)

    def _load(
        self,
        image: Incoming,
        mask: MaskSource | None,
        recipe: Recipe,
        done: Callable[[Result], object],
        resume: bool = False,
        unread: str = "",
    ) -> None:
        """With `resume`, a frozen recipe that a new fit reproduces is live again.

        `unread` says why the image has no mask.
        """
        document = self._document

        known = document.survey if isinstance(image, Path) and image in document.survey.images else Survey()

        def work() -> tuple[Result, str]:
            source = Source(read_picture(_as_file(image), recipe.levels or known.levels), known.levels)
            truth, problem = try_truth(mask, source.picture)
            truth = known.adopt(source.picture.path, truth) if truth else None
            report("Counting colours")
            live = recipe.with_settings()
            with refusing("open", source.picture.path or Path("the image")):
                same = resume and np.array_equal(derive(source, live).run.centroids, recipe.centroids or ())
                result = document.live.derive(source, live if same else recipe, truth)
            # Drawing happens on the window's thread, which must never wait for the compiler.
            result.labelling.cluster_lookup.look_up(source.picture.pixels[:1, :1], None)
            load_drawing_kernels()
            return result, problem

        def deliver(loaded: tuple[Result, str]) -> None:
            document.tell("")
            done(loaded[0])
            if document.survey is not known:
                document.set_survey(document.survey)
            if problem := loaded[1] or unread:
                document.complain(problem)

        self.worker.replace(f"Opening {shown(image) if isinstance(image, Path) else 'the image'}", work, deliver)
