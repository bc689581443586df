import subprocess

import pytest
import yaml

from tests.support.paths import ROOT

COMPOSE_FILE = ROOT / "config" / "central" / "compose.yaml"


@pytest.mark.parametrize(
    ("password", "expected_exit_code"), [("12345678", 0), ("1234567", 1), ("long/with-slash", 1)]
)
def test_password_check_applies_neo4j_rules(password, expected_exit_code):
    *shell, script = yaml.safe_load(COMPOSE_FILE.read_text())["services"]["check-password"][
        "entrypoint"
    ]

    result = subprocess.run(
        [*shell, script.replace("$$", "$")], env={"GRAPH_PASSWORD": password}, check=False
    )

    assert result.returncode == expected_exit_code
