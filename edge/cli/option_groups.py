"""Dataclasses as groups of command options, which Typer does not support."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Expose the fields of each dataclass parameter to Typer, and rebuild it on each call."""
    parameters = signature(command).parameters
    group_types: dict[str, Any] = {
        n: p.annotation for n, p in parameters.items() if is_dataclass(p.annotation)
    }
    fields_by_group = {name: signature(group).parameters for name, group in group_types.items()}

    @wraps(command)
    def call_with_groups(**arguments: Any) -> None:
        for name, group in group_types.items():
            arguments[name] = group(
                **{field: arguments.pop(field) for field in fields_by_group[name]}
            )
        command(**arguments)

    flat_parameters = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for name in parameters
        for parameter in fields_by_group.get(name, {name: parameters[name]}).values()
    ]
    call_with_groups.__signature__ = Signature(flat_parameters)  # type: ignore[attr-defined]
    call_with_groups.__annotations__ = {
        parameter.name: parameter.annotation for parameter in flat_parameters
    }
    return call_with_groups
