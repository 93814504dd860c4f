"""Makes sure that the content model is here, and asks before it is downloaded."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from ...files import content_model
from ..document import Document
from ..widgets import dialogs
from ..workers import Worker


class ModelGetter(QObject):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self._parent = parent
        self.worker = Worker(self)
        self.worker.failed.connect(document.complain)

    def get(self, then: Callable[[], object]) -> None:
        """Calls `then` once the model is ready, and never if it is declined or cannot be had."""
        if not self.worker.is_busy:
            self.worker.submit(
                "Loading the content model",
                content_model.needs_fetching,
                lambda missing: self._ask(then) if missing else then(),
            )

    def _ask(self, then: Callable[[], object]) -> None:
        source = dialogs.source_of_model(self._parent, content_model.REPOSITORY, content_model.MEGABYTES)
        if source == "download":
            self.worker.submit("Downloading the content model", content_model.fetch_model, lambda _: then())
        elif source == "folder" and (
            folder := dialogs.folder(self._parent, f"Choose the folder with {content_model.FILE}")
        ):
            self.worker.submit(
                "Reading the content model", partial(content_model.copy_model_from, folder), lambda _: then()
            )
