import os
import shutil
import threading
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Public images and masks that may not be redistributed."""
    folder = Path(os.environ.get("CLUSTERCRAFT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set CLUSTERCRAFT_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Where unsaved work is kept."""
    folder = tmp_path_factory.getbasetemp() / "homes" / uuid.uuid4().hex
    monkeypatch.setenv("CLUSTERCRAFT_HOME", str(folder))
    # Only a test that asks for the model has it, whatever is on this machine.
    monkeypatch.setenv("CLUSTERCRAFT_MODEL", str(folder / "no model"))
    return folder


@pytest.fixture(autouse=True)
def short_search(request, monkeypatch):
    """Learning tries fewer settings and trains for less long, except in its own tests and the slow ones."""
    if request.path.parent.name != "learn" and not request.node.get_closest_marker("slow"):
        monkeypatch.setattr("clustercraft_gui.jobs.learn.validation._KS", (16,))
        monkeypatch.setattr("clustercraft_gui.jobs.learn.validation.LIGHTNESS_WEIGHTS", (1.0, 0.25))
        monkeypatch.setattr("clustercraft_gui.core.lenses.learned.training._STEPS_FOR_MASKS", 300)


@pytest.fixture(scope="session")
def model_folder():
    """The real model. It is downloaded on the first run, unless CLUSTERCRAFT_MODEL names its folder."""
    from clustercraft_gui.files import content_model

    content_model.ensure_model()
    return content_model.model_files()[-1].parent


@pytest.fixture
def model(home, model_folder, monkeypatch):
    monkeypatch.setenv("CLUSTERCRAFT_MODEL", str(model_folder))
    return model_folder


@pytest.fixture
def hub(home, model_folder, monkeypatch, tmp_path):
    """A computer without the model, and a server that has it."""
    from huggingface_hub import close_session, constants

    from tests.hub import Hub

    server = Hub((model_folder / "model.safetensors").read_bytes())
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.delenv("CLUSTERCRAFT_MODEL")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    yield server
    server.close()
    for thread in threading.enumerate():
        if thread.name == "download":
            thread.join()
    close_session()
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


@pytest.fixture
def cli(capsys):
    """Runs the command line, and returns its status, output and errors."""
    from clustercraft_gui.launch import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
