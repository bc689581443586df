"""Writes a network's CPU copy, and quantizes it to int8."""

from __future__ import annotations

import logging
from pathlib import Path

import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from edge.training.optimization import layer_rewrites, sparse_head
from edge.training.optimization.onnx_graph import OnnxGraph
from edge.vision.inference.models import get_cpu_copy_path
from edge.vision.inference.yolo import FORM_METADATA_KEY, ModelInputs, NetworkForm, Yolo

# The added nodes need opset 18, in which reductions take their axes as an input.
_MIN_OPSET = 18
_ARITHMETIC_OPS = ["Conv", "Sigmoid", "Mul", "Add", "MaxPool"]
_LAYOUT_OPS = ["Concat", "Split", "Resize", "Transpose", "Reshape", "Slice"]
_FLOAT_NODE_PATTERNS = (
    # The first layer has too few channels to benefit.
    f"{layer_rewrites.INPUT_STAGE}/.*",
    r"/model\.0/.*",
    # The output layers need more than 256 levels for subpixel precision.
    r"/cv\d\.\d\.2/Conv",
    f"{sparse_head.HEAD_STAGE}/.*",
)


def write_cpu_copy(original_path: Path) -> None:
    model = onnx.load(original_path)
    opset = max(model.opset_import[0].version, _MIN_OPSET)
    graph = OnnxGraph(onnx.version_converter.convert_version(model, opset))
    layer_rewrites.rewrite_input_as_bgr_bytes(graph)
    sparse_head.rewrite_head_as_sparse(graph, Yolo(original_path).keypoint_fields)
    onnx.save(_build_model_with_form(graph, "CPU copy"), get_cpu_copy_path(original_path))


def quantize_copy(copy_path: Path, calibration_inputs: list[ModelInputs]) -> None:
    """Statically quantize `copy_path` in place, with ranges from `calibration_inputs`."""
    graph = OnnxGraph(onnx.load(copy_path))
    layer_rewrites.rewrite_upsampling_as_pixel_shuffle(graph)
    float_nodes = [
        node.name for pattern in _FLOAT_NODE_PATTERNS for node in graph.find_nodes(pattern)
    ]
    # Suppress onnxruntime's advice to preprocess: Ultralytics' export has already done so.
    logging.disable(logging.WARNING)
    try:
        quantize_static(
            _build_model_with_form(graph, "int8 copy"),
            copy_path,
            _CalibrationReader(calibration_inputs),
            op_types_to_quantize=_ARITHMETIC_OPS + _LAYOUT_OPS,
            nodes_to_exclude=float_nodes,
            per_channel=True,
            # Full 8-bit weights overflow on older x86 CPUs.
            reduce_range=True,
            activation_type=QuantType.QUInt8,
        )
    finally:
        logging.disable(logging.NOTSET)


def _build_model_with_form(graph: OnnxGraph, form: NetworkForm) -> onnx.ModelProto:
    model = graph.build_model()
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, {**metadata, FORM_METADATA_KEY: form})
    return model


class _CalibrationReader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, calibration_inputs: list[ModelInputs]) -> None:
        self._inputs = iter(calibration_inputs)

    def get_next(self) -> ModelInputs | None:
        return next(self._inputs, None)
