"""Run a YOLOv8 detection, pose or segmentation export, or its CPU copy, without Ultralytics.

The small networks run in under a millisecond, where NumPy's call overhead is significant. The few
candidates above the score threshold are therefore processed as Python floats.
"""

from __future__ import annotations

import ast
from pathlib import Path
from typing import Literal, cast

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.common.types.errors import UserError
from edge.vision.inference.detection import Detection, MaskLogits
from edge.vision.inference.letterbox import Letterbox, compute_letterbox, convert_to_nchw
from edge.vision.inference.session import (
    TENSORRT,
    GpuError,
    ShapeProfile,
    open_cpu_session,
    open_gpu_session,
)

PIXELS_INPUT, MIN_SCORE_INPUT = "pixels", "least_score"
"""The input names of a CPU copy."""

FORM_METADATA_KEY = "penside_form"
"""The metadata key that holds a copy's `NetworkForm`."""

NMS_IOU_THRESHOLD = 0.7
MAX_DETECTIONS = 300
_MIN_STRIDE = 32
# The longest input side of a TensorRT engine. A 4K frame at the locator's usual scale fits.
_MAX_ENGINE_SIDE_PX = 1280

ModelInputs = dict[str, PointArray]
NetworkForm = Literal["original", "CPU copy", "int8 copy"]
# Box corners, score, class index, and then keypoints or mask coefficients.
_Candidate = list[float]


class Yolo:
    """One network, with its pre- and post-processing. It runs on the CPU until `move_to_gpu`."""

    def __init__(self, path: Path, thread_count: int = 1) -> None:
        self._path = path
        self.session = self._cpu_session = open_cpu_session(path, thread_count)
        self._profile: ShapeProfile | None = None
        metadata = self.session.get_modelmeta().custom_metadata_map
        image_input = self.session.get_inputs()[0]
        try:
            self.task: str = metadata["task"]
            self.class_names: list[str] = list(ast.literal_eval(metadata["names"]).values())
            self.keypoint_count, self.keypoint_fields = ast.literal_eval(
                metadata.get("kpt_shape", "0, 0")
            )
            self._height, self._width = ast.literal_eval(metadata["imgsz"])
            stride = max(int(metadata["stride"]), _MIN_STRIDE)
            export_arguments = ast.literal_eval(metadata.get("args", "{}"))
            # `side` is the height in an export (NCHW) and the width in a CPU copy (NHWC). Both
            # dimensions are dynamic, or neither is.
            batch_size, _, side, _ = image_input.shape
        except (KeyError, ValueError, SyntaxError):
            raise UserError(
                f"{path}: lacks the metadata of an Ultralytics model. "
                "Export it with `yolo export format=onnx`."
            ) from None
        self._input_name = image_input.name
        self._output_names = [output.name for output in self.session.get_outputs()]
        self._batch_size = batch_size if isinstance(batch_size, int) else 1
        self._dynamic_stride = None if isinstance(side, int) else stride
        self._is_float16 = image_input.type == "tensor(float16)"
        self._has_builtin_nms = (
            image_input.name == PIXELS_INPUT
            or bool(export_arguments.get("nms"))
            or metadata.get("end2end") == "True"
        )
        self.form = cast(NetworkForm, metadata.get(FORM_METADATA_KEY, "original"))

    def move_to_gpu(self, provider: str, cache_directory: Path | None) -> None:
        """Run on `provider` from now on. Raises GpuError, and changes nothing, if that fails."""
        profile = self._build_profile() if provider == TENSORRT else None
        session = open_gpu_session(self._path, provider, cache_directory, profile)
        # A fixed-size engine is built by the first run, and CUDA errors may appear only then.
        inputs, _ = self.prepare_inputs(np.zeros((64, 64, 3), np.uint8), 0, None)
        try:
            session.run(self._output_names, inputs)
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise GpuError(str(error)) from error
        self.session, self._profile = session, profile

    def detect_objects(
        self,
        image: ImageArray,
        min_score: float,
        size: int | None = None,
        origin: tuple[int, int] = (0, 0),
    ) -> list[Detection]:
        """Return the detections above `min_score`, by descending score.

        `size` is the input's longer side, if the export's input is dynamic. For a crop, `origin` is
        its position in the full image, whose coordinates the results then use.
        """
        inputs, letterbox_layout = self.prepare_inputs(image, min_score, size)
        # An input outside the profile would fail, or rebuild the engine for minutes.
        is_oversized = (
            self._profile
            and max(letterbox_layout.height, letterbox_layout.width) > self._profile.max_shape[-1]
        )
        outputs = (self._cpu_session if is_oversized else self.session).run(
            self._output_names, inputs
        )
        if self._is_float16:
            outputs = [output.astype(np.float32) for output in outputs]
        select_candidates = _filter_by_score if self._has_builtin_nms else self._apply_nms
        return [
            self._build_detection(candidate, outputs[1:], letterbox_layout, origin)
            for candidate in select_candidates(outputs[0][0], min_score)[:MAX_DETECTIONS]
        ]

    def prepare_inputs(
        self, image: ImageArray, min_score: float, size: int | None
    ) -> tuple[ModelInputs, Letterbox]:
        sides = (size, size) if size and self._dynamic_stride else (self._height, self._width)
        letterbox_layout = compute_letterbox(*image.shape[:2], *sides, self._dynamic_stride)
        pixels = letterbox_layout.resize_and_pad(image)
        if self._input_name == PIXELS_INPUT:
            return {
                PIXELS_INPUT: pixels[None],
                MIN_SCORE_INPUT: np.array(min_score, np.float32),
            }, letterbox_layout
        blob = convert_to_nchw(pixels)
        if self._batch_size > 1:
            blob = blob.repeat(self._batch_size, axis=0)
        return {
            self._input_name: blob.astype(np.float16) if self._is_float16 else blob
        }, letterbox_layout

    def _build_profile(self) -> ShapeProfile | None:
        """Return the range of shapes from `prepare_inputs`, or None for a fixed input size."""
        stride = self._dynamic_stride
        if stride is None:
            return None
        default_side = max(self._height, self._width)
        sides = stride, default_side, max(default_side, _MAX_ENGINE_SIDE_PX)
        padded_sides = (side + -side % stride for side in sides)
        return ShapeProfile(
            self._input_name, *((self._batch_size, 3, side, side) for side in padded_sides)
        )

    def _apply_nms(self, rows: PointArray, min_score: float) -> list[_Candidate]:
        """Apply the score threshold and class-agnostic non-maximum suppression."""
        extras_index = 4 + len(self.class_names)
        anchors = rows.compress(
            np.maximum.reduce(rows[4:extras_index]) > min_score, axis=1
        ).T.tolist()
        boxes = [(a[0] - a[2] / 2, a[1] - a[3] / 2, a[2], a[3]) for a in anchors]
        scores = [max(anchor[4:extras_index]) for anchor in anchors]
        candidates = []
        for index in cv2.dnn.NMSBoxes(boxes, scores, 0, NMS_IOU_THRESHOLD):
            (left, top, width, height), anchor, score = boxes[index], anchors[index], scores[index]
            class_index = anchor.index(score, 4) - 4
            candidates.append(
                [left, top, left + width, top + height, score, class_index, *anchor[extras_index:]]
            )
        return candidates

    def _build_detection(
        self,
        candidate: _Candidate,
        prototypes: list[PointArray],
        letterbox_layout: Letterbox,
        origin: tuple[int, int],
    ) -> Detection:
        x0, y0, x1, y1, score, class_index, *extras = candidate
        (scale_x, scale_y), (offset_x, offset_y) = (
            letterbox_layout.scale,
            letterbox_layout.compute_offset(origin),
        )
        top, bottom, left, right = letterbox_layout.padding
        corners = (
            (max(x0, left) - offset_x) / scale_x,
            (max(y0, top) - offset_y) / scale_y,
            (min(x1, letterbox_layout.width - right) - offset_x) / scale_x,
            (min(y1, letterbox_layout.height - bottom) - offset_y) / scale_y,
        )
        keypoints = mask_logits = None
        if self.keypoint_count:
            points = zip(
                extras[:: self.keypoint_fields], extras[1 :: self.keypoint_fields], strict=True
            )
            keypoints = np.array(
                [((x - offset_x) / scale_x, (y - offset_y) / scale_y) for x, y in points]
            )
        if prototypes:
            _, prototype_count, row_count, column_count = prototypes[0].shape
            logits = np.array(extras, np.float32).dot(prototypes[0][0].reshape(prototype_count, -1))
            grid_scale_x, grid_scale_y = (
                column_count / letterbox_layout.width,
                row_count / letterbox_layout.height,
            )
            mask_logits = MaskLogits(
                logits.reshape(row_count, column_count),
                (scale_x * grid_scale_x, scale_y * grid_scale_y),
                (offset_x * grid_scale_x - 0.5, offset_y * grid_scale_y - 0.5),
            )
        return Detection(
            self.class_names[int(class_index)], score, np.array(corners), keypoints, mask_logits
        )


def _filter_by_score(rows: PointArray, min_score: float) -> list[_Candidate]:
    return list(rows[rows[:, 4] > min_score].tolist())
