import pytest
from PySide6.QtCore import QSettings, QThread

from clustercraft_gui.ui.widgets import dialogs
from tests.ui.driver import Driver


@pytest.fixture
def app(qtbot, tmp_path, monkeypatch):
    """The real window, with its preferences in a temporary folder. It must close without a thread left."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences"))
    driver = Driver(qtbot, monkeypatch)
    yield driver
    monkeypatch.setattr(dialogs, "unsaved_work", lambda parent: "discard")
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    assert driver.window.close()
    assert not any(thread.isRunning() for thread in driver.window.findChildren(QThread))
    driver.window.deleteLater()
