import numpy as np
import pytest

from clustercraft_gui import Recipe
from clustercraft_gui.core.model.recipe import TruthRules
from clustercraft_gui.core.scoring.meaning import truth_classes
from clustercraft_gui.files.images.reading import read_picture
from clustercraft_gui.files.truth.own_masks import write_draft
from clustercraft_gui.files.truth.reading import ClassMasks, read_truth
from clustercraft_gui.project.drafts import draft_of_mask
from tests.scenes import CONTENTS, leaf, save

CLASSES = leaf()[1]


@pytest.mark.parametrize(
    "mask",
    [
        *(CONTENTS[name](0) for name in ("plant", "black leaf", "classes", "1 on 2", "colours")),
        np.uint8([0, 128, 255])[CLASSES],
        np.uint16([0, 300, 7000])[CLASSES],
        np.uint8([(0, 0, 0, 0), (0, 0, 0, 255), (255, 0, 0, 255)])[CLASSES],
        np.uint8([(0, 0, 0, 255), (255, 255, 255, 255), (0, 0, 0, 0)])[CLASSES],
        np.uint8([0, 1, 255])[CLASSES],
        CLASSES * 0,
        None,
    ],
)
def test_a_mask_that_is_drawn_on_and_saved_keeps_its_values(tmp_path, mask):
    if mask is None:
        source = ClassMasks(
            tuple((name, save(CONTENTS[name](0), tmp_path / f"{name}.png")) for name in ("leaf", "rust"))
        )
    else:
        source = save(mask, tmp_path / "old.png")
    picture = read_picture(leaf()[0])
    old = read_truth(source, picture)
    write_draft(draft_of_mask(old, Recipe()), tmp_path / "new.png")
    new = read_truth(tmp_path / "new.png", picture)
    described = [
        np.array([f"{own.value} {own.name} {own.colour}" for own in each.values])[each.raster] for each in (old, new)
    ]
    assert np.array_equal(*described) and not new.is_own_result
    roles = [
        {(c.name, c.background, c.ignored) for c in truth_classes(each.values, TruthRules())} for each in (old, new)
    ]
    assert roles[0] == roles[1]
