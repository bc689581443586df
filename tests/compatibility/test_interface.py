"""Every command, option, config key, schema field and JSON key of release 85bcb31 still exists.

The snapshots are lower bounds: adding a name needs no change here.
"""

import re
import shlex

import pytest
import yaml

from tests.compatibility.harness import (
    RELEASE_DIRECTORY,
    assign_free_ports,
    collect_key_paths,
    extract_farm,
    run_cli,
    run_json,
)

SNAPSHOT = yaml.safe_load((RELEASE_DIRECTORY / "interface.yaml").read_text())
# JSON Schema keywords whose values are names that a consumer may rely on.
NAME_KEYWORDS = ("enum", "const")


def collect_options(help_text):
    option_columns = re.findall(r"^  (-\S.*?)(?:  |$)", help_text, re.MULTILINE)
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(option_columns)))


def collect_schema_names(schema, prefix=""):
    """Return each definition, property and enumerated value, as `Definition.property=value`."""
    if isinstance(schema, list):
        return {name for item in schema for name in collect_schema_names(item, prefix)}
    names = set()
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword in ("$defs", "properties"):
            for key, child in value.items():
                path = f"{prefix}.{key}".lstrip(".")
                names |= {path, *collect_schema_names(child, path)}
        elif keyword in NAME_KEYWORDS:
            names |= {f"{prefix}={item}" for item in (value if keyword == "enum" else [value])}
        elif keyword not in ("default", "examples"):
            names |= collect_schema_names(value, prefix)
    return names


def find_missing(released_names, current_names):
    return sorted(set(released_names.split()) - current_names)


@pytest.mark.parametrize("command", SNAPSHOT["options"])
def test_command_and_its_options_exist(command, tmp_path):
    options = collect_options(run_cli(tmp_path, *command.split(), "--help"))
    assert find_missing(SNAPSHOT["options"][command], options) == []


@pytest.mark.parametrize("name", SNAPSHOT["schemas"])
def test_schema_keeps_its_definitions_fields_and_values(name, tmp_path):
    names = collect_schema_names(run_json(tmp_path, "schemas", name))
    assert find_missing(SNAPSHOT["schemas"][name], names) == []


@pytest.mark.parametrize("command", SNAPSHOT["json_keys"])
def test_json_output_keeps_its_keys(command, tmp_path):
    output = run_json(extract_farm(tmp_path), *shlex.split(command))
    assert find_missing(SNAPSHOT["json_keys"][command], collect_key_paths(output)) == []


def test_status_and_watch_output_keep_their_keys(upgrade):
    assert find_missing(SNAPSHOT["status_keys"], collect_key_paths(upgrade.status)) == []
    assert find_missing(SNAPSHOT["watch_keys"], collect_key_paths(upgrade.watch_output)) == []


def test_config_with_every_released_key_is_accepted(tmp_path):
    """The config refuses unknown keys, so loading it proves that each key exists."""
    config_path = RELEASE_DIRECTORY / "every_key.yaml"
    assert "penside/oakfield/barn1" in run_cli(tmp_path, "rights", "--config", config_path)


def test_check_output_keeps_its_keys(tmp_path):
    assign_free_ports(tmp_path, {"farm": "oakfield", "device": "barn1"})
    key_paths = collect_key_paths(run_json(tmp_path, "check", "--listen", 0))
    assert find_missing("ok checks checks.name checks.result checks.text", key_paths) == []
