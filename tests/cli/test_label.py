"""`penside label`. tests/panel/cameras/test_labelling.py covers the page without SAM."""

import importlib.util

import cv2
import pytest
from starlette.testclient import TestClient

from edge.cli.options import resolve_config
from edge.common.system.resources import get_bundled_directory
from edge.panel.cameras.labelling import create_labelling_app
from edge.training.labelling.image_source import DirectoryImageSource
from edge.vision.inference.models import load_model_directory
from tests.support.labelling import (
    compute_iou,
    load_saved_labels,
    open_labelling_page,
    send_click,
    send_key,
)
from tests.support.stalls import render_stall, save_stall_image


@pytest.mark.timeout(600)
@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs the train extra")
def test_click_outlines_a_vulva_with_sam(tmp_path):
    image, truth = render_stall()
    cv2.imwrite(str(tmp_path / "a.png"), image)

    with open_labelling_page(tmp_path) as page:
        send_key(page, "Delete")
        send_click(page, truth.outline.mean(axis=0) - (7, 0), image)
        page.select_option("#heat", "true")
        send_key(page, "Enter")
        assert "Every picture is labelled" in page.inner_text("#message")

    (label,) = load_saved_labels(tmp_path / "a.png")
    assert compute_iou(label.outline, truth.outline) > 0.85
    assert label.in_heat


def test_server_saves_no_proposals_and_rejects_invalid_requests_and_foreign_host(tmp_path):
    save_stall_image(tmp_path / "a.jpg")
    source = DirectoryImageSource(
        tmp_path, load_model_directory(get_bundled_directory("models")), None
    )
    client = TestClient(create_labelling_app(resolve_config(None), source), "http://localhost")
    url, empty = "/label/marks?id=a.jpg", {"marks": [], "revision": None}

    (mark,) = client.get(url).json()["marks"]
    mark["keypoints"][0] = [0.5, -0.01]
    assert client.put(url, json={**empty, "marks": [mark]}).status_code == 400
    assert client.put(url, json={**empty, "marks": [{"kind": "x"}]}).status_code == 400
    assert client.put("/label/marks?id=../a.jpg", json=empty).status_code == 400
    assert client.put(url, json=empty, headers={"origin": "http://other.test"}).status_code == 403
    assert client.get(url, headers={"host": "other.test"}).status_code == 421
    assert [path.name for path in tmp_path.iterdir()] == ["a.jpg"]
