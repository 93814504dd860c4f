import pytest
from PySide6.QtCore import QSettings, QThread

from clustercraft_gui.ui.widgets import dialogs
from tests.ui.driver import Driver


@pytest.fixture
def start(qtbot, tmp_path, monkeypatch):
    """Starts a real window, with its preferences in a temporary folder. Each must close without a thread left."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences"))
    drivers = []

    def another():
        drivers.append(Driver(qtbot, monkeypatch))
        return drivers[-1]

    yield another
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    for driver in drivers:
        assert driver.window.close()
        assert not any(thread.isRunning() for thread in driver.window.findChildren(QThread))
        driver.window.deleteLater()


@pytest.fixture
def app(start):
    return start()
