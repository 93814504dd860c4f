import subprocess
import sys
import time
from pathlib import Path

import pytest

from clustercraft_gui import FileError, Recipe
from clustercraft_gui.core.labels.classes import add_class
from clustercraft_gui.core.model.recipe import Cleanup
from clustercraft_gui.core.model.region import Region, Shape, rectangle
from clustercraft_gui.core.model.settings import Settings
from clustercraft_gui.files.projects.contents import Album, Contents, Measurements, Photo
from clustercraft_gui.files.projects.pasted import keep_pasted
from clustercraft_gui.files.projects.storing import read_project, write_project
from clustercraft_gui.project import shelf
from clustercraft_gui.project.autosave import Autosave
from clustercraft_gui.project.edits import with_hand_settings, with_mask, with_recipe, with_shape
from clustercraft_gui.project.project import Project
from clustercraft_gui.project.shelf import Shelf
from clustercraft_gui.project.workspace import Workspace


@pytest.fixture
def start():
    """Stands for a running copy of the program."""
    started = []

    def another():
        problems = []
        started.append(Workspace(Autosave(problems.append)))
        return started[-1], problems

    yield another
    for workspace in started:
        workspace.autosave.close()


def one_photo(path, k=5):
    return Project(Contents(Recipe(Settings(k=k)), Album((Photo(path),)), path, Settings(k=k)))


def set_k(workspace, k):
    workspace.edit("Change k", with_hand_settings(workspace.contents, k=k))
    workspace.autosave.flush()


def k_in(file):
    return read_project(file).contents.recipe.settings.k


@pytest.fixture
def file(tmp_path):
    write_project(one_photo(tmp_path / "a.png").saved(), tmp_path / "a.clustercraft")
    return tmp_path / "a.clustercraft"


def test_every_change_goes_to_the_file_and_what_was_opened_is_kept_too(start, file):
    workspace, _ = start()
    workspace.open("Open", workspace.autosave.open_file(file)[0])
    set_k(workspace, 7)
    set_k(workspace, 8)
    (card,) = workspace.autosave.unsaved()
    assert (k_in(file), workspace.autosave.carry_on(card)[0].contents.recipe.settings.k) == (8, 5)


def test_a_second_copy_cannot_write_a_file_that_the_first_has_open(start, file):
    (first, _), (second, _) = start(), start()
    first.open("Open", first.autosave.open_file(file)[0])
    first.autosave.flush()
    project, note = second.autosave.open_file(file)
    second.open("Open", project)
    set_k(second, 9)
    with pytest.raises(FileError, match="another window"):
        second.save_as(file)
    set_k(first, 7)
    second.autosave.close()
    assert k_in(file) == 7 and "another window" in note
    third, _ = start()
    (card,) = (card for card in third.autosave.left_behind() if "opened" not in card.title)
    assert third.autosave.carry_on(card)[0].contents.recipe.settings.k == 9


def test_a_file_that_something_else_has_changed_is_not_written_over(start, file, tmp_path):
    workspace, problems = start()
    workspace.open("Open", workspace.autosave.open_file(file)[0])
    write_project(one_photo(tmp_path / "a.png", k=3).saved(), file)
    set_k(workspace, 7)
    assert k_in(file) == 3 and "changed or moved" in problems[-1]
    workspace.autosave.close()
    later, _ = start()
    assert "never reached" in later.autosave.open_file(file)[1]
    assert later.autosave.carry_on(later.autosave.left_behind()[0])[0].contents.recipe.settings.k == 7


def test_two_copies_that_carry_on_with_the_same_work_each_keep_their_own(start, tmp_path):
    earlier, _ = start()
    earlier.open("Open", one_photo(tmp_path / "a.png"))
    earlier.autosave.close()
    copies = [start()[0] for _ in range(2)]
    cards = [copy.autosave.left_behind()[0] for copy in copies]
    for copy, card, radius in zip(copies, cards, (1, 2), strict=True):
        copy.open("Open", copy.autosave.carry_on(card)[0])
        copy.edit("Smooth", with_recipe(copy.contents, Recipe(cleanup=Cleanup(radius))))
    for copy in copies:
        copy.autosave.close()
    later = start()[0].autosave
    assert {later.carry_on(card)[0].contents.recipe.cleanup.smooth for card in later.left_behind()} == {1, 2}


EDITING = """
import sys, time
from pathlib import Path
from clustercraft_gui.files.projects.contents import Album, Contents, Photo
from clustercraft_gui.project import autosave, edits, project, workspace

autosave._DELAY = 0.001
space, path = workspace.Workspace(autosave.Autosave()), Path(sys.argv[1], "a.png")
space.open("Open", project.Project(Contents(album=Album((Photo(path),)), current=path)))
if sys.argv[2] == "named":
    space.save_as(path.with_suffix(".clustercraft"))
for seed in range(10**6):
    space.edit("Seed", edits.with_hand_settings(space.contents, seed=seed))
    if seed == 20:
        space.autosave.flush()
        print(flush=True)
    time.sleep(0.001)
"""


@pytest.mark.parametrize("kind", ["named", "unnamed"])
def test_a_kill_amid_constant_saving_leaves_a_whole_and_recent_project(start, tmp_path, kind):
    autosave = start()[0].autosave
    with subprocess.Popen([sys.executable, "-c", EDITING, tmp_path, kind], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert autosave.left_behind() == []
        process.kill()
    (card,) = autosave.left_behind()
    project, _ = autosave.carry_on(card)
    assert project.contents.recipe.settings.seed >= 20 and (project.file is not None) == (kind == "named")


CORNER = Region(9, 9, (Shape(rectangle((0, 0), (3, 3))),))
WORK = {
    "class": lambda space: space.edit("", with_recipe(space.contents, add_class(space.contents.recipe))),
    "region": lambda space: space.open("", Project(with_shape(space.contents, CORNER))),
    "mask": lambda space: space.edit("", with_mask(space.contents, space.contents.current.with_name("mask.png"))),
    "table": lambda space: space.set_table(space.project, Measurements(Recipe(), Path(), (), None, "", 0, {})),
    "paste": lambda space: space.open("", one_photo(keep_pasted(b"image", ".png"))),
}


@pytest.mark.parametrize("kind", WORK)
def test_browsing_photos_pushes_no_work_off_the_shelf(start, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(shelf, "_MOST_KEPT", 3)
    workspace, _ = start()
    workspace.open("Open", one_photo(tmp_path / "work.png"))
    WORK[kind](workspace)
    worked_on = workspace.project.id
    for number in range(6):
        workspace.open(
            "Open", Project(with_hand_settings(one_photo(tmp_path / f"{number}.png").contents, lightness=0.5))
        )
    workspace.autosave.close()
    assert [card.id for card in start()[0].autosave.left_behind()] == [workspace.project.id, worked_on]


def test_the_shelf_keeps_the_latest_work_up_to_its_limit(start, tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "_MOST_KEPT", 4)
    workspace, _ = start()
    for number in range(6):
        workspace.open("Open", one_photo(tmp_path / f"{number}.png"))
        WORK["class"](workspace)
    workspace.autosave.close()
    assert [card.title for card in start()[0].autosave.left_behind()] == ["5.png", "4.png", "3.png", "2.png"]


def test_saving_needs_no_pause_in_the_edits_and_goes_on_after_any_error(start, file, monkeypatch):
    def fail_once(*_):
        monkeypatch.setattr(Shelf, "put", put)
        raise RuntimeError("unforeseen")

    put, (workspace, problems) = Shelf.put, start()
    monkeypatch.setattr(Shelf, "put", fail_once)
    workspace.open("Open", workspace.autosave.open_file(file)[0])
    while "" not in problems:
        workspace.edit("Seed", with_hand_settings(workspace.contents, seed=workspace.contents.recipe.settings.seed + 1))
        time.sleep(0.01)
    assert "unforeseen" in problems[0] and read_project(file).contents.recipe.settings.seed > 0
