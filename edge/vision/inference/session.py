"""Create onnxruntime sessions on the CPU, CUDA or TensorRT execution provider."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import onnxruntime

from edge.common.types.errors import UserError

# The thread count with which onnxruntime uses one thread per core.
ALL_CORES = 0

# Provider names, without onnxruntime's suffix.
TENSORRT, CUDA, CPU = "Tensorrt", "CUDA", "CPU"
_PROVIDER_SUFFIX = "ExecutionProvider"
_LOG_LEVEL_ERROR = 3


class GpuError(Exception):
    """A GPU provider failed to start a network that loads on the CPU."""


class ShapeProfile(NamedTuple):
    """The input shapes that one TensorRT engine accepts, and the one that it is tuned for."""

    input_name: str
    min_shape: tuple[int, ...]
    opt_shape: tuple[int, ...]
    max_shape: tuple[int, ...]

    def build_options(self) -> dict[str, str]:
        shapes = {"min": self.min_shape, "opt": self.opt_shape, "max": self.max_shape}
        return {
            f"trt_profile_{bound}_shapes": f"{self.input_name}:{'x'.join(map(str, shape))}"
            for bound, shape in shapes.items()
        }


def list_gpu_providers(cache_directory: Path | None) -> list[str]:
    """Return the GPU providers in this onnxruntime build, fastest first. They may fail to start.

    TensorRT takes minutes to build an engine, so it is used only with a `cache_directory`.
    """
    available_providers = onnxruntime.get_available_providers()
    candidates = (TENSORRT, CUDA) if cache_directory else (CUDA,)
    return [name for name in candidates if name + _PROVIDER_SUFFIX in available_providers]


def open_cpu_session(path: Path, thread_count: int) -> Any:
    try:
        return _create_session(path, thread_count, {CPU: {}})
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise UserError(
            f"{path}: cannot be loaded as an ONNX model. Copy or export it again. ({error})"
        ) from error


def open_gpu_session(
    path: Path, provider: str, cache_directory: Path | None, profile: ShapeProfile | None
) -> Any:
    """Return a session on `provider`, or raise GpuError.

    Without a `profile`, TensorRT rebuilds its engine for each new size of a dynamic input.
    """
    try:
        # Nodes that a provider does not support go to the next one.
        providers: dict[str, dict[str, Any]] = {CUDA: {}, CPU: {}}
        if provider == TENSORRT and cache_directory:
            options = {
                "trt_engine_cache_enable": True,
                "trt_engine_cache_path": str(_create_engine_directory(path, cache_directory)),
                **(profile.build_options() if profile else {}),
            }
            providers = {TENSORRT: options, **providers}
        session = _create_session(path, 1, providers)
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise GpuError(str(error)) from error
    # onnxruntime skips a provider whose shared libraries are missing, and does not raise.
    if session.get_providers()[0] != provider + _PROVIDER_SUFFIX:
        raise GpuError("onnxruntime could not load its libraries")
    return session


def _create_engine_directory(path: Path, cache_directory: Path) -> Path:
    """An engine is valid only for the runtime version and the weights that it was built from."""
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    engine_directory = cache_directory / f"tensorrt-{onnxruntime.__version__}" / digest
    engine_directory.mkdir(parents=True, exist_ok=True)
    return engine_directory


def _create_session(path: Path, thread_count: int, providers: dict[str, dict[str, Any]]) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = _LOG_LEVEL_ERROR
    # Idle threads otherwise spin after a run, and keep a fanless box hot between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        str(path),
        options,
        providers=[(name + _PROVIDER_SUFFIX, values) for name, values in providers.items()],
        # onnxruntime's own fallback prints to stdout, and never tries the CPU after TensorRT.
        enable_fallback=False,
    )
