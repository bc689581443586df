"""Load YAML files into config sections, and report each error with its line and key."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from edge.common.config.schema import Config
from edge.common.types.errors import UserError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
_MAX_LIBYAML_BYTES = 20_000
# Text copied from a web page has no-break spaces in its indentation and after `:` and `-`.
_NO_BREAK_SPACES = re.compile(rb"(?:^|(?<=:))(?:[ -]|\xc2\xa0)*\xc2\xa0", re.MULTILINE)
_KEY_WITHOUT_SPACE = re.compile(rb"[\s-]*\w+[:=]\S")
_NULL_TAG = "tag:yaml.org,2002:null"

ModelT = TypeVar("ModelT", bound=BaseModel)
KeyPath = tuple[str | int, ...]


def load_config(path: Path) -> Config:
    if not path.exists():
        raise UserError(f"{path}: no such config. Name one with --config, or run `penside init`.")
    return load_yaml(path, Config)


def load_yaml(path: Path, model: type[ModelT]) -> ModelT:
    """Validate the file at `path` as `model`. Raises one UserError that lists every error."""
    document = _YamlDocument(path)
    context = {"directory": path.resolve().parent, "locate": document.format_location}
    try:
        return model.model_validate(document.values, context=context)
    except ValidationError as validation_error:
        messages = (
            document.format_error(e["loc"], _describe_error(e, model))
            for e in validation_error.errors()
        )
        raise UserError("\n".join(messages)) from None


class _YamlDocument:
    """A YAML file's values and their line numbers.

    Scalars remain strings until the model converts them. YAML's implicit typing would turn the
    stall `007` into 7, the farm `no` into false and the time `22:00` into 1320.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._line_numbers: dict[KeyPath, int] = {(): 1}
        root = self._parse_file()
        self.values = self._convert_node(root, ()) if root else {}

    def format_error(self, key: KeyPath, reason: str) -> str:
        return f"{self.format_location(key)}: {reason}"

    def format_location(self, key: KeyPath) -> str:
        """Return the file, line and dotted name of `key`. A missing key gets its parent's line."""
        nearest_key = next(
            key[:n] for n in range(len(key), -1, -1) if key[:n] in self._line_numbers
        )
        name = ".".join(map(str, key)) or "top level"
        return f"{self._path}, line {self._line_numbers[nearest_key]}: {name}"

    def _parse_file(self) -> yaml.Node | None:
        try:
            if self._path.stat().st_size > MAX_BYTES:
                raise UserError(f"{self._path}: larger than {MAX_BYTES:,} bytes. Is it a config?")
            text = _NO_BREAK_SPACES.sub(_to_plain_spaces, self._path.read_bytes())
            root: yaml.Node | None = yaml.compose(text, _select_loader(text))
        except OSError as error:
            raise UserError(f"{self._path}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            raise UserError(f"{self._path}, {_describe_syntax_error(error, text)}") from None
        except yaml.YAMLError:
            raise UserError(f"{self._path}: not readable as text. Save it as UTF-8.") from None
        except RecursionError:
            raise UserError(f"{self._path}: nested more than {MAX_DEPTH} deep") from None
        return root

    def _convert_node(self, node: yaml.Node, key: KeyPath) -> Any:
        # YAML aliases can expand a small file without bound.
        if len(key) > MAX_DEPTH or len(self._line_numbers) > MAX_BYTES // 10:
            raise UserError(self.format_error(key[:1], "nested or repeated too often"))
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self._line_numbers[(*key, index)] = item.start_mark.line + 1
            return [
                self._convert_node(item, (*key, index)) for index, item in enumerate(node.value)
            ]
        return node.value

    def _convert_mapping(self, node: yaml.MappingNode, key: KeyPath) -> dict[str, Any]:
        values = {}
        for name, value in node.value:
            child_key = (*key, str(name.value))
            first_line = self._line_numbers.get(child_key)
            self._line_numbers[child_key] = name.start_mark.line + 1
            if first_line:
                raise UserError(
                    self.format_error(child_key, f"already set on line {first_line}: keep one")
                )
            # Treat a null value as unset, as when a section's settings are all commented out.
            if value.tag != _NULL_TAG:
                values[str(name.value)] = self._convert_node(value, child_key)
        return values


def _to_plain_spaces(match: re.Match[bytes]) -> bytes:
    return match[0].replace("\N{NO-BREAK SPACE}".encode(), b" ")


def _describe_syntax_error(error: yaml.MarkedYAMLError, text: bytes) -> str:
    """Name the line that has the error, which often precedes the one where parsing fails.

    `str(error)` is not used, because it quotes the line, which may contain a password.
    """
    is_unclosed = error.context_mark and "block" not in (error.context or "")
    mark = error.context_mark if is_unclosed else error.problem_mark
    lines = text.splitlines()[: mark.line + 1 if mark else 1]
    line_numbers = [n for n, line in enumerate(lines, 1) if line.strip()[:1] not in b"#"]
    for n in line_numbers[-2:]:
        if _KEY_WITHOUT_SPACE.match(lines[n - 1]):
            return f"line {n}: write each setting as `key: value`, with a space after ':'."
    return (
        f"line {max(len(lines), 1)}: not valid YAML: {error.problem}. Close each quote and "
        "bracket, indent with spaces, and put quotes around text that holds ':' or '#'."
    )


def _select_loader(text: bytes) -> type[yaml.SafeLoader | yaml.CSafeLoader]:
    """Prefer libyaml for speed, unless `text` is long enough to overflow its stack by nesting."""
    return yaml.CSafeLoader if len(text) < _MAX_LIBYAML_BYTES else yaml.SafeLoader


def _describe_error(error: ErrorDetails, model: type[BaseModel]) -> str:
    match error["type"]:
        case "extra_forbidden":
            *section, key = error["loc"]
            valid_keys = _list_valid_keys(tuple(section), model)
            close_matches = get_close_matches(str(key).lower(), valid_keys, n=1)
            hint = (
                f"Did you mean {close_matches[0]}?"
                if close_matches
                else f"Known here: {', '.join(valid_keys)}."
            )
            return f"unknown key. {hint}"
        case "missing":
            return "missing: add it"
        case "model_type" | "dict_type":
            return "should hold `key: value` settings"
        case "tuple_type" | "list_type":
            return "should be a list"
        case _:
            return error["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _list_valid_keys(key: KeyPath, model: type[BaseModel]) -> list[str]:
    for name in key:
        if name in model.model_fields:
            model = _find_section_type(model.model_fields[str(name)].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _find_section_type(annotation: Any) -> type[BaseModel] | None:
    """Return the model class in `annotation`, searching inside lists, dicts and optionals."""
    if arguments := get_args(annotation):
        return next(filter(None, map(_find_section_type, arguments)), None)
    is_section = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_section else None
