"""Looks through the project's files in the background, whenever they are other ones."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject

from ..files.projects.contents import Photo
from ..files.projects.fingerprints import fingerprints_of
from ..jobs.survey import Survey, survey
from .document import Document
from .workers import Worker


class Lookout(QObject):
    """It finds which files are missing or changed, and makes the survey of a set."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._files: object = None
        self._checker, self.surveyor = Worker(self), Worker(self)
        document.images_changed.connect(self._follow)
        document.files_may_have_changed.connect(self.check_files)

    def _follow(self) -> None:
        document = self._document
        images = document.contents.album.images
        files = document.project, images.images, images.masks
        if files != self._files:
            self._files = files
            self.check_files()
            self._survey(document.survey)
        elif document.contents.photo:
            self._check([document.contents.photo])

    def _survey(self, earlier: Survey) -> None:
        images = self._document.images
        self.surveyor.cancel()
        if images:
            self.surveyor.submit("Looking through the set", lambda: survey(images, earlier), self._document.set_survey)

    def check_files(self) -> None:
        self._checker.cancel()
        self._check(self._document.contents.album.photos)

    def _check(self, photos: Sequence[Photo]) -> None:
        document, project = self._document, self._document.project

        def note(found: dict[Path, str | None]) -> None:
            earlier, missing = project.fingerprints, project.missing
            document.workspace.note_files(project, found)
            renewed = {
                path
                for path, known in found.items()
                if known and (path in missing or earlier.get(path, known) != known)
            }
            if renewed and project is document.project:
                self._survey(Survey())
                if document.contents.photo and renewed.intersection(document.contents.photo.files):
                    document.read_again()

        self._checker.submit("Checking the files", lambda: fingerprints_of(photos), note)
