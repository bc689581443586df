"""Rewrites YOLOv8's head to decode boxes, keypoints and masks only above the score threshold.

A standard export decodes every cell of every grid, and nearly all are discarded. The output has the
format of Ultralytics' `nms=True` exports. Keypoint visibility remains a logit.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from onnx import TensorProto, helper

from edge.common.types.arrays import PointArray
from edge.training.optimization.onnx_graph import OnnxGraph
from edge.vision.inference.yolo import MAX_DETECTIONS, MIN_SCORE_INPUT, NMS_IOU_THRESHOLD

HEAD_STAGE = "choosing"

# Ultralytics' branch names. Each branch has one set of layers per grid.
_BOX, _CLASS, _EXTRA = "cv2", "cv3", "cv4"
# Each branch has two 3×3 convolutions, so its receptive field has a radius of two cells.
_RECEPTIVE_RADIUS = 2


def rewrite_head_as_sparse(graph: OnnxGraph, keypoint_fields: int) -> None:
    """Rewrite the head. `keypoint_fields` is the values per keypoint, or 0 for none."""
    if not graph.find_nodes("/dfl/conv/Conv"):
        raise ValueError(
            "the head has no /dfl/conv/Conv node: expected YOLOv8's DFL box regression"
        )
    add = partial(graph.add_node, HEAD_STAGE)
    grids = range(len(graph.find_nodes(rf"/{_CLASS}\.\d\.2/Conv")))
    candidates = add(
        "Concat", *(_add_candidate_nodes(graph, grid, keypoint_fields) for grid in grids), axis=0
    )
    batch = add("Unsqueeze", candidates, [0])
    corners, scores = add("Slice", batch, [0], [4], [2]), add("Gather", batch, [4], axis=2)
    limits = [MAX_DETECTIONS], [NMS_IOU_THRESHOLD]
    selected = add("NonMaxSuppression", corners, add("Reshape", scores, [1, 1, -1]), *limits)
    output = graph.model.graph.output[0]
    graph.replace_tensor(
        output.name, add("Gather", batch, add("Gather", selected, 2, axis=1), axis=1)
    )
    output.CopyFrom(helper.make_tensor_value_info(output.name, TensorProto.FLOAT, (1, None, None)))
    graph.model.graph.input.append(
        helper.make_tensor_value_info(MIN_SCORE_INPUT, TensorProto.FLOAT, ())
    )


def _add_candidate_nodes(graph: OnnxGraph, grid: int, keypoint_fields: int) -> str:
    """Return the name of a tensor with a row per cell above the threshold.

    Its columns are box corners, score, class, and keypoints or mask coefficients.
    """
    add = partial(graph.add_node, HEAD_STAGE)
    (classes,), (box,), extras = (
        graph.find_nodes(rf"/{branch}\.{grid}\.2/Conv") for branch in (_CLASS, _BOX, _EXTRA)
    )
    probabilities = add("Sigmoid", classes.output[0])
    max_scores = add("ReduceMax", probabilities, [0, 1], keepdims=0)
    # A convolution cannot run on an empty tensor, so the best cell always passes.
    threshold = add("Min", MIN_SCORE_INPUT, add("ReduceMax", max_scores, keepdims=0))
    cells = add("Transpose", add("NonZero", add("GreaterOrEqual", max_scores, threshold)))
    start = add("Max", add("Sub", add("ReduceMin", cells, [0], keepdims=0), _RECEPTIVE_RADIUS), 0)
    end = add("Add", add("ReduceMax", cells, [0], keepdims=0), _RECEPTIVE_RADIUS + 1)

    entries = graph.find_nodes(rf"/({_BOX}|{_EXTRA})\.{grid}\.0/conv/Conv")
    stride = _compute_stride(graph, features := entries[0].input[0])
    window = graph.add_node("window", "Slice", features, start, end, [2, 3])
    for entry in entries:
        entry.input[0] = window

    def select_rows(planes: str, indices: str) -> str:
        return add(
            "GatherND", add("Transpose", add("Squeeze", planes, [0]), perm=[1, 2, 0]), indices
        )

    in_window, by_class = add("Sub", cells, start), select_rows(probabilities, cells)
    cell_positions = add("Cast", cells, to=TensorProto.FLOAT)
    bin_count = len(graph.get_weights(box)[0]) // 4
    distribution = add(
        "Softmax", add("Reshape", select_rows(box.output[0], in_window), [-1, bin_count])
    )
    # Each side's distance from the cell centre is the expectation of its distribution.
    to_sides = np.kron(np.diag([-1, -1, 1, 1]), np.arange(bin_count)[:, None]) * stride
    centre = add("Gemm", cell_positions, _build_cell_to_pixel_matrix(2, 2, stride), [stride / 2])
    columns = [
        add("Gemm", add("Reshape", distribution, [-1, 4 * bin_count]), to_sides, centre),
        add("ReduceMax", by_class, [1]),
        add("Cast", add("ArgMax", by_class, axis=1), to=TensorProto.FLOAT),
    ]
    for extra in extras:
        values = select_rows(extra.output[0], in_window)
        if keypoint_fields:
            keypoint_count = len(graph.get_weights(extra)[0]) // keypoint_fields
            to_pixels = _build_cell_to_pixel_matrix(keypoint_count, keypoint_fields, stride)
            values = add(
                "Gemm", cell_positions, to_pixels, add("Mul", values, 2 * to_pixels.sum(axis=0))
            )
        columns.append(values)
    return add("Concat", *columns, axis=1)


def _build_cell_to_pixel_matrix(point_count: int, field_count: int, stride: float) -> PointArray:
    """Return the matrix from a cell's (row, column) to its corner's (x, y), per point."""
    return np.tile(np.eye(2, field_count)[::-1], point_count) * stride


def _compute_stride(graph: OnnxGraph, tensor_name: str) -> float:
    """Return the number of input pixels per cell of `tensor_name`."""
    stride = 1.0
    while node := graph.find_producer(tensor_name):
        if node.op_type == "Resize":
            stride /= 2
        elif any(attribute.name == "strides" for attribute in node.attribute):
            stride *= helper.get_node_attr_value(node, "strides")[0]
        tensor_name = node.input[0]
    return stride
