"""Handles the daemon's mating commands."""

from edge.engine.processor import CommandHandlers, Processor
from edge.features.mating.store import replace_plan
from edge.features.mating.types import PlanMatings


class MatingProcessor(Processor):
    """Stores the mating plan, so that the panel can show the best sires for a cow in heat."""

    def get_handlers(self) -> CommandHandlers:
        return {PlanMatings: lambda plan: replace_plan(self.context.db, plan.cows)}
