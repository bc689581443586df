"""Load and install a model: a directory with up to three YOLOv8 networks and a model card."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from edge.common.system.files import replace_file
from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.vision.inference.model_card import CARD_FILE, ModelCard, ModelCheck, read_card, write_card
from edge.vision.inference.session import ALL_CORES, CPU, GpuError, list_gpu_providers
from edge.vision.inference.yolo import NetworkForm, Yolo

log = logging.getLogger(__name__)

PROVIDER_FAILURE_TEXT = "failed to start"
ROLES = ("locate", "pose", "segment")
_LOCATE, _POSE, _SEGMENT = _NETWORK_FILES = tuple(f"{role}.onnx" for role in ROLES)
_KEYPOINT_COUNT = 4


@dataclass(frozen=True)
class Models:
    id: str
    directory: Path
    files: tuple[Path, ...]
    """The network files, and their accepted CPU copies."""
    card: ModelCard
    locate: Yolo | None
    """If None, `pose` and `segment` run on the whole image, as in the paper."""
    pose: Yolo
    segment: Yolo
    provider: str
    """As the status shows it: "CUDA", or "CPU (Tensorrt and CUDA failed to start)"."""

    @property
    def forms(self) -> dict[str, NetworkForm]:
        networks = zip(ROLES, (self.locate, self.pose, self.segment), strict=True)
        return {role: network.form for role, network in networks if network}

    def replace_check(self, check: ModelCheck) -> Models:
        return replace(self, card=msgspec.structs.replace(self.card, check=check))


def load_models(data_dir: Path) -> Models:
    """Load the installed model, or the bundled one if none is installed."""
    return _load_installed_model(data_dir, read_installed_id(data_dir))


def _load_installed_model(data_dir: Path, name: str | None) -> Models:
    directory = _get_models_directory(data_dir) / name if name else get_bundled_directory("models")
    return load_model_directory(directory, cache_directory=data_dir / "cache")


def read_installed_id(data_dir: Path) -> str | None:
    """Return the installed model's id, which changes whenever its networks or card do."""
    try:
        return (_get_models_directory(data_dir) / "current").read_text(
            errors="replace"
        ).strip() or None
    except FileNotFoundError:
        return None


def load_model_directory(
    directory: Path, cache_directory: Path | None = None, *, use_unchecked_copies: bool = False
) -> Models:
    """Load a model on the fastest provider that starts. Raises UserError for an invalid file.

    CPU copies are used only if the card's check covered them. `use_unchecked_copies` forces them,
    on the CPU, so that they can be evaluated.
    """
    for name in (_POSE, _SEGMENT):
        if not (directory / name).is_file():
            raise UserError(
                f"{directory}: has no {name}. Name a folder that `penside train` wrote."
            )
    card = read_card(directory)
    original_paths = list_network_files(directory)
    cpu_copies = {
        path.name: get_cpu_copy_path(path)
        for path in original_paths
        if get_cpu_copy_path(path).is_file()
    }
    checked_id = card.check.model_id if card.check else None
    files = (*original_paths, *cpu_copies.values())
    model_id = _compute_model_id(files)
    if cpu_copies and not use_unchecked_copies and model_id != checked_id:
        cpu_copies, files, model_id = {}, tuple(original_paths), _compute_model_id(original_paths)
    if model_id != checked_id:
        card = msgspec.structs.replace(card, check=None)
    networks, provider = _load_on_best_provider(
        original_paths, cpu_copies, cache_directory, is_cpu_only=use_unchecked_copies
    )
    locate, pose, segment = networks.get(_LOCATE), networks[_POSE], networks[_SEGMENT]
    if pose.keypoint_count != _KEYPOINT_COUNT:
        raise UserError(
            f"{directory / _POSE}: gives {pose.keypoint_count} keypoints. Use a pose model with "
            f"{_KEYPOINT_COUNT}: top, right, bottom and left."
        )
    if segment.task != "segment":
        raise UserError(
            f"{directory / _SEGMENT}: is a {segment.task} model. Use a segmentation model."
        )
    return Models(model_id, directory, files, card, locate, pose, segment, provider)


def _load_on_best_provider(
    paths: list[Path], cpu_copies: dict[str, Path], cache_directory: Path | None, is_cpu_only: bool
) -> tuple[dict[str, Yolo], str]:
    """Return the networks by file name, all on one provider, and that provider's description."""
    # A crop is too little work to share between cores. A whole image, without a locator, is not.
    thread_count = 1 if any(path.name == _LOCATE for path in paths) else ALL_CORES
    failed_providers: list[str] = []
    for provider in [] if is_cpu_only else list_gpu_providers(cache_directory):
        # A GPU gains nothing from the CPU copies, and TensorRT cannot parse them.
        networks = {path.name: load_network(path, thread_count) for path in paths}
        try:
            for network in networks.values():
                network.move_to_gpu(provider, cache_directory)
        except GpuError as error:
            log.warning("the %s provider failed to start: %s", provider, error)
            failed_providers.append(provider)
        else:
            return networks, _describe_provider(provider, failed_providers)
    networks = {
        path.name: load_network(cpu_copies.get(path.name, path), thread_count) for path in paths
    }
    return networks, _describe_provider(CPU, failed_providers)


def _describe_provider(provider: str, failed_providers: list[str]) -> str:
    failures = " and ".join(failed_providers)
    return f"{provider} ({failures} {PROVIDER_FAILURE_TEXT})" if failures else provider


def install_models(models: Models, data_dir: Path) -> None:
    """Copy the model into `data_dir`. The last step is an atomic rename, so a failure leaves the
    previous model in use.
    """
    name = f"{models.id}-{_compute_digest([msgspec.json.encode(models.card)])}"
    directory = _get_models_directory(data_dir) / name
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for path in models.files:
            replace_file(directory / path.name, path.read_bytes())
        write_card(directory, models.card)
        _switch_model(data_dir, name)
    except OSError as error:
        raise UserError(f"{directory}: {error.strerror}. The old model stays in use.") from error


def restore_previous_model(data_dir: Path) -> Models:
    """Swap the installed model with the one before it, which may be the bundled one."""
    try:
        name = (_get_models_directory(data_dir) / "previous").read_text(errors="replace")
        models = _load_installed_model(data_dir, name)
        _switch_model(data_dir, name)
    except FileNotFoundError:
        raise UserError("there is no previous model: this box has never changed it.") from None
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}. The model is unchanged.") from error
    return models


def _switch_model(data_dir: Path, name: str) -> None:
    """Make `name` current, and record the model that it replaces. "" is the bundled model."""
    if (current_name := read_installed_id(data_dir) or "") != name:
        replace_file(_get_models_directory(data_dir) / "previous", current_name.encode())
        replace_file(_get_models_directory(data_dir) / "current", name.encode())


def load_intact_directory(directory: Path, cache_directory: Path | None = None) -> Models:
    """Load a model. Raises UserError if its networks are not those that its card's check covers."""
    models = load_model_directory(directory, cache_directory)
    if models.card != read_card(directory):
        raise UserError(
            f"{directory}: its .onnx files are not those that {CARD_FILE} describes: one is "
            "missing or changed. Copy the directory again, or revalidate it with --check."
        )
    return models


def list_network_files(directory: Path) -> list[Path]:
    """Return the paths of the original networks, without their CPU copies."""
    return [directory / name for name in _NETWORK_FILES if (directory / name).is_file()]


def get_cpu_copy_path(path: Path) -> Path:
    return path.with_suffix(".cpu.onnx")


def load_network(path: Path, thread_count: int = 1) -> Yolo:
    """Load a network and run it once, so that a file that loads but cannot run fails at startup."""
    network = Yolo(path, thread_count)
    try:
        detection, *_ = network.detect_objects(np.zeros((64, 64, 3), np.uint8), min_score=-1)
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise UserError(f"{path}: does not run as YOLOv8. Export it again. ({error})") from error
    if not np.isfinite(detection.box).all():
        raise UserError(f"{path}: outputs NaN or infinite coordinates. Export it again.")
    return network


def _compute_model_id(files: Iterable[Path]) -> str:
    return _compute_digest([path.read_bytes() for path in files])


def _compute_digest(contents: list[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


def _get_models_directory(data_dir: Path) -> Path:
    return data_dir / "models"
