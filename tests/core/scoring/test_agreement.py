import numpy as np
import pytest
from scipy import stats

from clustercraft_gui.core.model.recipe import PixelClass
from clustercraft_gui.core.scoring.agreement import agreements
from clustercraft_gui.core.scoring.meaning import TruthClass
from clustercraft_gui.core.scoring.metrics import score

TRUE = [
    TruthClass(name, name, "#000000", (n,), (name,), frozenset([name]), background=not n)
    for n, name in enumerate("abc")
]
OWN = [PixelClass(name, "#000000") for name in "abc"]


def overlaps(count):
    random = np.random.default_rng(0)
    return random.integers(0, 200, (count, 3, 3)) + np.eye(3, dtype=int) * random.integers(0, 2000, (count, 3, 1))


def test_the_figures_and_intervals_are_those_of_scipy():
    tables = overlaps(25)
    found = agreements([score(table, TRUE, OWN) for table in tables])[1]
    hits, predicted, actual, total = tables[:, 1, 1], tables[:, 1].sum(1), tables[:, :, 1].sum(1), tables.sum((1, 2))
    references = {
        "jaccard": lambda i: hits[i].sum() / (predicted + actual - hits)[i].sum(),
        "precision": lambda i: hits[i].sum() / predicted[i].sum(),
        "recall": lambda i: hits[i].sum() / actual[i].sum(),
        "area_ratio": lambda i: predicted[i].sum() / actual[i].sum(),
        "bias": lambda i: ((predicted - actual) / total)[i].mean(),
        "r_squared": lambda i: np.corrcoef((predicted / total)[i], (actual / total)[i])[0, 1] ** 2,
    }
    for name, reference in references.items():
        estimate = getattr(found, name)
        low, high = stats.bootstrap(
            (np.arange(25),), reference, n_resamples=2000, method="percentile", rng=1
        ).confidence_interval
        assert estimate.value == pytest.approx(reference(np.arange(25)))
        assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=0.12 * (high - low))


def test_few_images_give_no_interval_and_equal_shares_no_correlation():
    assert agreements([score(table, TRUE, OWN) for table in overlaps(4)])[1].jaccard.low is None
    assert agreements([score(overlaps(1)[0], TRUE, OWN)] * 6)[1].r_squared.value is None


def test_shares_leave_out_what_the_total_does():
    table = np.array([[70, 0, 0], [10, 8, 2], [0, 2, 8]])
    scored = score(table, TRUE, [PixelClass("a", "#000000", counted=False), *OWN[1:]])
    assert [scored.shares(row) for row in scored.rows] == [(None, None), (20 / 30, 0.5), (10 / 30, 0.5)]
