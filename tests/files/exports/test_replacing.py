"""Earlier results survive whatever stops a run, and other people's files survive every run."""

import errno
import itertools
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import PngImagePlugin

from clustercraft_gui import FileError, Recipe, apply, export, save_recipe, segment
from clustercraft_gui.files import access
from clustercraft_gui.jobs.batch import running as batch
from tests.scenes import leaf, leaf_folder, load, save

TWO, THREE = (Recipe().with_settings(k=k) for k in (2, 3))


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def images(tmp_path):
    return leaf_folder(tmp_path / "set", count=4)[0]


@pytest.fixture(params=["batch", "plates", "cutouts"])
def write(request, images):
    """Writes a set of files that differs with k."""

    def run(folder, k):
        if request.param == "batch":
            apply(Recipe().with_settings(k=k), sorted(images.iterdir())[:k], folder, overlays=k > 2)
        else:
            export(segment(images / "leaf0.png", k=k), request.param, folder)

    return run


def failing_at(monkeypatch, owner, name, call, error):
    real, calls = getattr(owner, name), itertools.count()

    def function(*arguments, **options):
        if next(calls) == call:
            raise error
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, function)


def test_a_run_leaves_nothing_of_the_earlier_one(tmp_path, write):
    write(tmp_path / "used", 4)
    write(tmp_path / "used", 2)
    write(tmp_path / "fresh", 2)
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh")
    assert {path.name for path in (tmp_path / "used").iterdir()} == {
        path.name for path in (tmp_path / "fresh").iterdir()
    }


@pytest.mark.parametrize(("owner", "name"), [(access._Output, "flush"), (Path, "rename")], ids=["write", "rename"])
def test_a_full_disk_at_any_step_leaves_the_earlier_results(tmp_path, monkeypatch, write, owner, name):
    write(tmp_path / "out", 3)
    before = contents(tmp_path / "out")
    for call in itertools.count():
        with monkeypatch.context() as patch:
            failing_at(patch, owner, name, call, OSError(errno.ENOSPC, "No space left on device"))
            try:
                write(tmp_path / "out", 2)
            except FileError as error:
                assert "no space left" in str(error)
                assert contents(tmp_path / "out") == before
            else:
                break
    write(tmp_path / "fresh", 2)
    assert call > 2 and contents(tmp_path / "out") == contents(tmp_path / "fresh")


KILLED = """
import os, sys
from pathlib import Path
from clustercraft_gui import Recipe, apply
rename, calls = Path.rename, []
def dying(*paths):
    if len(calls) == int(sys.argv[3]):
        os._exit(9)
    calls.append(rename(*paths))
Path.rename = dying
apply(Recipe().with_settings(k=2), sys.argv[1], sys.argv[2])
"""


@pytest.mark.parametrize("renames", [0, 6])
def test_after_a_kill_the_earlier_results_are_whole(tmp_path, images, monkeypatch, renames):
    apply(THREE, images, tmp_path / "out")
    before = contents(tmp_path / "out")
    assert subprocess.run([sys.executable, "-c", KILLED, images, tmp_path / "out", str(renames)]).returncode == 9
    assert (contents(tmp_path / "out").items() >= before.items()) == (renames == 0)
    # Even a run that then fails puts them back, and clears away what the killed one left.
    failing_at(monkeypatch, batch, "save_labels", 0, FileError("stop"))
    with pytest.raises(FileError):
        apply(TWO, images, tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_what_a_cancelled_run_finished_is_kept_apart_until_one_finishes(cli, tmp_path, images, monkeypatch):
    out = tmp_path / "out"
    apply(THREE, images, out)
    before = contents(out)
    save_recipe(TWO, tmp_path / "two.json")
    failing_at(monkeypatch, batch, "save_labels", 2, KeyboardInterrupt())
    status, _, errors = cli("apply", tmp_path / "two.json", images, "-o", out)
    assert status == 130 and "unfinished" in errors
    assert {name: content for name, content in contents(out).items() if "unfinished" not in name} == before
    table = (out / "unfinished/measurements.csv").read_text()
    assert table.count(",ok,") == len(list((out / "unfinished/labels").iterdir())) == 4 - table.count("cancelled") > 0
    assert len(apply(TWO, tmp_path, out).rows) == 4
    assert not (out / "unfinished").exists()


@pytest.mark.parametrize("name", ["measurements.csv", "recipe.json", "labels/leaf0.png"])
@pytest.mark.parametrize("earlier_batch", [False, True])
def test_a_file_that_we_did_not_write_is_replaced_only_on_request(tmp_path, images, name, earlier_batch):
    out = tmp_path / "out"
    (out / "labels").mkdir(parents=True)
    if earlier_batch:
        apply(THREE, images, out)
    (out / name).write_text("theirs")
    before = contents(out)
    with pytest.raises(FileError, match=Path(name).parts[-1 if earlier_batch else 0]):
        apply(TWO, images, out)
    assert contents(out) == before
    apply(TWO, images, out, overwrite=True)
    assert (out / name).read_bytes() != b"theirs"


def test_other_files_among_the_outputs_stay(tmp_path, write):
    write(tmp_path / "out", 3)
    theirs = [
        tmp_path / "out" / name for name in ("labels/notes.png", "leaf0-plate-mine.png", "leaf1-plate-00-ffffff.png")
    ]
    for path in theirs:
        save(leaf()[0], path)
    write(tmp_path / "out", 2)
    assert all(path.exists() for path in theirs)


def test_a_batch_of_the_first_release_is_still_ours(tmp_path, images):
    apply(THREE, images, tmp_path / "out")
    (tmp_path / "out/report.html").unlink()
    (tmp_path / "out/.clustercraft-batch").write_text(
        "ClusterCraft wrote the labels and overlays here, and may replace them.\n"
    )
    apply(TWO, images / "leaf0.png", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/labels").iterdir()] == ["leaf0.png"]


def test_two_runs_cannot_write_one_batch(tmp_path, images):
    def second_run(_):
        with pytest.raises(FileError, match="another run"):
            apply(THREE, images, tmp_path / "out")

    batch.apply(TWO, batch.ImageSet((images / "leaf0.png",)), tmp_path / "out", on_row=second_run)
    assert "cluster 2" not in (tmp_path / "out/measurements.csv").read_text()


@pytest.mark.parametrize("command", [("learn", "-o"), ("segment", "--save-recipe"), ("segment", "--swatches")], ids=str)
def test_json_of_another_kind_is_replaced_only_on_request(cli, tmp_path, images, command):
    arguments, labelme = (command[0], images / "leaf0.png", command[1], tmp_path / "leaf9.json"), '{"shapes": []}'
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    (tmp_path / "leaf9.json").write_text(labelme)
    status, _, errors = cli(*arguments)
    assert (status, (tmp_path / "leaf9.json").read_text()) == (1, labelme) and "--overwrite" in errors
    assert cli(*arguments, "--overwrite")[0] == 0


def test_a_retouched_plate_is_neither_removed_nor_replaced_unasked(tmp_path):
    two, three = (segment(leaf()[0], k=k) for k in (2, 3))
    export(three, "plates", tmp_path)
    retouched, note = max(tmp_path.iterdir()), PngImagePlugin.PngInfo()
    note.add_text("Software", "an editor")
    load(retouched).save(retouched, pnginfo=note)
    export(two, "plates", tmp_path)
    with pytest.raises(FileError, match="another program"):
        export(three, "plates", tmp_path)
    assert len(contents(tmp_path)) == 3 and b"an editor" in retouched.read_bytes()
    export(three, "plates", tmp_path, overwrite=True)
    assert b"an editor" not in retouched.read_bytes()


def test_a_run_that_measures_nothing_leaves_the_earlier_results(tmp_path, images):
    apply(TWO, images, tmp_path / "out")
    before = contents(tmp_path / "out")
    with pytest.raises(FileError, match="no such file"):
        apply(TWO, tmp_path / "mistyped", tmp_path / "out")
    assert contents(tmp_path / "out") == before
