"""Equivalent, faster forms of YOLOv8's input layer and mask upsampling layer."""

from __future__ import annotations

from functools import partial

import numpy as np
from onnx import TensorProto, helper

from edge.training.optimization.onnx_graph import OnnxGraph
from edge.vision.inference.yolo import PIXELS_INPUT

INPUT_STAGE = "reading"


def rewrite_input_as_bgr_bytes(graph: OnnxGraph) -> None:
    """Make the network accept OpenCV's interleaved uint8 BGR image directly.

    The first convolution treats it as a single-channel image of three times the width. Channel
    order and scaling are folded into its weights, so the image is never split into planes.
    """
    (first_conv,) = graph.find_nodes(r"/model\.0/conv/Conv")
    kernel, bias = graph.get_weights(first_conv)
    filters, colours, rows, columns = kernel.shape
    interleaved = kernel[:, ::-1].transpose(0, 2, 3, 1).reshape(filters, 1, rows, columns * colours)
    stride_y, stride_x = helper.get_node_attr_value(first_conv, "strides")
    top, left, bottom, right = helper.get_node_attr_value(first_conv, "pads")
    widened = {
        "strides": (stride_y, stride_x * colours),
        "pads": (top, left * colours, bottom, right * colours),
    }
    add = partial(graph.add_node, INPUT_STAGE)
    lines = add("Flatten", add("Cast", PIXELS_INPUT, to=TensorProto.FLOAT), axis=2)
    grey = add("Unsqueeze", lines, [0, 1])
    graph.replace_tensor(
        first_conv.output[0], add("Conv", grey, interleaved / 255, bias, **widened)
    )

    model_input = graph.model.graph.input[0]
    height, width = (side.dim_value or None for side in model_input.type.tensor_type.shape.dim[2:])
    shape = 1, height, width, colours
    model_input.CopyFrom(helper.make_tensor_value_info(PIXELS_INPUT, TensorProto.UINT8, shape))


def rewrite_upsampling_as_pixel_shuffle(graph: OnnxGraph) -> None:
    """Replace ConvTranspose, which has no int8 kernel, with Conv and a pixel shuffle."""
    add = partial(graph.add_node, "shuffle")
    for node in graph.find_nodes("/upsample/ConvTranspose"):
        kernel, *bias = graph.get_weights(node)
        channels = kernel.shape[1]
        pointwise_kernel = kernel.transpose(2, 3, 1, 0).reshape(4 * channels, -1, 1, 1)
        subpixels = add(
            "Conv", node.input[0], pointwise_kernel, *(np.tile(values, 4) for values in bias)
        )
        # Use channels-last, onnxruntime's int8 layout. A 0 in Reshape keeps that dimension.
        cells = add("Transpose", subpixels, perm=[0, 2, 3, 1])
        split = add("Reshape", cells, [0, 0, 0, 2, 2 * channels])
        rows = add("Transpose", split, perm=[0, 1, 3, 2, 4])
        lines = add("Reshape", rows, [0, -1, 1, 0, 0])
        upsampled = add("Reshape", lines, [0, 0, -1, channels])
        graph.replace_tensor(node.output[0], add("Transpose", upsampled, perm=[0, 3, 1, 2]))
