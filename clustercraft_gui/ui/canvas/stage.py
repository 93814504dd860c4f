"""The panes: original, segmented and, once it is loaded, the ground truth."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from ...core.model.colours import over_photos
from ...core.model.text import count_of, score_text, shown
from ...core.runtime.arrays import Pixels
from ...jobs.segment.draw import FALSE_ALARM, HIT, MISS, Sampling, draw_frame, draw_marks, draw_photo, draw_truth
from ...jobs.segment.frame import Frame
from ..document import Document
from ..opening import Opener
from ..widgets.controls import ElidedLabel, boxed, column, label, row, swatch
from ..widgets.drops import DropArea
from .camera import Camera
from .objects import ShownObjects
from .pane import ORIGINAL, SEGMENTED, TRUTH, Pane
from .tool_hint import ToolHint
from .tools import Tools

_GAP, _TITLE = 12, 26


def _truth_picture(frame: Frame, sampling: Sampling) -> Pixels:
    return draw_truth(frame.truth, frame.truth_classes, sampling) if frame.truth else draw_photo(sampling)


def _legend() -> QWidget:
    layout = row(spacing=4)
    for name, colour in (("hit", HIT), ("miss", MISS), ("false alarm", FALSE_ALARM)):
        dot = label()
        dot.setPixmap(swatch(colour).pixmap(12))
        layout.addWidget(dot)
        layout.addWidget(label(name + " ", "muted"))
    return boxed(layout)


class Stage(QFrame):
    def __init__(self, document: Document, camera: Camera, tools: Tools, opener: Opener) -> None:
        super().__init__()
        self.setObjectName("stage")
        self.setMinimumSize(360, 170)
        self._document, self._camera = document, camera
        shared = document, camera, tools
        self.original = Pane(ORIGINAL, *shared, self._original_picture, self._original_depends_on)
        self.segmented = Pane(
            SEGMENTED,
            *shared,
            lambda frame, seen: draw_frame(frame, document.view, seen),
            lambda frame: (frame, document.view),
        )
        self.truth = Pane(
            TRUTH, *shared, _truth_picture, lambda frame: (frame.truth, frame.truth_classes, frame.counted)
        )
        self.segmented.has_wipe = True
        self._details = {pane: ElidedLabel() for pane in (self.original, self.segmented, self.truth)}
        self._jaccard, self._legend = label(role="strong"), _legend()
        truth_area = DropArea()
        truth_area.dropped.connect(opener.open_truth_mime)
        self._frames: dict[Pane, QWidget] = {
            self.original: QWidget(),
            self.segmented: QWidget(),
            self.truth: truth_area,
        }
        for pane, frame in self._frames.items():
            extras = (self._legend, self._jaccard) if pane is self.segmented else ()
            title = boxed(row(label(pane.accessibleName(), "strong"), self._details[pane], *extras, spacing=8))
            title.setFixedHeight(_TITLE)
            frame.setLayout(column(title, pane, spacing=0))
            frame.setParent(self)
            frame.hide()
        self._has_truth = False
        self.problem = label(role="muted", wrap=True)
        self.problem.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.problem.setParent(self)
        # Over the titles, so that taking up a tool does not move the image under the pointer.
        self._hint = ToolHint(document, tools, self)
        document.frame_changed.connect(self._refresh)
        document.view_changed.connect(self._refresh)
        document.tool_changed.connect(self._arrange)
        tools.brush.picked_up.connect(self.original.setFocus)
        tools.objects.sought.connect(partial(self._seek, tools.objects))

    def _seek(self, shown: ShownObjects) -> None:
        if shown.found and shown.selected:
            left, top, right, bottom = shown.found.objects.boxes[shown.selected - 1].tolist()
            self.segmented.bring_into_view(QRectF(left, top, right + 1 - left, bottom + 1 - top))

    def _original_depends_on(self, frame: Frame) -> Hashable:
        job = self._document.tool.job
        return frame if job == "truth" or (job and frame.painting.corrections) else frame.counted, job

    def _original_picture(self, frame: Frame, sampling: Sampling) -> Pixels:
        """With the brush in hand, the photo shows the corrections, or the ground truth that is being drawn."""
        job, photo = self._document.tool.job, self._document.contents.photo
        if job in ("teach", "correct") and frame.corrections is not None:
            return draw_marks(sampling, frame.corrections, [part.colour for part in frame.classes])
        if job == "truth" and photo and photo.draft and frame.truth and not frame.truth.path:
            return draw_marks(
                sampling, frame.truth.raster, [over_photos(value.colour) for value in frame.truth.values[1:]]
            )
        return draw_photo(sampling, frame)

    def _refresh(self) -> None:
        frame = self._document.frame
        self.problem.setText(self._document.problem)
        self.problem.setVisible(frame is None)
        if frame is None:
            self._camera.picture = None
            for each in self._frames.values():
                each.hide()
            return
        picture, truth = frame.picture, frame.truth
        if picture is not self._camera.picture or self._has_truth != bool(truth):
            self._has_truth = bool(truth)
            self._camera.look_at(picture)
            self._arrange()
        self._details[self.original].setText(f"{picture.name} · {picture.width} × {picture.height}")
        classes = f" in {len(frame.classes)} classes" if frame.classes else ""
        lens = "" if frame.by == "colour" else f" · by {frame.by}"
        mode = "fitted alone · " if self._document.images else ""
        if frame.run.frozen:
            mode = "frozen · "
        parts = f"{mode}{count_of(frame.k, 'cluster')}{classes}"
        if frame.recipe.is_taught:
            parts = f"{len(frame.classes)} learned classes"
        if self._document.view.style == "unsure":
            parts = "unsure where it glows"
        self._details[self.segmented].setText(
            parts + lens + " · corrected" * bool(frame.labelling.painting.corrections)
        )
        self._details[self.truth].setText(shown(truth.path) if truth and truth.path else "")
        self._jaccard.setText(f"{frame.score.title} {score_text(frame.jaccard)}" if frame.score else "")
        self._legend.setVisible(self._document.view.style == "errors")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.problem.setGeometry(self.rect().adjusted(4 * _GAP, 0, -4 * _GAP, 0))
        self._hint.setGeometry(0, 0, self.width(), _TITLE + _GAP // 2)
        self._arrange()

    def _arrange(self) -> None:
        """Takes the layout that shows most of the images, and fits the camera to it."""
        picture = self._camera.picture
        if picture is None:
            return

        main = 0 if self._document.tool.job == "truth" else 1  # a ground truth is drawn on the photo

        def zooms(cells: list[QRect]) -> float:
            fits = [
                max(0.0, min(cell.width() / picture.width, (cell.height() - _TITLE) / picture.height)) for cell in cells
            ]
            return fits[main] * min(fits)

        area = self.rect().adjusted(_GAP, _GAP // 2, -_GAP, -_GAP)
        layouts = [_split(area, 2 + self._has_truth, across) for across in (True, False)]
        if self._has_truth:
            third = (area.width() - _GAP) // 3
            upper, truth = _split(QRect(area.x(), area.y(), third, area.height()), 2, across=False)
            large = area.adjusted(third + _GAP, 0, 0, 0)
            layouts.append([large, upper, truth] if main == 0 else [upper, large, truth])
        for frame, cell in zip(self._frames.values(), max(layouts, key=zooms), strict=False):
            frame.setGeometry(cell)
            if layout := frame.layout():
                layout.setGeometry(frame.rect())
        for pane, frame in self._frames.items():
            frame.setVisible(pane is not self.truth or self._has_truth)
        self._camera.fit_zoom = self.segmented.fit_zoom
        self._camera.changed.emit()


def _split(area: QRect, count: int, across: bool) -> list[QRect]:
    size = ((area.width() if across else area.height()) + _GAP) // count
    if across:
        return [QRect(area.x() + index * size, area.y(), size - _GAP, area.height()) for index in range(count)]
    return [QRect(area.x(), area.y() + index * size, area.width(), size - _GAP) for index in range(count)]
