from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import f1_score, jaccard_score, precision_score, recall_score

from clustercraft_gui import segment
from clustercraft_gui.core.model.recipe import PixelClass, TruthRules
from clustercraft_gui.core.scoring.ground_truth import TruthValue
from clustercraft_gui.core.scoring.meaning import truth_classes
from clustercraft_gui.core.scoring.metrics import pooled, score
from tests.scenes import disc, leaf


def classes(count):
    values = [TruthValue(str(number), f"name{number}", f"#0000{number:02x}") for number in range(count)]
    return truth_classes(values, TruthRules())


@given(arrays(np.int64, st.tuples(st.integers(1, 7), st.just(2)), elements=st.integers(1, 50)))
def test_one_object_gets_the_best_of_all_subsets_that_leave_a_background(overlap):
    subsets = [np.array(chosen) for chosen in product([False, True], repeat=len(overlap)) if not all(chosen)]
    best = max(overlap[chosen, 1].sum() / (overlap[:, 1].sum() + overlap[chosen, 0].sum()) for chosen in subsets)
    assert score(overlap, classes(2)).jaccard == pytest.approx(best)


@given(arrays(np.int64, st.tuples(st.integers(1, 8), st.integers(2, 5)), elements=st.integers(0, 9)), st.randoms())
def test_cluster_numbers_do_not_matter(overlap, random):
    shuffled = overlap[random.sample(range(len(overlap)), len(overlap))]
    first, second = (score(table, classes(overlap.shape[1])) for table in (overlap, shuffled))
    assert first.jaccard == second.jaccard
    assert first.rows[0].labels


def test_the_measures_agree_with_scikit_learn():
    pixels, truth = leaf(noise=20)
    result = segment(pixels, k=6, truth=truth)
    predicted = np.array(result.score.match)[result.labels].ravel()
    references = {"jaccard": jaccard_score, "dice": f1_score, "precision": precision_score, "recall": recall_score}
    for measure, reference in references.items():
        expected = reference(truth.ravel(), predicted, labels=[1, 2], average="macro")
        assert result.score.mean(measure) == pytest.approx(expected)
    assert 0.3 < result.jaccard < 0.99


def test_a_class_without_a_cluster_scores_zero_with_a_note():
    pixels, truth = leaf()
    result = segment(pixels, k=2, truth=truth)
    assert sorted(row.jaccard for row in result.score.objects)[0] == 0
    assert "k is too small" in result.notes[-1]


def test_an_empty_mask_has_no_jaccard():
    result = segment(leaf()[0], truth=np.zeros((90, 120), np.uint8))
    assert result.jaccard is None
    assert "undefined" in result.notes[-1]


def test_background_ignore_and_merge():
    pixels, truth = leaf()

    def roles(**options):
        result = segment(pixels, k=3, truth=truth, **options)
        assert result.jaccard == 1
        return [row.truth.name for row in result.score.objects]

    assert roles() == ["1", "2"]
    assert roles(background=1) == ["0", "2"]
    assert roles(background="none") == ["0", "1", "2"]
    assert roles(ignore=2) == ["1"]
    assert roles(merge={"plant": [1, 2]}) == ["plant"]


def test_without_black_the_border_decides_the_background():
    truth = np.where(disc(radius=44, x=60, y=45)[..., None], (0, 0, 255), (255, 0, 0)).astype(np.uint8)
    assert [row.truth.name for row in segment(truth, truth=truth).score.objects] == ["blue"]


def test_own_classes_pair_by_choice_then_name_then_overlap():
    overlap = np.array([[90, 0, 0], [0, 50, 1], [0, 1, 20]])

    def match(*own):
        return score(overlap, classes(3), [PixelClass("other", "#000000"), *own]).match

    assert match(PixelClass("a", "#000000"), PixelClass("b", "#000000")) == (0, 1, 2)
    assert match(PixelClass("NAME2", "#000000"), PixelClass("b", "#000000")) == (0, 2, 1)
    assert match(PixelClass("name2", "#000000", truth="1"), PixelClass("b", "#000000", truth="1")) == (0, 1, 1)


def test_pooling_counts_false_alarms_on_empty_masks():
    scores = [score(np.array(table), classes(2), match=(0, 1)) for table in ([[9, 0], [0, 6]], [[9, 0], [4, 0]])]
    assert [each.jaccard for each in scores] == [1, None]
    assert pooled(scores).jaccard == 0.6
