"""Formats an evaluation as tables and as the model's README."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from edge.common.system.files import save_file
from edge.training.evaluation.evaluate import Evaluation
from edge.vision.inference.model_card import ModelCard, SizeResponse

_FILE, _TITLE = "README.md", "# Vulva model"


class EvaluationTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def build_evaluation_tables(evaluation: Evaluation) -> list[EvaluationTable]:
    sizes = [
        [
            name,
            f"{error.mean_px:.2f}",
            f"{error.mse_px2:.2f}",
            f"{error.rmse_px:.2f}",
            f"{error.median_share:.1%}",
        ]
        for name, error in (("width", evaluation.width), ("length", evaluation.length))
        if error
    ]
    if evaluation.keypoint_rmse_px is not None:
        sizes.append(["each keypoint", "", "", f"{evaluation.keypoint_rmse_px:.2f}", ""])
    masks = [f"{value:.3f}" for value in (evaluation.iou, evaluation.map50, evaluation.map50_95)]
    tables = [
        EvaluationTable(
            "Keypoints", ["error of", "mean px", "MSE px²", "RMSE px", "median"], sizes
        ),
        EvaluationTable("Masks", ["IoU", "mAP50", "mAP50-95"], [masks]),
        _build_response_table(evaluation.check.response),
        _build_confusion_table("Measured or refused", evaluation.outcomes),
        _build_confusion_table("Heat, from single pictures", evaluation.heat),
    ]
    return [table for table in tables if table.rows]


def write_model_readme(model_directory: Path, card: ModelCard, evaluation: Evaluation) -> None:
    check = evaluation.check
    lines = [
        f"{_TITLE} {check.model_id}",
        "",
        "YOLOv8 networks that locate a sow's vulva in a picture taken from behind, and give its",
        "four keypoints and its outline. The `.onnx` files are standard exports, and any",
        "`.cpu.onnx` is a quicker copy. The `.pt` files are for further training, and Penside",
        "reads `model.json`.",
        "",
        f"- **Alerts:** {card.describe_alert_state()}",
        f"- **Made by:** `{card.made_by}`",
        f"- **Checked on:** {evaluation.pictures} held-out pictures, labelled as {check.subject}.",
        "- **Licence:** trained with Ultralytics, which claims AGPL-3.0 for such weights.",
    ]
    for title, columns, rows in build_evaluation_tables(evaluation):
        cells = [columns, ["---"] * len(columns), *rows]
        lines += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in cells)]
    save_file(model_directory / _FILE, "\n".join([*lines, ""]).encode())


def has_generated_readme(model_directory: Path) -> bool:
    """Return whether Penside wrote the README. A third-party model may have its own."""
    path = model_directory / _FILE
    return path.is_file() and path.read_bytes().startswith(_TITLE.encode())


def _build_response_table(response: SizeResponse | None) -> EvaluationTable:
    rows = []
    if response:
        slopes = response.sow_slope, response.resize_slope
        covered = f"{response.covered_measured} of {response.covered}"
        rows.append([*("none" if slope is None else f"{slope:.2f}" for slope in slopes), covered])
    columns = ["slope between sows", "slope on resized copies", "covered ones measured"]
    return EvaluationTable("Response to size", columns, rows)


def _build_confusion_table(title: str, counts: dict[str, dict[str, int]]) -> EvaluationTable:
    columns = list(dict.fromkeys(name for row in counts.values() for name in row))
    rows = [[truth, *(str(row.get(name, 0)) for name in columns)] for truth, row in counts.items()]
    return EvaluationTable(title, ["labelled", *columns], rows)
