"""The file format of the bundled knowledge graph and of a farm's extensions."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from edge.common.config.base import ConfigSection

FORMAT_VERSION = 1

Relation = Literal[
    "motor_behaviour",
    "vocal_performance",
    "other_behaviour",
    "external_signs",
    "internal_signs",
    "temperature",
    "hormones",
    "other_compounds",
]
Observer = Literal["sensor", "eye", "vet"]


def _validate_sign_name(name: str) -> str:
    if not re.fullmatch(r"\w{1,60}", name) or name != name.lower() or name in ("and", "or", "not"):
        raise ValueError(
            "name a sign with up to 60 lowercase letters, digits and '_', as in lh_surge"
        )
    return name


def _validate_format_version(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(
            f"format {version} is not supported (expected {FORMAT_VERSION}). Upgrade Penside."
        )
    return version


SignName = Annotated[str, AfterValidator(_validate_sign_name)]
ShortText = Annotated[str, Field(min_length=1, max_length=200)]
Proportion = Annotated[float, Field(gt=0, le=1)]


class SignEntry(ConfigSection):
    """A sign. A new one requires `relation`; an existing one is updated field by field."""

    label: ShortText | None = None
    relation: Relation | None = None
    observed_by: Observer | None = None
    support: Proportion | None = None
    synonyms: tuple[ShortText, ...] = ()


class Concomitant(ConfigSection):
    """A mined association rule: the `given` signs tend to occur together with `then`."""

    model_config = ConfigDict(populate_by_name=True)

    given: tuple[SignName, ...] = Field(
        validation_alias="if", serialization_alias="if", min_length=1, max_length=8
    )
    then: SignName
    support: Proportion | None = None
    confidence: Proportion | None = None
    lift: Annotated[float, Field(gt=0)] | None = None
    source: ShortText = "farm"

    @property
    def signs(self) -> frozenset[str]:
        return frozenset((*self.given, self.then))


class KnowledgeFile(ConfigSection):
    format: Annotated[int, AfterValidator(_validate_format_version)]
    signs: dict[SignName, SignEntry] = Field(default_factory=dict)
    concomitants: tuple[Concomitant, ...] = ()
