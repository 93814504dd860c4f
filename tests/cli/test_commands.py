import json
import os
import subprocess
import sys

import numpy as np
import pytest

from clustercraft_gui import segment
from tests.scenes import leaf, leaf_folder, load, save


@pytest.fixture
def image(tmp_path):
    return save(leaf()[0], tmp_path / "leaf.png")


def test_json_and_labels_equal_the_api(cli, image, tmp_path):
    status, output, _ = cli("segment", image, "-k", 4, "--seed", 3, "--labels", tmp_path / "labels.png", "--json")
    printed, result = json.loads(output), segment(image, k=4, seed=3)
    assert status == 0
    assert {
        "width": 120,
        "height": 90,
        "k": 4,
        "converged": True,
        "jaccard": None,
        "notes": [],
    }.items() <= printed.items()
    assert [cluster["centroid"] for cluster in printed["clusters"]] == result.centroids.tolist()
    assert np.array_equal(load(tmp_path / "labels.png"), result.labels)


def test_notes_go_to_standard_error_and_into_the_json(cli, image):
    _, output, errors = cli("segment", image, "-k", "auto", "--json")
    assert json.loads(output)["k"] == 3
    assert errors == f"note: {json.loads(output)['notes'][0]}\n"


def test_classes_region_and_scale(cli, image):
    steering = "--class", "leaf=#3c9632", "--class", "spot=#e6c828", "--uncounted", "other", "--include", "0,0,40,90"
    spot = json.loads(cli("segment", image, "-k", 3, *steering, "--scale", "10=2mm", "--json")[1])["classes"][2]
    drawn = leaf()[1][:, :40]
    assert (spot["share"], spot["area"]) == pytest.approx(
        ((drawn == 2).sum() / (drawn > 0).sum(), (drawn == 2).sum() * 0.04)
    )


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["-k", "0"], 2),
        (["-k", "many"], 2),
        (["--init", "#12"], 2),
        (["-o", "out.xyz"], 2),
        (["--view", "errors", "-o", "out.png"], 2),
        (["--include", "1,2,3"], 2),
        (["-o", "same.png", "--labels", "same.png"], 2),
        (["--truth", "missing.png"], 1),
        (["-o", "leaf.png"], 1),
        (["-o", "missing/out.png"], 1),
    ],
)
def test_exit_status_and_one_clear_error(cli, image, monkeypatch, arguments, status):
    monkeypatch.chdir(image.parent)
    found, output, errors = cli("segment", image, *arguments)
    assert (found, output) == (status, "")
    assert "error: " in errors.splitlines()[-1]
    assert list(image.parent.iterdir()) == [image]


def test_learn_and_apply(cli, tmp_path):
    images, masks = leaf_folder(tmp_path)
    learned = cli(
        "learn", *sorted(images.iterdir())[:2], "--truth", masks, "--merge", "plant=1,2", "-o", tmp_path / "r.json"
    )
    assert "Cross-validated Jaccard 1.00000" in learned[1]
    (images / "bad.jpg").write_text("no")
    status, output, errors = cli(
        "apply", tmp_path / "r.json", images, "-o", tmp_path / "out", "--truth", masks, "--json"
    )
    printed = json.loads(output)
    assert (status, printed["held_out"], printed["jaccard"]) == (1, 4, 1)
    assert printed["rows"][1]["plant pixels"] == (leaf(0)[1] > 0).sum()
    assert "error: bad.jpg" in errors


def loaded_modules(*arguments, **environment):
    report = "import sys, atexit; atexit.register(lambda: print(*sys.modules))"
    script = f"{report}; from clustercraft_gui.launch import main; sys.exit(main())"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | environment).split()


def test_help_loads_neither_numba_nor_qt_and_segment_no_qt(image):
    assert not {"numpy", "numba", "PySide6"} & set(loaded_modules("--help"))
    assert {"numba", "PySide6", "onnxruntime", "huggingface_hub"} & set(loaded_modules("segment", image)) == {"numba"}


KERNEL = "from clustercraft_gui.core.lenses.colour import coordinates; print(coordinates(['#ffffff'], 'lab').tolist())"


def start_kernel(**environment):
    return subprocess.Popen(
        [sys.executable, "-c", KERNEL], stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )


@pytest.mark.slow
def test_two_copies_at_once_and_then_a_damaged_cache(tmp_path):
    for _ in range(2):
        for copy in [start_kernel(NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]:
            assert copy.communicate()[0] == "[[100.0, 0.0, 0.0]]\n"
        for entry in tmp_path.rglob("*.nb?"):
            entry.write_bytes(b"damaged")


def test_no_cache_folder_can_be_written(image):
    only_that_folder = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert (
        start_kernel(NUMBA_CACHE_DIR=str(image / "cache"), **only_that_folder).communicate()[0]
        == "[[100.0, 0.0, 0.0]]\n"
    )


@pytest.mark.parametrize("arguments", [["segmnet", "a.jpg"], ["a.jpg", "-k", "3"]])
def test_a_mistyped_command_opens_no_window(cli, arguments):
    assert cli(*arguments)[0] == 2


@pytest.mark.parametrize(
    ("text", "area"),
    [("2.5E-1mm", 1 / 16), ("1e+1nm", 100), ("2=1e1mm", 25), ("1e-3", None), ("300dpi", None), ("4px", None)],
)
def test_a_scale_does_not_take_part_of_its_number_for_a_unit(cli, image, text, area):
    status, output, _ = cli("segment", image, "-k", 1, "--scale", text, "--json")
    cluster = None if status else json.loads(output)["clusters"][0]
    assert (cluster and cluster["area"] / cluster["pixels"]) == area
