"""A heifer and a gilt pass through their breeding cycles, using only the panel in Chromium."""

import pytest

from edge.common.types.times import DAY
from tests.support.herd import NOON

expect = pytest.importorskip("playwright.sync_api").expect


class Stockperson:
    """Records events for the farm's only animal, and checks which sections list it."""

    def __init__(self, panel, page, species):
        self._panel, self.page = panel, page
        self.record_event("Born", choice=species)

    def record_event(self, label, choice=None):
        self.page.goto(f"{self._panel.url}records?animal=7")
        self.page.get_by_role("link", name=label, exact=True).click()
        if choice:
            self.page.get_by_label(choice, exact=True).check()
        self.page.get_by_role("button", name="Save").click()
        expect(self.page.locator("#undo")).to_contain_text(label)

    def expect_sections_on_day(self, day, *sections):
        self._panel.box.now = NOON + day * DAY
        self.page.goto(self._panel.url)
        self._expect_sections(sections)

    def answer_line(self, label, *remaining_sections):
        # Orders the answer after the previous one.
        self._panel.box.now += 1
        self.page.get_by_role("button", name=label, exact=True).click()
        self._expect_sections(remaining_sections)
        if remaining_sections:
            # The panel refuses a tap on a line that has only just appeared.
            self.page.reload()

    def _expect_sections(self, sections):
        expect(self.page.locator(".sections h2")).to_have_text([f"{name} 1" for name in sections])


def test_heifer_is_on_the_right_list_from_birth_to_first_heat_after_calving(panel, open_page):
    user = Stockperson(panel, open_page(panel.url), "cow")
    user.expect_sections_on_day(394)
    user.expect_sections_on_day(395, "Ready for first service")
    user.answer_line("Seen in heat", "Inseminate")
    user.page.get_by_label("Sire").fill("Atlas")
    user.answer_line("Served")
    assert panel.get_events("7")[-1].sire == "Atlas"

    user.expect_sections_on_day(395 + 21, "Returns due")
    user.expect_sections_on_day(395 + 32, "Pregnancy checks due")
    user.expect_sections_on_day(395 + 120, "Pregnancy checks due")
    user.answer_line("Pregnant")
    # A heifer is not in milk, so she is not dried off before her first calving.
    user.expect_sections_on_day(395 + 225)
    user.expect_sections_on_day(395 + 274, "Due to calve")
    user.expect_sections_on_day(395 + 291, "Overdue")
    user.answer_line("Calved")

    user.expect_sections_on_day(686 + 60)
    user.expect_sections_on_day(686 + 80, "No heat seen")
    user.answer_line("Served")
    user.expect_sections_on_day(766 + 32, "Pregnancy checks due")
    user.answer_line("Pregnant")
    user.expect_sections_on_day(766 + 220, "Dry off")
    user.answer_line("Dried off")
    user.expect_sections_on_day(766 + 280, "Due to calve")
    user.answer_line("Calved")

    user.expect_sections_on_day(1046 + 55)
    user.record_event("Seen in heat")
    user.expect_sections_on_day(1046 + 55, "Inseminate")


def test_gilt_is_on_the_right_list_from_birth_to_second_litter(panel, open_page):
    user = Stockperson(panel, open_page(panel.url), "sow")
    user.expect_sections_on_day(219)
    user.expect_sections_on_day(220, "Ready for first service")

    def breed_and_farrow(day):
        user.answer_line("Standing", "Inseminate")
        user.answer_line("Served")
        user.expect_sections_on_day(day + 1, "Check with the boar")
        user.expect_sections_on_day(day + 21, "Returns due")
        user.expect_sections_on_day(day + 28, "Pregnancy checks due")
        user.answer_line("Pregnant")
        user.expect_sections_on_day(day + 100)
        user.expect_sections_on_day(day + 115, "Due to farrow")
        user.answer_line("Farrowed")

    breed_and_farrow(220)
    user.expect_sections_on_day(360)
    user.record_event("Weaning")
    user.expect_sections_on_day(362)
    user.expect_sections_on_day(365, "Check with the boar")
    breed_and_farrow(365)

    assert [event.kind for event in panel.get_events("7")].count("farrowing") == 2
