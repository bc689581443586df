import shutil

import pytest

from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.training.evaluation.evaluate import load_examples
from edge.training.labels.dataset import read_dataset
from edge.vision.inference.models import install_models, load_model_directory
from edge.vision.inference.yolo import Yolo
from tests.support.cli import run_penside_json
from tests.support.stalls import write_labelled_directory

validation = pytest.importorskip(
    "edge.training.optimization.validation", reason="needs the train extra"
)


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_labelled_directory(tmp_path_factory.mktemp("labels"), sows=8, frames=5)


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Use the bundled narrow networks in place of wide ones, which take minutes to train."""
    monkeypatch.setattr(validation, "_MIN_INT8_MODEL_BYTES", 0)
    return shutil.copytree(get_bundled_directory("models"), tmp_path / "model")


def optimize_and_load(model, labels):
    validation.optimize_model(
        model, lambda: load_examples(read_dataset(labels, (), None).images), "vulva"
    )
    return load_model_directory(model)


def test_accurate_int8_copies_are_validated_and_installed(model, labels, monkeypatch):
    # Narrow networks lose more accuracy in int8 than the default limit allows.
    monkeypatch.setattr(validation, "_MAX_ERROR_RATIO", 2)
    check = optimize_and_load(model, labels).card.check
    assert check.model_id != load_model_directory(get_bundled_directory("models")).id
    assert max(check.width_error, check.length_error) < 0.02

    config = model.with_name("penside.yaml")
    config.write_text("farm: a\ndevice: b\ndata_dir: data")
    installed = run_penside_json("model", "install", model, "--config", config)
    assert (installed["networks"]["pose"], installed["validated"]) == ("int8 copy", True)
    (model / "pose.cpu.onnx").unlink()
    assert not load_model_directory(model).card.is_validated


@pytest.mark.parametrize("has_gpu", [False, True])
def test_only_degraded_network_stays_float32(model, labels, monkeypatch, has_gpu):
    monkeypatch.setattr(validation, "_MAX_ERROR_RATIO", 2)
    providers = ["CUDAExecutionProvider"] * has_gpu + ["CPUExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: providers)
    original_quantize = validation.quantize_copy

    def quantize_and_corrupt_locator(path, calibration_inputs):
        original_quantize(path, calibration_inputs)
        if path.name == "locate.cpu.onnx":
            shutil.copy(path.with_name("pose.cpu.onnx"), path)

    monkeypatch.setattr(validation, "quantize_copy", quantize_and_corrupt_locator)
    assert optimize_and_load(model, labels).card.is_validated
    forms = [Yolo(model / f"{role}.cpu.onnx").form for role in ("locate", "pose", "segment")]
    assert forms == ["CPU copy", "int8 copy", "int8 copy"]


def test_less_accurate_cpu_copies_are_deleted(model, labels, monkeypatch, caplog):
    monkeypatch.setattr("edge.training.optimization.sparse_head._compute_stride", lambda *_: 9.0)
    assert optimize_and_load(model, labels).card.is_validated
    assert list(model.glob("*.cpu.onnx")) == []
    assert "CPU copies measure worse" in caplog.text


def test_third_party_model_gets_copies_and_keeps_readme(labels, tmp_path):
    for name in ("locate.onnx", "pose.onnx", "segment.onnx"):
        shutil.copy(get_bundled_directory("models") / name, tmp_path)
    (tmp_path / "README.md").write_text("Ours")

    result = run_penside_json("model", "quicken", tmp_path, labels)

    assert (set(result["networks"].values()), result["check"]["labelled"]) == ({"CPU copy"}, 40)
    assert (tmp_path / "README.md").read_text() == "Ours"


def test_generated_readme_is_updated(model, labels):
    run_penside_json("model", "quicken", model, labels)
    assert "labelled as vulva" in (model / "README.md").read_text()


def test_unvalidated_copy_is_neither_loaded_nor_installed(model, tmp_path):
    (model / "pose.cpu.onnx").write_bytes(b"of the network that was here before")

    after = load_model_directory(model)
    install_models(after, tmp_path / "data")

    assert (after.card.check, set(after.forms.values())) == (None, {"original"})
    assert list(tmp_path.glob("data/**/*.cpu.onnx")) == []


def read_directory_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_interrupted_optimization_leaves_directory_unchanged(model, labels, monkeypatch):
    original_quantize, before = validation.quantize_copy, read_directory_files(model)

    def quantize_and_interrupt(path, calibration_inputs):
        original_quantize(path, calibration_inputs)
        raise KeyboardInterrupt

    monkeypatch.setattr(validation, "quantize_copy", quantize_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        optimize_and_load(model, labels)
    assert read_directory_files(model) == before


def test_unsupported_network_falls_back_to_original(model, labels, monkeypatch, caplog):
    import onnx
    from onnxruntime.transformers.float16 import convert_float_to_float16

    monkeypatch.setattr(validation, "_MIN_INT8_MODEL_BYTES", 4e6)
    pose = onnx.load(model / "pose.onnx")
    onnx.save(convert_float_to_float16(pose), model / "pose.onnx")

    models = optimize_and_load(model, labels)

    assert models.card.is_validated
    assert models.forms == {"locate": "CPU copy", "pose": "original", "segment": "CPU copy"}
    assert "pose.onnx gets no CPU copy" in caplog.text


def test_failed_quantization_keeps_float32_copies(model, labels, monkeypatch):
    monkeypatch.setattr(
        validation, "quantize_copy", lambda path, _: path.write_bytes(b"half a file")
    )
    models = optimize_and_load(model, labels)
    assert (set(models.forms.values()), models.card.is_validated) == ({"CPU copy"}, True)


def test_unwritable_directory_error_names_directory(model, labels):
    (model / ".model.json.draft").symlink_to("missing/folder")
    with pytest.raises(UserError, match="model: cannot be written"):
        optimize_and_load(model, labels)
