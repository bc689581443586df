from types import SimpleNamespace

import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.features.herd.importing import reader
from edge.features.herd.importing.reader import read_herd_list
from edge.features.herd.store import load_import_mapping
from tests.support.herd import NOON


@pytest.fixture
def device(box, monkeypatch):
    device = box()
    monkeypatch.setattr(reader, "time", SimpleNamespace(time=lambda: device.now))
    device.now = NOON
    return device


@pytest.fixture
def read_list(tmp_path, device):
    def read_list(text, **read_options):
        path = tmp_path / "herd.csv"
        path.write_text(text, encoding="utf-8")
        return read_herd_list(path, ReadOptions(**read_options), load_import_mapping(device.db))

    return read_list


@pytest.fixture
def import_list(device, read_list):
    def import_list(text):
        device.now += 1
        response = device.engine.apply_command(read_list(text, zone=device.config.timezone).command)
        assert response.ok, response.error
        return device.herd

    return import_list
