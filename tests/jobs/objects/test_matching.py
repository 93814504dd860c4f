import json

import numpy as np
import pytest
from PIL import Image

from clustercraft_gui import apply, segment
from clustercraft_gui.core.scoring.metrics import Detection
from tests.scenes import CELL_CLASSES, cells, disc, painted, read_csv, save


def detections(result):
    return [row.detection for row in result.object_score.rows if row.is_object]


def boxes(count):
    """Numbered squares, the first two of which touch; and a photo that lacks the last and has one more."""
    numbers = np.zeros((200, 300), np.uint16)
    corners = [(4 + 12 * (index // 24), 4 + 12 * (index % 24)) for index in range(count)]
    corners[1] = 4, 11
    for number, (y, x) in enumerate(corners, 1):
        numbers[y : y + 7, x : x + 7] = number
    seen = (numbers > 0) & (numbers < count)
    seen[190:197, 4:11] = True
    return numbers, painted(seen), corners


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("form", ["png", "double", "coco", "labelme"])
def test_objects_are_found_missed_and_false(tmp_path, count, form):
    numbers, pixels, corners = boxes(count)
    image, truth = save(pixels, tmp_path / "a.png"), tmp_path / "truth.json"
    if form == "coco":
        outlines = [[x, y, x + 7, y, x + 7, y + 7, x, y + 7] for y, x in corners]
        annotations = [{"image_id": 1, "category_id": 1, "segmentation": [outline]} for outline in outlines]
        truth.write_text(json.dumps({"images": [{"id": 1, "file_name": "a.png"}], "annotations": annotations}))
    elif form == "labelme":
        shapes = [{"label": "seed", "shape_type": "rectangle", "points": [[x, y], [x + 6, y + 6]]} for y, x in corners]
        truth.write_text(json.dumps({"shapes": shapes}))
    else:
        truth = save(np.kron(numbers, np.ones((2, 2), np.uint16)) if form == "double" else numbers, tmp_path / "m.png")
    result = segment(image, k=2, truth=truth)
    # The two that touch are found as one, which is over half of neither.
    assert detections(result) == [Detection(count - 3, 3, 2)]
    assert result.census.matches.is_numbered


def test_a_turned_mask_turns_its_numbers(tmp_path):
    numbers, pixels, _ = boxes(300)
    exif = Image.Exif()
    exif[274] = 6
    save(pixels, tmp_path / "a.png", exif=exif)
    assert detections(segment(tmp_path / "a.png", k=2, truth=numbers)) == [Detection(297, 3, 2)]


def test_a_plain_mask_has_its_pieces_for_objects_and_says_so(cli, tmp_path):
    numbers, pixels, _ = boxes(30)
    image, mask = save(pixels, tmp_path / "a.png"), save(numbers > 0, tmp_path / "m.png")
    _, output, errors = cli("segment", image, "-k", 2, "--truth", mask, "--objects", tmp_path / "o.csv", "--json")
    row = json.loads(output)["score"]["classes"][1]
    assert (row["found"], row["missed"], row["false"]) == (28, 1, 1) and "those that touch count as one" in errors


def test_true_cells_include_their_nuclei_and_follow_the_border_rule():
    classes = cells()
    result = segment(painted(classes), truth=classes, inside={"nucleus": "cell"}, border=False, **CELL_CLASSES)
    assert detections(result)[0] == Detection(3, 0, 0)


def test_an_object_on_ignored_pixels_is_not_false():
    classes = cells()
    mask = np.where(classes == 2, 255, classes).astype(np.uint8)
    result = segment(painted(classes > 0), k=2, truth=mask, ignore=255)
    assert detections(result) == [Detection(4, 0, 0)]


def ringed(nucleus=7, centres=((40, 50), (110, 50), (185, 60), (70, 105))):
    classes = np.zeros((120, 200), np.uint8)
    for x, y in centres:
        classes[disc(120, 200, x, y, 22)], classes[disc(120, 200, x, y, nucleus)] = 1, 2
    return classes


def test_the_nucleus_of_a_cell_at_the_border_is_not_missed():
    result = segment(painted(ringed()), truth=ringed(), inside={"nucleus": "cell"}, border=False, **CELL_CLASSES)
    assert detections(result) == [Detection(2, 0, 0)] * 2


def test_against_a_mask_of_whole_cells_their_nuclei_are_not_false():
    pixels = painted(ringed())
    inner, outer = (f"cluster {label}" for label in segment(pixels, k=3).labels[50, [40, 55]])
    assert detections(segment(pixels, truth=ringed() > 0, k=3, inside={inner: outer})) == [Detection(4, 0, 0)]


def test_objects_are_matched_as_the_whole_set_reads_a_mask(tmp_path):
    for number, nucleus in enumerate((8, 8, 8, 20.5)):  # alone, the last one's thin cytoplasm passes for a hairline
        classes = ringed(nucleus, ((40, 50), (110, 50)))
        save(painted(classes), tmp_path / f"images/{number}.png")
        mask = save(classes, tmp_path / f"masks/{number}.png")
    assert len(segment(painted(classes), truth=mask).score.objects) == 1
    recipe = segment(painted(ringed()), **CELL_CLASSES).frozen_recipe()
    apply(recipe, tmp_path / "images", tmp_path / "out", tmp_path / "masks", inside={"nucleus": "cell"})
    rows = read_csv(tmp_path / "out/measurements.csv")
    assert [(row["cell found"], row["cell false"]) for row in rows] == [("2", "0")] * 4
