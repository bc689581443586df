"""The daemon's set of pen rules."""

from msgspec.structs import replace

from edge.common.types.errors import UserError
from edge.engine.processor import ProcessorContext
from edge.features.climate.store import load_rules, save_rule
from edge.features.climate.types import AdoptRules, MarkRule, PenRule, StoredRule


class PenRuleRegistry:
    """Stores the rules adopted from analyses, with the vet's plausibility marks."""

    def __init__(self, context: ProcessorContext) -> None:
        self._db = context.db
        self._outbox = context.outbox
        self._now = context.now
        self._device = context.config.device
        self._stored_rules = {stored.rule.id: stored for stored in load_rules(context.db)}

    def list_active_rules(self) -> list[PenRule]:
        """Return the confirmed rules that are not marked implausible, by ascending p-value."""
        rules = (stored.rule for stored in self._stored_rules.values())
        active = (rule for rule in rules if rule.confirmed and rule.plausible is not False)
        return sorted(active, key=lambda rule: (rule.p_value, rule.id))

    def apply_command(self, command: AdoptRules | MarkRule) -> None:
        if isinstance(command, MarkRule):
            if command.rule not in self._stored_rules:
                raise UserError(f"no rule {command.rule!r}. `penside causes --list` shows the ids.")
            self._upsert_rule(
                replace(self._stored_rules[command.rule].rule, plausible=command.plausible)
            )
            return
        rules = {
            id_: replace(stored.rule, confirmed=False) for id_, stored in self._stored_rules.items()
        }
        for rule in command.rules:
            rules[rule.id] = replace(rule, plausible=rules.get(rule.id, rule).plausible)
        for rule in rules.values():
            self._upsert_rule(rule)

    def _upsert_rule(self, rule: PenRule) -> None:
        previous = self._stored_rules.get(rule.id)
        if previous and previous.rule == rule:
            return
        # A rule is synced to the graph once it is confirmed, and on every change after that.
        in_graph = rule.confirmed or bool(previous and previous.in_graph)
        if in_graph:
            self._outbox.put_timestamped_record(
                "pen_rule", f"{self._device}/{rule.id}", rule, self._now()
            )
        self._stored_rules[rule.id] = StoredRule(rule, in_graph)
        save_rule(self._db, self._stored_rules[rule.id])
