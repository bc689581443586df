"""The processors that belong to no feature."""

from edge.common.types.commands import Acknowledge, ShareAnswer
from edge.common.types.times import DAY, MINUTE
from edge.engine.processor import CommandHandlers, Processor, ProcessorContext
from edge.engine.store.quotas import apply_quotas


class AlertProcessor(Processor):
    """Handles acknowledgements and other boxes' answers, and adds the open alerts to the status."""

    def get_handlers(self) -> CommandHandlers:
        return {
            Acknowledge: lambda command: self.context.alerts.acknowledge_alert(command.alert),
            ShareAnswer: self._handle_shared_answer,
        }

    def get_status(self) -> dict[str, object]:
        return {"open_alerts": self.context.alerts.refresh_summary().kinds}

    def _handle_shared_answer(self, command: ShareAnswer) -> None:
        if command.answer is None:
            self.context.alerts.dismiss_alert(command.alert)
        else:
            self.context.alerts.answer_alert(command.alert, command.answer)


class QuotaProcessor(Processor):
    """Enforces the store's quotas at the first maintenance run, and then daily."""

    def __init__(self, context: ProcessorContext) -> None:
        super().__init__(context)
        self._maintenance_count = 0

    def run_maintenance(self) -> None:
        if self._maintenance_count % (DAY // MINUTE) == 0:
            apply_quotas(self.context.db)
        self._maintenance_count += 1
