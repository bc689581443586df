"""Translation keys, relative times and translation files."""

import re
from datetime import timezone
from typing import get_args

import pytest
from babel.messages.pofile import read_po

from edge.common.types.errors import UserError
from edge.common.types.messages import Message
from edge.common.types.times import DAY, HOUR
from edge.features.cow.inactivity_alerts import SensorState
from edge.features.herd.advice import BreedingBlocker
from edge.features.herd.commands import Reply
from edge.features.herd.events import KINDS, Insemination
from edge.features.herd.rates.metrics import Metric
from edge.features.herd.worklist.items import SECTIONS, TranslatableMessage
from edge.features.sow.types import ForecastState
from edge.panel.catalogs import (
    CATALOG_DIRECTORY,
    LANGUAGE_NAMES,
    Languages,
    find_placeholders,
    load_catalog,
    load_english_words,
)
from edge.panel.translations import Translator
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.cli import run_penside_expecting_error
from tests.support.herd import NOON, make_event_days_ago
from tests.support.panel import extract_page_text
from tests.support.paths import ROOT


def test_every_used_key_has_an_english_text():
    sources = [*ROOT.glob("edge/panel/**/*.html"), *ROOT.glob("edge/features/herd/**/*.py")]
    key_pattern = re.compile(
        rf"""\b(?:t|{TranslatableMessage.__name__})\(["']([a-z_.]*[a-z])["']"""
    )
    keys = {
        key for path in sources for key in key_pattern.findall(path.read_text(encoding="utf-8"))
    }
    names_by_prefix = {
        "event": KINDS,
        "section": SECTIONS,
        "reply": get_args(Reply),
        "rate": get_args(Metric),
        "what": get_args(BreedingBlocker),
        "watch": (*get_args(SensorState), *get_args(ForecastState)),
    }
    keys |= {f"{prefix}.{name}" for prefix, names in names_by_prefix.items() for name in names}
    assert len(keys) > 150
    assert keys - load_english_words().keys() == set()


@pytest.mark.parametrize(
    ("now", "hour", "expected_text"),
    [
        (12, 23, "23:00 today"),
        (12, 24, "midnight tonight"),
        (12, 26, "02:00 tonight"),
        (12, 30, "06:00 tomorrow"),
        (3, 26, "02:00 tomorrow"),
    ],
)
def test_format_time_calls_early_hours_tonight(now, hour, expected_text):
    midnight = NOON - 12 * HOUR
    translator = Translator(load_catalog("en"), timezone.utc, midnight + now * HOUR)
    assert translator.format_time(midnight + hour * HOUR) == expected_text


def write_translation(tmp_path, line):
    path = tmp_path / "de.yaml"
    path.write_text(f"format: 1\nwords:\n  {line}\n", encoding="utf-8")
    return path


def test_translation_overrides_only_its_keys(make_panel, tmp_path):
    translation_file = write_translation(tmp_path, "why.served: Vor {n} Tagen <b>besamt</b>")
    panel = make_panel(panel={"words": translation_file}).start()
    panel.record_events(make_event_days_ago(21, Insemination))
    assert (
        "Watch for a return until Sat 13 Jun Vor 21 Tagen <b>besamt</b>." in panel.get_page_text()
    )


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("why.servd: Besamt", "not one of the panel's words"),
        ("why.served: Vor {tage} Tagen", "only this in braces: n"),
        ("why.served: Vor {n:d.2} Tagen", "only this in braces: n"),
        ("why.served: Vor {n Tagen", "only this in braces: n"),
    ],
)
def test_invalid_translation_is_rejected_on_load(tmp_path, line, expected_message):
    with pytest.raises(UserError, match=expected_message):
        Languages(write_translation(tmp_path, line))


def test_check_rejects_invalid_words_file(tmp_path):
    words_file = write_translation(tmp_path, "why.servd: Besamt")
    config_path = tmp_path / "box.yaml"
    config_path.write_text(f"farm: f\ndevice: d\ndata_dir: data\npanel: {{words: {words_file}}}\n")
    assert "why.servd" in run_penside_expecting_error("check", "--config", config_path)


@pytest.mark.parametrize(
    ("farm_language", "chosen", "accept_language", "expected_title"),
    [
        (None, None, "es-MX,es;q=0.9,en;q=0.8", "Lista de hoy"),
        (None, None, "fr-BE, nl;q=0.9", "Daglijst"),
        (None, None, "en-US,de;q=0.5", "Today’s list"),
        (None, "de", "es", "Tagesliste"),
        (None, "../x", ";;,", "Today’s list"),
        ("pl", None, "en-US", "Own title"),
        ("pl", None, "es", "Lista de hoy"),
        ("pl", "en", "pl", "Today’s list"),
        ("de-CH", None, "de", "Own title"),
    ],
)
def test_language_follows_choice_then_browser_then_farm_words(
    tmp_path, farm_language, chosen, accept_language, expected_title
):
    lines = f"today.title: Own title\n  language: {farm_language}"
    languages = Languages(farm_language and write_translation(tmp_path, lines))
    catalog = languages.get_catalog(languages.select_language(chosen, accept_language))
    assert catalog.words["today.title"] == expected_title


@pytest.mark.parametrize("language", sorted(LANGUAGE_NAMES.keys() - {"en"}))
def test_translations_use_only_the_placeholders_of_their_english_text(language):
    with (CATALOG_DIRECTORY / f"{language}.po").open("rb") as file:
        messages = [m for m in read_po(file) if m.id and m.string and not m.fuzzy]
    assert len(messages) > 500
    for message in messages:
        english, translated = "".join(message.id), "".join(message.string)
        # The panel formats times itself, so a translation may omit a strftime format.
        allowed = find_placeholders(english) | set(re.findall(r"\{(\w+):%", english))
        assert find_placeholders(translated) <= allowed, message.id
        assert set(re.findall(r"\{(\w+)", english)) == set(re.findall(r"\{(\w+)", translated))


def test_alert_is_translated_for_each_browser_and_published_in_english(panel):
    heat = SimulatedHeat("7", NOON - 12 * HOUR)
    readings = simulate_cows(["7"], NOON - 9 * DAY, 9, heats=[heat]).to_readings()
    panel.run_on_engine_thread(panel.box.process_readings, readings)
    (alert,) = panel.run_on_engine_thread(panel.box.get_alerts)

    spanish = extract_page_text(panel.http.get("/animal?name=7", headers={"Accept-Language": "es"}))
    panel.http.post("/language", data={"language": "de"})

    assert alert["text"].startswith("Inseminate 7 between ")
    assert re.search(r"Insemine a 7 entre hoy, \d\d:00 .* \d,\d veces lo normal", spanish)
    assert "usual" not in spanish
    assert re.search(r"Jetzt besamen .* \d,\d-mal so hoch .* Sprachmodell", panel.get_page_text())


def test_unknown_or_malformed_template_is_shown_in_english_without_evaluation():
    translator = Translator(load_catalog("de"), timezone.utc, NOON)
    message = Message("New {a:>999999999}, {a.real} and {missing}", {"a": 1.5})
    assert translator.translate_text(message) == "New 1,5, {a.real} and {missing}"
