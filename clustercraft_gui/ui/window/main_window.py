"""Assembles the window from its parts."""

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QSplitter, QStackedWidget, QToolBar, QToolButton, QWidget

from ...core.model.recipe import Recipe
from ..canvas.camera import Camera
from ..canvas.playback import Player
from ..canvas.stage import Stage
from ..canvas.timeline import Timeline
from ..canvas.tools import Tools
from ..canvas.view_controls import ViewControls
from ..document import Document
from ..drawer.drawer import Drawer
from ..opening import Loader
from ..panels.sidebar import Sidebar
from ..widgets import dialogs
from ..widgets.controls import action, boxed, button, column
from ..widgets.drops import DropArea, pass_drops_on
from ..widgets.remembered import recall, remember
from ..widgets.theme import Theme, set_icon
from ..workers import Worker
from .export import Exporter
from .file_actions import FileActions
from .filmstrip import Filmstrip
from .status import Banner, Doubts, StatusBar
from .welcome import Welcome


def _splitter(orientation: Qt.Orientation, main: QWidget, side: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    splitter.addWidget(main)
    splitter.addWidget(side)
    splitter.setStretchFactor(0, 1)
    return splitter


def _fill(menu: QMenu, *entries: QAction | QMenu | None) -> QMenu:
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)
    return menu


class MainWindow(QMainWindow):
    crashed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.theme = Theme(self)
        document = self.document = Document(self)
        self.player, self.camera, self.tools = Player(document), Camera(self), Tools(self, document)
        self.exporter = Exporter(self, document)
        loader = self.loader = Loader(self, document, self.exporter.may_replace)
        self.files = FileActions(self, loader)
        self.welcome, self.banner = Welcome(loader, self.files.open), Banner(document)
        self.stage, self.timeline = Stage(document, self.camera, self.tools, loader), Timeline(document, self.player)
        self.doubts = Doubts(document)
        self.drawer = Drawer(document, self.player, loader, self.theme)
        self.sidebar = Sidebar(document, loader, self.drawer.tuning.search)
        self.filmstrip = Filmstrip(document, loader, self.drawer.measurements.measure)
        self.views = ViewControls(document, self.camera, self.theme)
        stoppable = [loader.worker, document.jobs, loader.masks, document.live]
        self.status = StatusBar(document, self.camera, [loader.starter, *stoppable, loader.surveyor], stoppable)
        self.setStatusBar(self.status)
        self._lay_out()
        self._add_menus()
        self._add_toolbar()
        self.crashed.connect(lambda details: dialogs.unexpected_error(self, details))
        document.opened.connect(self._show_work)
        document.images_changed.connect(self._show_work)
        self._show_work()
        self.drawer.toggled.connect(self.filmstrip.make_room)
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() - QSize(0, 40)))
        self.restoreGeometry(recall("geometry", QByteArray()))
        self._sides.restoreState(recall("sides", QByteArray()))

    def _lay_out(self) -> None:
        images = column(self.stage, self.doubts, self.timeline, self.filmstrip, spacing=0)
        images.setStretch(0, 1)
        work = _splitter(Qt.Orientation.Vertical, boxed(images), self.drawer)
        self._sides = _splitter(Qt.Orientation.Horizontal, work, self.sidebar)
        self._sides.setSizes([1000, self.sidebar.minimumWidth()])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._sides)
        everything = DropArea()
        everything.dropped.connect(self.loader.open_mime)
        layout = column(self.banner, self._pages, spacing=0)
        layout.setStretch(1, 1)
        everything.setLayout(layout)
        self.setCentralWidget(everything)
        pass_drops_on(everything)

    def _add_menus(self) -> None:
        files, exporter, views, side, drawer = self.files, self.exporter, self.views, self.sidebar, self.drawer
        keys, history, bar = QKeySequence.StandardKey, self.document.history, self.menuBar()
        self.undo, self.redo = history.createUndoAction(self, "&Undo"), history.createRedoAction(self, "&Redo")
        for each, shortcut, icon in ((self.undo, keys.Undo, "undo"), (self.redo, keys.Redo, "redo")):
            each.setShortcuts(shortcut)
            each.setIconVisibleInMenu(False)
            set_icon(each, icon)
        self._exports = _fill(QMenu("&Export", self), *exporter.exports.values())
        _fill(
            bar.addMenu("&File"),
            *(
                files.open,
                files.open_folder,
                files.recent,
                _fill(QMenu("Open Sa&mple", self), *self.welcome.samples),
                None,
            ),
            *(side.truth.load, side.truth.remove, None),
            *(exporter.save, exporter.save_as, self._exports, None),
            action(self, "&Quit", self.close, "Ctrl+Q"),
        )
        _fill(
            bar.addMenu("&Edit"),
            self.undo,
            self.redo,
            action(self, "&Start Over", lambda: self.document.edit("Start over", Recipe())),
            None,
            exporter.copy,
            files.paste,
            None,
            views.deselect,
        )
        _fill(
            bar.addMenu("&View"),
            *(*views.styles.values(), None, *views.zoom_actions, None, drawer.show_plots, drawer.close_drawer, None),
            _fill(QMenu("&Theme", self), *views.themes.values()),
        )
        run = _fill(
            bar.addMenu("&Run"),
            *(*self.timeline.menu_actions, None, side.clusters.fewer, side.clusters.more),
            *(drawer.show_sweep, drawer.tuning.search, None, self.status.cancel),
        )
        steer = _fill(
            bar.addMenu("&Steer"),
            *(side.classes.add, side.classes.adopt, None, side.picks.lock, side.picks.start, None),
            *(side.region.include, side.region.exclude, side.region.scale),
        )
        batch = _fill(
            bar.addMenu("&Batch"),
            *self.filmstrip.menu_actions,
            None,
            drawer.measurements.measure,
            drawer.measurements.overlays,
        )
        _fill(bar.addMenu("&Help"), action(self, "&About ClusterCraft", lambda: dialogs.about(self)))
        self._need_an_image = [
            run.menuAction(),
            steer.menuAction(),
            batch.menuAction(),
            drawer.show_plots,
            drawer.show_sweep,
        ]

    def _add_toolbar(self) -> None:
        toolbar = self._toolbar = QToolBar("Main", self, movable=False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.toggleViewAction().setVisible(False)
        export = button(action(self, "Export", lambda: None, icon="export"), "")
        export.setMenu(self._exports)
        self._exports.aboutToHide.connect(lambda: export.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
        export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.views.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for group in (
            (button(self.files.open, "", "Open"), button(self.undo, "", ""), button(self.redo, "", "")),
            (self.views,),
            (button(self.drawer.show_sweep, ""), button(self.drawer.show_plots, ""), export),
        ):
            if toolbar.actions():
                toolbar.addSeparator()
            for widget in group:
                toolbar.addWidget(widget)
        self.addToolBar(toolbar)

    def _show_work(self) -> None:
        source = self.document.source
        working = bool(source or self.document.images)
        if self._pages.currentIndex() != working:
            self._pages.setCurrentIndex(working)
            self.sidebar.clusters.k.slider.setFocus()
        self._toolbar.setVisible(working)
        for each in self._need_an_image:
            each.setEnabled(working)
        self.setWindowTitle(
            f"{source.picture.name.replace('[*]', '[*][*]')} – ClusterCraft" if source else "ClusterCraft"
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        busy = any(not task.cancelled for task in self.document.jobs.tasks if task.writes)
        if (
            busy and not dialogs.confirm(self, "Stop writing and quit?", "An export or batch is still running.")
        ) or not self.exporter.may_replace():
            event.ignore()
            return
        remember("geometry", self.saveGeometry())
        remember("sides", self._sides.saveState())
        self.player.stop()
        workers = self.findChildren(Worker)
        for worker in workers:
            worker.cancel()
        for worker in workers:
            worker.close()
        event.accept()
