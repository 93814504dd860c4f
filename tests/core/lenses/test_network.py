import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from clustercraft_gui.files.content_model import load_network
from scripts.compile_network import FOLDER, compiled
from tests.scenes import load
from tests.ui.driver import SAMPLES

# In a process of its own, since PyTorch's libraries and warnings would stay for all later tests.
REFERENCE = """
import sys, numpy as np, torch
from transformers import Dinov2Config, Dinov2Model

config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
model = Dinov2Model.from_pretrained(sys.argv[1], config=config)
mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
image = torch.tensor((np.load("rgb.npy") / 255 - mean) / deviation).float()[None]
with torch.no_grad():
    np.save("features.npy", model(image).last_hidden_state[0, 1:].numpy())
"""


def coffee(rows, columns):
    image = load(SAMPLES / "coffee.jpg").resize((14 * columns, 14 * rows))
    return np.moveaxis(np.asarray(image), -1, 0).astype(np.float32)


@pytest.mark.skipif(not find_spec("transformers"), reason="the `reference` extra is not installed")
@pytest.mark.slow
def test_the_features_equal_those_of_transformers(model, tmp_path):
    rgb = coffee(9, 41)  # the positions shrink one way and stretch the other
    np.save(tmp_path / "rgb.npy", rgb)
    subprocess.run([sys.executable, "-c", REFERENCE, model], cwd=tmp_path, check=True)
    features = load_network().features(rgb, np.full((9, 41), True))
    assert abs(features - np.load(tmp_path / "features.npy")).max() < 1e-3 * features.std()


def test_a_patch_that_is_not_kept_is_never_seen(model):
    rgb, kept = coffee(5, 6), np.indices((5, 6))[1] < 4
    before = load_network().features(rgb, kept)
    rgb[:, :, 4 * 14 :] = 0
    assert before.shape == (20, 384) and np.array_equal(load_network().features(rgb, kept), before)


def test_the_graphs_are_compiled_from_their_text():
    sources = list(FOLDER.glob("*.txt"))
    assert sources and all(source.with_suffix(".onnx").read_bytes() == compiled(source) for source in sources)
