"""A PC's client against the panel's label and model routes."""

import zipfile
from io import BytesIO

import pytest

from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.panel.password import set_password
from edge.training.labels.dataset import read_dataset
from edge.training.panel_client import PanelClient
from edge.vision.inference import model_archive
from edge.vision.inference.models import load_model_directory, read_installed_id
from tests.support.stalls import save_stall_image, write_labelled_directory


def build_zip(files, compression=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_labels_need_the_password_and_merge_by_sow(make_panel, tmp_path):
    panel = make_panel(panel={"names": ["barn.test"]})
    password, collected = set_password(panel.config), panel.config.data_dir / "collected"
    write_labelled_directory(collected, sows=2, frames=1)
    save_stall_image(collected / "100" / "unlabelled.jpg")
    client = PanelClient(panel.start().url)

    assert not client.log_in("wrong password")
    assert panel.http.post("/model/rollback").headers["location"] == "/login"
    assert client.log_in(password)
    counts = [client.download_labels(tmp_path / "labels", suffix) for suffix in ("-1", "-2")]

    assert counts == [2, 2]
    images = read_dataset(tmp_path / "labels").images
    assert [image.sow for image in images] == ["100", "100", "101", "101"]


def test_only_networks_and_the_card_are_installed_and_a_broken_upload_changes_nothing(panel):
    models, data_dir = load_model_directory(get_bundled_directory("models")), panel.config.data_dir
    files = {path.name: path.read_bytes() for path in models.files}
    client = PanelClient(panel.url)

    client.install_model(build_zip({**files, "pose.pt": b"pickle", "../extra.onnx": b""}))
    installed_id = read_installed_id(data_dir)
    with pytest.raises(UserError, match=r"pose\.onnx"):
        client.install_model(build_zip({**files, "pose.onnx": b"truncated"}))

    assert installed_id
    assert read_installed_id(data_dir) == installed_id
    assert not [*data_dir.rglob("*.pt"), *data_dir.rglob("extra*"), *data_dir.glob("scratch*")]


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (b"not a zip", "cannot be extracted"),
        (build_zip({"model.json": bytes(2_000_001)}), "too large"),
        (build_zip({"pose.onnx": b""}, zipfile.ZIP_BZIP2), "uncompressed or deflated"),
        (build_zip({}), "has no pose.onnx"),
    ],
    ids=["garbage", "large", "bzip2", "empty"],
)
def test_invalid_archive_is_refused(tmp_path, archive, message):
    (tmp_path / "model.zip").write_bytes(archive)

    with pytest.raises(UserError, match=message):
        model_archive.install_archive(tmp_path / "model.zip", tmp_path / "data")
