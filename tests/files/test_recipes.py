import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from clustercraft_gui import FileError, export, load_recipe, save_recipe, segment
from clustercraft_gui.files.recipes import load_linked_recipe
from tests.scenes import cells, disc, leaf, painted, photo, save

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_version_opens_whole(tmp_path, version):
    work = load_linked_recipe(FIXTURES / f"recipe-v{version}.json")
    result = segment(work.image, recipe=work.recipe)
    assert [(part.name, part.pixels) for part in result.classes] == [("other", 7039), ("leaf", 1708), ("spot", 253)]
    assert (result.classes[2].area, result.classes[2].share) == pytest.approx((2.53, 253 / 1961))
    save_recipe(work.recipe, tmp_path / "again.json")
    assert load_recipe(tmp_path / "again.json") == work.recipe


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("v3", [7039, 1961]),
        ("v3-content", [81360, 115347, 43293]),
        ("v4", [8839, 1708, 253]),
        ("v4-content", [0, 39306, 77046]),
    ],
)
def test_a_saved_lens_still_sees_the_same(name, pixels, model):
    work = load_linked_recipe(FIXTURES / f"recipe-{name}.json")
    # Processors round differently.
    assert [part.pixels for part in segment(work.image, recipe=work.recipe).parts] == pytest.approx(pixels, rel=0.002)


def test_saved_rules_still_count_the_same():
    result = segment(painted(cells()), recipe=FIXTURES / "recipe-v4-objects.json")
    assert result.object_counts == {"other": 0, "cell": 3, "nucleus": 3}
    assert (result.unit, *result.objects["area"]) == ("µm", *result.objects["pixels"] / 4)


def test_a_hairline_that_version_1_learned_as_a_class_is_still_scored(tmp_path):
    pixels, mask = leaf(spot=False)[0], np.uint8([0, 128, 255])[disc(radius=26) * 1 + disc()]
    classes = [{"name": name, "colour": "#000000", "truth": name} for name in ("0", "128", "255")]
    document = {"format": "clustercraft-recipe", "version": 1, "classes": classes, "truth": {"background": "0"}}
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert len(segment(pixels, truth=mask, recipe=tmp_path / "old.json").score.objects) == 2


@pytest.mark.parametrize("options", [{}, {"space": "rgb", "lightness": 0.5}, {"lightness": 0, "smooth": 3}, {"k": 256}])
@pytest.mark.parametrize("grey", [False, True])
def test_a_recipe_gives_identical_labels_on_its_own_image(tmp_path, options, grey):
    made = segment(save(photo()[..., 0] if grey else photo(), tmp_path / "old/a.png"), **options)
    export(made, "recipe", tmp_path / "old/a.json")
    work = load_linked_recipe(Path(shutil.move(tmp_path / "old", tmp_path / "new")) / "a.json")
    assert np.array_equal(segment(work.image, recipe=work.recipe).labels, made.labels)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "newer ClusterCraft"),
        ({"format": "other"}, "not a ClusterCraft recipe"),
        ({"settings": {"k": 0}}, "k must be a whole number from 1 to 256"),
        ({"settings": {"k": "five"}}, "settings.k"),
        ({"cleanup": {"smoth": 2}}, "unknown field, 'smoth'"),
        ({"settings": {"by": "texture"}}, "need the axes of their lens"),
        ({"axes": {"weights": [[1, 2, float("inf")]], "offset": [0, 0, 0]}}, "finite"),
        ({"centroids": [[1, 2]]}, "centroids"),
        ({"centroids": [[1, 2, float("nan")]]}, "outside the colour space"),
        ({"anchors": [{"colour": "#000000", "class_number": 9}]}, "class that does not exist"),
    ],
)
def test_a_wrong_recipe_names_the_cause(tmp_path, change, cause):
    (tmp_path / "r.json").write_text(json.dumps(json.loads((FIXTURES / "recipe-v1.json").read_text()) | change))
    with pytest.raises(FileError, match=cause):
        load_recipe(tmp_path / "r.json")
