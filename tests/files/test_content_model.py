import os
import subprocess
import sys

import pytest

from clustercraft_gui import FileError, segment
from clustercraft_gui.files.content_model import REVISION, ensure_model, model_files
from tests.scenes import photo, save, weave


def test_the_model_is_fetched_once_and_only_for_content(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "the user's own")
    segment(photo(), by="texture")
    assert not hub.requests
    assert segment(weave()[0], by="content", k=2).k == 2
    assert all(REVISION in path and "authorization" not in headers for path, headers in hub.requests)
    hub.requests.clear()
    ensure_model()
    assert not hub.requests


def test_a_timeout_of_decades_does_not_stop_the_download(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    ensure_model()
    assert model_files()[0].read_bytes() == hub.content


def test_a_damaged_download_is_refused_and_then_replaced(hub):
    whole, hub.content = hub.content, hub.content[:-1] + b"?"
    with pytest.raises(FileError, match="arrived damaged"):
        ensure_model()
    hub.content = whole
    ensure_model()
    assert model_files()[0].read_bytes() == whole


def test_offline_there_is_one_sentence(hub, cli, tmp_path):
    hub.close()
    status, output, errors = cli("segment", save(photo(), tmp_path / "a.png"), "--by", "content")
    assert (status, output, errors.count("\n")) == (1, "", 1) and "could not be downloaded" in errors


@pytest.mark.parametrize(("content", "cause"), [(None, "no model.safetensors"), (b"short", "damaged")])
def test_a_named_folder_is_all_that_is_tried(hub, cli, tmp_path, monkeypatch, content, cause):
    monkeypatch.setenv("CLUSTERCRAFT_MODEL", "")  # so that it is put back
    if content:
        (tmp_path / "model.safetensors").write_bytes(content)
    status, _, errors = cli("segment", save(photo(), tmp_path / "a.png"), "--by", "content", "--model", tmp_path)
    assert (status, errors.count("\n"), hub.requests) == (1, 1, []) and cause in errors


def test_content_loads_no_pytorch_and_switches_telemetry_off(model, tmp_path):
    code = (
        "import os, sys; from clustercraft_gui.files.content_model import load_network; load_network();"
        "assert 'torch' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    kept = {name: os.environ[name] for name in ("CLUSTERCRAFT_MODEL", "SYSTEMROOT") if name in os.environ}
    subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path), **kept}, check=True)
