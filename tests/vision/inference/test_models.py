import shutil

import msgspec
import pytest

from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.vision.inference.model_card import ModelCard, ModelCheck, SizeResponse, write_card
from edge.vision.inference.models import (
    install_models,
    load_model_directory,
    load_models,
    read_installed_id,
)

PASSING_RESPONSE = SizeResponse(sow_slope=0.8, resize_slope=1.1, covered=25, covered_measured=1)
PASSING_COUNTS = {"subject": "vulva", "sows": 6, "labelled": 40, "measured": 36}
PASSING_ERRORS = {"width_error": 0.03, "length_error": 0.049, "response": PASSING_RESPONSE}


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(get_bundled_directory("models"), tmp_path / "model")


def test_bundled_model_is_small_and_not_validated(tmp_path):
    assert not load_models(tmp_path).card.is_validated
    assert sum(path.stat().st_size for path in get_bundled_directory("models").iterdir()) < 15e6


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"subject": "rendered"}, "rendered sows only"),
        ({"subject": "pig"}, 'outline "pig"'),
        ({"sows": 4}, "4 unseen sows"),
        ({"labelled": 14, "measured": 14}, "14 vulvas"),
        ({"measured": 19}, "only 19 of 40"),
        ({"width_error": 0.051}, "5.1% off"),
        ({"length_error": 0.08}, "8.0% off"),
        ({"response": SizeResponse(0.56, 1, 25, 0)}, "between sows as 5.6%"),
        ({"response": SizeResponse(1, 0.78, 25, 0)}, "on resized copies as 7.8%"),
        ({"response": SizeResponse(1, 1.2, 25, 0)}, "on resized copies as 12.0%"),
        ({"response": SizeResponse(None, 1, 25, 0)}, "too alike in size"),
        ({"response": SizeResponse(1, None, 25, 0)}, "too few enlarged"),
        ({"response": SizeResponse(1, 1, 25, 2)}, "2 of 25 covered"),
        ({"response": None}, "--check LABELS"),
    ],
)
def test_card_is_not_validated_when_a_check_criterion_fails(change, reason):
    check = ModelCheck("id", **PASSING_COUNTS, **PASSING_ERRORS)
    assert ModelCard(check=check).is_validated
    failed_card = ModelCard(check=msgspec.structs.replace(check, **change))
    assert not failed_card.is_validated
    assert failed_card.needs_recheck == (change == {"response": None})
    assert reason in failed_card.describe_alert_state()


def test_check_is_discarded_when_network_files_change(model_directory):
    write_card(
        model_directory,
        ModelCard(
            check=ModelCheck(
                load_model_directory(model_directory).id, **PASSING_COUNTS, **PASSING_ERRORS
            )
        ),
    )
    assert load_model_directory(model_directory).card.is_validated
    (model_directory / "locate.onnx").unlink()
    assert not load_model_directory(model_directory).card.is_validated


def test_install_copies_files_and_changes_id_for_a_new_card(model_directory, tmp_path):
    models, data_dir = load_model_directory(model_directory), tmp_path / "data"
    install_models(models, data_dir)
    first_id = read_installed_id(data_dir)
    install_models(
        models.replace_check(ModelCheck(models.id, **PASSING_COUNTS, **PASSING_ERRORS)), data_dir
    )
    shutil.rmtree(model_directory)
    assert read_installed_id(data_dir) != first_id
    assert load_models(data_dir).card.is_validated


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "pose.onnx").unlink(), "has no pose.onnx"),
        (lambda f: (f / "pose.onnx").write_bytes(b""), "pose.onnx: cannot be loaded"),
        (lambda f: shutil.copy(f / "pose.pt", f / "locate.onnx"), "locate.onnx: cannot be loaded"),
        (lambda f: shutil.copy(f / "segment.onnx", f / "pose.onnx"), "gives 0 keypoints"),
        (lambda f: shutil.copy(f / "pose.onnx", f / "segment.onnx"), "is a pose model"),
        (lambda f: (f / "model.json").write_text('{"version": 2}'), "version"),
    ],
)
def test_load_error_names_the_invalid_file(model_directory, damage, message):
    damage(model_directory)
    with pytest.raises(UserError, match=message):
        load_model_directory(model_directory)
