"""The empty state: a drop target and the samples."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QBrush, QIcon, QImage, QImageReader, QPainter
from PySide6.QtWidgets import QFrame, QToolButton

from ...files.resources import RESOURCES
from ...project.project import has_work, title_of
from ...project.shelf import Card
from ..document import Document
from ..opening import Opener
from ..widgets.controls import ElidedLabel, action, boxed, button, column, label, row, to_icon
from ..widgets.drops import DropArea
from ..widgets.table import time_text
from ..workers import Worker

SAMPLES = {
    "Coffee": ("coffee.jpg",),
    "Cat": ("cat.jpg",),
    "Leaves, with ground truth": ("leaves.jpg", "leaves_mask.png"),
    "Coins: try Content": ("coins.png",),
}
_INVITATION = "Drop a photo here"
_THUMBNAIL = QSize(162, 108)


def _thumbnail(name: str) -> QIcon:
    reader = QImageReader(str(RESOURCES / "samples" / name))
    reader.setScaledSize(reader.size().scaled(_THUMBNAIL * 2, Qt.AspectRatioMode.KeepAspectRatioByExpanding))
    image = QImage(_THUMBNAIL * 2, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QBrush(reader.read()))
        painter.drawRoundedRect(image.rect(), 16, 16)
    return to_icon(image)


class Welcome(QFrame):
    def __init__(self, document: Document, opener: Opener, open_action: QAction) -> None:
        super().__init__()
        self.setObjectName("welcome")
        self.samples: list[QAction] = []
        cards = row(None, spacing=10)
        for name, names in SAMPLES.items():
            sample = action(self, name, partial(opener.open, [RESOURCES / "samples" / file for file in names]))
            sample.setIcon(_thumbnail(names[0]))
            card = button(sample, "sample")
            card.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            card.setIconSize(_THUMBNAIL)
            cards.addWidget(card)
            self.samples.append(sample)
        cards.addStretch(1)
        logo = label()
        logo.setPixmap(QIcon(str(RESOURCES / "clustercraft.png")).pixmap(72))
        choose: QToolButton = button(action(self, "Choose a photo…", open_action.trigger), "primary")
        title = label(_INVITATION, "title")
        opener.worker.busy_changed.connect(lambda: title.setText("Opening…" if opener.worker.tasks else _INVITATION))
        lines = (
            logo,
            title,
            label("or paste one. A photo with its mask, a folder or a project works too.", "muted"),
            choose,
        )
        target = DropArea("drop")
        target.dropped.connect(opener.open_mime)
        target.setFixedWidth(720)
        target.setLayout(column(*(row(None, line, None) for line in lines), margins=(24, 26), spacing=12))
        self._cards: list[Card] = []
        self.carry_on = action(self, "Carry on", lambda: opener.carry_on(self._cards[0]))
        self.last_work = ElidedLabel("")
        self._offer = boxed(row(self.last_work, button(self.carry_on), margins=(14, 0)))
        self._offer.setFixedWidth(target.width())
        policy = self._offer.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # it arrives late, and must not move the samples under the pointer
        self._offer.setSizePolicy(policy)
        self._offer.hide()
        self._autosave, self._worker = document.workspace.autosave, Worker(self)
        self._document, self._opener, self._project = document, opener, document.project
        document.images_changed.connect(self._look_for_work_on_these)
        invitation = row(None, label("Or try a sample", "muted"), None)
        self.setLayout(
            column(
                None,
                column(row(None, target, None), row(None, self._offer, None), spacing=8),
                column(invitation, cards, spacing=6),
                None,
                margins=(12, 12),
                spacing=8,
            )
        )

    def look_for_last_work(self) -> None:
        self._worker.submit("Looking for earlier work", self._autosave.left_behind, self._offer_latest)

    def _look_for_work_on_these(self) -> None:
        """Someone who opens the same photos again, rather than their project, would think that all is lost."""
        document, earlier = self._document, self._project
        project = self._project = document.project
        if project is earlier or project.file or has_work(project.contents):
            return
        title = title_of(project.contents)

        def offer(cards: list[Card]) -> None:
            card = next((card for card in cards if card.has_work and card.title == title), None)
            if card and document.project is project:
                words = f"You have earlier work on {title}, from {time_text(card.time)}."
                document.offered.emit(words, "Carry on", partial(self._opener.carry_on, card))

        self._worker.submit("Looking for earlier work", self._autosave.left_behind, offer)

    def _offer_latest(self, cards: list[Card]) -> None:
        if cards:
            self._cards = cards
            self.last_work.setText(f"Your last work, {time_text(cards[0].time)}: {cards[0].title}")
            self._offer.show()
