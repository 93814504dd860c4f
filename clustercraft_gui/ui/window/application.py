"""Starts Qt and shows the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from ... import __version__
from ...files.resources import RESOURCES
from ...jobs.warm_up import compile_ahead
from .. import crashes
from .main_window import MainWindow


class Application(QApplication):
    """macOS hands over files as events, one for each. They arrive only once the event loop runs."""

    files_arrived = Signal(list)

    def __init__(self) -> None:
        self._arrived: list[Path] = []
        # macOS sends an event for each argument that Qt does not know of, the script among them.
        super().__init__(sys.argv)
        self.setApplicationName("ClusterCraft")
        self.setOrganizationName("ClusterCraft")
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("clustercraft")
        self.setWindowIcon(QIcon(str(RESOURCES / "clustercraft.png")))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._arrived.append(Path(event.file()))
            QTimer.singleShot(50, self, self._hand_over)
            return True
        return super().event(event)

    def _hand_over(self) -> None:
        paths, self._arrived = self._arrived, []
        if paths:
            self.files_arrived.emit(paths)


def tune_interpreter() -> None:
    """Workers then hand the GIL back quickly, and no collection walks the imported modules."""
    sys.setswitchinterval(0.0005)
    gc.freeze()


def run_window(files: Sequence[str]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = Application()
    window = MainWindow()
    crashes.listeners.append(window.crashed.emit)
    application.files_arrived.connect(window.opener.open)
    window.show()
    compile_ahead()
    tune_interpreter()
    # With files to open, this only tidies up, and can wait until they are shown.
    QTimer.singleShot(5000 if files else 0, window, window.welcome.look_for_last_work)
    window.opener.start([Path(name) for name in files])
    return application.exec()
