"""The one way in for files, drops and pastes. A file is read whole before it replaces the open work."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QColorSpace, QImage
from PySide6.QtWidgets import QWidget

from ..core import drawing
from ..core.errors import FileError
from ..core.jit import is_first_start
from ..core.progress import report
from ..core.recipe import Recipe
from ..core.truth import GroundTruth
from ..files.access import refusing, shown
from ..files.folders import gather
from ..files.formats import READABLE
from ..files.images import ImageLike, read_picture
from ..files.masks import read_truth, try_truth
from ..files.pairing import ImageSet
from ..jobs.opening import Dropped, sort_out
from ..jobs.result import Result
from ..jobs.source import Source
from ..jobs.warming import warm_up
from . import dialogs
from .document import Document
from .preferences import add_recent
from .workers import Worker

FIRST_START = "First start: compiling the engine for this computer, which takes a few seconds"


def dropped_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


def can_open(mime: QMimeData) -> bool:
    return bool(dropped_paths(mime)) or mime.hasImage()


def _pixels(image: Path | QImage) -> ImageLike:
    if isinstance(image, Path):
        return image
    if image.isNull():
        raise FileError("The image data cannot be read.")
    if image.colorSpace().isValid():
        image = image.convertedToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4).copy()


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
        elif mime.hasImage():
            self._open_alone(QImage(mime.imageData()), None)
        else:
            self._document.complain("There is no image to paste.")

    def open_truth_mime(self, mime: QMimeData) -> None:
        paths = dropped_paths(mime)
        self.open_truth(paths[0] if paths else QImage(mime.imageData()))

    def open_truth(self, mask: Path | QImage) -> None:
        document = self._document
        source, images = document.source, document.images
        if source is None:
            document.complain("Open an image first, and then its ground truth.")
        elif isinstance(mask, Path) and mask.is_dir():
            self._pair(mask, images.images if images else [path for path in [source.picture.path] if path])
        else:

            def adopt(truth: GroundTruth) -> None:
                if document.source is source:
                    document.set_truth(truth)

            self.masks.replace("Reading the ground truth", lambda: read_truth(_pixels(mask), source.picture), adopt)

    def _pair(self, folder: Path, images: Sequence[Path]) -> None:
        document = self._document

        def adopt(found: ImageSet) -> None:
            if not found.masks:
                document.complain(f"No mask in {shown(folder)} pairs with an image by name.")
                return
            if document.images and document.images.images == tuple(images):
                document.set_images(replace(found, images=tuple(images)))
            if document.path in found.masks:
                self.open_truth(found.masks[document.path])

        self.masks.replace("Pairing masks", lambda: gather(images, folder), adopt)

    def flip(self, image: Path) -> None:
        """Another image of the set, with the same recipe."""
        document = self._document
        mask = document.images.masks.get(image) if document.images else None
        self._load(image, mask, document.recipe, lambda result: document.open(result, same_work=True, play=False))

    def _route(self, dropped: Dropped) -> None:
        document, found = self._document, dropped.found
        if dropped.lone_mask:
            self.open_truth(dropped.lone_mask)
        elif dropped.work:
            self._open_work(dropped)
        elif dropped.is_set:
            image = document.path if document.path in found.images else found.images[0]
            recipe = document.recipe_to_apply(to_set=True) or document.recipe
            document.set_images(found)
            self._load(image, found.masks.get(image), recipe, lambda result: document.carry_on(result, play=False))
        else:
            self._open_alone(found.images[0], found.masks.get(found.images[0]))

    def _open_alone(self, image: Path | QImage, mask: Path | None) -> None:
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
            self._remember(result.source.picture.path)

        self._load(image, mask, kept or _carried_over(document.recipe), adopt)

    def _open_work(self, dropped: Dropped) -> None:
        document, work, found = self._document, dropped.work, dropped.found
        assert work
        image = found.images[0] if found.images else None if document.images else work.image
        mask = found.masks.get(image) if image and found.images else work.ground_truth
        if image and not image.exists():
            moved = dialogs.moved_image(self._window, image, READABLE)
            if moved and mask and not mask.exists():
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
        image: Path | QImage,
        mask: Path | None,
        recipe: Recipe,
        done: Callable[[Result], object],
        resume: bool = False,
    ) -> None:
        """With `resume`, a frozen recipe that a new fit reproduces is live again."""
        document = self._document

        def work() -> tuple[Result, str]:
            source = Source(read_picture(_pixels(image), recipe.levels))
            truth, problem = try_truth(mask, source.picture)
            report("Counting colours")
            live = recipe.with_settings()
            same = resume and np.array_equal(source.run(live).centroids, recipe.centroids or ())
            with refusing("open", source.picture.path or Path("the image")):
                result = document.live.derive(source, live if same else recipe, truth)
            # Drawing happens on the window's thread, which must never wait for the compiler.
            result.table.look_up(source.picture.pixels[:1, :1], None)
            drawing.warm_up()
            return result, problem

        def deliver(loaded: tuple[Result, str]) -> None:
            document.tell("")
            done(loaded[0])
            if loaded[1]:
                document.complain(loaded[1])

        self.worker.replace(f"Opening {shown(image) if isinstance(image, Path) else 'the image'}", work, deliver)
