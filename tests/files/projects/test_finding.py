import pytest

from clustercraft_gui.files.projects.contents import Album, Contents, Photo, SavedProject
from clustercraft_gui.files.projects.finding import files_under, find_moved
from clustercraft_gui.files.projects.fingerprints import fingerprints_of
from tests.scenes import leaf, leaf_folder, photo, save


@pytest.fixture
def saved(tmp_path):
    images, masks = leaf_folder(tmp_path / "old", count=3)
    album = Album(tuple(Photo(path, masks / f"{path.stem}_mask.png") for path in sorted(images.iterdir())))
    return SavedProject(Contents(album=album), None, fingerprints_of(album.photos))


def found(saved, folder):
    moved = find_moved(files_under(folder), list(saved.fingerprints), saved)
    return {old.name: new.relative_to(folder).as_posix() for old, new in moved.items()}


def test_files_are_found_when_renamed_and_when_edited_after_moving_together(saved, tmp_path):
    new = (tmp_path / "old").rename(tmp_path / "new")
    (new / "images/leaf0.png").rename(new / "renamed.png")
    save(leaf(5)[1], new / "masks/leaf1_mask.png")
    places = found(saved, new)
    assert (len(places), places["leaf0.png"], places["leaf1_mask.png"]) == (6, "renamed.png", "masks/leaf1_mask.png")


def test_another_photo_of_the_same_name_is_not_taken(saved, tmp_path):
    for number in range(3):
        save(photo(number), tmp_path / f"other/images/leaf{number}.png")
    assert found(saved, tmp_path / "other") == found(saved, tmp_path / "other/images") == {}


def test_blank_masks_do_not_vouch_for_their_folder(tmp_path):
    for plot, shift in (("a", 0), ("b", 3)):
        for number in range(3):
            save(leaf(number + shift)[1] * (number == 0), tmp_path / f"{plot}/{number}.png")
    photos = tuple(Photo(tmp_path / f"{number}.jpg", tmp_path / f"a/{number}.png") for number in range(3))
    known = {path: each for path, each in fingerprints_of(photos).items() if each}
    assert "0.png" not in found(SavedProject(Contents(album=Album(photos)), None, known), tmp_path / "b")


def test_two_equal_photos_do_not_end_up_as_one_file(tmp_path):
    photos = tuple(Photo(save(leaf()[0], tmp_path / f"old/{name}.png")) for name in "ab")
    save(leaf()[0], tmp_path / "new/b.png")
    saved = SavedProject(Contents(album=Album(photos)), None, fingerprints_of(photos))
    assert found(saved, tmp_path / "new") == {"b.png": "b.png"}
