import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.common.system.resources import get_bundled_directory
from edge.simulator.renderer.scene import Sow
from edge.vision.inference.models import ROLES, get_cpu_copy_path
from edge.vision.inference.yolo import Yolo
from tests.support.stalls import render_row

export = pytest.importorskip("edge.training.optimization.export", reason="needs the train extra")


@pytest.fixture(scope="module")
def network_pairs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    for path in (paths := [directory / f"{role}.onnx" for role in ROLES]):
        export.write_cpu_copy(shutil.copyfile(get_bundled_directory("models") / path.name, path))
    return [(Yolo(path), Yolo(get_cpu_copy_path(path))) for path in paths]


@pytest.fixture(scope="module")
def rendered_frame():
    image, truths = render_row(Sow(0, 1), Sow(1, 3), Sow(2, 4))
    return image, truths[1].keypoints.mean(axis=0).astype(int)


def assert_detections_equal(detections, expected):
    assert [detection.name for detection in detections] == [
        detection.name for detection in expected
    ]
    for actual, reference in zip(detections, expected, strict=True):
        assert actual.score == pytest.approx(reference.score, abs=1e-4)
        assert actual.box == pytest.approx(reference.box, abs=0.01)
        assert actual.keypoints == pytest.approx(reference.keypoints, abs=0.01)
        if reference.mask_logits:
            np.testing.assert_allclose(
                actual.mask_logits.logits, reference.mask_logits.logits, atol=1e-3
            )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    reach=st.tuples(*[st.integers(5, 70) | st.integers(5, 900)] * 4),
    least_score=st.sampled_from([0.01, 0.2, 0.9]),
)
def test_cpu_copy_matches_original_at_any_vulva_position(
    network_pairs, rendered_frame, reach, least_score
):
    (image, (x, y)), (left, up, right, down) = rendered_frame, reach
    crop = image[max(0, y - up) : y + down, max(0, x - left) : x + right]
    size = max(8, max(crop.shape) // 4)
    for original, copy in network_pairs:
        assert_detections_equal(
            copy.detect_objects(crop, least_score, size),
            original.detect_objects(crop, least_score, size),
        )


def test_cpu_copy_detects_distant_sows_and_none_below_min_score(network_pairs, rendered_frame):
    (original, copy), (image, _) = network_pairs[0], rendered_frame
    detections = copy.detect_objects(image, 0.2, 480)
    assert len(detections) == 3
    assert_detections_equal(detections, original.detect_objects(image, 0.2, 480))
    assert copy.detect_objects(image, 1, 480) == []


def test_pixel_shuffle_matches_transposed_convolution(network_pairs, rendered_frame, tmp_path):
    graph = export.OnnxGraph(
        export.onnx.load(get_cpu_copy_path(get_bundled_directory("models") / "segment.onnx"))
    )
    export.layer_rewrites.rewrite_upsampling_as_pixel_shuffle(graph)
    export.onnx.save(model := graph.build_model(), tmp_path / "shuffled.onnx")

    assert "ConvTranspose" not in {node.op_type for node in model.graph.node}
    image, (x, y) = rendered_frame
    crop = image[y - 45 : y + 45, x - 45 : x + 45]
    expected = network_pairs[2][0].detect_objects(crop, 0.2)
    assert expected
    assert_detections_equal(Yolo(tmp_path / "shuffled.onnx").detect_objects(crop, 0.2), expected)
