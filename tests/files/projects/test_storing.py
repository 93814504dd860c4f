import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from clustercraft_gui import FileError
from clustercraft_gui.files.projects.contents import Album, Contents, Photo, SavedProject
from clustercraft_gui.files.projects.storing import read_project, write_project
from tests.scenes import leaf, load

FIXTURE = Path(__file__).parents[2] / "fixtures" / "project-v2.clustercraft"


def document_in(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("project.json"))


def holds(new, old):
    """Whether the new document has all that the old one had, but for its version numbers."""
    if isinstance(old, dict):
        return all(key == "version" or holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old, strict=True)) if isinstance(old, list) else new == old


@pytest.mark.parametrize(("version", "lens"), [(1, "colour"), (2, "bands"), (3, "colour")])
def test_a_file_of_each_version_opens_whole(tmp_path, version, lens):
    fixture = FIXTURE.with_stem(f"project-v{version}")
    saved = read_project(shutil.copy(fixture, tmp_path / "a.clustercraft"))
    assert saved.contents.recipe.settings.by == lens
    assert [image.name for image in saved.contents.recipe.tuned_on] == ["leaf0.png"]
    first, second, pasted = saved.contents.album.photos
    assert (first.path, first.mask) == (tmp_path / "images/leaf0.png", tmp_path / "masks/leaf0_mask.png")
    assert (saved.contents.current, len(second.mask.files), second.region.width) == (second.path, 2, 120)
    assert load(pasted.path).size == (8, 6)
    assert saved.table.rows[first.number].pixels == tuple(np.bincount(leaf()[1].ravel()))
    write_project(saved, tmp_path / "b.clustercraft")
    old = document_in(fixture)
    if version < 3:
        old["recipe"]["validation"] = old.pop("validation")
    for photo in old["photos"]:
        del photo["tuned"]
    assert holds(document_in(tmp_path / "b.clustercraft"), old)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "newer ClusterCraft"),
        ({"format": "other"}, "not a ClusterCraft project"),
        ({"current": 3}, "current photo"),
        ({"photos": [{"path": 3}]}, "wrong value"),
        ({"spare_masks": ["a\0"]}, "not a path"),
    ],
)
def test_a_wrong_project_names_the_cause(tmp_path, change, cause):
    with zipfile.ZipFile(tmp_path / "a.clustercraft", "w") as archive:
        archive.writestr("project.json", json.dumps(document_in(FIXTURE) | change))
    with pytest.raises(FileError, match=cause):
        read_project(tmp_path / "a.clustercraft")


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "a.clustercraft").write_bytes(FIXTURE.read_bytes()[:-200])
    with pytest.raises(FileError, match="damaged"):
        read_project(tmp_path / "a.clustercraft")


def test_any_file_name_survives(tmp_path):
    paths = [tmp_path / name for name in ("é \n<b>.png", "pasted/a.png", os.fsdecode(b"\xe9.png"), "../up.png")]
    paths = [Path(os.path.normpath(path)) for path in paths]
    contents = Contents(album=Album(tuple(map(Photo, paths))), current=paths[2])
    write_project(SavedProject(contents), tmp_path / "a.clustercraft")
    assert read_project(tmp_path / "a.clustercraft").contents == contents


def test_saved_counts_open_whole(tmp_path):
    fixture = FIXTURE.with_stem("project-v3-objects")
    saved = read_project(shutil.copy(fixture, tmp_path / "a.clustercraft"))
    assert [(row.counts, round(row.shares_inside[0], 3)) for row in saved.table.rows.values()] == [
        ((0, 3, 3), 0.121),
        ((0, 3, 3), 0.125),
    ]
    write_project(saved, tmp_path / "b.clustercraft")
    assert holds(document_in(tmp_path / "b.clustercraft"), document_in(fixture))


def test_saved_marks_cover_the_same_pixels():
    photo = read_project(FIXTURE.with_stem("project-v3")).contents.album.photos[1]
    drawings = *photo.painting.drawings, photo.draft.drawing
    assert [np.count_nonzero(each.raster(sorted(each.names), 120, 90)) for each in drawings] == [66, 49, 1961]


def test_masks_that_version_2_learned_from_still_teach(tmp_path):
    document = document_in(FIXTURE) | {"validation": {"jaccard": 0.4, "subject": "object: white"}}
    document["recipe"]["learned_from"] = [{"name": "leaf0.png", "size": 1, "sha256": "0"}]
    with zipfile.ZipFile(tmp_path / "a.clustercraft", "w") as archive:
        archive.writestr("project.json", json.dumps(document))
    contents = read_project(tmp_path / "a.clustercraft").contents
    assert (contents.recipe.validation.jaccard, [photo.teaches for photo in contents.album.photos]) == (
        0.4,
        [True, False, False],
    )
