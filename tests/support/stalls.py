"""Rendered stalls, and their labels in each supported format."""

import json

import cv2
import numpy as np

from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.vision.labels.label_file import Annotation, LabelFile, write_label_file

STALL_REGIONS = [(0, 300, 660, 950), (660, 300, 1260, 950), (1260, 300, 1920, 950)]


def render_stall(stall=1, looks=1, exposure=None, **sow):
    """Return one stall's crop of the recommended camera's frame, and its ground truth."""
    view = CameraView().crop_view(STALL_REGIONS[stall])
    image, (truth,) = render_scene(
        view, BarnScene(), [Sow(stall, looks, **sow)], exposure or Exposure()
    )
    return image, truth


def render_unmarked_stall(**sow):
    """As `render_stall`, but without the renderer's own noise, so that it stands in for a photo."""
    return render_stall(exposure=Exposure(noise=0), **sow)


def render_row(*sows):
    return render_scene(CameraView(), BarnScene(), sows, Exposure())


def save_stall_image(path, **sow):
    """Save a stall's image, and return its outline and keypoints in normalized coordinates."""
    image, truth = render_unmarked_stall(**sow)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image)
    return [(points + 0.5) / image.shape[1::-1] for points in (truth.outline, truth.keypoints)]


def write_labelled_directory(directory, sows, frames, stretch=1.0):
    """Write labelled frames. Each sow is 12.5% larger in the last; `stretch` scales keypoints."""
    for sow, frame in np.ndindex(sows, frames):
        path = directory / f"{100 + sow}" / f"{frame}.jpg"
        size = 1.125 if frame == frames - 1 else 1
        outline, keypoints = save_stall_image(
            path,
            looks=sow,
            vulva_width=0.0377 * size,
            vulva_length=0.0567 * size,
            sideways=0.01 * frame,
        )
        keypoints += (keypoints - keypoints.mean(axis=0)) * (stretch - 1)
        mark = Annotation("vulva", outline.tolist(), keypoints.tolist(), in_heat=size > 1)
        write_label_file(path, LabelFile([mark]))
    return directory


def write_yolo_export(directory, rows, data_yaml="names: [vulva]"):
    """`rows` maps an image's path under images/ to the text of its label file."""
    for name, text in rows.items():
        save_stall_image(directory / "images" / name)
        label = (directory / "labels" / name).with_suffix(".txt")
        label.parent.mkdir(parents=True, exist_ok=True)
        label.write_text(text)
    (directory / "data.yaml").write_text(data_yaml)
    return directory


def write_coco_export(directory, *annotations, categories=("vulva",)):
    save_stall_image(directory / "a.jpg")
    coco = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 600, "height": 650}],
        "annotations": [
            {"image_id": 7, "category_id": 0, **annotation} for annotation in annotations
        ],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories)],
    }
    (directory / "_annotations.coco.json").write_text(json.dumps(coco))
    return directory
