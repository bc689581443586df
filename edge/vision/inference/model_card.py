"""The model card: a model's training data, and whether it is validated to raise alerts."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from edge.common.system.files import replace_file
from edge.common.types.errors import UserError

CARD_FILE = "model.json"
MAX_SIZE_ERROR = 0.05
MIN_CHECK_IMAGES = 15
MIN_CHECK_SOWS = 5
MIN_MEASURED_FRACTION = 0.5
RENDERED_SUBJECT = "rendered"
# Label noise and the choice of a few sows move the slope across sows, but not that on copies.
_SOW_SLOPE_RANGE = (0.75, 1.25)
_RESIZE_SLOPE_RANGE = (0.85, 1.15)
_MAX_COVERED_MEASURED_FRACTION = 0.04
_OUTDATED_CHECK = (
    "its check is from an older version, which did not test that it follows changes in size; "
    "run `penside model install MODEL --check LABELS`"
)


class SizeResponse(msgspec.Struct, frozen=True):
    """Whether a model follows changes in width, and refuses covered vulvas."""

    sow_slope: float | None
    """Of log measured on log labelled width. None if the labelled widths barely vary."""
    resize_slope: float | None
    """The same on copies with the vulva enlarged and shrunk. None if too few were measured."""
    covered: int
    """Vulvas that are labelled as covered, and copies with a painted tail."""
    covered_measured: int

    def find_failure_reason(self) -> str | None:
        if self.sow_slope is None:
            return "the vulvas that it was checked on are too alike in size; label more sows"
        if self.resize_slope is None:
            return "it measured too few enlarged and shrunk vulvas; label more images"
        for slope, (low, high), source in (
            (self.resize_slope, _RESIZE_SLOPE_RANGE, "on resized copies"),
            (self.sow_slope, _SOW_SLOPE_RANGE, "between sows"),
        ):
            if not low <= slope <= high:
                return (
                    f"it reads a 10% change in width {source} as {10 * slope:.1f}%, and must "
                    f"read {10 * low:g}% to {10 * high:g}%; label more images"
                )
        if self.covered_measured > math.ceil(_MAX_COVERED_MEASURED_FRACTION * self.covered):
            return (
                f"it measured {self.covered_measured} of {self.covered} covered vulvas; "
                "label more images in which a tail is in the way"
            )
        return None


class ModelCheck(msgspec.Struct, frozen=True):
    """Evaluation results on labelled images of sows that were not in the training set."""

    model_id: str
    """The digest of the network files that were evaluated."""
    subject: str
    """The labels' class name, or RENDERED_SUBJECT if any image is from Penside's renderer."""
    sows: int
    labelled: int
    measured: int
    width_error: float | None
    """The median error, as a fraction of the labelled size."""
    length_error: float | None
    response: SizeResponse | None = None
    """None in a check that was stored before this was tested."""

    def find_failure_reason(self) -> str | None:
        """Return the first validation criterion that fails, as text for the user, or None."""
        if self.subject == RENDERED_SUBJECT:
            return "it has been checked on rendered sows only"
        if "vulva" not in self.subject.lower():
            return (
                f'its labels outline "{self.subject}"; if they are vulvas, name the class "vulva"'
            )
        if self.measured < MIN_MEASURED_FRACTION * self.labelled:
            return f"it measured only {self.measured} of {self.labelled} vulvas; label more images"
        if self.sows < MIN_CHECK_SOWS or self.labelled < MIN_CHECK_IMAGES:
            return (
                f"it was checked on {self.labelled} vulvas of {self.sows} unseen sows, and needs "
                f"{MIN_CHECK_IMAGES} of {MIN_CHECK_SOWS}; label more sows"
            )
        max_error = max(self.width_error or 0, self.length_error or 0)
        if max_error > MAX_SIZE_ERROR:
            return (
                f"its sizes are {max_error:.1%} off (median), and must be within "
                f"{MAX_SIZE_ERROR:.0%}; label more images, or train for longer"
            )
        return self.response.find_failure_reason() if self.response else _OUTDATED_CHECK


class ModelCard(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The contents of model.json. The field names are stored keys."""

    version: Literal[1] = 1
    made_by: str = "another tool"
    locate_px: Annotated[int, msgspec.Meta(ge=32, le=4096)] = 640
    """The locator input's longer side, when the expected vulva size is unknown."""
    trained_sows: tuple[str, ...] = ()
    trained_pictures: tuple[str, ...] = ()
    """Content digests, so that a renamed training image is still recognised."""
    check: ModelCheck | None = None

    def find_failure_reason(self) -> str | None:
        return (
            self.check.find_failure_reason()
            if self.check
            else "it has not been checked on real sows"
        )

    def describe_alert_state(self) -> str:
        if failure_reason := self.find_failure_reason():
            return f"off for real cameras, since {failure_reason}."
        return (
            f"on. It measures unseen real sows within {MAX_SIZE_ERROR:.0%} (median), "
            "and follows changes in size."
        )

    @property
    def is_validated(self) -> bool:
        return self.find_failure_reason() is None

    @property
    def needs_recheck(self) -> bool:
        """Whether only the age of its check keeps the model from raising alerts."""
        return self.find_failure_reason() == _OUTDATED_CHECK


def read_card(directory: Path) -> ModelCard:
    """Return the directory's card, or a default one for a model from another tool."""
    path = directory / CARD_FILE
    try:
        return (
            msgspec.json.decode(path.read_bytes(), type=ModelCard) if path.exists() else ModelCard()
        )
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{path}: {error}. Copy the model's folder again.") from error


def write_card(directory: Path, card: ModelCard) -> None:
    replace_file(directory / CARD_FILE, msgspec.json.format(msgspec.json.encode(card)) + b"\n")
