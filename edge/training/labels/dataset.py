"""A directory of labelled images, with sow ids and a train/held-out split."""

from __future__ import annotations

import hashlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edge.common.types.errors import UserError
from edge.training.examples import Label
from edge.training.labels.alignment import align_images
from edge.training.labels.importers.detection import find_unread_annotation_file, read_export
from edge.training.labels.importers.shapes import ImportedImage
from edge.training.labels.label_files import LabelledImage, to_labelled_image
from edge.training.labels.plausibility import warn_about_misplaced_labels
from edge.vision.capture.media_files import list_files_recursively
from edge.vision.inference.model_card import MIN_CHECK_IMAGES, MIN_CHECK_SOWS, ModelCard
from edge.vision.inference.two_stage import CLASSES, VULVA
from edge.vision.labels.label_file import read_label_file

_SOW_IN_NAME = r"(?i)(?<![a-z])(?:sow|gilt|stall|crate)[ _-]?\d+"
_HELD_OUT_DIRECTORY = re.compile(r"(?i)(val|valid|validation|test)\d*")
# Export directories and dates do not identify a sow: one sow may appear in several.
_NON_SOW_DIRECTORY = re.compile(
    rf"{_HELD_OUT_DIRECTORY.pattern}|train(ing)?\d*|.*images?|default|data|20\d\d\D?\d\d\D?\d\d.*"
)
_HELD_OUT_FRACTION = 0.2
_HEAT_CLASS_NAME = re.compile(r"(?i)(non?|not|pre|post|an|di)?[ _-]*(in[ _-])?(o?estrus|heat)")


@dataclass(frozen=True)
class Dataset:
    directory: Path
    subject: str
    """The name of the class that is measured."""
    images: list[LabelledImage]

    @property
    def has_sow_ids(self) -> bool:
        return len({image.sow for image in self.images} - {None}) > 1

    def split_by_sow(self) -> tuple[list[LabelledImage], list[LabelledImage]]:
        """Return (training, held out), grouped by sow as one sow's frames are near-duplicates.

        Enough sows are held out for the model's check, up to half of them.
        Without sow ids, the export's split is used, or else the last images by path are held out.
        """
        if self.has_sow_ids:
            # Sort by hash: the last ids by name may all be from one week or one end of the barn.
            sows = sorted(
                {image.sow for image in self.images if image.sow and image.labels},
                key=lambda sow: hashlib.sha256(sow.encode()).digest(),
            )
            count = max(
                math.ceil(_HELD_OUT_FRACTION * len(sows)), min(MIN_CHECK_SOWS, len(sows) // 2)
            )
            vulva_counts = Counter(
                image.sow for image in self.images for label in image.labels if label.kind == VULVA
            )
            while (
                count < len(sows) // 2
                and sum(vulva_counts[sow] for sow in sows[:count]) < MIN_CHECK_IMAGES
            ):
                count += 1
            held_out_paths = {image.path for image in self.images if image.sow in sows[:count]}
        else:
            held_out_paths = {
                image.path for image in self.select_export_holdout() or self._select_last_images()
            }
        return (
            [image for image in self.images if image.path not in held_out_paths],
            [image for image in self.images if image.path in held_out_paths],
        )

    def select_unseen(
        self, card: ModelCard, candidates: Sequence[LabelledImage]
    ) -> list[LabelledImage]:
        """Exclude the sows used in training, matched by id or by image digest."""
        trained_paths = {
            image.path for image in self.images if image.compute_digest() in card.trained_pictures
        }
        sows = {
            *card.trained_sows,
            *(image.sow for image in self.images if image.path in trained_paths),
        }
        sows = sows - {None} if self.has_sow_ids else set()
        unseen = [
            image
            for image in candidates
            if image.path not in trained_paths and image.sow not in sows
        ]
        if not unseen:
            raise UserError(
                f"{self.directory}: the model was trained on all of these sows. Label some others."
            )
        return unseen

    def select_export_holdout(self) -> list[LabelledImage]:
        return [
            image
            for image in self.images
            if any(map(_HELD_OUT_DIRECTORY.fullmatch, image.path.relative_to(self.directory).parts))
        ]

    def _select_last_images(self) -> list[LabelledImage]:
        count = math.ceil(_HELD_OUT_FRACTION * len(self.images))
        return self.images[-count:]


def read_dataset(
    path: Path, classes: Sequence[str] = (), sow_pattern: str | None = None
) -> Dataset:
    """Read a dataset from `path`: its directory, or its data.yaml or COCO file."""
    if not path.exists():
        raise UserError(f"{path}: no such directory. Name the one with the labelled images.")
    directory = path if path.is_dir() else path.parent
    files = list_files_recursively(directory)
    own_images = {
        file: to_labelled_image(file, marks) for file in files if (marks := read_label_file(file))
    }
    # A label that was saved with Penside is a correction of the export's.
    export = [image for image in read_export(path, files) if image.path not in own_images]
    subject, images = _convert_export(directory, export, classes)
    images += own_images.values()
    if not any(image.labels for image in images):
        if unread_file := find_unread_annotation_file(directory):
            raise UserError(
                f"{path}: no labels could be read. If {unread_file} holds some, export them as "
                "COCO, labelme, or YOLO with a .txt file named after each image."
            )
        raise UserError(f"{path}: nothing is labelled. Run `penside label {directory}` first.")
    if VULVA in subject.lower():
        warn_about_misplaced_labels(images)
    identified = [
        replace(image, sow=_parse_sow_id(image.path, directory, sow_pattern)) for image in images
    ]
    return Dataset(directory, subject, sorted(identified, key=lambda image: image.path))


def _convert_export(
    directory: Path, export: list[ImportedImage], requested_classes: Sequence[str]
) -> tuple[str, list[LabelledImage]]:
    """Return the measured classes' names, and the images with the shapes of the used classes."""
    used = sorted({shape.name for image in export for shape in image.shapes})
    candidate_classes = [name for name in used if name.lower() not in CLASSES[1:]]
    chosen = list(requested_classes) or [
        name for name in candidate_classes if VULVA in name.lower()
    ]
    if not chosen and len(candidate_classes) == 1:
        chosen = candidate_classes
    if used and (not chosen or set(chosen) - set(used)):
        raise UserError(
            f"{directory}: its classes are {', '.join(used)}. Say which are vulvas with --class."
        )
    kinds = {name: name.lower() for name in used if name not in candidate_classes} | dict.fromkeys(
        chosen, VULVA
    )
    selected = [
        replace(image, shapes=[shape for shape in image.shapes if shape.name in kinds])
        for image in export
    ]
    images = {
        image.path: LabelledImage(
            image.path,
            [
                Label(kinds[shape.name], *shape.compute_geometry(), _parse_heat_label(shape.name))
                for shape in image.shapes
            ],
        )
        for image in align_images(selected)
    }
    return ", ".join(chosen) if used else VULVA, list(images.values())


def _parse_heat_label(class_name: str) -> bool | None:
    match = _HEAT_CLASS_NAME.search(class_name)
    return not match[1] if match else None


def _parse_sow_id(image_path: Path, directory: Path, pattern: str | None) -> str | None:
    relative_path = image_path.relative_to(directory)
    try:
        match = re.search(
            pattern or _SOW_IN_NAME, relative_path.as_posix() if pattern else relative_path.name
        )
    except re.error as error:
        raise UserError(f"--sow-pattern {pattern}: {error}. Try one like '^[^_]+'.") from None
    if pattern and not match:
        raise UserError(f"{image_path}: --sow-pattern {pattern} matches nothing in its path.")
    if match:
        return match[0]
    return (
        "/".join(
            part for part in relative_path.parts[:-1] if not _NON_SOW_DIRECTORY.fullmatch(part)
        )
        or None
    )
