import shutil

import numpy as np
import pytest

from edge.common.types.errors import UserError
from edge.training.labels.dataset import read_dataset
from edge.vision.inference.model_card import ModelCard
from tests.support.stalls import write_coco_export, write_labelled_directory, write_yolo_export

DIAMOND = np.array([[0.5, 0.2], [0.6, 0.4], [0.5, 0.6], [0.4, 0.4]])
POLYGON = "0 0.5 0.2 0.6 0.4 0.5 0.6 0.4 0.4"
PIXELS = (DIAMOND * (600, 650)).ravel().tolist()


def read_single_label(directory, **options):
    (image,) = read_dataset(directory, **options).images
    (label,) = image.labels
    return label


@pytest.mark.parametrize(
    ("text", "metadata"),
    [
        (POLYGON, "names: [vulva]"),
        (f"\ufeff\r\n{POLYGON.replace(' ', chr(9))} \r\n\r\n", "\ufeffnc: 1\nnames: {0: Vulva}"),
        (f"1 0 0 1 0 1 1\n{POLYGON}", "names: [sow_vulva, tail]"),
        ("0 .5 .4 .2 .4 .4 .4 2 .6 .4 2 .5 .6 2 .5 .2 1", "names: [vulva]\nkpt_shape: [4, 3]"),
    ],
)
def test_yolo_variants_give_same_keypoints(tmp_path, text, metadata):
    label = read_single_label(write_yolo_export(tmp_path, {"train/a.JPG": text}, metadata))
    assert label.keypoints == pytest.approx(DIAMOND, abs=0.005)


def encode_diamond_rle():
    x, y = np.meshgrid((np.arange(600) + 0.5) / 600, (np.arange(650) + 0.5) / 650)
    inside = (abs(x - 0.5) / 0.1 + abs(y - 0.4) / 0.2 < 1).T.ravel()
    return np.diff([0, *np.flatnonzero(np.diff(inside)) + 1, inside.size]).tolist()


@pytest.mark.parametrize(
    "annotation",
    [
        {"segmentation": [PIXELS]},
        {"segmentation": [PIXELS], "keypoints": [0] * 12},
        {"segmentation": {"counts": encode_diamond_rle(), "size": [650, 600]}},
        {"keypoints": np.insert(np.reshape(PIXELS, (4, 2)), 2, 2, axis=1).ravel().tolist()},
    ],
)
def test_coco_variants_give_same_keypoints(tmp_path, annotation):
    label = read_single_label(write_coco_export(tmp_path, annotation))
    assert label.keypoints == pytest.approx(DIAMOND, abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 0.5 0.5 0.2 0.2", "a.txt, line 1: has neither a polygon"),
        (f"{POLYGON}\n3 0 0 1 0 1 1", "a.txt, line 2: expected a listed class"),
        (POLYGON.replace(".", ","), "a.txt, line 1: expected"),
        ("0 300 110 360 220 240 220", "a.txt, line 1: lies outside"),
        ("0 nan 0 1 0 1 1", "a.txt, line 1: lies outside"),
        ("", "nothing is labelled"),
    ],
)
def test_invalid_label_error_names_line(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_dataset(write_yolo_export(tmp_path, {"a.jpg": text}))


def test_ambiguous_classes_require_option_and_names_give_heat_labels(tmp_path):
    shapes = [{"segmentation": [PIXELS], "category_id": number} for number in (0, 1)]
    write_coco_export(tmp_path, *shapes, categories=("Estrus", "non-estrus"))
    with pytest.raises(UserError, match=r"Estrus, non-estrus.*--class"):
        read_dataset(tmp_path)
    (image,) = read_dataset(tmp_path, ["Estrus", "non-estrus"]).images
    assert [label.in_heat for label in image.labels] == [True, False]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("{split}/Sow_{sow}_{frame}.jpg", None),
        ("{split}/{sow}/{frame}.jpg", None),
        ("2027-01-0{frame}/{sow}/a.jpg", None),
        ("{split}/cam-{sow}x{frame}.jpg", r"cam-\d+"),
    ],
)
def test_split_groups_by_sow_regardless_of_export_split(tmp_path, name, pattern):
    rows = {
        name.format(split=split, sow=sow, frame=frame): POLYGON
        for sow in range(4)
        for frame, split in enumerate(("train", "val"), 1)
    }
    training, held_out = read_dataset(
        write_yolo_export(tmp_path, rows), sow_pattern=pattern
    ).split_by_sow()
    assert len(training) == len(held_out) == 4
    assert len({image.sow for image in training}) == 2
    assert not {image.sow for image in training} & {image.sow for image in held_out}


def test_split_follows_export_without_sow_ids(tmp_path):
    rows = dict.fromkeys(["train2017/1.jpg", "train2017/2.jpg", "val2017/3.jpg"], POLYGON)
    dataset = read_dataset(write_yolo_export(tmp_path, rows))
    assert not dataset.has_sow_ids
    assert [image.path.name for image in dataset.split_by_sow()[1]] == ["3.jpg"]


def test_renamed_training_sow_is_excluded_by_image_digest(tmp_path):
    first = read_dataset(write_labelled_directory(tmp_path, sows=2, frames=2)).images[0]
    card = ModelCard(trained_sows=(first.sow,), trained_pictures=(first.compute_digest(),))
    shutil.move(tmp_path / "100", tmp_path / "Berta")
    dataset = read_dataset(tmp_path)
    assert {image.sow for image in dataset.select_unseen(card, dataset.images)} == {"101"}
