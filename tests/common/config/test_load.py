import pytest

from edge.common.config.load import load_config
from edge.common.types.errors import UserError

MINIMAL_CONFIG = "farm: oakfield\ndevice: barn1\n"


@pytest.fixture
def load_text(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        path = tmp_path / "box.yaml"
        path.write_text(text, encoding=encoding)
        return load_config(path)

    return write_and_load


def test_load_config_resolves_paths_relative_to_config_file(load_text, tmp_path):
    assert load_text(MINIMAL_CONFIG).data_dir == tmp_path / "data"
    assert load_text(MINIMAL_CONFIG + "data_dir: ./kept").data_dir == tmp_path / "kept"


@pytest.mark.parametrize("name", ["007", "no", "1.10", "2020-01-01", "Süd"])
def test_load_config_does_not_coerce_names(load_text, name):
    assert load_text(f"farm: {name}\ndevice: barn1").farm == name


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_config_reads_windows_encodings_and_line_endings(load_text, encoding):
    assert load_text(MINIMAL_CONFIG.replace("\n", "\r\n"), encoding).device == "barn1"


def test_load_config_treats_null_section_as_unset(load_text):
    assert load_text(MINIMAL_CONFIG + "broker:\n  # host: somewhere\n").broker is None


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ("brokr: {}", "line 3: brokr: unknown key. Did you mean broker?"),
        ("broker:\n  host: a\n  prot: 1", "line 5: broker.prot: unknown key. Did you mean port?"),
        ("broker:\n  host: a\n  port: 70000", "line 5: broker.port: should be less than"),
        ("broker:\n  port: 1", "line 3: broker.host: missing"),
        ("broker: localhost", "line 3: broker: should hold `key: value` settings"),
        ("timezone: Mars/Olympus", "line 3: timezone: invalid timezone"),
        ("farm: other", "line 3: farm: already set on line 1"),
        ("topic_prefix: a/#", "line 3: topic_prefix: use up to 64 letters"),
        ("sync:\n  other_farms:\n    - a\n    - b/c", "line 6: sync.other_farms.1:"),
        ("broker:\n\thost: a", "line 4: not valid YAML"),
        ("loop: &a [*a]", "nested or repeated too often"),
        ("deep: " + "[" * 5000 + "]" * 5000, "nest"),
        ("#" * 2_000_000, "larger than"),
    ],
    ids=lambda value: value[:20],
)
def test_load_config_error_names_line_and_key(load_text, lines, expected_message):
    with pytest.raises(UserError, match=r"box\.yaml") as raised:
        load_text(MINIMAL_CONFIG + lines)

    assert expected_message in str(raised.value)


def test_load_config_reports_all_errors_together(load_text):
    with pytest.raises(UserError) as raised:
        load_text("farm: a/b\nnonsense: 1")

    assert len(str(raised.value).splitlines()) == 3


@pytest.mark.parametrize(
    "lines",
    [
        "broker: {host: a, password: hunter2}",
        "broker: {host: a, username: u, password: [hunter2]}",
        'broker:\n  password: "hunter2\n',
        "graph: {uri: 'bolt://u:hunter2@host'}",
    ],
)
def test_load_config_error_never_contains_password(load_text, lines):
    with pytest.raises(UserError) as raised:
        load_text(MINIMAL_CONFIG + lines)

    assert "hunter2" not in str(raised.value)


def test_password_is_read_from_file_or_environment(load_text, tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("from a file\n")
    monkeypatch.setenv("BARN_SECRET", "from the environment")
    login = MINIMAL_CONFIG + "broker:\n  host: a\n  username: u\n  "

    assert load_text(login + "password_file: secret").broker.get_password() == "from a file"
    assert (
        load_text(login + "password_env: BARN_SECRET").broker.get_password()
        == "from the environment"
    )
    assert "hunter2" not in repr(load_text(login + "password: hunter2"))


def test_no_break_spaces_are_read_as_spaces(tmp_path):
    path = tmp_path / "penside.yaml"
    path.write_text("farm:\xa0 oak\ndevice: b\nproximity:\n\xa0\xa0edge_above_s:\xa09\n", "utf-8")
    config = load_config(path)
    assert (config.farm, config.proximity.edge_above_s) == ("oak", 9)


@pytest.mark.parametrize("line", ["farm:oak", 'farm: "oak', "farm: [oak"])
@pytest.mark.parametrize("line_number", [1, 2])
def test_syntax_error_names_the_line_with_the_error(tmp_path, line, line_number):
    lines = ["device: b", "timezone: UTC"]
    lines.insert(line_number - 1, line)
    (tmp_path / "penside.yaml").write_text("\n".join(lines))
    with pytest.raises(UserError, match=f"line {line_number}:"):
        load_config(tmp_path / "penside.yaml")
