"""Flag heats that differ from the farm's earlier heats. A flagged heat still raises its alert."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.common.types.times import DAY, HOUR
from edge.features.cow.anomaly.model import AnomalyModel
from edge.features.cow.measures import MEASURES
from edge.features.cow.types import Heat, MeasureChange
from edge.features.knowledge.graph import KnowledgeGraph

# Models are refitted once per period, on the heats of the preceding training window.
REFIT_PERIOD_S = 28 * DAY
TRAINING_WINDOW_S = 4 * REFIT_PERIOD_S
# A more recent heat may still change when the cow's next reading arrives.
MIN_TRAINING_AGE_S = 4 * DAY
MIN_TRAINING_HEATS = 50
MAX_TRAINING_HEATS = 500


@dataclass(frozen=True)
class AnomalyFeature:
    sign: str
    template: str
    # Fixed plausible range. It also applies while there are too few heats to fit a model.
    min_value: float
    max_value: float


FEATURES = {
    "activity_multiple": AnomalyFeature("activity", "activity {:.1f} times her usual", 0, 8),
    "temperature_rise_c": AnomalyFeature("temperature", "temperature {:+.1f} °C", -0.5, 1.5),
    "rumination_change": AnomalyFeature("rumination", "rumination {:+.0%}", -0.75, 0.3),
    "rumination_hours": AnomalyFeature("rumination", "rumination {:+.1f} h", -4.5, 1.5),
    "milk_change": AnomalyFeature("milk", "milk {:+.0%}", -0.25, 0.2),
    "lying_hours": AnomalyFeature("lying", "lying {:+.1f} h", -10, 1),
}


def extract_features(changes: Iterable[MeasureChange]) -> dict[str, float]:
    """Return the available features. If two measures share a sign, the first one is used."""
    features: dict[str, float] = {}
    for change in changes:
        if change.relative_change is None:
            continue
        hours = round(change.amount / HOUR, 2)
        features_by_sign = {
            "activity": {"activity_multiple": round(1 + change.relative_change, 3)},
            "temperature": {"temperature_rise_c": change.amount},
            "rumination": {"rumination_change": change.relative_change, "rumination_hours": hours},
            "milk": {"milk_change": change.relative_change},
            "lying": {"lying_hours": hours},
        }
        features = features_by_sign.get(MEASURES[change.measure].sign, {}) | features
    return {name: features[name] for name in FEATURES if name in features}


class AnomalyDetector:
    """Compares each heat with the farm's earlier heats that have the same feature set."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        self._graph = graph
        self._models: dict[tuple[int, tuple[str, ...]], AnomalyModel | None] = {}

    def describe_anomalies(self, heats: Sequence[Heat], history: Iterable[Heat]) -> list[str]:
        """Return a description of each heat's anomaly, or "" for a normal heat."""
        indices_by_model: dict[tuple[int, tuple[str, ...]], list[int]] = {}
        for heat_index, heat in enumerate(heats):
            indices_by_model.setdefault(
                (int(heat.onset // REFIT_PERIOD_S), tuple(heat.features)), []
            ).append(heat_index)
        descriptions = [_describe_out_of_range(heat) for heat in heats]
        for (period, names), heat_indices in indices_by_model.items():
            if model := self._get_model(period, names, history):
                values = np.array(
                    [list(heats[heat_index].features.values()) for heat_index in heat_indices]
                )
                for index in np.flatnonzero(model.predict_anomalies(values)):
                    heat_index, name = (
                        heat_indices[index],
                        names[model.find_most_deviant_feature(values[index])],
                    )
                    descriptions[heat_index] = descriptions[heat_index] or _describe_feature(
                        heats[heat_index], name
                    )
        return descriptions

    def _get_model(
        self, period: int, names: tuple[str, ...], history: Iterable[Heat]
    ) -> AnomalyModel | None:
        if (period, names) not in self._models:
            self._models = {
                key: model for key, model in self._models.items() if key[0] >= period - 1
            }
            self._models[period, names] = self._fit_model(period * REFIT_PERIOD_S, names, history)
        return self._models[period, names]

    def _fit_model(
        self, period_start: int, names: tuple[str, ...], history: Iterable[Heat]
    ) -> AnomalyModel | None:
        """Fit a model to the heats before `period_start`. Return None if there are too few."""
        training_heats = sorted(
            (heat.onset, heat.animal, list(heat.features.values()))
            for heat in history
            if MIN_TRAINING_AGE_S <= period_start - heat.onset <= TRAINING_WINDOW_S
            and tuple(heat.features) == names
            and not heat.withdrawn
        )
        if not names or len(training_heats) < MIN_TRAINING_HEATS:
            return None
        weights = self._graph.compute_weights([FEATURES[name].sign for name in names])
        return AnomalyModel(
            np.array([values for *_, values in training_heats[-MAX_TRAINING_HEATS:]]), weights
        )


def _describe_out_of_range(heat: Heat) -> str:
    for name, value in heat.features.items():
        if not FEATURES[name].min_value <= value <= FEATURES[name].max_value:
            return _describe_feature(heat, name)
    return ""


def _describe_feature(heat: Heat, name: str) -> str:
    return FEATURES[name].template.format(heat.features[name])
