import shutil

from clustercraft_gui import Recipe, apply, segment
from clustercraft_gui.core.model.region import Region, Shape, rectangle
from clustercraft_gui.files.projects.contents import Album, Contents, Photo, SavedProject
from clustercraft_gui.files.projects.fingerprints import fingerprints_of
from clustercraft_gui.files.projects.storing import write_project
from tests.scenes import SPOT, leaf, leaf_folder


def test_a_project_of_one_photo_is_applied_as_its_recipe_is_and_its_region_follows_a_copy(tmp_path):
    images, _ = leaf_folder(tmp_path / "set", count=3)
    first, region = images / "leaf0.png", Region(120, 90, (Shape(rectangle((0, 0), (10, 10)), False),))
    made = segment(first, k=3, classes={"rust": [SPOT]})
    album = Album((Photo(first, region=region),))
    write_project(
        SavedProject(Contents(made.recipe, album, first), None, fingerprints_of(album.photos)),
        tmp_path / "a.clustercraft",
    )
    rows = apply(tmp_path / "a.clustercraft", shutil.copytree(images, tmp_path / "copy"), tmp_path / "out").rows
    assert [row.pixels for row in rows] == [10700, 10800, 10800]
    assert [row.parts[1].pixels for row in rows] == [(leaf(n, spot=n < 2)[1] == 2).sum() for n in range(3)]


def test_a_project_is_applied_to_its_images_and_masks_after_they_moved(tmp_path):
    images, masks = leaf_folder(tmp_path / "set", count=2)
    album = Album((Photo(images / "leaf0.png", masks / "leaf0_mask.png"),))
    saved = SavedProject(Contents(Recipe(), album, images / "leaf0.png"), None, fingerprints_of(album.photos))
    write_project(saved, tmp_path / "a.clustercraft")
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    rows = apply(tmp_path / "a.clustercraft", moved, tmp_path / "out").rows
    assert [(row.problem, row.jaccard) for row in rows] == [("", 1), ("", None)]
    assert "mask is missing" in apply(tmp_path / "a.clustercraft", moved / "images", tmp_path / "out").notes[-1]
