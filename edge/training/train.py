"""Trains a model from labels or renderings, and evaluates it on held-out sows."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from edge.common.system.parallel import map_on_cores
from edge.common.types.errors import UserError
from edge.training.altered_copies import sample_resized_tiles
from edge.training.evaluation.evaluate import Evaluation, load_examples
from edge.training.evaluation.model_card import write_model_readme
from edge.training.examples import (
    Example,
    Tiles,
    build_close_up_tiles,
    get_input_size_px,
    sample_tiles,
)
from edge.training.labels.dataset import Dataset
from edge.training.labels.label_files import LabelledImage
from edge.training.models import synthetic_data
from edge.training.models.trainer import NetworkTrainer
from edge.training.optimization.validation import ExampleSource, optimize_model
from edge.vision.capture.images import IMAGE_SUFFIXES
from edge.vision.capture.media_files import iter_media_frames, list_media_files
from edge.vision.inference.model_card import RENDERED_SUBJECT, ModelCard, read_card, write_card
from edge.vision.inference.shapes import compute_bounding_box, get_longer_side
from edge.vision.inference.two_stage import LOCATE_TARGET_PX, LYING, VULVA

_T = TypeVar("_T")
Progress = Callable[[str], AbstractContextManager[Callable[[float], None]]]

# Of `TrainingOptions.steps`. Only the keypoints need subpixel accuracy.
_STEP_FRACTIONS = {"pose": 1.0, "locate": 0.8, "segment": 2 / 15}
_CLOSE_UP_FRACTION = 0.4
_MAX_TILE_SETS = 4000
_TILES_PER_NEGATIVE = 5
_MAX_REPLAY_SOWS = 400
_SOWS_PER_CHUNK = 50
_MAX_RENDERED_CHECK_SOWS = 150
_VIDEO_FRAME_STEP = 50


@dataclass(frozen=True)
class TrainingOptions:
    output_directory: Path
    steps: int
    initial_weights: Path | None
    """A `.pt` file, or a model directory."""
    negatives: Sequence[Path]
    seed: int
    command: str
    batch_size: int = 32


def train_on_renderings(sow_count: int, options: TrainingOptions, progress: Progress) -> Evaluation:
    tiles = _build_negative_tiles(options, is_close_up=False)
    tiles.add_tiles(_render_tiles(sow_count, options, progress))
    card = ModelCard(
        made_by=options.command,
        locate_px=_compute_locate_size_px(synthetic_data.VULVA_FRAME_FRACTION),
    )
    unseen = partial(
        synthetic_data.render_held_out_examples, min(sow_count // 20, _MAX_RENDERED_CHECK_SOWS)
    )
    return _train_networks(tiles, card, unseen, RENDERED_SUBJECT, options, progress)


def _render_tiles(sow_count: int, options: TrainingOptions, progress: Progress) -> Tiles:
    photo_paths = [
        path
        for negative_path in options.negatives
        for path in list_media_files(negative_path)
        if path.suffix.lower() in IMAGE_SUFFIXES
    ]
    render = partial(synthetic_data.render_tiles, seed=options.seed, photo_paths=photo_paths)
    chunks = [
        range(sow_count)[start : start + _SOWS_PER_CHUNK]
        for start in range(0, sow_count, _SOWS_PER_CHUNK)
    ]
    rendered = map_on_cores(render, chunks, min(len(chunks), os.cpu_count() or 1))
    tiles = Tiles([], [])
    for chunk_tiles in _iter_with_progress(rendered, len(chunks), "Rendering", progress):
        tiles.add_tiles(chunk_tiles)
    return tiles


def train_on_labels(dataset: Dataset, options: TrainingOptions, progress: Progress) -> Evaluation:
    training, held_out = dataset.split_by_sow()
    if not all(any(image.labels for image in part) for part in (training, held_out)):
        raise UserError(f"{dataset.directory}: too few labels to hold any out. Label more sows.")
    fraction = _estimate_vulva_fraction(training)
    is_close_up = fraction > _CLOSE_UP_FRACTION
    tiles, rng = Tiles([], []), np.random.default_rng(options.seed)
    count = int(np.clip(_MAX_TILE_SETS / len(training), 1, 8))
    for image in _iter_with_progress(training, len(training), "Reading", progress):
        example = image.load_example()
        if is_close_up:
            tiles.add_tiles(build_close_up_tiles(example))
        else:
            tiles.add_tiles(sample_tiles(example, count, rng))
            tiles.crop += sample_resized_tiles(example, count, rng)
    if not is_close_up and VULVA in dataset.subject.lower():
        tiles = _add_rendered_tiles(tiles, options, progress)
    tiles.add_tiles(_build_negative_tiles(options, is_close_up))
    # Inherit the initial model's training record, so that its sows are never evaluated on.
    initial_card = (
        read_card(options.initial_weights)
        if options.initial_weights and options.initial_weights.is_dir()
        else ModelCard()
    )
    card = ModelCard(
        made_by=options.command,
        locate_px=_compute_locate_size_px(fraction),
        trained_sows=tuple(
            sorted({*initial_card.trained_sows, *(e.sow for e in training if e.sow)})
        ),
        trained_pictures=tuple(
            sorted({*initial_card.trained_pictures, *(e.compute_digest() for e in training)})
        ),
    )
    unseen = dataset.select_unseen(card, held_out)
    return _train_networks(
        tiles, card, lambda: load_examples(unseen), dataset.subject, options, progress
    )


def _add_rendered_tiles(labelled: Tiles, options: TrainingOptions, progress: Progress) -> Tiles:
    """Add rendered tiles, and repeat the labelled ones so that they stay the majority.

    A few dozen labels show few tails and lying sows, which a network would otherwise forget.
    """
    mixed = _render_tiles(min(_MAX_REPLAY_SOWS, options.steps), options, progress)
    for rendered, own in ((mixed.crop, labelled.crop), (mixed.locate, labelled.locate)):
        rendered.extend(own * (len(rendered) // max(1, len(own)) + 1))
    return mixed


def _train_networks(
    tiles: Tiles,
    card: ModelCard,
    unseen: ExampleSource,
    subject: str,
    options: TrainingOptions,
    progress: Progress,
) -> Evaluation:
    for role, fraction in _STEP_FRACTIONS.items():
        if examples := tiles.locate if role == "locate" else tiles.crop:
            trainer = NetworkTrainer(
                role,
                get_input_size_px(examples[0]),
                _find_initial_weights(role, options.initial_weights),
                options.seed,
            )
            steps = max(1, round(fraction * options.steps))
            for _ in _iter_with_progress(
                trainer.fit(examples, steps, options.batch_size),
                steps,
                f"Training {role}",
                progress,
            ):
                pass
            trainer.save_network(options.output_directory)
    write_card(options.output_directory, card)
    evaluation = optimize_model(options.output_directory, unseen, subject)
    write_model_readme(options.output_directory, read_card(options.output_directory), evaluation)
    return evaluation


def _find_initial_weights(role: str, initial_weights: Path | None) -> Path | None:
    if initial_weights is None or initial_weights.is_file():
        return initial_weights
    role_weights = initial_weights / f"{role}.pt"
    return role_weights if role_weights.exists() else initial_weights / "pose.pt"


def _build_negative_tiles(options: TrainingOptions, is_close_up: bool) -> Tiles:
    tiles, rng = Tiles([], []), np.random.default_rng(options.seed)
    for path in (
        file for negative_path in options.negatives for file in list_media_files(negative_path)
    ):
        for frame in iter_media_frames(path, _VIDEO_FRAME_STEP):
            negative = Example(frame.image, [])
            tiles.add_tiles(
                build_close_up_tiles(negative)
                if is_close_up
                else sample_tiles(negative, _TILES_PER_NEGATIVE, rng)
            )
    return tiles


def _estimate_vulva_fraction(images: list[LabelledImage]) -> float:
    """Return the median of vulva length divided by the image's longer side."""
    labelled = [image for image in images if any(label.kind != LYING for label in image.labels)]
    fractions = [
        get_longer_side(compute_bounding_box(label.outline)) / max(example.image.shape)
        for example in (image.load_example() for image in labelled[:: len(labelled) // 50 + 1])
        for label in example.labels
        if label.kind != LYING
    ]
    return float(np.median(fractions or [synthetic_data.VULVA_FRAME_FRACTION]))


def _compute_locate_size_px(vulva_fraction: float) -> int:
    return int(np.clip(LOCATE_TARGET_PX / vulva_fraction, 32, 1280))


def _iter_with_progress(
    items: Iterable[_T], count: int, label: str, progress: Progress
) -> Iterator[_T]:
    with progress(label) as advance:
        for done_count, item in enumerate(items, 1):
            yield item
            advance(done_count / count)
