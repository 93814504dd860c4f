import json

import numpy as np
import pytest
from PIL import Image

from clustercraft_gui import segment
from clustercraft_gui.core.scoring.metrics import Detection
from tests.scenes import CELL_CLASSES, cells, painted, save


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
