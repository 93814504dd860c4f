import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from clustercraft_gui import SettingError, export, segment
from tests.scenes import LEAF, SPOT, cells, load, painted


@pytest.fixture
def drawn(monkeypatch):
    """The figures that were saved."""
    figures, savefig = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, *a, **k: figures.append(figure) or savefig(figure, *a, **k))
    return figures


def test_a_figure_has_its_width_its_panels_and_a_true_scale_bar(tmp_path, drawn):
    classes = {"_cell $x^$": [LEAF], "核": [SPOT]}
    result = segment(painted(cells()), truth=cells(), k=3, classes=classes, scale=(0.5, "um"))
    export(result, "figure", tmp_path / "f.png", width=127)
    image, (figure,) = load(tmp_path / "f.png"), drawn
    assert image.width == 1500 and round(image.info["dpi"][0]) == 300
    texts = " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())
    assert all(
        words in texts for words in ("Photo", "Result", "Ground truth", "_cell $x^$", "核", "20 µm", "Jaccard 1.000")
    )
    (bar,) = figure.axes[0].artists
    assert bar.size_bar.get_children()[0].get_width() == 40
    row = np.asarray(image.convert("RGB"))[140]
    assert result.classes[1].colour in {"#" + bytes(pixel).hex() for pixel in row[500:1000]}


def test_a_pdf_has_its_width_and_says_that_its_score_was_tuned(cli, tmp_path, drawn):
    from tests.scenes import save

    image, mask = save(painted(cells()), tmp_path / "a.png"), save(cells(), tmp_path / "m.png")
    assert (
        cli("segment", image, "--truth", mask, "--tune", "--figure", tmp_path / "f.pdf", "--figure-width", 254)[0] == 0
    )
    assert re.search(rb"/MediaBox \[ 0 0 720 ", (tmp_path / "f.pdf").read_bytes())
    assert any("tuned on this mask" in " ".join(text.get_text().split()) for text in drawn[0].findobj(Text))


def test_the_drawn_scale_bar_has_its_length(tmp_path):
    export(segment(np.full((200, 300, 3), 200, np.uint8), k=1), "figure", tmp_path / "f.png", width=60)
    image = np.asarray(load(tmp_path / "f.png").convert("L"))[:, :354]
    rows = np.flatnonzero((image == 200).sum(axis=1) > 100)
    photo, bar = (image[rows] == 200).sum(axis=1).max(), (image[rows] < 60).sum(axis=1).max()
    assert bar == pytest.approx(photo / 3, abs=2)  # 100 of 300 pixels


def test_a_width_out_of_range_is_refused(tmp_path):
    with pytest.raises(SettingError, match="60 to 1000 mm"):
        export(segment(painted(cells())), "figure", tmp_path / "f.png", width=5)
