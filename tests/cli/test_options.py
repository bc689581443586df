from edge.cli.options import resolve_config
from edge.common.config.base import ConfigSection
from edge.common.config.schema import Config


def test_unvalidated_defaults_equal_validated_ones():
    sections = {
        name: {} for name, value in resolve_config(None) if isinstance(value, ConfigSection)
    }
    assert resolve_config(None) == Config(farm="farm", device="files", **sections)
