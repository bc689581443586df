"""Exports whose labels do not simply match their images, read through `read_dataset`."""

import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from edge.common.types.errors import UserError
from edge.training.labels.dataset import read_dataset
from edge.vision.labels.label_file import Annotation, LabelFile, write_label_file
from tests.support.stalls import render_stall

# By EXIF orientation: the quarter turns, anticlockwise, from the displayed to the stored pixels.
STORED_TURNS = {1: 0, 3: 2, 6: 1, 8: 3}


@pytest.fixture(scope="module")
def stall():
    """Return an image that is not square, and its off-centre vulva's normalized outline."""
    image, truth = render_stall()
    return image[:500, 150:, ::-1], (truth.outline + 0.5 - (150, 0)) / (450, 500)


def save_image(path, image, orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rot90(image, STORED_TURNS[orientation])).save(path, exif=exif, quality=95)


def rotate_to_stored(outline, orientation):
    for _ in range(STORED_TURNS[orientation]):
        outline = np.column_stack([outline[:, 1], 1 - outline[:, 0]])
    return outline


def write_coco(directory, outline, size):
    coco = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": [(outline * size).ravel().tolist()]}
        ],
        "categories": [{"id": 1, "name": "vulva"}],
    }
    (directory / "coco.json").write_text(json.dumps(coco))


def write_yolo(
    directory, stall, names=("a",), extra_line="", metadata=("data.yaml", "names: [vulva, sow]")
):
    image, outline = stall
    (directory / "labels").mkdir()
    for name in names:
        save_image(directory / "images" / f"{name}.jpg", image)
        line = " ".join(map(str, [0, *outline.ravel()]))
        (directory / "labels" / f"{name}.txt").write_text(f"{line}\n{extra_line}")
    (directory / metadata[0]).write_text(metadata[1])


def assert_reads_outline(directory, expected_outline, caplog):
    (image,) = read_dataset(directory).images
    (label,) = image.labels
    assert label.outline == pytest.approx(expected_outline, abs=0.002)
    assert np.argmin(label.keypoints[:, 1]) == 0
    assert not caplog.records


@pytest.mark.parametrize("orientation", [3, 6, 8])
@pytest.mark.parametrize("is_in_stored_pixels", [True, False])
def test_rotated_image_is_read_in_either_convention(
    tmp_path, stall, caplog, orientation, is_in_stored_pixels
):
    image, outline = stall
    save_image(tmp_path / "a.jpg", image, orientation)
    stored_size = (450, 500) if orientation == 3 else (500, 450)
    write_coco(
        tmp_path, rotate_to_stored(outline, orientation if is_in_stored_pixels else 1), stored_size
    )

    assert_reads_outline(tmp_path, outline, caplog)


def test_labels_for_another_size_are_refused_if_no_reading_fits(tmp_path, stall):
    save_image(tmp_path / "a.jpg", np.full_like(stall[0], 128))
    write_coco(tmp_path, stall[1], (800, 500))

    with pytest.raises(UserError, match=r"a\.jpg: its labels are for 800×500 pixels"):
        read_dataset(tmp_path)


def test_label_of_a_mirrored_image_is_named(tmp_path, stall, caplog):
    save_image(tmp_path / "a.jpg", stall[0][:, ::-1])
    write_coco(tmp_path, stall[1], (450, 500))

    read_dataset(tmp_path)

    assert "a.jpg: a label does not seem to lie on a vulva" in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"extra_line": "1 0.5 0.5 0.3 0.8"}, {"metadata": ("classes.txt", "vulva\r\nsow\r\n")}],
)
def test_yolo_export_with_other_boxes_or_a_class_list_is_read(tmp_path, stall, caplog, options):
    write_yolo(tmp_path, stall, **options)

    assert_reads_outline(tmp_path, stall[1], caplog)


def test_labelme_file_is_read(tmp_path, stall, caplog):
    image, outline = stall
    save_image(tmp_path / "a.jpg", image)
    shapes = [
        {"label": "vulva", "points": (outline * (450, 500)).tolist(), "shape_type": "polygon"},
        {"label": "sow", "points": [[0, 0], [400, 400]], "shape_type": "rectangle"},
    ]
    content = {"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 450, "imageHeight": 500}
    (tmp_path / "a.json").write_text(json.dumps(content))

    assert_reads_outline(tmp_path, outline, caplog)


@pytest.mark.parametrize(
    ("old_name", "new_name", "message"),
    [
        ("data.yaml", "data.bak", r"data\.yaml is missing"),
        ("labels/b.txt", "labels/c.txt", r"c\.txt has no image, and .*b\.jpg has no label file"),
        ("images/b.jpg", "images/a.jpeg", r"a\.txt: 2 images have this name"),
        ("labels", "annotations", r"no labels could be read\. If .*a\.txt holds some"),
    ],
)
def test_broken_layout_is_named(tmp_path, stall, old_name, new_name, message):
    write_yolo(tmp_path, stall, names="ab")
    (tmp_path / old_name).rename(tmp_path / new_name)

    with pytest.raises(UserError, match=message):
        read_dataset(tmp_path)


def test_own_label_corrects_one_image_of_an_export(tmp_path, stall):
    write_yolo(tmp_path, stall, names="ab")
    outline = stall[1].tolist()
    write_label_file(
        tmp_path / "images/b.jpg", LabelFile([Annotation("covered", outline, outline[:4])])
    )

    kinds = [label.kind for image in read_dataset(tmp_path).images for label in image.labels]

    assert kinds == ["vulva", "covered"]
