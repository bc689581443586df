"""The labelling page on the panel, in Chromium at a phone's size."""

import shutil

import numpy as np
import pytest

from edge.vision.labels.label_file import LABEL_SUFFIX, read_label_file
from tests.support.browser import open_chromium
from tests.support.labelling import (
    drag_pointer,
    find_handle_centre,
    send_key,
    to_screen_coordinates,
    wait_until_idle,
)
from tests.support.panel import PanelHarness
from tests.support.stalls import save_stall_image

SOWS = ("1", "2", "3")


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    panel = PanelHarness(tmp_path_factory.mktemp("data"))
    panel.paths = [panel.config.data_dir / "collected" / f"sow-{sow}" / "a.jpg" for sow in SOWS]
    _, panel.true_keypoints = save_stall_image(panel.paths[0])
    for path in panel.paths[1:]:
        shutil.copytree(panel.paths[0].parent, path.parent)
    yield panel.start()
    panel.close()


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as instance:
        yield instance


@pytest.fixture
def open_page(panel, browser):
    context, errors = browser.new_context(viewport={"width": 390, "height": 844}), []

    def open_labelling_page():
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{panel.url}label/")
        wait_until_idle(page)
        return page

    yield open_labelling_page
    context.close()
    for path in panel.config.data_dir.rglob(f"*{LABEL_SUFFIX}"):
        path.unlink()
    assert errors == []


def list_saved_flags(panel):
    return [read_label_file(path) is not None for path in panel.paths]


def click_button(page, name):
    page.click(f"#{name}")
    wait_until_idle(page)


def test_double_click_saves_one_image_and_undo_reverts_it(panel, open_page):
    page = open_page()
    assert page.inner_text("#state") == "Proposed by the model, not saved"

    page.dblclick("#save", delay=150)
    wait_until_idle(page)

    assert list_saved_flags(panel) == [True, False, False]
    (mark,) = read_label_file(panel.paths[0]).marks
    assert np.array(mark.keypoints) == pytest.approx(panel.true_keypoints, abs=0.01)
    assert page.inner_text("#progress") == "1 of 3 labelled"
    assert page.locator("#images option").first.inner_text() == "✓ sow-1/a.jpg"
    click_button(page, "back")
    assert page.inner_text("#state") == "Saved"
    click_button(page, "undo")
    assert list_saved_flags(panel) == [False] * 3


def test_enter_on_skip_skips_and_input_during_a_request_is_queued(panel, open_page):
    page = open_page()

    page.focus("#skip")
    page.evaluate("""() => new Promise((resolve) => {
        for (const id of ["skip", "save", "skip"]) document.getElementById(id).click();
        resolve();
    })""")
    wait_until_idle(page)
    assert page.input_value("#images") == "sow-3/a.jpg"
    send_key(page, "Enter")

    assert page.input_value("#images") == "sow-1/a.jpg"
    assert list_saved_flags(panel) == [False] * 3


def test_handle_follows_a_drag_but_not_a_click_or_a_move_off_the_image(panel, open_page):
    page = open_page()
    start = find_handle_centre(page, 0)

    page.mouse.click(*(start + 6))
    drag_pointer(page, start, np.array([-20_000, 0]), steps=1)
    assert find_handle_centre(page, 0) == pytest.approx(start)
    assert "Proposed" in page.inner_text("#state")

    drag_pointer(page, start + 6, np.array([0, -40]))
    assert find_handle_centre(page, 0) == pytest.approx(start - (0, 40), abs=0.5)
    assert page.inner_text("#state") == "Changed, not saved"
    page.mouse.click(*to_screen_coordinates(page, (0.1, 0.9)))
    page.select_option("#kind", "covered")
    send_key(page, "Enter")

    dragged, added = read_label_file(panel.paths[0]).marks
    top = dragged.keypoints[0][1]
    assert top < panel.true_keypoints[0][1] - 0.01
    assert np.min(dragged.outline, axis=0)[1] == pytest.approx(top, abs=0.005)
    assert added.kind == "covered"
    assert np.mean(added.keypoints, axis=0) == pytest.approx((0.1, 0.9), abs=0.01)


def test_old_tab_saves_to_its_own_image_and_a_conflict_is_shown(panel, open_page):
    first, second = open_page(), open_page()
    earlier_directory = panel.paths[0].parent.with_name("sow-0")
    shutil.copytree(panel.paths[0].parent, earlier_directory)
    panel.stop()
    panel.start()

    send_key(first, "Delete")
    send_key(first, "Enter")
    send_key(second, "Enter")

    assert [path.name for path in earlier_directory.iterdir()] == ["a.jpg"]
    shutil.rmtree(earlier_directory)
    assert read_label_file(panel.paths[0]).marks == []
    assert "changed on another page" in second.inner_text("#message")
    send_key(second, "u")
    send_key(second, "Enter")
    assert len(read_label_file(panel.paths[0]).marks) == 1
