from dataclasses import replace
from pathlib import Path

import pytest

from clustercraft_gui import Recipe
from clustercraft_gui.core.labels.classes import add_class, edit_class
from clustercraft_gui.core.model.recipe import Cleanup, Validation
from clustercraft_gui.files.projects.contents import Album, Contents, Photo
from clustercraft_gui.files.sets.image_set import ImageSet
from clustercraft_gui.jobs.tune import Trial
from clustercraft_gui.project.autosave import Autosave
from clustercraft_gui.project.edits import objection_to_tuning, with_hand_settings, with_mask, with_masks, with_recipe
from clustercraft_gui.project.project import Project
from clustercraft_gui.project.workspace import Workspace

A, B = Path("/photos/a.png"), Path("/photos/b.png")
LEARNED = replace(add_class(Recipe()), centroids=((0.0, 0.0, 0.0),), validation=Validation(0.9, ""))
PAIR = Contents(LEARNED, Album((Photo(A, Path("/masks/a.png")), Photo(B)), True), A)


@pytest.fixture
def workspace():
    space = Workspace(Autosave())
    yield space
    space.autosave.close()


def test_undo_shows_the_photo_that_was_edited_but_stays_put_for_the_recipe(workspace):
    workspace.open("Open", Project(PAIR))
    workspace.edit("Remove the mask", with_mask(workspace.contents, None))
    workspace.edit("Change k", with_hand_settings(workspace.contents, k=3))
    workspace.go_to(B)
    workspace.undo()
    assert workspace.contents.current == B
    workspace.undo()
    assert workspace.contents == PAIR


def test_redo_cannot_throw_away_a_project_that_was_opened_after_an_undo(workspace):
    workspace.edit("Open a recipe", Contents(LEARNED))
    workspace.undo()
    workspace.open("Open", Project(PAIR))
    workspace.redo()
    assert workspace.contents == PAIR


def test_a_validation_outlasts_a_new_name_but_not_other_labels_or_masks():
    assert with_recipe(PAIR, edit_class(LEARNED, 1, name="rust")).recipe.validation
    assert not with_recipe(PAIR, replace(LEARNED, cleanup=Cleanup(2))).recipe.validation
    assert not with_mask(PAIR, Path("/other/a.png")).recipe.validation
    assert not with_masks(PAIR, ImageSet((A, B), {A: Path("/other/a.png")})).recipe.validation


@pytest.mark.parametrize(("yours", "stays"), [(0.7, False), (0.9, True)])
def test_tuned_settings_must_score_higher_than_yours(yours, stays):
    assert bool(objection_to_tuning(Contents(), Contents(), yours, Trial(Recipe(), 0.8))) == stays
