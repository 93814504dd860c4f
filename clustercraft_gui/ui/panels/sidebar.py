"""The side bar: what everyone needs on top, and the rest in sections that open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QToolButton, QWidget

from ..canvas.tools import Tools
from ..document import Document
from ..opening import Opener
from ..widgets.controls import boxed, column
from ..widgets.theme import set_icon
from .classes import ClassesPanel
from .cleanup import CleanupPanel
from .clusters import ClustersPanel
from .lens import LensPanel
from .objects import ObjectsPanel
from .picks import PicksPanel
from .region import RegionPanel
from .settings import SettingsPanel, is_unusual
from .truth import TruthPanel


class Section(QFrame):
    """It opens by itself when its panel comes into use, so that nothing at work is hidden."""

    def __init__(self, title: str, panel: QWidget, in_use: Callable[[], object], document: Document) -> None:
        super().__init__()
        self.setObjectName("section")
        self._in_use, self._used = in_use, False
        self.header = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setText(title)
        self.header.setCheckable(True)
        self.header.setAccessibleName(title)
        self.header.setProperty("role", "section")
        self.header.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        inner = column(panel)
        inner.setContentsMargins(4, 0, 4, 10)
        self._body = boxed(inner)
        self.setLayout(column(self.header, self._body, margins=(10, 2), spacing=2))
        self.header.toggled.connect(self._show)
        document.project_changed.connect(self._follow)
        self._show(False)

    def _show(self, shown: bool) -> None:
        set_icon(self.header, "down" if shown else "right")
        self._body.setVisible(shown)

    def _follow(self) -> None:
        used, self._used = self._used, bool(self._in_use())
        self.header.setText(self.header.accessibleName() + ("  •" if self._used else ""))
        if self._used and not used:
            self.header.setChecked(True)


class Sidebar(QScrollArea):
    def __init__(self, document: Document, opener: Opener, tools: Tools, tune: QAction) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setObjectName("sidebar")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.lens, brush = LensPanel(document), tools.brush
        self.objects = ObjectsPanel(document, tools.objects)
        self.classes, self.picks = ClassesPanel(document, brush, opener), PicksPanel(document)
        self.clusters = ClustersPanel(document)
        self.truth = TruthPanel(document, opener, tune, partial(brush.pick_up, "truth"))
        self.region, self.cleanup, self.settings = (
            RegionPanel(document),
            CleanupPanel(document),
            SettingsPanel(document),
        )
        self.sections = {
            title: Section(title, panel, in_use, document)
            for title, panel, in_use in (
                ("Classes", self.classes, lambda: document.recipe.classes),
                ("Pick and lock", self.picks, lambda: document.recipe.settings.locks),
                ("Region and scale", self.region, self.region.is_in_use),
                ("Clean-up", self.cleanup, lambda: document.recipe.cleanup),
                ("Objects", self.objects, lambda: document.recipe.objects),
                ("Settings", self.settings, lambda: is_unusual(document.recipe)),
            )
        }
        for section in self.sections.values():
            section.header.clicked.connect(lambda _, section=section: self._reveal(section))
        self.classes.add.triggered.connect(lambda: self._reveal(self.sections["Classes"]))
        self.classes.add.triggered.connect(lambda: self.clusters.table.setFocus())
        self.objects.table_wanted.connect(lambda: self._reveal(self.sections["Objects"]))
        self._job: object = None
        document.tool_changed.connect(lambda: self._show_brush(document.tool.job))
        self.setWidget(boxed(column(self.lens, self.clusters, self.truth, *self.sections.values(), None, spacing=0)))
        self.setMinimumWidth(max(330, self.fontMetrics().horizontalAdvance("0") * 40))
        self.setMaximumWidth(560)
        self.verticalScrollBar().rangeChanged.connect(self._keep_width)

    def _keep_width(self, _: int, overflow: int) -> None:
        """The scroll bar lies over the margin. If it took room, the k slider would shift while it is dragged."""
        self.setViewportMargins(0, 0, -self.verticalScrollBar().sizeHint().width() if overflow else 0, 0)

    def _show_brush(self, job: object) -> None:
        earlier, self._job = self._job, job
        if job and job != earlier:
            self.sections["Classes"].header.setChecked(True)
            self._reveal(self.sections["Classes"])

    def _reveal(self, section: Section) -> None:
        """Once the layout has made room for it."""
        QTimer.singleShot(60, self, lambda: self.ensureWidgetVisible(section, 0, 0))
