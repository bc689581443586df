"""Drive `penside label` end to end: the real command, SAM and a browser."""

import re
import subprocess
from contextlib import contextmanager

import numpy as np

from edge.training.labels.label_files import to_labelled_image
from edge.vision.inference.shapes import draw_polygon_mask
from edge.vision.labels.label_file import read_label_file
from tests.support.browser import open_chromium
from tests.support.cli import PENSIDE_EXECUTABLE


@contextmanager
def open_labelling_page(directory):
    command = [PENSIDE_EXECUTABLE, "label", str(directory), "--no-browser"]
    with open_chromium() as browser, subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            page = browser.new_page()
            page.set_default_timeout(240_000)
            page.goto(re.search(r"http://\S+", server.stdout.readline().decode())[0])
            wait_until_idle(page)
            yield page
        finally:
            server.kill()


def wait_until_idle(page):
    page.wait_for_selector("#labelling:not([aria-busy])")


def send_key(page, key):
    page.keyboard.press(key)
    wait_until_idle(page)


def to_screen_coordinates(page, fractions):
    """Convert fractions of the image to a position on the overview."""
    box = page.locator("#overview svg").bounding_box()
    return np.multiply(fractions, (box["width"], box["height"])) + np.array((box["x"], box["y"]))


def send_click(page, pixel, image):
    fractions = (np.asarray(pixel) + 0.5) / image.shape[1::-1]
    page.mouse.click(*to_screen_coordinates(page, fractions))
    wait_until_idle(page)


def find_handle_centre(page, index):
    box = page.locator("#close-up circle").nth(index).bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag_pointer(page, start, displacement, steps=3):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*(start + displacement), steps=steps)
    page.mouse.up()


def load_saved_labels(image):
    return to_labelled_image(image, read_label_file(image)).load_example().labels


def compute_iou(outline, other):
    size = np.max([*outline, *other], axis=0).astype(int) + 2
    a, b = draw_polygon_mask(outline, *size) > 0, draw_polygon_mask(other, *size) > 0
    return (a & b).sum() / (a | b).sum()
