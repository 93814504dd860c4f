"""The centre and zoom that all panes watch."""

from PySide6.QtCore import QObject, QPointF, Signal

from ...core.drawing.viewport import Viewport
from ...core.model.picture import Picture
from ...jobs.segment.draw import Sampling

_MOST_ZOOM = 64.0


class Camera(QObject):
    """Zoom is in device pixels for each image pixel, in the segmented pane."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: Picture | None = None
        self.centre = QPointF()
        self.fit_zoom = 1.0
        self._zoom: float | None = None
        self._samplings: list[Sampling] = []

    @property
    def zoom(self) -> float:
        return self._zoom or self.fit_zoom

    def look_at(self, picture: Picture) -> None:
        """An image of the same size keeps the view, which helps to compare a series."""
        previous, self.picture, self._samplings = self.picture, picture, []
        if previous is None or previous.pixels.shape != picture.pixels.shape:
            self.fit()

    def fit(self) -> None:
        if self.picture:
            self._zoom, self.centre = None, QPointF(self.picture.width / 2, self.picture.height / 2)
            self.changed.emit()

    def zoom_to(self, zoom: float, fixed: QPointF | None = None) -> None:
        """The image point `fixed` stays where it is on screen."""
        zoom = min(max(zoom, min(self.fit_zoom / 2, 1)), max(_MOST_ZOOM, self.fit_zoom))
        centre = self.centre if fixed is None else fixed + (self.centre - fixed) * (self.zoom / zoom)
        self._zoom = zoom
        self.move_to(centre)

    def move_to(self, centre: QPointF) -> None:
        if self.picture:
            self.centre = QPointF(
                min(max(centre.x(), 0), self.picture.width), min(max(centre.y(), 0), self.picture.height)
            )
            self.changed.emit()

    def sampling(self, viewport: Viewport) -> Sampling:
        """Panes of one size share their samples."""
        assert self.picture
        for sampling in self._samplings:
            if sampling.viewport == viewport:
                return sampling
        self._samplings = [Sampling(self.picture, viewport), *self._samplings[:2]]
        return self._samplings[0]
