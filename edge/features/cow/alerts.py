"""Format a detected heat as an alert for the farmer."""

from dataclasses import dataclass
from datetime import tzinfo

from edge.common.types.alerts import COW_HEAT, Finding
from edge.common.types.messages import Text, join_messages, make_label, make_message
from edge.common.types.times import HOUR, to_datetime
from edge.features.cow.classifier import HeatClassifier
from edge.features.cow.measures import MEASURES
from edge.features.cow.reasons import describe_change
from edge.features.cow.types import Heat
from edge.features.knowledge.graph import KnowledgeGraph

# From this reporting interval, the alert states how far its onset may be off.
MIN_STATED_INTERVAL_HOURS = 3
# The conception rate is highest in this range of hours after the onset.
OPTIMAL_INSEMINATION_HOURS = (13, 18)


@dataclass(frozen=True)
class HeatAlertFormatter:
    """Builds the alert for a heat: the action, the insemination window and the reasons."""

    classifier: HeatClassifier
    graph: KnowledgeGraph
    zone: tzinfo

    def build_finding(self, heat: Heat) -> Finding:
        settings = self.classifier.settings
        action = self.classifier.choose_action(heat)
        from_hour, to_hour = settings.inseminate_from_hour, settings.inseminate_to_hour
        start, end, best_start, best_end = (
            heat.onset + min(max(hours, from_hour), to_hour) * HOUR
            for hours in (from_hour, to_hour, *OPTIMAL_INSEMINATION_HOURS)
        )
        signs = tuple(dict.fromkeys((*heat.seen, *heat.sensed)))
        reasons = self._list_reasons(heat)
        look_for = [self._get_sign_label(sign) for sign in self.graph.propose_signs(signs)]

        animal, zone = heat.animal, self.zone
        if action == "inseminate":
            advice = make_message(
                "Inseminate {animal} between {start} and {end}, best from {best}.",
                animal=animal,
                start=to_datetime(start, zone),
                end=to_datetime(end, zone),
                best=to_datetime(best_start, zone),
            )
        else:
            advice = make_message(
                "Watch {animal}: she may be in heat. "
                "If she is, inseminate between {start} and {end}.",
                animal=animal,
                start=to_datetime(start, zone),
                end=to_datetime(end, zone),
            )
        sentences = [advice, *(join_messages([reason], terminator=".") for reason in reasons)]
        if look_for and "standing" not in signs:
            sentences.append(
                make_message(
                    "Look for: {signs}.", signs=join_messages(map(make_label, look_for), ", ")
                )
            )
        return Finding(
            kind=COW_HEAT,
            subject=heat.animal,
            episode=heat.onset,
            onset=heat.onset,
            at=heat.updated,
            detected=heat.detected,
            text=join_messages(sentences),
            reasons=tuple(reasons),
            urgency="high" if action == "inseminate" else "medium",
            due=end,
            signs=signs,
            details={
                "action": action,
                "score": heat.score,
                "inseminate_from": to_datetime(start),
                "inseminate_to": to_datetime(end),
                "best_from": to_datetime(best_start),
                "best_to": to_datetime(best_end),
                "reasons": [],
                "interval_hours": heat.interval_hours,
                "rules": [rule.text for rule in self.classifier.rules.find_satisfied_rules(signs)],
                "look_for": look_for,
                "abnormal": bool(heat.anomaly),
            },
        )

    def _list_reasons(self, heat: Heat) -> list[Text]:
        reasons: list[Text] = [
            make_message("Seen: {sign}", sign=make_label(self._get_sign_label(sign)))
            for sign in heat.seen
        ]
        changes = [
            change
            for change in heat.changes
            if MEASURES[change.measure].direction * change.amount > 0
        ]
        # Signs that are each too weak to be listed can still add up to an alert.
        clear_changes = [each for each in changes if MEASURES[each.measure].sign in heat.sensed]
        reasons += map(describe_change, clear_changes or changes)
        if heat.cycle_days:
            reasons.append(make_message("{days} days after an earlier heat", days=heat.cycle_days))
        if heat.unsettled:
            reasons.append(make_message("She was just moved, which also makes a cow restless"))
        if heat.ahead_of_group:
            reasons.append(
                make_message(
                    "Judged before her group had reported, so see whether all are restless"
                )
            )
        if heat.interval_hours >= MIN_STATED_INTERVAL_HOURS:
            reasons.append(
                make_message(
                    "Her sensor reports every {interval} hours, "
                    "so these times may be off by {error} hours",
                    interval=heat.interval_hours,
                    error=(heat.interval_hours + 1) // 2,
                )
            )
        if heat.anomaly:
            reasons.append(
                make_message(
                    "Unusual for a heat, so take a closer look: {anomaly}", anomaly=heat.anomaly
                )
            )
        return reasons

    def _get_sign_label(self, sign: str) -> str:
        """Return the label of `sign`, or its id if it was removed from the knowledge graph."""
        return self.graph.signs[sign].label if sign in self.graph.signs else sign
