"""Fixtures that all tests share."""

from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from tests.support.bolt import BoltServer
from tests.support.box import EngineHarness
from tests.support.farm import DaemonHarness
from tests.support.mosquitto import MOSQUITTO, Mosquitto
from tests.support.paths import SHARED_DATA
from tests.support.waiting import find_free_port

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The directory of third-party data sets, which are not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def box(tmp_path):
    """A factory: takes config settings, and returns an engine on a real store, with no broker."""
    return lambda **settings: EngineHarness(tmp_path / "data", **settings)


@pytest.fixture
def farm(tmp_path):
    """A factory: takes config settings, and returns a box that runs as real processes."""
    harnesses = []

    def create_harness(**settings):
        harnesses.append(DaemonHarness(tmp_path / f"box{len(harnesses)}", **settings))
        return harnesses[-1]

    yield create_harness
    for harness in harnesses:
        harness.close()


@pytest.fixture
def new_mosquitto(tmp_path):
    """A factory: takes lines of Mosquitto's config, and returns a broker that is not started."""
    if not MOSQUITTO:
        pytest.skip("needs Mosquitto")
    brokers = []

    def create_broker(*settings):
        brokers.append(Mosquitto(tmp_path, *settings))
        return brokers[-1]

    yield create_broker
    for broker in brokers:
        broker.stop()


@pytest.fixture
def mosquitto(new_mosquitto):
    return new_mosquitto().start()


@pytest.fixture(scope="session")
def bolt(tmp_path_factory):
    """One Bolt server for the whole session, so each test must use a unique farm name."""
    pytest.importorskip("neo4j")
    if not find_spec("arcadedb_embedded"):
        pytest.skip("needs a Bolt server, from the dev extra")
    with BoltServer(tmp_path_factory.mktemp("bolt"), find_free_port(), find_free_port()) as server:
        yield server
