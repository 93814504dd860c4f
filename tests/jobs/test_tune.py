import numpy as np

from clustercraft_gui import Segmenter
from tests.scenes import leaf


def test_trying_other_settings_keeps_the_run_in_use():
    pixels, truth = leaf()
    segmenter = Segmenter(pixels, truth=truth, smooth=2)
    first = segmenter.fit()
    labels = first.labels
    segmenter.sweep()
    segmenter.best_settings()
    recoloured = segmenter.fit(palette="classic")
    assert np.shares_memory(recoloured.labels, labels)
    assert recoloured.run.number == first.run.number != segmenter.fit(k=3).run.number
