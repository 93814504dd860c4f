"""Keeps the row and the files of a measured photo in step with its corrections."""

from collections.abc import Sequence

from PySide6.QtCore import QObject

from ...core.model.text import shown
from ...core.runtime.errors import FileError
from ...files.projects.contents import Photo, Row
from ...project.table import corrected_row, with_row
from ..document import Document


class RowFollower(QObject):
    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document = document
        self._is_busy = False
        self._failed: list[Photo] = []

    def follow(self, photos: Sequence[Photo]) -> None:
        """Takes the first of these that can be brought up to date. Its new row leads to the next call."""
        document = self._document
        project, table, images = document.project, document.project.table, document.contents.album.images
        if self._is_busy or table is None or document.contents.needs_teaching:
            return
        # New strokes take a photo out of the held-out score, which only measuring all can work out.
        usable = (each for each in photos if table.rows[each.number].learned or not each.painting.strokes)
        photo = next((each for each in usable if table.rows[each.number].pixels and each not in self._failed), None)
        if photo is None:
            return
        levels, outcome = document.survey.levels, list[Row | str]()

        def work() -> None:
            try:
                outcome.append(corrected_row(table, photo, images, levels))
            except FileError as error:
                outcome.append(str(error))

        def end() -> None:
            self._is_busy = False
            for row in outcome:
                if isinstance(row, str):
                    self._failed = [*self._failed[-50:], photo]
                    document.complain(f"The row of {shown(photo.path)} is outdated, so measure again. {row}")
                elif project.table is table:
                    document.workspace.set_table(project, with_row(table, photo, row))

        self._is_busy = True
        task = document.jobs.submit("Updating the row", work, lambda _: None)
        task.writes, task.ended = True, end
