"""Assembles the window from its parts."""

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QSplitter, QStackedWidget, QToolBar, QToolButton, QWidget

from ...core.model.text import shown
from ..canvas.camera import Camera
from ..canvas.playback import Player
from ..canvas.stage import Stage
from ..canvas.timeline import Timeline
from ..canvas.tools import Tools
from ..canvas.view_controls import ViewControls
from ..document import Document
from ..drawer.drawer import Drawer
from ..opening import Opener
from ..panels.sidebar import Sidebar
from ..widgets import dialogs
from ..widgets.controls import action, boxed, button, column
from ..widgets.drops import DropArea, pass_drops_on
from ..widgets.remembered import recall, remember
from ..widgets.theme import Theme
from ..workers import Worker
from .export import ExportActions
from .file_actions import FileActions
from .filmstrip import Filmstrip
from .history import HistoryActions
from .saving import FileNotice, SaveActions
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
        opener = self.opener = Opener(self, document)
        self.files, self.history = FileActions(self, document, opener), HistoryActions(self, document)
        self.save, self.export_actions = SaveActions(self, document), ExportActions(self, document)
        self.welcome, self.banner = Welcome(document, opener, self.files.open), Banner(document)
        self.notice = FileNotice(document, opener)
        self.stage, self.timeline = Stage(document, self.camera, self.tools, opener), Timeline(document, self.player)
        self.doubts = Doubts(document)
        self.drawer = Drawer(document, self.player, self.tools.objects, self.theme)
        self.sidebar = Sidebar(document, opener, self.tools, self.drawer.tune.search)
        self.sidebar.objects.table_wanted.connect(self.drawer.open_objects)
        self.filmstrip = Filmstrip(document, opener, self.tools.brush, self.files.add, self.drawer.measurements.measure)
        self.drawer.measurements.table.addActions([self.filmstrip.learn, self.filmstrip.remove])
        self.drawer.measurements.chosen.connect(self.filmstrip.select)
        self.filmstrip.selected.connect(self.drawer.measurements.select)
        self.views = ViewControls(document, self.camera, self.theme)
        stoppable = [opener.worker, self.sidebar.lens.model.worker, document.jobs, opener.masks, document.live]
        stoppable.append(self.tools.objects.worker)
        self.status = StatusBar(document, self.camera, [opener.starter, *stoppable, opener.lookout.surveyor], stoppable)
        self.setStatusBar(self.status)
        self._lay_out()
        self._add_menus()
        self._add_toolbar()
        self.crashed.connect(lambda details: dialogs.unexpected_error(self, details))
        document.project_changed.connect(self._show_work)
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
        everything.dropped.connect(self.opener.open_mime)
        layout = column(self.notice, self.banner, self._pages, spacing=0)
        layout.setStretch(2, 1)
        everything.setLayout(layout)
        self.setCentralWidget(everything)
        pass_drops_on(everything)

    def _add_menus(self) -> None:
        files, export_actions, views, side, drawer = (
            self.files,
            self.export_actions,
            self.views,
            self.sidebar,
            self.drawer,
        )
        history, save, bar = self.history, self.save, self.menuBar()
        self._exports = _fill(QMenu("&Export", self), *export_actions.exports.values())
        _fill(
            bar.addMenu("&File"),
            *(
                files.open,
                files.open_folder,
                files.add,
                files.recent,
                _fill(QMenu("Open Sa&mple", self), *self.welcome.samples),
                None,
            ),
            *(side.truth.load, side.truth.remove, None),
            *(save.project, save.project_as, save.recipe, self._exports, None),
            action(self, "&Quit", self.close, "Ctrl+Q"),
        )
        _fill(
            bar.addMenu("&Edit"),
            self.history.undo,
            self.history.redo,
            history.start_over,
            None,
            export_actions.copy,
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
            *(*self.timeline.menu_actions, None, _fill(QMenu("Cluster B&y", self), *side.lens.lenses.values())),
            *(side.clusters.fewer, side.clusters.more),
            *(drawer.show_sweep, drawer.tune.search, None, self.status.cancel),
        )
        steer = _fill(
            bar.addMenu("&Steer"),
            *(*side.classes.brush.menu_actions, None),
            *(side.classes.add, side.classes.adopt, None, side.picks.lock, side.picks.start, None),
            *(side.region.include, side.region.exclude, side.region.scale, side.region.pixel_size, None),
            *(side.objects.toggle, side.objects.show_table),
        )
        batch = _fill(
            bar.addMenu("&Batch"),
            *self.filmstrip.menu_actions,
            self.filmstrip.suggestion.go,
            None,
            drawer.measurements.measure,
            drawer.measurements.overlays,
            drawer.measurements.show_table,
            drawer.measurements.open_report,
        )
        _fill(bar.addMenu("&Help"), action(self, "&About ClusterCraft", lambda: dialogs.about(self)))
        self._need_an_image = [
            run.menuAction(),
            steer.menuAction(),
            batch.menuAction(),
            drawer.show_plots,
            drawer.show_sweep,
            files.add,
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
            (button(self.files.open, "", "Open"), button(self.history.undo, "", ""), button(self.history.redo, "", "")),
            (button(self.sidebar.classes.brush.toggle, ""),),
            (self.views,),
            (button(self.drawer.show_sweep, ""), button(self.drawer.show_plots, ""), export),
        ):
            if toolbar.actions():
                toolbar.addSeparator()
            for widget in group:
                toolbar.addWidget(widget)
        self.addToolBar(toolbar)

    def _show_work(self) -> None:
        path, file = self.document.path, self.document.project.file
        working = path is not None
        page = self._sides if working else self.welcome
        if self._pages.currentWidget() is not page:
            self._pages.setCurrentWidget(page)
            self.sidebar.clusters.k.slider.setFocus()
        self._toolbar.setVisible(working)
        for each in self._need_an_image:
            each.setEnabled(working)
        names = [shown(each).replace("[*]", "[*][*]") for each in (path, file) if each]
        self.setWindowTitle(" – ".join([*names, "ClusterCraft"]))

    def changeEvent(self, event: QEvent) -> None:
        """Someone who comes back to the window may have edited a mask, or plugged in a disk."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.opener.lookout.check_files()
        super().changeEvent(event)

    def _may_quit(self) -> bool:
        is_writing = any(not task.cancelled for task in self.document.jobs.tasks if task.writes)
        if is_writing and not dialogs.confirm(self, "Stop writing and quit?", "Results are still being written."):
            return False
        return self.save.may_quit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_quit():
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
        self.document.workspace.autosave.close()
        event.accept()
