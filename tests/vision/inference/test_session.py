"""Provider selection. The GPU is faked: its sessions run on the real CPU provider."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.vision.inference.models import load_model_directory

REAL_SESSION = onnxruntime.InferenceSession


class FakeGpu:
    """`failures` maps a provider to the stage at which it fails: "open", "library" or "run"."""

    def __init__(self):
        self.failures = {}
        self.options_by_file = {}
        self.input_shapes = []

    def open_session(self, path, options, providers, **_keywords):
        provider, provider_options = providers[0]
        failure = self.failures.get(provider.removesuffix("ExecutionProvider"))
        if failure == "open":
            raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
        session = REAL_SESSION(path, options, providers=["CPUExecutionProvider"])
        if provider == "CPUExecutionProvider" or failure == "library":
            return session
        self.options_by_file[Path(path).name] = provider_options
        run_on_cpu = session.run

        def run_on_gpu(output_names, inputs):
            if failure == "run":
                raise RuntimeError("CUDNN_STATUS_NOT_INITIALIZED")
            self.input_shapes.append(inputs["images"].shape)
            return run_on_cpu(output_names, inputs)

        session.run, session.get_providers = run_on_gpu, lambda: [provider]
        return session


@pytest.fixture
def gpu(monkeypatch):
    fake_gpu = FakeGpu()
    providers = [f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "CPU")]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    monkeypatch.setattr(onnxruntime, "InferenceSession", fake_gpu.open_session)
    return fake_gpu


def test_cpu_build_runs_the_cpu_copies(tmp_path):
    models = load_model_directory(get_bundled_directory("models"), tmp_path)
    assert (models.provider, set(models.forms.values())) == ("CPU", {"CPU copy"})
    assert models.card.check.model_id == models.id


def test_gpu_runs_the_originals_and_tensorrt_needs_a_cache(gpu, tmp_path):
    models = load_model_directory(get_bundled_directory("models"), tmp_path)
    assert (models.provider, set(models.forms.values())) == ("Tensorrt", {"original"})
    assert models.card.check.model_id == models.id
    assert load_model_directory(get_bundled_directory("models")).provider == "CUDA"


@pytest.mark.parametrize("stage", ["open", "library", "run"])
def test_each_failed_provider_is_named_and_the_next_is_used(gpu, tmp_path, caplog, stage):
    gpu.failures["Tensorrt"] = stage
    on_cuda = load_model_directory(get_bundled_directory("models"), tmp_path)
    gpu.failures["CUDA"] = stage
    on_cpu = load_model_directory(get_bundled_directory("models"), tmp_path)

    assert on_cuda.provider == "CUDA (Tensorrt failed to start)"
    assert on_cpu.provider == "CPU (Tensorrt and CUDA failed to start)"
    assert set(on_cpu.forms.values()) == {"CPU copy"}
    assert on_cpu.id == on_cuda.id, "a different id would restart every baseline"
    assert "the CUDA provider failed to start: " in caplog.text


def test_broken_file_is_not_reported_as_a_gpu_failure(gpu, tmp_path, caplog):
    model_directory = shutil.copytree(get_bundled_directory("models"), tmp_path / "model")
    (model_directory / "pose.onnx").write_bytes(b"")
    with pytest.raises(UserError, match=r"pose\.onnx: cannot be loaded"):
        load_model_directory(model_directory, tmp_path)
    assert "failed to start" not in caplog.text


def test_tensorrt_gets_only_input_shapes_inside_its_profile(gpu, tmp_path):
    locator = load_model_directory(get_bundled_directory("models"), tmp_path).locate
    options = gpu.options_by_file["locate.onnx"]
    gpu.input_shapes.clear()

    for size in (1, 541, 1280, 1281):
        assert locator.detect_objects(np.zeros((90, 1600, 3), np.uint8), -1, size)

    assert options["trt_profile_min_shapes"] == "images:1x3x32x32"
    assert options["trt_profile_opt_shapes"] == "images:1x3x128x128"
    assert options["trt_profile_max_shapes"] == "images:1x3x1280x1280"
    assert gpu.input_shapes == [(1, 3, 32, 32), (1, 3, 32, 544), (1, 3, 96, 1280)]
    assert "trt_profile_min_shapes" not in gpu.options_by_file["pose.onnx"]


def test_engine_cache_is_shared_only_by_identical_files(gpu, tmp_path):
    def find_engine_directory(model_directory):
        load_model_directory(model_directory, tmp_path / "cache")
        return Path(gpu.options_by_file["locate.onnx"]["trt_engine_cache_path"])

    model_directory = shutil.copytree(get_bundled_directory("models"), tmp_path / "model")
    engine_directory = find_engine_directory(get_bundled_directory("models"))
    assert engine_directory.is_dir()
    assert find_engine_directory(model_directory) == engine_directory
    shutil.copy(model_directory / "pose.onnx", model_directory / "locate.onnx")
    assert find_engine_directory(model_directory) != engine_directory
